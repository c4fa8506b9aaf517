// The options that describe a task, which `run` and `schedule` share.

import { InvalidArgumentError, Option } from 'commander';
import { isUndefined, omitBy } from 'lodash-es';
import type { Draft } from '../engine/api/drafts';
import { decodeText, whenReadyChoices, withoutMargin } from '../engine/api/text';
import { briefNamed, inputValues } from './briefs';
import type { Context } from './context';
import { collect, type HostedCommand, wholeNumber } from './define';
import { Exit } from './exit';

export interface DraftOptions {
  check?: string[];
  require?: string[];
  playbook?: string;
  model?: string[];
  variant?: string[];
  agent?: string[];
  delegation?: Draft['delegation'];
  worktree?: boolean;
  whenReady?: Draft['whenReady'];
  startFrom?: string;
  planFirst?: boolean;
  unattended?: boolean;
  brief?: string;
  input?: string[];
  title?: string;
  notes?: string;
  maxCost?: number;
  maxRequests?: number;
  maxMinutes?: number;
}

export function withDraftOptions(command: HostedCommand): HostedCommand {
  return command
    .option(
      '--check <command>',
      'a project check, which Taskwright runs itself (repeatable)',
      collect,
    )
    .option(
      '--require <command>',
      'a check that must pass, even if it failed before (repeatable)',
      collect,
    )
    .option(
      '--playbook <name>',
      "flexible (the default), debug, explore, deliver, compare or the repository's own",
    )
    .option(
      '--model <provider/id>',
      'for all roles, or as role=provider/id for one (repeatable)',
      collect,
    )
    .option(
      '--variant <name>',
      "the model's variant, for all roles or as role=name (repeatable)",
      collect,
    )
    .option(
      '--agent <name>',
      "OpenCode's agent, for all roles or as role=name (repeatable)",
      collect,
    )
    .addOption(
      new Option('--delegation <how>', 'how workers appear in OpenCode').choices([
        'subagents',
        'independent',
      ]),
    )
    .option('--worktree', 'keep the result in its worktree for review, and leave this folder alone')
    .option('--no-worktree', 'let agents work in this folder itself, and not in a worktree')
    .addOption(
      new Option(
        '--when-ready <what>',
        "what to do with a worktree's result; by default, apply",
      ).choices(whenReadyChoices),
    )
    .option(
      '--start-from <what>',
      'what a worktree starts from: files (the default), head, or a branch or commit',
    )
    .option(
      '--brief <name|file>',
      "start from a brief: the repository's, your own, or an exported file",
    )
    .option(
      '--input <name=value>',
      "a value for one of the brief's {{inputs}} (repeatable)",
      collect,
    )
    .option('--plan-first', 'start no step that writes until you have approved the plan')
    .option(
      '--no-plan-first',
      'do not wait for approval of the plan, even if the brief or the schedule asks for it',
    )
    .option(
      '--unattended',
      'deny what needs a permission, and have models answer their own questions',
    )
    .option(
      '--no-unattended',
      'wait for your answers, even if the brief, the schedule or the config says unattended',
    )
    .option('--title <text>', "the task's title; by default the goal's first sentence")
    .option('--notes <text>', 'background for the coordinator')
    .option('--max-cost <dollars>', 'stop and ask at this estimated cost; 0 is no limit', dollars)
    .option(
      '--max-requests <count>',
      'stop and ask after this many model requests; 0 is no limit',
      wholeNumber,
    )
    .option(
      '--max-minutes <count>',
      'stop and ask after this many working minutes; 0 is no limit',
      wholeNumber,
    );
}

function dollars(typed: string): number {
  const amount = /^\$?(\d+(\.\d*)?|\.\d+)$/.exec(typed.trim())?.[1];
  if (amount === undefined) throw new InvalidArgumentError('Give an amount such as 2.50.');
  return Number(amount);
}

