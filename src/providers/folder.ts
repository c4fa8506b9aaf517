import fs from 'node:fs';
import path from 'node:path';
import { throttle } from 'lodash-es';
import * as vscode from 'vscode';
import {
  type Installation,
  ListingCopy,
  openRunner,
  packListing,
  type RunnerClient,
  type RunnerEvent,
  runnerFile,
  second,
  stampOf,
  storeFolder,
  unpackListing,
} from '../engine/api/client';
import { messageOf } from '../engine/api/errors';
import type { ProjectApi, ProjectChange } from '../engine/api/project';
import { preferencesFor } from './settings';
import type { ViewerZone } from './viewer-zone';

/** The rows as `workspaceState` keeps them, and the stamp that the store had then. */
interface Saved {
  listing: unknown;
  stamp: string;
}

/** The path by which the engine knows a document's file, which need not exist any more. */
export function realPathOf({ scheme, fsPath }: vscode.Uri): string | undefined {
  if (scheme !== 'file') return undefined;
  return fs.existsSync(fsPath) ? fs.realpathSync.native(fsPath) : fsPath;
}

function unsavedFiles(): string[] {
  const { textDocuments, notebookDocuments } = vscode.workspace;
  return [...textDocuments, ...notebookDocuments].flatMap(
    ({ isDirty, uri }) => (isDirty && realPathOf(uri)) || [],
  );
}

export interface FolderHost {
  installation: Installation;
  state: vscode.Memento;
  formerStorage: string;
  /** Resolves once the stores that can be brought into the home are there. */
  storesInPlace: Promise<void>;
  zone: ViewerZone;
  changed(change: ProjectChange): void;
  heard(event: RunnerEvent): void;
  report: (error: unknown) => void;
}

/** A workspace folder's listing, which is drawn from `workspaceState` until its runner says otherwise. */
export class Folder extends ListingCopy implements vscode.Disposable {
  /** The workspace folder's URI, as text. */
  readonly key: string;
  readonly name: string;
  readonly uri: vscode.Uri;
  /** Its store. */
  readonly root: string;
  /** Resolves once the listing is known to be the store's, or the user has been told why not. */
  readonly caughtUp: Promise<void>;
  /** It is waiting for its runner's first listing. */
  loading = false;
  private readonly stateKey: string;
  private client?: RunnerClient;
  private watcher?: fs.FSWatcher;
  private behind = false;
  private disposed = false;
  private readonly saveSoon = throttle(() => this.save(), second, { leading: false });

  constructor(
    { uri, name }: vscode.WorkspaceFolder,
    private readonly host: FolderHost,
  ) {
    super();
    this.key = uri.toString();
    this.name = name;
    this.uri = uri;
    this.stateKey = `listing:${uri.fsPath}`;
    const directory = fs.realpathSync.native(uri.fsPath);
    this.root = storeFolder(host.installation.home, directory);
    const saved = host.state.get<Saved>(this.stateKey);
    if (saved) this.follow({ kind: 'listing', listing: unpackListing(saved.listing) });
    this.status = { ...this.status, directory, openCode: { kind: 'stopped' } };
    // Looking at the disk can wait until activation is over.
    this.caughtUp = host.storesInPlace
      .then(() => new Promise((resolve) => setTimeout(resolve)))
      .then(() => this.catchUp(saved?.stamp ?? ''))
      .catch(host.report);
  }

  get zone(): ViewerZone {
    return this.host.zone;
  }

  /** Its code is loaded on first use. */
  get runner(): RunnerClient {
    return (this.client ??= this.openClient());
  }

  get project(): ProjectApi {
    return this.runner.project;
  }

  /** Whether a task may be at work, so that it matters who changes a file. */
  get hasWorkUnderWay(): boolean {
    const rows = this.client?.isAttached ? [...this.tasks.values()] : [];
    return rows.some(({ can }) => can.includes('stop'));
  }

  /** As `caughtUp`, but it tries again if that failed, and rejects with the reason. */
  async requireListing(): Promise<void> {
    await this.caughtUp;
    if (this.behind) await this.runner.connect();
  }

  sendPreferences(): void {
    this.client?.sendPreferences();
  }

  dispose(): void {
    this.disposed = true;
    this.saveSoon.flush();
    this.watcher?.close();
    void this.client?.project.close();
  }

  /** Starts a runner only if the rows are behind, or there is something for it to do. */
  private async catchUp(savedStamp: string): Promise<void> {
    if (this.disposed) return;
    const { root, host, tasks, schedules } = this;
    const attach = async (): Promise<void> => {
      if (fs.existsSync(path.join(root, runnerFile))) await this.runner.attach();
    };
    try {
      // A runner that a terminal starts may bring tasks to show.
      fs.mkdirSync(root, { recursive: true, mode: 0o700 });
      this.watcher = fs
        .watch(root, (_, name) => void (name === runnerFile && attach().catch(host.report)))
        .on('error', host.report);
    } catch (error) {
      host.report(
        `Tasks started from a terminal may not show until you reload the window. ${messageOf(error)}`,
      );
    }

    this.behind =
      stampOf(root) !== savedStamp ||
      stampOf(storeFolder(host.formerStorage, this.status.directory)) !== '' ||
      [...tasks.values()].some(
        ({ state, isFinishing, isFollowing }) =>
          state === 'working' || state === 'checking' || (isFinishing ?? isFollowing),
      ) ||
      [...schedules.values()].some(({ phase }) => phase === 'active');
    if (!this.behind) return attach();
    this.setLoading(true);
    await this.runner.connect().finally(() => this.setLoading(false));
  }

  private setLoading(loading: boolean): void {
    this.loading = loading;
    this.host.changed({ kind: 'status', status: this.status });
  }

  private openClient(): RunnerClient {
    const { host, uri } = this;
    const client = openRunner({
      ...host.installation,
      kind: 'window',
      folder: uri.fsPath,
      formerStorage: host.formerStorage,
      preferences: () => preferencesFor(uri),
      unsavedFiles,
    });
    client.events.on((event) => host.heard(event));
    client.project.subscribe((change) => {
      this.behind = false;
      this.follow(change);
      if (change.kind !== 'live') this.saveSoon();
      host.changed(change);
    });
    return client;
  }

  private save(): void {
    const { state } = this.host;
    const listing = {
      status: this.status,
      tasks: [...this.tasks.values()],
      schedules: [...this.schedules.values()],
    };
    const saved: Saved = { listing: packListing(listing), stamp: stampOf(this.root) };
    // The first is what releases without a runner kept. Both fail while the window closes, and the
    // stamp makes up for that.
    Promise.all([
      state.update(`checkpoint:${this.uri.fsPath}`, undefined),
      state.update(this.stateKey, saved),
    ]).catch(() => {});
  }
}
