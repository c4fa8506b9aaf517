import { Option } from 'commander';
import { refuseWith } from '../../engine/api/errors';
import {
  commitCaveats,
  inclusionText,
  recheckLine,
  stillInFolder,
  uncheckedText,
} from '../../engine/api/text';
import type { CommitPreview, Inclusion, TaskView } from '../../engine/api/views';
import { type Context, quoted } from '../context';
import { collect, type HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { fromOption, yesOption } from '../results';
import { indented, safe } from '../safe-text';
import { taskJson } from '../task-json';
import { line } from '../task-text';
import { settleTrust } from '../trust';
import { resultMeant } from './review';

interface CommitOptions {
  from?: string;
  branch?: string;
  message?: string[];
  include?: Inclusion;
  keepCommits?: boolean;
  check?: boolean;
  yes?: boolean;
}

export function defineBranch(program: HostedCommand): void {
  const inclusion = new Option(
    '--include <what>',
    "how much of your uncommitted work to include: none, only in the task's files (shared), or all",
  ).choices(['none', 'shared', 'all']);
  program
    .command('commit')
    .description("put a task's changes on a branch, and leave your checkout alone")
    .argument('<id>')
    .option(
      '-b, --branch <name>',
      "the branch's name; by default the task's branch, or a proposed name",
    )
    .option(
      '-m, --message <text>',
      'the commit message; by default one is proposed; repeat it for more paragraphs',
      collect,
    )
    .addOption(inclusion)
    .option(
      '--keep-commits',
      "keep the agents' own commits, instead of one commit with the whole change",
    )
    .option('--check', "run the checks on the branch's own files")
    .option(...fromOption)
    .option(...yesOption)
    .examples('taskwright commit k3f', 'taskwright commit k3f --branch fix/cart-total --check')
    .handleTask(commit);
}

/** Makes the commit, and runs the checks on the branch if the user wants that. */
export async function commitResult(
  context: Context,
  view: TaskView,
  options: CommitOptions,
): Promise<void> {
  const { canAsk, say, warn } = context.terminal;
  const { project } = context;
  const task = view.id;
  refuseWith(view.refusals.commit);
  await settleTrust(context);
  const worktree = resultMeant(view, options.from);
  const asks = canAsk && !options.yes;

  const preview = await project.previewCommit(task, {
    worktree,
    name: options.branch,
    keepsCommits: options.keepCommits,
  });
  const isThere =
    !view.branch?.isBehind && addsNothing(preview, options.include ?? preview.inclusion);
  if (!isThere || !options.check)
    await makeCommit(context, { task, worktree, preview }, { ...options, asks });

  const { branch } = await project.task(task);
  if (branch?.unchecked.length) warn(uncheckedText(branch.unchecked));
  if (
    options.check ||
    (branch?.wantsCheck &&
      asks &&
      (await context.prompts.confirm('Run the checks on the branch?', true)))
  )
    await project.act({ kind: 'check-branch', task });
  else if (branch?.wantsCheck)
    say(`Run the checks on the branch with: ${context.hint(`commit ${task} --check`)}`);
}

async function commit(context: Context, view: TaskView, options: CommitOptions): Promise<number> {
  const { say } = context.terminal;
  const task = view.id;
  await commitResult(context, view, options);
  const after = await context.project.task(task);
  const checks = after.branch?.checks ?? [];
  for (const check of checks) say(line(recheckLine(check)));
  if (after.setup.workIn === 'folder') say(stillInFolder);
  const hasFailed = checks.some(({ outcome }) => outcome === 'failed');
  say(
    hasFailed
      ? `Have the task fix that with: ${context.hint(`revise ${task} "<what>"`)}`
      : `Push it ${after.can.includes('push') ? 'to its' : 'for a'} pull request with: ${context.hint(`pr ${task}`)}`,
  );
  context.result(taskJson(after), after.branch?.name);
  return hasFailed ? exitStatus.failed : exitStatus.done;
}

async function makeCommit(
  context: Context,
  { task, worktree, preview }: { task: string; worktree?: string; preview: CommitPreview },
  { asks, ...options }: CommitOptions & { asks: boolean },
): Promise<void> {
  const { colors, say, sayDone, warn } = context.terminal;
  commitCaveats(preview).forEach(warn);
  const inclusion =
    options.include ?? preview.inclusion ?? (await chooseInclusion(context, preview, asks));
  const name =
    options.branch ??
    (asks && !preview.exists
      ? await context.prompts.text('The branch', preview.name)
      : preview.name);
  const { needsMessage = true } =
    preview.choices.find((each) => each.inclusion === inclusion) ?? {};
  const message =
    options.message?.join('\n\n') ??
    (needsMessage ? await settleMessage(context, preview.message, asks) : preview.message);
  const kept = options.keepCommits ? preview.agentCommits : [];
  for (const text of kept)
    say(
      `An agent's commit, which is kept if the review showed all its lines:\n${colors.dim(indented(text))}`,
    );
  if (!needsMessage && options.message && kept.length > 0)
    warn("The agents' commits contain the whole change, so your message is not used.");
  const { interrupts } = context.host;
  const stopListening = interrupts.on(() => {
    warn(
      `The commit continues in the background. See how it ends with: ${context.hint(`show ${task}`)}`,
    );
    interrupts.fire();
  });
  try {
    await context.project.act({
      kind: 'commit',
      task,
      worktree,
      name,
      message,
      inclusion,
      keepsCommits: options.keepCommits,
    });
  } catch (error) {
    if (!options.message && message !== preview.message)
      say(`To use your message again, add: -m ${safe(quoted(message))}`);
    throw error;
  } finally {
    stopListening();
  }
  const branch = colors.bold(line(name));
  const outcome = addsNothing(preview, inclusion)
    ? `${branch} has all of the task's changes already.`
    : `Committed to ${branch}. Your checkout is unchanged.`;
  sayDone(outcome);
}

function addsNothing({ exists, choices }: CommitPreview, chosen: Inclusion | undefined): boolean {
  const meant = choices.filter(({ inclusion }) => inclusion === (chosen ?? inclusion));
  return exists && meant.every(({ files }) => files.length === 0);
}

/** Shows the whole of it, since its body is a model's text that will be pushed. */
async function settleMessage(context: Context, proposed: string, asks: boolean): Promise<string> {
  const { colors, say } = context.terminal;
  say(`The proposed message:\n${colors.dim(indented(proposed))}`);
  if (!asks) return proposed;
  const [subject = '', ...body] = proposed.split('\n');
  return [await context.prompts.text("The commit's subject", safe(subject)), ...body].join('\n');
}

async function chooseInclusion(
  context: Context,
  preview: CommitPreview,
  asks: boolean,
): Promise<Inclusion> {
  const choices = preview.choices.map(({ inclusion: value }) => {
    const [label, hint] = inclusionText(value, preview);
    return { value, label, hint: line(hint) };
  });
  if (asks)
    return (await context.prompts.select(
      'Which changes should be committed to the branch?',
      choices,
    )) as Inclusion;
  const lines = choices.map(({ value, label }) => `  --include ${value.padEnd(6)}  ${label}`);
  throw new Exit(
    'needsUser',
    `Nothing was committed. Choose which changes to commit:\n${lines.join('\n')}`,
  );
}
