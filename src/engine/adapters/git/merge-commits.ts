// Has git merge two commits of the private repository, without touching any of the user's files.

import fs from 'node:fs';
import path from 'node:path';
import { encodeNames } from '../file-names';
import { git, GitFailed, gitList, type GitOptions, ownIdentity, splitOnNul } from './git';
import type { ObjectStore } from './objects';

export type Pair = Record<'ours' | 'theirs', string>;

export interface MergedCommits {
  /** The merged files, with conflict markers. */
  tree: string;
  /** For each side of a file that could not be merged: "mode hash stage", a tab and the name. */
  unmerged: string[];
  /** What git calls the two sides, in markers and in the name of a file that a folder has displaced. */
  names: Pair;
}

const hasConflicts = 1;
const usageError = 129;

/** Both sides of a conflict are kept in the files that `union` names. */
export async function mergeCommits(
  objects: ObjectStore,
  commits: Pair,
  union: string[],
): Promise<MergedCommits> {
  const scratch = fs.mkdtempSync(path.join(objects.repository, 'merge-'));
  const attributes = path.join(scratch, 'attributes');
  const rules = union.map((name) => `${patternOf(name)} merge=union\n`);
  fs.writeFileSync(attributes, encodeNames(rules.join('')));
  const settings = ['-c', `core.attributesFile=${attributes}`];
  try {
    const args = ['merge-tree', '--write-tree', '--no-messages', '-z'];
    const output = await merge(
      [...settings, ...args, commits.ours, commits.theirs],
      objects.withLent(),
    );
    const [tree = '', ...unmerged] = splitOnNul(output);
    return { tree, unmerged, names: commits };
  } catch (error) {
    if (!(error instanceof GitFailed && error.status === usageError)) throw error;
    return await mergeInFolder(objects, commits, { scratch, settings });
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

/**
 * Before 2.38, git offers the same algorithm only through `git merge`. That needs a folder, but an
 * empty one will do, and git leaves the whole result in `AUTO_MERGE`.
 */
async function mergeInFolder(
  objects: ObjectStore,
  { ours, theirs }: Pair,
  { scratch, settings }: { scratch: string; settings: string[] },
): Promise<MergedCommits> {
  const cwd = path.join(scratch, 'files');
  fs.mkdirSync(cwd);
  fs.writeFileSync(path.join(scratch, 'HEAD'), `${ours}\n`);
  fs.writeFileSync(path.join(scratch, 'commondir'), '..\n');
  const env = { ...ownIdentity, GIT_DIR: scratch, GIT_WORK_TREE: cwd };
  const options = { ...objects.withLent(env), cwd };
  await git(['read-tree', ours], options);
  await merge([...settings, 'merge', '--strategy=ort', '--no-commit', theirs], options);
  return {
    tree: (await git(['rev-parse', '--verify', 'AUTO_MERGE'], options)).trim(),
    unmerged: await gitList(['ls-files', '-z', '--unmerged'], options),
    names: { ours: 'HEAD', theirs },
  };
}

function merge(args: string[], options: GitOptions): Promise<string> {
  return git(args, options).catch((error: unknown) => {
    if (error instanceof GitFailed && error.status === hasConflicts && error.output)
      return error.output;
    throw error;
  });
}

function patternOf(name: string): string {
  return JSON.stringify(`/${name.replace(/[\\*?[]/g, '\\$&')}`);
}
