import { refuseField } from '../base/errors';
import { shorten } from '../base/prose';
import type { Playbook, Role } from '../model/playbook';
import type { StepSpec, Task } from '../model/task';
import { compare } from './compare';
import { debug } from './debug';
import { deliver } from './deliver';
import { explore } from './explore';
import { flexible } from './flexible';

/** The first is the default. */
export const playbooks: [Playbook, ...Playbook[]] = [flexible, debug, explore, deliver, compare];

export function playbookNamed(name = ''): Playbook {
  const wanted = name.trim().toLowerCase();
  const found = wanted ? playbooks.find(({ id }) => id === wanted) : playbooks[0];
  const known = playbooks.map(({ id }) => id).join(', ');
  return (
    found ??
    refuseField('playbook', `There is no playbook "${shorten(name, 40)}". Choose from: ${known}.`)
  );
}

export function playbookOf({ setup }: Task): Playbook {
  return playbookNamed(setup.playbook);
}

export function roleOf(task: Task, step: Pick<StepSpec, 'role'> | undefined): Role | undefined {
  return playbookOf(task).roles.find(({ name }) => name === step?.role);
}
