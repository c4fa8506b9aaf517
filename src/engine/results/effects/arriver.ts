import { second, sleep } from '../../base/clock';
import { failureOf, WriteFailed } from '../../base/errors';
import { count } from '../../base/prose';
import type { Ports } from '../../model/ports';
import { arrivalDecision, isAcceptedWithBlockers } from '../../model/queries';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import {
  askAboutArrival,
  countRecheck,
  endArrival,
  failsQuietly,
  filesSaved,
  type Obstruction,
} from '../rules/arrival';
import { isRecheckOver } from '../rules/update';
import type { DueArrival } from '../state/arrival';
import { arrivesAt } from '../state/following';
import { needsUser } from '../state/result';
import { currentBranch } from '../state/rounds';
import { applicable, isTidied, isVerified } from '../state/worktrees';
import { conflictLine } from '../views/conflicts';
import type { ApplyPlan } from './applier';
import { unsavedAmong } from './folder-guards';
import type { ResultParts } from './parts';

/** After this many, a clean merge is applied unchecked, so that a user who keeps typing still gets the result. */
const mostRechecks = 2;

/** These pass by themselves. */
const passingReasons = ['file-changed', 'task-writing', 'operation-unfinished', 'landing'];

/** Takes a result where `whenReady` says. A call makes one move, and the loop calls until the result has arrived. */
export class Arriver {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: ResultParts,
  ) {}

  async advance(id: string, signal: AbortSignal): Promise<void> {
    await this.tasks.until(id, canArrive, signal);
    const task = this.tasks.find(id);
    if (signal.aborted || task?.arrival?.kind !== 'due') return;
    try {
      if (task.arrival.unsaved) await this.lookWhetherSaved(id, task.arrival.unsaved);
      else if (arrivesAt(task) === 'apply') await this.apply(id, signal);
      else await this.publish(task);
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (!signal.aborted) await this.failed(id, error);
    }
  }

  /** One result is rechecked at a time, since applying another would make its recheck worthless. */
  private apply(id: string, signal: AbortSignal): Promise<void> {
    const { turns } = this.parts;
    const isWaiting = (task: Task): boolean =>
      canArrive(task) || (task.phase.kind !== 'ready' && isRecheckOver(task));
    return turns.recheck(async () => {
      while (await turns.folder(() => !signal.aborted && this.applyOrRecheck(id)))
        await this.tasks.until(id, isWaiting, signal);
    });
  }

  /** Returns whether it has begun a recheck. */
  private async applyOrRecheck(id: string): Promise<boolean> {
    const { applier, keeper } = this.parts;
    const task = this.tasks.find(id);
    const arrival = task?.arrival;
    if (!task || arrival?.kind !== 'due' || !canArrive(task) || arrivalDecision(task)) return false;
    const worktree = applicable(task).find(({ state }) => state.kind === 'waiting' && state.files);
    const plan = worktree && (await applier.plan(id, worktree.id));
    const obstruction = plan && (await this.obstructionTo(task, arrival, plan));
    if (!plan || obstruction) {
      this.tasks.commit(id, (tx) =>
        obstruction ? askAboutArrival(tx, obstruction) : endArrival(tx),
      );
      return false;
    }
    const deservesRecheck =
      plan.unchecked.length > 0 && arrival.rechecks < mostRechecks && !isAcceptedWithBlockers(task);
    if (plan.conflicts.length === 0 && !deservesRecheck) {
      await applier.carryOut(id, plan, { unattended: true });
      return false;
    }
    await keeper.beginUpdate(id, plan, { also: countRecheck });
    return true;
  }

  private async obstructionTo(
    task: Task,
    { allowed, branch: askedAbout }: DueArrival,
    plan: ApplyPlan,
  ): Promise<Obstruction | undefined> {
    const { checkout, directory } = this.ports;
    const { conflicts, folderMoved } = plan;
    const began = task.uncommitted?.branch;
    if (folderMoved && began && !task.setup.startFrom) {
      const { branch = 'no branch' } = await checkout.heads(directory);
      const details = [
        `The task began on ${began}, and your folder was on ${branch} when the result was ready.`,
      ];
      // During a rebase there is no branch, and `plan` has refused already.
      const isAgreed = allowed.includes('other-branch') && branch === askedAbout;
      if (branch !== began && !isAgreed) return { hindrance: 'other-branch', details, branch };
    }
    if (conflicts.length > 0 && !allowed.includes('conflict')) {
      const details = conflicts.slice(0, 30).map(conflictLine);
      return { hindrance: 'conflict', details, isFinal: needsUser(conflicts) };
    }
    // A result that earned Ready has been asked about its deletions already.
    if (!isAcceptedWithBlockers(task) || allowed.includes('deletions')) return undefined;
    const details = pathsOf(await this.parts.applier.deletionsBy(task, plan)).map(
      (path) => `${path} would lose lines that you have not committed.`,
    );
    return details.length > 0 ? { hindrance: 'deletions', details } : undefined;
  }

  /** Only verified work goes to a branch or a remote unseen. */
  private async publish(task: Task): Promise<void> {
    const { id } = task;
    const hasResult = applicable(task).some(({ state }) => state.files > 0);
    if (hasResult && isVerified(task, undefined) && arrivesAt(task) !== 'keep') {
      if (!currentBranch(task)) await this.commit(task);
      if (this.mayPush(id)) {
        if (!(await this.parts.follower.clearWayForPush(id))) return;
        await this.push(id);
      }
    }
    this.tasks.commit(id, endArrival);
  }

  /** The user may stop following at any moment. */
  private mayPush(id: string): boolean {
    return arrivesAt(this.tasks.get(id)) === 'pull-request';
  }

  private async commit(task: Task): Promise<void> {
    const { committer } = this.parts;
    const { id, origin } = task;
    requireAllowed(task, 'commit');
    const { name, message, exists } = await committer.propose(id);
    // Every run of a schedule would otherwise propose the same name.
    const own = origin?.kind === 'run' && !exists ? `${name}-${id.slice(-6)}` : name;
    const worktree = task.branch?.worktree;
    await committer.commit(id, {
      worktree,
      name: own,
      message,
      inclusion: 'none',
      unattended: true,
    });
  }

  private async push(id: string): Promise<void> {
    const { pusher } = this.parts;
    const preview = await pusher.preview(id);
    if (!this.mayPush(id)) return;
    const { title, olderCommits, remote, commits, isFollowed } = preview;
    const { branch } = this.tasks.get(id);
    const hasUsers = preview.tip !== branch?.tip || (branch.hasUsersCommits && commits.length > 1);
    if (olderCommits > 0 || hasUsers)
      throw new Error(
        `The branch is made, but not pushed, because it has ${olderCommits > 0 ? count(olderCommits, 'commit') : 'commits'} of yours that ${remote} lacks. Push those first, or create the pull request yourself.`,
      );
    const follows = isFollowed ? undefined : true;
    const outcome = await pusher.push(id, preview, { title, follows });
    if (outcome.kind !== 'pushed') return this.parts.follower.afterPush(id);
    const page = outcome.comparePage ? ` You can open it at ${outcome.comparePage}` : '';
    throw new Error(
      `The branch is pushed, but no pull request was opened. ${outcome.why ?? 'That needs gh or glab, and a remote on their host.'}${page}`,
    );
  }

  private async lookWhetherSaved(id: string, paths: string[]): Promise<void> {
    await sleep(this.ports.clock, 2 * second);
    const unsaved = await unsavedAmong(this.ports, paths).catch(() => paths);
    if (unsaved.length === 0 && this.tasks.summary(id)) this.tasks.commit(id, filesSaved);
  }

  private async failed(id: string, error: unknown): Promise<void> {
    const { reason = '', message, paths = [] } = failureOf(error);
    if (passingReasons.includes(reason)) return sleep(this.ports.clock, second);
    this.tasks.commit(id, (tx) => {
      if (reason === 'nothing-to-commit') endArrival(tx);
      else if (failsQuietly(tx.task)) endArrival(tx, { kind: 'over', problem: message });
      else if (reason !== 'unsaved')
        askAboutArrival(tx, { hindrance: 'failure', details: [message] });
      else {
        const details = paths.map((path) => `${path} has unsaved text in a window.`);
        askAboutArrival(tx, { hindrance: 'unsaved', details, unsaved: paths });
      }
    });
  }
}

function canArrive(task: Task): boolean {
  return task.phase.kind === 'ready' && !task.operation && isTidied(task);
}
