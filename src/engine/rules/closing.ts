import { Refusal } from '../base/errors';
import { bullets } from '../base/prose';
import { checkText, exitText, maskedProblems } from '../evidence/checks';
import { checkNameOf, evidenceOf, sameCheck } from '../evidence/evidence';
import type { CheckName, Command, Evidence, FolderState } from '../model/evidence';
import type { TaskWithPlaybook } from '../model/playbook';
import { coordinatorOf, hasWorkLeftToRun, openDecisions, resultOf } from '../model/queries';
import type { ToolReply } from '../model/runtime';
import type { Closing, Conversation, Task } from '../model/task';
import type { ToolArguments } from '../prompts/tools';
import { raiseEngineDecision, raiseModelDecision, reviseClosing } from './decisions';
import { assessClosing, type Gap, objectionsIn } from './ready';
import type { Transaction } from './transaction';

const mostRefusals = 3;

/** With "ready" there is no reply yet: the call waits until `conclude` gives one. */
export function finish(
  tx: Transaction,
  coordinator: Conversation,
  { id, args }: { id: string; args: ToolArguments<'taskwright_finish'> },
  folderState: FolderState,
): ToolReply | undefined {
  const { summary, next, risk, checks = [] } = args;
  const claim = { summary, next, risk, checks };
  const waiting = openDecisions(tx.task).find(({ asker }) => asker.kind === 'coordinator');
  if (waiting) {
    throw new Refusal(
      'not-allowed',
      `The user has not answered "${waiting.question}". Only they can, in the editor. End your turn; you are woken with the answer.`,
    );
  }
  if (args.briefing) tx.emit({ type: 'briefed', briefing: args.briefing });
  if (args.outcome === 'ready') {
    tx.emit({ type: 'phase-changed', phase: { kind: 'checking', call: id, claim } });
    return undefined;
  }
  const masked = maskedProblems(checks);
  if (masked.length) throw new Refusal('invalid', `The question was not sent:\n${bullets(masked)}`);
  raiseModelDecision(tx, { kind: 'coordinator' }, summary, args.decision);
  tx.emit({
    type: 'closing-assessed',
    closing: assessClosing(tx, claim, folderState).closing,
  });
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
  const failures = gaps
    .filter(({ kind }) => kind === 'failed')
    .flatMap(({ subject }) => subject ?? []);
  // Asking while workers run is only early, and the user's own edits are nobody's fault.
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
    if (spent || tx.task.retryCounts.refusals >= mostRefusals) return handOver(tx, problems);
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

/** One correction, and a second only for a blocker that the first did not fix. */
function mayCorrect(task: Task, failures: string[]): boolean {
  const [first, second] = task.retryCounts.corrections;
  return !first || (!second && failures.some((failure) => first.includes(failure)));
}

/**
 * Called when the coordinator asks for more writing. That is a correction if its verification has
 * failed, whether or not it asked for Ready. Returns the refusal when no correction is left.
 */
export function admitCorrection(tx: Transaction): ToolReply | undefined {
  const failures = failedVerification(tx);
  if (failures.size === 0) return undefined;
  const subjects = [...failures.keys()];
  if (!mayCorrect(tx.task, subjects)) {
    reviseClosing(tx);
    return handOver(tx, [...failures.values()]);
  }
  tx.setRetryCounts({
    corrections: [...tx.task.retryCounts.corrections, subjects],
    refusals: 0,
    fewestGaps: undefined,
  });
  return undefined;
}

function handOver(tx: Transaction, blockers: string[]): ToolReply {
  raiseEngineDecision(tx, 'blockers', blockers);
  return {
    ok: false,
    text: `The task is not Ready:\n${bullets(blockers)}\n\nThe user now decides how it goes on. Do nothing more, and end your turn.`,
  };
}

/** What has failed since the last writing step began, as a sentence by subject. */
function failedVerification({ task, playbook }: TaskWithPlaybook): Map<string, string> {
  const failures = new Map<string, string>();
  const lastWrite = Math.max(
    0,
    ...task.steps.filter(({ writes }) => writes).map(({ startedAt = 0 }) => startedAt),
  );
  if (lastWrite === 0 || hasWorkLeftToRun(task)) return failures;

  const evidence = evidenceOf(task);
  const coordinator = coordinatorOf(task)?.ref;
  const closingChecks = task.closing?.checks ?? [];
  const failedSteps = task.steps.flatMap((step) => {
    const result = resultOf(step);
    return result?.outcome === 'failed' ? result.checks : [];
  });
  const heldAgainst = [...closingChecks, ...failedSteps].filter(
    ({ status }) => status === 'failed',
  );
  const known = [...evidence.reported, ...evidence.required, ...closingChecks];
  for (const check of [...known, ...unnamedChecks(evidence, coordinator)]) {
    const last = evidence.lastRunOf(check);
    if (!last || !hasFailed(last) || last.startedAt < lastWrite) continue;
    // A worker's failing run may be a test that it wrote first, on purpose.
    const verifying = !last.conversation || last.conversation === coordinator;
    if (verifying || heldAgainst.some((each) => sameCheck(each, check))) {
      failures.set(
        checkText(check),
        `The check \`${checkText(check)}\` failed (${exitText(last)}).`,
      );
    }
  }
  for (const { at, problem } of objectionsIn({ task, playbook })) {
    if (at >= lastWrite) failures.set('verifier', problem);
  }
  return failures;
}

/** A command that a pause or a restart cut has not passed, but there is nothing to correct. */
function hasFailed({ exit }: Command): boolean {
  return exit !== 0 && exit !== 'denied' && exit !== 'interrupted';
}

/** What fails for the coordinator after one change and again after the next is a check in all but name. */
function unnamedChecks(evidence: Evidence, coordinator: string | undefined): CheckName[] {
  return evidence.commands
    .filter((run) => run.conversation === coordinator && hasFailed(run))
    .filter((run) => {
      const last = evidence.lastRunOf(checkNameOf(run));
      return (
        evidence.changedBetween(0, run.startedAt).length > 0 &&
        evidence.changedBetween(run.startedAt, last?.startedAt).length > 0
      );
    })
    .map(checkNameOf);
}
