export const guidance = `Fix a bug on evidence. Taskwright lays out the steps, with these roles:

1. "diagnostician": reproduces the bug and confirms its cause.
2. "implementer", after it: adds a regression test, then fixes the bug.
3. "standards-reviewer" and "request-reviewer", both after the implementer and not after each other.
4. "resolver", after both reviewers: deals with their findings in the implementer's conversation. Taskwright skips it when there are none.
5. "validator", after the resolver: runs the project's own checks. It counts as the verifier.

If the validator finds a new failure, retire it and add the roles from the implementer on again, under new keys. Each worker is told its duty, so your instructions need only what is particular to this bug. If the bug cannot be reproduced, ask the user for what is missing.`;

export const diagnose =
  'Find the cause and fix nothing. Run one bare command that shows the bug by exiting with an error, and that will exit 0 once it is fixed: an existing test, or a one-line script. Name it in the artifact only, not under checks. Confirm the cause by observation, and say which other explanations you ruled out. If you cannot reproduce it, report "failed".';

export function implement(hasChecks: boolean): string {
  return hasChecks
    ? 'Add a regression test, and fix the cause with the smallest change that does so. Then call taskwright_check, which also tries your test on the old code, and run the reproducing command exactly as before. Your artifact can then be {}. If there can be no test, say why.'
    : 'First add a regression test, run it bare and see it fail. Then fix the cause with the smallest change that does so. Then run the same test command and the reproducing command exactly as before: both must pass. If there can be no test, say why.';
}

export const implementerDuty = 'Fix the bug at its cause, and guard the fix with a test.';

export const showWithTest =
  'No test has been seen to fail without the fix. Call taskwright_check, and do as it says. If you saw a test fail and then pass in your shell, give its command as regressionTest. If there can be no test, give noTestBecause.';

const review =
  'Judge from the diff and files that you are shown, and read more only where they leave a doubt. Another role looks after the checks. Report only what you can point to. Findings do not fail your step: report "completed", with an empty list if there are none.';

export const reviewStandards = `Review the change against this project's own standards: its conventions, clarity, error handling and tests. Somebody else checks whether it does what was asked. ${review}`;

export const reviewRequest = `Review whether the change does what the goal asks: all of it, at the cause, and nothing more. Somebody else checks its style. ${review}`;

export const resolve =
  'Address each finding below, or defer it, and give your reason either way. After any edit, run the checks and the reproducing command again.';

export const validate =
  'Account for this project\'s type check, lint, tests and build. Run bare any that it has and that Taskwright has not run. For one that it lacks, say how you know. Leave out a build that would overwrite tracked files. If any has a failure that is new, report "failed" with what went wrong. One that failed the same way before the task, or whose program is not installed, does not fail your step. To see how a command of your own did before the task, call taskwright_check with startingFiles: true.';

export const reproduceAgain =
  'After your last edit, run the command that reproduced the bug, exactly as it is. It must still pass:';
