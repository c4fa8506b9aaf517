import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import {
  type AllProjects,
  homeOf,
  type Installation,
  type Machine,
  minute,
  openAllProjects,
  openMachine,
  type RunnerEvent,
  snapCorrections,
  undoSnap,
} from '../engine/api/client';
import type { Briefs } from '../engine/api/drafts';
import { failureOf, messageOf, Refusal, refuseWith } from '../engine/api/errors';
import type {
  Announcement,
  OnSchedule,
  OnTask,
  ProjectChange,
  ResultOf,
} from '../engine/api/project';
import type { Activity, ScheduleView, TaskRow, TaskView } from '../engine/api/views';
import { realPathOf, Folder } from './folder';
import { showError } from './messages';
import { watchRepositories } from './repository-watcher';
import { SnapMove } from './snap-move';
import { ViewerZone } from './viewer-zone';

export type WorkspaceChange =
  | ProjectChange
  /** The folders themselves, or their trust. */
  | { kind: 'workspace' }
  | { kind: 'zone' }
  /** A file under some folder's `.taskwright`. */
  | { kind: 'repository' }
  | { kind: 'missed'; announcements: Announcement[] };

/** The projects of this window, one for each workspace folder. */
export class Workspace implements vscode.Disposable {
  readonly installation: Installation;
  readonly zone: ViewerZone;
  private readonly open = new Map<string, Folder>();
  private readonly changes = new vscode.EventEmitter<WorkspaceChange>();
  private readonly subscriptions: vscode.Disposable[];
  private readonly snapMove: SnapMove;
  private lastReport = { message: '', at: 0 };
  private loadedMachine?: Machine;
  private loadedProjects?: AllProjects;
  private channel?: vscode.LogOutputChannel;

