// Gives a worktree its own copies of the files that git ignores, and tells them from a task's own.

import fs from 'node:fs';
import path from 'node:path';
import { difference, partition, sortBy } from 'lodash-es';
import { isAtOrBelow } from '../../../base/paths';
import { isDependencyOrCache } from '../../../model/file-kinds';
import type { IgnoredFile, SetUpRecord } from '../../../model/git-ports';
import type { LeftOut } from '../../../results/state/worktree';
import { foldersAbove, listIgnored, realFolders, withFoldersAbove } from '../listing';
import { copyGroups, type Place } from './place';
import { survey } from './survey';
import { removeAll, walk } from './walk';

/** OpenCode reads these as it starts. Without its config, a worktree would escape the project's permission rules. */
const readFirst = /(^|\/)(\.opencode(\/|$)|(opencode\.jsonc?|\.env[^/]*|[^/]+\.md)$)/;

export interface Surroundings {
  /** The top of the user's checkout. */
  original: string;
  store: string;
  emptyRepository: string;
}

export class IgnoredFiles {
  constructor(
    private readonly place: Place,
    private readonly around: Surroundings,
  ) {}

  /** Brings a group of copies up to date. `wanted` are roots to copy whatever their size. */
  async copy(
    group: 'first' | 'rest',
    { wanted = [], signal }: { wanted?: string[]; signal?: AbortSignal } = {},
  ): Promise<LeftOut[]> {
    const { place, around } = this;
    const { ignored = [], setUp } = place.facts ?? {};
    const { checkedOut } = place;
    const isCheckedOut = (name: string): boolean => checkedOut.has(name);
    const [first, rest] = partition(ignored, (root) => readFirst.test(root));
    const roots = (group === 'first' ? first : rest).filter(
      (root) =>
        // Compiled Python holds the paths of its sources, and is made again in a moment.
        path.posix.basename(root) !== '__pycache__' &&
        !foldersAbove(root).some(isCheckedOut) &&
        !setUp?.roots.some((own) => isAtOrBelow(own, root) || isAtOrBelow(root, own)),
    );
    const copies = place.copies(group);
    const { originals, leftOut } = await survey(
      { top: around.original, store: around.store, isCheckedOut, signal },
      roots,
      { wanted, mostBytes: place.room(copies.bytes) },
    );
    try {
      copies.followMove();
      const source = { from: around.original, isCheckedOut, signal };
      for (const { path: name, why } of await copies.update(originals, source)) {
        const root = roots.find((each) => isAtOrBelow(each, name)) ?? name;
        if (!leftOut.some((each) => each.path === root)) leftOut.push({ path: root, why });
      }
    } finally {
      copies.save();
    }
    return leftOut;
  }

  /** Keeps what the last set-up wrote, for the worktree's present path. */
  keepSetUp(): void {
    const copies = this.place.copies('set-up');
    copies.followMove();
    copies.save();
  }

  async dropSetUp(): Promise<void> {
    const { checkedOut, facts } = this.place;
    await this.remove((facts?.setUp?.roots ?? []).filter((root) => !checkedOut.has(root)));
    this.place.forgetSetUp();
  }

  /**
   * Call this before a reused worktree is checked out. It removes what was ignored in the last task's
   * time and no longer is, since an agent's edit to such a file would be in no result.
   */
  async dropOutdated(ignored: string[]): Promise<void> {
    const { place } = this;
    const { ignored: before = [], setUp } = place.facts ?? {};
    if (setUp && this.inCheckout(setUp.roots).length > 0) await this.dropSetUp();
    const gone = difference(before, ignored, place.facts?.setUp?.roots ?? []);
    if (gone.length === 0) return;
    await this.remove(gone);
    const isGone = new Set(gone);
    for (const copies of [place.copies('first'), place.copies('rest')]) {
      copies.forget((name) => [name, ...foldersAbove(name)].some((each) => isGone.has(each)));
      copies.save();
    }
  }

  /** From now on, each root that the set-up has touched is kept as it is, and is no longer copied. */
  async noteSetUp(record: SetUpRecord): Promise<void> {
    const { place } = this;
    const copied = [place.copies('first'), place.copies('rest')];
    const roots: string[] = [];
    for (const root of await this.roots()) {
      let isAsCopied = true;
      await walk(
        place.root,
        [root],
        (name, stats) => (isAsCopied &&= copied.some((each) => each.isIntact(name, stats))),
      );
      if (!isAsCopied) roots.push(root);
    }
    const own = place.copies('set-up');
    await walk(place.root, roots, (name, stats) => (own.adopt(name, stats), true));
    for (const copies of copied)
      copies.forget((name) => roots.some((root) => isAtOrBelow(root, name)));
    for (const copies of [...copied, own]) copies.save();
    place.note({ setUp: { ...record, roots, isTasksOwn: place.facts?.isUsed } });
  }

  /** The ignored files that a task has made or changed here since `time`, apart from dependencies and caches. */
  async writtenSince(time: number): Promise<IgnoredFile[]> {
    const { place, around } = this;
    const { checkedOut } = place;
    const found: [string, fs.Stats][] = [];
    await walk(place.root, await this.roots(), (name, stats) => {
      if (isDependencyOrCache(name)) return false;
      if (!stats.isDirectory() && !checkedOut.has(name)) found.push([name, stats]);
      return true;
    });
    const groups = found.length > 0 ? copyGroups.map((group) => place.copies(group)) : [];
    return sortBy(found, 0).flatMap(([name, stats]) => {
      const record = groups.find((copies) => copies.has(name));
      const isNew = !record && !fs.existsSync(path.join(around.original, name));
      // A file that was moved or unpacked has an old time. So has a copy that is not yet recorded.
      const isWritten = record ? !record.isIntact(name, stats) : isNew || stats.mtimeMs > time;
      return isWritten ? { path: name, isNew } : [];
    });
  }

  async onceTracked(): Promise<string[]> {
    return this.inCheckout(await this.roots());
  }

  /** Those of `roots` that are, or hold, a file which git has checked out. */
  private inCheckout(roots: string[]): string[] {
    const checkedOut = withFoldersAbove([...this.place.checkedOut]);
    return roots.filter((root) => checkedOut.has(root));
  }

  private async remove(roots: string[]): Promise<void> {
    const { root } = this.place;
    const isFolder = realFolders(root);
    for (const name of roots)
      if (isFolder(path.posix.dirname(name))) await removeAll(path.join(root, name));
  }

  private roots(): Promise<string[]> {
    return listIgnored(this.place.root, this.around.emptyRepository);
  }
}
