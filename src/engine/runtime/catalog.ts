import { listed } from '../prose';
import type { Catalog, Profile } from './runtime';

/** Says what a profile names that OpenCode does not have. */
export function missingFrom(catalog: Catalog, profile: Profile): string | undefined {
  const { agent, model, variant } = profile;
  if (agent && !catalog.agents.some(({ name }) => name === agent)) {
    return `OpenCode has no agent named "${agent}".`;
  }
  if (!model) return undefined;
  const found = catalog.models.find(({ id }) => id === model);
  if (!found) return `OpenCode has no model named "${model}". ${catalog.loginNote ?? ''}`.trim();
  if (variant && !found.variants.includes(variant)) {
    const offered = found.variants.length ? `It has ${listed(found.variants)}.` : 'It has none.';
    return `The model "${model}" has no thinking level "${variant}". ${offered}`;
  }
  return undefined;
}

/** A model's own id may hold more slashes, so only the first one divides. */
export function splitModel(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash), id: model.slice(slash + 1) };
}
