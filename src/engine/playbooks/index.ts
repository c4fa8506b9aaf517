import { refuseField } from '../base/errors';
import { shorten } from '../base/prose';
import type { Playbook, Standing, TaskWithPlaybook } from '../model/playbook';
import type { PlaybookDefinition } from '../model/playbook-definition';
import type { Setup, Task } from '../model/task';
import type { Worktree } from '../results/state/worktree';
import { compare } from './compare';
import { debug } from './debug';
import { playbookFrom } from './defined';
import { deliver } from './deliver';
import { explore } from './explore';
import { flexible } from './flexible';

/** The first is the default. */
export const playbooks: Playbook[] = [flexible, debug, explore, deliver, compare];

const made = new WeakMap<PlaybookDefinition, Playbook>();

export function playbookIn({
  playbook: id,
  definition,
}: Partial<Pick<Setup, 'playbook' | 'definition'>>): Playbook {
  if (!definition) return playbookNamed(id);
  const playbook = made.get(definition) ?? playbookFrom(definition);
  made.set(definition, playbook);
  return playbook;
}

/** A built-in one. Without an id, the default. */
export function playbookNamed(id?: string): Playbook {
  const found = id ? playbooks.find((each) => each.id === id) : flexible;
  return found ?? refuseField('playbook', `There is no playbook "${shorten(id ?? '', 40)}".`);
}

export function playbookOf({ setup }: Task): Playbook {
  return playbookIn(setup);
}

export function withPlaybook(task: Task): TaskWithPlaybook {
  return { task, playbook: playbookOf(task) };
}

/** Undefined unless the worktree holds one of several results that were compared. */
export function standingOf(task: Task, { purpose: { step } }: Worktree): Standing | undefined {
  return step === undefined ? undefined : playbookOf(task).standing?.(task, step);
}
