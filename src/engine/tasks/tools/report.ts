import { assessChecks, maskedProblems } from '../../evidence/checks';
import type { Proof } from '../../evidence/records';
import { bullets } from '../../prose';
import { Refusal } from '../../refusal';
import type { ToolReply } from '../../runtime/runtime';
import { raiseModelDecision } from '../decisions';
import { findStep } from '../queries';
import { settleStep } from '../steps';
import type { Conversation } from '../task';
import type { Transaction } from '../transaction';
import type { ToolArguments } from './schemas';

export function report(
  tx: Transaction,
  worker: Conversation,
  args: ToolArguments<'taskwright_report'>,
  proof: Proof,
): ToolReply {
  const step = findStep(tx.task, worker.step);
  const late = step?.status === 'retired';
  if (!step || (step.status !== 'running' && !late)) {
    throw new Refusal('Your step already has its result, and it cannot be changed. End your turn.');
  }
  if (proof.running.some(({ conversation }) => conversation === worker.ref)) {
    throw new Refusal(
      'A command of yours is still running. Read its result, then report in a call of its own.',
    );
  }
  const { outcome, summary, checks = [], risk = [], artifact } = args;
  const masked = maskedProblems(checks);
  if (masked.length) throw new Refusal(`The report was not recorded:\n${bullets(masked)}`);

  if (outcome === 'needs-decision' && !late) {
    raiseModelDecision(tx, { kind: 'step', key: step.key }, summary, args.decision);
  }
  const assessed = assessChecks(tx.task, checks, proof, worker.directory);
  const { snapshot } = proof;
  settleStep(tx, step, { outcome, summary, checks: assessed, risk, artifact, snapshot, late });
  tx.emit({ type: 'conversation-finished', ref: worker.ref });
  return {
    ok: true,
    text: late
      ? 'Your step was retired meanwhile. The report is kept as history. End your turn.'
      : 'Your report is recorded. End your turn.',
  };
}
