import type {
  CommitPreview,
  CommitRequest,
  PullRequestOutcome,
  PullRequestPreview,
} from '../views/types';
import { messageOf, Refusal, refuseField, Unavailable } from '../../base/errors';
import { listed } from '../../base/prose';
import { evidenceOf, latestRunOf, nameIn, sameCheck } from '../../evidence/evidence';
import { failsAsBefore, summaryOf, verdictOf } from '../../evidence/runs';
import type { Ports } from '../../model/ports';
import { findStep, resultOf, usersChecks } from '../../model/queries';
import type { Task, Worktree } from '../../model/task';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import { markReviewed } from '../rules/review';
import type { Branch, BranchCheck, Inclusion } from '../state/result';
import { isVerified } from '../state/worktrees';
import { proposeCommit } from '../views/commit';
import { inert, pullRequestBody } from '../views/pull-request';
import { BranchLayout, type Material } from './branch-layout';
import { historyOf, worktreeMeant } from './changes';
import { checkApart, type WorktreeKeeper } from './worktree-keeper';

/** Takes a result to a branch, and the branch to a pull request. */
export class BranchMaker {
  private readonly lifetime = new AbortController();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly keeper: WorktreeKeeper,
  ) {}

  close(): void {
    this.lifetime.abort();
  }

  /** For the task's own branch if it has one, unless `name` is another. */
  async preview(
    id: string,
    { worktree: meant, name }: Partial<CommitRequest>,
  ): Promise<CommitPreview> {
    const { branches } = this.ports;
    const { task, worktree, material } = await this.gather(id, meant, name);
    const { own } = material;
    const proposal = proposeCommit(task, await branches.habits(), own?.branch);
    return branches.toCommitIn(own?.branch.start ?? material.start, async (scratch) => {
      const layout = await BranchLayout.of(this.ports, scratch, material);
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
        name: proposal.name,
        message: this.anonymous(task, proposal.message),
        exists: own !== undefined,
        start: layout.start,
        merges,
        verified: isVerified(task, worktree),
        agentCommits: material.agentCommits.map(({ message }) => message.split('\n', 1)[0] ?? ''),
        inclusion: layout.inclusion,
        shared,
        inseparable,
        otherUncommitted,
        omitted,
        choices,
      };
    });
  }

  /** What is committed `unattended` still waits for the user's review. */
  async commit(id: string, request: CommitRequest, { unattended = false } = {}): Promise<void> {
    const { branches } = this.ports;
    const name = request.name.trim();
    const message = request.message.replaceAll('\r\n', '\n').replaceAll('\0', '').trim();
    if (!name) refuseField('name', 'Give the branch a name.');
    if (!message) refuseField('message', 'Write a message for the commit.');
    const { task, worktree, material } = await this.gather(id, request.worktree, name);
    const { own } = material;

    await branches.toCommitIn(own?.branch.start ?? material.start, async (scratch) => {
      await this.requireFree(name, own !== undefined);
      const layout = await BranchLayout.of(this.ports, scratch, material);
      const inclusion = inclusionFor(layout, request.inclusion ?? layout.inclusion);
      const commits = await layout.commits(inclusion, message);
      if (commits.length === 0 && !own)
        throw new Refusal(
          'not-allowed',
          'Nothing was committed: the task has no change that its starting commit lacks.',
        );
      if (commits.length === 0 && own?.branch.rounds === task.rounds.length)
        throw new Refusal(
          'not-allowed',
          `Nothing was committed: "${name}" has all of its changes already.`,
        );
      const tip = await scratch.commit({ name, isNew: !own }, commits);
      this.record(id, {
        name,
        worktree: worktree?.id,
        start: layout.start,
        tip,
        changes: layout.changes(inclusion),
        inclusion,
        laidAt: material.laidAt,
        agentCommits: [
          ...(own?.branch.agentCommits ?? []),
          ...material.agentCommits.map((each) => each.id),
        ],
        rounds: task.rounds.length,
        unchecked: await layout.uncheckedNow(),
        pullRequest: own?.branch.pullRequest,
      });
    });
    if (!unattended) this.tasks.commit(id, markReviewed);
  }

  /** Runs the user's checks on the branch's own files, in a checkout that is set up as a worktree is. */
  async check(id: string): Promise<void> {
    const { task, branch, tip } = await this.branchOf(id);
    if (usersChecks(task).length === 0)
      throw new Refusal(
        'not-found',
        'This task has no checks of yours, and Taskwright runs none that a model wrote.',
      );
    const { signal } = this.lifetime;
    const runs = await checkApart(this.ports, task.setup, { commit: tip }, signal);
    const checks = runs.map(({ command, outcome: run }): BranchCheck => {
      const name = nameIn(this.ports.directory, command);
      const own = task.closing?.checks.find((check) => sameCheck(check, name));
      const asBefore = failsAsBefore(run, own && latestRunOf(task, own));
      const outcome = verdictOf(run) === 'passed' ? 'passed' : asBefore ? 'as-before' : 'failed';
      return { command, outcome, ...summaryOf(run) };
    });
    const now = this.tasks.get(id).branch;
    if (now?.tip === branch.tip && !signal.aborted) this.record(id, { ...now, checks });
  }

  /** Contacts nobody. */
  async previewPullRequest(id: string): Promise<PullRequestPreview> {
    const { remotes } = this.ports;
    const { task, branch, tip } = await this.branchOf(id);
    const destination = await remotes.destinationOf(branch.name, task.uncommitted?.branch);
    const anonymous = (text: string): string => this.anonymous(task, text);
    const older = destination.commits.findIndex((commit) => commit.id === branch.start) + 1;
    const [first, ...later] = destination.commits.slice(older);
    return {
      ...destination,
      branch: branch.name,
      tip,
      olderCommits: older,
      isBehind: branch.rounds < task.rounds.length,
      existing: branch.pullRequest,
      title: inert(
        anonymous(
          first && (later.length === 0 || branch.agentCommits.length === 0)
            ? first.subject
            : task.title,
        ),
      ),
      body: pullRequestBody(task, anonymous, tip),
    };
  }

  /** `tip` is the one that the user was shown. */
  async openPullRequest(
    id: string,
    request: { tip: string; title: string },
  ): Promise<PullRequestOutcome> {
    const { remotes } = this.ports;
    const preview = await this.previewPullRequest(id);
    const { branch, tip, body, existing, program, comparePage } = preview;
    const title = request.title.trim();
    if (!title) refuseField('title', 'Give the pull request a title.');
    if (tip !== request.tip)
      throw new Refusal(
        'conflict',
        `Nothing was pushed, because "${branch}" has changed since you looked at it.`,
      );
    await remotes.push(branch, tip, preview);
    if (existing) return { kind: 'updated', address: existing };
    if (!program) return { kind: 'pushed', comparePage, body };
    const outcome = await remotes.propose(branch, preview, { title, body }).then(
      (address) => ({ kind: 'created', address }) as const,
      (error: unknown) => ({ kind: 'pushed', comparePage, body, why: messageOf(error) }) as const,
    );
    const now = this.tasks.get(id).branch;
    if (outcome.kind === 'created' && now)
      this.record(id, { ...now, pullRequest: outcome.address });
    return outcome;
  }

  private async gather(
    id: string,
    meant: string | undefined,
    name: string | undefined,
  ): Promise<{ task: Task; worktree?: Worktree; material: Material }> {
    const { worktrees, branches } = this.ports;
    const task = this.tasks.get(id);
    requireAllowed(task, 'commit');
    this.requireTrust();
    const found = worktreeMeant(task, meant);
    const worktree = found && (await this.keeper.withCommits(found));
    const start = worktree?.made?.commit ?? task.uncommitted?.commit ?? worktrees.commitOf('HEAD');
    if (!start || !worktrees.commitOf(start))
      throw new Refusal(
        'not-allowed',
        'A branch needs a commit to start from, and the task began on none that this repository has.',
      );

    const { branch } = task;
    const isOwn =
      branch && branch.worktree === worktree?.id && (name ?? branch.name) === branch.name;
    const tip = isOwn ? await branches.tipOf(branch.name) : undefined;
    // One that was deleted and made anew by somebody else is no longer the task's.
    const own =
      branch && tip && (await branches.contains(tip, branch.tip)) ? { branch, tip } : undefined;
    const { leftBehind } = evidenceOf(task, worktree?.directory);
    const setUpFiles = worktree?.made
      ? await worktrees.changes(worktree.made.start, worktree.made.base)
      : [];
    const step = findStep(task, worktree?.step);
    const material = {
      start,
      own,
      history: (await historyOf(this.ports, task, worktree)).filter(
        ({ path }) => !leftBehind.includes(path),
      ),
      uncommitted: task.uncommitted?.paths ?? [],
      laidAt: worktree?.made?.at,
      checked: (step ? resultOf(step) : task.closing)?.snapshot,
      incidental: [...leftBehind, ...setUpFiles.map(({ path }) => path)],
      agentCommits: (worktree?.commits ?? [])
        .filter((each) => !own?.branch.agentCommits.includes(each.id))
        .map((each) => ({ ...each, message: inert(this.anonymous(task, each.message)) })),
    };
    return { task, worktree, material };
  }

  private async requireFree(name: string, isOwn: boolean): Promise<void> {
    const { branches } = this.ports;
    const checkout = isOwn && (await branches.checkoutOf(name));
    const problem = checkout
      ? `"${name}" is checked out in ${checkout}, and Taskwright leaves your checkouts alone. Commit the round there yourself, or choose another name. It can be added to once no checkout has it.`
      : !isOwn && (await branches.problemWithName(name));
    if (problem) refuseField('name', problem);
  }

  private async branchOf(id: string): Promise<{ task: Task; branch: Branch; tip: string }> {
    const task = this.tasks.get(id);
    requireAllowed(task, 'pull-request');
    this.requireTrust();
    const { branch } = task;
    const tip = branch && (await this.ports.branches.tipOf(branch.name));
    if (branch && tip) return { task, branch, tip };
    throw new Refusal(
      'not-found',
      `The branch "${branch?.name}" is gone. Commit to a branch again.`,
    );
  }

  private anonymous({ directory, worktrees }: Task, text: string): string {
    return this.ports.remotes.anonymous(text, [
      directory,
      ...worktrees.map((each) => each.directory),
    ]);
  }

  /** Git runs the repository's hooks and filters. */
  private requireTrust(): void {
    if (!this.ports.settings.trusted())
      throw new Unavailable(
        'untrusted',
        'Branches are made and pushed only in a trusted workspace.',
      );
  }

  private record(id: string, branch: Branch): void {
    this.tasks.emit(id, { type: 'branch-changed', branch });
  }
}

function inclusionFor(
  { shared, inseparable }: BranchLayout,
  chosen: Inclusion | undefined,
): Inclusion {
  if (chosen === 'none' && inseparable.length > 0)
    refuseField(
      'inclusion',
      `The task's change cannot be told apart from your own in ${listed(inseparable)}. Include your work, or commit it first and update the task.`,
    );
  return (
    chosen ??
    refuseField(
      'inclusion',
      shared.length > 0
        ? `The task's change rests on uncommitted work of yours in ${listed(shared)}. Choose whether the branch gets that too.`
        : 'Your uncommitted work has changed since the last commit. Choose again whether the branch gets it.',
    )
  );
}
