import type { Command } from 'commander';
import { once } from 'lodash-es';
import { describeInstant, shorten, sizeText, systemZone } from '../../engine/api/text';
import type { TaskRow } from '../../engine/api/views';
import { action, examples } from '../define';
import { line, rowJson, statusOf } from '../task-text';
import { isForEyes, print, printJson, resultColors as colors, say, titledTable } from '../terminal';

const [name, alias] = ['list', 'ls'] as const;
export const listNames: string[] = [name, alias];

const ownZone = once(systemZone);

export function defineList(program: Command): void {
  program
    .command(name)
    .alias(alias)
    .description("list this folder's tasks, latest first")
    .option('--to-review', 'only the results that wait for your review')
    .addHelpText(
      'after',
      examples(`taskwright list --json | jq -r '.[] | select(.state == "ready") | .id'`),
    )
    .action(
      action(async (context, { toReview }: { toReview?: boolean }) => {
        const tasks = (await context.listing()).tasks
          .filter(({ can }) => !toReview || can.includes('mark-reviewed'))
          .sort((a, b) => b.createdAt - a.createdAt);
        if (context.options.json) printJson(tasks.map(rowJson));
        else if (tasks.length > 0)
          print(titledTable(['ID', 'STATE', 'STEPS', 'CREATED', 'TITLE'], tasks.map(cellsOf)));
        if (tasks.length === 0)
          say(
            toReview
              ? 'Nothing waits for your review.'
              : `This folder has no tasks.${context.elsewhere()}`,
          );
      }),
    );
}

function cellsOf(row: TaskRow): string[] {
  const { id, title, state, createdAt, stepCounts } = row;
  const steps = `${stepCounts.completed}/${stepCounts.unretired}`;
  if (!isForEyes) return [id, state, steps, new Date(createdAt).toISOString(), line(title)];
  const zone = ownZone();
  const status = statusOf({ ...row, status: shorten(row.status, 32) }, colors);
  const size = row.size && sizeText(row.size);
  return [
    id,
    status,
    steps,
    colors.dim(describeInstant(createdAt, zone, zone)),
    line(title) + (size ? colors.dim(` · to review: ${size}`) : ''),
  ];
}
