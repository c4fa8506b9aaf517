import { difference } from 'lodash-es';
import { Refusal } from '../../../base/errors';
import { limits } from '../../../base/limits';
import { bullets, listed, shorten } from '../../../base/prose';
import {
  type Approval,
  type Charter,
  roleOf,
  type TaskWithPlaybook,
} from '../../../model/playbook';
import {
  approvalOf,
  coordinatorOf,
  findStep,
  hasWorkLeftToRun,
  isAsking,
  isCharterBeforeUser,
  isStuck,
  ownStepOf,
  stepOf,
} from '../../../model/queries';
import type { ToolReply } from '../../../model/runtime';
import type { Conversation, DecisionSpec, Step, StepSpec, Task } from '../../../model/task';
import { planAccepted } from '../../../prompts/coordinator';
import { undoOwnChanges } from '../../../prompts/sections';
import type { ToolArguments } from '../../../prompts/tools';
import { retryNote } from '../../../prompts/worker';
import { admitCorrection } from '../closing';
import { raise, strayChanges, withdrawDecisions } from '../decisions';
import { askAboutPlan, isPlanBeforeUser } from '../plan-approval';
import { graphProblems, roleProblems } from '../plan-problems';
import { tellWorker } from '../steering';
import type { Transaction } from '../transaction';
import { parseArguments } from './arguments';

type Change = ToolArguments<'taskwright_plan'>;
type NewStep = NonNullable<Change['add']>[number] & Pick<StepSpec, 'byCoordinator'>;

export function changePlan(tx: Transaction, coordinator: Conversation, change: Change): ToolReply {
  const { retire = [], rewire = [], retry = [], message = [] } = change;
  const add = markCoordinatorSteps(tx.task, change.add ?? []);
  // Some models fill every field, with an empty object if need be.
  const charter = Object.keys(change.artifact ?? {}).length > 0 && tx.playbook.charter;
  if ([add, retire, rewire, retry, message].flat().length === 0 && !change.briefing && !charter) {
    throw new Refusal(
      'invalid',
      'The call changes nothing. Pass steps in "add", or use "retire", "rewire", "retry" or "message".',
    );
  }
  if (charter) adoptCharter(tx, charter, change.artifact);
  const before = tx.task;
  const steps: StepSpec[] = [];
  for (const step of add) steps.push(specOf(tx, step, steps));
  refuseIfAny([...namingProblems(before, { ...change, add }), ...messageProblems(tx, change)]);

  const writesAgain = [...steps, ...retry.map(({ key }) => stepOf(before, key))].some(
    (step) => step.writes,
  );
  const exhausted = writesAgain ? admitCorrection(tx) : undefined;
  if (exhausted) return exhausted;

  if (steps.length) tx.emit({ type: 'steps-added', steps });
  for (const { key, dependsOn } of rewire) {
    const { continues } = stepOf(tx.task, key);
    tx.emit({ type: 'step-rewired', key, dependsOn: dependencies(dependsOn, continues) });
  }
  for (const { key, replacedBy } of retire) retireStep(tx, key, replacedBy);
  for (const { key, note } of retry) {
    const text = retryNote(
      'coordinator',
      roleOf(tx.playbook, stepOf(before, key))?.sealed ? undefined : note,
    );
    tx.emit({ type: 'step-reopened', key, followUp: { text, byUser: false } });
  }
  refuseIfAny(tx.playbook.planProblems?.(tx.task, before) ?? []);
  refuseIfAny([...roleProblems(tx), ...graphProblems(tx.task)]);

  for (const { key, text } of message)
    tellWorker(tx, stepOf(tx.task, key), { by: 'coordinator', text });
  askAboutPlan(tx);
  if (change.briefing) tx.emit({ type: 'briefed', briefing: change.briefing });
  if (tx.task.steps !== before.steps) tx.noteProgress();
  if (mayEndTurn(tx.task)) tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return { ok: true, text: planAccepted(tx) };
}

