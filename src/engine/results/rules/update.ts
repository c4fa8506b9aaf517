// Brings a finished task's worktree up to date with the user's folder, and has it earn Ready again.

import { limits } from '../../base/limits';
import { listed, shorten } from '../../base/prose';
import { assessNamed } from '../../evidence/checks';
import { evidenceOf } from '../../evidence/evidence';
import type { Change, FolderState } from '../../model/evidence';
import type { Work } from '../../model/ports';
import {
  coordinatorOf,
  engineDecision,
  findStep,
  isAcceptedWithBlockers,
  resultOf,
  stepOf,
  usersChecks,
} from '../../model/queries';
import type { Making, Task, Worktree } from '../../model/task';
import * as prompts from '../../prompts/rounds';
import { requireAllowed } from '../../tasks/rules/allowed';
import { wantBaseline } from '../../tasks/rules/check-controls';
import { askAboutPlan } from '../../tasks/rules/plan-approval';
import type { Transaction } from '../../tasks/rules/transaction';
import type { Conflict } from '../state/result';
import { markOf } from '../state/rounds';
import { beginRound } from './review';

/** `result` is the worktree as it is now. */
export function beginUpdate(
  tx: Transaction,
  worktree: Worktree,
  made: Making,
  result: string,
): void {
  requireAllowed(tx.task, 'update');
  const byproducts = evidenceOf(tx.task, worktree.directory).leftBehind;
  tx.emit({
    type: 'worktree-changed',
    worktree: { ...worktree, carrying: { made, result, byproducts } },
  });
  beginRound(tx, {
    kind: 'update',
    worktree: worktree.id,
    before: { made, result },
    wasVerified: !isAcceptedWithBlockers(tx.task),
  });
  tx.addNews(prompts.updating, false);
}

/** A worktree has been given its starting files. What the task did on earlier ones is only history. */
export function filesLaid(tx: Transaction, worktree: Worktree, made: Making): void {
  const { carrying } = worktree;
  const isAgain = tx.task.rounds.length > 0;
  tx.emit({
    type: 'worktree-changed',
    worktree: {
      ...worktree,
      made: isAgain ? { ...made, after: markOf(tx.task) } : made,
      carrying: carrying && { ...carrying, laid: true },
    },
  });
  if (isAgain && worktree.step === undefined) wantBaseline(tx);
}

/** A follow-up's result has the earlier work in it. Unverified work is carried in after the baseline, and judged as its own. */
export function followUpLaid(
  tx: Transaction,
  worktree: Worktree,
  laid: Making,
  follows: { earlier: Task; worktree: Worktree; made: Making; work: Work; verified: boolean },
): void {
  const { earlier, made, work, verified } = follows;
  const includes = { ...work, task: earlier.id, worktree: follows.worktree.id };
  const byproducts = evidenceOf(earlier, follows.worktree.directory).leftBehind;
  const rest = verified
    ? { made: { ...laid, start: work.start, base: work.base, includes } }
    : {
        made: { ...laid, includes },
        carrying: { made, result: work.result, byproducts, laid: true as const },
      };
  tx.emit({
    type: 'worktree-changed',
    worktree: { ...worktree, ...rest, commits: follows.worktree.commits },
  });
  for (const alteration of verified ? [] : earlier.alterations)
    tx.emit({ type: 'alteration-seen', path: alteration.path, alteration });
}

/** The task's work is on the newer files. */
export function workCarried(
  tx: Transaction,
  worktree: Worktree,
  { changes, conflicts }: { changes: Change[]; conflicts: Conflict[] },
): void {
  const { directory, step } = worktree;
  const edit = { call: tx.newId(), directory, startedAt: tx.now, changes, carried: true } as const;
  tx.emit({ type: 'files-edited', edit });
  tx.emit({ type: 'worktree-changed', worktree: { ...worktree, carrying: undefined } });
  if (tx.task.rounds.length === 0) return;
  tx.emit({ type: 'update-merged', conflicts });
  tx.addNews(prompts.updated(tx, conflicts), false);
  if (conflicts.length === 0) return closeAgain(tx);

  const instructions = prompts.settleConflicts(conflicts);
  if (step !== undefined) {
    const text = `${instructions}\n\nEnd with taskwright_report.`;
    return tx.emit({ type: 'step-reopened', key: step, followUp: { text, byUser: false } });
  }
  const title = `Settle the conflicts in ${listed(
    conflicts.map(({ path }) => path),
    2,
  )}`;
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

/** A step's own worktree is judged by that step's result, which must now speak of the merged files. */
export function restateResult(tx: Transaction, worktree: Worktree, folderState: FolderState): void {
  const step = stepOf(tx.task, worktree.step ?? '');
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
  const claim = { summary, next, risk, checks: [] };
  tx.emit({
    type: 'phase-changed',
    phase: { kind: 'checking', call: tx.newId(), claim, again: true },
  });
}

function freeKey(task: Task, key: string): string {
  return findStep(task, key) ? freeKey(task, `${key}+`) : key;
}
