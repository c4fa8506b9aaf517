import { type Command, InvalidArgumentError } from 'commander';
import {
  describeDay,
  describeInstant,
  describeRule,
  dotted,
  paragraphs,
  systemZone,
} from '../../engine/api/text';
import type { Entry, ScheduleRow } from '../../engine/api/views';
import type { Context } from '../context';
import { action, examples, userAction } from '../define';
import { type DraftOptions, draftOf, withDraftOptions } from '../drafts';
import { line } from '../task-text';
import { colors, resultColors, safe, say, table } from '../terminal';
import { settleTrust } from '../trust';

interface CreateOptions extends DraftOptions {
  at: string;
  zone?: string;
  days?: number[];
  start?: boolean;
}

const controls = [
  ['start', 'start', 'let it fire, and resume a run that was paused with it'],
  ['pause', 'pause', 'keep it from firing, and pause its run'],
  ['run', 'run-now', 'start one run now'],
  ['end-run', 'end-run', 'stop its pending run, and let it carry on'],
  ['stop', 'stop', 'end it and its run for good'],
  ['delete', 'delete', 'remove one that is paused or stopped, with its runs'],
] as const;

export function defineSchedule(program: Command): void {
  const schedule = program
    .command('schedule')
    .description('create and control goals that repeat')
    .addHelpText(
      'after',
      examples(
        'taskwright schedule create "Review yesterday\'s commits" --at 9:30 --days mon-fri --start',
        'taskwright schedule list',
      ),
    );

  withDraftOptions(schedule.command('create'))
    .description('create a daily schedule, which is paused unless you add --start')
    .argument('[goal...]', 'what to do; without it, or with -, standard input')
    .requiredOption('--at <time>', 'such as 9:30 or 9pm')
    .option('--zone <name>', "such as Europe/Madrid; by default this machine's")
    .option('--days <days>', 'such as mon-fri or sat,sun; by default every day', weekdaysOf)
    .option('--start', 'let it fire')
    .action(
      userAction(async (context, words: string[], options: CreateOptions) => {
        const rule = {
          time: options.at,
          zone: options.zone ?? systemZone(),
          weekdays: options.days,
        };
        const draft = { ...(await draftOf(context, words, options)), rule };
        await settleTrust(context);
        const id = await context.project.act({ kind: 'create-schedule', draft });
        if (options.start) await context.project.act({ kind: 'start', schedule: id });
        await conclude(context, id, id);
      }),
    );

  schedule
    .command('list')
    .alias('ls')
    .description("list this folder's schedules")
    .action(
      action(async (context) => {
        const { schedules } = await context.listing();
        const rows = schedules.map((row) => [
          row.id,
          row.phase,
          describeRule(row.rule),
          nextOf(row),
          line(row.title),
        ]);
        context.result(
          schedules.map(jsonOf),
          rows.length ? table(['ID', 'STATE', 'WHEN', 'NEXT', 'TITLE'], rows) : '',
        );
        if (rows.length === 0) say('This folder has no schedules.');
      }),
    );

  schedule
    .command('show')
    .description('show a schedule and its runs')
    .argument('<id>', 'a schedule, by any unique start of its id')
    .action(
      action(async (context, id: string) => {
        const view = await context.project.schedule(await context.scheduleId(id));
        const { goal, history, failure } = view;
        const text = paragraphs(
          dotted(resultColors.bold(line(view.title)), summaryOf(view)),
          safe(goal),
          failure && `Its run could not start: ${safe(failure.message)}`,
          history.length > 0 && table(['DAY', 'RESULT', 'TASK'], history.map(entryCells).reverse()),
        );
        context.result({ ...jsonOf(view), goal, history }, text);
      }),
    );

  for (const [name, kind, description] of controls)
    schedule
      .command(name)
      .description(description)
      .argument('<id>')
      .action(
        userAction(async (context, typed: string) => {
          const id = await context.scheduleId(typed);
          if (kind === 'start' || kind === 'run-now') await settleTrust(context);
          await context.project.act({ kind, schedule: id });
          if (kind !== 'delete') return conclude(context, id);
          context.result({ id });
          say(`${colors.green('✓')} The schedule is deleted.`);
        }),
      );
}

async function conclude(context: Context, id: string, result?: string): Promise<void> {
  const view = await context.project.schedule(id);
  context.result(jsonOf(view), result);
  say(`${colors.green('✓')} ${dotted(colors.bold(line(view.title)), summaryOf(view))}`);
  if (view.pending) say(`Follow its run with: ${context.hint(`wait ${view.pending}`)}`);
  else if (view.phase === 'paused') say(`Start it with: ${context.hint(`schedule start ${id}`)}`);
  else if (view.phase === 'active' && !context.goesOn) context.warnUnlessWorkGoesOn();
  else if (view.phase === 'active' && !context.machine.hasLoginService())
    say('To have it fire after a restart of the machine too: taskwright runner install');
}

function summaryOf(row: ScheduleRow): string {
  return dotted(row.phase, describeRule(row.rule), row.phase === 'active' && `next ${nextOf(row)}`);
}

function nextOf({ phase, nextAt, rule }: ScheduleRow): string {
  return phase === 'active' ? describeInstant(nextAt, rule.zone, systemZone()) : '-';
}

function jsonOf({ id, title, phase, rule, nextAt, pending, failure }: ScheduleRow): object {
  const next = phase === 'active' ? new Date(nextAt).toISOString() : undefined;
  return { id, title, state: phase, rule, next, pending, failure: failure?.message };
}

function entryCells(entry: Entry): string[] {
  if (entry.kind === 'run')
    return [
      entry.day ? describeDay(entry.day) : 'Manual run',
      entry.result ?? 'pending',
      entry.task,
    ];
  if (entry.kind === 'skipped') return [describeDay(entry.day), 'skipped', line(entry.reason)];
  return [describeDay(entry.from), 'missed', entry.days > 1 ? `to ${describeDay(entry.to)}` : ''];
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
