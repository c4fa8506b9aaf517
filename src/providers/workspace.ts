import fs from 'node:fs';
import * as vscode from 'vscode';
import {
  checkpointIn,
  type EngineEntry,
  ListingCopy,
  loadEngine,
  minute,
} from '../engine/api/client';
import type { Briefs } from '../engine/api/drafts';
import { messageOf, Refusal } from '../engine/api/errors';
import type {
  OnSchedule,
  OnTask,
  ProjectApi,
  ProjectChange,
  ResultOf,
} from '../engine/api/project';
import type { ScheduleView, TaskRow, TaskView } from '../engine/api/views';
import { showError } from './messages';
import { settingsFor } from './settings';

/** A workspace folder's project, and its listing as the latest change left it. */
export class Folder extends ListingCopy {
  /** The workspace folder's URI, as text. */
  readonly key: string;
  readonly name: string;
  readonly uri: vscode.Uri;

  constructor(
    { uri, name }: vscode.WorkspaceFolder,
    readonly project: ProjectApi,
  ) {
    super();
    this.key = uri.toString();
    this.name = name;
    this.uri = uri;
  }
}

/** `workspace` is for the folders themselves, and for their trust. */
export type WorkspaceChange = ProjectChange | { kind: 'workspace' };

/** The projects of this window, one for each workspace folder. */
export class Workspace {
  readonly briefs: Briefs;
  private readonly engine: EngineEntry;
  private readonly open = new Map<string, Folder>();
  private readonly changes = new vscode.EventEmitter<WorkspaceChange>();
  private readonly subscriptions: vscode.Disposable[];
  private lastReport = { message: '', at: 0 };

  /** Fires once the folders' listings have taken the change in. */
  readonly onDidChange = this.changes.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
  ) {
    this.engine = loadEngine(context.asAbsolutePath('dist'));
    this.briefs = this.engine.openBriefs(context.globalStorageUri.fsPath);
    this.followFolders();
    this.subscriptions = [
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.changes.fire({ kind: 'workspace' })),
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

  taskRows(): TaskRow[] {
    return this.folders.flatMap(({ tasks }) => [...tasks.values()]);
  }

  findFolderOf(task: string): Folder | undefined {
    return this.folders.find((folder) => folder.tasks.has(task) || folder.isUnreadable(task));
  }

  folderOf(task: string): Folder {
    const folder = this.findFolderOf(task);
    if (folder) return folder;
    throw new Refusal(
      'not-found',
      `There is no task with the id "${task}". It may have been deleted.`,
    );
  }

  folderOfSchedule(id: string): Folder {
    const folder = this.folders.find(({ schedules }) => schedules.has(id));
    if (folder) return folder;
    throw new Refusal('not-found', 'There is no such schedule. It may have been deleted.');
  }

  async task(id: string): Promise<TaskView> {
    return this.folderOf(id).project.task(id);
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
  filesOf({ id, directory }: TaskView): string {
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

  async close(): Promise<void> {
    for (const subscription of this.subscriptions) subscription.dispose();
    await Promise.all(this.folders.map(({ project }) => project.close()));
  }

  private followFolders(): void {
    const wanted = (vscode.workspace.workspaceFolders ?? []).filter(
      ({ uri }) => uri.scheme === 'file',
    );
    for (const { key, project } of this.folders) {
      if (wanted.some(({ uri }) => uri.toString() === key)) continue;
      this.open.delete(key);
      project.close().catch(this.report);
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
    const { uri } = workspaceFolder;
    const project = this.engine.openProject({
      folder: uri.fsPath,
      storage: this.context.globalStorageUri.fsPath,
      dist: this.context.asAbsolutePath('dist'),
      env: process.env,
      settings: settingsFor(uri),
      checkpoint: checkpointIn(this.context.workspaceState, uri.fsPath),
      log: this.log,
      report: this.report,
    });
    const folder = new Folder(workspaceFolder, project);
    this.open.set(folder.key, folder);
    project.subscribe((change) => {
      folder.follow(change);
      this.changes.fire(change);
    });
  }

  private noteSave({ scheme, fsPath }: vscode.Uri): void {
    if (scheme !== 'file' || !fs.existsSync(fsPath)) return;
    const file = fs.realpathSync.native(fsPath);
    for (const { project } of this.folders)
      project.act({ kind: 'note-save', file }).catch(this.report);
  }

  /** A failure that repeats, such as a full disk, is shown once a minute. */
  private readonly report = (error: unknown): void => {
    const message = messageOf(error);
    if (message === this.lastReport.message && Date.now() - this.lastReport.at < minute) return;
    this.lastReport = { message, at: Date.now() };
    this.log.error(message);
    void showError(error);
  };
}
