import { paragraphs } from '../../base/prose';
import { roleOf, type TaskWithPlaybook } from '../../model/playbook';
import {
  conversationOf,
  coordinatorOf,
  engineDecision,
  findStep,
  hasWorkLeftToRun,
  isDone,
  isHaltingAll,
  isUnchecked,
  openDecisions,
  profileFor,
  queuedSteps,
  unconfirmedOperation,
  wasEverReached,
} from '../../model/queries';
import type { Conversation, Step, Task } from '../../model/task';
import { checkChangesSection, checkResultsSection } from '../../prompts/checks';
import * as prompts from '../../prompts/coordinator';
import { tryGoalSection } from '../../prompts/proof';
import { assignment, messageToWorker } from '../../prompts/worker';
import { enterLane, freeLaneFor, mayEnter, needsLane } from '../../results/rules/lanes';
import { hasBusyLane, laneAt } from '../../results/state/lanes';
import { worktreeInUpdate } from '../../results/state/rounds';
import { plannedWorktree } from '../../results/state/worktree';
import { limitsReached } from './budget';
import { tellCoordinator } from './coordinator';
import { askAboutDestruction, raiseEngineDecision } from './decisions';
import {
  cancelMessages,
  conversationsBeingHalted,
  cutSteps,
  haltWaitingConversations,
  requestHalt,
} from './halts';
import { resumeHeldClaim } from './goal-verifier';
import { foreseeClosing } from './ready';
import { endStep, takeUnread, type Transaction } from './transaction';
import { unexaminedAmong } from './verification';
import { dropNeedlessWaits } from './waits';

const mostNudges = 2;

/** The workers that the project's other tasks leave free for this task. */
export interface Workforce {
  mostWorkers: number;
  otherWorkers: Conversation[];
}

export interface Capacity extends Workforce {
  /** Other tasks have all the places for work in a worktree. */
  isQueued: boolean;
  worktreeFolder(id: string): string;
}

/** Makes the engine's own moves. Running this rule again with nothing new does nothing. */
export function advance(tx: Transaction, capacity: Capacity): void {
  const { task } = tx;
  if (task.phase.kind === 'ready') {
    // Nothing is sent to a task that is Ready, so a message still queued would hold its turn open.
    cancelMessages(tx, () => true);
    haltWaitingConversations(tx);
  }
  if (capacity.isQueued !== (task.queued ?? false))
    tx.emit({ type: 'queue-changed', queued: capacity.isQueued });
  if (capacity.isQueued) return;
  dropNeedlessWaits(tx);
  if (task.phase.kind !== 'working' || engineDecision(task) || worktreeInUpdate(task)) return;
  const reached = limitsReached(task);
  if (reached.length) {
    raiseEngineDecision(tx, 'budget', reached);
    cutSteps(tx, 'The task reached its budget.');
    requestHalt(tx, 'engine');
    return;
  }
  if (unconfirmedOperation(task) || isHaltingAll(task)) return;
  // The agent may be about to restore the work, as from a stash, so ask once no agent is busy.
  if (task.destroyed.length > 0) {
    if (busyWorkers(task).length === 0 && !coordinatorOf(task)?.inTurn) askAboutDestruction(tx);
    return;
  }
  dispatch(tx, capacity);
  if (!resumeHeldClaim(tx)) wakeCoordinator(tx);
}

/**
 * The workers that count against the limit. A retired step's worker counts until it stops. A worker
 * that has reported does not count, unless it ran on and is being halted.
 */
export function busyWorkers(task: Task): Conversation[] {
  const halting = conversationsBeingHalted(task);
  if (task.queued) return [];
  return task.conversations.filter(
    ({ ref, step, inTurn, finished }) =>
      step !== undefined && inTurn && (!finished || halting.includes(ref)),
  );
}

export function writerIn(tasks: Task[], directory: string): Task | undefined {
  return tasks.find((task) =>
    busyWorkers(task).some((each) => !each.readOnly && each.directory === directory),
  );
}

/**
 * The user's checks run before a verifier starts or the coordinator closes, since both are told the
 * outcome.
 */
export function awaitsChecks({ task, playbook }: TaskWithPlaybook): boolean {
  if (task.phase.kind !== 'working' || !isUnchecked(task) || engineDecision(task)) return false;
  if (worktreeInUpdate(task) || hasBusyLane(task)) return false;
  const queued = queuedSteps(task);
  const writing = [...queued, ...task.steps.filter(({ status }) => status === 'running')].some(
    ({ writes }) => writes,
  );
  const closes = task.steps.length > 0 && task.steps.every(isDone) && !coordinatorOf(task)?.inTurn;
  return !writing && (closes || queued.some((step) => roleOf(playbook, step)?.verifies));
}

function dispatch(tx: Transaction, capacity: Capacity): void {
  const { mostWorkers, otherWorkers } = capacity;
  for (const step of queuedSteps(tx.task)) {
    const reason = roleOf(tx.playbook, step)?.skip?.(tx.task);
    if (reason) endStep(tx, step, 'completed', `Skipped: ${reason}.`);
  }
  for (const step of queuedSteps(tx.task)) {
    const busy = [...otherWorkers, ...busyWorkers(tx.task)];
    if (busy.length >= mostWorkers) return;
    const earlier = conversationToContinue(tx.task, step);
    const directory = earlier?.directory ?? folderFor(tx, step, capacity);
    if (earlier?.inTurn || !isFreeFor(tx.task, step, directory, busy)) continue;
    if (roleOf(tx.playbook, step)?.verifies && awaitsChecks(tx)) continue;
    // Urgent news goes first, because it could not reach the coordinator during its own step.
    if (step.byCoordinator && (!earlier || tx.task.news.some(({ urgent }) => urgent))) continue;
    const lane = laneAt(tx.task, directory);
    if (lane) enterLane(tx, lane, step);
    startStep(tx, step, earlier?.ref ?? planWorker(tx, step, directory));
  }
}

