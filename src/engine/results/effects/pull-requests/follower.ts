import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf, Refusal, refuseWith, WriteFailed } from '../../../base/errors';
import type { HostCheck, HostReport } from '../../../model/code-host';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import { requireTrust } from '../../../tasks/loop/repository';
import type { TaskStore } from '../../../tasks/loop/store';
import type { TaskLoop } from '../../../tasks/loop/task-loop';
import { requireAllowed } from '../../../tasks/rules/allowed';
import type { Rule } from '../../../tasks/rules/transaction';
import {
  isFreeToFollow,
  notePullRequest,
  obstacleToOwnRound,
  obstacleToRound,
  sighted,
} from '../../rules/following';
import { sightingOf } from '../../rules/host-news';
import { type Footing, sendComments } from '../../rules/review';
import { beginUpdateOn } from '../../rules/update';
import {
  hasEnded,
  isPublished,
  isUnpushed,
  offeredMoves,
  openPullRequestOf,
  pullRequestOf,
} from '../../state/following';
import type { HostMove } from '../../state/pull-request';
import type { Worktree } from '../../state/worktree';
import type { SyncOutcome } from '../../views/types';
import type { CatchUp, Fetched } from './catch-up';
import { postReplies, updateBody } from './publisher';
import { draftsFor, roundComments } from './round-comments';

export interface FollowerParts {
  loop: Pick<TaskLoop, 'driver' | 'pruner'>;
  catchUp: CatchUp;
  /** The turn for work that changes a worktree's state. */
  alone: LimitFunction;
  /** Refuses if no model could work for the task now. */
  prepareToRun(task: string): Promise<unknown>;
}

