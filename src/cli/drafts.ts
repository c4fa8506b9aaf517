// The options that describe a task, which `run` and `schedule create` share.

import fs from 'node:fs';
import path from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { Brief, Draft } from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import { listed } from '../engine/api/text';
import type { Context } from './context';
import { collect } from './define';
import { Exit } from './exit';

export interface DraftOptions {
  check?: string[];
  require?: string[];
  playbook?: string;
  model?: string[];
  worktree?: boolean;
  startFrom?: string;
  brief?: string;
  title?: string;
  notes?: string;
  maxCost?: number;
}

export function withDraftOptions(command: Command): Command {
  return command
    .option(
      '--check <command>',
      'a project check, run before and after the work (repeatable)',
      collect,
    )
    .option(
      '--require <command>',
      'a check that must pass, even if it failed before (repeatable)',
      collect,
    )
    .option('--playbook <name>', 'flexible (the default), debug, explore, deliver or compare')
    .option(
      '--model <provider/id>',
      'for all roles, or as role=provider/id for one (repeatable)',
      collect,
    )
    .option('--worktree', 'work in a separate git worktree, and leave this folder alone')
    .option(
      '--start-from <what>',
      'for a worktree: files (the default), head, or a branch or commit',
    )
    .option('--brief <name|file>', 'start from a saved brief, or from a file with an exported one')
    .option('--title <text>', "by default the goal's first sentence")
    .option('--notes <text>', 'background for the coordinator')
    .option('--max-cost <dollars>', 'stop and ask at this estimated cost; 0 is no limit', dollars);
}

function dollars(typed: string): number {
  const amount = /^\$?(\d+(\.\d*)?|\.\d+)$/.exec(typed.trim())?.[1];
  if (amount === undefined) throw new InvalidArgumentError('Give an amount such as 2.50.');
  return Number(amount);
}

export async function draftOf(
  context: Context,
  words: string[],
  options: DraftOptions,
): Promise<Draft> {
  const brief = options.brief === undefined ? undefined : await briefNamed(context, options.brief);
  const goal = words.length === 0 && brief ? brief.goal : await textOf(words, 'a goal');
  return {
    ...brief,
    goal,
    title: options.title,
    notes: options.notes ?? brief?.notes,
    playbook: options.playbook ?? brief?.playbook,
    workIn: options.worktree || options.startFrom ? 'worktree' : brief?.workIn,
    startFrom: options.startFrom ?? brief?.startFrom,
    checks: options.check,
    requiredChecks: [...(brief?.requiredChecks ?? []), ...(options.require ?? [])],
    profiles: profilesOf(options.model ?? [], brief?.profiles),
    budget: { ...brief?.budget, cost: options.maxCost ?? brief?.budget?.cost },
  };
}

/** More than any text that is taken, so that endless input is refused and not swallowed. */
const mostInputBytes = 1024 * 1024;

/** The words, or for none or `-`, standard input. */
export async function textOf(words: string[], noun: string): Promise<string> {
  const typed = words.join(' ');
  if (words.length > 0 && typed !== '-') return typed;
  if (words.length === 0 && process.stdin.isTTY)
    throw new Exit('wrongCall', `Give ${noun}, as an argument or on standard input.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > mostInputBytes)
      throw new Exit('wrongCall', `Standard input is over 1 MB, which is too long for ${noun}.`);
  }
  return new TextDecoder().decode(Buffer.concat(chunks)).replaceAll('\r\n', '\n').trim();
}

function profilesOf(models: string[], saved: Draft['profiles'] = {}): Draft['profiles'] {
  const profiles = { ...saved };
  const named = models.map((typed) => /^(?:([\w-]+)=)?(.*)$/s.exec(typed.trim()) ?? []);
  for (const [, role, model] of named.toSorted((a, b) => Number(!!a[1]) - Number(!!b[1])))
    for (const each of role ? [role] : ['coordinator', 'worker', ...Object.keys(saved)])
      profiles[each] = { agent: profiles[each]?.agent, model };
  return profiles;
}

async function briefNamed(context: Context, name: string): Promise<Brief> {
  const { limits, parseBriefs } = await import('../engine/api/drafts');
  const file = path.resolve(context.directory, name);
  const stats = /\.jsonc?$/i.test(name) ? fs.statSync(file, { throwIfNoEntry: false }) : undefined;
  if (stats?.isFile()) {
    if (stats.size > limits.briefFileBytes)
      throw new Refusal(
        'invalid',
        `${name} is over ${limits.briefFileBytes / 2 ** 20} MB, so it was not read.`,
      );
    const [brief, ...others] = parseBriefs(new TextDecoder().decode(fs.readFileSync(file)), name);
    if (brief && others.length === 0) return brief;
    throw new Exit('wrongCall', `${name} must hold exactly one brief.`);
  }
  const saved = context.machine.briefs.list();
  const brief = saved.find((each) => each.name.toLowerCase() === name.trim().toLowerCase());
  if (brief) return brief;
  const yours = listed(saved.map((each) => `"${each.name}"`));
  throw new Exit(
    'wrongCall',
    `There is no brief or file "${name}". ${yours ? `Yours are ${yours}.` : 'You have saved none.'}`,
  );
}
