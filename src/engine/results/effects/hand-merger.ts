import { partition } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import type { Ports } from '../../model/ports';
import {
  type Change,
  type Conflict,
  type Files,
  hasConflictMarkers,
  isStoredChange,
  pathsOf,
  reversed,
  type StoredChange,
  type Version,
} from '../../model/trees';
import { mergeHistory } from '../../tasks/loop/merge-history';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import { markApplied, refuseConflicts, refuseNothingWaiting } from '../rules/applying';
import { withOwnLines } from '../rules/own-lines';
import type { HandMerge } from '../state/worktree';
import { worktreeInMerge } from '../state/worktrees';
import type { FolderWriter } from './folder-writer';

/** The steps of a merge by hand, once its conflicts are in the user's folder. */
export class HandMerger {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly writer: FolderWriter,
  ) {}

  /** Settles one conflict with the whole of one side's file. */
  async takeSide(task: string, path: string, side: 'ours' | 'theirs'): Promise<void> {
    const { merge, now } = await this.currentMerge(task);
    const conflict = merge.conflicts.find((each) => each.path === path);
    if (!conflict)
      throw new Refusal(
        'not-found',
        `${path} has no conflict. The conflicts are in ${listed(pathsOf(merge.conflicts), 30)}.`,
      );
    const version = conflict[side];
    await this.writer.write(
      task,
      { kind: 'take-side', path, version },
      changesTowards(now, [{ path, to: version }]),
    );
  }

  async finish(task: string): Promise<void> {
    const { worktree, merge, now } = await this.currentMerge(task);
    const written = new Map(merge.changes.map(({ path, to }) => [path, to]));
    const open = merge.conflicts.filter(({ path }) => !merge.chosen.includes(path));
    refuseConflicts(
      'side-not-chosen',
      open.filter(({ kind, path }) => kind === 'whole' && now.get(path) === written.get(path)),
      (files) => `Choose your version or the task's of ${files} first.`,
    );
    const byLines = open.filter(({ kind }) => kind === 'lines');
    const versionsOf = ({ path, base, ours, theirs }: Conflict): Version[] => [
      written.get(path) ?? null,
      now.get(path) ?? null,
      base,
      ours,
      theirs,
    ];
    const contents = await this.ports.trees.read(byLines.flatMap(versionsOf));
    const textsOf = (conflict: Conflict): string[] =>
      versionsOf(conflict).map((version) => contents.get(version)?.toString('latin1') ?? '');
    refuseConflicts(
      'markers-left',
      byLines.filter((conflict) => hasConflictMarkers(textsOf(conflict)[1] ?? '')),
      (files) =>
        `Conflict markers are still in ${files}. Resolve each conflict and save, or cancel the merge.`,
    );

    // Undo takes back the merge and how its conflicts were settled, and nothing else that the user wrote.
    const settlements = open.map((conflict): Change => {
      const { path, kind, ours, theirs } = conflict;
      const [from = null, to = null] = versionsOf(conflict);
      if (!to) return { path, from, to };
      // Anything but one of the two sides is the user's own writing.
      if (kind !== 'lines') return { path, from, to: [ours, theirs].includes(to) ? to : from };
      const [marked = '', settled = '', ...sides] = textsOf(conflict);
      const own = Buffer.from(withOwnLines(marked, settled, sides), 'latin1');
      return { path, from: this.ports.trees.store(own, from), to };
    });
    const changes = [...merge.changes, ...settlements].filter(({ from, to }) => from !== to);
    const merged = await this.ports.trees.take(this.ports.directory);
    this.tasks.commit(task, (tx) =>
      markApplied(tx, worktree, { result: merge.result, changes, merged, mergeChecks: 'due' }),
    );
  }

  /**
   * A file with a conflict goes back whole. What the user has written in any other file stays there,
   * or if it cannot be told from the task's lines, goes into a copy beside the file. Returns those copies.
   */
  async cancel(task: string): Promise<string[]> {
    const { merge, now } = await this.currentMerge(task);
    const contested = new Set(pathsOf(merge.conflicts));
    const [whole, clean] = partition(reversed(merge.changes), ({ path }) => contested.has(path));
    const back = await mergeHistory(this.ports.trees, clean, now);
    const suffix = `.edited-${this.ports.newId().slice(-4)}`;
    const copies = back.conflicts.flatMap(({ path, ours }) =>
      ours ? { path: path + suffix, to: ours, copyOf: path } : [],
    );
    const forced = back.conflicts.map(({ path, theirs }) => ({ path, to: theirs }));
    // The copies come first, so that the user's lines are in their folder at every moment.
    await this.writer.write(task, { kind: 'cancel-merge' }, [
      ...changesTowards(now, copies),
      ...back.changes,
      ...changesTowards(now, [...whole, ...forced]),
    ]);
    return pathsOf(copies);
  }

  /** `now` has the merge's files as they are in the folder. */
  private async currentMerge(
    id: string,
  ): Promise<{ worktree: string; merge: HandMerge; now: Files }> {
    const task = this.tasks.get(id);
    requireAllowed(task, 'finish-merge');
    const { id: worktree, state } = worktreeInMerge(task) ?? refuseNothingWaiting();
    const now = await this.ports.trees.current(this.ports.directory, pathsOf(state.merge.changes));
    return { worktree, merge: state.merge, now };
  }
}

/** The changes that bring some files into the wanted versions. */
function changesTowards(now: Files, wanted: Omit<Change, 'from'>[]): StoredChange[] {
  const changes = wanted
    .map((change) => ({ ...change, from: now.get(change.path) ?? null }))
    .filter(({ from, to }) => from !== to);
  const paths = pathsOf(changes.filter((change) => !isStoredChange(change)));
  if (paths.length > 0)
    throw new Refusal(
      'not-allowed',
      `Nothing was changed, because ${listed(paths)} cannot be read.`,
      { reason: 'unreadable', paths },
    );
  return changes.filter(isStoredChange);
}
