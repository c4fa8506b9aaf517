import { messageStatus, paragraphs, recoveryText, shorten } from '../../engine/api/text';
import type { HostedCommand } from '../define';
import { follow, nextSteps, reportText } from '../follow';
import { safe } from '../safe-text';
import { taskJson } from '../task-json';
import { headingOf, line, numberedOpenDenials, rowJson, stepLine } from '../task-text';

export function defineReading(program: HostedCommand): void {
  program
    .command('show')
    .alias('status')
    .description("show a task's state, steps and open questions")
    .argument('<id>', 'a task, by any unique start of its id')
    .handleQuery(async (context, id: string) => {
      const task = await context.task(id);
      const colors = context.terminal.resultColors;
      const text = paragraphs(
        headingOf(task, colors),
        task.recovery && line(recoveryText(task.recovery)),
        ...task.waitCauses.map(line),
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
        numberedOpenDenials(task)
          .map(({ number, text }) => `Denied ${number}: ${text}`)
          .join('\n'),
        ...nextSteps(context, task),
      );
      context.result(taskJson(task), text);
    });

  program
    .command('report')
    .description("print a task's report; as Markdown when the output is not a terminal")
    .argument('<id>')
    .examples('taskwright report k3f > report.md')
    .handleQuery(async (context, id: string) => {
      const task = await context.task(id);
      const { markdown } = await context.project.document(task.id);
      context.result(
        { ...rowJson(task, task.folder), report: markdown },
        reportText(context, markdown),
      );
    });

  program
    .command('wait')
    .description('follow a task until it ends or needs you, as run does')
    .argument('<id>')
    .handleQuery(async (context, id: string) => follow(context, (await context.task(id)).id));
}
