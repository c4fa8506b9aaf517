import type { Command } from 'commander';
import {
  describeInstant,
  messageStatus,
  paragraphs,
  shorten,
  sizeText,
  systemZone,
} from '../../engine/api/text';
import type { TaskRow } from '../../engine/api/views';
import { action, examples } from '../define';
import { follow, nextSteps, reportText } from '../follow';
import { headingOf, line, rowJson, statusOf, stepLine, taskJson } from '../task-text';
import { isForEyes, resultColors as colors, safe, say, table } from '../terminal';

export function defineReading(program: Command): void {
  program
    .command('list')
    .alias('ls')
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
        const json = tasks.map(rowJson);
        if (tasks.length > 0 && !context.options.json)
          return context.result(
            json,
            table(['ID', 'STATE', 'STEPS', 'CREATED', 'TITLE'], tasks.map(cellsOf)),
          );
        context.result(json);
        if (tasks.length === 0)
          say(
            toReview
              ? 'Nothing waits for your review.'
              : `This folder has no tasks.${context.elsewhere()}`,
          );
      }),
    );

  program
    .command('show')
    .description("show a task's state, steps and open questions")
    .argument('<id>', 'a task, by any unique start of its id')
    .action(
      action(async (context, id: string) => {
        const task = await context.task(id);
        const text = paragraphs(
          headingOf(task, colors),
          task.goal.trim() !== task.title && safe(task.goal),
          task.steps.map((step) => `  ${stepLine(step, colors)}`).join('\n'),
          task.attachments.length > 0 &&
            line(`Attached: ${task.attachments.map(({ name }) => name).join(', ')}`),
          task.messages
            .map((each) => line(`${shorten(each.text, 40)} (${messageStatus(each)})`))
            .join('\n'),
          task.worktrees.map(({ name, status }) => line(`${name}: ${status}`)).join('\n'),
          task.branch?.pullRequest && `Pull request: ${line(task.branch.pullRequest)}`,
          task.comments
            .map(({ place, text }) => line(`Unsent, on ${place?.path}:${place?.lines[0]}: ${text}`))
            .join('\n'),
          ...nextSteps(context, task),
        );
        context.result(taskJson(task), text);
      }),
    );

  program
    .command('report')
    .description("print a task's report; in Markdown, unless it is for a terminal")
    .argument('<id>')
    .addHelpText('after', examples('taskwright report k3f > report.md'))
    .action(
      action(async (context, id: string) => {
        const task = await context.task(id);
        const { markdown } = await context.project.document(task.id);
        context.result({ ...rowJson(task), report: markdown }, reportText(markdown));
      }),
    );

  program
    .command('wait')
    .description('follow a task until it ends or needs you, as run does')
    .argument('<id>')
    .action(action(async (context, id: string) => follow(context, (await context.task(id)).id)));
}

function cellsOf(row: TaskRow): string[] {
  const { id, title, state, createdAt, stepCounts } = row;
  const steps = `${stepCounts.completed}/${stepCounts.unretired}`;
  if (!isForEyes) return [id, state, steps, new Date(createdAt).toISOString(), line(title)];
  const zone = systemZone();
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
