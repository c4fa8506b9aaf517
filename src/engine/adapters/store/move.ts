// Moves a folder's store out of an editor's own storage, into one that may have tasks already.
// Every step can be done twice, and the journals go last, so a task never arrives without its files.

import fs from 'node:fs';
import path from 'node:path';
import { replay } from '../../model/apply';
import type { Commit, TaskEvent } from '../../model/events';
import { isOver } from '../../model/queries';
import { rename, renameNow, replaceFileNow } from '../renaming';
import { namesIn, readJson, realPath, writeJson } from '../system';
import { diskAt } from './disk';
import { signpost } from './editor-storage';
import { encodeCommit, journalsOn } from './journal';

/** Lists the stores that are on their way, so that any runner finishes what a killed one began. */
const pendingFile = 'moving.json';

/** What a move needs of git. */
export interface GitRepairs {
  /** Makes a repository of a folder that may so far hold only objects. */
  openSnapshots(folder: string): Promise<void>;
  /** Tells the user's repository where a worktree now is. */
  relinkWorktree(folder: string): Promise<unknown>;
}

export function pendingMoves(root: string): string[] {
  return readJson<string[]>(path.join(root, pendingFile)) ?? [];
}

/**
 * Moves a store that `claimEditorStore` has claimed. Returns the journals and worktrees that stay
 * behind, because others of the same names are there.
 */
export async function moveStore(from: string, to: string, git: GitRepairs): Promise<string[]> {
  const others = pendingMoves(to).filter((each) => each !== from);
  writeJson(path.join(to, pendingFile), [...others, from]);

  for (const part of ['snapshots/objects', 'snapshots/lent', 'results', 'checks.json'])
    await merge(path.join(from, part), path.join(to, part));
  await git.openSnapshots(path.join(to, 'snapshots'));
  const left = [
    ...(await moveWorktrees(path.join(from, 'worktrees'), path.join(to, 'worktrees'), git)),
    ...['tasks', 'schedules'].flatMap((folder) => moveJournals(from, to, folder)),
  ];

  await fs.promises.rm(path.join(from, 'snapshots'), { recursive: true, force: true });
  writeJson(path.join(to, pendingFile), others);
  return left;
}

/** What is there already stays. A file's name fixes its content, or it is only a cache. */
async function merge(from: string, to: string): Promise<void> {
  const source = fs.lstatSync(from, { throwIfNoEntry: false });
  if (!source) return;
  if (!fs.lstatSync(to, { throwIfNoEntry: false })) await moveWhole(from, to);
  else if (source.isDirectory())
    for (const name of await fs.promises.readdir(from))
      await merge(path.join(from, name), path.join(to, name));
  await fs.promises.rm(from, { recursive: true, force: true });
}

/** Two of one name are never mixed. What the second has that the first lacks stays where it is. */
async function moveWorktrees(from: string, to: string, git: GitRepairs): Promise<string[]> {
  for (const id of namesIn(from)) {
    const [source, target] = [path.join(from, id), path.join(to, id)];
    if (!fs.existsSync(target)) await moveWhole(source, target);
    await removeCopies(source, target);
  }
  await relinkWorktrees(to, git);
  return namesIn(from).map((id) => path.join(from, id));
}

async function removeCopies(from: string, to: string): Promise<void> {
  const [source, target] = [from, to].map((each) => fs.lstatSync(each, { throwIfNoEntry: false }));
  if (!source || !target) return;
  if (source.isDirectory() && target.isDirectory()) {
    for (const name of namesIn(from))
      await removeCopies(path.join(from, name), path.join(to, name));
    if (namesIn(from).length === 0) await fs.promises.rmdir(from);
  } else if (source.mode === target.mode && source.size === target.size) {
    const read = (file: string): Buffer =>
      source.isSymbolicLink() ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file);
    if (read(from).equals(read(to))) await fs.promises.rm(from);
  }
}

async function moveWhole(from: string, to: string): Promise<void> {
  // From another disk it arrives under this name first, so that half of it never counts.
  const arriving = `${to}.arriving`;
  await fs.promises.rm(arriving, { recursive: true, force: true });
  await fs.promises.mkdir(path.dirname(to), { recursive: true, mode: 0o700 });
  try {
    await rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const faithfully = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true };
    await fs.promises.cp(from, arriving, faithfully);
    await rename(arriving, to);
  }
}

/** A worktree that the user's repository no longer knows still has its files. */
async function relinkWorktrees(store: string, git: GitRepairs): Promise<void> {
  for (const parent of namesIn(store).map((id) => path.join(store, id, 'files')))
    for (const cwd of namesIn(parent).map((name) => path.join(parent, name)))
      if (fs.existsSync(path.join(cwd, '.git'))) await git.relinkWorktree(cwd);
}

function moveJournals(from: string, to: string, folder: string): string[] {
  const names = namesIn(path.join(from, folder)).filter(
    (name) => name.endsWith('.journal') && name !== signpost,
  );
  fs.mkdirSync(path.join(to, folder), { recursive: true, mode: 0o700 });
  return names.flatMap((name) => {
    const [source, target] = [path.join(from, folder, name), path.join(to, folder, name)];
    const data =
      (folder === 'tasks' && relocated(from, to, path.basename(name, '.journal'))) ||
      fs.readFileSync(source);
    if (!fs.existsSync(target)) replaceFileNow(target, data, { mode: 0o600 });
    // A copied editor profile has the same ids.
    else if (!fs.readFileSync(target).subarray(0, data.length).equals(data)) {
      renameNow(source, `${source}.kept`);
      return `${source}.kept`;
    }
    fs.rmSync(source);
    return [];
  });
}

/** The journal with its worktrees' new paths. Nothing, if it has none or is damaged: then it moves as it is. */
function relocated(from: string, to: string, id: string): Buffer | undefined {
  const [before = '', after = ''] = [from, to].map((root) =>
    JSON.stringify(path.join(realPath(root), 'worktrees') + path.sep).slice(1, -1),
  );
  try {
    const json = JSON.stringify(journalsOn(diskAt(from, () => {})).tasks.read(id).commits);
    if (!json.includes(before)) return undefined;
    const commits = JSON.parse(json.replaceAll(before, () => after)) as Commit<TaskEvent>[];
    const task = replay(commits);
    // OpenCode ties a conversation to its folder, so an unfinished task goes on with fresh ones.
    const events = (isOver(task) ? [] : task.conversations)
      .filter(({ id: opened, directory }) => opened && JSON.stringify(directory).includes(after))
      .map(({ ref }) => ({ type: 'conversation-lost' as const, ref }));
    if (events.length) commits.push({ at: task.updatedAt, events });
    return Buffer.concat(commits.map((commit, index) => encodeCommit(commit, index === 0)));
  } catch {
    return undefined;
  }
}