/** Whether a step can start now in the task's own folder. */
export function hasRoomFor(task: Task, step: Step, workforce: Workforce): boolean {
  const busy = [...workforce.otherWorkers, ...busyWorkers(task)];
  return busy.length < workforce.mostWorkers && isFreeFor(task, step, task.directory, busy);
}

/** Lanes are merged into the task's own worktree, so nobody writes there while they work. */
function isFreeFor(task: Task, step: Step, directory: string, busy: Conversation[]): boolean {
  const hasWriter = (place: string): boolean =>
    busy.some((worker) => !worker.readOnly && worker.directory === place);
  const lane = laneAt(task, directory);
  if (!lane && !step.writes) return true;
  if (!lane && directory !== task.directory) return !hasWriter(directory);
  if (hasWriter(task.directory)) return false;
  return lane ? mayEnter(lane, step) : !hasBusyLane(task);
}

function folderFor(tx: Transaction, step: Step, capacity: Capacity): string {
  if (capacity.mostWorkers > 1 && needsLane(tx, step))
    return freeLaneFor(tx, step, (id) => capacity.worktreeFolder(id));
  const kind = roleOf(tx.playbook, step)?.worktree;
  const known = tx.task.worktrees.find((each) => each.purpose.step === step.key);
  if (!kind || known) return (known ?? tx.task).directory;
  const id = tx.newId();
  const directory = capacity.worktreeFolder(id);
  const worktree = plannedWorktree(id, directory, {
    kind: kind === 'throwaway' ? 'experiment' : 'candidate',
    step: step.key,
  });
  tx.emit({ type: 'worktree-changed', worktree });
  return directory;
}

function conversationToContinue(task: Task, step: Step): Conversation | undefined {
  const earlier = findStep(task, step.continues);
  const ref = step.byCoordinator
    ? coordinatorOf(task)?.ref
    : (step.conversation ?? (earlier?.byCoordinator ? undefined : earlier?.conversation));
  const conversation =
    ref !== undefined && wasEverReached(task, ref) ? conversationOf(task, ref) : undefined;
  return conversation?.gone ? undefined : conversation;
}

function planWorker(tx: Transaction, step: Step, directory: string): string {
  const ref = tx.newId();
  const parent = tx.task.setup.delegation === 'subagents' ? coordinatorOf(tx.task)?.ref : undefined;
  const profile = profileFor(tx.task, step.role);
  tx.emit({
    type: 'conversation-planned',
    conversation: { ref, kind: 'worker', directory, parent, profile, readOnly: !step.writes },
  });
  return ref;
}

function startStep(tx: Transaction, step: Step, ref: string): void {
  const { followUp, key } = step;
  const knowsAssignment =
    step.conversation === ref && step.continues === undefined && !step.byCoordinator;
  const closing = roleOf(tx.playbook, step)?.verifies && foreseeClosing(tx).closing;
  const checkChanges = closing && unexaminedAmong(tx, closing.checkChanges ?? []);
  const triesGoal =
    closing && (step.byEngine ?? (closing.proof?.kind ?? 'reviewed') === 'reviewed');
  const text = paragraphs(
    knowsAssignment && followUp ? followUp.text : assignment(tx, step),
    checkChanges && checkResultsSection(tx.task),
    checkChanges && checkChangesSection(checkChanges),
    triesGoal && tryGoalSection,
    // A pause may have come between a message and its worker.
    ...takeUnread(tx, step).map(messageToWorker),
  );
  tx.emit({
    type: 'step-started',
    key,
    conversation: ref,
    shown: checkChanges?.flatMap((change) => [change.key, ...(change.gist ? [change.gist] : [])]),
    triesGoal: triesGoal || undefined,
  });
  const attachments = tx.task.attachments.filter(
    ({ name }) => step.attachments?.includes(name) ?? true,
  );
  tx.send(ref, text, {
    action: followUp?.byUser ? 'answer' : undefined,
    attachments,
    ofStep: true,
  });
}

function wakeCoordinator(tx: Transaction): void {
  const { task } = tx;
  const coordinator = coordinatorOf(task);
  if (!coordinator || coordinator.inTurn || awaitsChecks(tx)) return;
  const workLeft = hasWorkLeftToRun(task);
  const waitsForUser = openDecisions(task).length > 0;
  if (task.news.length) {
    // News of steps that went well waits until the coordinator has something to do.
    if ((!workLeft && !waitsForUser) || task.news.some(({ urgent }) => urgent))
      tellCoordinator(tx, prompts.whatNow(tx));
    return;
  }
  if (workLeft || waitsForUser || coordinator.ending !== 'answered') return;
  // Wait for a retired step's worker to end, since it may still hold up the closing.
  if (busyWorkers(task).length && task.retryCounts.nudges > 0) return;
  if (task.retryCounts.nudges < mostNudges) {
    tx.setRetryCounts({ nudges: task.retryCounts.nudges + 1 });
    tellCoordinator(tx, prompts.nudge(tx));
    return;
  }
  raiseEngineDecision(tx, 'stall', [
    'The coordinator was told twice to continue, and neither changed the plan nor closed the task. Nothing has been verified.',
    ...task.steps
      .filter((step) => !isDone(step))
      .map(({ title }) => `The step "${title}" is not done.`),
  ]);
}
