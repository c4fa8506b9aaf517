import { Refusal } from '../../../base/errors';
import { bullets, listed, paragraphs } from '../../../base/prose';
import { checkLine } from '../../../evidence/checks';
import type { FolderState } from '../../../model/evidence';
import { roleOf, type TaskWithPlaybook } from '../../../model/playbook';
import {
  conversationOf,
  engineDecision,
  findStep,
  isUnderway,
  ownStepOf,
  resultOf,
  runningStepOf,
  stepOf,
  usersChecks,
} from '../../../model/queries';
import type { ToolReply } from '../../../model/runtime';
import { stepStates } from '../../../model/state';
import type { Conversation, Task } from '../../../model/task';
import { checkDigest } from '../../../prompts/checks';
import { startingFilesOffer } from '../../../prompts/proof';
import { planOutline } from '../../../prompts/sections';
import { type ToolArguments, type ToolName, toolNames, toolSchemas } from '../../../prompts/tools';
import { laneAt } from '../../../results/state/lanes';
import type { Worktree } from '../../../results/state/worktree';
import { finish } from '../closing';
import { questionConcernsCheck } from '../decisions';
import { requestHalt } from '../halts';
import type { Transaction } from '../transaction';
import { parseArguments } from './arguments';
import { changePlan } from './plan';
import { report, reportByClosing } from './report';

export interface Call {
  id: string;
  /** The caller's ref. */
  conversation: string;
  tool: string;
  args: unknown;
  afterFailure?: boolean;
}

const workersTools: ToolName[] = ['taskwright_report', 'taskwright_check', 'taskwright_inspect'];

/** Returns undefined when the reply comes later, in `task.calls`. */
export function answerCall(
  tx: Transaction,
  call: Call,
  folderState: FolderState,
): ToolReply | undefined {
  const { phase, calls } = tx.task;
  if (Object.hasOwn(calls, call.id)) return calls[call.id];
  if (phase.kind === 'checking' && phase.call === call.id) return undefined;
  const reply = run(tx, call, folderState);
  if (reply && tx.events.length) tx.emit({ type: 'call-answered', call: call.id, reply });
  return reply;
}

function run(
  tx: Transaction,
  { id, conversation, tool, args, afterFailure }: Call,
  folderState: FolderState,
): ToolReply | undefined {
  const caller = conversationOf(tx.task, conversation);
  const name = authorise(tx, caller, tool);
  switch (name) {
    case 'taskwright_plan':
      return changePlan(tx, caller, parseArguments(toolSchemas[name], args));
    case 'taskwright_report': {
      const said = parseArguments(toolSchemas[name], args);
      if (afterFailure && said.outcome === 'completed') refuseAfterFailedCall();
      return report(tx, caller, said, folderState);
    }
    case 'taskwright_finish': {
      const said = parseArguments(toolSchemas[name], args);
      if (afterFailure && said.outcome === 'ready') refuseAfterFailedCall();
      return close(tx, caller, { id, args: said }, folderState);
    }
    case 'taskwright_check':
      if (parseArguments(toolSchemas[name], args).startingFiles) return startingFilesReply(tx.task);
      return {
        ok: true,
        ...checkDigest(tx.task, caller.directory, folderState, {
          forReader: caller.kind === 'worker' && caller.readOnly,
        }),
      };
    case 'taskwright_inspect':
      return {
        ok: true,
        text: inspect(tx.task, caller, parseArguments(toolSchemas[name], args).key),
      };
    case 'taskwright_briefing':
      tx.emit({ type: 'briefed', briefing: parseArguments(toolSchemas[name], args) });
      return { ok: true, text: 'The user can see your briefing. It needs no answer.' };
    case 'taskwright_interrupt':
      return interruptStep(tx, parseArguments(toolSchemas[name], args).key);
    case 'taskwright_prepare':
      throw new Error('A follow-up is a task of its own, so the project answers this call.');
  }
}

function startingFilesReply(task: Task): ToolReply {
  return task.startingFiles
    ? { ok: true, text: startingFilesOffer(task) }
    : {
        ok: false,
        text: 'No worktree could be made with the starting files. Only the user can accept that failure.',
      };
}

function refuseAfterFailedCall(): never {
  throw new Refusal(
    'not-allowed',
    'Nothing was recorded, because an earlier call in this reply failed. Read its result, and mend what is wrong. If you expected that failure, send this call again.',
  );
}

function close(
  ...[tx, caller, call, folderState]: Parameters<typeof finish>
): ToolReply | undefined {
  const step = ownStepOf(tx.task);
  if (!step) return finish(tx, caller, call, folderState);
  const reply = reportByClosing(tx, caller, call.args, folderState);
  const goesOn = stepOf(tx.task, step.key).status === 'completed' && !engineDecision(tx.task);
  return goesOn ? finish(tx, caller, call, folderState) : reply;
}

