import { Refusal, refuseField } from '../../base/errors';
import { listed } from '../../base/prose';
import { evidenceOf } from '../../evidence/evidence';
import type { BranchUpdate } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import { findStep, resultOf } from '../../model/queries';
import type { Task } from '../../model/task';
import { requireTrust } from '../../tasks/loop/repository';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import type { Rule } from '../../tasks/rules/transaction';
import { markReviewed } from '../rules/review';
import type { CommitOperation } from '../state/operation';
import type { AgentCommit, Branch, Inclusion } from '../state/result';
import type { Worktree } from '../state/worktree';
import { isVerified, mergeChecksOf } from '../state/worktrees';
import { inert } from '../views/inert-text';
import type { CommitPreview, CommitRequest } from '../views/types';
import { BranchLayout, type CommitInput } from './branch-layout';
import { proposalFor, reflogMark } from './branch';
import { forOutside } from './censor';
import { beforeSetUp, committedHistoryOf, worktreeMeant } from './changes';
import type { CommitFiles } from './commit-files';
import { ownBranchOf } from './own-branch';
import type { Operations, Procedure, Recovered } from './operations';
import type { WorktreeKeeper } from './worktree-keeper';

/** Takes a result to a branch, whole or not at all. */
export class Committer implements Procedure<CommitOperation, void> {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly operations: Operations,
    private readonly keeper: WorktreeKeeper,
    private readonly commitFiles: CommitFiles,
  ) {}

  /** For the task's own branch if it has one, unless `name` is another. */
  async preview(
    id: string,
    { worktree: meant, name, keepsCommits }: Partial<CommitRequest>,
  ): Promise<CommitPreview> {
    const { branches } = this.ports;
    this.requireAllowed(id);
    const { task, worktree, input, agentCommits } = await this.gather(id, {
      worktree: meant,
      name,
      keepsCommits,
    });
    const { own } = input;
    const proposal = await this.proposalFor(task, input);
    return branches.toCommitIn(own?.branch.start ?? input.start, async (scratch) => {
      const layout = await BranchLayout.of(this.ports, scratch, input);
      const { shared, inseparable, omitted, otherUncommitted, merges } = layout;
      const inclusions: Inclusion[] = [
        ...(inseparable.length === 0 ? (['none'] as const) : []),
        ...(shared.length > 0 ? (['shared'] as const) : []),
        ...(otherUncommitted.length > 0 ? (['all'] as const) : []),
      ];
      const choices: CommitPreview['choices'] = [];
      for (const inclusion of inclusions) {
        const files = (await layout.additions(inclusion)).map(({ path }) => path);
        const needsMessage = await layout.needsMessage(inclusion);
        choices.push({
          inclusion,
          files,
          needsMessage,
          unchecked: await layout.unchecked(inclusion),
        });
      }
      return {
        ...proposal,
        start: layout.start,
        merges,
        wasMergedByHand: mergeChecksOf(task) !== undefined,
        verified: isVerified(task, worktree),
        agentCommits: agentCommits.map(({ message }) => message),
        inclusion: layout.inclusion,
        shared,
        inseparable,
        otherUncommitted,
        omitted,
        choices,
      };
    });
  }

  /** The name and the message that `preview` gives, without the checkout that it needs for the rest. */
  async propose(id: string): Promise<Pick<CommitPreview, 'name' | 'message' | 'exists'>> {
    this.requireAllowed(id);
    const { task, input } = await this.gather(id, {
      worktree: this.tasks.get(id).branch?.worktree,
    });
    return this.proposalFor(task, input);
  }

  async commit(
    id: string,
    request: CommitRequest & Pick<CommitOperation, 'unattended'>,
  ): Promise<void> {
    const { worktree, inclusion, keepsCommits, unattended } = request;
    const name = request.name.trim();
    const message = request.message.replaceAll('\r\n', '\n').replaceAll('\0', '').trim();
    if (!name) refuseField('name', 'Give the branch a name.');
    if (!message) refuseField('message', 'Write a message for the commit.');
    const before = await this.ports.branches.tipOf(name);
    this.requireAllowed(id);
    const operation = {
      id: id + this.ports.newId(),
      worktree,
      name,
      before,
      message,
      inclusion,
      keepsCommits,
      unattended,
    };
    await this.operations.perform(id, { kind: 'commit', ...operation }, this);
  }

  async attempt(
    id: string,
    operation: CommitOperation,
    signal: AbortSignal,
  ): Promise<{ record: Rule; result: void }> {
    const { name, message, unattended } = operation;
    const { task, worktree, input, agentCommits } = await this.gather(id, operation);
    const { own } = input;
    await this.requireFree(name, own !== undefined);
    const branch = await this.ports.branches.toCommitIn(
      own?.branch.start ?? input.start,
      async (scratch): Promise<Branch> => {
        const layout = await BranchLayout.of(this.ports, scratch, input);
        const inclusion = inclusionFor(layout, operation.inclusion ?? layout.inclusion);
        const commits = await layout.commits(inclusion, message);
        if (commits.length === 0 && (!own || own.branch.rounds === task.rounds.length))
          throw new Refusal(
            'not-allowed',
            `Nothing was committed: ${own ? `"${name}"` : 'the commit that the task began on'} has all of the task's changes already.`,
            { reason: 'nothing-to-commit' },
          );
        if (own && (own.replaces ?? own.tip) !== operation.before)
          throw new Refusal(
            'conflict',
            `Nothing was committed, because "${name}" has just been moved. Try again.`,
          );
        const undone = await layout.undone(inclusion);
        if (unattended) refuseToUndo(undone);
        const { tip, isAltered } = await scratch.commit(updateOf(operation), commits, signal);
        return {
          name,
          worktree: worktree?.id,
          start: layout.start,
          tip,
          changes: layout.changes(inclusion),
          inclusion,
          baseAt: input.baseAt,
          agentCommits: [
            ...(own?.branch.agentCommits ?? []),
            ...agentCommits.map((each) => each.id),
          ],
          rounds: task.rounds.length,
          unchecked: await (isAltered ? layout.uncheckedAt(tip) : layout.unchecked(inclusion)),
          title: own ? own.branch.title : message.split('\n', 1)[0],
          pushed: own?.branch.pushed,
          hasUsersCommits: own && own.tip !== own.branch.tip ? true : own?.branch.hasUsersCommits,
          theirs: own?.branch.theirs?.filter(({ path }) => !undone.includes(path)),
          pullRequest: own?.branch.pullRequest,
        };
      },
    );
    const record: Rule = (tx) => {
      tx.emit({ type: 'branch-changed', branch });
      if (!unattended) markReviewed(tx);
    };
    return { record, result: undefined };
  }

  /** A commit is never finished later, since it needs the identity and the keys of whoever asked for it. */
  async recover(_task: string, operation: CommitOperation): Promise<Recovered> {
    const isTakenBack = await this.ports.branches.takeBack(updateOf(operation));
    return { outcome: 'rolled-back', left: isTakenBack ? [] : [`the branch ${operation.name}`] };
  }

  private async proposalFor(
    task: Task,
    { own }: CommitInput,
  ): Promise<Pick<CommitPreview, 'name' | 'message' | 'exists'>> {
    const isFirst = !own || own.tip === own.branch.start;
    const conventions = await this.ports.branches.conventions();
    const addedTo = isFirst ? undefined : own.branch;
    const { name, message } = await proposalFor(this.ports, task, conventions, addedTo);
    return { name: own?.branch.name ?? name, message, exists: own !== undefined };
  }

  private requireAllowed(id: string): void {
    requireAllowed(this.tasks.get(id), 'commit');
    requireTrust(this.ports);
  }

  private async gather(
    id: string,
    { worktree: meant, name, keepsCommits }: Partial<CommitRequest>,
  ): Promise<{ task: Task; worktree?: Worktree; input: CommitInput; agentCommits: AgentCommit[] }> {
    const { worktrees } = this.ports;
    const task = this.tasks.get(id);
    const found = worktreeMeant(task, meant);
    const worktree = found && (await this.keeper.withCommits(found));
    const base = worktree?.state.base;
    const start = base?.commit ?? task.uncommitted?.commit ?? worktrees.commitOf('HEAD');
    if (!start || !worktrees.commitOf(start))
      throw new Refusal(
        'not-allowed',
        'A branch needs a commit to start from, and this repository had none when the task began, or has lost it.',
        { reason: 'no-commit' },
      );

    const { branch } = task;
    const isOwn =
      branch && branch.worktree === worktree?.id && (name ?? branch.name) === branch.name;
    const own = isOwn ? await ownBranchOf(this.ports, this.commitFiles, task, branch) : undefined;
    const { leftBehind } = evidenceOf(task, worktree?.directory);
    const setUpFiles = base ? (await beforeSetUp(this.ports.trees, base)).keys() : [];
    const step = findStep(task, worktree?.purpose.step);
    const fresh = (worktree?.commits ?? []).filter(
      (each) => !own?.branch.agentCommits.includes(each.id),
    );
    const agentCommits =
      fresh.length > 0
        ? await forOutside(this.ports, task, (censor) =>
            fresh.map((each) => ({ ...each, message: inert(censor.redact(each.message)) })),
          )
        : [];
    const input = {
      start,
      own,
      history: await committedHistoryOf(this.ports, task, worktree),
      uncommitted: task.uncommitted?.paths ?? [],
      baseAt: base?.at,
      checked: (step ? resultOf(step) : task.closing)?.snapshot,
      included: worktree?.omissions?.included ?? [],
      untracked: worktree?.omissions?.untracked ?? [],
      incidental: [...leftBehind, ...setUpFiles],
      agentCommits: keepsCommits ? agentCommits : [],
    };
    return { task, worktree, input, agentCommits };
  }

  private async requireFree(name: string, isOwn: boolean): Promise<void> {
    const { branches } = this.ports;
    const checkout = isOwn && (await branches.checkoutOf(name));
    const problem = checkout
      ? `"${name}" is checked out in ${checkout}, and Taskwright leaves your checkouts alone. Commit the round there yourself, or choose another name. Taskwright can add to the branch once it is no longer checked out.`
      : !isOwn && (await branches.problemWithName(name));
    if (problem) refuseField('name', problem, checkout ? 'checked-out' : undefined);
  }
}

function refuseToUndo(paths: string[]): void {
  if (paths.length > 0)
    throw new Refusal(
      'conflict',
      `Nothing was committed, because the round reverts part of somebody else's commit, in ${listed(paths)}. Review the changes, and commit and push them yourself if that is right.`,
      { reason: 'undoes-commit', paths },
    );
}

function updateOf({ id, name, before }: CommitOperation): BranchUpdate {
  return { name, before, mark: reflogMark({ id }) };
}

function inclusionFor(
  { shared, inseparable }: BranchLayout,
  chosen: Inclusion | undefined,
): Inclusion {
  if (chosen === 'none' && inseparable.length > 0)
    refuseField(
      'inclusion',
      `The task's change cannot be separated from your own in ${listed(inseparable)}. Commit it with your work included (at a terminal, with \`taskwright commit --include shared\`), or commit your work first and update the task.`,
    );
  return (
    chosen ??
    refuseField(
      'inclusion',
      shared.length > 0
        ? `The task's change depends on your uncommitted work in ${listed(shared)}. Choose whether the branch gets that too.`
        : 'Your uncommitted work has changed since the last commit. Choose again whether the branch gets it.',
    )
  );
}
