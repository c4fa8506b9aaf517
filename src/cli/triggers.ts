// The options that say when a schedule runs, which `schedule create` and `edit` share.

import { InvalidArgumentError, Option } from 'commander';
import { isUndefined, omitBy } from 'lodash-es';
import type { RuleInput } from '../engine/api/drafts';
import { systemZone } from '../engine/api/text';
import type { RunOptions, Trigger } from '../engine/api/views';
import type { HostedCommand } from './define';
import { Exit } from './exit';

export interface TriggerOptions {
  at?: string;
  days?: number[];
  monthly?: string;
  on?: string;
  every?: string;
  cron?: string;
  branch?: string;
  fetch?: boolean;
  zone?: string;
  onlyIfFailing?: boolean;
  toBranch?: boolean;
  wait?: boolean;
  /** Of the task's options. */
  worktree?: boolean;
}

/** By the option that chooses it. */
const kinds = {
  days: 'daily',
  monthly: 'monthly',
  on: 'once',
  every: 'interval',
  cron: 'cron',
  branch: 'branch',
} as const;

export function withTriggerOptions(command: HostedCommand): HostedCommand {
  const kind = (flags: string, description: string): Option => {
    const option = new Option(flags, description);
    return option.conflicts(Object.keys(kinds).filter((name) => name !== option.name()));
  };
  const at = new Option('--at <time>', 'such as 9:30 or 9pm; by itself it means every day');
  return command
    .optionsGroup('When:')
    .addOption(at.conflicts(['every', 'cron', 'branch']))
    .addOption(
      kind('--days <days>', 'with --at: such as mon-fri, sat,sun or all').argParser(weekdaysOf),
    )
    .addOption(kind('--monthly <day>', 'with --at: 1 to 31, or last'))
    .addOption(kind('--on <date>', 'with --at: once, such as 2030-03-14 or tomorrow'))
    .addOption(kind('--every <interval>', 'such as 30m or 2h'))
    .addOption(kind('--cron <expression>', 'five fields, such as "30 9 * * mon-fri"'))
    .addOption(kind('--branch <name>', 'run when this branch moves, such as main or origin/main'))
    .option('--fetch', 'with --branch: fetch it every 5 minutes')
    .option('--zone <name>', "such as Europe/Madrid; by default this machine's")
    .optionsGroup('Runs:')
    .option('--only-if-failing', 'run the checks first, and agents only if one fails')
    .option('--to-branch', 'commit each result to a new branch; needs --worktree')
    .option('--wait', "wait until an earlier run's open decision is answered (the default)")
    .option('--no-wait', "do not wait for an earlier run's decision; needs --worktree");
}

/** What `edit` needs besides, to switch things off. */
export function withTriggerNegations(command: HostedCommand): HostedCommand {
  return command
    .option('--no-only-if-failing', 'start agents for every run')
    .option('--no-to-branch', 'leave results in their worktrees')
    .option('--no-fetch', 'stop fetching the branch');
}

/** What is not given stays as it is in `earlier`. */
export function ruleOf(options: TriggerOptions, earlier?: Trigger): RuleInput {
  const { at, days, monthly, on, every, cron, branch, fetch, zone } = options;
  const chosen = Object.entries(kinds).find(([name]) => name in options)?.[1];
  const keepsKind = earlier && (at === undefined || 'time' in earlier);
  const kind = chosen ?? (keepsKind ? earlier.kind : at === undefined ? undefined : 'daily');
  if (!kind)
    throw new Exit('wrongCall', 'Say when it should run, with --at, --every, --cron or --branch.');
  if (fetch && kind !== 'branch') throw new Exit('wrongCall', '--fetch goes with --branch.');
  if (kind === 'branch' && options.worktree === false)
    throw new Exit('wrongCall', 'A run for a branch always works in a worktree.');
  const typed = {
    time: at,
    weekdays: days,
    dayOfMonth: monthly,
    date: on,
    every,
    cron,
    branch,
    fetch,
    zone,
  };
  const rule: RuleInput = {
    zone: systemZone(),
    ...earlier,
    ...(every !== undefined && { minutes: undefined }),
    ...omitBy(typed, isUndefined),
    kind,
  };
  if (rule.time === undefined && ['daily', 'monthly', 'once'].includes(kind))
    throw new Exit('wrongCall', 'Give the time too, with --at.');
  return rule;
}

export function runOptionsOf(
  options: TriggerOptions & { whenReady?: string },
  earlier?: RunOptions,
): RunOptions {
  const { onlyIfFailing, whenReady, wait } = options;
  if (options.toBranch && (whenReady ?? 'branch') !== 'branch')
    throw new Exit('wrongCall', '--to-branch means --when-ready branch, so give only one of them.');
  const toBranch = options.toBranch ?? (whenReady && earlier?.toBranch ? false : undefined);
  const noWait = wait === undefined ? undefined : !wait;
  return { ...earlier, ...omitBy({ onlyIfFailing, toBranch, noWait }, isUndefined) };
}

const dayNames = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** Monday is 1. A range may run over the weekend. */
function weekdaysOf(typed: string): number[] {
  const dayOf = (word = ''): number => {
    const index = dayNames.findIndex((name) => word.length > 1 && name.startsWith(word));
    if (index < 0)
      throw new InvalidArgumentError(`"${word}" is not a day. Write them as mon-fri or sat,sun.`);
    return index;
  };
  const text = typed
    .toLowerCase()
    .replace(/^\s*(all|every ?day|daily)\s*$/, 'mon-sun')
    .replace(/\bweekdays\b/, 'mon-fri')
    .replace(/\bweekends?\b/, 'sat-sun');
  return text
    .trim()
    .replace(/\s*[-–]\s*/g, '-')
    .split(/[\s,]+(?=.)/)
    .flatMap((part) => {
      const [, from, to = from] = /^([^-]*?)(?:-(.*?))?,?$/.exec(part) ?? [];
      const first = dayOf(from);
      const length = ((dayOf(to) - first + 7) % 7) + 1;
      return Array.from({ length }, (_, index) => ((first + index) % 7) + 1);
    });
}
