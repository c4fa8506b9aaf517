// What a worktree is made from.

import { difference, union } from 'lodash-es';
import type { Start } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import type { Task, Uncommitted } from '../../model/task';
import { pathsOf } from '../../model/trees';
import { startCommitOf } from '../../tasks/loop/starting-point';
import type { TaskStore } from '../../tasks/loop/store';
import type { EarlierWork } from '../rules/update';
import { applicable, findWorktree, isVerified } from '../state/worktrees';
import { workIn } from './changes';

export interface Source extends Start {
  /** The user's own work among the starting files. */
  uncommitted?: Uncommitted;
  follows?: EarlierWork;
}

export async function firstSourceOf(ports: Ports, tasks: TaskStore, task: Task): Promise<Source> {
  const { setup, origin } = task;
  const { checkout, directory } = ports;
  const commit = startCommitOf(setup, ports.worktrees);
  if (commit) {
    const named =
      setup.startFrom === 'head' ? (await checkout.heads(directory)).branch : setup.startFrom;
    const branch = origin?.kind === 'run' && origin.move ? origin.move.branch : named;
    return { commit, uncommitted: { commit, branch, paths: [] } };
  }
  const follows = await unappliedBefore(ports, tasks, task);
  if (!follows) {
    // A task in the user's folder noted their work before it could change any.
    const [files, uncommitted] = await Promise.all([
      ports.worktrees.snapshotOriginal(),
      setup.workIn === 'folder' ? task.uncommitted : checkout.uncommitted(directory),
    ]);
    return { files, commit: uncommitted?.commit, uncommitted };
  }
  const { earlier, worktree, work, verified } = follows;
  // What unverified work has broken must not pass for an old failure, so it is not among the starting files.
  const files = verified ? work.result : work.copied;
  return { files, commit: worktree.state.base.commit, uncommitted: earlier.uncommitted, follows };
}

async function unappliedBefore(
  ports: Ports,
  tasks: TaskStore,
  { origin, setup }: Task,
): Promise<Source['follows']> {
  if (origin?.kind !== 'follow-up' || setup.startFrom || setup.workIn !== 'worktree')
    return undefined;
  const earlier = tasks.find(origin.task);
  if (!earlier) return undefined;
  const offered = applicable(earlier);
  const worktree = origin.worktree ? offered.find(({ id }) => id === origin.worktree) : offered[0];
  const work = worktree && (await workIn(ports, worktree));
  if (!worktree || !work) return undefined;
  return { earlier, worktree, work, verified: isVerified(earlier, worktree) };
}

/** The task's own worktree as it is now, with the work of every step that has been merged. */
export async function laneSourceOf({ worktrees }: Ports, task: Task): Promise<Source> {
  const { state, omissions } = findWorktree(task, task.id) ?? {};
  const base = state?.base;
  const files = await worktrees.snapshot(task.id, base?.prepared);
  if (!files) throw new Error("The task's worktree is gone.");
  return { files, commit: base?.commit, included: omissions?.included };
}

/** For a round whose work lies on a branch. None of the user's uncommitted work is among its files. */
export function commitSourceOf({ uncommitted }: Task, commit: string): Source {
  const absent = union(uncommitted?.paths, uncommitted?.absent);
  return { commit, uncommitted: { commit, branch: uncommitted?.branch, paths: [], absent } };
}

/** The user's folder as it is now, for a later round. */
export async function laterSourceOf(
  { worktrees, checkout, directory }: Ports,
  task: Task,
): Promise<Source> {
  const files = await worktrees.snapshotOriginal();
  const now = await checkout.uncommitted(directory);
  // What the task itself has brought into the folder is not the user's.
  const applied = task.worktrees.flatMap(({ appliedRounds }) =>
    appliedRounds.flatMap((each) => each.applied),
  );
  const own = difference(pathsOf(applied), task.uncommitted?.paths ?? []);
  return {
    files,
    commit: now?.commit,
    uncommitted: now && { ...now, paths: difference(now.paths, own) },
  };
}