export function authorise(subject: TaskWithPlaybook, caller: Conversation, tool: string): ToolName {
  const { task } = subject;
  const allowed = toolsFor(subject, caller);
  const name = allowed.find((each) => each === tool);
  if (!name) {
    throw new Refusal(
      'not-allowed',
      allowed.length
        ? `That tool is not yours to call. You have: ${allowed.join(', ')}.`
        : 'A subagent has no Taskwright tools. Give your result in your final message.',
    );
  }
  if (name === 'taskwright_inspect') return name;
  if (name === 'taskwright_report' && caller.kind === 'coordinator' && !runningStepOf(task, caller))
    throw new Refusal(
      'not-allowed',
      'You have no step of your own to report on. To close the task, call taskwright_finish.',
    );
  if (!isUnderway(task))
    throw new Refusal(
      'not-allowed',
      `The task is ${task.phase.kind}, so nothing was done. End your turn.`,
    );
  const isForStep = ownStepOf(task) && workersTools.includes(name);
  if (caller.kind === 'coordinator' && engineDecision(task) && !isForStep) {
    throw new Refusal(
      'not-allowed',
      'The task waits for the user to decide how it goes on. End your turn.',
    );
  }
  if (
    task.phase.kind === 'checking' &&
    (name === 'taskwright_plan' || name === 'taskwright_finish')
  ) {
    throw new Refusal(
      'not-allowed',
      'Your earlier taskwright_finish is still being checked. Wait for its result.',
    );
  }
  return name;
}

/** Whether a call can be answered only once the user's checks have run on the files as they are. */
export function needsChecks(
  subject: TaskWithPlaybook,
  { conversation, tool, args }: Call,
): boolean {
  const { task, playbook } = subject;
  const caller = conversationOf(task, conversation);
  const closes = tool === 'taskwright_report' || tool === 'taskwright_finish';
  if (usersChecks(task).length === 0 || (!closes && tool !== 'taskwright_check')) return false;
  if (!isUnderway(task) || !toolsFor(subject, caller).some((name) => name === tool)) return false;
  if (!closes && parseArguments(toolSchemas[tool], args).startingFiles) return false;
  // The user may apply a kept worktree, so its checks must have run.
  if (!closes || roleOf(playbook, findStep(task, caller.step))?.worktree === 'kept') return true;
  // Only a failure that the engine has seen can be offered to the user to accept.
  const said = parseArguments<ToolArguments<typeof tool>>(toolSchemas[tool], args);
  return (
    said.outcome === 'needs-decision' &&
    usersChecks(task).some((command) => questionConcernsCheck(task, said, command))
  );
}

/** The lane whose work must be merged before a call is answered, because the call would complete its step. */
export function laneToMerge(task: Task, call: Call): Worktree | undefined {
  const caller = conversationOf(task, call.conversation);
  const lane = runningStepOf(task, caller) && laneAt(task, caller.directory);
  if (!lane || call.tool !== 'taskwright_report' || call.afterFailure || !isUnderway(task))
    return undefined;
  return parseArguments(toolSchemas[call.tool], call.args).outcome === 'completed'
    ? lane
    : undefined;
}

export function toolsFor(
  { task, playbook }: TaskWithPlaybook,
  conversation: Conversation,
): ToolName[] {
  const { kind, step } = conversation;
  if (kind === 'helper') return [];
  if (roleOf(playbook, findStep(task, step))?.sealed) return ['taskwright_report'];
  if (kind === 'worker') return workersTools;
  // A run would prepare the same follow-up every day.
  const isRun = task.origin?.kind === 'run';
  return toolNames.filter((name) => !isRun || name !== 'taskwright_prepare');
}

function interruptStep(tx: Transaction, key: string): ToolReply {
  const step = findStep(tx.task, key);
  if (!step)
    throw new Refusal('not-found', `There is no step "${key}". taskwright_inspect lists the keys.`);
  if (step.status !== 'retired') {
    throw new Refusal(
      'not-allowed',
      `Only a retired step can be interrupted. Retire "${key}" with taskwright_plan first.`,
    );
  }
  const running = tx.task.conversations.filter(
    ({ kind, step, inTurn }) => kind === 'worker' && step === key && inTurn,
  );
  if (running.length === 0) return { ok: true, text: `Nothing is running for "${key}".` };
  requestHalt(
    tx,
    'engine',
    running.map(({ ref }) => ref),
  );
  return {
    ok: true,
    text: `The worker on "${key}" is being stopped. Its edits so far stay in the folder.`,
  };
}

function inspect(task: Task, caller: Conversation, key: string | undefined): string {
  if (!key) return planOutline(task);
  const step = findStep(task, key);
  if (!step) {
    const keys = listed(
      task.steps.map((each) => each.key),
      40,
    );
    throw new Refusal(
      'not-found',
      `There is no step "${key}". The keys are: ${keys || 'none yet'}.`,
    );
  }
  const result = resultOf(step);
  const mayReadInstructions = caller.kind === 'coordinator' || caller.step === key;
  return paragraphs(
    `Step "${step.key}" (${step.title}) is ${stepStates(task).get(key) ?? step.status}. Role: ${step.role}.`,
    mayReadInstructions && `Instructions:\n${step.instructions}`,
    result && `Result (${result.outcome}):\n${result.summary}`,
    result && bullets(result.checks.map(checkLine)),
    result && bullets(result.risk.map(({ item, reason }) => `Risk: item ${item} (${reason})`)),
    result?.artifact !== undefined && `Artifact:\n${JSON.stringify(result.artifact, null, 1)}`,
  );
}
