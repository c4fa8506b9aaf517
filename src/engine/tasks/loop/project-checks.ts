// Where a folder's checks come from: its config, the user's last choice, and its own files.

import { isEqual } from 'lodash-es';
import { parseFields } from '../../base/schemas';
import { type Proposal, proposeChecks } from '../../evidence/proposals';
import type { Ports } from '../../model/ports';
import type { RepositoryConfig } from '../../model/settings';
import type { Setup } from '../../model/task';
import type { ProjectFacts } from '../rules/check-controls';
import { checksSchema, type DraftSources } from '../rules/drafts';
import { configOf, playbookFinder } from './repository';

/** What a form offers as a folder's project checks. */
export interface CheckChoices {
  checks: { command: string; ticked: boolean }[];
  /** The checks come from the repository's config or from the user, and are not just proposed. */
  confirmed: boolean;
  /** A task gets the ticked checks unless it names others. Those that are just proposed need a trusted folder. */
  inUse: boolean;
  /** The config's own list, so that a form can tell when it has changed. */
  configured?: string[];
  /** The required checks that the repository's config adds. */
  required: string[];
}

/** The settings, with what the repository and the user's last choice add. Refuses a broken config. */
export function defaultsOf(ports: Ports): DraftSources['defaults'] {
  const defaults = ports.settings.defaults();
  const config = configOf(ports);
  return {
    ...defaults,
    requiredChecks: [...defaults.requiredChecks, ...(config?.requiredChecks ?? [])],
    checks: config?.checks ?? rememberedChecks(ports, config) ?? (config && proposedChecks(ports)),
    workIn: config?.workIn,
    whenReady: config?.whenReady,
    worktree: config?.worktree,
    unattended: config?.unattended,
    sandbox: config?.sandbox,
    configUnread: config ? undefined : true,
  };
}

/** `workIn` and `whenReady` override the config's. `earlier` supplies a playbook whose file is gone. */
export function sourcesOf(
  ports: Ports,
  {
    workIn,
    whenReady,
    earlier,
  }: Partial<Pick<Setup, 'workIn' | 'whenReady'>> & { earlier?: Setup } = {},
): DraftSources {
  const defaults = defaultsOf(ports);
  return {
    defaults: {
      ...defaults,
      workIn: workIn ?? defaults.workIn,
      whenReady: whenReady ?? defaults.whenReady,
    },
    usesWorktrees: ports.worktrees.isUsual(),
    findPlaybook: playbookFinder(ports, earlier),
  };
}

export function checkChoicesOf(ports: Ports): CheckChoices {
  const config = configOf(ports);
  const chosen = rememberedChecks(ports, config) ?? config?.checks;
  const proposed = proposedChecks(ports) ?? [];
  const offered = [...new Set([...(chosen ?? []), ...(config?.checks ?? proposed)])];
  return {
    checks: offered.map((command) => ({ command, ticked: chosen?.includes(command) ?? true })),
    confirmed: chosen !== undefined,
    inUse: chosen !== undefined || config !== undefined,
    configured: config?.checks,
    required: config?.requiredChecks ?? [],
  };
}

/** Keeps what the user confirmed, for the next time. */
export function rememberChecks(ports: Ports, typed: unknown): void {
  const checks = parseFields(checksSchema, typed);
  ports.checkStore.remember({ checks, configured: configOf(ports)?.checks });
}

/** Applies a task's corrected checks to the folder's too, so that no form repeats the mistake. */
export function correctChoice({ checkStore }: Ports, before: Setup, after: Setup): void {
  const choice = checkStore.choice();
  if (choice && after.checks && isEqual(choice.checks, before.checks))
    checkStore.remember({ ...choice, checks: after.checks });
}

export function projectFactsOf(ports: Ports, { configUnread }: Setup): ProjectFacts {
  const config = configUnread && configOf(ports);
  return {
    testCommand: proposalsOf(ports).find(({ isTest }) => isTest)?.command,
    config: config && { ...config, checks: config.checks ?? proposedChecks(ports) },
  };
}

function rememberedChecks(
  { checkStore }: Ports,
  config: RepositoryConfig | undefined,
): string[] | undefined {
  const choice = checkStore.choice();
  return isEqual(choice?.configured, config?.checks) ? choice?.checks : undefined;
}

function proposedChecks(ports: Ports): string[] | undefined {
  const commands = proposalsOf(ports).map(({ command }) => command);
  return commands.length > 0 ? commands : undefined;
}

function proposalsOf(ports: Ports): Proposal[] {
  return proposeChecks((name) => ports.readFile(ports.directory, name));
}
