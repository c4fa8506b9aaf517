import { refuseWith } from '../../engine/api/errors';
import type { TaskView } from '../../engine/api/views';
import { openAsks } from '../asks';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { Exit } from '../exit';
import { followOrDetach } from '../follow';
import { chooseWorktree, fromOption } from '../results';
import { spelledOut } from '../safe-text';
import { numberedOpenDenials } from '../task-text';
import { settleTrust } from '../trust';

export function defineAllow(program: HostedCommand): void {
  program
    .command('allow')
    .description('allow what an unattended task was denied, and let it continue')
    .argument('<id>')
    .argument(
      '[numbers...]',
      'the denied requests to allow, by their numbers in the report; by default, all',
    )
    .option(...fromOption)
    .option('--detach', 'do not wait for the new result')
    .examples('taskwright allow k3f', 'taskwright allow k3f 1 3')
    .handleTask(allow);
}

async function allow(
  context: Context,
  task: TaskView,
  typed: string[],
  { from, detach }: { from?: string; detach?: boolean },
): Promise<number | void> {
  const isOffered = openAsks(task).some(
    (ask) => ask.kind === 'decision' && ask.options.some(({ id }) => id === 'allow-denied'),
  );
  if (isOffered)
    throw new Exit(
      'wrongCall',
      `The task waits for your decision. To allow what was denied: ${context.hint(`answer ${task.id} allow-denied`)}`,
    );
  refuseWith(task.refusals.allow);
  const denials = denialsNamed(task, typed);
  const worktree = from === undefined ? undefined : chooseWorktree(task.worktrees, from)?.id;
  await settleTrust(context);
  for (const { text } of denials) context.terminal.say(`Allowing ${spelledOut(text)}`);
  const ids = denials.map(({ id }) => id);
  const sending = context.project.act({ kind: 'allow', task: task.id, denials: ids, worktree });
  return followOrDetach(context, task.id, sending, detach);
}

function denialsNamed(task: TaskView, typed: string[]): TaskView['denials'] {
  const { denials } = task;
  const numbers = new Set(typed.flatMap((each) => each.split(/[\s,]+/)).filter(Boolean));
  if (numbers.size === 0) return denials.filter(({ isAllowed }) => !isAllowed);
  return [...numbers].map((number) => {
    const denial = denials[Number(number) - 1];
    if (denial && !denial.isAllowed) return denial;
    const open = numberedOpenDenials(task).map((each) => `${each.number} (${each.text})`);
    throw new Exit(
      'wrongCall',
      `Nothing was allowed, because "${number}" is not one of the task's denied requests. Choose from: ${open.join(', ')}.`,
    );
  });
}