/** Reads the tasks' pull requests, and opens the rounds that they call for. */
export class Follower {
  /** Two looks at once would each find the same reply missing. */
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: FollowerParts,
  ) {}

  /** Looks at all of them with one query. Returns whether any could be read. */
  lookOver(ids: string[]): Promise<boolean> {
    return this.inTurn(async () => {
      const reports = await this.look(ids);
      for (const [id, report] of reports) {
        try {
          await this.followOnce(id, await this.takeIn(id, report));
        } catch (error) {
          if (error instanceof WriteFailed) throw error;
          this.ports.log.warn(`A pull request could not be followed. ${messageOf(error)}`);
        }
      }
      return reports.some(([, report]) => !(report instanceof Error));
    });
  }

  /** Without `move`, this does what following would, if the user has consented to that. */
  sync(id: string, move?: HostMove): Promise<SyncOutcome> {
    requireAllowed(this.tasks.get(id), 'sync');
    return this.inTurn(async () => {
      const report = await this.lookAt(id);
      if (!move) return this.followOnce(id, report);
      const task = this.tasks.get(id);
      refuseWith(obstacleToRound(task));
      if (move !== 'update' && isUnpushed(task))
        throw new Refusal('not-allowed', "The task's latest commit is not pushed. Push it first.", {
          reason: 'unpushed',
        });
      // The base may be taken in although it does not conflict.
      const isDue = move === 'update' || offeredMoves(task).includes(move);
      return isDue ? this.openRound(id, report, [move]) : 'nothing';
    });
  }

  /** The replies and the body are tried again at the next look, so a failure here is only noted. */
  async afterPush(id: string): Promise<void> {
    await this.inTurn(() => this.lookAt(id)).catch((error: unknown) => {
      if (error instanceof WriteFailed) throw error;
    });
  }

  /**
   * Returns false if the pull request has ended, or if a round must first take in somebody's commits.
   * Refuses if the host cannot say whether it is still open.
   */
  clearWayForPush(id: string): Promise<boolean> {
    return this.inTurn(async () => {
      if (!openPullRequestOf(this.tasks.get(id))) return true;
      await this.lookAt(id);
      const task = this.tasks.get(id);
      const { branch } = task;
      if (hasEnded(task)) return false;
      if (!branch || !isUnpushed(task)) return true;
      const fetched = await this.parts.catchUp.fetch(task, branch);
      if (!(await this.parts.catchUp.hasMoved(branch, fetched))) return true;
      await this.update(id, fetched, false);
      return false;
    });
  }

  /**
   * A round that the user opens also starts from what others have pushed. The caller has the
   * worktree's turn. Where the remote cannot be reached, the push will say what is missing.
   */
  async footingForUsersRound(id: string, worktree?: Worktree): Promise<Footing | undefined> {
    const task = this.tasks.get(id);
    const { branch } = task;
    const applies =
      branch && worktree && branch.worktree === worktree.id && openPullRequestOf(task);
    if (!applies || !isPublished(task)) return undefined;
    const fetched = await this.parts.catchUp.fetch(task, branch).catch(() => undefined);
    if (!fetched || !(await this.parts.catchUp.hasMoved(branch, fetched))) return undefined;
    return this.parts.catchUp.footing(task, branch, fetched);
  }

  private async look(ids: string[]): Promise<[string, HostReport | Error][]> {
    requireTrust(this.ports);
    const addresses = ids.flatMap((id) => {
      const address = this.tasks.find(id)?.branch?.pullRequest;
      return address ? [{ id, address }] : [];
    });
    const reports = await this.ports.codeHost.look(addresses.map(({ address }) => address));
    return addresses.flatMap(({ id, address }): [string, HostReport | Error][] => {
      const report = reports.get(address);
      return report && this.tasks.find(id)?.branch?.pullRequest === address ? [[id, report]] : [];
    });
  }

  private async lookAt(id: string): Promise<HostReport> {
    const [[, report = new Error('The task now has a different pull request.')] = []] =
      await this.look([id]);
    return this.takeIn(id, report);
  }

  /** Records a report, and posts what is owed. Refuses if the pull request could not be read. */
  private async takeIn(id: string, report: HostReport | Error): Promise<HostReport> {
    const noteTrouble = (error: unknown): void => {
      if (error instanceof WriteFailed) throw error;
      this.tasks.commit(id, (tx) =>
        notePullRequest(tx, { trouble: error ? messageOf(error) : undefined }),
      );
    };
    try {
      if (report instanceof Error) throw report;
      const allowed = this.ports.settings.allowedAuthors();
      const failingOnBase = await this.failingOnBase(this.tasks.get(id), report);
      this.tasks.commit(id, (tx) =>
        sighted(tx, sightingOf(tx.task, report, { allowed, failingOnBase })),
      );
    } catch (error) {
      noteTrouble(error);
      throw new Refusal('not-allowed', messageOf(error), { reason: 'host-failed' });
    }
    const posts = [postReplies, updateBody];
    let failure: unknown;
    for (const post of posts)
      await post(this.ports, this.tasks, id, report).catch((error: unknown) => (failure ??= error));
    noteTrouble(failure);
    return report;
  }

  /** The base is asked about only when a check has newly failed, or is known to fail there. */
  private async failingOnBase(task: Task, { checks, base, state }: HostReport): Promise<string[]> {
    const { address = '', seen } = pullRequestOf(task) ?? {};
    const failed = state === 'open' ? checks.filter(({ status }) => status === 'failed') : [];
    const isOwn = ({ id }: HostCheck): boolean =>
      seen?.failing.some((each) => each.id === id && !each.failsOnBase) ?? false;
    return failed.every(isOwn) ? [] : this.ports.codeHost.failingOn(address, base);
  }

  /** What stands in the way is recorded, for the user to see. */
  private async followOnce(id: string, report: HostReport): Promise<SyncOutcome> {
    const task = this.tasks.get(id);
    if (!isFreeToFollow(task)) return 'nothing';
    const moves = offeredMoves(task).filter((move) => move !== 'comments');
    const hold = (why?: string): void =>
      this.tasks.commit(id, (tx) => notePullRequest(tx, { hold: why }));
    try {
      if (moves.length > 0) refuseWith(obstacleToOwnRound(task));
      const outcome = moves.length > 0 ? await this.openRound(id, report, moves) : 'nothing';
      hold();
      return outcome;
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      hold(messageOf(error));
      return 'nothing';
    }
  }

  /** Conflicts come first, since a host may not run the checks of a branch that has any. */
  private async openRound(id: string, report: HostReport, moves: HostMove[]): Promise<SyncOutcome> {
    const { branches } = this.ports;
    const task = this.tasks.get(id);
    const [branch, pullRequest] = [task.branch, openPullRequestOf(task)];
    if (!branch || !pullRequest) return 'nothing';
    const fetched = await this.parts.catchUp.fetch(task, branch);
    // A host takes a moment to notice a push, and its report is about the commit before.
    if (fetched.head !== report.head) return 'nothing';
    if (moves.includes('update')) {
      const hasMoved = await this.parts.catchUp.hasMoved(branch, fetched);
      if (hasMoved || !(await branches.contains(fetched.head, fetched.base.tip))) {
        await this.update(id, fetched, !(hasMoved && isUnpushed(task)));
        return 'round';
      }
    }
    const drafts = await draftsFor(this.ports, task, pullRequest, { report, moves });
    if (drafts.length === 0) return 'nothing';
    await this.parts.prepareToRun(id);
    await this.onFooting(id, fetched, false, async (footing) => {
      const { worktree, branch: caughtUp } = footing;
      const comments = await roundComments(this.ports, task, drafts, worktree.state.carried.result);
      const result = { worktree, reviewed: caughtUp?.changes ?? [], footing };
      this.commitRound(task, (tx) => sendComments(tx, { comments, forHost: true }, result));
    });
    return 'round';
  }

  private async update(id: string, fetched: Fetched, toBase: boolean): Promise<void> {
    const task = this.tasks.get(id);
    await this.parts.prepareToRun(id);
    await this.onFooting(id, fetched, toBase, (footing) =>
      this.commitRound(task, (tx) => beginUpdateOn(tx, footing)),
    );
  }

  private onFooting(
    id: string,
    fetched: Fetched,
    toBase: boolean,
    begin: (footing: Footing) => Promise<void> | void,
  ): Promise<void> {
    const { alone, loop, catchUp } = this.parts;
    return alone(() =>
      loop.pruner.holdDuring(async () => {
        await loop.driver.tried(id);
        const task = this.tasks.get(id);
        refuseWith(obstacleToRound(task));
        if (task.branch) await begin(await catchUp.footing(task, task.branch, fetched, toBase));
      }),
    );
  }

  /** `before` is the task as it was when the round was decided on. */
  private commitRound(before: Task, rule: Rule): void {
    this.tasks.commit(before.id, (tx) => {
      refuseWith(obstacleToRound(tx.task));
      if (tx.task.branch?.tip !== before.branch?.tip)
        throw new Refusal('conflict', "The task's branch has just been committed to. Try again.");
      rule(tx);
    });
  }
}
