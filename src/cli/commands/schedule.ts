import { Refusal } from '../../engine/api/errors';
import {
  budgetText,
  describeComing,
  describeEntry,
  describeOptions,
  describeRuns,
  dotted,
  paragraphs,
  pauseReasons,
  shorten,
  systemZone,
  waitsForLimit,
} from '../../engine/api/text';
import type { Entry, ScheduleRow, ScheduleView, Source } from '../../engine/api/views';
import type { Context } from '../context';
import { collect, type HostedCommand } from '../define';
import { draftOf, type DraftOptions, withDraftOptions } from '../drafts';
import { Exit } from '../exit';
import { safe } from '../safe-text';
import { aligned, table, titledTable } from '../tables';
import { line } from '../task-text';
import type { Terminal } from '../terminal';
import {
  ruleOf,
  runOptionsOf,
  type TriggerOptions,
  withTriggerNegations,
  withTriggerOptions,
} from '../triggers';
import { tellOfSandbox } from '../starting';
import { settleTrust } from '../trust';

interface TermOptions extends DraftOptions, TriggerOptions {
  /** False for `--no-follow`. */
  follow?: string[] | false;
  start?: boolean;
}

const idArgument = ['<id>', 'a schedule, by any unique start of its id'] as const;

const controls = [
  ['start', 'start', 'activate a schedule, and resume a run that was paused with it'],
  ['pause', 'pause', 'pause a schedule and its current run'],
  ['run', 'run-now', 'start one run now'],
  [
    'check-run',
    'check-run',
    "check the state of a schedule's pending run in OpenCode; nothing is sent",
  ],
  ['end-run', 'end-run', "stop a schedule's pending run, and keep the schedule"],
  ['stop', 'stop', 'permanently stop a schedule and its run'],
] as const;

export function defineSchedule(program: HostedCommand): void {
  const schedule = program
    .command('schedule')
    .description('create and control goals that repeat')
    .examples(
      'taskwright schedule create "Review yesterday\'s commits" --at 9:30 --days mon-fri --start',
      'taskwright schedule create "Fix the build" --branch origin/main --fetch --only-if-failing --to-branch',
      'taskwright schedule edit 3fk --every 2h',
      'taskwright schedule preview --cron "0 6 1 * *"',
    );

  defineTerms(schedule);
  defineReading(schedule);
  defineControls(schedule);
}

function withTermOptions(command: HostedCommand): HostedCommand {
  return withTriggerOptions(withDraftOptions(command.optionsGroup('The task:'))).option(
    '--follow <conversation>',
    'give each run the new messages of a conversation that `schedule conversations` lists (repeatable)',
    collect,
  );
}

function defineTerms(schedule: HostedCommand): void {
  withTermOptions(schedule.command('create'))
    .description('create a schedule, which is paused unless you add --start')
    .argument('[goal...]', 'what to do; if it is omitted or -, standard input is read')
    .option('--start', 'activate the schedule at once')
    .handle(async (context, words: string[], options: TermOptions) => {
      const rule = ruleOf(options);
      await settleTrust(context);
      await tellOfSandbox(context);
      const draft = {
        ...(await draftOf(context, words, options)),
        rule,
        options: runOptionsOf(options),
      };
      const sources = await sourcesOf(context, options);
      const { project } = context;
      const id = await project.act({ kind: 'create-schedule', draft: { ...draft, sources } });
      if (options.start) await project.act({ kind: 'start', schedule: id });
      await conclude(context, id, id);
    });

  withTriggerNegations(withTermOptions(schedule.command('edit')))
    .description(
      'change the options that you give, and keep the rest; the next run is calculated from now',
    )
    .argument(...idArgument)
    .argument('[goal...]', 'a new goal, or - for standard input')
    .option('--no-follow', 'follow no conversation')
    .handle(async (context, typed: string, words: string[], options: TermOptions) => {
      const view = await context.project.schedule(await context.scheduleId(typed));
      const { id, title, goal, notes, setup, revision } = view;
      if (words.length + Object.keys(options).length === 0)
        throw new Exit('wrongCall', 'Name what to change. --help lists the options.');
      await settleTrust(context);
      const draft = {
        ...(await draftOf(context, words, options, { title, goal, notes, ...setup })),
        rule: ruleOf(options, view.rule),
        options: runOptionsOf(options, view.options),
        sources: (await sourcesOf(context, options)) ?? view.sources,
      };
      await context.project.act({ kind: 'edit', schedule: id, draft, revision });
      await conclude(context, id);
    });

  withTriggerOptions(schedule.command('preview'))
    .description('say when a rule would run; it creates nothing, and looks up no branch')
    .handleQuery(async (context, options: TriggerOptions) => {
      const { previewTrigger } = await import('../../engine/api/drafts');
      const { rule, when, next } = previewTrigger(ruleOf(options), context.host.clock.now());
      const lines = describeRuns(next, rule.zone, systemZone()).map((text) => `  ${text}`);
      context.result({ rule, when, next: next.map(iso) }, [line(when), ...lines].join('\n'));
    });
}

