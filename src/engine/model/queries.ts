import { type RunTime, systemZone } from '../base/dates';
import { isWork } from '../results/state/rounds';
import type { Address, Profile } from './runtime';
import type {
  AskedRequest,
  CheckChange,
  Conversation,
  Decision,
  DecisionOption,
  Delivery,
  Halt,
  Message,
  Step,
  StepResult,
  Survivor,
  Task,
} from './task';
import type { Denial } from './unattended';

export function stepOf(task: Task, key: string): Step {
  const step = findStep(task, key);
  if (!step) throw new Error(`Task ${task.id} has no step "${key}".`);
  return step;
}

export function findStep(task: Task, key: string | undefined): Step | undefined {
  return task.steps.find((step) => step.key === key);
}

export function resultOf(step: Step): StepResult | undefined {
  return step.results.findLast((result) => !result.late);
}

export function isDone(step: Step): boolean {
  return step.status === 'completed' || step.status === 'retired';
}

/** It goes on only if it is retried, or its question is answered. */
export function isStuck({ status }: Step): boolean {
  return status === 'failed' || status === 'blocked';
}

/** The user wants to see the plan before anything is written, and has not approved one. */
export function awaitsPlanApproval({ setup, decisions }: Task): boolean {
  return (
    setup.planFirst === true &&
    !decisions.some(({ status }) => status.kind === 'settled' && status.option === 'approve-plan')
  );
}

/** The latest time that the user was asked to approve the plan. */
export function planDecision({ decisions }: Task): Decision | undefined {
  return decisions.findLast(({ options }) => options.some(({ id }) => id === 'approve-plan'));
}

/** The pending steps that wait for nothing but their turn, in the plan's order. */
export function queuedSteps(task: Task): Step[] {
  const completed = new Set(
    task.steps.filter((step) => step.status === 'completed').map((step) => step.key),
  );
  const mayWrite = !awaitsPlanApproval(task);
  return task.steps.filter(
    ({ status, writes, dependsOn }) =>
      status === 'pending' && (mayWrite || !writes) && dependsOn.every((key) => completed.has(key)),
  );
}

export function hasWorkLeftToRun(task: Task): boolean {
  return task.steps.some((step) => step.status === 'running') || queuedSteps(task).length > 0;
}

export function conversationOf(task: Task, ref: string): Conversation {
  const conversation = task.conversations.findLast((each) => each.ref === ref);
  if (!conversation) throw new Error(`Task ${task.id} has no conversation ${ref}.`);
  return conversation;
}

/** Under a playbook's fixed steps, a coordinator is sent nothing until it is needed. */
export function isBriefed(task: Task, { ref }: Conversation): boolean {
  return task.messages.some(({ conversation }) => conversation === ref);
}

export function wasEverReached({ messages }: Task, ref: string | undefined): boolean {
  return messages.some((each) => each.conversation === ref && each.delivery === 'accepted');
}

export function coordinatorOf(task: Task): Conversation | undefined {
  return task.conversations.findLast(({ kind }) => kind === 'coordinator');
}

export function runningStepOf(task: Task, conversation?: Conversation): Step | undefined {
  const step = findStep(task, conversation?.step);
  return step?.status === 'running' && step.conversation === conversation?.ref ? step : undefined;
}

/** The step that the coordinator is carrying out itself. */
export function ownStepOf(task: Task): Step | undefined {
  return runningStepOf(task, coordinatorOf(task));
}

/** The step that a conversation speaks for. A worker does so even after the step's end. */
export function assignedStepOf(task: Task, conversation: Conversation): Step | undefined {
  return conversation.kind === 'coordinator'
    ? runningStepOf(task, conversation)
    : findStep(task, conversation.step);
}

export function mayEdit(task: Task, conversation: Conversation): boolean {
  return assignedStepOf(task, principalOf(task, conversation))?.writes ?? false;
}

/** The coordinator or worker that a helper, at any depth, works for. */
export function principalOf(task: Task, conversation: Conversation): Conversation {
  return conversation.kind === 'helper' && conversation.parent
    ? principalOf(task, conversationOf(task, conversation.parent))
    : conversation;
}

export function addressOf({ id, directory }: Conversation): Address | undefined {
  return id === undefined ? undefined : { id, directory };
}

/** What was said to a conversation, and no model has been seen to read. */
export function unreadBy({ messages }: Task, ref: string): Message[] {
  return messages.filter(
    ({ conversation, said, readAt, delivery }) =>
      said && conversation === ref && readAt === undefined && delivery !== 'cancelled',
  );
}

