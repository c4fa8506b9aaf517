// The entry point of the bundle that empties the homes which earlier releases had in an editor's snap.

import fs from 'node:fs';
import path from 'node:path';
import { groupBy, orderBy, uniq } from 'lodash-es';
import { endMarked, storeVariable } from '../adapters/process-marks';
import { BriefLibrary } from '../adapters/store/briefs';
import { withFileLock } from '../adapters/store/file-lock';
import { moveOutOfSnap, type SnapStore } from '../adapters/store/snap-move';
import { changedAt, type Latest } from '../adapters/store/snap-revisions';
import { renameNow } from '../adapters/renaming';
import { readJson, realPath } from '../adapters/system';
import { runnerFile, type SnapHome, storesIn } from '../api/client';
import type { RunnerStatus } from '../api/runner';
import { type Failure, failureOf, messageOf, Refusal } from '../base/errors';
import { listed } from '../base/prose';
import { statusOfRunner, stopRunner } from './connection';
import { gitRepairs, repointWorktrees } from './git-repairs';
import { hasRunner, type Kept, preferencesFile, storeMark } from './store-files';

export interface Emptied {
  /** The stores that have gained tasks, or whose runner was stopped to let them in. */
  touched: string[];
  problems: Failure[];
}

/** Moves all that can be moved now. What stays is tried again by the next call. */
export async function emptySnapHomes(homes: SnapHome[], home: string): Promise<Emptied> {
  const emptied: Emptied = { touched: [], problems: [] };
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  await withFileLock(path.join(home, 'snap-move'), async () => {
    for (const all of Object.values(groupBy(homes, 'snap'))) {
      // Another client may have been quicker.
      const revisions = latestFirst(all.filter(({ folder }) => fs.existsSync(folder)));
      const keys = revisions.flatMap(({ folder }) =>
        storesIn(folder).map((each) => path.basename(each)),
      );
      const problems: Failure[] = [];
      const note = (error: unknown): void => void problems.push(failureOf(error));
      await moveBriefs(revisions, home).catch(note);
      for (const key of uniq(keys)) {
        const to = path.join(home, 'projects', key);
        await moveOne(storeIn(revisions, key), to, () => emptied.touched.push(to)).catch(note);
      }
      if (problems.length === 0) revisions.toReversed().forEach(retire);
      emptied.problems.push(...problems);
    }
  });
  return emptied;
}

/** After `snap revert`, the revision in use is not the highest. */
function latestFirst(homes: SnapHome[]): SnapHome[] {
  const isCurrent = ({ snap, revision }: SnapHome): boolean =>
    realPath(path.join(snap, 'current')) === realPath(path.join(snap, revision));
  const numberOf = ({ revision }: SnapHome): number => Number(revision.replace('x', ''));
  return orderBy(homes, [isCurrent, numberOf], ['desc', 'desc']);
}

function latestOf({ snap, revision }: SnapHome, folder: string): Latest {
  return { folder, copiedAt: fs.statSync(path.join(snap, revision)).birthtimeMs };
}

function storeIn(revisions: SnapHome[], key: string): SnapStore {
  const storeOf = ({ folder }: SnapHome): string => path.join(folder, 'projects', key);
  const [first, ...others] = revisions.filter((each) =>
    storesIn(each.folder).includes(storeOf(each)),
  ) as [SnapHome, ...SnapHome[]];
  return {
    snap: first.snap,
    latest: latestOf(first, storeOf(first)),
    earlier: others.map(storeOf),
  };
}

async function moveBriefs([first, ...others]: SnapHome[], home: string): Promise<void> {
  if (!first) return;
  const { copiedAt } = latestOf(first, first.folder);
  const library = new BriefLibrary(home);
  await library.moveIn(first.folder);
  for (const { folder } of others)
    if ((await changedAt(new BriefLibrary(folder).file)) > copiedAt) await library.moveIn(folder);
}

async function moveOne(store: SnapStore, to: string, touch: () => void): Promise<void> {
  const sources = [store.latest.folder, ...store.earlier];
  const folder = readJson<Kept>(path.join(store.latest.folder, preferencesFile))?.directory ?? to;
  const inUse = (): Refusal => {
    // A copied store names the runner of the revision that it was copied from.
    const busy = sources.findLast((each) => fs.existsSync(path.join(each, runnerFile)));
    const snapHome = path.join(busy ?? store.latest.folder, '..', '..');
    return new Refusal(
      'conflict',
      `Some tasks of ${folder} are still in the editor's snap, and move once the folder's runner is idle. Reload each window that has been open since before Taskwright was updated. To see or answer those tasks meanwhile, run taskwright with TASKWRIGHT_HOME=${snapHome}`,
      { reason: 'runner-busy' },
    );
  };
  // A window of an earlier release would start its runner again. One of this release attaches to the next.
  const isIdle = (root: string, { working, terminals, windows }: RunnerStatus): boolean =>
    !working && terminals === 0 && (root === to || windows === 0);

  const roots = [...sources, to];
  for (const root of roots) {
    const status = await statusOfRunner(root);
    if (status && !isIdle(root, status)) throw inUse();
  }
  touch();
  for (const root of roots) await stopRunner(root);

  fs.mkdirSync(to, { recursive: true, mode: 0o700 });
  const kept = await withoutRunners(roots, async () => {
    for (const root of roots) if (await hasRunner(root)) throw inUse();
    endMarked(storeVariable, sources.map(storeMark));
    try {
      const kept = await moveOutOfSnap(store, to, gitRepairs);
      repointWorktrees(to);
      return kept;
    } catch (cause) {
      throw new Error(
        `The tasks in ${store.latest.folder} could not all be moved out of the editor's snap. Nothing is lost, and Taskwright tries again when it next starts. ${messageOf(cause)}`,
        { cause },
      );
    }
  });
  if (kept.length > 0)
    throw new Refusal(
      'conflict',
      `The editor's snap had other versions of some tasks of ${folder}. They are kept as ${listed(kept)}.`,
      { reason: 'kept', paths: kept },
    );
}

/** A runner takes this lock to claim its store, so none starts during the work. */
function withoutRunners<T>([root, ...others]: string[], work: () => Promise<T>): Promise<T> {
  if (root === undefined) return work();
  return withFileLock(path.join(root, runnerFile), () => withoutRunners(others, work));
}

/** Keeps all but the copies of the program, under a name that no release looks for. */
function retire({ folder }: SnapHome): void {
  fs.rmSync(path.join(folder, 'builds'), { recursive: true, force: true });
  renameNow(folder, `${folder}-moved-${Date.now()}`);
}
