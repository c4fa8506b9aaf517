import fs from 'node:fs';
import path from 'node:path';
import { chunk, sumBy } from 'lodash-es';
import { messageOf } from '../../../base/errors';
import type { LeftOut } from '../../../results/state/worktree';
import { encodeNames } from '../../file-names';
import { relocator } from '../../relocation';
import { readJson, writeJson } from '../../system';
import { realFolders, statsOf } from '../listing';
import { cloneFile, makeLink } from './clone';
import { isInInstalledPackage, repoint } from './pointers';
import type { Original } from './survey';
import { folderStamp, pacer, stampOf } from './walk';

/** The stamps of a file's original and of the file itself, and whether it holds the worktree's path. */
type Entry = [original: string, own: string, points?: 1];

interface Stored {
  /** Where the worktree was when its paths were last rewritten. */
  root: string;
  entries: [name: string, Entry][];
}

/** With so many waiting, Node's file threads never sleep. To wake one costs as much as a small copy. */
const copiesAtOnce = 256;

/** Some of the files that a worktree does not get from git, with the record by which the next task gets only what has changed. */
export class Copies {
  private readonly entries: Map<string, Entry>;
  private recordedRoot: string;
  private isChanged = false;

  constructor(
    private readonly record: string,
    private readonly root: string,
    /** No file that git checked out here is older than this time. */
    private readonly checkedOutAt: number,
  ) {
    const stored = readJson<Stored>(record);
    this.entries = new Map(stored?.entries);
    this.recordedRoot = stored?.root ?? root;
  }

  get bytes(): number {
    return sumBy([...this.entries.values()], ([, own]) => Number(own.split(':')[1] ?? 0));
  }

  get names(): string[] {
    return [...this.entries.keys()];
  }

  has(name: string): boolean {
    return this.entries.has(name);
  }

  isIntact(name: string, stats: fs.Stats): boolean {
    return this.stampOf(name) === stampOf(stats);
  }

  stampOf(name: string): string | undefined {
    return this.entries.get(name)?.[1];
  }

  /** Drops files from the record, and leaves them where they are. Returns how many there were. */
  forget(isMeant: (name: string) => boolean): number {
    const names = [...this.entries.keys()].filter(isMeant);
    for (const name of names) this.entries.delete(name);
    this.isChanged ||= names.length > 0;
    return names.length;
  }

  /** Records a file that was made in the worktree itself. */
  adopt(name: string, stats: fs.Stats): void {
    const search = relocator({ from: this.root, to: path.dirname(this.root) });
    if (stats.isFile() && stats.nlink === 1 && !isInInstalledPackage(name)) this.date(name, stats);
    this.note(name, '', repoint(this.root, name, search, { isTrial: true }));
  }

  /** A worktree has another path for each task. */
  followMove(): void {
    if (this.recordedRoot === this.root) return;
    const relocate = relocator({ from: this.recordedRoot, to: this.root });
    for (const [name, [original, , points]] of this.entries)
      if (points && statsOf(this.fileOf(name)))
        this.note(name, original, repoint(this.root, name, relocate));
    this.recordedRoot = this.root;
    this.isChanged = true;
  }

