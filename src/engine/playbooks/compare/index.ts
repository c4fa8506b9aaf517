import { listed } from '../../base/prose';
import type { Playbook } from '../../model/playbook';
import { findStep, resultOf } from '../../model/queries';
import type { Step, Task } from '../../model/task';
import { undoOwnChanges } from '../../prompts/sections';
import { contest, contestants, rounds, sides } from './contest';
import { judge } from './judging';
import { guidance } from './prompts';
import { comparisonOf, hasFailed, scoresOf, standingOf } from './verdict';

export const compare: Playbook = {
  id: 'compare',
  name: 'Compare two models',
  purpose:
    'Two models do the same work separately, and a blind judge compares them. You apply either result.',
  roles: [...contestants, judge],
  guidance,
  charter: contest,
  changesNothing: () => true,
  advice(profiles) {
    const [a, b] = sides.map(({ key }) => profiles[key]?.model);
    if (!a || !b) return { error: 'Choose both Model A and Model B.' };
    if (a === b)
      return {
        error:
          'Model A and Model B must differ. Another thinking level of the same model does not count.',
      };
    const judging = profiles[judge.name]?.model;
    if (!judging)
      return {
        warning:
          "The judge is OpenCode's default model. If that is A or B, it may favour its own work. Choose the judge under Options.",
      };
    return [a, b].includes(judging)
      ? {
          warning: `The judge is also ${judging}, and may be biased towards its own work. Choose another under Options.`,
        }
      : {};
  },
  planProblems: (after, before) =>
    after.steps.flatMap((step) => meddling(step, findStep(before, step.key), after) ?? []),
  closingProblems({ task, evidence }) {
    const changed = evidence.changes.map(({ path }) => path);
    return [
      ...(task.charter
        ? []
        : ['Nothing has been compared. Pass the criteria as the artifact of taskwright_plan.']),
      ...(changed.length
        ? [
            `Only the user applies a result, and the task has changed ${listed(changed)}. ${undoOwnChanges} If a change is not the task's, leave it and ask the user.`,
          ]
        : []),
    ];
  },
  outcome: comparisonOf,
  scores: scoresOf,
  standing: standingOf,
};

function meddling(step: Step, was: Step | undefined, task: Task): string | undefined {
  const { key, status } = step;
  if (!was) return 'Taskwright makes the steps of a comparison. Pass only the artifact.';
  if (step.dependsOn.join() !== was.dependsOn.join()) return `"${key}" cannot be rewired.`;
  if (status === was.status) return undefined;
  const judges = rounds.some((round) => round.key === key);
  if (status === 'pending') {
    return judges || resultOf(was)?.outcome === 'interrupted'
      ? undefined
      : `A second try for "${key}" would be unfair. Retire it and both judges, and close.`;
  }
  const nothingToJudge = judges && sides.some((side) => hasFailed(task, side.key));
  return hasFailed(task, key) || nothingToJudge
    ? undefined
    : `"${key}" has not failed, so it cannot be retired.`;
}
