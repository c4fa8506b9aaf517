// A coordinator needs no plan for a small job: its first edit opens a step of its own.

import { doesSmallJobs } from '../../model/playbook';
import {
  conversationOf,
  freeKey,
  isDone,
  mayEdit,
  openDecisions,
  principalOf,
  stepOf,
} from '../../model/queries';
import { editOutsideStep, ownStepQueued, ownWork } from '../../prompts/worker';
import { worktreeInUpdate } from '../../results/state/rounds';
import { admitCorrection } from './closing';
import { hasRoomFor, type Workforce } from './dispatch';
import type { Transaction } from './transaction';

/**
 * Asked before each edit, since a conversation keeps its edit tools between steps. Returns why the
 * edit must not be made, if it must not.
 */
export function admitEdit(tx: Transaction, ref: string, workforce: Workforce): string | undefined {
  const { task } = tx;
  const editor = conversationOf(task, ref);
  if (mayEdit(task, editor)) return undefined;
  const coordinator = principalOf(task, editor);
  const isFree =
    coordinator.kind === 'coordinator' &&
    coordinator.inTurn &&
    !coordinator.finished &&
    // A turn that has had a step must end first, so that the coordinator hears what became of it.
    coordinator.step === undefined &&
    task.phase.kind === 'working' &&
    task.steps.every(isDone) &&
    // Work that the user has skipped must not come back without a plan that they can see.
    task.steps.at(-1)?.dropped !== 'skipped' &&
    openDecisions(task).length === 0 &&
    !worktreeInUpdate(task);
  if (!isFree || !doesSmallJobs(tx)) return editOutsideStep(coordinator);
  const exhausted = admitCorrection(tx);
  if (exhausted) return exhausted.text;

  const key = freeKey(task, 'work');
  const step = {
    key,
    title: task.steps.length === 0 ? task.title : 'Further changes',
    instructions: ownWork,
    role: 'worker',
    dependsOn: [],
    writes: true,
    checkpoint: false,
    byCoordinator: true as const,
  };
  tx.emit({ type: 'steps-added', steps: [step] });
  tx.noteProgress();
  if (hasRoomFor(tx.task, stepOf(tx.task, key), workforce)) {
    tx.emit({ type: 'step-started', key, conversation: coordinator.ref });
    return undefined;
  }
  tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return ownStepQueued;
}
