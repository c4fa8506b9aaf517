import { type Playbook, verifier } from '../model/playbook';

export const flexible: Playbook = {
  id: 'flexible',
  name: 'Flexible',
  purpose: 'Any goal. The coordinator chooses the steps.',
  roles: [{ name: 'worker' }, verifier],
  freeRoles: true,
};