async function sourcesOf(context: Context, { follow }: TermOptions): Promise<Source[] | undefined> {
  if (!follow) return follow === false ? [] : undefined;
  const all = await context.project.openCode('followable');
  return follow.map((typed) => {
    const [found, other] = all.filter(({ id, title }) => id === typed || title === typed);
    if (found && !other) return { id: found.id, title: shorten(found.title, 200) };
    throw new Refusal(
      'not-found',
      `${found ? 'Several conversations have' : 'No conversation has'} the name "${typed}". Take an id from: ${context.hint('schedule conversations')}`,
    );
  });
}

function defineReading(schedule: HostedCommand): void {
  schedule
    .command('list')
    .alias('ls')
    .description("list this folder's schedules")
    .handleQuery(async (context) => {
      const { schedules } = await context.listing();
      const rows = schedules.map((row) => [
        row.id,
        row.phase,
        line(row.when),
        nextOf(row) ?? '-',
        line(row.title),
      ]);
      context.result(
        schedules.map(jsonOf),
        rows.length
          ? titledTable(context.terminal, ['ID', 'STATE', 'WHEN', 'NEXT', 'TITLE'], rows)
          : '',
      );
      if (rows.length === 0) context.terminal.say('This folder has no schedules.');
    });

  schedule
    .command('show')
    .description('show a schedule and its runs')
    .argument(...idArgument)
    .handleQuery(async (context, id: string) => {
      const view = await context.project.schedule(await context.scheduleId(id));
      const { goal, notes, setup, history, failure, watchProblem, rule } = view;
      const rows = history.map((entry) => entryCells(entry, rule.zone)).reverse();
      const text = paragraphs(
        `${context.terminal.resultColors.bold(line(view.title))}\n${summaryOf(view)}`,
        safe(goal),
        termsText(context.terminal, view),
        failure && `The schedule's run could not start: ${safe(failure.message)}`,
        watchProblem && `The schedule's branch cannot be watched: ${safe(watchProblem)}`,
        rows.length > 0 && table(context.terminal, ['WHEN', 'RESULT', 'TASK', 'NOTE'], rows),
      );
      context.result({ ...jsonOf(view), goal, notes, setup, history }, text);
    });

  schedule
    .command('conversations')
    .description('list your own OpenCode conversations, which a schedule can follow')
    .handle(async (context) => {
      const all = await context.project.openCode('followable');
      const rows = all.map(({ id, title }) => [id, shorten(line(title), 80)]);
      context.result(all, rows.length ? table(context.terminal, ['ID', 'TITLE'], rows) : '');
      if (rows.length === 0)
        context.terminal.say('OpenCode has no conversations of yours in this folder.');
    });
}

function defineControls(schedule: HostedCommand): void {
  for (const [name, kind, description] of controls)
    schedule
      .command(name)
      .description(description)
      .argument(...idArgument)
      .handle(async (context, typed: string) => {
        const { say } = context.terminal;
        const id = await context.scheduleId(typed);
        if (kind === 'start' || kind === 'run-now') await settleTrust(context);
        await context.project.act({ kind, schedule: id });
        if (kind === 'run-now' && (await hasJustPassed(context, id)))
          say('The checks passed, so no agent was started.');
        return conclude(context, id);
      });

  schedule
    .command('delete')
    .description('remove a schedule that is paused or stopped, with its runs')
    .argument(...idArgument)
    .option('--discard', 'also throw away the changes of runs that you have not applied')
    .handle(async (context, typed: string, options: { discard?: boolean }) => {
      const { id, unappliedRuns } = await context.project.schedule(await context.scheduleId(typed));
      const discard = options.discard ? unappliedRuns.map(({ task }) => task) : [];
      if (unappliedRuns.length > discard.length)
        context.terminal.say('To throw away the changes of its unapplied runs, add --discard.');
      await context.project.act({ kind: 'delete', schedule: id, discard });
      context.result({ id });
      context.terminal.sayDone('The schedule is deleted.');
    });
}

