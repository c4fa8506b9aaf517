import { AsyncResource } from 'node:async_hooks';
import path from 'node:path';
import { GitBranches } from '../adapters/git/branches';
import { gitCheckout } from '../adapters/git/checkout';
import { environmentOf, gitFoldersOf, isTracked, type User } from '../adapters/git/git';
import { GitRemotes } from '../adapters/git/remotes';
import { TreeStore } from '../adapters/git/tree-store';
import { GitTrees } from '../adapters/git/trees';
import { GitWorktrees, worktreesLeftBehind } from '../adapters/git/worktrees';
import { CodeHosts } from '../adapters/hosts';
import { readDepth, saveDepth } from '../adapters/opencode/depth';
import { OpenCode, type TerminalProgram } from '../adapters/opencode/runtime';
import type { LifetimeOptions } from '../adapters/opencode/server';
import { endMarked, storeVariable } from '../adapters/process-marks';
import { CommandSandbox } from '../adapters/sandbox';
import { systemProcesses, userCommandRunner } from '../adapters/shell/user-commands';
import { attachmentsAt } from '../adapters/store/attachments';
import { checkStoreAt } from '../adapters/store/checks';
import { diskAt } from '../adapters/store/disk';
import { claimEditorStore } from '../adapters/store/editor-storage';
import { journalsOn } from '../adapters/store/journal';
import { moveStore, pendingMoves } from '../adapters/store/move';
import { storageAt } from '../adapters/store/storage';
import {
  firstExisting,
  listFolder,
  readFile,
  readUsersText,
  realFolder,
  realPath,
} from '../adapters/system';
import { systemClock } from '../adapters/system-clock';
import { stampOf, storeFolder } from '../api/client';
import { newId } from '../api/project';
import type { Depth, OpenCodeStatus, Terminal } from '../api/views';
import { messageOf } from '../base/errors';
import { listed } from '../base/prose';
import type { Signal } from '../base/signal';
import type { Ports } from '../model/ports';
import type { Catalog } from '../model/runtime';
import type { ProjectHost } from '../project/host';
import { Project } from '../project/project';
import { interruptTask, isAtRest } from '../tasks/rules/observations';
import { CheckpointFile } from './checkpoint-file';
import { gitRepairs } from './git-repairs';
import { storeMark } from './store-files';

export interface LocalOptions
  extends
    Pick<Ports, 'log' | 'report'>,
    Partial<Pick<Ports, 'clock' | 'unsavedFiles'>>,
    Pick<LifetimeOptions, 'dist' | 'env' | 'idleMs' | 'silenceMs'> {
  folder: string;
  /** Where the stores of all folders are kept. */
  home: string;
  settings: Ports['settings'] & Pick<LifetimeOptions, 'binarySetting'>;
  /** Asked before each write to a journal. It throws if another process has taken the store. */
  guard?: () => void;
  /** Commits and pushes are made with the identity and the keys of the client that asks for them, or else with the agents' environment. bubblewrap is also looked for on that client's PATH. */
  callersEnv?: () => NodeJS.ProcessEnv | undefined;
  /** Lets a test replace or wrap any of the ports. */
  adaptPorts?: (ports: Ports) => Ports;
}

/** A project on this machine: the engine with a real disk, git and OpenCode. Its store must have no other writer. */
export class LocalProject implements ProjectHost {
  readonly project: Project;
  readonly openCode: OpenCode;
  readonly root: string;
  /** What agents and checks get. The adapters read it each time that they start something. */
  private readonly env: NodeJS.ProcessEnv = {};
  private readonly mark: string;
  private readonly pool: GitWorktrees['pool'];
  private readonly holds = new Set<string>();

  constructor({ folder, home, settings, guard = () => {}, ...options }: LocalOptions) {
    const directory = realFolder(folder);
    const root = (this.root = storeFolder(home, directory));
    const { env } = this;
    this.mark = storeMark(root);
    Object.assign(env, options.env, { [storeVariable]: this.mark });
    endMarked(storeVariable, [this.mark]);

    const treeStore = new TreeStore(path.join(root, 'snapshots'));
    const trees = new GitTrees(directory, treeStore);
    const worktrees = new GitWorktrees(directory, realPath(root), treeStore);
    this.pool = worktrees.pool;
    const user = (): User => ({
      // The mark lets the next runner end a git that a killed one has left waiting for a hook.
      env: { ...(options.callersEnv?.() ?? env), [storeVariable]: this.mark },
      timeoutMs: settings.checkTimeoutMs(),
    });
    this.openCode = new OpenCode({
      ...options,
      ...settings,
      env,
      directory,
      root,
      needed: () => this.needsServer(),
      // The user's folder has an instance too, and each worker may have a lane.
      mostInstances: () => 1 + settings.mostTasks() + settings.mostWorkers(),
      isBusy: (place) => place === directory || this.holds.size > 0 || this.worksIn(place),
    });
    const checkpoint = new CheckpointFile(root, options.log);
    const ports: Ports = {
      clock: systemClock,
      unsavedFiles: () => Promise.resolve([]),
      ...options,
      directory,
      settings,
      newId,
      journals: journalsOn(diskAt(root, guard)),
      checkpoint,
      runtime: this.openCode,
      trees,
      bindToCaller: (work) => AsyncResource.bind(work),
      storage: storageAt(
        root,
        {
          namedIn: (journal) => trees.objectsNamedIn(journal),
          unreachable: (needed) => treeStore.objects.unreachable(needed),
          prune: (needed) => treeStore.prune(needed),
        },
        this.pool,
      ),
      checkout: gitCheckout,
      worktrees,
      branches: new GitBranches(directory, { worktrees, objects: treeStore.objects, user }),
      remotes: new GitRemotes(directory, user),
      codeHost: new CodeHosts(() => ({ ...user(), directory, env: environmentOf(user()) })),
      runUserCommand: userCommandRunner(env),
      sandbox: new CommandSandbox({
        directory,
        stores: home,
        root,
        env,
        callersPath: () => options.callersEnv?.()?.PATH,
        gitFolders: () => gitFoldersOf(directory),
      }),
      processes: systemProcesses(env),
      readFile,
      readUsersText,
      listFolder,
      checkStore: checkStoreAt(root),
      attachments: attachmentsAt(root, directory),
    };
    this.project = new Project(options.adaptPorts?.(ports) ?? ports);
    this.project.tasks.changed.on(
      ({ summaryChanged }) => summaryChanged && checkpoint.markBehind(),
    );
    void this.pool.tidy();
    const left = worktreesLeftBehind(directory, realPath(home));
    if (left.length > 0)
      options.report(
        `A folder of this repository has been moved or deleted, and its tasks stay with its old path. Put it back to apply their work, or take the files from ${listed(left)} and then delete what is left there.`,
      );
  }

