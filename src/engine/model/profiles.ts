import { listed } from '../base/prose';
import { suggestion } from '../base/spelling';
import type { Role } from './playbook';
import type { Catalog, Profile } from './runtime';

/** By role. An entry stands as a whole: a field that it leaves out is OpenCode's default. */
export type Profiles = Record<string, Profile>;

export type RoleName = Pick<Role, 'name' | 'standIn'>;

export function withCoordinator(roles: RoleName[]): RoleName[] {
  const coordinator = { name: 'coordinator', standIn: null };
  return [coordinator, ...roles.map(({ name, standIn }) => ({ name, standIn }))];
}

/** `layers` go from the most particular to the most general: task, playbook, all tasks. */
export function resolveProfiles(roles: RoleName[], layers: (Profiles | undefined)[]): Profiles {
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

/** Says what a profile names that OpenCode does not have. */
export function missingFrom(catalog: Catalog, profile: Profile): string | undefined {
  const { agent, model, variant } = profile;
  if (agent && !catalog.agents.some(({ name }) => name === agent)) {
    return `OpenCode has no agent named "${agent}".`;
  }
  if (!model) return undefined;
  const found = catalog.models.find(({ id }) => id === model);
  if (!found) {
    const meant = suggestion(
      model,
      catalog.models.map(({ id }) => id),
    );
    return `OpenCode has no model named "${model}". ${meant} ${catalog.loginNote ?? ''}`.trim();
  }
  if (variant && !found.variants.includes(variant)) {
    const offered = found.variants.length
      ? `It has ${listed(found.variants)}.`
      : 'It has no thinking levels.';
    return `The model "${model}" has no thinking level "${variant}". ${offered}`;
  }
  return undefined;
}

export function modelOf(catalog: Catalog, profile: Profile): string | undefined {
  return profile.model ?? agentOf(catalog, profile)?.model ?? catalog.defaultModel;
}

function agentOf({ agents }: Catalog, { agent }: Profile): Catalog['agents'][number] | undefined {
  return agent ? agents.find(({ name }) => name === agent) : agents[0];
}

/** Says which of the roles' models cannot read images, if any. */
export function blindnessOf(catalog: Catalog, profiles: Profiles): string | undefined {
  const used = Object.values(profiles).map((profile) => modelOf(catalog, profile));
  const blind = catalog.models.filter(({ readsImages }) => !readsImages).map(({ id }) => id);
  const known = blind.filter((id) => used.includes(id));
  if (known.length > 0) return `${listed(known)} cannot read images`;
  return used.includes(undefined) && blind.length > 0
    ? "OpenCode's default model may be one that cannot read images"
    : undefined;
}

/** The roles that may have to write, with the name of their agent, where that agent cannot edit. */
export function unableToEdit(
  catalog: Catalog,
  profiles: Profiles,
  roles: Pick<Role, 'name' | 'writes'>[],
): [role: string, agent: string][] {
  return roles.flatMap(({ name, writes = true }) => {
    const agent = agentOf(catalog, profiles[name] ?? {});
    return writes && agent && !agent.edits ? [[name, agent.name]] : [];
  });
}
