import path from 'node:path';
import { gitCheckout, worktreesLeftBehind } from '../adapters/git/checkout';
import { GitSnapshots } from '../adapters/git/snapshots';
import { GitTrees } from '../adapters/git/trees';
import { GitWorktrees } from '../adapters/git/worktrees';
import { readDepth, saveDepth } from '../adapters/opencode/depth';
import { OpenCode, type TerminalProgram } from '../adapters/opencode/runtime';
import type { LifetimeOptions } from '../adapters/opencode/server';
import { systemProcesses, userCommandRunner } from '../adapters/shell/user-commands';
import { checkStoreAt } from '../adapters/store/checks';
import { diskAt, storeFolder, watchJournals } from '../adapters/store/disk';
import { journalsOn } from '../adapters/store/journal';
import { Ownership } from '../adapters/store/ownership';
import { storageAt } from '../adapters/store/storage';
import { firstExisting, readFile, realFolder, realPath, systemClock } from '../adapters/system';
import type { ProjectOptions } from '../api/client';
import { newId } from '../api/project';
import type { Depth, OpenCodeStatus, Terminal } from '../api/views';
import { listed } from '../base/prose';
import type { Cancel, Signal } from '../base/signal';
import { Project, type ProjectHost } from '../loop/project';
import type { Catalog } from '../model/runtime';

export type LocalOptions = ProjectOptions & Pick<LifetimeOptions, 'idleMs' | 'silenceMs'>;

/** A project on this machine: the engine with a real disk, git and OpenCode, under the window lock. */
export class LocalProject implements ProjectHost {
  readonly project: Project;
  readonly openCode: OpenCode;
  readonly root: string;
  readonly opened: Promise<void>;
  private readonly ownership: Ownership;
  private readonly holds = new Set<string>();
  /** Set while another window owns the project. */
  private stopWatching?: Cancel;

  constructor({ folder, storage, settings, ...options }: LocalOptions) {
    const directory = realFolder(folder);
    const root = storeFolder(storage, directory);
    this.root = root;
    this.ownership = new Ownership(root, options.report);
    const trees = new GitTrees(path.join(root, 'snapshots'));
    const snapshots = new GitSnapshots(trees);
    this.openCode = new OpenCode({
      ...options,
      ...settings,
      directory,
      root,
      needed: () => this.needsServer(),
    });
    this.project = new Project({
      ...options,
      directory,
      settings,
      newId,
      clock: systemClock,
      journals: journalsOn(diskAt(root, () => this.ownership.guard())),
      runtime: this.openCode,
      snapshots,
      storage: storageAt(root, trees, snapshots),
      checkout: gitCheckout,
      worktrees: new GitWorktrees(directory, path.join(realPath(root), 'worktrees'), trees),
      runUserCommand: userCommandRunner(options.env),
      processes: systemProcesses(options.env),
      readFile,
      checkStore: checkStoreAt(root),
    });
    this.ownership.changed.on(() => this.followOwnership());
    this.opened = this.ownership.acquire().then(() => {
      if (!this.ownership.owned) this.followOwnership();
      const left = worktreesLeftBehind(directory, realPath(storage));
      if (left.length > 0)
        options.report(
          `This folder has been moved, and its tasks stay with its old path. Move it back to apply their work, or take the files from ${listed(left)}.`,
        );
    });
    this.opened.catch(options.report);
  }

  get shared(): boolean {
    return this.stopWatching !== undefined;
  }

  get openCodeStatus(): OpenCodeStatus {
    const { status } = this.openCode.server;
    if (status.kind !== 'unavailable') return status;
    return { kind: status.kind, code: status.error.code, message: status.error.message };
  }

  get openCodeStatusChanged(): Signal {
    return this.openCode.server.statusChanged;
  }

  get catalogIfRunning(): Catalog | undefined {
    const { status, lastCatalog } = this.openCode.server;
    return status.kind === 'running' ? lastCatalog : undefined;
  }

  readDepth(): Promise<Depth> {
    return readDepth(this.openCode);
  }

  async saveDepth(typed: string): Promise<void> {
    for (const file of await saveDepth(this.openCode, typed)) this.project.userWrote(file);
  }

  takeOver(): Promise<void> {
    return this.ownership.takeOver();
  }

  async openTerminal(conversation: string, directories: string[]): Promise<Terminal> {
    const directory = firstExisting(directories);
    const terminal = terminalOf(
      await this.openCode.terminalFor({ id: conversation, directory }),
      directory,
    );
    this.holdServer(terminal.id);
    return terminal;
  }

  async signInTerminal(): Promise<Terminal> {
    return terminalOf(await this.openCode.terminalForLogin(), this.project.ports.directory);
  }

  closeTerminal(id: string): void {
    this.holds.delete(id);
  }

  /** Keeps an idle server up, such as for a terminal that is attached to it. */
  holdServer(id = newId()): Cancel {
    this.holds.add(id);
    return () => this.holds.delete(id);
  }

  async close(): Promise<void> {
    this.unwatch();
    this.holds.clear();
    this.project.disown();
    await this.openCode.leave();
    this.ownership.close();
  }

  private needsServer(): boolean {
    const working = this.project.tasks
      .live()
      .some(({ conversations }) => conversations.some(({ inTurn }) => inTurn));
    return working || this.holds.size > 0;
  }

  private followOwnership(): void {
    this.unwatch();
    if (this.ownership.owned) return this.project.own();
    this.project.disown();
    this.openCode.leave().catch(this.project.ports.report);
    if (this.project.access.kind === 'newer-format') return;
    this.stopWatching = watchJournals(this.root, () => this.project.refresh());
    this.project.refresh();
  }

  private unwatch(): void {
    this.stopWatching?.();
    this.stopWatching = undefined;
  }
}

function terminalOf({ binary, args, env }: TerminalProgram, directory: string): Terminal {
  const variables = Object.entries(env).map(([name, value]) => [name, value ?? null] as const);
  return { id: newId(), directory, binary, args, env: Object.fromEntries(variables) };
}
