import { Refusal, refuseWith } from '../../engine/api/errors';
import type { OnTask } from '../../engine/api/project';
import { blindModelsMean, paragraphs } from '../../engine/api/text';
import type { Ask, TaskView } from '../../engine/api/views';
import {
  howToAnswer,
  missingWords,
  openAsks,
  promptedAnswer,
  typedAnswer,
  typedCorrection,
} from '../asks';
import type { Context } from '../context';
import { attachOption, type HostedCommand } from '../define';
import { readText } from '../drafts';
import { Exit, exitStatus } from '../exit';
import { follow, wayOn } from '../follow';
import { stepHelp, stepMeant } from '../steps';
import { taskJson } from '../task-json';
import { headingOf } from '../task-text';
import { settleTrust } from '../trust';
import { startTask } from './run';

interface Waiting {
  wait?: boolean;
}

interface MessageOptions {
  step?: string;
  attach?: string[];
}

const waitOption = ['--wait', 'then follow the task, as "run" does'] as const;

export function defineControls(program: HostedCommand): void {
  const onTask = (name: string, description: string): HostedCommand =>
    program
      .command(name)
      .description(description)
      .argument('<id>', 'a task, by any unique start of its id');

  onTask('start', 'start a task that has been created but not started')
    .option(...waitOption)
    .handleTask(async (context, task, { wait = false }: Waiting) => {
      refuseWith(task.refusals.start);
      await settleTrust(context);
      return startTask(context, task.id, wait);
    });

  onTask('pause', "interrupt a task's work until you resume it").handleTask(
    (context, { id: task }) => perform(context, { kind: 'pause', task }),
  );

  onTask('resume', 'continue a task that is paused, interrupted or unconfirmed')
    .option(...waitOption)
    .handleTask(async (context, task, { wait }: Waiting) => {
      const action = task.state !== 'prepared' && wayOn(task);
      if (!action) return refuseWith(task.refusals.resume);
      await settleTrust(context);
      return perform(context, action, wait);
    });

  onTask('stop', 'end a task permanently; changes to your files stay').handleTask(
    (context, { id: task }) => perform(context, { kind: 'stop', task }),
  );

  onTask('message', "send a message to a task's coordinator, or to a running step")
    .argument('[text...]', 'the message; if it is omitted or -, standard input is read')
    .option('--step <step>', `${stepHelp}, instead of the coordinator`)
    .addOption(attachOption())
    .examples(
      'taskwright message k3f "Leave the receipt as it is"',
      'taskwright message k3f --step 2 "Round in cents"',
    )
    .handleTask(async (context, task, words: string[], options: MessageOptions) => {
      const step = options.step === undefined ? undefined : stepMeant(task, options.step);
      const attachments = options.attach?.map((file) => context.pathOf(file));
      const isOnlyFiles = attachments && words.length === 0 && context.terminal.stdin.isTTY;
      const text = isOnlyFiles ? '' : await readText(context, words, 'a message');
      const sent = await context.project.act({
        kind: 'message',
        task: task.id,
        text,
        step,
        attachments,
      });
      if (sent.imageWarning) context.terminal.warn(`${sent.imageWarning} ${blindModelsMean}`);
      await tellState(context, task.id);
    });

  onTask('request-update', "ask a task's coordinator for a progress update").handleTask(
    (context, { id: task }) => perform(context, { kind: 'request-update', task }),
  );

  onTask(
    'check-status',
    'check whether OpenCode received an unconfirmed request; nothing is sent',
  ).handleTask((context, { id: task }) => perform(context, { kind: 'check-status', task }));

  onTask('retry', 'retry a step that failed, is blocked or was interrupted')
    .argument('<step>', stepHelp)
    .option('--note <text>', "a note for the step's worker")
    .option(...waitOption)
    .handleTask((context, task, typed: string, { note, wait }: Waiting & { note?: string }) => {
      const step = stepMeant(task, typed);
      return perform(context, { kind: 'retry-step', task: task.id, step, note }, wait);
    });

  onTask('skip', 'skip a step, and let the others continue without it')
    .argument('<step>', stepHelp)
    .option(...waitOption)
    .handleTask((context, task, typed: string, { wait }: Waiting) =>
      perform(context, { kind: 'skip-step', task: task.id, step: stepMeant(task, typed) }, wait),
    );

  onTask('answer', "answer a task's decision, permission or question")
    .argument(
      '[choice...]',
      "an option's number or label, or once, always or reject; if it is omitted, you are asked",
    )
    .option('--ask <id>', 'which question, if the task has several')
    .option('--note <text>', 'with a decision: your own words, such as what to change')
    .option(
      '--check <command>',
      'instead of a choice: replace the check that the question is about with this command',
    )
    .option(...waitOption)
    .examples(
      'taskwright answer k3f',
      'taskwright answer k3f 2 --wait',
      'taskwright answer k3f once',
    )
    .handleTask(answer);
}

async function answer(
  context: Context,
  task: TaskView,
  words: string[],
  options: Waiting & { ask?: string; note?: string; check?: string },
): Promise<number | void> {
  const { canAsk, say } = context.terminal;
  const asks = asksMeant(task, options.ask);
  const howTo = paragraphs(...asks.map((ask) => howToAnswer(context, task, ask)));
  if (options.check !== undefined && (words.length > 0 || options.note))
    throw new Exit('wrongCall', '--check takes no choice and no note, so nothing was sent.');
  const isTyped = words.length > 0 || options.check !== undefined;
  if (isTyped && asks.length > 1) {
    say(`${howTo}\n`);
    throw new Exit(
      'wrongCall',
      'The task has several questions, so nothing was sent. Choose one with --ask.',
    );
  }
  if (!isTyped && !canAsk) {
    context.result(taskJson(task));
    say(howTo);
    return exitStatus.needsUser;
  }
  const [ask] = asks;
  if (options.check !== undefined)
    return perform(context, typedCorrection(task.id, ask, options.check), options.wait);
  const action = words.length
    ? typedAnswer(task.id, ask, words)
    : await promptedAnswer(context, task.id, ask);
  if (options.note && action.kind !== 'decide')
    throw new Exit('wrongCall', 'Only a decision takes a note, so nothing was sent.');
  if (action.kind !== 'decide') return perform(context, action, options.wait);
  const note = options.note ?? action.note ?? (await missingWords(context, ask, action.option));
  return perform(context, { ...action, note }, options.wait);
}

function asksMeant(task: TaskView, typed = ''): [Ask, ...Ask[]] {
  const [first, ...others] = openAsks(task).filter(({ id }) => id.startsWith(typed));
  if (first) return [first, ...others];
  const given = task.asks.findLast(({ id }) => id.startsWith(typed))?.given;
  throw new Refusal(
    'not-allowed',
    `"${task.title}" has no ${typed ? 'such ' : ''}open question, so nothing was sent.${given ? ` The last answer was: ${given}` : ''}`,
  );
}

async function perform(context: Context, action: OnTask, wait = false): Promise<number | void> {
  const acting = context.project.act(action).then(() => {});
  if (wait) return follow(context, action.task, acting);
  await acting;
  await tellState(context, action.task);
}

async function tellState(context: Context, id: string): Promise<void> {
  const { colors, sayDone } = context.terminal;
  const task = await context.project.task(id);
  context.result(taskJson(task));
  sayDone(headingOf(task, colors));
}
