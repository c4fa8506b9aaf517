// Where a folder's checks come from: its config, the user's last choice, and its own files.

import { isEqual } from 'lodash-es';
import type { CheckChoices } from '../api/views';
import { limits } from '../base/limits';
import { parseFields } from '../base/schemas';
import { type Proposal, proposeChecks } from '../evidence/proposals';
import type { Defaults, Ports } from '../model/ports';
import type { Setup } from '../model/task';
import type { ProjectFacts } from '../rules/check-controls';
import { checksSchema } from '../rules/drafts';
import { configFile, parseConfig, type RepositoryConfig } from '../rules/repository-config';

/** The settings, with what the repository and the user's last choice add. Refuses a broken config. */
export function defaultsOf(ports: Ports): Defaults & Pick<Setup, 'checks' | 'configUnread'> {
  const defaults = ports.settings.defaults();
  const config = configOf(ports);
  return {
    ...defaults,
    requiredChecks: [...defaults.requiredChecks, ...(config?.requiredChecks ?? [])],
    checks: config?.checks ?? rememberedChecks(ports, config),
    configUnread: config ? undefined : true,
  };
}

export function checkChoicesOf(ports: Ports): CheckChoices {
  const config = configOf(ports);
  const chosen = rememberedChecks(ports, config) ?? config?.checks;
  const proposed = proposalsOf(ports).map(({ command }) => command);
  const offered = [...new Set([...(chosen ?? []), ...(config?.checks ?? proposed)])];
  return {
    checks: offered.map((command) => ({ command, ticked: chosen?.includes(command) ?? true })),
    confirmed: chosen !== undefined,
    configured: config?.checks,
    required: config?.requiredChecks ?? [],
  };
}

/** Keeps what the user confirmed, for the next time. */
export function rememberChecks(ports: Ports, typed: unknown): void {
  const checks = parseFields(checksSchema, typed);
  ports.checkStore.remember({ checks, configured: configOf(ports)?.checks });
}

/** A task's checks were corrected. If they are the folder's too, the next form must not offer the same mistake. */
export function correctChoice({ checkStore }: Ports, before: Setup, after: Setup): void {
  const choice = checkStore.choice();
  if (choice && after.checks && isEqual(choice.checks, before.checks))
    checkStore.remember({ ...choice, checks: after.checks });
}

export function projectFactsOf(ports: Ports, { configUnread }: Setup): ProjectFacts {
  return {
    testCommand: proposalsOf(ports).find(({ isTest }) => isTest)?.command,
    config: configUnread && configOf(ports),
  };
}

/** Nothing, in a folder that is not trusted. */
function configOf(ports: Ports): RepositoryConfig | undefined {
  if (!ports.settings.trusted() || !ports.settings.trustsConfig()) return undefined;
  return parseConfig(ports.readFile(ports.directory, configFile, limits.repositoryFileBytes));
}

function rememberedChecks(
  { checkStore }: Ports,
  config: RepositoryConfig | undefined,
): string[] | undefined {
  const choice = checkStore.choice();
  return isEqual(choice?.configured, config?.checks) ? choice?.checks : undefined;
}

function proposalsOf(ports: Ports): Proposal[] {
  return proposeChecks((name) => ports.readFile(ports.directory, name));
}
