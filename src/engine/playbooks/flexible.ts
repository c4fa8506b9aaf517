import type { Playbook, Role } from '../model/playbook';

export const verifier: Role = {
  name: 'verifier',
  duty: 'You verify the work of others. Trust nothing that you have not seen for yourself. Report "completed" only if it holds, and otherwise "failed" with what is wrong.',
  writes: false,
  conversation: 'fresh',
  verifies: true,
};

export const flexible: Playbook = {
  id: 'flexible',
  name: 'Flexible',
  purpose: 'Any goal. The coordinator chooses the steps.',
  roles: [{ name: 'worker' }, verifier],
  freeRoles: true,
};
