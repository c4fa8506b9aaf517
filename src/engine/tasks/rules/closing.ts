import { Refusal } from '../../base/errors';
import { bullets } from '../../base/prose';
import { describeHeadMove, needsDecision } from '../../evidence/head-moves';
import type { FolderState } from '../../model/evidence';
import {
  coordinatorOf,
  engineDecision,
  hasWorkLeftToRun,
  openDecisions,
} from '../../model/queries';
import type { ToolReply } from '../../model/runtime';
import type { Claim, Closing, Conversation } from '../../model/task';
import { spokenMeanwhile } from '../../prompts/coordinator';
import type { ToolArguments } from '../../prompts/tools';
import { decisionDeclined } from '../../prompts/unattended';
import { beginArrival } from '../../results/rules/arrival';
import { isQuiet } from '../../results/rules/review';
import { failingIn, type Gap } from './check-gaps';
import { takeUnheardUserMessages, tellCoordinator } from './coordinator';
import { failedVerification, mayCorrect } from './corrections';
import {
  askAboutDestruction,
  type DecisionContext,
  questionConcernsCheck,
  raiseEngineDecision,
  reviseClosing,
} from './decisions';
import { startGoalVerifier } from './goal-verifier';
import { passOnQuestion } from './model-questions';
import { assessClosing } from './ready';
import type { Transaction } from './transaction';

const mostRefusals = 3;

/** With "ready" there is no reply yet: the call waits until `conclude` gives one. */
export function finish(
  tx: Transaction,
  coordinator: Conversation,
  { id, args }: { id: string; args: ToolArguments<'taskwright_finish'> },
  folderState: FolderState,
): ToolReply | undefined {
  const { summary, next, risk, checks = [], comments, foundNothing } = args;
  const untested = args.untested || undefined;
  const subject = args.subject?.trim().split('\n', 1)[0] || undefined;
  const claim = { summary, next, risk, checks, comments, foundNothing, untested, subject };
  const waiting = openDecisions(tx.task).find(({ asker }) => asker.kind === 'coordinator');
  if (waiting) {
    throw new Refusal(
      'not-allowed',
      `The user has not answered "${waiting.question}". Only they can, in the editor. End your turn; you are woken with the answer.`,
    );
  }
  if (args.briefing) tx.emit({ type: 'briefed', briefing: args.briefing });
  if (args.outcome === 'ready') {
    const unheard = takeUnheardUserMessages(tx);
    if (unheard.length > 0) return { ok: false, text: spokenMeanwhile(unheard) };
    if (tx.task.destroyed.length > 0) {
      askAboutDestruction(tx);
      return {
        ok: false,
        text: 'The task removed uncommitted work of the user, who now decides about that. End your turn.',
      };
    }
    tx.emit({ type: 'phase-changed', phase: { kind: 'checking', call: id, claim } });
    return undefined;
  }
  const { closing, gaps } = assessClosing(tx, claim, folderState);
  const failing = failingIn(gaps).filter(({ command }) =>
    questionConcernsCheck(tx.task, args, command),
  );
  if (!passOnQuestion(tx, { kind: 'coordinator' }, args, failing))
    return { ok: false, text: decisionDeclined };
  tx.emit({ type: 'closing-assessed', closing });
  tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return {
    ok: true,
    text: 'The user has your question. End your turn; you are woken with the answer.',
  };
}

/** Ends Checking: the task becomes Ready, goes back to the coordinator, or goes to the user. */
export function conclude(tx: Transaction, call: string, folderState: FolderState): void {
  const { phase, closing: earlier } = tx.task;
  if (phase.kind !== 'checking' || phase.call !== call) return;
  const { closing, gaps } = assessClosing(tx, phase.claim, folderState);
  tx.emit({ type: 'closing-assessed', closing });
  const isReady = gaps.length === 0 && !needsDecision(tx.task.headMove);
  tx.emit({
    type: 'phase-changed',
    phase: isReady ? { kind: 'ready', accepted: [] } : { kind: 'working' },
  });
  // The engine runs the user's checks and starts its own verifier, so the model is not asked to supply them.
  const theirs = gaps.filter(({ kind }) => kind !== 'unrun' && kind !== 'untried');
  const attempt = { earlier, claim: phase.claim };
  const reply = isReady
    ? grantReady(tx)
    : (askAboutHarm(tx, folderState, attempt) ??
      verifyGoal(tx, gaps, phase) ??
      refuseReady(tx, theirs.length ? theirs : gaps, attempt));
  if (!phase.again) tx.emit({ type: 'call-answered', call, reply });
  else if (!reply.ok && !engineDecision(tx.task)) tellCoordinator(tx, reply.text);
}

/** Where only a verifier is lacking for a change that no test shows, the engine starts one. */
function verifyGoal(
  tx: Transaction,
  gaps: Gap[],
  { claim, again }: { claim: Claim; again?: true },
): ToolReply | undefined {
  const { closing, steps } = tx.task;
  // If its own verifier has just proved too little, starting another could go on for ever.
  const hasJustTried = again && steps.at(-1)?.byEngine;
  if (!closing?.untested || hasJustTried || gaps.some(({ kind }) => kind !== 'untried'))
    return undefined;
  startGoalVerifier(tx, claim, closing.untested);
  return {
    ok: true,
    text: 'No test shows the change, so Taskwright has started a verifier. If that passes, the task is Ready. End your turn.',
  };
}

