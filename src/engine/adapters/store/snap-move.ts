// Moves a folder's store out of an editor's snap, into one that may have tasks already.
// Neither may have a runner meanwhile. Every step can be done twice.

import fs from 'node:fs';
import path from 'node:path';
import { escapeRegExp, isEqual, isPlainObject, mergeWith, sortBy, unionWith } from 'lodash-es';
import { replay } from '../../model/apply';
import type { Commit, TaskEvent } from '../../model/events';
import { isOver } from '../../model/queries';
import { ledgerJournal } from '../../usage/state/usage';
import { renameNow, replaceFileNow } from '../renaming';
import { namesIn, readJson, realPath, writeJson } from '../system';
import { diskAt } from './disk';
import { encodeCommit, journalsOn } from './journal';
import { type GitRepairs, moveStore } from './move';
import { catchUpWith, changedAt, type Latest } from './snap-revisions';

export interface SnapStore {
  /** The snap's folder, which has a folder for each revision. */
  snap: string;
  latest: Latest;
  /** The same store in the other revisions. */
  earlier: string[];
}

/** These hold lists or keyed entries, which are put together. */
const records = [
  'preferences.json',
  'accepted.json',
  'allowed-writes.json',
  'missed.json',
  'snapshots/private-files.json',
];

/** Returns what could not take its place because another version is there. It is kept in `to`. */
export async function moveOutOfSnap(
  { snap, latest, earlier }: SnapStore,
  to: string,
  git: GitRepairs,
): Promise<string[]> {
  const from = latest.folder;
  const relocate = relocatorOf(snap, to);
  const kept: string[] = [];
  const setAside = async (file: string): Promise<void> => {
    fs.mkdirSync(path.join(to, 'kept'), { recursive: true, mode: 0o700 });
    const place = path.join(fs.mkdtempSync(path.join(to, 'kept', 'snap-')), path.basename(file));
    await fs.promises.cp(file, place, { recursive: true, verbatimSymlinks: true });
    await fs.promises.rm(file, { recursive: true });
    kept.push(place);
  };

  for (const store of [from, ...earlier]) {
    for (const name of records) {
      const file = path.join(store, name);
      // An earlier revision may still allow what the user has since withdrawn.
      if (store === from || (await changedAt(file)) > latest.copiedAt)
        addRecord(file, path.join(to, name), relocate);
    }
    if (!addLedger(store, to)) await setAside(path.join(store, 'usage'));
  }
  for (const store of earlier) {
    await catchUpWith(store, latest, setAside);
    retire(store);
  }
  const attachments = path.join(from, 'attachments');
  if (fs.existsSync(attachments))
    await fs.promises.cp(attachments, path.join(to, 'attachments'), {
      recursive: true,
      force: false,
    });
  relocateJournals(from, 'tasks', relocate, withFreshConversations);
  relocateJournals(from, 'schedules', relocate, (commits) => commits);
  for (const file of await moveStore(from, to, git)) await setAside(file);
  // snapd would copy these to every revision to come.
  for (const name of ['attachments', 'spare-worktrees'])
    await fs.promises.rm(path.join(from, name), { recursive: true, force: true });
  retire(from);
  return kept;
}

/** Puts the journals that are left where no release looks for them. A store is known by `tasks`, so that goes last. */
function retire(store: string): void {
  const moved = fs.mkdtempSync(path.join(store, 'moved-'));
  for (const name of ['schedules', 'tasks'].filter((each) => namesIn(store).includes(each)))
    renameNow(path.join(store, name), path.join(moved, name));
}

/** Rewrites the store's path in JSON. It may be that of any revision, even one that snapd has removed. */
function relocatorOf(snap: string, to: string): (json: string) => string {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const spellings = [snap, realPath(snap)].map((each) => escapeRegExp(inJson(each)));
  const store = String.raw`/[^/"]+/\.local/share/taskwright/projects/${path.basename(to)}`;
  const pattern = new RegExp(`(${spellings.join('|')})${store}`, 'g');
  const after = inJson(realPath(to));
  return (json) => json.replace(pattern, () => after);
}

/** Where both have a value for the same thing, the one in `to` stays. */
function addRecord(from: string, to: string, relocate: (json: string) => string): void {
  const incoming = readJson(from);
  if (incoming === undefined) return;
  const join = (theirs: unknown, ours: unknown): unknown => {
    if (Array.isArray(theirs) && Array.isArray(ours)) return unionWith(theirs, ours, isEqual);
    if (isPlainObject(theirs) && isPlainObject(ours)) return mergeWith(theirs, ours, join);
    return ours ?? theirs;
  };
  writeJson(to, join(JSON.parse(relocate(JSON.stringify(incoming))), readJson(to)));
}

/** What deleted tasks have cost counts towards the monthly limit. Returns false if a damaged ledger is in the way. */
function addLedger(from: string, to: string): boolean {
  const commitsIn = (root: string): Commit<unknown>[] | undefined => {
    const { usage } = journalsOn(diskAt(root, () => {}));
    try {
      return usage.list().has(ledgerJournal) ? usage.read(ledgerJournal).commits : [];
    } catch {
      return undefined;
    }
  };
  const [ours, theirs] = [commitsIn(to), commitsIn(from)];
  if (theirs?.length === 0) return true;
  if (!ours || !theirs) return false;
  const all = sortBy(unionWith(ours, theirs, isEqual), 'at');
  writeJournal(path.join(to, 'usage', `${ledgerJournal}.journal`), all);
  return true;
}

function relocateJournals(
  root: string,
  kind: 'tasks' | 'schedules',
  relocate: (json: string) => string,
  amend: (commits: Commit<TaskEvent>[]) => Commit<TaskEvent>[],
): void {
  const journals = journalsOn(diskAt(root, () => {}))[kind];
  for (const id of journals.list().keys()) {
    let before: string;
    let commits: Commit<TaskEvent>[];
    try {
      before = JSON.stringify(journals.read(id).commits);
      commits = amend(JSON.parse(relocate(before)) as Commit<TaskEvent>[]);
    } catch {
      // A damaged journal moves as it is, and its runner reports it.
      continue;
    }
    if (JSON.stringify(commits) !== before)
      writeJournal(path.join(root, journals.fileOf(id)), commits);
  }
}

/** OpenCode kept its conversations in the snap too, so an unfinished task goes on with fresh ones. */
function withFreshConversations(commits: Commit<TaskEvent>[]): Commit<TaskEvent>[] {
  const task = replay(commits);
  const events = (isOver(task) ? [] : task.conversations)
    .filter(({ id, gone }) => id && !gone)
    .map(({ ref }) => ({ type: 'conversation-lost' as const, ref }));
  return events.length > 0 ? [...commits, { at: task.updatedAt, events }] : commits;
}

function writeJournal(file: string, commits: Commit<unknown>[]): void {
  const lines = commits.map((commit, index) => encodeCommit(commit, index === 0));
  replaceFileNow(file, Buffer.concat(lines), { mode: 0o600 });
}
