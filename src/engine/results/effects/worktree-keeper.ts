import { uniqBy } from 'lodash-es';
import { messageOf } from '../../base/errors';
import { limits } from '../../base/limits';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { type Change, isStored, pathsOf, updateLabels } from '../../model/trees';
import { standingOf } from '../../playbooks';
import { worktreeName } from '../../reports/status';
import { hasLeftFolder, unresolvedIn } from '../../tasks/loop/lost-work';
import { ownChangesIn } from '../../tasks/loop/merge-history';
import type { Recorder } from '../../tasks/loop/recorder';
import { requireTrust } from '../../tasks/loop/repository';
import type { TaskStore } from '../../tasks/loop/store';
import type { Rule } from '../../tasks/rules/transaction';
import { markRemoved, moveWorktree, refuseConflicts } from '../rules/applying';
import { beginUpdate, workRebased } from '../rules/update';
import { needsUser } from '../state/result';
import {
  type Closed,
  isClosed,
  isGivenUp,
  isOffered,
  isUpdating,
  type Waiting,
  type Worktree,
} from '../state/worktree';
import { isUnmeasured, worktreesToTidy } from '../state/worktrees';
import type { ApplyPlan } from './applier';
import { changesOf, firstResult, ignoredWork, mergeWork, workIn, writeLacking } from './changes';
import { noteOmissions } from './omissions';

/** Brings worktrees up to date, and settles their fate when their work is over. */
export class WorktreeKeeper {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** Opens the round that merges the user's newer files into a result. `also` is recorded with it. */
  async beginUpdate(
    id: string,
    plan: ApplyPlan,
    { also, onto }: { also?: Rule; onto?: { name: string; commit: string } } = {},
  ): Promise<void> {
    requireTrust(this.ports);
    if (needsUser(plan.conflicts))
      refuseConflicts(
        'needs-user',
        plan.conflicts,
        (files) =>
          `Nothing was done. The task cannot resolve every conflict in ${files}, since a file is not text or is in the way. Resolve them by hand.`,
      );
    const { id: worktreeId, state } = plan.worktree;
    const base = { ...state.base, ignored: await ignoredWork(this.ports, worktreeId, state.base) };
    const worktree = await this.withCommits(plan.worktree);
    this.tasks.commit(id, (tx) => {
      beginUpdate(tx, worktree, base, plan.result, onto);
      also?.(tx);
    });
  }

  /** Merges the task's work onto the newer files. It is safe to repeat. */
  async rebase(taskId: string, worktree: Worktree): Promise<void> {
    if (!isUpdating(worktree)) return;
    const { trees, worktrees } = this.ports;
    const {
      id,
      directory,
      omissions,
      state: { base, carried, marked },
    } = worktree;
    const { result } = marked ?? carried;
    const merge = await mergeWork(trees, carried.base, result, base.prepared, updateLabels);
    const conflicts = [...(marked?.conflicts ?? []), ...merge.conflicts];
    const isWork = ({ path }: { path: string }): boolean => !carried.byproducts.includes(path);
    const changes = merge.changes.filter(isWork);
    await writeLacking(trees, directory, changes);
    await worktrees.include(id, omissions?.included);
    if (id === taskId) await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
    // The evidence compares with ordinary snapshots, which know a large file only by its fingerprint.
    const seen = await trees.versionsIn(await trees.take(directory), pathsOf(changes));
    const edits = changes.map((change): Change => {
      const version = seen.get(change.path) ?? null;
      return isStored(version) ? change : { ...change, to: version };
    });
    this.tasks.commit(taskId, (tx) =>
      workRebased(tx, worktree, { changes: edits, conflicts: conflicts.filter(isWork) }),
    );
  }

  /** Gives a worktree's files back, unless they hold work that the user has not decided on and no branch has. */
  async tidy(taskId: string, id: string): Promise<void> {
    const due = (): Worktree | undefined =>
      worktreesToTidy(this.tasks.get(taskId)).find((each) => each.id === id);
    const first = due();
    // Closing has done this for the files of a task that earned Ready.
    if (
      first?.state.kind === 'working' &&
      isOffered(first) &&
      !hasEarnedReady(this.tasks.get(taskId), first)
    )
      await noteOmissions(this.ports, this.tasks, taskId, first);
    const found = due();
    if (!found) return;
    const task = this.tasks.get(taskId);
    const reverted = await this.withoutLostApply(await this.revertUnfinishedUpdate(task, found));
    const [kept, state] = await Promise.all([
      this.withCommits(reverted),
      this.stateAtEnd(task, reverted),
    ]);
    // The user or a step may have taken the worktree meanwhile.
    if (due() !== found) return;
    const worktree = { ...kept, state };
    if (kept !== found || state !== found.state)
      this.tasks.commit(taskId, (tx) => moveWorktree(tx, kept, state));
    await this.release(worktree);
    if (!isGivenUp(worktree)) return;
    await this.ports.worktrees.remove(id).catch((error: unknown) => {
      this.ports.report(`${worktree.directory} could not be removed. ${messageOf(error)}`);
    });
    this.tasks.commit(taskId, (tx) => markRemoved(tx, id));
  }

