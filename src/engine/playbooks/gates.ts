import { assessCheck, checkLine, maskedProblems } from '../evidence/checks';
import { listed } from '../prose';
import type { Role, Scene } from './playbook';

export function mustPass(command: string, { dossier, proof }: Scene): string[] {
  const masked = maskedProblems([{ command }]);
  const check = assessCheck(dossier, dossier.resolve(command), proof);
  if (masked.length || check.status === 'passed') return masked;
  return [`This must be seen to pass on the files as they are now. ${checkLine(check)}.`];
}

export function mustHaveCompleted(roles: Role[], { task }: Scene): string[] {
  const missing = roles
    .map(({ name }) => name)
    .filter(
      (name) => !task.steps.some(({ role, status }) => role === name && status === 'completed'),
    );
  return missing.length ? [`No step has completed in these roles: ${listed(missing)}.`] : [];
}

export function mustHaveSeenLastChange({ name }: Role, { task, dossier }: Scene): string[] {
  const steps = task.steps.filter(({ role, status }) => role === name && status === 'completed');
  const outdated = steps.every(({ startedAt = 0 }) => dossier.changedBetween(startedAt).length);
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

/** The user may have made a change from a terminal while a command of the task's ran. */
export const undoOwnChanges =
  "Undo only what this task itself did, and never with git checkout or restore, which would wipe the user's uncommitted work.";