async function hasJustPassed({ project }: Context, id: string): Promise<boolean> {
  return (await project.schedule(id)).history.at(-1)?.kind === 'passed';
}

async function conclude(context: Context, id: string, result?: string): Promise<void> {
  const { colors, say, sayDone } = context.terminal;
  const view = await context.project.schedule(id);
  context.result(jsonOf(view), result);
  sayDone(dotted(colors.bold(line(view.title)), summaryOf(view)));
  if (view.phase === 'active') await context.warnAtLimit();
  if (view.pending) say(`Follow its run with: ${context.hint(`wait ${view.pending}`)}`);
  else if (view.can.includes('start'))
    say(`Start it with: ${context.hint(`schedule start ${id}`)}`);
  else if (view.phase === 'active' && !context.workGoesOn) context.warnUnlessWorkGoesOn();
  else if (view.phase === 'active' && !context.machine.hasLoginService())
    say('To keep the schedule running after the machine restarts: taskwright runner install');
}

function termsText(
  { resultColors }: Terminal,
  { notes, setup, sources, options }: ScheduleView,
): string {
  const { playbook, workIn, startFrom, planFirst, checks = [], requiredChecks } = setup;
  const models = Object.entries(setup.profiles).flatMap(([role, { model }]) =>
    model ? `${role}=${model}` : [],
  );
  const terms = {
    Playbook: dotted(playbook, planFirst && 'plan first', setup.unattended && 'unattended'),
    Models: models.join(', '),
    'Works in': dotted(workIn, startFrom && `from ${startFrom}`),
    'When ready':
      workIn === 'folder' ? '' : options.toBranch ? 'branch' : (setup.whenReady ?? 'keep'),
    Checks: checks.join(', '),
    Required: requiredChecks.join(', '),
    Budget: budgetText(setup.budget),
    Follows: sources.map(({ title }) => title).join(', '),
    Notes: shorten(notes, 200),
  };
  return aligned(
    Object.entries(terms).flatMap(([name, text]) =>
      text ? [[resultColors.dim(name), line(text)]] : [],
    ),
  );
}

function summaryOf(row: ScheduleRow): string {
  const { phase, pausedBy, when, options } = row;
  const next = nextOf(row);
  return dotted(
    pausedBy ? `paused, since ${pauseReasons[pausedBy]}` : phase,
    line(when),
    describeOptions(options),
    next && (row.isHeld ? next : `next ${next}`),
    row.whyLater,
  );
}

function nextOf({ phase, nextAt, rule, isHeld }: ScheduleRow): string | undefined {
  if (phase === 'active' && isHeld) return waitsForLimit;
  return phase === 'active' && nextAt ? describeComing(nextAt, rule.zone, systemZone()) : undefined;
}

function jsonOf(row: ScheduleRow): object {
  const { id, title, phase, pausedBy, rule, when, options, nextAt, pending } = row;
  const next = phase === 'active' && nextAt ? iso(nextAt) : undefined;
  const failure = row.failure?.message ?? row.watchProblem;
  return {
    id,
    title,
    state: phase,
    pausedBy,
    rule,
    when,
    options,
    next,
    waitsForLimit: row.isHeld,
    pending,
    failure,
  };
}

function iso(at: number): string {
  return new Date(at).toISOString();
}

function entryCells(entry: Entry, zone: string): string[] {
  const { when, result = '', why = '' } = describeEntry(entry, zone, systemZone());
  if (entry.kind !== 'run') return [when, result.toLowerCase(), '', ''];
  const note = dotted(
    !entry.day && 'manual run',
    entry.move && `${entry.move.from.slice(0, 7)}..${entry.move.to.slice(0, 7)}`,
    why && `not on a branch: ${shorten(line(why), 200)}`,
  );
  return [when, entry.result ?? 'pending', entry.task, note];
}
