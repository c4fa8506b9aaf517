import type { Profiles } from './profiles';
import type { Setup } from './task';

/** The user's settings, by their keys below `taskwright.`. The extension's manifest says the same. */
export const settingDefaults = {
  'opencode.path': '',
  profiles: {},
  playbookProfiles: {},
  delegation: 'subagents',
  requiredChecks: [],
  checkTimeoutMinutes: 10,
  providerSilenceMinutes: 5,
  sandbox: 'auto',
  'sandbox.allowWrite': [],
  'worktree.copyFiles': [],
  'worktree.setUpCommand': '',
  'follow.allowedAuthors': [],
  'budget.cost': 10,
  'budget.requests': 1000,
  'budget.minutes': 120,
  monthlyLimit: 0,
  maxWorkers: 4,
  maxTasks: 0,
  maxChecks: 0,
  whenEditorCloses: 'continue',
  gracePeriodSeconds: 120,
  keepAwake: true,
  'notifications.ready': true,
  'notifications.needsYou': true,
  notifyCommand: '',
};

export type SettingKey = keyof typeof settingDefaults;

/** As the user wrote them, which may make no sense. */
export type SettingValues = Partial<Record<SettingKey, unknown>>;

export const settingKeys = Object.keys(settingDefaults) as SettingKey[];

/** What `.taskwright/config.jsonc` says. */
export interface RepositoryConfig extends Pick<
  Setup,
  'checks' | 'requiredChecks' | 'worktree' | 'sandbox'
> {
  workIn?: Setup['workIn'];
  whenReady?: Setup['whenReady'];
  unattended?: boolean;
}

/** What the user's settings say. `profiles` are those for all tasks. */
export interface Defaults extends Pick<
  Setup,
  'profiles' | 'delegation' | 'requiredChecks' | 'budget'
> {
  playbookProfiles: Partial<Record<string, Profiles>>;
}
