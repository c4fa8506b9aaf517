import type { Role } from '../playbooks/playbook';
import type { Profile } from '../runtime/runtime';

/** By role. An entry stands as a whole: a field that it leaves out is OpenCode's default. */
export type Profiles = Record<string, Profile>;

export type Casting = Pick<Role, 'name' | 'standIn'>;

export function withCoordinator(roles: Casting[]): Casting[] {
  const coordinator = { name: 'coordinator', standIn: null };
  return [coordinator, ...roles.map(({ name, standIn }) => ({ name, standIn }))];
}

/** `layers` go from the most particular to the most general: task, playbook, all tasks. */
export function resolveProfiles(roles: Casting[], layers: (Profiles | undefined)[]): Profiles {
  const resolved: Profiles = {};
  for (const { name, standIn } of roles) {
    const names = standIn === undefined ? [name, 'worker'] : [name];
    const [chosen] = layers.flatMap((layer = {}) =>
      names.filter((each) => Object.hasOwn(layer, each)).map((each) => layer[each]),
    );
    resolved[name] = chosen ?? (standIn ? resolved[standIn] : undefined) ?? {};
  }
  return resolved;
}
