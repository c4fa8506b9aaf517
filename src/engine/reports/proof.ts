// What shows a result, and what does not, for a reviewer.

import { uniq } from 'lodash-es';
import { bullets, count, listed, paragraphs, sentences, shorten } from '../base/prose';
import { checkText, isUsers } from '../evidence/checks';
import { kindOf } from '../evidence/commands';
import { posixOf } from '../evidence/powershell';
import { summaryText } from '../evidence/runs';
import type { Check } from '../model/evidence';
import { type ChangedPart, placeOf, type Proof, type Showing } from '../model/proof';
import { findStep, isAcceptedWithBlockers, resultOf } from '../model/queries';
import type { Task } from '../model/task';
import { proofOf } from '../results/state/proof';
import { closingOf } from '../results/state/rounds';
import { candidates } from '../results/state/worktrees';
import type { Linking } from './checks';
import { code, plain, quoted, withCodeSpans } from './markdown';

export const noTestShows = 'No test shows this change';

export const noCodeChanged = 'No code changed, so there was no control run.';

const mostShown = 3;

/** How the change is shown, and then how the checks ended on the final files. */
export function proofParagraph(proof: Proof, checks: Check[], linking: Linking = {}): string {
  return sentences(
    proof.kind === 'tested' && showingText(proof.showing, linking),
    ...checks
      .filter(({ status }) => status === 'passed' || status === 'known')
      .slice(0, 5)
      .map(runText),
  );
}

/** The proof of a Ready task in a few sentences, for a list of many tasks. */
export function proofSummary(task: Task): string {
  if (task.phase.kind !== 'ready') return '';
  if (isAcceptedWithBlockers(task))
    return 'You accepted the result with open blockers, so it is not proven.';
  if (candidates(task).length > 0)
    return 'The task has several results, and each has its own checks.';
  const proof = proofOf(task);
  return sentences(
    proof.kind === 'reviewed' && `${noTestShows}, so a fresh verifier tried the goal.`,
    proof.kind === 'none' && proof.isUnproven && `${noTestShows}, and no verifier has tried it.`,
    task.closing?.proof?.kind === 'none' && !task.closing.proof.isUnproven && noCodeChanged,
    proofParagraph(proof, closingOf(task)?.checks ?? []),
  );
}

export function showingText(
  { check, run, kind, failures, count: all }: Showing,
  { linked }: Linking = {},
): string {
  const without =
    linked && run !== undefined ? `[without this change](#output-${run})` : 'without this change';
  const how = (failure?: string): string => (failure ? ` (${withCodeSpans(failure)})` : '');
  const shown = failures.slice(0, mostShown);
  const more = all - shown.length;
  const names = listed(shown.map(({ name }) => code(name))) + (more > 0 ? ` and ${more} more` : '');
  switch (kind) {
    case 'tests':
      return sentences(
        ...shown.map(
          ({ name, failure }) =>
            `${code(name)} fails ${without}${how(failure)} and passes with it.`,
        ),
        more > 0 && `So ${more > 1 ? 'do' : 'does'} ${count(more, 'more test')}.`,
      );
    case 'unloaded':
      return `The tests in ${names} do not load ${without}${how(shown[0]?.failure)}, and pass with it.`;
    case 'findings':
      return `${code(check)} reports ${count(all, 'finding')} ${without} (${names}) and passes with it.`;
    case 'check':
      return `${code(check)} fails ${without} and passes with it.`;
  }
}

function runText(check: Check): string {
  const { status, latest } = check;
  const who = isUsers(check) ? 'Taskwright ran' : 'Taskwright saw a model run';
  const passed = latest?.tests?.passed;
  const tests = passed ? `${count(passed, 'test')} ${passed > 1 ? 'pass' : 'passes'}` : 'it passes';
  return `${who} ${code(checkText(check))}: ${status === 'known' && latest ? `${summaryText(latest)}, with no new failure` : tests}.`;
}

export function partsLine(parts: ChangedPart[]): string | false {
  const needed = parts.filter(({ isNeeded }) => isNeeded).length;
  const untried = parts.filter(({ isNeeded }) => isNeeded === undefined).length;
  const rest = untried > 0 ? ` There was no time to try ${untried} of them.` : '';
  return (
    parts.length > 0 && `Tests need ${needed} of ${count(parts.length, 'changed part')}.${rest}`
  );
}

/** What a reviewer must judge for themselves. */
export function notProven(task: Task, proof: Proof, checks: Check[], parts: ChangedPart[]): string {
  const unneeded = parts.filter(({ isNeeded }) => isNeeded === false);
  const flaky = uniq(checks.flatMap((check) => check.flaky ?? []));
  const points = [
    proof.kind === 'none' && proof.isUnproven && `${noTestShows}, and no verifier has tried it.`,
    proof.kind === 'tested' &&
      proof.showing.kind === 'unloaded' &&
      'The tests were never seen to fail on their own assertions, since they need the new code to load.',
    unneeded.length > 0 &&
      `No test fails when ${unneeded.length > 1 ? 'these parts are' : 'this part is'} taken out: ${listed(
        unneeded.map((part) => code(placeOf(part))),
        20,
      )}.`,
    flaky.length > 0 &&
      `These tests are flaky, so they prove nothing: ${listed(flaky.map(code), 10)}.`,
  ].filter((point) => point !== false && point !== undefined);
  return paragraphs(proof.kind === 'reviewed' && reviewText(task, proof), bullets(points));
}

function reviewText(
  task: Task,
  { reason, verifier }: Extract<Proof, { kind: 'reviewed' }>,
): string {
  const step = findStep(task, verifier);
  const ran = uniq(
    task.commands
      .filter((run) => run.step === verifier && run.conversation && kindOf(posixOf(run)) !== 'look')
      .map(({ command }) => code(shorten(command, 100))),
  );
  const tried = ran.length > 0 ? `It ran ${listed(ran, 3)}` : 'It ran no code';
  return paragraphs(
    `No test fails without this change. The coordinator's reason: ${plain(reason)}`,
    `A fresh verifier was told to try the goal itself. ${tried}, and says:`,
    quoted((step && resultOf(step)?.summary) ?? ''),
  );
}
