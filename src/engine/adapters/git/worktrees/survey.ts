// Which of a checkout's ignored files a worktree gets, and what stands in for each link.

import fs from 'node:fs';
import path from 'node:path';
import { sortBy } from 'lodash-es';
import { messageOf } from '../../../base/errors';
import { limits } from '../../../base/limits';
import { byteSize } from '../../../base/prose';
import type { LeftOut } from '../../../results/state/worktree';
import { decodeNames, encodeNames } from '../../file-names';
import { realPath } from '../../system';
import { stampOf, walk } from './walk';

/** A file, folder or link to copy. `name` is its path from the top of the worktree. */
export interface Original {
  name: string;
  file: string;
  stamp: string;
  stats: Pick<fs.Stats, 'mode' | 'size' | 'mtimeMs'>;
  /** For a link: where its copy leads. */
  link?: string;
}

export interface Surveyed {
  top: string;
  /** Taskwright's own store, which may lie inside the checkout. */
  store: string;
  /** Whether the worktree has this file from git already. */
  isCheckedOut(name: string): boolean;
  signal?: AbortSignal;
}

interface Found {
  root: string;
  originals: Original[];
  bytes: number;
  problem?: string;
}

/**
 * `roots` are the ignored files and folders that lie in no other. Each is copied whole or not at all,
 * the smallest first, while the limits allow. Those that are `wanted` are copied whatever their size.
 */
export async function survey(
  place: Surveyed,
  roots: string[],
  { wanted, mostBytes }: { wanted: string[]; mostBytes: number },
): Promise<{ originals: Original[]; leftOut: LeftOut[] }> {
  const all: Found[] = [];
  for (const root of roots)
    all.push(await surveyRoot(place, root, wanted.includes(root) ? Infinity : limits.copiedFiles));
  const taken: Original[][] = [];
  const leftOut: LeftOut[] = [];
  const room = { bytes: mostBytes, files: limits.copiedFiles as number };
  for (const { root, originals, bytes, problem } of sortBy(all, 'bytes')) {
    const excess =
      originals.length > room.files
        ? `a worktree gets at most ${limits.copiedFiles.toLocaleString('en')} ignored files`
        : bytes > room.bytes &&
          `it contains ${byteSize(bytes)}, and a worktree gets at most ${byteSize(mostBytes)}`;
    const why = problem ?? (!wanted.includes(root) && excess);
    if (why) leftOut.push({ path: root, why, ...(!problem && { canBeListed: true }) });
    else taken.push(originals);
    if (why || wanted.includes(root)) continue;
    room.bytes -= bytes;
    room.files -= originals.length;
  }
  return { originals: taken.flat(), leftOut };
}

async function surveyRoot(place: Surveyed, root: string, mostFiles: number): Promise<Found> {
  const found: Found = { root, originals: [], bytes: 0 };
  // A link that leaves the checkout adds the tree that it leads to, under the link's own name.
  const trees: Tree[] = [{ base: place.top, as: '', start: root, via: [] }];
  try {
    for (const tree of trees)
      await walk(tree.base, [tree.start], (inner, stats) => add(tree, inner, stats), place.signal);
  } catch (error) {
    place.signal?.throwIfAborted();
    found.problem = `it could not be read (${messageOf(error)})`;
  }
  return found;

  function add(tree: Tree, inner: string, stats: fs.Stats): boolean {
    const name = tree.as ? path.posix.join(tree.as, inner) : inner;
    const file = inner === '.' ? tree.base : `${tree.base}/${inner}`;
    if (found.originals.length > mostFiles || place.isCheckedOut(name) || file === place.store)
      return false;
    const { mode, size, mtimeMs } = stats;
    const original = { name, file, stamp: stampOf(stats), stats: { mode, size, mtimeMs } };
    if (stats.isSymbolicLink()) addLink(tree, original);
    else if (stats.isFile() || stats.isDirectory()) found.originals.push(original);
    if (stats.isFile()) found.bytes += size;
    return true;
  }

  function addLink({ base, as, via }: Tree, original: Original): void {
    const { name, file } = original;
    const written = decodeNames(fs.readlinkSync(encodeNames(file), 'buffer'));
    const target = path.resolve(path.dirname(file), written);
    const within = (place: string): string | undefined =>
      linkWithin(name, place, { base, as }) ?? linkWithin(name, place, { base: top, as: '' });
    const { top } = place;
    const link = within(target) ?? within(realPath(target));
    if (link !== undefined) return void found.originals.push({ ...original, link });
    if (!fs.existsSync(target)) return;
    const real = realPath(target);
    const stats = fs.statSync(real);
    if (isInterpreter(name) || isReadOnly(real, stats))
      found.originals.push({ ...original, link: target });
    else if (stats.isFile()) add({ base: real, as: name, start: '.', via }, '.', stats);
    else if (![top, place.store, base, ...via].some((each) => isWithin(real, each)))
      trees.push({ base: real, as: name, start: '.', via: [...via, base] });
  }
}

/** A folder whose files are copied. `as` is its name in the worktree, and `via` the folders whose links led to it. */
interface Tree {
  base: string;
  as: string;
  start: string;
  via: string[];
}

/** What the link `name` must hold to reach the copy of `target`, if that lies in `base`. */
export function linkWithin(
  name: string,
  target: string,
  { base, as }: Pick<Tree, 'base' | 'as'>,
): string | undefined {
  if (!isWithin(base, target)) return undefined;
  const copy = path.join('/', as, path.relative(base, target));
  return path.relative(path.dirname(path.join('/', name)), copy) || '.';
}

export function isWithin(folder: string, file: string): boolean {
  return path.join(file, path.sep).startsWith(path.join(folder, path.sep));
}

/** An environment's interpreter finds its libraries by its own path, so a copy would not run. */
function isInterpreter(name: string): boolean {
  return /(^|\/)(\.?bin|Scripts)\/(python|pypy|node|ruby|php)[\d.]*t?(\.exe)?$/.test(name);
}

/** A device or a socket cannot be copied either. */
function isReadOnly(file: string, stats: fs.Stats): boolean {
  try {
    fs.accessSync(file, fs.constants.W_OK);
    return !stats.isDirectory() && !stats.isFile();
  } catch {
    return true;
  }
}
