import { maskedProblems } from '../../evidence/checks';
import { assessClosing, type Gap } from '../../evidence/closing';
import { handOver, mayCorrect } from '../corrections';
import type { Proof } from '../../evidence/records';
import { bullets } from '../../prose';
import { Refusal } from '../../refusal';
import type { ToolReply } from '../../runtime/runtime';
import { raiseModelDecision } from '../decisions';
import { coordinatorOf, hasWorkLeftToRun, openDecisions } from '../queries';
import type { Closing, Conversation } from '../task';
import type { Transaction } from '../transaction';
import type { ToolArguments } from './schemas';

const mostRefusals = 3;

/** With "ready" there is no reply yet: the call waits until `conclude` gives one. */
export function finish(
  tx: Transaction,
  coordinator: Conversation,
  { id, args }: { id: string; args: ToolArguments<'taskwright_finish'> },
  proof: Proof,
): ToolReply | undefined {
  const { summary, next, risk, checks = [] } = args;
  const claim = { summary, next, risk, checks };
  const waiting = openDecisions(tx.task).find(({ asker }) => asker.kind === 'coordinator');
  if (waiting) {
    throw new Refusal(
      `The user has not answered "${waiting.question}". Only they can, in the editor. End your turn; you are woken with the answer.`,
    );
  }
  if (args.briefing) tx.emit({ type: 'briefed', briefing: args.briefing });
  if (args.outcome === 'ready') {
    tx.emit({ type: 'phase-changed', phase: { kind: 'checking', call: id, claim } });
    return undefined;
  }
  const masked = maskedProblems(checks);
  if (masked.length) throw new Refusal(`The question was not sent:\n${bullets(masked)}`);
  raiseModelDecision(tx, { kind: 'coordinator' }, summary, args.decision);
  tx.emit({ type: 'closing-assessed', closing: assessClosing(tx.task, claim, proof).closing });
  tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return {
    ok: true,
    text: 'The user has your question. End your turn; you are woken with the answer.',
  };
}

/** Ends Checking: the task becomes Ready, goes back to the coordinator, or goes to the user. */
export function conclude(tx: Transaction, call: string, proof: Proof): void {
  const { phase, closing: earlier } = tx.task;
  if (phase.kind !== 'checking' || phase.call !== call) return;
  const { closing, gaps } = assessClosing(tx.task, phase.claim, proof);
  tx.emit({ type: 'closing-assessed', closing });
  tx.emit({
    type: 'phase-changed',
    phase: gaps.length ? { kind: 'working' } : { kind: 'ready', accepted: [] },
  });
  // Required checks run once all else is in order, so until then they are not the model's to supply.
  const theirs = gaps.filter(({ kind }) => kind !== 'required');
  const reply = gaps.length
    ? refuseReady(tx, theirs.length ? theirs : gaps, earlier)
    : grantReady(tx);
  tx.emit({ type: 'call-answered', call, reply });
}

/** Ends Checking when the engine could not look at the files at all. */
export function concludeWithoutProof(tx: Transaction, call: string, cause: string): void {
  const { phase } = tx.task;
  if (phase.kind !== 'checking' || phase.call !== call) return;
  tx.emit({ type: 'phase-changed', phase: { kind: 'working' } });
  tx.emit({
    type: 'call-answered',
    call,
    reply: handOver(tx, [`No proof is available: ${cause}`]),
  });
}

function grantReady(tx: Transaction): ToolReply {
  const coordinator = coordinatorOf(tx.task);
  if (coordinator) tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
  return { ok: true, text: 'The task is Ready, and the user has the report. End your turn.' };
}

function refuseReady(tx: Transaction, gaps: Gap[], earlier: Closing | undefined): ToolReply {
  const problems = gaps.map(({ problem }) => problem);
  const failures = gaps.filter(({ kind }) => kind === 'failed').map(({ subject }) => subject);
  // Asking while workers run is only early, and the user's own edits are nobody's fault.
  const newlyEdited = earlier?.snapshot !== tx.task.closing?.snapshot;
  const blameless =
    hasWorkLeftToRun(tx.task) || (newlyEdited && gaps.every(({ kind }) => kind === 'user-edit'));
  if (!blameless) {
    const { refusals, fewestGaps = Infinity } = tx.task.patience;
    // A check that fails for the first time is owed its correction, however many refusals came before.
    const failed = (closing?: Closing): boolean =>
      closing?.checks.some(({ status }) => status === 'failed') ?? false;
    const closer = gaps.length < fewestGaps || (failed(tx.task.closing) && !failed(earlier));
    tx.setPatience({
      refusals: closer ? 1 : refusals + 1,
      fewestGaps: Math.min(gaps.length, fewestGaps),
    });
    const spent = failures.length > 0 && !mayCorrect(tx.task, failures);
    if (spent || tx.task.patience.refusals >= mostRefusals) return handOver(tx, problems);
  }
  const missing = gaps.map(({ problem, remedy }) => `${problem} ${remedy}`);
  return {
    ok: false,
    text:
      `The task is not Ready:\n${bullets(missing)}\n\n` +
      'Supply all of this before you call taskwright_finish again. If you cannot, call it with ' +
      'outcome "needs-decision" and say what stands in the way.',
  };
}
