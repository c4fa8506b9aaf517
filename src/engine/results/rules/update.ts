// Brings a finished task's worktree up to date with the user's folder, and has it earn Ready again.

import { pick } from 'lodash-es';
import { limits } from '../../base/limits';
import { listed, shorten } from '../../base/prose';
import { assessNamed } from '../../evidence/checks';
import { evidenceOf } from '../../evidence/evidence';
import type { FolderState } from '../../model/evidence';
import {
  coordinatorOf,
  engineDecision,
  freeKey,
  isAcceptedWithBlockers,
  openDecisions,
  openRequests,
  resultOf,
  stepOf,
  usersChecks,
} from '../../model/queries';
import { stateOf } from '../../model/state';
import type { Task } from '../../model/task';
import { type Change, type Conflict, pathsOf } from '../../model/trees';
import * as prompts from '../../prompts/rounds';
import { requireAllowed } from '../../tasks/rules/allowed';
import { isAtRest } from '../../tasks/rules/observations';
import { askAboutPlan } from '../../tasks/rules/plan-approval';
import { claimedRisk } from '../../tasks/rules/risk';
import type { Transaction } from '../../tasks/rules/transaction';
import { markOf } from '../state/rounds';
import {
  isUpdating,
  type Merging,
  type Updating,
  type Waiting,
  type Work,
  type Working,
  type Worktree,
  type WorktreeBase,
  type WorktreeIn,
} from '../state/worktree';
import { findWorktree, hasPassedRecheck } from '../state/worktrees';
import type { RecheckOutcome } from '../views/types';
import { moveWorktree } from './applying';
import { adoptFailedCheck } from './landing';
import { beginRound, type Footing } from './review';

/** `result` is a snapshot of the worktree as it is now. With `onto`, the newer files are a branch's. */
export function beginUpdate(
  tx: Transaction,
  worktree: Worktree,
  base: WorktreeBase,
  result: string,
  onto?: { name: string; commit: string },
): void {
  requireAllowed(tx.task, 'update');
  adoptFailedCheck(tx);
  const byproducts = evidenceOf(tx.task, worktree.directory).leftBehind;
  const wasVerified = !isAcceptedWithBlockers(tx.task);
  beginRound(tx, {
    kind: 'update',
    worktree: worktree.id,
    before: { base, result },
    wasVerified,
    onto: onto?.name,
  });
  const carried = { base, result, byproducts };
  moveWorktree(tx, worktree, { kind: 'outdated', base, carried, onto: onto?.commit });
  tx.addNews(prompts.updating(tx.task), false);
}

/** The same for an update that a pull request calls for. */
export function beginUpdateOn(tx: Transaction, footing: Footing): void {
  const { id, state } = footing.worktree;
  const before = pick(state.carried, 'base', 'result');
  const wasVerified = !isAcceptedWithBlockers(tx.task);
  beginRound(tx, { kind: 'update', worktree: id, before, wasVerified, forHost: true }, footing);
  tx.addNews(prompts.updating(tx.task), false);
}

/** A worktree has been given its starting files. The task's work on earlier files is now history. */
export function startingFilesWritten(
  tx: Transaction,
  worktree: Worktree,
  written: WorktreeBase,
  { isCopying }: Pick<Working, 'isCopying'>,
): void {
  const isAgain = tx.task.rounds.length > 0;
  const base =
    isAgain || worktree.purpose.kind === 'lane' ? { ...written, after: markOf(tx.task) } : written;
  moveWorktree(
    tx,
    worktree,
    isUpdating(worktree)
      ? { ...worktree.state, kind: 'rebasing', base }
      : { kind: 'working', base, isCopying },
  );
}

/** The unapplied work that a follow-up goes on from. Unless it is `verified`, it is not among the starting files. */
export interface EarlierWork {
  earlier: Task;
  worktree: WorktreeIn<Waiting | Merging>;
  work: Work;
  verified: boolean;
}

/** A follow-up's result has the earlier work in it. Unverified work is carried in as an edit, and judged as its own. */
export function followUpFilesWritten(
  tx: Transaction,
  worktree: Worktree,
  written: WorktreeBase,
  follows: EarlierWork,
): void {
  const { earlier, work, verified } = follows;
  const { id, directory, state, commits, omissions } = follows.worktree;
  const base = { ...written, includes: { ...work, task: earlier.id, worktree: id } };
  const byproducts = evidenceOf(earlier, directory).leftBehind;
  moveWorktree(
    tx,
    { ...worktree, commits, omissions },
    verified
      ? { kind: 'working', base: { ...base, copied: work.copied, prepared: work.prepared } }
      : { kind: 'rebasing', base, carried: { base: state.base, result: work.result, byproducts } },
  );
  for (const alteration of verified ? [] : evidenceOf(earlier, directory).alterations)
    tx.emit({
      type: 'alteration-seen',
      path: alteration.path,
      alteration: { ...alteration, directory: undefined },
    });
}