/** What the options leave open comes from the brief, or else from `earlier`. */
export async function draftOf(
  context: Context,
  words: string[],
  options: DraftOptions,
  earlier?: Draft,
): Promise<Draft> {
  const brief = options.brief === undefined ? undefined : await briefNamed(context, options.brief);
  const base: Partial<Omit<Draft, 'inputs'>> = { ...earlier, ...omitBy(brief, isUndefined) };
  const { worktree, whenReady, startFrom, maxCost, maxRequests, maxMinutes } = options;
  const { cost, requests, minutes } = base.budget ?? {};
  const inFolder = worktree === false;
  const leavesFolder = whenReady !== undefined && whenReady !== 'apply' && base.workIn === 'folder';
  // Where the brief starts from a commit, it has said where to work.
  const workIn = brief?.startFrom ? brief.workIn : base.workIn;
  const draft = {
    goal: words.length === 0 && base.goal ? base.goal : await readText(context, words, 'a goal'),
    title: options.title ?? base.title,
    notes: options.notes ?? base.notes,
    playbook: options.playbook ?? base.playbook,
    workIn: inFolder ? 'folder' : worktree || startFrom || leavesFolder ? 'worktree' : workIn,
    whenReady: whenReady ?? (worktree === undefined ? base.whenReady : undefined),
    startFrom: inFolder ? undefined : (startFrom ?? base.startFrom),
    planFirst: options.planFirst ?? base.planFirst,
    unattended: options.unattended ?? base.unattended,
    checks: options.check ?? base.checks,
    requiredChecks: brief
      ? [earlier?.requiredChecks, brief.requiredChecks, options.require].flatMap(
          (each) => each ?? [],
        )
      : (options.require ?? base.requiredChecks),
    profiles: profilesOf(options, base.profiles),
    delegation: options.delegation ?? base.delegation,
    budget: {
      cost: maxCost ?? cost,
      requests: maxRequests ?? requests,
      minutes: maxMinutes ?? minutes,
    },
  } satisfies Draft;
  if (!brief && !options.input) return draft;
  if (!brief && earlier && words.length === 0)
    throw new Exit(
      'wrongCall',
      "The brief's inputs are already filled in. To change them, name the brief again with --brief.",
    );
  const { describedInputs } = await import('../engine/api/drafts');
  const wanted = describedInputs(draft, brief?.inputs);
  return { ...draft, inputs: await inputValues(context, wanted, options.input ?? []) };
}

/** More than any text that is taken, so that endless input is refused and not swallowed. */
const maxInputBytes = 1024 * 1024;

/** The words, or for none or `-`, standard input. */
export async function readText(
  { terminal: { stdin } }: Context,
  words: string[],
  noun: string,
): Promise<string> {
  const typed = words.join(' ');
  if (words.length > 0 && typed !== '-') return typed;
  if (words.length === 0 && stdin.isTTY)
    throw new Exit('wrongCall', `Give ${noun}, as an argument or on standard input.`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxInputBytes)
      throw new Exit('wrongCall', `Standard input is over 1 MB, which is too long for ${noun}.`);
  }
  return withoutMargin(decodeText(Buffer.concat(chunks), 'Standard input'));
}

function profilesOf(options: DraftOptions, saved: Draft['profiles'] = {}): Draft['profiles'] {
  const profiles = { ...saved };
  for (const part of ['model', 'variant', 'agent'] as const) {
    const named = (options[part] ?? []).map(
      (typed) => /^(?:([\w-]+)=)?(.*)$/s.exec(typed.trim()) ?? [],
    );
    for (const [, role, value] of named.toSorted((a, b) => Number(!!a[1]) - Number(!!b[1])))
      for (const each of role ? [role] : ['coordinator', 'worker', ...Object.keys(profiles)]) {
        // A variant belongs to its model.
        const kept = part === 'model' ? { agent: profiles[each]?.agent } : profiles[each];
        profiles[each] = { ...kept, [part]: value };
      }
  }
  return profiles;
}
