import path from 'node:path';

type Files = Record<string, string>;
type Changes = { path: string; to: string | null }[];

const snapshotOf = (files: Files) => Promise.resolve(JSON.stringify(Object.entries(files).sort()));
const filesOf = (snapshot: string): Files => Object.fromEntries(JSON.parse(snapshot));
const versionsOf = (files: Files, paths: string[]) =>
  Promise.resolve(new Map(paths.map((file) => [file, files[file] ?? null])));

function put(files: Files, changes: Changes) {
  for (const { path: file, to } of changes) {
    if (to === null) Reflect.deleteProperty(files, file);
    else files[file] = to;
  }
  return files;
}

/** A project's folder and its worktrees in memory. A file's version is its text, and a snapshot is all of them. */
export class PaperFolders {
  private readonly apart = new Map<string, Files>();

  constructor(
    private readonly directory: string,
    private readonly own: () => Files,
  ) {}

  filesIn(folder: string) {
    return this.apart.get(folder) ?? this.own();
  }

  readonly trees = {
    isOlder: () => false,
    take: (folder = this.directory) => snapshotOf(this.filesIn(folder)),
    current: (folder: string, paths: string[]) => versionsOf(this.filesIn(folder), paths),
    versionsIn: (snapshot: string, paths: string[]) => versionsOf(filesOf(snapshot), paths),
    withChanges: (snapshot: string, changes: Changes) =>
      snapshotOf(put(filesOf(snapshot), changes)),
    write: (folder: string, changes: Changes) =>
      Promise.resolve(void put(this.filesIn(folder), changes)),
    merge: (changes: Changes) => Promise.resolve({ changes, conflicts: [] }),
    store: (content: Buffer) => content.toString(),
    unreadableIn: () => Promise.resolve([]),
    read: (versions: (string | null)[]) =>
      Promise.resolve(
        new Map(versions.filter((each) => each !== null).map((each) => [each, Buffer.from(each)])),
      ),
    diff(...pair: string[]) {
      const [from, to] = pair.map(filesOf);
      const changed = Object.keys({ ...from, ...to }).filter((file) => from[file] !== to[file]);
      return Promise.resolve(
        changed.map((file) => ({ path: file, from: from[file] ?? null, to: to[file] ?? null })),
      );
    },
  };

  readonly worktrees = {
    folderOf: (id: string) => path.resolve('/worktrees', id),
    isInOriginal: (file: string) => file.startsWith(this.directory),
    snapshot: () => snapshotOf(this.own()),
    snapshotOriginal: () => snapshotOf(this.own()),
    remove: () => Promise.resolve(),
  };

  readonly makeForTrial = ({ id, files }: { id: string; files: string }) => {
    this.apart.set(this.worktrees.folderOf(id), filesOf(files));
    return Promise.resolve(this.worktrees.folderOf(id));
  };
}
