import { differenceBy, pick } from 'lodash-es';
import { messageOf, Refusal, refuseField } from '../../../base/errors';
import { bullets, oneLine, paragraphs } from '../../../base/prose';
import type { Ports } from '../../../model/ports';
import { requireTrust } from '../../../tasks/loop/repository';
import type { TaskStore } from '../../../tasks/loop/store';
import type { Rule } from '../../../tasks/rules/transaction';
import { obstacleToFollowing, pushed } from '../../rules/following';
import type { PushOperation } from '../../state/operation';
import { isFollowed, openPullRequestOf, owedReplies, pullRequestOf } from '../../state/following';
import { leakLine } from '../../views/following';
import { withoutMentions } from '../../views/inert-text';
import { pullRequestBody } from '../../views/pull-request';
import { replyText } from '../../views/replies';
import type { PullRequestOptions, PullRequestOutcome, PullRequestPreview } from '../../views/types';
import { branchOf, destinationOf } from '../branch';
import { forOutside } from '../censor';
import type { Operations, Procedure, Recovered } from '../operations';

/** Pushes a task's branch, and opens its pull request. */
export class Pusher implements Procedure<PushOperation, PullRequestOutcome> {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly operations: Operations,
  ) {}

  /** The preview only reads the local repository. */
  async preview(id: string, base?: string): Promise<PullRequestPreview> {
    const { remotes } = this.ports;
    const task = this.tasks.get(id);
    const { branch, tip } = await branchOf(this.ports, task);
    const destination = await destinationOf(this.ports, task, branch, base);
    const older = destination.commits.findIndex((commit) => commit.id === branch.start) + 1;
    const title = branch.title ?? destination.commits[older]?.subject ?? task.title;
    const [leaks, template] = await Promise.all([
      remotes.leaksIn(branch.name, destination),
      remotes.templateAt(branch.start, destination),
    ]);
    return {
      ...destination,
      branch: branch.name,
      tip,
      // After an update, the task's earlier commits lie among the user's.
      olderCommits: await this.countUnder(branch.start, destination.commits.slice(0, older)),
      isBehind: branch.rounds < task.rounds.length,
      existing: openPullRequestOf(task)?.address,
      isFollowed: isFollowed(task),
      cannotFollow: obstacleToFollowing(task)?.message,
      leaks,
      ...(await forOutside(this.ports, task, (censor) => ({
        title: withoutMentions(censor.redact(title)),
        body: pullRequestBody(task, censor, { tip, template }),
        replies: owedReplies(task, branch.rounds).map((each) => replyText(each, censor, tip)),
      }))),
    };
  }

  /** How many of some commits another commit contains. */
  private async countUnder(start: string, commits: { id: string }[]): Promise<number> {
    const { branches } = this.ports;
    let under = 0;
    for (const { id } of commits) if (await branches.contains(start, id)) under++;
    return under;
  }

  /** `tip` is the commit that the user was shown. */
  async pushShown(
    id: string,
    tip: string,
    options: PullRequestOptions,
  ): Promise<PullRequestOutcome> {
    const preview = await this.preview(id, options.base);
    if (preview.tip !== tip)
      throw new Refusal(
        'conflict',
        `Nothing was pushed, because "${preview.branch}" has changed since you looked at it.`,
      );
    const task = this.tasks.get(id);
    if (pullRequestOf(task)?.seen?.state === 'merged' && tip === task.branch?.pushed)
      throw new Refusal(
        'not-allowed',
        "The task's pull request has been merged, and the branch has nothing new.",
        {
          reason: 'pull-request-ended',
        },
      );
    if (options.follows && preview.cannotFollow)
      refuseField('follows', `Nothing was pushed. ${preview.cannotFollow}`, 'cannot-follow');
    return this.push(id, preview, options);
  }

  /** Git itself refuses to overwrite a commit, but not to bring back one that somebody has dropped. */
  private async requireNothingUndone(id: string, shown: PullRequestPreview): Promise<void> {
    const { remotes } = this.ports;
    const { remote, baseRemote = remote, base, tip, existing, commits } = shown;
    const task = this.tasks.get(id);
    const { branch } = task;
    if (!branch?.pushed || (existing && tip === branch.pushed && commits.length === 0)) return;
    // A branch that the remote has lost is pushed anew. If the remote cannot be reached, the push says so.
    if (!(await remotes.fetch(`${remote}/${branch.name}`).catch(() => false))) return;
    const chosen = base && `${baseRemote}/${base}`;
    const outgoing = (await destinationOf(this.ports, task, branch, chosen)).commits;
    const areAllShown = differenceBy(outgoing, commits, 'id').length === 0;
    if (areAllShown && (await this.countUnder(branch.pushed, outgoing)) === 0) return;
    const remedy =
      tip !== branch.tip || branch.hasUsersCommits
        ? `Rebase the commits that you want to keep onto ${remote}/${branch.name}, and push them with git.`
        : existing
          ? 'Update the branch first.'
          : "To send the task's whole result again, commit it to a new branch.";
    throw new Refusal(
      'conflict',
      `Nothing was pushed. Somebody has taken commits off "${branch.name}" on ${remote}, and the push would bring them back. ${remedy}`,
      { reason: 'undoes-commit' },
    );
  }

  async push(
    id: string,
    preview: PullRequestPreview,
    { isDraft, follows, allowsLeaks, ...options }: PullRequestOptions,
  ): Promise<PullRequestOutcome> {
    const { branch, tip, body, leaks, existing, commits } = preview;
    const title = oneLine(options.title);
    if (!title) refuseField('title', 'Give the pull request a title.');
    if (existing && preview.isBehind && commits.length === 0)
      throw new Refusal(
        'not-allowed',
        "Nothing was pushed, because the task's latest round is not on the branch. Commit it first.",
        { reason: 'uncommitted-round' },
      );
    if (leaks.length > 0 && !allowsLeaks)
      throw new Refusal(
        'not-allowed',
        paragraphs(
          'Nothing was pushed, because the branch seems to contain a secret.',
          bullets(leaks.map(leakLine)),
          "If the secret is in the task's work, ask the task to take it out. The task's next commit then replaces its unpushed commits. If the branch also has your own commits, commit to a new branch.",
        ),
        { reason: 'secret-found', paths: leaks.map(({ path }) => path) },
      );
    await this.requireNothingUndone(id, preview);
    const to = pick(
      preview,
      'remote',
      'url',
      'base',
      'baseRemote',
      'repository',
      'fork',
      'commits',
      'program',
      'comparePage',
    );
    const operation = {
      id: id + this.ports.newId(),
      branch,
      tip,
      to,
      title,
      body,
      isDraft,
      follows,
    };
    return this.operations.perform(id, { kind: 'push', ...operation }, this);
  }

  /** Safe to repeat: the same commit is pushed, and a host names the pull request that it has already. */
  async attempt(
    id: string,
    operation: PushOperation,
    signal: AbortSignal,
  ): Promise<{ record: Rule; result: PullRequestOutcome }> {
    const { branch: name, tip, to } = operation;
    const task = this.tasks.get(id);
    const existing = openPullRequestOf(task)?.address;
    requireTrust(this.ports);
    // Git would refuse a commit that the remote has gone on from, although there is nothing to send.
    if (!existing || tip !== task.branch?.pushed)
      await this.ports.remotes.push(name, tip, to, signal).finally(() => signal.throwIfAborted());
    const result: PullRequestOutcome = existing
      ? { kind: to.commits.length > 0 ? 'updated' : 'unchanged', address: existing }
      : await this.open(operation);
    signal.throwIfAborted();
    const address = result.kind === 'pushed' ? undefined : result.address;
    return { record: (tx) => pushed(tx, operation, address), result };
  }

  /** What has reached a remote cannot be taken back, so the only way is forward. */
  async recover(id: string, operation: PushOperation, signal: AbortSignal): Promise<Recovered> {
    try {
      const { record, result } = await this.attempt(id, operation, signal);
      if (result.kind !== 'pushed' || !result.why) return { outcome: 'finished', record };
      return { outcome: 'abandoned', cause: `The branch is pushed. ${result.why}`, record };
    } catch (error) {
      signal.throwIfAborted();
      return {
        outcome: 'abandoned',
        cause: `The remote may not have the branch, so push it again. ${messageOf(error)}`,
      };
    }
  }

  private async open({
    branch,
    to,
    title,
    body,
    isDraft,
  }: PushOperation): Promise<PullRequestOutcome> {
    const left = { kind: 'pushed', body, ...pick(to, 'comparePage', 'repository') } as const;
    if (!to.program) return left;
    return this.ports.codeHost.open(branch, to, { title, body, isDraft }).then(
      (address) => ({ kind: 'created', address }),
      (error: unknown) => ({ ...left, why: messageOf(error) }),
    );
  }
}
