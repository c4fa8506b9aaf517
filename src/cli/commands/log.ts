import { Option } from 'commander';
import { Refusal } from '../../engine/api/errors';
import { isOverIn } from '../../engine/api/text';
import type { TaskView, TranscriptLine } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { exitStatus } from '../exit';
import { exitStatusOf, nextSteps, waitsForUser } from '../follow';
import { runOpenCode } from '../opencode-terminal';
import { stepHelp, stepMeant } from '../steps';
import { TranscriptPrinter } from '../transcript';
import { Watch } from '../watch';

interface Options {
  step?: string;
  follow?: boolean;
  full?: boolean;
  open?: boolean;
}

/** While following, only this many of the last messages are read again. */
const recentMessages = 20;

export function defineLog(program: HostedCommand): void {
  program
    .command('log')
    .description("print the conversation of a task's coordinator, or of a step")
    .argument('<id>')
    .argument('[step]', stepHelp)
    .option('--step <step>', 'the step, as an option instead of an argument')
    .option('-f, --follow', 'keep printing until the work ends or needs you')
    .option('--full', "include Taskwright's prompts, and all that the tools returned")
    .addOption(
      new Option('--open', "show the conversation in OpenCode's own interface").conflicts([
        'follow',
        'full',
      ]),
    )
    .examples('taskwright log k3f --follow', 'taskwright log k3f 2 --full | less')
    .handleQuery(log);
}

async function log(
  context: Context,
  id: string,
  typedStep: string | undefined,
  options: Options,
): Promise<number | void> {
  const typed = typedStep ?? options.step;
  const found = await context.task(id);
  const task = options.follow && typed !== undefined ? await planned(context, found) : found;
  const step = typed === undefined ? undefined : stepMeant(task, typed);
  const printer = new TranscriptPrinter(context.terminal, options);
  const followed = options.follow ? await follow(context, task, step, printer) : task;

  const conversation = conversationOf(followed, step);
  if (!conversation) throw new Refusal('not-found', 'That conversation has not begun yet.');
  if (options.open)
    return runOpenCode(
      context,
      await context.project.act({ kind: 'open-terminal', task: task.id, conversation }),
    );
  const { title, lines } = await context.project.transcript(task.id, conversation);
  if (context.options.json) context.terminal.printJson({ id: task.id, step, title, lines });
  else printer.print(lines, { isFinal: true });

  const others = followed.steps.filter((each) => conversationOf(followed, each.key));
  if (step === undefined && others.some((each) => each.conversation !== conversation))
    context.terminal.say(`\nFor a worker's conversation: ${context.hint(`log ${task.id} <step>`)}`);
  if (!options.follow || hasStepEnded(followed, step)) return exitStatus.done;
  if (isOverIn(followed.state)) return exitStatusOf(followed);
  for (const advice of nextSteps(context, followed)) context.terminal.say(`\n${advice}`);
  return exitStatus.needsUser;
}

/** Waits until the task has steps, or will get none without the user. */
async function planned(context: Context, { id }: TaskView): Promise<TaskView> {
  const watch = new Watch(context, id);
  try {
    for (;;) {
      const task = await watch.next();
      if (task.steps.length > 0 || waitsForUser(task)) return task;
    }
  } finally {
    watch.close();
  }
}

/** Prints what is new until the work rests, and returns the task as it is then. Ctrl+C leaves the task running. */
async function follow(
  context: Context,
  { id }: TaskView,
  step: string | undefined,
  printer: TranscriptPrinter,
): Promise<TaskView> {
  const watch: Watch = new Watch(context, id, () => watch.wake());
  const read = async (ref: string, latest?: number): Promise<TranscriptLine[]> =>
    (await context.project.transcript(id, ref, latest)).lines;
  try {
    for (;;) {
      const task = await watch.next();
      if (waitsForUser(task)) return task;
      const ref = conversationOf(task, step);
      // A step ends inside its report, before OpenCode has recorded the end of that call.
      const hasEnded =
        hasStepEnded(task, step) && !(ref && (await read(ref, 1)).some(isRunningTool));
      if (hasEnded) return task;
      if (!ref || context.options.json) continue;
      const recent = await read(ref, recentMessages);
      printer.print(printer.continuesWith(recent) ? recent : await read(ref), { isFinal: false });
    }
  } finally {
    watch.close();
  }
}

function isRunningTool(line: TranscriptLine): boolean {
  return line.kind === 'tool' && line.status === 'running';
}

function conversationOf(task: TaskView, step: string | undefined): string | undefined {
  const ref =
    step === undefined
      ? task.coordinator
      : task.steps.find(({ key }) => key === step)?.conversation;
  return task.conversations.find((each) => each === ref);
}

function hasStepEnded({ steps }: TaskView, step: string | undefined): boolean {
  const { state } = steps.find(({ key }) => key === step) ?? {};
  return state === 'completed' || state === 'failed' || state === 'retired';
}
