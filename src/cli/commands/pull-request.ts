import { Option } from 'commander';
import { capitalize } from 'lodash-es';
import { refuseWith } from '../../engine/api/errors';
import {
  count,
  followingMeans,
  hostMoveLabels,
  hostMoves,
  leakLine,
  leakWarning,
  noPageText,
  pushCaveats,
  withoutComments,
} from '../../engine/api/text';
import type {
  HostMove,
  PullRequestOutcome,
  PullRequestPreview,
  TaskView,
} from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { Exit, exitStatus } from '../exit';
import { exitStatusOf, nextSteps, watchToEnd } from '../follow';
import { renderMarkdown } from '../markdown';
import { confirm, done, yesOption } from '../results';
import { safe } from '../safe-text';
import { taskJson } from '../task-json';
import { line } from '../task-text';
import { settleTrust } from '../trust';
import { commitResult } from './branch';

interface Options {
  title?: string;
  base?: string;
  draft?: boolean;
  follow?: boolean;
  allowSecrets?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export function definePullRequest(program: HostedCommand): void {
  program
    .command('pr')
    .description("push a task's branch, and open a pull request")
    .argument('<id>')
    .option('-t, --title <text>', "the pull request's title; by default the first commit's subject")
    .option(
      '--base <branch>',
      'the branch to merge into; by default the one that the task began on',
    )
    .option('--draft', 'open the pull request as a draft')
    .option('--follow', 'let the task fix failed checks, answer reviews, push and reply by itself')
    .option('--no-follow', 'stop following the pull request')
    .option('--allow-secrets', 'push although the scanner has found what looks like a secret')
    .option('--dry-run', 'show what would be pushed, print the body, and do nothing')
    .option(...yesOption)
    .examples('taskwright pr k3f --follow', 'taskwright pr k3f --dry-run > body.md')
    .handleTask(openPullRequest);

  program
    .command('sync')
    .description("read a task's pull request, and act once on what has happened to it")
    .argument('<id>')
    .addOption(
      new Option(
        '--do <what>',
        'start a round of work on this, even if the task does not follow its pull request',
      ).choices(hostMoves),
    )
    .examples('taskwright sync k3f', 'taskwright sync k3f --do checks')
    .handleTask(sync);
}

async function openPullRequest(
  context: Context,
  view: TaskView,
  options: Options,
): Promise<number | void> {
  const { canAsk, colors, say, sayDone, warn } = context.terminal;
  const { project } = context;
  const { id: task, branch, can } = view;
  const { base, follow: follows, dryRun, yes } = options;
  if (!branch)
    throw new Exit(
      'wrongCall',
      view.landing?.branch
        ? `The task's result landed on ${line(view.landing.branch)}, which belongs to no single task. Push that branch with git, or give the task a branch of its own with: ${context.hint(`commit ${task}`)}`
        : `The task has no branch yet. Make one with: ${context.hint(`commit ${task}`)}`,
    );
  const isOpen = view.pullRequest?.isOpen;
  if (isOpen && (base !== undefined || options.draft))
    throw new Exit(
      'wrongCall',
      '--base and --draft are for a new pull request. Change this one on its host.',
    );
  if (isOpen && options.title !== undefined)
    warn('The pull request keeps its title. Change that on its host.');
  // Withdrawing consent must push nothing, and must work in the middle of a round.
  if (isOpen && !dryRun && (follows === false || (follows && !can.includes('pull-request')))) {
    await project.act({ kind: 'follow', task, follows });
    return done(
      context,
      task,
      follows ? followingMeans : 'The task no longer follows its pull request.',
    );
  }
  refuseWith(view.refusals['pull-request']);
  await settleTrust(context);
  if (branch.needsCommit && !dryRun) {
    say(`The task's latest round is not on ${line(branch.name)} yet.`);
    if (!yes) await confirm(context, 'Commit it, and then push?');
    await commitResult(context, view, { yes, from: view.branch?.worktree });
  }

  const preview = await project.previewPullRequest(task, base);
  const title = options.title ?? preview.title;
  describe(context, preview, { ...options, title });
  if (dryRun) return context.result({ ...preview, title }, safe(preview.body));
  const isBlocked = preview.leaks.length > 0 && !options.allowSecrets;
  if (!yes && !isBlocked) {
    if (canAsk && !preview.existing)
      say(
        `\n${renderMarkdown(withoutComments(preview.body), colors, context.terminal.stderr.columns)}\n`,
      );
    await confirm(context, questionFor(preview, follows));
  }

  const wanted = {
    title,
    base,
    follows,
    isDraft: options.draft,
    allowsLeaks: options.allowSecrets,
  };
  const outcome = await project
    .act({ kind: 'pull-request', task, tip: preview.tip, ...wanted })
    .catch((error: unknown) => {
      if (isBlocked)
        say(
          `If none of these is a secret, push with: ${context.hint(`pr ${task} --allow-secrets`)}`,
        );
      throw error;
    });
  const after = await project.task(task);
  const json = { ...taskJson(after), outcome };
  if (outcome.kind === 'pushed') {
    context.result(json, await handOver(context, outcome));
    if (follows)
      warn(
        'The task is not following a pull request yet, because that needs gh or glab. Set one up, and run this command again.',
      );
    return;
  }
  context.result(json, outcome.address);
  sayDone(
    outcome.kind === 'unchanged'
      ? 'There was nothing to push.'
      : `The pull request is ${outcome.kind}.`,
  );
  for (const note of after.pullRequest?.notes ?? []) say(line(note));
  if (!follows) return;
  say(
    `The task follows the pull request. Stop that with: ${context.hint(`pr ${task} --no-follow`)}`,
  );
  context.warnUnlessWorkGoesOn();
}

function questionFor({ program, existing, commits }: PullRequestPreview, follows = false): string {
  if (existing && commits.length === 0) return follows ? 'Follow it?' : 'Go on?';
  return program && !existing ? 'Push it, and create the pull request?' : 'Push it?';
}

function describe(
  context: Context,
  preview: PullRequestPreview,
  options: Options & { title: string },
): void {
  const { colors, say, warn } = context.terminal;
  const { branch, remote, url, base, repository, commits, existing, leaks, replies } = preview;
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
  const where = `${base ? ` into ${base}` : ''}${repository ? ` of ${repository}` : ''}`;
  say(
    line(
      existing
        ? `The branch's pull request is ${existing}`
        : `${options.draft ? 'Draft pull' : 'Pull'} request${where}: ${options.title}`,
    ),
  );
  if (replies.length > 0) say('These replies are then posted there:');
  for (const reply of replies) say(`  ${line(reply)}`);
  if (options.follow && preview.program && !preview.cannotFollow) say(followingMeans);
  pushCaveats(preview).forEach(warn);
  // Without either option the push is refused, and the refusal lists them.
  if (leaks.length > 0 && (options.dryRun ?? options.allowSecrets))
    warn([leakWarning, ...leaks.map((leak) => `  ${line(leakLine(leak))}`)].join('\n'));
}

/** Leaves the rest to the user's browser. Returns the body, if it could not be put on their clipboard. */
async function handOver(
  context: Context,
  { body, comparePage, repository, why }: Extract<PullRequestOutcome, { kind: 'pushed' }>,
): Promise<string> {
  const { canAsk, say, sayDone, warn } = context.terminal;
  sayDone('The branch is pushed.');
  if (why) warn(why);
  say(safe(comparePage ? `Create the pull request at: ${comparePage}` : noPageText(repository)));
  if (canAsk && comparePage) await context.machine.openInBrowser(comparePage);
  if (!canAsk || !(await context.machine.copy(body))) return safe(body);
  say("The pull request's description is on your clipboard.");
  return '';
}

/** Waits for a round that is under way, so that a job in CI ends only once the fix is pushed. */
async function sync(context: Context, view: TaskView, options: { do?: HostMove }): Promise<number> {
  const { project } = context;
  const { id } = view;
  refuseWith(view.refusals.sync);
  await settleTrust(context);
  const outcome = await project.act({ kind: 'sync', task: id, move: options.do });
  const now = await project.task(id);
  const task = outcome === 'round' || !now.atRest ? await watchToEnd(context, id) : now;
  if (!task) return exitStatus.interrupted;
  context.result({ ...taskJson(task), outcome }, stateText(task));
  if (options.do && outcome === 'nothing')
    context.terminal.say('The pull request needs no work of that kind.');
  for (const advice of adviceFor(context, task)) context.terminal.say(`\n${advice}`);
  if (task.pullRequest?.state !== 'open') return exitStatus.done;
  const { isHeld, isUnfixed } = task.pullRequest;
  return isHeld || isUnfixed ? exitStatus.needsUser : exitStatusOf(task);
}

function stateText({ pullRequest }: TaskView): string {
  if (!pullRequest) return '';
  const { address, status, notes, failing, comments } = pullRequest;
  return [
    `${address}: ${status}`,
    ...failing.map(({ name, url }) => `  ✗ ${name}${url ? `  ${url}` : ''}`),
    ...comments.map(({ author, excerpt }) => `  ${author}: ${excerpt}`),
    ...notes,
  ]
    .map((each) => /^ */.exec(each)?.[0] + line(each))
    .join('\n');
}

function adviceFor(context: Context, task: TaskView): string[] {
  const { id, pullRequest, branch, state } = task;
  if (pullRequest?.state !== 'open') return [];
  if (state !== 'ready' || branch?.isBehind) return nextSteps(context, task);
  const ways = [
    ...pullRequest.moves.map((move) => [hostMoveLabels[move], `sync ${id} --do ${move}`]),
    ...(branch?.isUnpushed ? [['Push the Latest Commit', `pr ${id}`]] : []),
    ...(pullRequest.isFollowed ? [] : [['Follow It', `pr ${id} --follow`]]),
  ];
  const lines = ways.map(
    ([label = '', words = '']) => `${`${capitalize(label)}:`.padEnd(28)} ${context.hint(words)}`,
  );
  return lines.length > 0 ? [lines.join('\n')] : [];
}
