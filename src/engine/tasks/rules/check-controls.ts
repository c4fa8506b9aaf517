// What the user does about a task's checks.

import { isEqual } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { checkText, isUsers } from '../../evidence/checks';
import { evidenceOf, hasCheck, latestRunOf, nameIn, sameCheck } from '../../evidence/evidence';
import { waiverFor } from '../../evidence/known-failures';
import { vanishedTests } from '../../evidence/runs';
import type { Check, CheckName } from '../../model/evidence';
import { engineDecision, openDecisions, usersChecks } from '../../model/queries';
import type { RepositoryConfig } from '../../model/settings';
import type { Decision, Setup } from '../../model/task';
import * as prompts from '../../prompts/coordinator';
import { goOnAfter } from '../../prompts/worker';
import { requireAllowed } from './allowed';
import { tellCoordinator } from './coordinator';
import { withdrawDecisions } from './decisions';
import type { Transaction } from './transaction';

/** What the project's own files say when a task starts. */
export interface ProjectFacts {
  testCommand?: string;
  /** Given for a task that was created before its folder was trusted. */
  config?: RepositoryConfig;
}

export function planChecks(tx: Transaction, { testCommand, config }: ProjectFacts): void {
  const { setup } = tx.task;
  if (config) {
    const requiredChecks = [...new Set([...setup.requiredChecks, ...config.requiredChecks])];
    tx.emit({
      type: 'checks-changed',
      checks: setup.checks ?? config.checks,
      requiredChecks,
      by: 'config',
    });
    if (config.sandbox) tx.emit({ type: 'sandbox-configured', terms: config.sandbox });
    if (config.worktree) tx.emit({ type: 'set-up-configured', worktree: config.worktree });
  }
  if (testCommand) tx.emit({ type: 'test-command-found', command: testCommand });
}

export function waiveFailures(tx: Transaction, decision: Decision): void {
  const { checks = [] } = decision;
  for (const check of checks) {
    const run = latestRunOf(tx.task, check);
    if (!run) continue;
    const evidence = evidenceOf(tx.task);
    const vanished = vanishedTests(run, evidence.baselineOf(check), evidence.alterations);
    tx.emit({ type: 'failure-waived', waiver: waiverFor(check, run, vanished) });
  }
  judgeAgain(tx, decision, prompts.waived(checks));
}

export function changeChecks(
  tx: Transaction,
  wanted: Pick<Setup, 'checks' | 'requiredChecks'>,
): void {
  requireAllowed(tx.task, 'change-checks');
  const { checks, requiredChecks } = wanted;
  const { setup } = tx.task;
  if (isEqual([checks, requiredChecks], [setup.checks, setup.requiredChecks])) return;
  tx.emit({ type: 'checks-changed', checks, requiredChecks, by: 'user' });
  if (tx.task.phase.kind === 'prepared') return;

  const news = prompts.checksChanged(tx.task);
  const left = usersChecks(tx.task).map((text) => nameIn(tx.task.directory, text));
  const isGone = (check: Check): boolean => isUsers(check) && !hasCheck(left, check);
  const decision = openDecisions(tx.task).find((each) => each.checks?.some(isGone));
  if (decision) withdrawDecisions(tx, (each) => each === decision);
  if (decision && tx.task.phase.kind === 'working') judgeAgain(tx, decision, news);
  else tx.addNews(news, false);
}

/** Replaces one check with another. A required check stays required. */
export function correctCheck(tx: Transaction, from: CheckName, to: string): void {
  const { setup, directory } = tx.task;
  const isCorrected = (text: string): boolean => sameCheck(nameIn(directory, text), from);
  if (!usersChecks(tx.task).some(isCorrected))
    throw new Refusal('not-found', `You have set no check "${checkText(from)}" for this task.`);
  const corrected = (texts: string[]): string[] => [
    ...new Set(texts.map((text) => (isCorrected(text) ? to : text))),
  ];
  changeChecks(tx, {
    checks: setup.checks && corrected(setup.checks),
    requiredChecks: corrected(setup.requiredChecks),
  });
}

/** If only the user's answer held up a request for Ready, it is judged again with no model. */
export function judgeAgain(tx: Transaction, { claim, asker }: Decision, news: string): void {
  tx.setRetryCounts({ refusals: 0, fewestGaps: undefined, nudges: 0 });
  if (asker.kind === 'step') {
    tx.addNews(news, false);
    const followUp = { text: goOnAfter(news), byUser: true };
    return tx.emit({ type: 'step-reopened', key: asker.key, followUp });
  }
  // Anything else that is urgent, such as a new goal, has outdated the request.
  const stands = claim && !tx.task.news.some(({ urgent }) => urgent);
  tx.addNews(news, !stands);
  if (stands && tx.task.phase.kind === 'working')
    tx.emit({
      type: 'phase-changed',
      phase: { kind: 'checking', call: tx.newId(), claim, again: true },
    });
  else if (!engineDecision(tx.task)) tellCoordinator(tx, '', { action: 'answer' });
}
