import * as vscode from 'vscode';
import * as z from 'zod';
import { minute, type ProjectOptions, second } from '../engine/api/client';
import { playbooks, profilesSchema, requiredChecksSchema } from '../engine/api/drafts';
import { messageOf, Refusal } from '../engine/api/errors';

const playbookIds = playbooks.map(({ id }) => id);
const limit = z.number().min(0);

/** The keys below `taskwright.`. Their defaults are in the manifest. */
const schemas = {
  'opencode.path': z.string(),
  gracePeriodSeconds: limit.max(86_400),
  maxWorkers: z.int().min(1),
  requiredChecks: requiredChecksSchema,
  checkTimeoutMinutes: z.number().positive().max(1440),
  'worktree.copyFiles': z.array(z.string().trim().min(1)),
  'worktree.setUpCommand': z.string(),
  'budget.cost': limit,
  'budget.requests': limit,
  'budget.minutes': limit,
  delegation: z.enum(['subagents', 'independent']),
  profiles: profilesSchema,
  playbookProfiles: z.partialRecord(
    z.enum(playbookIds),
    profilesSchema,
    `Its keys are: ${playbookIds.join(', ')}.`,
  ),
  'notifications.ready': z.boolean(),
  'notifications.needsYou': z.boolean(),
};

export type SettingKey = keyof typeof schemas;
type Setting<Key extends SettingKey> = z.output<(typeof schemas)[Key]>;

/** Refuses a hand-edited value that makes no sense, naming its key. */
export function readSetting<Key extends SettingKey>(key: Key, scope?: vscode.Uri): Setting<Key> {
  return parseSetting(key, vscode.workspace.getConfiguration('taskwright', scope).get(key));
}

export function parseSetting<Key extends SettingKey>(key: Key, value: unknown): Setting<Key> {
  const parsed = schemas[key].safeParse(value);
  if (parsed.success) return parsed.data as Setting<Key>;
  const [issue] = parsed.error.issues;
  const name = ['taskwright', key, ...(issue?.path ?? [])].join('.');
  throw new Refusal('invalid', `The setting ${name} is not valid. ${issue?.message ?? ''}`);
}

const warned = new Set<string>();

/** For work that is under way, which a typo in the settings must not bring to a halt. */
export function settingOrDefault<Key extends SettingKey>(
  key: Key,
  scope?: vscode.Uri,
): Setting<Key> {
  try {
    return readSetting(key, scope);
  } catch (error) {
    const message = `${messageOf(error).replace(/\.?$/, '.')} Its default is used.`;
    if (!warned.has(message)) void vscode.window.showWarningMessage(message);
    warned.add(message);
    return vscode.workspace.getConfiguration('taskwright').inspect(key)
      ?.defaultValue as Setting<Key>;
  }
}

export function settingsFor(folder: vscode.Uri): ProjectOptions['settings'] {
  return {
    binarySetting: () => readSetting('opencode.path', folder),
    graceMs: () => settingOrDefault('gracePeriodSeconds', folder) * second,
    mostWorkers: () => settingOrDefault('maxWorkers', folder),
    checkTimeoutMs: () => settingOrDefault('checkTimeoutMinutes', folder) * minute,
    worktreeSetUp: () => ({
      copy: readSetting('worktree.copyFiles', folder),
      command: readSetting('worktree.setUpCommand', folder),
    }),
    trusted: () => vscode.workspace.isTrusted,
    defaults: () => ({
      profiles: readSetting('profiles', folder),
      playbookProfiles: readSetting('playbookProfiles', folder),
      delegation: readSetting('delegation', folder),
      requiredChecks: readSetting('requiredChecks', folder),
      budget: {
        cost: readSetting('budget.cost', folder),
        requests: readSetting('budget.requests', folder),
        minutes: readSetting('budget.minutes', folder),
      },
    }),
  };
}