/** The coordinator's turn ends at an accepted plan, unless there is something left for it to do or to read. */
function mayEndTurn(task: Task): boolean {
  const awaitsApproval = isCharterBeforeUser(task) || isPlanBeforeUser(task);
  const retiredRuns = task.conversations.some(
    ({ kind, step, inTurn, finished }) =>
      kind === 'worker' && inTurn && !finished && findStep(task, step)?.status === 'retired',
  );
  const stuck = task.steps.some(isStuck);
  return (
    (hasWorkLeftToRun(task) || awaitsApproval) &&
    !retiredRuns &&
    !stuck &&
    !ownStepOf(task) &&
    !task.updateRequested &&
    !coordinatorOf(task)?.steered
  );
}

/** `continues: "coordinator"` means that the coordinator does the step, unless a step has that key. */
function markCoordinatorSteps(task: Task, add: NewStep[]): NewStep[] {
  const keys = [...task.steps, ...add].map(({ key }) => key);
  return add.map((step) =>
    step.continues?.toLowerCase() === 'coordinator' && !keys.includes(step.continues)
      ? { ...step, continues: undefined, byCoordinator: true }
      : step,
  );
}

function specOf(
  { task, playbook }: TaskWithPlaybook,
  step: NewStep,
  addedBefore: StepSpec[],
): StepSpec {
  const role = step.role || 'worker';
  const { writes, conversation } = roleOf(playbook, { role }) ?? {};
  const known = [...task.steps, ...addedBefore];
  const continues =
    step.continues ??
    (typeof conversation === 'object' && !step.byCoordinator
      ? known.findLast((each) => each.role === conversation.continues)?.key
      : undefined);
  const continued = known.find(({ key }) => key === continues);
  return {
    key: step.key,
    title: shorten(step.title, limits.titleLength),
    instructions: step.instructions,
    role,
    dependsOn: dependencies(step.dependsOn ?? [], continues),
    writes: step.writes ?? writes ?? continued?.writes ?? true,
    checkpoint: step.checkpoint ?? false,
    // Some models fill every field, so an empty list must not withhold what the user attached.
    attachments: step.attachments?.length && task.attachments.length ? step.attachments : undefined,
    continues,
    byCoordinator: step.byCoordinator ?? continued?.byCoordinator,
  };
}

function dependencies(named: string[], continues: string | undefined): string[] {
  return [...new Set(continues ? [...named, continues] : named)];
}

function retireStep(tx: Transaction, key: string, replacedBy: string | undefined): void {
  tx.emit({ type: 'step-retired', key, replacedBy });
  withdrawDecisions(tx, ({ asker }) => asker.kind === 'step' && asker.key === key);
  if (!replacedBy) return;
  for (const step of tx.task.steps) {
    if (step.key === replacedBy || !isUnstarted(step) || !step.dependsOn.includes(key)) continue;
    const dependsOn = [
      ...new Set(step.dependsOn.map((each) => (each === key ? replacedBy : each))),
    ];
    const continues = step.continues === key ? replacedBy : undefined;
    tx.emit({ type: 'step-rewired', key: step.key, dependsOn, continues });
  }
}

function isUnstarted(step: Step): boolean {
  return step.status === 'pending' && step.startedAt === undefined;
}