/** The task's work is on the newer files. */
export function workRebased(
  tx: Transaction,
  worktree: WorktreeIn<Updating>,
  { changes, conflicts }: { changes: Change[]; conflicts: Conflict[] },
): void {
  const {
    directory,
    purpose: { step },
    state: { base },
  } = worktree;
  const edit = { call: tx.newId(), directory, startedAt: tx.now, changes, carried: true } as const;
  tx.emit({ type: 'files-edited', edit });
  moveWorktree(tx, worktree, { kind: 'working', base });
  if (tx.task.rounds.at(-1)?.kind !== 'update') return;
  tx.emit({ type: 'update-merged', conflicts });
  tx.addNews(prompts.updated(tx, conflicts), false);
  if (conflicts.length === 0) return closeAgain(tx);

  const instructions = prompts.settleConflicts(tx.task, conflicts);
  if (step !== undefined) {
    const text = `${instructions}\n\nEnd with taskwright_report.`;
    return tx.emit({ type: 'step-reopened', key: step, followUp: { text, byUser: false } });
  }
  const title = `Resolve the conflicts in ${listed(pathsOf(conflicts), 2)}`;
  const settling = {
    key: freeKey(tx.task, `conflicts-${tx.task.rounds.length}`),
    title: shorten(title, limits.titleLength),
    instructions,
    role: tx.playbook.revision?.role.name ?? 'worker',
    dependsOn: [],
    writes: true,
    checkpoint: false,
  };
  tx.emit({ type: 'steps-added', steps: [settling] });
  askAboutPlan(tx);
}

/** The update has ended, or it needs more than a merge and the checks. */
export function isRecheckOver(task: Task): boolean {
  const hasModelWork =
    stateOf(task) === 'working' && task.steps.some(({ status }) => status === 'running');
  return (
    isAtRest(task) || hasModelWork || openDecisions(task).length + openRequests(task).length > 0
  );
}

/** A step's own worktree is judged by that step's result, which must now speak of the merged files. */
export function restateResult(tx: Transaction, worktree: Worktree, folderState: FolderState): void {
  const step = stepOf(tx.task, worktree.purpose.step ?? '');
  const result = resultOf(step);
  if (result?.outcome !== 'completed' || result.snapshot === folderState.snapshot) return;
  const named = usersChecks(tx.task).map((command) => ({ command }));
  const checks = assessNamed(tx.task, named, folderState, worktree.directory);
  tx.emit({
    type: 'step-settled',
    key: step.key,
    result: { ...result, checks, snapshot: folderState.snapshot },
  });
}

/** The last request for Ready is judged anew, with no model, unless the user has spoken meanwhile. */
function closeAgain(tx: Transaction): void {
  const { task } = tx;
  const spoken = coordinatorOf(task)?.inTurn || task.news.some(({ urgent }) => urgent);
  if (task.phase.kind !== 'working' || spoken || engineDecision(task) || !task.closing) return;
  const { summary, next, risk } = task.closing;
  const claim = { summary, next, risk: risk && claimedRisk(risk), checks: [] };
  tx.emit({
    type: 'phase-changed',
    phase: { kind: 'checking', call: tx.newId(), claim, again: true },
  });
}

/** How Recheck and Apply ends without applying, if it does. The task had `roundsSeen` rounds when the user asked for it. */
export function outcomeOfRounds(
  task: Task,
  id: string,
  roundsSeen: number,
): RecheckOutcome | undefined {
  const { phase, rounds } = task;
  const wasStoppedInUpdate = phase.kind === 'stopped' && rounds.at(-1)?.kind === 'update';
  const state = findWorktree(task, id)?.state.kind;
  if ((rounds.length === roundsSeen && !wasStoppedInUpdate) || state === 'applied')
    return undefined;
  if (phase.kind === 'ready' && state === 'unneeded') return { kind: 'applied', files: 0 };
  return hasPassedRecheck(task, id) ? undefined : { kind: 'needs-review' };
}
