import { shorten } from '../prose';
import { refuseField } from '../refusal';
import { flexible } from './flexible';
import type { Playbook } from './playbook';

/** The first is the default. */
export const playbooks: [Playbook, ...Playbook[]] = [flexible];

export function playbookNamed(name = ''): Playbook {
  const wanted = name.trim().toLowerCase();
  const found = wanted ? playbooks.find(({ id }) => id === wanted) : playbooks[0];
  const known = playbooks.map(({ id }) => id).join(', ');
  return (
    found ??
    refuseField('playbook', `There is no playbook "${shorten(name, 40)}". Choose from: ${known}.`)
  );
}