  /**
   * Brings in the tasks that an editor's own storage holds, and finishes any move that was cut short.
   * The outcome is `held` if release 0.1.0 still uses that storage.
   */
  async moveIn(formerStorage: string | undefined): Promise<'over' | 'held'> {
    const { project, root } = this;
    const { directory, report } = project.ports;
    const former = formerStorage && storeFolder(formerStorage, directory);
    const sources = [...pendingMoves(root), ...(former && stampOf(former) ? [former] : [])];
    for (const source of project.newerFormat ? [] : new Set(sources)) {
      try {
        if (!(await claimEditorStore(source))) return 'held';
        const left = await project.takeIn(() => moveStore(source, root, gitRepairs));
        if (left.length > 0)
          report(
            `Another editor had other versions of some tasks. They are kept as ${listed(left)}.`,
          );
      } catch (error) {
        report(
          `Tasks from the earlier release could not all be moved from ${source}. Nothing is lost, and it is tried again when you next open the folder. ${messageOf(error)}`,
        );
      }
    }
    return 'over';
  }

  /** Has what is started from now on take another environment. Returns false while OpenCode is in use. */
  async useEnvironment(env: NodeJS.ProcessEnv): Promise<boolean> {
    if (this.needsServer()) return false;
    for (const name of Object.keys(this.env)) delete this.env[name];
    Object.assign(this.env, env, { [storeVariable]: this.mark });
    return this.openCode.refresh();
  }

  /** Running work would go on to start more, so it is interrupted. */
  async withdrawTrust(): Promise<void> {
    const { tasks } = this.project;
    for (const { id } of tasks.live().filter((task) => !isAtRest(task)))
      tasks.commit(id, (tx) => interruptTask(tx, 'The folder is no longer trusted'));
    await this.openCode.server.abandon();
  }

  /** Whether closing now would cut work short, or a terminal that shows a conversation. */
  get isInUse(): boolean {
    return this.project.isWorking || this.holds.size > 0;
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
    for (const file of await saveDepth(this.openCode, typed, isTracked))
      await this.project.userSaves(file, 'after');
  }

  async openTerminal(conversation: string, directories: string[]): Promise<Terminal> {
    const directory = firstExisting(directories);
    const terminal = this.terminalOf(
      await this.openCode.terminalFor({ id: conversation, directory }),
      directory,
    );
    this.holdServer(terminal.id);
    return terminal;
  }

  async signInTerminal(): Promise<Terminal> {
    return this.terminalOf(await this.openCode.terminalForLogin(), this.project.ports.directory);
  }

  closeTerminal(id: string): void {
    this.holds.delete(id);
  }

  /** Keeps an idle server up, such as for a terminal that is attached to it. */
  holdServer(id: string): void {
    this.holds.add(id);
  }

  /** Running work is interrupted. */
  async close(): Promise<void> {
    await this.project.close(() => this.openCode.close());
    await this.pool.close();
  }

  /** The client adds its own environment. This one may be another client's, and hold its keys. */
  private terminalOf({ binary, args, env }: TerminalProgram, directory: string): Terminal {
    // The user's own terminal is no part of any task.
    const variables = Object.entries({ ...env, [storeVariable]: undefined })
      .filter(([name, value]) => value === undefined || value !== this.env[name])
      .map(([name, value]) => [name, value ?? null] as const);
    return { id: newId(), directory, binary, args, env: Object.fromEntries(variables) };
  }

  private worksIn(place: string): boolean {
    return this.project.tasks
      .live()
      .some(({ conversations }) =>
        conversations.some(({ inTurn, directory }) => inTurn && directory === place),
      );
  }

  private needsServer(): boolean {
    const working = this.project.tasks
      .live()
      .some(({ conversations }) => conversations.some(({ inTurn }) => inTurn));
    return working || this.holds.size > 0;
  }
}
