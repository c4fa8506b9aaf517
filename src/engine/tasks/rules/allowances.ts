// What a decision offers to allow: writes that the sandbox refused, and permissions denied in an unattended task.

import path from 'node:path';
import { difference, maxBy, uniq } from 'lodash-es';
import { listed, shorten } from '../../base/prose';
import { latestRunOf } from '../../evidence/evidence';
import type { Check } from '../../model/evidence';
import { declinedWrites, openDenials } from '../../model/queries';
import type { RefusedWrite } from '../../model/sandbox';
import type { DecisionOption, DecisionSpec, Task } from '../../model/task';
import { denialText } from '../../model/unattended';

/** The paths that a model's report or question asks for. One that `isBlocked` right after a refusal need not name it. */
export function writesAskedFor(
  task: Task,
  { step, words, isBlocked }: { step?: string; words: string; isBlocked: boolean },
): string[] {
  const actions = [...task.commands, ...task.edits].filter(
    (each) => step === undefined || each.step === step,
  );
  const refusals = actions.flatMap(({ refusedWrites = [] }) => refusedWrites);
  const named = refusals.filter(({ path: file, needs = file }) =>
    [file, needs].some((each) => words.includes(`/${path.basename(each)}`)),
  );
  if (named.length > 0) return undecided(task, named);
  if (/sandbox|read-only file/i.test(words)) return undecided(task, refusals);
  return isBlocked ? undecided(task, maxBy(actions, 'startedAt')?.refusedWrites ?? []) : [];
}

export function writesNeededBy(task: Task, checks: Check[]): string[] {
  return undecided(
    task,
    checks.flatMap((check) => latestRunOf(task, check)?.refusedWrites ?? []),
  );
}

/** The user is asked about a path only until they have allowed it or said no. */
function undecided(task: Task, refusals: RefusedWrite[]): string[] {
  const needed = uniq(refusals.flatMap(({ needs }) => needs ?? []));
  return difference(needed, declinedWrites(task), task.setup.sandbox?.granted ?? []);
}

export function questionAboutWrites(
  writes: string[],
): Pick<DecisionSpec, 'question' | 'options' | 'writes'> {
  const deny: DecisionOption = {
    id: 'deny-write',
    label: 'Do not allow',
    description: 'The task continues without that access, if it can.',
    effect: 'deny-write',
  };
  return {
    question: `The task needs to write to ${listed(writes)}, which is outside its sandbox. Allow that?`,
    options: [...optionsToAllow(writes), deny],
    writes,
  };
}

/** Adds the options that allow what has been refused. They come last, so the others keep their numbers. */
export function withOffers(
  task: Task,
  decision: DecisionSpec,
  writes = writesNeededBy(task, decision.checks ?? []),
): DecisionSpec {
  const denials = openDenials(task);
  const allowDenied: DecisionOption = {
    id: 'allow-denied',
    label: 'Allow and Continue',
    description: `Allow what was denied while nobody was here: ${listed(
      denials.map((each) => shorten(denialText(each), 300)),
      Infinity,
    )}.`,
    effect: 'allow-denied',
  };
  return {
    ...decision,
    options: [
      ...decision.options,
      ...(writes.length > 0 ? optionsToAllow(writes) : []),
      ...(denials.length > 0 ? [allowDenied] : []),
    ],
    ...(writes.length > 0 && { writes }),
    ...(denials.length > 0 && { denials: denials.map(({ id }) => id) }),
  };
}

function optionsToAllow(writes: string[]): DecisionOption[] {
  const paths = listed(writes, Infinity);
  return [
    {
      id: 'allow-write',
      label: 'Allow for this task',
      description: `This task's commands may create, change and delete ${paths}.`,
      effect: 'allow-write',
    },
    {
      id: 'always-allow-write',
      label: 'Always allow',
      description: `Every task in this folder may create, change and delete ${paths}.`,
      effect: 'always-allow-write',
    },
  ];
}
