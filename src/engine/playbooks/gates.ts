import { listed, shorten } from '../base/prose';
import { type Account, asSpokenIn, assessCheck, checkLine, holds } from '../evidence/checks';
import { ranAndFailed } from '../evidence/runs';
import { maskIn } from '../evidence/shell-syntax';
import type { GateInput, Role } from '../model/playbook';
import { findStep, resultOf, usersChecks } from '../model/queries';
import type { Step, Task } from '../model/task';
import { startingFilesOffer } from '../prompts/proof';
import { undoOwnChanges } from '../prompts/sections';

export function mustPass(command: string, input: GateInput): string[] {
  return problemsWith(command, input, {});
}

export function mustFail(command: string, { task, evidence }: GateInput): string[] {
  const masked = mustBeBare(task, command);
  const run = evidence.lastRunOf(evidence.resolve(command));
  if (masked.length || (run && ranAndFailed(run))) return masked;
  return [
    `Taskwright has not seen \`${command}\` run and fail. Run exactly that command. It must exit with an error because of the fault that it is meant to show.`,
  ];
}

export function mustFailThenPass(command: string, role: string, input: GateInput): string[] {
  const { task, evidence, folderState } = input;
  const failing = mustPass(command, input);
  const name = evidence.resolve(command);
  // An earlier role's failing run came before the new test existed.
  const sawRed = evidence
    .runsOf(name)
    .some((run) => ranAndFailed(run) && findStep(task, run.step)?.role === role);
  const { history } = assessCheck(evidence, name, folderState);
  if (failing.length || (sawRed && history === 'red-then-green')) return failing;
  return [
    `Taskwright never saw \`${command}\` fail before the fix in your step, so it proves nothing. Undo the fix, run it and see it fail, then restore the fix and run it again.`,
  ];
}

export function mustChangeNothing({ evidence }: GateInput): string[] {
  const changed = [...evidence.changes.map(({ path }) => path), ...evidence.leftBehind];
  return changed.length
    ? [
        `The user's files must stay unchanged, and the task has changed ${listed(changed)}. ${undoOwnChanges} If a change is not the task's, leave it and ask the user.`,
      ]
    : [];
}

/** For a check of the whole project, which may have been failing or missing for reasons that are not the task's. */
export function mustBeNoWorse(command: string, input: GateInput): string[] {
  const { evidence, folderState } = input;
  // The report says so, and the closing rules put it to the user where it matters.
  const { status, doubt, baseline } = assessCheck(evidence, evidence.resolve(command), folderState);
  if (status === 'cannot-run' || status === 'flaky' || doubt) return [];
  if (status === 'failed' && !baseline && !usersChecks(input.task).includes(command))
    return [
      `\`${shorten(command, 200)}\` fails, and has not run on the starting files. ${startingFilesOffer(input.task)}`,
    ];
  return problemsWith(command, input, { knownFailure: 'It failed before.' });
}

function problemsWith(
  command: string,
  { task, evidence, folderState }: GateInput,
  account: Account,
): string[] {
  const masked = usersChecks(task).includes(command) ? [] : mustBeBare(task, command);
  const check = assessCheck(evidence, evidence.resolve(command), folderState, account);
  if (masked.length || holds(check)) return masked;
  return [
    `This must be seen to pass on the files as they are now, so run it after your last edit. ${checkLine(check)}.`,
  ];
}

/** A gate rests on the command's exit status, so here a masked one is a problem. */
function mustBeBare(task: Task, command: string): string[] {
  const mask = maskIn(asSpokenIn(task, command));
  return mask
    ? [
        `\`${shorten(command, 200)}\` is not evidence: ${mask}. Run the check bare, and name that command.`,
      ]
    : [];
}

export function mustHaveCompleted(roles: Role[], { task }: GateInput): string[] {
  const missing = roles
    .map(({ name }) => name)
    .filter(
      (name) => !task.steps.some(({ role, status }) => role === name && status === 'completed'),
    );
  return missing.length ? [`No step has completed in these roles: ${listed(missing)}.`] : [];
}

export function mustHaveSeenLastChange({ name }: Role, { task, evidence }: GateInput): string[] {
  const steps = task.steps.filter(({ role, status }) => role === name && status === 'completed');
  const outdated = steps.every(({ startedAt = 0 }) => evidence.changedBetween(startedAt).length);
  return steps.length && outdated
    ? [`Files changed after the ${name} step began, so a new one is needed.`]
    : [];
}

/** Each of `wanted` must be among `given` once, and nothing else may be. */
export function mustCover(noun: string, wanted: number[], given: number[]): string[] {
  const exact = given.length === wanted.length && wanted.every((each) => given.includes(each));
  return exact ? [] : [`Give exactly one entry for each ${noun}, by number: ${wanted.join(', ')}.`];
}

export function numbersOf(items: unknown[]): number[] {
  return items.map((_, index) => index + 1);
}

/** The artifacts of a role's completed steps, oldest first. */
export function artifactsOf<Value>(task: Task, role: Role<Value>): { step: Step; value: Value }[] {
  return (
    task.steps
      .filter((step) => step.role === role.name && step.status === 'completed')
      .map((step) => ({ step, result: resultOf(step) }))
      .sort((a, b) => (a.result?.at ?? 0) - (b.result?.at ?? 0))
      // It passed the role's schema before it was stored.
      .flatMap(({ step, result }) =>
        result?.artifact ? { step, value: result.artifact as Value } : [],
      )
  );
}

export function latestRendered(task: Task, role: Role): string {
  const latest = artifactsOf(task, role).at(-1);
  return (latest && role.artifact?.render(latest.value, task)) ?? '';
}