function namingProblems(
  task: Task,
  { add = [], retire = [], rewire = [], retry = [] }: Change,
): string[] {
  const problems: string[] = [];
  const keys = new Set(task.steps.map(({ key }) => key));
  for (const { key } of add) {
    if (findStep(task, key)) {
      problems.push(
        `The plan already has a step "${key}". If you sent it before, leave it out; otherwise choose a new key.`,
      );
    } else if (keys.has(key)) {
      problems.push(`The key "${key}" is used twice. Give each step its own.`);
    }
    keys.add(key);
  }
  if (keys.size > limits.steps) {
    problems.push(`A task can have at most ${limits.steps} steps, retired ones included.`);
  }
  const attached = task.attachments.map(({ name }) => name);
  // In a task with no attachments, the model has named project files, which does no harm.
  const unknown = attached.length > 0 ? add.flatMap((step) => step.attachments ?? []) : [];
  for (const name of difference(unknown, attached))
    problems.push(`There is no attachment "${name}". The names are: ${listed(attached, 20)}.`);
  const named = [
    ...add.flatMap(({ dependsOn = [], continues }) => [...dependsOn, continues]),
    ...retire.flatMap(({ key, replacedBy }) => [key, replacedBy]),
    ...rewire.flatMap(({ key, dependsOn }) => [key, ...dependsOn]),
    ...retry.map(({ key }) => key),
  ];
  for (const key of new Set(named)) {
    if (key === undefined || keys.has(key)) continue;
    problems.push(
      `There is no step "${key}". The keys are: ${listed([...keys], 40) || 'none yet'}.`,
    );
  }
  for (const { key, replacedBy } of retire) {
    if (findStep(task, key)?.status === 'completed') {
      problems.push(
        `"${key}" has completed and stays in the record. Add a new step to redo or undo it.`,
      );
    }
    if (replacedBy === key)
      problems.push(`"${key}" cannot replace itself. Use "retry" to run it again.`);
  }
  for (const { key } of rewire) {
    const step = findStep(task, key);
    if (step && !isUnstarted(step)) {
      problems.push(
        `"${key}" has already started or is retired, so it cannot be rewired. Replace it instead.`,
      );
    }
  }
  for (const { key } of retry.filter((each) => keys.has(each.key))) {
    const status = retire.some((each) => each.key === key)
      ? 'retired'
      : findStep(task, key)?.status;
    if (status !== 'failed' && status !== 'blocked') {
      problems.push(
        `"${key}" is ${status ?? 'new'}. Only a failed, blocked or interrupted step can be retried.`,
      );
    } else if (isAsking(task, key)) {
      problems.push(
        `"${key}" waits for the user's decision, and goes on by itself once they answer.`,
      );
    }
  }
  return problems;
}

function messageProblems(
  { task, playbook }: TaskWithPlaybook,
  { message = [], retire = [] }: Change,
): string[] {
  return message.flatMap(({ key }) => {
    const step = findStep(task, key);
    if (!step) return `There is no running step "${key}" to message.`;
    if (roleOf(playbook, step)?.sealed) return `"${key}" works on its own, and takes no message.`;
    if (step.byCoordinator) return `"${key}" is your own step, so it needs no message.`;
    const status = retire.some((each) => each.key === key) ? 'retired' : step.status;
    const instead = {
      pending: 'has not started. To change what it does, replace it',
      completed: 'has completed. If more is needed, add a step',
      failed: 'has failed. Retry it, with a note',
      blocked: 'is blocked. Retry it, with a note',
      retired: 'is retired',
    };
    return status === 'running'
      ? []
      : `Only a running step takes a message, and "${key}" ${instead[status]}.`;
  });
}

function refuseIfAny(problems: string[]): void {
  if (problems.length === 0) return;
  throw new Refusal(
    'invalid',
    `The plan was not changed. Fix this and send the whole call again:\n${bullets(problems.slice(0, 20))}`,
  );
}

function adoptCharter(tx: Transaction, charter: Charter<unknown>, input: unknown): void {
  const value = parseArguments(charter.schema, input, 'The artifact');
  // A model that repeats itself must not undo an approval, or ask for it twice.
  const repeated = JSON.stringify(value) === JSON.stringify(tx.task.charter?.value);
  if (repeated && approvalOf(tx.task)?.granted !== false) return;
  const { approval, steps } = charter.adopt(value, tx.task);
  if (approval) refuseStrayChanges(tx);
  withdrawDecisions(tx, ({ id }) => id === tx.task.charter?.approval);
  const decision = approval && approvalDecision(tx.newId(), approval);
  if (decision) raise(tx, decision);
  tx.emit({ type: 'charter-set', charter: { value, approval: decision?.id } });
  if (steps) tx.emit({ type: 'steps-added', steps });
  tx.noteProgress();
}

/** Stray changes that an earlier question showed to the user are left to the user. */
function refuseStrayChanges(tx: Transaction): void {
  const shown = tx.task.decisions.flatMap((each) => each.strayChanges ?? []);
  const files = strayChanges(tx).filter((file) => !shown.includes(file));
  if (files.length > 0)
    throw new Refusal(
      'not-allowed',
      `Nothing may be built before the user approves, and the task has changed ${listed(files)}. Put that back as it was, and send the request again. ${undoOwnChanges} If you cannot, ask the user with taskwright_finish.`,
    );
}

function approvalDecision(id: string, { question, why, approve, decline }: Approval): DecisionSpec {
  const options = [
    { ...approve, id: 'approve' },
    { ...decline, id: 'decline' },
  ];
  return { id, asker: { kind: 'coordinator' }, question, why, options };
}
