// Files as the engine knows them, and the one port through which it reads, merges and writes them.

/** A file's mode, and the hash of content that Taskwright has a copy of. */
export type StoredVersion = `${'100644' | '100755' | '120000'}:${string}`;

/** Identifies a file that is too large to keep, or cannot be read. It has no content to write. */
export type Fingerprint = `0:${string}`;

/** Null stands for a file that does not exist. */
export type Version = StoredVersion | Fingerprint | null;

/** Versions by path. */
export type Files = Map<string, Version>;

export interface Change {
  /** Relative to the working folder, with forward slashes. It may lead out of that folder. */
  path: string;
  from: Version;
  to: Version;
  /** The change alters what a check runs or expects, and does more than add tests. */
  altersChecks?: true;
  /** The change is to what must be installed. */
  altersDependencies?: true;
  /** The change adds a test to a file of source code, as in Rust. */
  addsInlineTests?: true;
  /** The change was made from a worktree, to a file of the user's own checkout. */
  escaped?: true;
  /** Only whether git ignores the file has changed. The file was there before, and still is. */
  untouched?: true;
  /** The file keeps a version of this other file, and must be as private. */
  copyOf?: string;
}

/** A change that can be written, and taken back again. */
export interface StoredChange extends Change {
  from: StoredVersion | null;
  to: StoredVersion | null;
}

/** A file that two sides have changed in ways that do not fit together. */
export interface Conflict {
  path: string;
  /**
   * With `lines` the merged file holds both sides between markers. With `whole` it is binary, or one
   * side lacks it. With `in-the-way` a file that git ignores has its place.
   */
  kind: 'lines' | 'whole' | 'in-the-way';
  base: Version;
  ours: Version;
  theirs: Version;
}

export interface Merge {
  /** What the merge does to our files. This includes writing conflict markers. */
  changes: StoredChange[];
  conflicts: Conflict[];
}

export interface MergeOptions {
  /** Snapshots of the other files, before the changes and on our side. They show what we renamed. */
  around?: { base: string; ours: string };
  /** Follows the user's `core.autocrlf`, and their `text`, `eol` and `merge=union` attributes. */
  userRules?: boolean;
  labels?: Labels;
}

export interface Size {
  /** Which of several results was measured, such as "Model B won". */
  of?: string;
  /** Absent if the files could not be counted. */
  files?: number;
  added: number;
  removed: number;
}

/** No method starts more processes for more files. */
export interface Trees {
  /**
   * Takes a snapshot of every file in the folder's repository that git does not ignore, and of the
   * `written` files, which are full paths, wherever they are. `since` is a snapshot after which only
   * the `written` files can have changed, and spares the search for others.
   */
  take(directory: string, written?: string[], since?: string): Promise<string>;
  /** Looks at some files alone, and keeps a copy of each, whatever its size. */
  current(directory: string, paths: string[]): Promise<Files>;
  diff(from: string, to: string): Promise<Change[]>;
  /** The snapshot that some changes make of another. */
  withChanges(snapshot: string, changes: Pick<Change, 'path' | 'to'>[]): Promise<string>;
  versionsIn(snapshot: string, paths: string[]): Promise<Files>;
  unreadableIn(snapshot: string): Promise<string[]>;
  /** Whether a file is there, and has not been written or moved since a time. */
  isOlder(file: string, time: number): boolean;
  /** The result lacks each version whose content Taskwright does not have. */
  read(versions: Version[]): Promise<Map<Version, Buffer>>;
  /** Makes a version of some content, with the mode of `like` if that is given. */
  store(content: Buffer, like?: Version): StoredVersion;
  /** The patch is for `git apply`, unless it is `forReading`. */
  patch(
    changes: Change[],
    options?: { forReading?: boolean },
  ): Promise<{ bytes: Buffer; omitted: string[] }>;
  sizeOf(changes: Change[]): Promise<Size>;
  /** Works out what `changes` make of our files, three ways. It writes to no folder. */
  merge(changes: Change[], ours: Files, options?: MergeOptions): Promise<Merge>;
  /** Returns the new files whose place in a folder is taken, as by a file that git ignores. */
  obstacles(directory: string, changes: Change[]): string[];
  /**
   * Replaces each file in one step, provided that all are still in their `from` versions. After a
   * `Refusal` nothing has changed. After another error or a crash, some files may have.
   */
  write(directory: string, changes: StoredChange[]): Promise<void>;
  /** Whether an interrupted `write` has left a temporary file for any of these, and so did not replace it. */
  wasCutShort(directory: string, paths: string[]): boolean;
  /** Removes the temporary files that an interrupted `write` has left for these. */
  tidyUp(directory: string, paths: string[]): void;
}

export function isStored(version: Version): version is StoredVersion | null {
  return !version?.startsWith('0:');
}

export function isStoredChange(change: Change): change is StoredChange {
  return isStored(change.from) && isStored(change.to);
}

export function pathsOf(files: { path: string }[]): string[] {
  return [...new Set(files.map(({ path }) => path))];
}

/** The changes that take back a history of changes, which is given oldest first. */
export function reversed(history: Change[]): Change[] {
  return history.toReversed().map(({ path, from, to }) => ({ path, from: to, to: from }));
}

export function isLink(version: Version): boolean {
  return version?.startsWith('120000:') ?? false;
}

/** What the conflict markers call each side. */
export type Labels = Record<'ours' | 'theirs', string>;

/** For conflicts that the user settles in their folder. */
export const conflictLabels: Labels = { ours: 'Your folder', theirs: 'The task' };
/** For the step that settles an update. To a model, "your folder" is its own worktree. */
export const updateLabels: Labels = { ours: 'The user', theirs: 'The task' };
export const laneLabels: Labels = { ours: 'Other steps', theirs: 'Your step' };

export function hasConflictMarkers(text: string, { ours, theirs } = conflictLabels): boolean {
  return text.includes(`<<<<<<< ${ours}`) || text.includes(`>>>>>>> ${theirs}`);
}

/** Settles each block that is still marked in favour of their side. */
export function withTheirSide(text: string, { ours, theirs }: Labels): string {
  const block = `^<{7} ${ours}\\r?\\n[^]*?^={7}\\r?\\n([^]*?)^>{7} ${theirs}\\r?\\n?`;
  return text.replace(new RegExp(block, 'gm'), '$1');
}

/** Where a step finds its own version of a file in conflict that can hold no markers. */
export function setAsideName(file: string): string {
  return `${file}.your-step`;
}

/** Where the result of a stopped task has a lane's version of a file in conflict. */
export function unfinishedName(file: string, lane: string): string {
  return `${file}.unfinished-${lane}`;
}
