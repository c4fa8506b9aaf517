// Finds the brief that `--brief` names, and the values of its inputs.

import fs from 'node:fs';
import path from 'node:path';
import type { Brief, BriefInput, RepositoryBrief } from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { decodeText } from '../engine/api/text';
import type { Context } from './context';
import { Exit } from './exit';
import { line } from './task-text';

export type FoundBrief = Brief & Partial<RepositoryBrief>;

/** A repository's brief goes by its name or its file. `personal:` before a name leaves those out. */
export async function briefNamed(context: Context, typed: string): Promise<FoundBrief> {
  const { mistakeText, suggestion } = await import('../engine/api/drafts');
  const { directory, machine } = context;
  const file = path.resolve(directory, typed);
  if (/\.jsonc?$/i.test(typed) && fs.existsSync(file)) return exportedIn(file, typed);

  const [, personal, name = ''] = /^(personal:)?(.*)$/s.exec(typed.trim().toLowerCase()) ?? [];
  const repository =
    context.isTrusted && !personal ? machine.repository(directory).read() : undefined;
  const isMeant = (each: string): boolean =>
    path.join(directory, each) === file || each.toLowerCase() === `.taskwright/briefs/${name}.md`;
  const mistakes = repository?.mistakes.filter((each) => isMeant(each.file)) ?? [];
  if (mistakes.length > 0) throw new Refusal('invalid', mistakes.map(mistakeText).join('\n'));

  const all: FoundBrief[] = [...(repository?.briefs ?? []), ...machine.briefs.list()];
  const [found, other] = all.filter(
    (each) => each.name.toLowerCase() === name || isMeant(each.file ?? ''),
  );
  if (found && !other) return found;
  if (found)
    throw new Exit(
      'wrongCall',
      `Two briefs are named "${typed}". Choose with ${found.file} or ${other?.file ?? `personal:${name}`}.`,
    );
  const unread = !context.isTrusted && fs.existsSync(path.join(directory, '.taskwright', 'briefs'));
  const advice = unread
    ? "This repository's own briefs are read only after you trust the folder. Add --trust."
    : suggestion(
        name,
        all.map((each) => each.name),
      );
  throw new Exit('wrongCall', `There is no brief or file "${typed}". ${advice}`);
}

async function exportedIn(file: string, name: string): Promise<Brief> {
  const { limits, parseBriefs } = await import('../engine/api/drafts');
  if (fs.statSync(file).size > limits.briefFileBytes)
    throw new Refusal(
      'invalid',
      `${name} is over ${limits.briefFileBytes / 2 ** 20} MB, so it was not read.`,
    );
  const [brief, ...others] = parseBriefs(decodeText(fs.readFileSync(file), name), name);
  if (brief && others.length === 0) return brief;
  throw new Exit('wrongCall', `${name} must contain exactly one brief.`);
}

/** What `--input` leaves out is the brief's default, or is asked for. `wanted` are the inputs that the draft has. */
export async function inputValues(
  context: Context,
  wanted: BriefInput[],
  typed: string[],
): Promise<Record<string, string>> {
  const values = new Map<string, string>();
  for (const each of typed) {
    const [, name, value = ''] = /^\s*([^=]+?)\s*=(.*)$/s.exec(each) ?? [];
    if (!name) throw new Exit('wrongCall', `Write --input as name=value, not "${each}".`);
    if (values.has(name.toLowerCase())) throw new Exit('wrongCall', `--input has "${name}" twice.`);
    values.set(name.toLowerCase(), value);
  }
  const open = wanted.filter(({ name }) => !values.has(name));
  const isMisspelt = [...values.keys()].some((given) => !wanted.some(({ name }) => name === given));
  const missing = open.filter((input) => input.default === undefined);
  if (missing.length > 0 && !context.terminal.canAsk && !isMisspelt)
    throw new Exit(
      'wrongCall',
      `The brief needs ${missing.map(({ name, description }) => `--input ${name}=…${description ? ` (${line(description)})` : ''}`).join(' ')}`,
    );
  for (const { name, description, default: usual } of isMisspelt ? [] : open)
    values.set(
      name,
      usual ?? (await context.prompts.text(line(description ? `${name}: ${description}` : name))),
    );
  return Object.fromEntries(values);
}
