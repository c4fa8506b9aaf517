import { Option } from 'commander';
import { refuseWith } from '../../engine/api/errors';
import {
  commitCaveats,
  count,
  inclusionText,
  pushCaveats,
  recheckLine,
  stillInFolder,
  uncheckedText,
} from '../../engine/api/text';
import type {
  CommitPreview,
  Inclusion,
  PullRequestOutcome,
  PullRequestPreview,
  TaskView,
} from '../../engine/api/views';
import { type Context, quoted } from '../context';
import { collect, type HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { renderMarkdown } from '../markdown';
import { confirm, fromOption, yesOption } from '../results';
import { safe } from '../safe-text';
import { taskJson } from '../task-json';
import { line } from '../task-text';
import { settleTrust } from '../trust';
import { resultMeant } from './review';

interface CommitOptions {
  from?: string;
  branch?: string;
  message?: string[];
  include?: Inclusion;
  check?: boolean;
  yes?: boolean;
}

export function defineBranch(program: HostedCommand): void {
  const inclusion = new Option(
    '--include <what>',
    "of your uncommitted work: none, that in the task's own files, or all",
  ).choices(['none', 'shared', 'all']);
  program
    .command('commit')
    .description("put a task's changes on a branch, and leave your checkout alone")
    .argument('<id>')
    .option('-b, --branch <name>', "by default the task's own, or one is proposed")
    .option(
      '-m, --message <text>',
      'by default one is proposed; repeat it for more paragraphs',
      collect,
    )
    .addOption(inclusion)
    .option('--check', "run the checks on the branch's own files")
    .option(...fromOption)
    .option(...yesOption)
    .examples('taskwright commit k3f', 'taskwright commit k3f --branch fix/cart-total --check')
    .handleTask(commit);

  program
    .command('pr')
    .description("push a task's branch, and open a pull request")
    .argument('<id>')
    .option('-t, --title <text>', "by default its first commit's subject")
    .option('--dry-run', 'show what would be pushed, print the body, and do nothing')
    .option(...yesOption)
    .examples('taskwright pr k3f', 'taskwright pr k3f --dry-run > body.md')
    .handleTask(openPullRequest);
}

async function commit(context: Context, view: TaskView, options: CommitOptions): Promise<number> {
  const { canAsk, say, warn } = context.terminal;
  const { project } = context;
  const task = view.id;
  refuseWith(view.refusals.commit);
  await settleTrust(context);
  const worktree = resultMeant(view, options.from);
  const asks = canAsk && !options.yes;

  const preview = await project.previewCommit(task, { worktree, name: options.branch });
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
    say(`Run the checks on it with: ${context.hint(`commit ${task} --check`)}`);
  const after = await project.task(task);
  const checks = after.branch?.checks ?? [];
  for (const check of checks) say(line(recheckLine(check)));
  if (after.setup.workIn === 'folder') say(stillInFolder);
  const hasFailed = checks.some(({ outcome }) => outcome === 'failed');
  say(
    hasFailed
      ? `Have the task fix that with: ${context.hint(`revise ${task} "<what>"`)}`
      : `Push it for a pull request with: ${context.hint(`pr ${task}`)}`,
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
  for (const subject of preview.agentCommits) say(`Keeping the agent's commit: ${line(subject)}`);
  if (!needsMessage && options.message && preview.agentCommits.length > 0)
    warn("The agents' commits hold the whole change, so your message is not used.");
  const { interrupts } = context.host;
  const stopListening = interrupts.on(() => {
    warn(
      `The commit goes on in the background. See how it ends with: ${context.hint(`show ${task}`)}`,
    );
    interrupts.fire();
  });
  try {
    await context.project.act({ kind: 'commit', task, worktree, name, message, inclusion });
  } catch (error) {
    if (!options.message && message !== preview.message)
      say(`To use your message again, add: -m ${safe(quoted(message))}`);
    throw error;
  } finally {
    stopListening();
  }
  const branch = colors.bold(line(name));
  const outcome = addsNothing(preview, inclusion)
    ? `${branch} has all of its changes already.`
    : `Committed to ${branch}. Your checkout is as it was.`;
  sayDone(outcome);
}

function addsNothing({ exists, choices }: CommitPreview, chosen: Inclusion | undefined): boolean {
  const meant = choices.filter(({ inclusion }) => inclusion === (chosen ?? inclusion));
  return exists && meant.every(({ files }) => files.length === 0);
}

/** Shows the whole of it, since its body is a model's text that will be pushed. */
async function settleMessage(context: Context, proposed: string, asks: boolean): Promise<string> {
  const { colors, say } = context.terminal;
  say(`The proposed message:\n${colors.dim(safe(proposed).replace(/^/gm, '    '))}`);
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
    return (await context.prompts.select('What should the branch get?', choices)) as Inclusion;
  const lines = choices.map(({ value, label }) => `  --include ${value.padEnd(6)}  ${label}`);
  throw new Exit(
    'needsUser',
    `Nothing was committed. Say what the branch should get:\n${lines.join('\n')}`,
  );
}

async function openPullRequest(
  context: Context,
  view: TaskView,
  options: { title?: string; dryRun?: boolean; yes?: boolean },
): Promise<void> {
  const { canAsk, colors, say, sayDone } = context.terminal;
  const { project } = context;
  const task = view.id;
  if (!view.branch)
    throw new Exit(
      'wrongCall',
      `It has no branch yet. Make one with: ${context.hint(`commit ${task}`)}`,
    );
  await settleTrust(context);
  const preview = await project.previewPullRequest(task);
  const title = options.title ?? preview.title;
  describe(context, preview, title);
  if (options.dryRun) return context.result({ ...preview, title }, safe(preview.body));
  if (!options.yes) {
    if (canAsk && !preview.existing)
      say(`\n${renderMarkdown(preview.body, colors, context.terminal.stderr.columns)}\n`);
    await confirm(
      context,
      preview.program && !preview.existing ? 'Push it, and create the pull request?' : 'Push it?',
    );
  }

  const outcome = await project.act({ kind: 'pull-request', task, tip: preview.tip, title });
  const json = { ...taskJson(await project.task(task)), outcome };
  context.result(
    json,
    outcome.kind === 'pushed' ? await handOver(context, outcome) : outcome.address,
  );
  if (outcome.kind !== 'pushed') sayDone(`The pull request is ${outcome.kind}.`);
}

function describe(context: Context, preview: PullRequestPreview, title: string): void {
  const { colors, say, warn } = context.terminal;
  const { branch, remote, url, base, commits, existing } = preview;
  say(
    line(
      commits.length > 0
        ? `Push ${branch} to ${remote} (${url}), with ${count(commits.length, 'new commit')}:`
        : `${remote} (${url}) has every commit of ${branch} already.`,
    ),
  );
  for (const { id, subject } of commits.slice(-30))
    say(`  ${colors.dim(id.slice(0, 7))} ${line(subject)}`);
  if (commits.length > 30) say(colors.dim(`  after ${commits.length - 30} earlier ones`));
  say(
    line(
      existing
        ? `That updates ${existing}`
        : `Pull request${base ? ` into ${base}` : ''}: ${title}`,
    ),
  );
  pushCaveats(preview).forEach(warn);
}

/** Leaves the rest to the user's browser. Returns the body, if it could not be put on their clipboard. */
async function handOver(
  context: Context,
  { body, comparePage, why }: Extract<PullRequestOutcome, { kind: 'pushed' }>,
): Promise<string> {
  const { canAsk, say, sayDone, warn } = context.terminal;
  sayDone('It is pushed.');
  if (why) warn(why);
  say(
    comparePage
      ? `Create the pull request at: ${safe(comparePage)}`
      : 'That remote is a folder, so it has no pull requests.',
  );
  if (canAsk && comparePage) await context.machine.openInBrowser(comparePage);
  if (!canAsk || !(await context.machine.copy(body))) return safe(body);
  say('Its body is on your clipboard.');
  return '';
}
