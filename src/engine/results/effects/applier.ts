import path from 'node:path';
import type { ApplyPreview } from '../views/types';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { dropsBoth } from '../../evidence/changes';
import type { Change } from '../../model/evidence';
import type { Merge, Ports } from '../../model/ports';
import type { Making, Worktree } from '../../model/task';
import { textOf } from '../../tasks/loop/lost-work';
import type { Recorder } from '../../tasks/loop/recorder';
import type { TaskStore } from '../../tasks/loop/store';
import { obstacleTo, requireAllowed } from '../../tasks/rules/allowed';
import { applied } from '../rules/applying';
import { type Conflict, hasConflictMarkers, needsUser } from '../state/result';
import { applicable, unapplied, worktreeInMerge } from '../state/worktrees';
import { ignoredWork, mergeWork, workIn } from './changes';
import { requireNoWriter, without } from './undo';

type Merging = NonNullable<Worktree['merging']>;

/** Brings a worktree's work into the user's folder, at once or with their help. Its calls must not overlap. */
export class Applier {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** Changes nothing. */
  async preview(taskId: string, id: string): Promise<ApplyPreview> {
    const { worktrees } = this.ports;
    const { worktree, made, merge, result } = await this.merge(taskId, id);
    const paths = (await worktrees.changes(merge.current, merge.merged)).map((each) => each.path);
    return {
      paths,
      conflicts: merge.conflicts,
      canUpdate: !obstacleTo(this.tasks.get(taskId), 'update') && !needsUser(merge.conflicts),
      folderMoved: merge.current !== made.start,
      worktreeMoved: worktree.fate?.kind === 'kept' && worktree.fate.result !== result,
      ignored: await ignoredWork(this.ports, id, made),
    };
  }

  async apply(taskId: string, id: string): Promise<void> {
    const { merge, result } = await this.merge(taskId, id);
    requireNoWriter(this.tasks, this.ports.directory);
    if (merge.conflicts.length > 0)
      throw new Refusal(
        'merge-conflict',
        `Nothing was applied. Your folder and the task conflict in ${namesOf(merge.conflicts)}. Let the task resolve that, or resolve it by hand.`,
      );
    this.recordApplied(taskId, id, { result, changes: await this.write(merge) });
  }

  /** Applies what fits, and leaves the conflicts in the folder for the user to settle. */
  async beginByHand(taskId: string, id: string): Promise<void> {
    const { worktree, merge, result } = await this.merge(taskId, id);
    const { conflicts } = merge;
    requireNoWriter(this.tasks, this.ports.directory);
    const obstacles = conflicts.filter(({ kind }) => kind === 'in-the-way');
    if (obstacles.length > 0)
      throw new Refusal(
        'merge-conflict',
        `Nothing was applied. Files that git ignores are in the way of ${namesOf(obstacles)}. Move them first.`,
      );
    if (conflicts.length === 0)
      return this.recordApplied(taskId, id, { result, changes: await this.write(merge) });

    const changes = await this.ports.worktrees.changes(merge.current, merge.merged);
    const untouched = conflicts
      .filter((conflict) => !changes.some((change) => change.path === conflict.path))
      .map(({ path: file, ours }) => ({ path: file, from: ours, to: ours }));
    // The way back is on record before the first file changes.
    this.record(taskId, {
      ...worktree,
      merging: { result, conflicts, changes: [...changes, ...untouched], chosen: [] },
    });
    await this.write(merge).catch((error: unknown) => {
      this.record(taskId, worktree);
      throw error;
    });
  }

  /** Settles one conflict with the whole of one side's file. */
  takeSide(taskId: string, file: string, side: 'ours' | 'theirs'): Promise<void> {
    return this.byHand(taskId, async (worktree, merging, now) => {
      const { conflicts, chosen } = merging;
      const conflict = conflicts.find((each) => each.path === file);
      if (!conflict) throw new Refusal('not-found', `The conflicts are in ${namesOf(conflicts)}.`);
      const from = now.find((change) => change.path === file)?.to ?? null;
      if (from !== conflict[side]) await this.put([{ path: file, from, to: conflict[side] }]);
      this.record(taskId, { ...worktree, merging: { ...merging, chosen: [...chosen, file] } });
    });
  }

