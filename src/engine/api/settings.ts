import * as z from 'zod';
import { Refusal } from '../base/errors';
import { sandboxModes } from '../model/sandbox';
import {
  type Defaults,
  settingDefaults,
  type SettingKey,
  type SettingValues,
} from '../model/settings';
import { playbooks } from '../playbooks';
import { allowWriteSchema, profilesSchema, requiredChecksSchema } from '../tasks/rules/drafts';

const minutesOfADay = z
  .number('Give a number of minutes, above 0 and up to 1,440.')
  .positive()
  .max(1440);

const playbookIds = playbooks.map(({ id }) => id);
const limit = z.number().min(0);

const schemas = {
  'opencode.path': z.string(),
  profiles: profilesSchema,
  playbookProfiles: z.partialRecord(
    z.enum(playbookIds),
    profilesSchema,
    `The valid keys are: ${playbookIds.join(', ')}.`,
  ),
  delegation: z.enum(['subagents', 'independent']),
  requiredChecks: requiredChecksSchema,
  checkTimeoutMinutes: minutesOfADay,
  providerSilenceMinutes: minutesOfADay,
  sandbox: z.enum(sandboxModes, `Choose one of: ${sandboxModes.join(', ')}.`),
  'sandbox.allowWrite': allowWriteSchema,
  'worktree.copyFiles': z.array(z.string().trim().min(1)),
  'worktree.setUpCommand': z.string(),
  'follow.allowedAuthors': z.array(z.string().trim().min(1)),
  'budget.cost': limit,
  'budget.requests': limit,
  'budget.minutes': limit,
  monthlyLimit: z
    .number('Give dollars, such as 50.')
    .min(0, 'Give dollars, such as 50, or 0 for no limit.'),
  maxWorkers: z.int().min(1),
  maxTasks: z.int().min(0),
  maxChecks: z.int().min(0),
  whenEditorCloses: z.enum(['continue', 'pause']),
  gracePeriodSeconds: limit.max(86_400),
  keepAwake: z.boolean(),
  'notifications.ready': z.boolean(),
  'notifications.needsYou': z.boolean(),
  notifyCommand: z.string(),
} satisfies Record<SettingKey, z.ZodType>;

export type Setting<Key extends SettingKey> = z.output<(typeof schemas)[Key]>;

/** Refuses a hand-edited value that makes no sense, naming its key. */
export function parseSetting<Key extends SettingKey>(
  key: Key,
  value: unknown = settingDefaults[key],
): Setting<Key> {
  const parsed = schemas[key].safeParse(value);
  if (parsed.success) return parsed.data as Setting<Key>;
  const [issue] = parsed.error.issues;
  const name = ['taskwright', key, ...(issue?.path ?? [])].join('.');
  throw new Refusal('invalid', `The setting ${name} is not valid. ${issue?.message ?? ''}`, {
    reason: 'bad-setting',
  });
}

export function defaultsIn(values: SettingValues): Defaults {
  const read = <Key extends SettingKey>(key: Key): Setting<Key> => parseSetting(key, values[key]);
  return {
    profiles: read('profiles'),
    playbookProfiles: read('playbookProfiles'),
    delegation: read('delegation'),
    requiredChecks: read('requiredChecks'),
    budget: {
      cost: read('budget.cost'),
      requests: read('budget.requests'),
      minutes: read('budget.minutes'),
    },
  };
}