/** The same for a step, with what never reached its worker. */
export function unreadByStep({ messages }: Task, key: string): Message[] {
  return messages.filter(({ said, readAt }) => said?.step === key && readAt === undefined);
}

/** Whether a step's own question is open. */
export function isAsking(task: Task, key: string): boolean {
  return openDecisions(task).some(({ asker }) => asker.kind === 'step' && asker.key === key);
}

export function nameOf(task: Task, conversation: Conversation): string {
  const principal = principalOf(task, conversation);
  const step = principal.kind === 'worker' && findStep(task, principal.step);
  const name = step ? `the worker on "${step.title}"` : 'the coordinator';
  return principal === conversation ? name : `a subagent of ${name}`;
}

export function profileFor(task: Task, role: string): Profile {
  const { profiles } = task.setup;
  return (Object.hasOwn(profiles, role) ? profiles[role] : profiles.worker) ?? {};
}

/** Undefined unless a schedule started the task. An earlier release did not note when a manual run was asked for. */
export function runTimeOf({ origin, createdAt }: Task): RunTime | undefined {
  if (origin?.kind !== 'run') return undefined;
  const { due, day, asked = { at: createdAt, zone: systemZone() } } = origin;
  return due ?? (day === undefined ? asked : { day });
}

export function openDecisions(task: Task): Decision[] {
  return task.decisions.filter(({ status }) => status.kind === 'open');
}

const noneOfThese: DecisionOption = {
  id: 'other',
  label: 'None of these',
  description: 'Answer in your own words.',
};

/**
 * Its own options, and the one for the user's own words. Past the budget, with the user's work or
 * branch harmed, or after Ready, no step may run to act on those.
 */
export function optionsOf({ options, asker }: Decision): DecisionOption[] {
  return asker.kind === 'engine' && ['budget', 'destroyed', 'head', 'arrival'].includes(asker.cause)
    ? options
    : [...options, noneOfThese];
}

/** Whether choosing it is refused without the user's own words. */
export function requiresWords({ id }: DecisionOption): boolean {
  return [noneOfThese.id, 'change-plan', 'decline'].includes(id);
}

/** While the engine itself waits for the user, nothing new starts. */
export function engineDecision(task: Task): Decision | undefined {
  return openDecisions(task).find(({ asker }) => asker.kind === 'engine');
}

/** The question about a result that cannot go where `whenReady` says. */
export function arrivalDecision(task: Task): Decision | undefined {
  return openDecisions(task).find(
    ({ asker }) => asker.kind === 'engine' && asker.cause === 'arrival',
  );
}

/** The result has earned Ready, and has not yet got to where `whenReady` says. Clients are not told Ready before it has. */
export function isArriving({ phase, arrival }: Task): boolean {
  return phase.kind === 'ready' && arrival?.kind === 'due';
}

export function openRequests(task: Task): AskedRequest[] {
  return task.requests.filter(({ status }) => status.kind === 'open');
}

export function isUnderway(task: Task): boolean {
  return task.phase.kind === 'working' || task.phase.kind === 'checking';
}

/** An MCP client has asked for the task to start, and OpenCode is not up yet. */
export function isStartingForClient({ phase, origin }: Task): boolean {
  return phase.kind === 'prepared' && origin?.kind === 'mcp' && origin.starts === true;
}

/** It waits for Resume. */
export function isHeld({ phase }: Task): boolean {
  return phase.kind === 'paused' || phase.kind === 'interrupted';
}

/** The user has paused or stopped it, and its work has not been seen to end. */
export function isHalting({ halts }: Task): boolean {
  return halts.some((halt) => halt.cause !== 'engine' && isUndelivered(halt));
}

/** All of its conversations are being ended, for whatever cause. */
export function isHaltingAll({ halts }: Task): boolean {
  return halts.some((halt) => !halt.only && isUndelivered(halt));
}

export function isAcceptedWithBlockers({ phase }: Task): boolean {
  return phase.kind === 'ready' && phase.accepted.length > 0;
}

export function isOver(task: Task): boolean {
  return task.phase.kind === 'ready' || task.phase.kind === 'stopped';
}

export function isUndelivered({ delivery }: { delivery: Delivery }): boolean {
  return delivery === 'pending' || delivery === 'unconfirmed';
}

