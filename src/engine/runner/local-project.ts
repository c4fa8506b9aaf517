import fs from 'node:fs';
import path from 'node:path';
import { GitSnapshots } from '../adapters/git/snapshots';
import { GitWorktrees } from '../adapters/git/worktrees';
import { saveDepth } from '../adapters/opencode/depth';
import { OpenCode } from '../adapters/opencode/runtime';
import type { LifetimeOptions } from '../adapters/opencode/server';
import { userCommandRunner } from '../adapters/shell/user-commands';
import { diskAt, storeFolder } from '../adapters/store/disk';
import { journalsOn } from '../adapters/store/journal';
import { Ownership } from '../adapters/store/ownership';
import { newId, realPath, systemClock } from '../adapters/system';
import type { Cancel } from '../base/signal';
import { Project } from '../loop/project';
import type { Ports, Settings } from '../model/ports';
import type { Catalog } from '../model/runtime';

export interface LocalOptions
  extends
    Pick<Ports, 'checkpoint' | 'log' | 'report'>,
    Pick<LifetimeOptions, 'dist' | 'env' | 'idleMs' | 'silenceMs'> {
  folder: string;
  /** The extension's global storage. */
  storage: string;
  settings: Settings & Pick<LifetimeOptions, 'binarySetting' | 'graceMs'>;
}

/** A project on this machine: the engine with a real disk, git and OpenCode, under the window lock. */
export class LocalProject {
  readonly project: Project;
  readonly openCode: OpenCode;
  readonly snapshots: GitSnapshots;
  /** Where its journals are. */
  readonly root: string;
  /** Resolves once it is known whether this window owns it. */
  readonly opened: Promise<void>;
  private readonly ownership: Ownership;
  private readonly holds = new Set<object>();
  private watchers: fs.FSWatcher[] = [];
  private cancelRefresh?: Cancel;

  constructor({ folder, storage, settings, ...options }: LocalOptions) {
    const directory = fs.realpathSync.native(folder);
    const root = storeFolder(storage, directory);
    this.root = root;
    this.ownership = new Ownership(root, options.report);
    this.snapshots = new GitSnapshots(path.join(root, 'snapshots'));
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
      snapshots: this.snapshots,
      worktrees: new GitWorktrees(
        directory,
        path.join(realPath(root), 'worktrees'),
        this.snapshots,
      ),
      runUserCommand: userCommandRunner(options.env),
    });
    this.ownership.changed.on(() => this.followOwnership());
    this.opened = this.ownership.acquire().then(() => {
      if (!this.ownership.owned) this.followOwnership();
    });
  }

  /** Whether another window is known to own it. */
  get shared(): boolean {
    return this.watchers.length > 0;
  }

  get catalogIfRunning(): Catalog | undefined {
    const { status, lastCatalog } = this.openCode.server;
    return status.kind === 'running' ? lastCatalog : undefined;
  }

  async saveDepth(typed: string): Promise<void> {
    for (const file of await saveDepth(this.openCode, typed)) this.project.userWrote(file);
  }

  takeOver(): Promise<void> {
    return this.ownership.takeOver();
  }

  /** Keeps an idle server up, such as for a terminal that is attached to it. */
  holdServer(): Cancel {
    const hold = {};
    this.holds.add(hold);
    return () => this.holds.delete(hold);
  }

  async close(): Promise<void> {
    this.stopWatching();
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
    this.stopWatching();
    if (this.ownership.owned) return this.project.own();
    this.project.disown();
    this.openCode.leave().catch(this.project.ports.report);
    if (this.project.access.kind === 'newer-format') return;
    const refreshSoon = (): void => {
      this.cancelRefresh ??= systemClock.after(300, () => {
        this.cancelRefresh = undefined;
        this.project.refresh();
      });
    };
    this.watchers = ['tasks', 'schedules'].map((folder) =>
      fs.watch(path.join(this.root, folder), refreshSoon),
    );
    this.project.refresh();
  }

  private stopWatching(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
    this.cancelRefresh?.();
    this.cancelRefresh = undefined;
  }
}
