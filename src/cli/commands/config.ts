import { settingDefaults, type SettingKey, settingKeys } from '../../engine/api/client';
import { messageOf } from '../../engine/api/errors';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { Exit } from '../exit';
import { safe } from '../safe-text';
import { table } from '../tables';

export function defineConfig(program: HostedCommand): void {
  program
    .command('config')
    .description(
      "show or change this folder's settings; a setting that you change in the editor wins",
    )
    .argument('[key]', "the setting's name, as in the editor's settings")
    .argument('[value]', 'text, or JSON for a setting that is not text')
    .examples(
      'taskwright config',
      "taskwright config notifyCommand 'jq -r .message | mail -s Taskwright me'",
      'taskwright config worktree.copyFiles \'[".env"]\'',
    )
    .handleQuery(config);
}

async function config(context: Context, typedKey?: string, typedValue?: string): Promise<void> {
  const values = { ...settingDefaults, ...context.runner.keptPreferences().settings };
  const shown = (value: unknown): string =>
    safe(typeof value === 'string' ? value : JSON.stringify(value));
  if (typedKey === undefined)
    return context.result(
      values,
      table(
        context.terminal,
        ['KEY', 'VALUE'],
        settingKeys.map((key) => [key, shown(values[key])]),
      ),
    );

  const name = typedKey
    .trim()
    .toLowerCase()
    .replace(/^taskwright\./, '');
  const key = settingKeys.find((each) => each.toLowerCase() === name);
  if (!key)
    throw new Exit(
      'wrongCall',
      `There is no setting "${typedKey}". The settings are: ${settingKeys.join(', ')}.`,
    );
  if (typedValue === undefined) return context.result(values[key], shown(values[key]));

  context.runner.requireUser();
  const value = await valueOf(key, typedValue);
  context.preferences.settings = context.preferences.configured = { [key]: value };
  await context.runner.connect();
  context.result(value);
  context.terminal.sayDone(`${key} is ${shown(value) || 'empty'} in this folder.`);
  if (key === 'monthlyLimit') await context.warnAtLimit();
}

async function valueOf(key: SettingKey, typed: string): Promise<unknown> {
  const { parseSetting } = await import('../../engine/api/drafts');
  try {
    const value: unknown = typeof settingDefaults[key] === 'string' ? typed : JSON.parse(typed);
    parseSetting(key, value);
    return value;
  } catch (error) {
    const cause =
      error instanceof SyntaxError
        ? `${key} takes JSON, such as ${JSON.stringify(settingDefaults[key])}.`
        : messageOf(error);
    throw new Exit('wrongCall', `Nothing was changed. ${cause}`);
  }
}