/** What was denied in the user's absence, and they have not allowed since. */
export function openDenials({ denials }: Task): Denial[] {
  return denials.filter(({ isAllowed }) => !isAllowed);
}

/** The paths outside the sandbox that the user was asked about, and did not allow. */
export function declinedWrites({ decisions }: Task): string[] {
  return decisions.flatMap(({ writes = [], status }) =>
    status.kind === 'settled' && status.option === 'deny-write' ? writes : [],
  );
}

export function waitsForProvider({ retry, wait }: Conversation): boolean {
  return retry !== undefined || (wait !== undefined && wait.stage !== 'answering');
}

/** Whether working time runs: some conversation is in a turn, and waits neither for the user nor for its provider. */
export function isSpending(task: Task): boolean {
  if (!isUnderway(task) || task.queued) return false;
  const waiting = [
    ...openRequests(task).map(({ conversation }) => conversationOf(task, conversation)),
    ...task.conversations.filter(waitsForProvider),
  ].map((each) => principalOf(task, each).ref);
  return task.conversations.some(({ inTurn, ref }) => inTurn && !waiting.includes(ref));
}

interface Dispatch {
  id: string;
  name: string;
  delivery: Delivery;
}

/** What the user asked for and OpenCode has not been seen to accept. */
function outstandingOperations(task: Task): Dispatch[] {
  return [
    ...task.halts.map(
      ({ id, cause, delivery }) => cause !== 'engine' && { id, name: cause, delivery },
    ),
    ...task.messages.map(({ id, action, delivery }) => action && { id, name: action, delivery }),
    ...task.requests.map(
      ({ request, status }) =>
        status.kind === 'answered' && {
          id: request.id,
          name: 'answer',
          delivery: status.delivery,
        },
    ),
  ].flatMap((operation) => (operation && isUndelivered(operation) ? [operation] : []));
}

export function unconfirmedOperation(task: Task): Dispatch | undefined {
  return outstandingOperations(task).find(({ delivery }) => delivery === 'unconfirmed');
}

export function covers(task: Task, halt: Halt, conversation: Conversation): boolean {
  const { only } = halt;
  return (
    !only || only.includes(conversation.ref) || only.includes(principalOf(task, conversation).ref)
  );
}

/** Conversations that a halt could not be seen to end. */
export function survivorsOf(task: Task): Survivor[] {
  return task.halts.flatMap(({ survivors }) => survivors);
}

export function uncleanedWorkers(task: Task): Conversation[] {
  const settled = task.cleanups
    .flatMap(({ items }) => items)
    .filter(({ outcome }) => outcome !== 'pending');
  return task.conversations.filter(
    ({ kind, id, ref }) =>
      kind === 'worker' && id !== undefined && !settled.some((item) => item.conversation === ref),
  );
}

export function isCharterBeforeUser(task: Task): boolean {
  return openDecisions(task).some(({ id }) => id === task.charter?.approval);
}

/** The user's answer to the latest charter. Nothing that was asked or said elsewhere counts. */
export function approvalOf({
  charter,
  decisions,
}: Task): { granted: boolean; at: number } | undefined {
  const status = decisions.find(({ id }) => id === charter?.approval)?.status;
  return status?.kind === 'settled'
    ? { granted: status.option === 'approve', at: status.at }
    : undefined;
}

/** The checks that the engine itself runs. */
export function usersChecks({ setup }: Pick<Task, 'setup'>): string[] {
  return [...new Set([...(setup.checks ?? []), ...setup.requiredChecks])];
}

/** How many of the models' actions have changed files. */
export function changeCount({ commands, edits, directory }: Task): number {
  return [...commands, ...edits].filter(
    (each) => isWork(each) && each.directory === directory && each.changes.length > 0,
  ).length;
}

/** Files have changed since the engine last ran the user's checks. */
export function isUnchecked(task: Task): boolean {
  return usersChecks(task).length > 0 && changeCount(task) > task.checkedAfter;
}

/** Whether a verifier was asked about a change to the checks. */
export function wasShown({ shown = [] }: Step, { key, gist = key }: CheckChange): boolean {
  return shown.includes(key) || shown.includes(gist);
}

/** A key that no step has had. */
export function freeKey(task: Task, key: string, number = 1): string {
  const numbered = number > 1 ? `${key}-${number}` : key;
  return findStep(task, numbered) ? freeKey(task, key, number + 1) : numbered;
}