  async measure(taskId: string): Promise<void> {
    const task = this.tasks.get(taskId);
    const result = firstResult(task);
    const lines = await changesOf(this.ports, task, result)
      .then((changes) => this.ports.trees.sizeOf(changes))
      .catch((error: unknown) => {
        this.ports.log.warn(`A result could not be measured: ${messageOf(error)}`);
        return { added: 0, removed: 0 };
      });
    const standing = result && standingOf(task, result);
    const of = standing && `${worktreeName(task, result)}${standing.isWinner ? ' won' : ''}`;
    const size = { ...lines, ...(of && { of }) };
    const now = this.tasks.find(taskId);
    if (now && isUnmeasured(now) && now.rounds.length === task.rounds.length)
      this.tasks.emit(taskId, { type: 'size-measured', size });
  }

  /** The work in a worktree, for a model to read. */
  async patchOf(worktree: Worktree): Promise<string> {
    const { trees } = this.ports;
    const work = await workIn(this.ports, worktree);
    const changes = work ? await trees.diff(work.prepared, work.result) : [];
    const patch = (await trees.patch(changes, { forReading: true })).bytes.toString();
    const rest = patch.length - limits.patchCharacters;
    return rest > 0 ? `${patch.slice(0, -rest)}\n[${rest} more characters are not shown]` : patch;
  }

  /** Adds the agents' commits that are only in the worktree's own history so far. */
  async withCommits(worktree: Worktree): Promise<Worktree> {
    const { id, state, commits } = worktree;
    const found =
      state.base && isOffered(worktree) && !isGivenUp(worktree)
        ? await this.ports.worktrees.commits(id, state.base.commit)
        : [];
    return found.length > 0
      ? { ...worktree, commits: uniqBy([...commits, ...found], 'id') }
      : worktree;
  }

  /** An update that was ended before its merge was made, or with markers left, leaves the worktree as it found it. */
  private async revertUnfinishedUpdate(task: Task, worktree: Worktree): Promise<Worktree> {
    const round = task.rounds.at(-1);
    const isMarked =
      round?.kind === 'update' &&
      round.worktree === worktree.id &&
      worktree.state.kind === 'working' &&
      unresolvedIn(this.ports, task).length > 0;
    const before = isUpdating(worktree) ? worktree.state.carried : isMarked && round.before;
    if (!before) return worktree;
    const { base, result } = before;
    const { included } = worktree.omissions ?? {};
    await this.ports.worktrees.reset(worktree.id, { files: result, commit: base.commit, included });
    return { ...worktree, state: { kind: 'working', base } };
  }

  /** Work that the user applied to try it, and then took out of their folder, is part of the result again. */
  private async withoutLostApply(worktree: Worktree): Promise<Worktree> {
    const { state, appliedRounds } = worktree;
    if (state.kind !== 'working' || !state.base.beforeApply) return worktree;
    const { base, rounds } = state.base.beforeApply;
    const history = appliedRounds.slice(rounds).flatMap(({ applied }) => applied);
    return (await hasLeftFolder(this.ports, await ownChangesIn(this.ports.trees, history)))
      ? { ...worktree, appliedRounds: appliedRounds.slice(0, rounds), state: { ...state, base } }
      : worktree;
  }

  private async release({ directory, state }: Worktree): Promise<void> {
    const { runtime, log } = this.ports;
    try {
      if (state.base && runtime.isRunning()) await runtime.release(directory);
    } catch (error) {
      log.warn(`OpenCode did not release ${directory}: ${messageOf(error)}`);
    }
  }

  private async stateAtEnd({ steps }: Task, worktree: Worktree): Promise<Waiting | Closed> {
    const { worktrees, trees } = this.ports;
    if (isClosed(worktree)) return worktree.state;
    const { id, state } = worktree;
    const { base } = state;
    if (state.kind === 'waiting' && state.freed) return state;
    const result = isOffered(worktree) && (await worktrees.snapshot(id, base?.prepared));
    if (state.kind === 'waiting') return { ...state, freed: { work: result || state.result } };
    if (!base || !result) return { kind: 'unneeded', base };
    const files = (await trees.diff(base.prepared, result)).length;
    // What a writing step made may be all in ignored files. Those of a reader are only caches.
    const wrote = steps.some(({ writes, startedAt }) => writes && startedAt !== undefined);
    const holdsWork = files || (wrote && (await this.holdsIgnoredWork(worktree)));
    return holdsWork ? { kind: 'waiting', base, result, files } : { kind: 'unneeded', base };
  }

  private async holdsIgnoredWork({ id, omissions, state: { base } }: Worktree): Promise<boolean> {
    const written = await this.ports.worktrees.ignoredSince(id, base?.at ?? 0);
    return (
      [
        ...(base?.ignored ?? []),
        ...(omissions?.copies ?? []),
        ...written.filter(({ isNew }) => isNew),
      ].length > 0
    );
  }
}

function hasEarnedReady({ phase }: Task, { purpose }: Worktree): boolean {
  return purpose.kind === 'task' && phase.kind === 'ready' && phase.accepted.length === 0;
}
