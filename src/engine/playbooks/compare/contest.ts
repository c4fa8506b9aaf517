import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { numbered, paragraphs } from '../../base/prose';
import { filledText, shortText } from '../../base/schemas';
import type { Charter, Role } from '../../model/playbook';
import type { StepSpec, Task } from '../../model/task';
import { goalSection } from '../../prompts/sections';
import * as prompts from './prompts';

/** A side's `key` names both its role and its step. */
export interface Side {
  key: string;
  name: string;
}

const sideA: Side = { key: 'model-a', name: 'Model A' };
const sideB: Side = { key: 'model-b', name: 'Model B' };
export const sides = [sideA, sideB];

/** Judges favour a position, so each side is X once. */
export const rounds = [
  { key: 'judge-1', title: 'Judge, with A first', x: sideA, y: sideB },
  { key: 'judge-2', title: 'Judge, with B first', x: sideB, y: sideA },
];

export const contestants = sides.map(({ key }): Role => ({
  name: key,
  standIn: null,
  prominent: true,
  writes: true,
  worktree: 'kept',
  sealed: true,
}));

const schema = z.object({
  criteria: z.array(shortText).min(1).max(10).describe('What a result is judged on.'),
  instructions: filledText('The instructions').describe('For both contestants, beside the goal.'),
});
type Terms = z.output<typeof schema>;

export const contest: Charter<Terms> = {
  schema,
  adopt({ criteria, instructions }, task) {
    if (task.charter)
      throw new Refusal('not-allowed', 'The criteria are already fixed, and cannot be changed.');
    const work = paragraphs(
      prompts.compete,
      goalSection(task),
      `<instructions>\n${instructions}\n</instructions>`,
      `The result is judged on:\n${numbered(criteria)}`,
    );
    const runs = sides.map(({ key, name }): StepSpec => ({
      key,
      title: name,
      instructions: work,
      role: key,
      dependsOn: [],
      writes: true,
      checkpoint: false,
    }));
    const judgings = rounds.map(({ key, title }): StepSpec => ({
      key,
      title,
      instructions: prompts.judge,
      role: 'judge',
      dependsOn: sides.map((side) => side.key),
      writes: false,
      checkpoint: false,
    }));
    return { steps: [...runs, ...judgings] };
  },
};

export function termsOf({ charter }: Task): Terms {
  return (charter?.value as Terms | undefined) ?? { criteria: [], instructions: '' };
}

export function modelOf({ setup }: Task, { key }: Side): string {
  return setup.profiles[key]?.model ?? '';
}
