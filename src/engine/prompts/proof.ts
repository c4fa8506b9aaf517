// What the models are told about showing a change with a test.

import { bullets, listed, paragraphs, sentences } from '../base/prose';
import type { Testing } from '../evidence/proof/testing';
import { type ChangedPart, placeOf, type WhyUntested } from '../model/proof';
import { usersChecks } from '../model/queries';
import type { Task } from '../model/task';

type Untested = Extract<Testing, { kind: 'untested' }>;

const problems: Record<WhyUntested, string> = {
  'no-test': 'No test fails without the change, so nothing shows that it works.',
  'passes-either-way': "The task's tests pass without the change too, so they do not show it.",
  'fails-either-way':
    "In a separate worktree, the task's tests fail both with and without the change, so they do not show it.",
  flaky: 'The test that failed without the change is flaky, so it does not show it.',
  'not-in-checks':
    "A test fails without the change, but the project's checks do not run that test.",
  silenced:
    'A check went from failing to passing, but the task also added a comment that silences it.',
  'not-seen-to-fail': 'No test was seen to fail before the change and pass after it.',
  'no-worktree': "The task's tests could not be run without the change.",
};

const writeOne =
  "Turn the goal's own example into a test, among the project's tests, that fails on the old code.";
const seeItFail =
  'Run your test bare on the old code and see it fail, then with the change and see it pass. If the change is made already, undo it by editing for that one run.';

const remedies: Record<WhyUntested, string> = {
  'no-test': writeOne,
  'passes-either-way': `${writeOne} If yours does that already, then the change is in code that it never runs, or it checks other code, such as a server that was running or an installed copy.`,
  'fails-either-way': 'Make the test depend only on files of the project.',
  flaky: 'Make it give the same result each time, or add another that does.',
  'not-in-checks': 'Name and place its file as the other tests are.',
  silenced: `Fix what it reports without silencing anything. ${writeOne}`,
  'not-seen-to-fail': `${writeOne} ${seeItFail}`,
  'no-worktree': seeItFail,
};

/** For the user and the model alike. */
export function untestedProblem({ why, detail }: Untested): string {
  return sentences(problems[why], detail);
}

export function untestedRemedy({ why }: Untested, { steps }: Task): string {
  const who = steps.length > 0 ? 'In a step that writes: ' : '';
  return `${who}${remedies[why]} Only if no test can show the change, as with a refactoring, a style or a build setting, close with untested and the reason.`;
}

/** The last line of `taskwright_check`, and what a coordinator is told before it closes. */
export function testingLine(testing: Testing): string | undefined {
  if (testing.kind === 'untested')
    return `NOT TESTED YET. ${untestedProblem(testing)} ${remedies[testing.why]} If no test can show the change, say why when you end your step.`;
  if (testing.kind !== 'tested') return undefined;
  const { failures, check } = testing.showing;
  return `The change is tested: ${
    listed(
      failures.map(({ name }) => name),
      3,
    ) || check
  } fails without it, and passes with it.`;
}

/** For whoever writes. */
export function testRule(task: Task): string {
  const how =
    usersChecks(task).length > 0
      ? 'Taskwright runs them on the old code for you. Only a test inside a source file, as in Rust, must you see fail first.'
      : 'Write the test first, run it bare and see it fail, and only then change the code.';
  return `Changed code needs a test that fails without the change. Unless one fails already, add the goal's examples to the project's tests. ${how}`;
}

export function tryTheGoal(summary: string, reason: string): string {
  return paragraphs(
    'Find out whether the finished work meets the goal.',
    `The coordinator says what was done:\n${summary}`,
    `And why it has no test:\n${reason}`,
  );
}

/** For any verifier of a change that no test shows. */
export const tryGoalSection = `## No test shows this change

The checks would pass without it too, so they say nothing about the goal. Try the goal yourself: run the changed code on the goal's own examples, with a one-line script if need be. For a refactoring, compare its behaviour with that of the old code, which taskwright_check gives you with startingFiles: true. Where nothing can be run, read the change against each thing that the goal asks. Report "completed" only if you saw that the goal is met, and say what you tried and what you saw.`;

export function startingFilesOffer({ startingFiles }: Task): string {
  return startingFiles
    ? `The files that the task began with are in ${startingFiles.address}. To run a command on them, give that as the shell tool's workdir. Change nothing there. A check that fails there in the same way is a known failure.`
    : 'To see whether it failed before the task, call taskwright_check with startingFiles: true.';
}

/** The note of the round that Add Tests for These opens. It is shown as the user's. */
export function addTestsNote(parts: ChangedPart[]): string {
  return `No test fails when these parts of the change are taken out. Add a test for each. If the goal does not need one of them, remove it instead, and if no test can show it, say why.\n\n${bullets(parts.map(placeOf))}`;
}
