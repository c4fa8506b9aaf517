import fs from 'node:fs';
import * as vscode from 'vscode';
import { BriefLibrary } from '../engine/adapters/store/briefs';
import { messageOf, Refusal } from '../engine/base/errors';
import type { TaskSummary } from '../engine/loop/summaries';
import type { TaskEvent } from '../engine/model/events';
import type { Schedule, ScheduleEvent, ScheduleSummary } from '../engine/model/schedule';
import type { Origin, Task } from '../engine/model/task';
import { LocalProject } from '../engine/runner/local-project';
import { showError } from './messages';
import { settingsFor } from './settings';

export interface Folder {
  /** The workspace folder's URI, as text. */
  key: string;
  name: string;
  uri: vscode.Uri;
  local: LocalProject;
}

export interface TaskChange {
  id: string;
  events: TaskEvent[];
  summaryChanged: boolean;
}

export interface ScheduleChange {
  id: string;
  events: ScheduleEvent[];
}

/** The projects of this window, one for each workspace folder. */
export class Workspace {
  readonly briefs: BriefLibrary;
  private readonly open = new Map<string, Folder>();
  private readonly taskChanges = new vscode.EventEmitter<TaskChange>();
  private readonly scheduleChanges = new vscode.EventEmitter<ScheduleChange>();
  private readonly broadChanges = new vscode.EventEmitter<void>();
  private readonly reloads = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable[];
  private lastReport = { message: '', at: 0 };

  readonly onDidChangeTask = this.taskChanges.event;
  readonly onDidChangeSchedule = this.scheduleChanges.event;
  /** Folders, ownership, trust, OpenCode's status, or many tasks at once. */
  readonly onDidChangeBroadly = this.broadChanges.event;
  readonly onDidChange: vscode.Event<void> = (listener) =>
    vscode.Disposable.from(
      this.onDidChangeTask(() => void listener()),
      this.onDidChangeBroadly(() => void listener()),
    );

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
  ) {
    this.briefs = new BriefLibrary(context.globalStorageUri.fsPath);
    this.followFolders();
    this.subscriptions = [
      this.reloads.event(() => this.broadChanges.fire()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.broadChanges.fire()),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.noteSave(uri)),
    ];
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

  summaries(): TaskSummary[] {
    return this.folders.flatMap(({ local }) => local.project.tasks.summaries());
  }

  findFolderOf(id: string): Folder | undefined {
    return this.folders.find(
      ({ local }) => local.project.tasks.summary(id) ?? local.project.tasks.unreadable.has(id),
    );
  }

  folderOf(id: string): Folder {
    const folder = this.findFolderOf(id);
    if (!folder)
      throw new Refusal(
        'not-found',
        `There is no task with the id "${id}". It may have been deleted.`,
      );
    return folder;
  }

  task(id: string): Task {
    return this.folderOf(id).local.project.tasks.get(id);
  }

  /** Where the files that a task speaks of can be opened. Its worktree may be gone. */
  filesOf(id: string): string {
    const { directory } = this.task(id);
    return fs.existsSync(directory) ? directory : this.folderOf(id).local.project.ports.directory;
  }

  async actionsFor(id: string): Promise<LocalProject['project']['actions']> {
    const { local } = this.folderOf(id);
    await local.opened;
    return local.project.actions;
  }

  schedules(): ScheduleSummary[] {
    return this.folders.flatMap(({ local }) => local.project.schedules.summaries());
  }

  folderOfSchedule(id: string): Folder {
    const folder = this.folders.find(({ local }) => local.project.schedules.summary(id));
    if (!folder)
      throw new Refusal('not-found', 'There is no such schedule. It may have been deleted.');
    return folder;
  }

  schedule(id: string): Schedule {
    return this.folderOfSchedule(id).local.project.schedules.get(id);
  }

  /** The catalog is consulted only when OpenCode is already up, since creating starts nothing. */
  async create(
    draft: unknown,
    { folder, ...options }: { folder?: string; id?: string; origin?: Origin },
  ): Promise<Task> {
    const { local } = this.folder(folder);
    await local.opened;
    return local.project.actions.create(draft, { ...options, catalog: local.catalogIfRunning });
  }

  watchTask(task: string, listener: () => void): vscode.Disposable {
    return vscode.Disposable.from(
      this.onDidChangeTask(({ id }) => id === task && listener()),
      this.reloads.event(listener),
    );
  }

  async close(): Promise<void> {
    for (const subscription of this.subscriptions) subscription.dispose();
    await Promise.all(this.folders.map(({ local }) => local.close()));
  }

  private followFolders(): void {
    const wanted = (vscode.workspace.workspaceFolders ?? []).filter(
      ({ uri }) => uri.scheme === 'file',
    );
    for (const { key, local } of this.folders) {
      if (wanted.some(({ uri }) => uri.toString() === key)) continue;
      this.open.delete(key);
      local.close().catch((error: unknown) => this.report(error));
    }
    for (const folder of wanted.filter(({ uri }) => !this.open.has(uri.toString()))) {
      try {
        this.openFolder(folder);
      } catch (error) {
        this.report(`Taskwright cannot open ${folder.name}. ${messageOf(error)}`);
      }
    }
    this.reloads.fire();
  }

  private openFolder({ uri, name }: vscode.WorkspaceFolder): void {
    const { workspaceState, globalStorageUri } = this.context;
    const key = uri.toString();
    const stateKey = `checkpoint:${uri.fsPath}`;
    const report = (error: unknown): void => this.report(error);
    const local = new LocalProject({
      folder: uri.fsPath,
      storage: globalStorageUri.fsPath,
      dist: this.context.asAbsolutePath('dist'),
      env: process.env,
      settings: settingsFor(uri),
      log: this.log,
      report,
      checkpoint: {
        get: () => workspaceState.get(stateKey),
        // This fails while the window closes, and the journal makes up for it.
        set: (value) => void workspaceState.update(stateKey, value).then(undefined, () => {}),
      },
    });
    this.open.set(key, { key, name, uri, local });
    local.opened.catch(report);
    local.project.tasks.changed.on((change) => this.taskChanges.fire(change));
    local.project.schedules.changed.on((change) => this.scheduleChanges.fire(change));
    local.project.reloaded.on(() => this.reloads.fire());
    local.openCode.server.statusChanged.on(() => this.broadChanges.fire());
  }

  private noteSave({ scheme, fsPath }: vscode.Uri): void {
    if (scheme !== 'file' || !fs.existsSync(fsPath)) return;
    for (const { local } of this.folders) local.project.userWrote(fs.realpathSync.native(fsPath));
  }

  /** A failure that repeats, such as a full disk, is shown once a minute. */
  private report(error: unknown): void {
    const message = messageOf(error);
    if (message === this.lastReport.message && Date.now() - this.lastReport.at < 60_000) return;
    this.lastReport = { message, at: Date.now() };
    this.log.error(message);
    void showError(error);
  }
}