  finishByHand(taskId: string): Promise<void> {
    return this.byHand(taskId, async ({ id }, { result, conflicts, changes, chosen }, now) => {
      const isAsMerged = (file: string): boolean =>
        now.some((change, index) => change.path === file && change.to === changes[index]?.to);
      const undecided = conflicts.filter(
        ({ kind, path: file }) => kind === 'whole' && !chosen.includes(file) && isAsMerged(file),
      );
      if (undecided.length > 0)
        throw new Refusal(
          'merge-conflict',
          `Choose your version or the task's of ${namesOf(undecided)} first.`,
        );
      const open: Conflict[] = [];
      for (const conflict of conflicts.filter(({ kind }) => kind === 'lines')) {
        const version = now.find((change) => change.path === conflict.path)?.to ?? null;
        const [text = '', base = '', ...sides] = await Promise.all(
          [version, conflict.base, conflict.ours, conflict.theirs].map((each) =>
            textOf(this.ports.snapshots, each),
          ),
        );
        if (hasConflictMarkers(text) || dropsBoth(text, base, sides)) open.push(conflict);
      }
      if (open.length > 0)
        throw new Refusal(
          'merge-conflict',
          `A conflict is still unsettled in ${namesOf(open)}: it has its markers, or the lines from before both changes. Settle it and save, or cancel the merge.`,
        );
      this.recordApplied(taskId, id, {
        result,
        changes: now.filter(({ from, to }) => from !== to),
      });
    });
  }

  /** What the user has since written in a file that had no conflict stays, where it can. */
  cancelByHand(taskId: string): Promise<void> {
    return this.byHand(taskId, async (worktree, { changes, conflicts }, now) => {
      const back: Change[] = [];
      for (const { path: file, from, to } of now) {
        const own = changes.filter((change) => change.path === file);
        const isConflict = conflicts.some((conflict) => conflict.path === file);
        const kept = isConflict ? undefined : await without(this.ports.snapshots, to, own);
        back.push({ path: file, from: to, to: kept === undefined ? from : kept });
      }
      await this.put(back.filter(({ from, to }) => from !== to));
      this.record(taskId, { ...worktree, merging: undefined });
    });
  }

  /** `work` gets the merge's files, each from before it to how it is now. */
  private async byHand(
    taskId: string,
    work: (worktree: Worktree, merging: Merging, now: Change[]) => Promise<void>,
  ): Promise<void> {
    const { snapshots, directory } = this.ports;
    requireAllowed(this.tasks.get(taskId), 'finish-merge');
    const worktree = worktreeInMerge(this.tasks.get(taskId));
    if (!worktree?.merging) return;
    const { changes } = worktree.merging;
    const files = changes.map((change) => change.path);
    const snapshot = await snapshots.take(
      directory,
      files.map((file) => path.resolve(directory, file)),
    );
    const versions = await snapshots.versionsIn(snapshot, files);
    const now = changes.map((change, index) => ({ ...change, to: versions[index] ?? null }));
    await work(worktree, worktree.merging, now);
  }

  private async merge(
    taskId: string,
    id: string,
  ): Promise<{ worktree: Worktree; made: Making; merge: Merge; result: string }> {
    const task = this.tasks.get(taskId);
    requireAllowed(task, 'apply');
    const worktree = applicable(task).find((each) => each.id === id);
    const work = worktree && (await workIn(this.ports, worktree));
    if (!worktree?.made || !work)
      throw new Refusal('not-allowed', 'That worktree has no changes waiting to be applied.');
    const { made } = worktree;
    const merge = await mergeWork(this.ports, made, work.result);
    return { worktree, made, merge, result: work.result };
  }

  private async write(merge: Merge): Promise<Change[]> {
    const changes = await this.ports.worktrees.write(merge);
    this.noteAsUsers(changes);
    return changes;
  }

  private async put(changes: Change[]): Promise<void> {
    this.noteAsUsers(changes);
    await this.ports.snapshots.write(this.ports.directory, changes);
  }

  private noteAsUsers(changes: Change[]): void {
    for (const change of changes)
      this.recorder.userWrote(path.join(this.ports.directory, change.path));
  }

  /** A follow-up brings the earlier work that it began with, which is then applied too. */
  private recordApplied(
    taskId: string,
    id: string,
    outcome: { result: string; changes: Change[] },
  ): void {
    const { includes } =
      this.tasks.get(taskId).worktrees.find((each) => each.id === id)?.made ?? {};
    this.tasks.commit(taskId, (tx) => applied(tx, id, outcome));
    const earlier = includes && this.tasks.find(includes.task);
    const fate = earlier && unapplied(earlier).find((each) => each.id === includes.worktree)?.fate;
    if (includes && fate?.kind === 'kept' && fate.result === includes.result)
      this.recordApplied(includes.task, includes.worktree, { result: fate.result, changes: [] });
  }

  private record(taskId: string, worktree: Worktree): void {
    this.tasks.emit(taskId, { type: 'worktree-changed', worktree });
  }
}

function namesOf(conflicts: Conflict[]): string {
  return listed(
    conflicts.map((each) => each.path),
    30,
  );
}
