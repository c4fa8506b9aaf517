import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sortBy, sumBy } from 'lodash-es';
import pLimit from 'p-limit';
import { minute } from '../../../base/clock';
import { limits } from '../../../base/limits';
import { encodeNames } from '../../file-names';
import { renameNow } from '../../renaming';
import { namesIn } from '../../system';
import { removeUnlessFull } from './copies';
import { copyGroups, Place } from './place';
import { childrenOf, removeAll, walk } from './walk';

/** A worktree in the pool is named by its stage, the time at which it reached that, and a random part. */
type Stage = 'used' | 'clean' | 'spent';

/** Keeps the worktrees that no task needs, so that the next task copies only what has changed. */
export class Pool {
  private readonly inTurn = pLimit(1);
  private readonly lifetime = new AbortController();

  constructor(
    readonly folder: string,
    private readonly nameOfCheckout: () => string,
  ) {}

  /** Moves a clean worktree to `place`, if there is one. Cleaning one is quicker than a new copy. */
  async lend(place: Place): Promise<void> {
    const isAtHand = (): boolean => this.placesAt('clean').length > 0;
    if (!isAtHand()) await this.inTurn(() => (isAtHand() ? undefined : this.cleanNext()));
    const [spare] = this.placesAt('clean');
    fs.mkdirSync(path.dirname(place.folder), { recursive: true, mode: 0o700 });
    if (spare) renameNow(spare.folder, place.folder);
  }

  /** The worktree is gone from its place when this returns. It is cleaned or deleted in the background. */
  takeBack(place: Place): void {
    if (!fs.existsSync(place.folder)) return;
    this.move(place, place.facts ? 'used' : 'spent');
    void this.inTurn(() => this.cleanNext().then(() => this.trim()));
  }

  /** Deletes the worktrees that are past the limits, and what a killed runner left. */
  tidy(): Promise<void> {
    return this.inTurn(() => this.trim());
  }

  empty(): Promise<void> {
    return this.inTurn(() => removeAll(this.folder));
  }

  /** What is left half done here is finished by the next runner. */
  async close(): Promise<void> {
    this.lifetime.abort();
    await this.inTurn(() => {});
  }

  private async cleanNext(): Promise<void> {
    const { signal } = this.lifetime;
    const [place] = this.placesAt('used');
    if (!place || signal.aborted) return;
    try {
      await clean(place, signal);
      this.move(place, 'clean');
    } catch {
      if (!signal.aborted && fs.existsSync(place.folder)) this.move(place, 'spent');
    }
  }

  private async trim(): Promise<void> {
    const oldest = Date.now() - limits.spareWorktreeDays * 24 * 60 * minute;
    const spares = [...this.placesAt('clean'), ...this.placesAt('used')];
    let bytes = 0;
    for (const [index, place] of spares.entries()) {
      bytes += place.facts?.bytes ?? 0;
      const isPastLimits =
        index >= limits.spareWorktrees ||
        (index > 0 && bytes > limits.spareWorktreeBytes) ||
        timeOf(place) < oldest;
      if (isPastLimits) this.move(place, 'spent');
    }
    // What cannot be deleted now is tried again the next time.
    for (const { folder } of this.placesAt('spent')) await removeAll(folder).catch(() => {});
  }

  private move({ folder }: Place, stage: Stage): void {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    renameNow(folder, path.join(this.folder, `${stage}_${Date.now()}_${randomUUID()}`));
  }

  /** Latest first. */
  private placesAt(stage: Stage): Place[] {
    const names = namesIn(this.folder).filter((name) => name.startsWith(`${stage}_`));
    const places = names.map(
      (name) => new Place(path.join(this.folder, name), this.nameOfCheckout()),
    );
    return sortBy(places, (place) => -timeOf(place));
  }
}

function timeOf({ folder }: Place): number {
  return Number(path.basename(folder).split('_')[1]);
}

/** Removes all that the last task added, and each copy that it changed. The next checkout restores git's files. */
async function clean(place: Place, signal: AbortSignal): Promise<void> {
  if (place.facts?.setUp?.isTasksOwn) place.forgetSetUp();
  const { root, checkedOut, facts } = place;
  const groups = copyGroups.map((group) => place.copies(group));
  const intact = new Set<string>();
  const strays: string[] = [];
  const sort = (name: string, stats: fs.Stats): boolean => {
    if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700)
      fs.chmodSync(encodeNames(`${root}/${name}`), 0o755);
    if (groups.some((copies) => copies.isIntact(name, stats))) intact.add(name);
    else if (!checkedOut.has(name) || stats.isDirectory()) strays.push(name);
    return true;
  };
  await walk(root, childrenOf(root), sort, signal);
  for (const name of strays.toReversed()) removeUnlessFull(`${root}/${name}`);

  const lost = groups.map((copies) => copies.forget((name) => !intact.has(name)));
  // A file of the set-up command has no original, so only another run can bring it back.
  const isDamaged = lost[copyGroups.indexOf('set-up')] !== 0;
  place.note({
    bytes: sumBy(groups, 'bytes'),
    isUsed: undefined,
    setUp: facts?.setUp && { ...facts.setUp, ...(isDamaged && { isDamaged }) },
  });
  for (const copies of groups) copies.save();
}
