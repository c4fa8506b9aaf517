import { pick } from 'lodash-es';
import { messageOf, Refusal, refuseField } from '../../base/errors';
import type { Ports } from '../../model/ports';
import { requireTrust } from '../../tasks/loop/repository';
import type { TaskStore } from '../../tasks/loop/store';
import type { Rule } from '../../tasks/rules/transaction';
import type { PushOperation } from '../state/operation';
import { withoutMentions, pullRequestBody } from '../views/pull-request';
import type { PullRequestOutcome, PullRequestPreview } from '../views/types';
import { redact, branchOf } from './branch';
import type { Operations, Procedure, Recovered } from './operations';

/** Pushes a task's branch, and opens its pull request. */
export class Pusher implements Procedure<PushOperation, PullRequestOutcome> {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly operations: Operations,
  ) {}

  /** The preview only reads the local repository. */
  async preview(id: string): Promise<PullRequestPreview> {
    const { remotes } = this.ports;
    const task = this.tasks.get(id);
    const { branch, tip } = await branchOf(this.ports, task);
    const destination = await remotes.destinationOf(branch.name, task.uncommitted?.branch);
    const clean = (text: string): string => redact(this.ports, task, text);
    const older = destination.commits.findIndex((commit) => commit.id === branch.start) + 1;
    const [first, ...later] = destination.commits.slice(older);
    return {
      ...destination,
      branch: branch.name,
      tip,
      olderCommits: older,
      isBehind: branch.rounds < task.rounds.length,
      existing: branch.pullRequest,
      title: withoutMentions(
        clean(
          first && (later.length === 0 || branch.agentCommits.length === 0)
            ? first.subject
            : task.title,
        ),
      ),
      body: pullRequestBody(task, clean, tip),
    };
  }

  /** `request.tip` is the commit that the user was shown. */
  async push(id: string, request: { tip: string; title: string }): Promise<PullRequestOutcome> {
    const preview = await this.preview(id);
    const { branch, tip, body } = preview;
    const title = request.title.trim();
    if (!title) refuseField('title', 'Give the pull request a title.');
    if (tip !== request.tip)
      throw new Refusal(
        'conflict',
        `Nothing was pushed, because "${branch}" has changed since you looked at it.`,
      );
    const to = pick(preview, 'remote', 'url', 'base', 'commits', 'program', 'comparePage');
    const operation = { id: id + this.ports.newId(), branch, tip, to, title, body };
    return this.operations.perform(id, { kind: 'push', ...operation }, this);
  }

  /** Safe to repeat: the same commit is pushed, and a host names the pull request that it has already. */
  async attempt(
    id: string,
    { branch: name, tip, to, title, body }: PushOperation,
    signal: AbortSignal,
  ): Promise<{ record: Rule; result: PullRequestOutcome }> {
    const { remotes } = this.ports;
    const existing = this.tasks.get(id).branch?.pullRequest;
    const pushed = { kind: 'pushed', comparePage: to.comparePage, body } as const;
    requireTrust(this.ports);
    await remotes.push(name, tip, to, signal).finally(() => signal.throwIfAborted());
    let result: PullRequestOutcome = existing ? { kind: 'updated', address: existing } : pushed;
    if (!existing && to.program)
      result = await remotes.propose(name, to, { title, body }).then(
        (address) => ({ kind: 'created', address }),
        (error: unknown) => ({ ...pushed, why: messageOf(error) }),
      );
    const record: Rule = (tx) => {
      const { branch } = tx.task;
      if (branch && result.kind === 'created')
        tx.emit({ type: 'branch-changed', branch: { ...branch, pullRequest: result.address } });
    };
    return { record, result };
  }

  /** What has reached a remote cannot be taken back, so the only way is forward. */
  async recover(id: string, operation: PushOperation, signal: AbortSignal): Promise<Recovered> {
    try {
      const { record, result } = await this.attempt(id, operation, signal);
      if (result.kind !== 'pushed' || !result.why) return { outcome: 'finished', record };
      return { outcome: 'abandoned', cause: `The branch is pushed, but ${result.why}` };
    } catch (error) {
      signal.throwIfAborted();
      return {
        outcome: 'abandoned',
        cause: `The remote may not have the branch, so push it again. ${messageOf(error)}`,
      };
    }
  }
}
