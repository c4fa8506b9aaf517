import { listed } from '../engine/api/text';
import type { TaskView } from '../engine/api/views';
import { Exit } from './exit';

export const stepHelp = 'a step, by its key or its place in the plan';

export function stepMeant({ steps }: TaskView, typed: string): string {
  const word = typed.trim();
  const step = steps.find(({ key }) => key === word) ?? steps[Number(word) - 1];
  if (step) return step.key;
  const all = listed(
    steps.map(({ key }, index) => `${index + 1} (${key})`),
    30,
  );
  throw new Exit(
    'wrongCall',
    `The task has no step "${typed}". ${all ? `It has ${all}.` : 'It has none yet.'}`,
  );
}