/** The user decides about a move of their branch, and about deletions that the model was told of and has kept. */
function askAboutHarm(
  tx: Transaction,
  { deleted = [] }: FolderState,
  { earlier, claim }: { earlier?: Closing; claim: Claim },
): ToolReply | undefined {
  const { headMove } = tx.task;
  const wasTold =
    deleted.length > 0 && deleted.every(({ path }) => earlier?.deleted?.includes(path));
  if (hasWorkLeftToRun(tx.task)) return undefined;
  if (headMove && needsDecision(headMove)) {
    raiseEngineDecision(tx, 'head', describeHeadMove(headMove), { claim });
  } else if (wasTold) {
    const destroyed = deleted.map(({ path, from, to }) => ({ path, from, to }));
    tx.emit({ type: 'destruction-changed', destroyed });
    askAboutDestruction(tx, { claim, deleted });
  } else return undefined;
  return {
    ok: false,
    text: "The task is not Ready: it moved the user's branch or deleted their uncommitted work, and they now decide about that. End your turn.",
  };
}

/** Ends Checking when the engine could not look at the files at all. */
export function concludeWithoutProof(tx: Transaction, call: string, cause: string): void {
  const { phase } = tx.task;
  if (phase.kind !== 'checking' || phase.call !== call) return;
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  tx.emit({
    type: 'call-answered',
    call,
    reply: askUserAboutBlockers(tx, [`No proof is available: ${cause}`]),
  });
}

function grantReady(tx: Transaction): ToolReply {
  const coordinator = coordinatorOf(tx.task);
  tx.emit({ type: 'review-changed', review: isQuiet(tx.task) ? 'done' : 'due' });
  beginArrival(tx);
  if (coordinator?.inTurn) tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return { ok: true, text: 'The task is Ready, and the user has the report. End your turn.' };
}

function refuseReady(
  tx: Transaction,
  gaps: Gap[],
  { earlier, claim }: { earlier?: Closing; claim: Claim },
): ToolReply {
  const ask = (): ToolReply =>
    askUserAboutBlockers(
      tx,
      gaps.map(({ problem }) => problem),
      { checks: failingIn(gaps), claim },
    );
  const failures = gaps
    .filter(({ kind }) => kind === 'failed')
    .flatMap(({ subject }) => subject ?? []);
  // A request made while workers run, or spoiled by the user's edits, does not count as a refusal.
  const newlyEdited = earlier?.snapshot !== tx.task.closing?.snapshot;
  const blameless =
    hasWorkLeftToRun(tx.task) || (newlyEdited && gaps.every(({ kind }) => kind === 'user-edit'));
  if (!blameless) {
    const { refusals, fewestGaps = Infinity } = tx.task.retryCounts;
    // A check that fails for the first time is owed its correction, however many refusals came before.
    const failed = (closing?: Closing): boolean =>
      closing?.checks.some(({ status }) => status === 'failed') ?? false;
    const closer = gaps.length < fewestGaps || (failed(tx.task.closing) && !failed(earlier));
    tx.setRetryCounts({
      refusals: closer ? 1 : refusals + 1,
      fewestGaps: Math.min(gaps.length, fewestGaps),
    });
    const spent = failures.length > 0 && !mayCorrect(tx.task, failures);
    const usersToDecide = gaps.some(({ kind }) => kind === 'decision');
    if (spent || usersToDecide || tx.task.retryCounts.refusals >= mostRefusals) return ask();
  }
  const missing = gaps.map(({ problem, remedy }) => `${problem} ${remedy}`);
  return {
    ok: false,
    text:
      `The task is not Ready:\n${bullets(missing)}\n\n` +
      'Deal with each point before you call taskwright_finish again. If you cannot, call it with ' +
      'outcome "needs-decision" and say what stands in the way. Name a failing check in checks, ' +
      'and Taskwright adds the option to accept its failure.',
  };
}

/**
 * Called when the coordinator asks for more writing. That is a correction if its verification has
 * failed, whether or not it asked for Ready. Returns the refusal when no correction is left.
 */
export function admitCorrection(tx: Transaction): ToolReply | undefined {
  const failures = failedVerification(tx);
  if (failures.length === 0) return undefined;
  const subjects = failures.flatMap(({ subject }) => subject ?? []);
  if (!mayCorrect(tx.task, subjects)) {
    reviseClosing(tx);
    return askUserAboutBlockers(
      tx,
      failures.map(({ problem }) => problem),
      { checks: failingIn(failures) },
    );
  }
  tx.setRetryCounts({
    corrections: [...tx.task.retryCounts.corrections, subjects],
    refusals: 0,
    fewestGaps: undefined,
  });
  return undefined;
}

function askUserAboutBlockers(
  tx: Transaction,
  blockers: string[],
  context?: DecisionContext,
): ToolReply {
  raiseEngineDecision(tx, 'blockers', blockers, context);
  return {
    ok: false,
    text: `The task is not Ready:\n${bullets(blockers)}\n\nThe user now decides how it goes on. Do nothing more, and end your turn.`,
  };
}
