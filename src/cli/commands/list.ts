import { once } from 'lodash-es';
import { describeInstant, shorten, sizeText, systemZone } from '../../engine/api/text';
import type { TaskRow } from '../../engine/api/views';
import type { HostedCommand } from '../define';
import { titledTable } from '../tables';
import { line, rowJson, statusOf } from '../task-text';
import type { Terminal } from '../terminal';

const [name, alias] = ['list', 'ls'] as const;
export const listNames: string[] = [name, alias];

const ownZone = once(systemZone);

export function defineList(program: HostedCommand): void {
  program
    .command(name)
    .alias(alias)
    .description("list this folder's tasks, latest first")
    .option('--to-review', 'only the results that wait for your review')
    .examples(`taskwright list --json | jq -r '.[] | select(.state == "ready") | .id'`)
    .handleQuery(async (context, { toReview }: { toReview?: boolean }) => {
      const { print, printJson, say } = context.terminal;
      const tasks = (await context.listing()).tasks
        .filter(({ can }) => !toReview || can.includes('mark-reviewed'))
        .sort((a, b) => b.createdAt - a.createdAt);
      if (context.options.json) printJson(tasks.map(rowJson));
      else if (tasks.length > 0)
        print(
          titledTable(
            context.terminal,
            ['ID', 'STATE', 'STEPS', 'CREATED', 'TITLE'],
            tasks.map((row) => cellsOf(context.terminal, row)),
          ),
        );
      if (tasks.length === 0)
        say(
          toReview
            ? 'Nothing waits for your review.'
            : `This folder has no tasks.${context.elsewhere()}`,
        );
    });
}

const leastStatusColumns = 35;
const otherColumns = 70;

function cellsOf({ isForPerson, resultColors: colors, stdout }: Terminal, row: TaskRow): string[] {
  const { id, title, state, createdAt, stepCounts } = row;
  const steps = `${stepCounts.completed}/${stepCounts.unretired}`;
  if (!isForPerson) return [id, state, steps, new Date(createdAt).toISOString(), line(title)];
  const zone = ownZone();
  const room = Math.max(leastStatusColumns, (stdout.columns ?? 0) - otherColumns);
  const status = statusOf({ ...row, status: shorten(row.status, room) }, colors);
  const size = row.size && sizeText(row.size);
  return [
    id,
    status,
    steps,
    colors.dim(describeInstant(createdAt, zone, zone)),
    line(title) + (size ? colors.dim(` · to review: ${size}`) : ''),
  ];
}