  /** Fires once the folders' listings have taken the change in. */
  readonly onDidChange = this.changes.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    // Other extensions share the process's variables, and may add to them later, as direnv's does.
    const isInSnap = Object.keys(snapCorrections(process.env)).length > 0;
    const usersEnv = (): NodeJS.ProcessEnv =>
      isInSnap ? undoSnap({ ...process.env }) : process.env;
    this.installation = {
      dist: context.asAbsolutePath('dist'),
      home: homeOf(usersEnv()),
      get env() {
        return usersEnv();
      },
    };
    this.snapMove = new SnapMove(this.installation, this.report, () => {
      for (const { runner } of this.folders) runner.connect().catch(this.report);
    });
    this.zone = new ViewerZone(context.globalState, () => this.changes.fire({ kind: 'zone' }));
    this.followFolders();
    const sendPreferences = (): void => this.folders.forEach((each) => each.sendPreferences());
    this.subscriptions = [
      this.snapMove,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('taskwright')) sendPreferences();
      }),
      vscode.workspace.onDidGrantWorkspaceTrust(() => {
        sendPreferences();
        this.changes.fire({ kind: 'workspace' });
      }),
      watchRepositories(() => this.changes.fire({ kind: 'repository' })),
      // The runner reads the file as it was before the save. A slow runner must not hold the save up.
      vscode.workspace.onWillSaveTextDocument((event) =>
        event.waitUntil(
          Promise.race([this.noteSave(event.document.uri, { before: true }), sleep(500)]),
        ),
      ),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.noteSave(uri)),
    ];
    setTimeout(() => void this.moveBriefs().catch(this.report));
  }

  get log(): vscode.LogOutputChannel {
    return (this.channel ??= vscode.window.createOutputChannel('Taskwright', { log: true }));
  }

  /** Its code is loaded on first use. */
  get machine(): Machine {
    return (this.loadedMachine ??= openMachine(this.installation));
  }

  /** Its code is loaded on first use. */
  get allProjects(): AllProjects {
    return (this.loadedProjects ??= openAllProjects(this.installation));
  }

  get briefs(): Briefs {
    return this.machine.briefs;
  }

  /** Resolves once every listing is known to be its store's. */
  async caughtUp(): Promise<void> {
    await Promise.all(this.folders.map((folder) => folder.caughtUp));
  }

  get folders(): Folder[] {
    return [...this.open.values()];
  }

  /** Without a key, the first folder. */
  folder(key?: string): Folder {
    const folder = key === undefined ? this.folders[0] : this.open.get(key);
    if (folder) return folder;
    throw new Refusal(
      'not-found',
      key === undefined
        ? 'No folder is open. A task works in a folder, so open one first.'
        : 'That folder is no longer open.',
    );
  }

  /** `directory` is a real path. */
  folderAt(directory: string): Folder | undefined {
    return this.folders.find(({ status }) => status.directory === directory);
  }

  taskRows(): TaskRow[] {
    return this.folders.flatMap(({ tasks }) => [...tasks.values()]);
  }

  findFolderOf(task: string): Folder | undefined {
    return this.folders.find((folder) => folder.tasks.has(task) || folder.isUnreadable(task));
  }

  folderOf(task: string): Folder {
    const folder = this.findFolderOf(task);
    if (folder) return folder;
    throw new Refusal('not-found', 'There is no such task. It may have been deleted.');
  }

  folderOfSchedule(id: string): Folder {
    const folder = this.folders.find(({ schedules }) => schedules.has(id));
    if (folder) return folder;
    throw new Refusal('not-found', 'There is no such schedule. It may have been deleted.');
  }

  async task(id: string): Promise<TaskView> {
    return this.folderOf(id).project.task(id);
  }

  /** Refuses, with the engine's reason, unless the task allows the action now. */
  async taskAllowing(id: string, action: keyof TaskView['refusals']): Promise<TaskView> {
    const task = await this.task(id);
    refuseWith(task.refusals[action]);
    return task;
  }

  async schedule(id: string): Promise<ScheduleView> {
    return this.folderOfSchedule(id).project.schedule(id);
  }

  /** Takes an action to the project that has its task or schedule. */
  async act<A extends OnTask | OnSchedule>(action: A): Promise<ResultOf<A>> {
    const target: OnTask | OnSchedule = action;
    const { project } =
      'task' in target ? this.folderOf(target.task) : this.folderOfSchedule(target.schedule);
    return project.act(action);
  }

  /** Where the files that a task speaks of can be opened. Its worktree may be gone. */
  filesOf({ id, directory }: Pick<TaskView, 'id' | 'directory'>): string {
    return fs.existsSync(directory) ? directory : this.folderOf(id).status.directory;
  }

  /** Calls back when a task or a schedule may have changed. */
  watch(id: string, listener: () => void): vscode.Disposable {
    return this.onDidChange((change) => {
      if (
        'id' in change ? change.id === id : change.kind === 'listing' || change.kind === 'workspace'
      )
        listener();
    });
  }

  /** Calls back with what a task is doing, whenever that changes. */
  watchLive(id: string, listener: (activities: Activity[]) => void): vscode.Disposable {
    return this.onDidChange((change) => {
      if (change.kind === 'live' && change.task === id) listener(change.activities);
    });
  }

  dispose(): void {
    for (const each of [...this.subscriptions, ...this.folders]) each.dispose();
  }

  private followFolders(): void {
    const wanted = (vscode.workspace.workspaceFolders ?? []).filter(
      ({ uri }) => uri.scheme === 'file',
    );
    for (const folder of this.folders) {
      if (wanted.some(({ uri }) => uri.toString() === folder.key)) continue;
      this.open.delete(folder.key);
      folder.dispose();
    }
    for (const folder of wanted.filter(({ uri }) => !this.open.has(uri.toString()))) {
      try {
        this.openFolder(folder);
      } catch (error) {
        this.report(`Taskwright cannot open ${folder.name}. ${messageOf(error)}`);
      }
    }
    this.changes.fire({ kind: 'workspace' });
  }

  private openFolder(workspaceFolder: vscode.WorkspaceFolder): void {
    const folder = new Folder(workspaceFolder, {
      installation: this.installation,
      state: this.context.workspaceState,
      formerStorage: this.context.globalStorageUri.fsPath,
      storesInPlace: this.snapMove.tried,
      zone: this.zone,
      changed: (change) => this.changes.fire(change),
      heard: (event) => this.hear(event),
      report: this.report,
    });
    this.open.set(folder.key, folder);
  }

  private hear(event: RunnerEvent): void {
    if (event.kind === 'log') this.log[event.level](event.message);
    else if (event.kind === 'missed') this.changes.fire(event);
    else this.report(event.failure);
  }

  private async moveBriefs(): Promise<void> {
    const former = this.context.globalStorageUri.fsPath;
    if (fs.existsSync(path.join(former, 'briefs.json'))) await this.briefs.moveIn(former);
  }

  private async noteSave(uri: vscode.Uri, { before = false } = {}): Promise<void> {
    const file = realPathOf(uri);
    if (!file) return;
    for (const { project } of this.folders.filter((folder) => folder.hasWorkUnderWay))
      await project.act({ kind: 'note-save', file, before }).catch(this.report);
  }

  /** A failure that repeats, such as a full disk, is shown once a minute. */
  private readonly report = (error: unknown): void => {
    const { message } = failureOf(error);
    if (message === this.lastReport.message && Date.now() - this.lastReport.at < minute) return;
    this.lastReport = { message, at: Date.now() };
    void showError(error);
  };
}