  /** Makes the recorded files those of `originals`. Returns each that could not be copied. */
  async update(originals: Original[], source: Source): Promise<LeftOut[]> {
    await this.removeOutdated(originals, source);
    const pace = pacer(source.signal);
    const relocate = relocator({ from: source.from, to: this.root });
    const makeFolder = folderMaker(this.root, originals);
    const failures: LeftOut[] = [];
    const copyAll = async (some: Original[]): Promise<void> => {
      for (const original of some) {
        const { name, stamp } = original;
        try {
          makeFolder(stamp === folderStamp ? name : path.posix.dirname(name));
          if (stamp !== folderStamp) await this.copy(original, relocate);
          else if (!this.has(name)) this.note(name, stamp, false);
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
            failures.push({
              path: name,
              why: `not all of it could be copied (${messageOf(error)})`,
            });
        }
        const pause = pace();
        if (pause) await pause;
      }
    };
    const lacking = originals.filter(({ name, stamp }) => stamp === folderStamp || !this.has(name));
    const outcomes = await Promise.allSettled(
      chunk(lacking, Math.ceil(lacking.length / copiesAtOnce)).map(copyAll),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    return failures;
  }

  save(): void {
    const stored: Stored = { root: this.recordedRoot, entries: [...this.entries] };
    // To flush the record would flush every copy. One that is lost only costs a new copy.
    if (this.isChanged) writeJson(this.record, stored, { fsync: false });
    this.isChanged = false;
  }

  private async removeOutdated(
    originals: Original[],
    { isCheckedOut, signal }: Source,
  ): Promise<void> {
    if (this.entries.size === 0) return;
    const pace = pacer(signal);
    const wanted = new Map(originals.map(({ name, stamp }) => [name, stamp]));
    const isFolder = realFolders(this.root);
    const outdated = this.names.filter(
      (name) =>
        wanted.get(name) !== this.entries.get(name)?.[0] || !isFolder(path.posix.dirname(name)),
    );
    for (const name of outdated.sort().reverse()) {
      if (isFolder(path.posix.dirname(name)) && !isCheckedOut(name))
        removeUnlessFull(this.fileOf(name));
      this.entries.delete(name);
      this.isChanged = true;
      await pace();
    }
  }

  private async copy(
    { name, file, stamp, stats, link }: Original,
    relocate: (text: string) => string,
  ): Promise<void> {
    if (link === undefined) await cloneFile({ file, size: stats.size }, this.fileOf(name));
    else await makeLink(link, this.fileOf(name));
    if (link === undefined) this.date(name, stats);
    // On Windows a link to a folder holds a full path.
    const points =
      link === undefined ? repoint(this.root, name, relocate) : process.platform === 'win32';
    this.note(name, stamp, points);
  }

  /**
   * Tools such as Cargo and make take an output that is newer than its source to be up to date. A build
   * from another checkout must never pass for one of this worktree, so it is dated before the sources.
   */
  private date(name: string, { mtimeMs }: Original['stats']): void {
    const time = isInInstalledPackage(name) ? mtimeMs : Math.min(mtimeMs, this.checkedOutAt - 2000);
    fs.utimesSync(encodeNames(this.fileOf(name)), time / 1000, time / 1000);
  }

  private note(name: string, original: string, points: boolean): void {
    const own = stampOf(fs.lstatSync(encodeNames(this.fileOf(name))));
    this.entries.set(name, points ? [original, own, 1] : [original, own]);
    this.isChanged = true;
  }

  private fileOf(name: string): string {
    return `${this.root}/${name}`;
  }
}

export interface Source {
  /** The top of the checkout that is copied. */
  from: string;
  isCheckedOut: (name: string) => boolean;
  signal?: AbortSignal;
}

/** Anything else in a folder's place gives way, since it may be a link to the user's own files. */
function folderMaker(root: string, originals: Original[]): (name: string) => void {
  const folders = originals.filter(({ stamp }) => stamp === folderStamp);
  const modes = new Map(folders.map(({ name, stats }) => [name, stats.mode | 0o700]));
  const made = new Set(['.']);
  return function make(name) {
    if (made.has(name)) return;
    make(path.posix.dirname(name));
    const folder = `${root}/${name}`;
    const stats = statsOf(folder);
    if (stats && !stats.isDirectory()) fs.unlinkSync(encodeNames(folder));
    if (!stats?.isDirectory()) fs.mkdirSync(encodeNames(folder), modes.get(name));
    made.add(name);
  };
}

/** Removes a file, or a folder that holds nothing. */
export function removeUnlessFull(file: string): void {
  const stats = statsOf(file);
  if (stats && !stats.isDirectory()) fs.unlinkSync(encodeNames(file));
  else if (stats && fs.readdirSync(encodeNames(file)).length === 0) fs.rmdirSync(encodeNames(file));
}
