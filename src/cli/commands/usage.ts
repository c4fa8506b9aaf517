import { InvalidArgumentError, Option } from 'commander';
import {
  chartMeasure,
  costText,
  describeMonth,
  groupUsage,
  limitText,
  paragraphs,
  systemZone,
  totalOf,
  usageCsv,
  type UsageGrouping,
  usageGroupings,
  usageSummary,
} from '../../engine/api/text';
import type { UsageLine } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { safe } from '../safe-text';
import { table } from '../tables';
import { line } from '../task-text';

interface UsageOptions {
  month?: string;
  all?: boolean;
  by?: UsageGrouping;
  csv?: boolean;
  lift?: boolean;
}

const chartWidth = 24;

export function defineUsage(program: HostedCommand): void {
  program
    .command('usage')
    .description('show cost, tokens and requests by day, model, task and schedule')
    .addOption(
      new Option('--month <yyyy-mm>', 'the month to show; by default the current one')
        .argParser(monthOf)
        .conflicts('all'),
    )
    .option('--all', 'all time')
    .addOption(new Option('--by <what>', 'show only that table').choices(usageGroupings))
    .addOption(
      new Option('--csv', 'one row for each day, model and task').conflicts(['by', 'json']),
    )
    .option('--lift', 'lift the monthly limit until the month ends')
    .examples(
      'taskwright usage --by schedule',
      'taskwright usage --all --csv > usage.csv',
      'taskwright config monthlyLimit 50',
    )
    .handleQuery(usage);
}

function monthOf(typed: string): string {
  const [, year, month] = /^(\d{4})[-/.](0?[1-9]|1[0-2])$/.exec(typed.trim()) ?? [];
  if (!month) throw new InvalidArgumentError('Write a month as 2030-03.');
  return `${year}-${month.padStart(2, '0')}`;
}

async function usage(context: Context, options: UsageOptions): Promise<void> {
  const { resultColors, say, warn } = context.terminal;
  if (options.lift) await context.project.act({ kind: 'lift-limit' });
  const { zone, limit, ...report } = await context.project.usage();
  const month = options.all ? undefined : (options.month ?? report.month);
  const lines = report.lines.filter(({ day }) => day.startsWith(month ?? ''));
  if (options.csv && !context.options.json)
    return void context.terminal.stdout.write(
      usageCsv(lines.map((each) => ({ ...each, title: safe(each.title) }))),
    );

  const total = totalOf(lines);
  const groups = usageGroupings.map((by) => [by, groupUsage(lines, by, zone)] as const);
  const heading = `${resultColors.bold(month ? describeMonth(month) : 'All time')} (${zone})\n${usageSummary(total)}`;
  const text = options.by
    ? tableOf(context, lines, options.by)
    : paragraphs(
        heading,
        limit && limitText(limit),
        ...usageGroupings.map((by) => tableOf(context, lines, by)),
      );
  const json = { month, zone, limit, total, by: Object.fromEntries(groups) };
  context.result(JSON.parse(JSON.stringify(json, withUnknownCosts)), text);
  if (limit && limit.state !== 'within' && options.by) warn(limitText(limit));
  if (limit?.state === 'reached') say(`To lift the limit: ${context.hint('usage --lift')}`);
}

/** A cost of which nothing is known is null, and never 0. */
export function withUnknownCosts(
  this: { unpriced?: number },
  key: string,
  value: unknown,
): unknown {
  return key === 'cost' && value === 0 && this.unpriced ? null : value;
}

function tableOf(context: Context, lines: UsageLine[], by: UsageGrouping): string {
  const { isForPerson, resultColors } = context.terminal;
  const groups = groupUsage(lines, by, systemZone());
  const measure = chartMeasure(totalOf(lines));
  const most = Math.max(...groups.map((group) => group[measure]));
  const number = (value: number): string =>
    isForPerson ? value.toLocaleString('en') : String(value);
  const hasChart = by === 'day' && isForPerson;
  const rows = groups.map((group) => [
    ...(group.key === group.name ? [] : [group.key]),
    line(group.name) + (group.deleted ? ' (deleted)' : ''),
    costText(group),
    number(group.tokens),
    number(group.requests),
    ...(hasChart
      ? [resultColors.blue('█'.repeat(Math.ceil((chartWidth * group[measure]) / (most || 1))))]
      : []),
  ]);
  const names = [
    ...(by === 'task' || by === 'schedule' ? ['id'] : []),
    by,
    'cost',
    'tokens',
    'requests',
    ...(hasChart ? [`by ${measure}`] : []),
  ];
  return rows.length > 0
    ? table(
        context.terminal,
        names.map((name) => name.toUpperCase()),
        rows,
      )
    : '';
}
