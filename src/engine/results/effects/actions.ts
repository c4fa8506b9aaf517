import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { filledText, longText, parseFields } from '../../base/schemas';
import { Signal } from '../../base/signal';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import type { Version } from '../../model/trees';
import { addTestsNote } from '../../prompts/proof';
import type { TaskActions } from '../../tasks/loop/actions';
import { hasLeftFolder } from '../../tasks/loop/lost-work';
import type { TaskStore } from '../../tasks/loop/store';
import type { TaskLoop } from '../../tasks/loop/task-loop';
import { requireAllowed, type TaskAction } from '../../tasks/rules/allowed';
import type { Rule, Transaction } from '../../tasks/rules/transaction';
import { denialsMeant } from '../../tasks/rules/unattended';
import { discard, refuseNothingWaiting } from '../rules/applying';
import { keepFromArriving } from '../rules/arrival';
import { follow } from '../rules/following';
import {
  allowAndContinue,
  deleteComment,
  markReviewed,
  putComment,
  requestChanges,
  requireSomethingToSend,
  type ReviewedResult,
} from '../rules/review';
import { isRecheckOver, outcomeOfRounds } from '../rules/update';
import { isWritingFiles } from '../state/operation';
import { unneededParts } from '../state/proof';
import type { Place } from '../state/result';
import { isRemoved, type Worktree } from '../state/worktree';
import type {
  CommentDraft,
  PullRequestOptions,
  PullRequestOutcome,
  RecheckOutcome,
} from '../views/types';
import { changesIn, changesOf, workIn, worktreeMeant } from './changes';
import { requireSettledFolder } from './folder-guards';
import { placeIn } from './places';
import type { Results } from './results';
import type { WorktreeMaker } from './worktree-maker';

/** The folder may move on while it is being rechecked. */
const mostRechecks = 3;

type Engine = TaskLoop & { results: Results };

/** What a user can do with a task's result. */
export class ResultActions {
  /** Fires with a task whose result is no longer to be applied after its recheck. */
  private readonly recheckCancelled = new Signal<string>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly engine: () => Engine,
    private readonly actions: TaskActions,
  ) {}

  /** For work on the user's folder or repository. It begins and ends with the task's effects landed. */
  async use<T>(id: string, work: (results: Results) => T | Promise<T>): Promise<T> {
    const { driver, pruner, results, recovered } = this.engine();
    await recovered;
    await this.actions.requireFolder(id);
    for (const task of this.tasks.live().filter(isWritingFiles)) await driver.tried(task.id);
    // A commit or a push may take minutes, so the work refuses rather than waits for it.
    if (!this.tasks.get(id).operation) await driver.tried(id);
    const result = await pruner.holdDuring(async () => work(results));
    // The caller's next command must find the task at rest, with an applied worktree gone.
    await driver.tried(id);
    return result;
  }

  /** Like `use`, but one at a time, for work that changes the folder or a worktree's state. */
  useAlone<T>(id: string, work: (results: Results) => T | Promise<T>): Promise<T> {
    return this.engine().results.turns.folder(() => this.use(id, work));
  }

  markReviewed(id: string): void {
    this.commit(id, (tx) => {
      requireAllowed(tx.task, 'mark-reviewed');
      markReviewed(tx);
    });
  }

  async discard(id: string, worktree: string): Promise<void> {
    await this.engine().results.turns.folder(() => this.commit(id, (tx) => discard(tx, worktree)));
    await this.engine().driver.tried(id);
  }

  push(id: string, tip: string, options: PullRequestOptions): Promise<PullRequestOutcome> {
    return this.use(id, async ({ pusher, follower }) => {
      const outcome = await pusher.pushShown(id, tip, options);
      if (outcome.kind === 'updated' || outcome.kind === 'unchanged') await follower.afterPush(id);
      return outcome;
    });
  }

  follow(id: string, follows: boolean): void {
    this.commit(id, (tx) => follow(tx, follows));
  }

  /** A draft with the id of an unsent comment replaces that comment. Returns the id. */
  async comment(taskId: string, draft: CommentDraft): Promise<string> {
    const task = this.tasks.get(taskId);
    requireAllowed(task, 'revise');
    const text = parseFields(z.object({ text: filledText('A comment') }), draft).text.trim();
    const worktree = worktreeMeant(task, draft.worktree);
    const { id = this.ports.newId() } = draft;
    const place = await this.placeOf(task, worktree, draft);
    this.commit(taskId, (tx) => putComment(tx, { id, text, place, worktree: worktree?.id }));
    return id;
  }

  deleteComment(taskId: string, id: string): void {
    this.commit(taskId, (tx) => deleteComment(tx, id));
  }

  async revise(id: string, typed: string, meant: string | undefined): Promise<void> {
    const { note } = parseFields(z.object({ note: longText('The note') }), { note: typed });
    await this.openRound(id, 'revise', meant, (task, worktree) => {
      requireSomethingToSend(task, worktree, note);
      return (tx, result) => requestChanges(tx, { ...result, note });
    });
  }

  /** Without `ids`, all that was denied while the task ran unattended. */
  allow(id: string, ids: string[] | undefined, meant: string | undefined): Promise<void> {
    return this.openRound(id, 'allow', meant, (task) => {
      denialsMeant(task, ids);
      return (tx, result) => allowAndContinue(tx, { ...result, ids });
    });
  }

  /** `admit` may refuse before any worktree is made again, and returns the rule that opens the round. */
  private async openRound(
    id: string,
    action: 'revise' | 'allow',
    meant: string | undefined,
    admit: (task: Task, worktree?: Worktree) => (tx: Transaction, result: ReviewedResult) => void,
  ): Promise<void> {
    await this.actions.prepareToRun(id, action);
    await this.useAlone(id, async ({ maker, follower }) => {
      const task = this.require(id, action);
      const found = worktreeMeant(task, meant);
      const open = admit(task, found);
      const reviewed = await changesOf(this.ports, task, found);
      const footing = await follower.footingForUsersRound(id, found);
      const worktree = footing ? found : found && (await this.reopened(maker, task, found));
      if (!found && (await hasLeftFolder(this.ports, reviewed)))
        throw new Refusal(
          'not-allowed',
          "Nothing was sent, because the task's work is no longer in your folder. Bring it back, for example by switching to its branch.",
          { reason: 'work-left-folder' },
        );
      if (!worktree || (worktree.purpose.kind === 'task' && !isRemoved(worktree)))
        await this.engine().recorder.noteFirstSnapshot(task);
      this.tasks.commit(id, (tx) => {
        if (worktree) tx.emit({ type: 'worktree-changed', worktree });
        open(tx, { worktree, reviewed, footing });
      });
    });
  }

  /** Opens a round that asks for a test of each changed part that none needs. */
  addTests(id: string, meant: string | undefined): Promise<void> {
    const task = this.require(id, 'add-tests');
    const parts = unneededParts(task, worktreeMeant(task, meant));
    if (parts.length === 0)
      throw new Refusal('not-found', 'That result has no changed part that lacks a test.', {
        reason: 'no-untested-parts',
      });
    return this.revise(id, addTestsNote(parts), meant);
  }

  /** OpenCode is not started for an update, since that may need no model. */
  update(id: string, meant: string | undefined): Promise<void> {
    return this.useAlone(id, async (results) => {
      const task = this.require(id, 'update');
      const worktree = worktreeMeant(task, meant) ?? refuseNothingWaiting();
      // A result that a landing has left off its branch must fit with what that branch has.
      const name = task.landingStatus?.kind === 'left-out' && task.landingStatus.branch;
      const commit = name && (await this.ports.branches.tipOf(name));
      const onto = name && commit ? { name, commit } : undefined;
      await results.keeper.beginUpdate(id, await results.applier.plan(id, worktree.id), { onto });
    });
  }

  /** Applies a result only onto the very files that its checks saw, and updates it until that is so. */
  recheckAndApply(id: string, worktree: string): Promise<RecheckOutcome> {
    const cancelled = new AbortController();
    const unsubscribe = this.recheckCancelled.on((task) => task === id && cancelled.abort());
    const signal = AbortSignal.any([cancelled.signal, this.engine().results.closed]);
    const { rounds } = this.tasks.get(id);
    this.commit(id, keepFromArriving);
    // One result is rechecked at a time, since applying it would make another's recheck worthless.
    return this.engine()
      .results.turns.recheck(async (): Promise<RecheckOutcome> => {
        for (let rechecks = 0; !signal.aborted; rechecks++) {
          const outcome = outcomeOfRounds(this.tasks.get(id), worktree, rounds.length);
          if (outcome) return outcome;
          const files = await this.applyOrUpdate(id, worktree, { rechecks, signal });
          if (files !== undefined) return { kind: 'applied', files };
          await this.tasks.until(id, isRecheckOver, signal);
        }
        return { kind: 'cancelled' };
      })
      .finally(unsubscribe);
  }

  /** An update that has begun goes on, and its result then waits for review. */
  cancelRecheck(id: string): void {
    this.recheckCancelled.fire(id);
  }

  /** Returns how many files it has changed, or `undefined` if it was cancelled or has begun an update instead. */
  private applyOrUpdate(
    id: string,
    worktree: string,
    { rechecks, signal }: { rechecks: number; signal: AbortSignal },
  ): Promise<number | undefined> {
    return this.useAlone(id, async (results) => {
      const plan = await results.applier.plan(id, worktree);
      if (signal.aborted) return undefined;
      const { changes, conflicts, unchecked, worktreeMoved } = plan;
      if (
        (conflicts.length + unchecked.length === 0 && !worktreeMoved) ||
        changes.length + conflicts.length === 0
      ) {
        await results.applier.carryOut(id, plan);
        return changes.length;
      }
      if (rechecks === mostRechecks)
        throw new Refusal(
          'conflict',
          `Nothing was applied, because your folder changed during each of ${mostRechecks} rechecks. Try again when nothing is writing in it.`,
          { reason: 'folder-keeps-moving' },
        );
      await results.keeper.beginUpdate(id, plan);
      return undefined;
    });
  }

  /** An applied worktree is made again from the folder. If its work has left the folder since, it comes back as it was. */
  private async reopened(maker: WorktreeMaker, task: Task, worktree: Worktree): Promise<Worktree> {
    const { state, appliedRounds } = worktree;
    if (state.kind === 'discarded' && appliedRounds.length === 0)
      throw new Refusal('not-allowed', 'That result was discarded.', { reason: 'discarded' });
    if (state.kind === 'waiting' && state.freed)
      return maker.restore(task.id, worktree, { ...state, result: state.freed.work });
    if (isRemoved(worktree)) await requireSettledFolder(this.ports, this.tasks);
    if (state.kind !== 'applied') return worktree;
    const snapshots = await workIn(this.ports, worktree);
    const work = snapshots
      ? await changesIn(this.ports.trees, snapshots)
      : await changesOf(this.ports, task, worktree);
    if (state.base && snapshots && (await hasLeftFolder(this.ports, work)))
      return maker.restore(task.id, worktree, {
        base: state.base,
        result: snapshots.result,
        files: work.length,
      });
    return { ...worktree, appliedRounds: [...appliedRounds, { work, applied: state.changes }] };
  }

  private async placeOf(
    task: Task,
    worktree: Worktree | undefined,
    draft: CommentDraft,
  ): Promise<Place> {
    const { path, side = 'after', lines } = draft;
    const version = draft.version ?? (await this.versionOf(task, worktree, { path, side }));
    return placeIn(this.ports.trees, { path, side, version, lines });
  }

  private async versionOf(
    task: Task,
    worktree: Worktree | undefined,
    { path, side }: Pick<Place, 'path' | 'side'>,
  ): Promise<NonNullable<Version>> {
    const changes = await changesOf(this.ports, task, worktree);
    const change = changes.find((each) => each.path === path);
    const version = side === 'after' ? change?.to : change?.from;
    if (version) return version;
    throw new Refusal(
      'not-found',
      change
        ? `${path} does not exist ${side} the task's change.`
        : `The task has not changed ${path}. It changed ${listed(changes.map((each) => each.path))}.`,
    );
  }

  private require(id: string, action: TaskAction): Task {
    const task = this.tasks.get(id);
    requireAllowed(task, action);
    return task;
  }

  private commit(id: string, rule: Rule): void {
    this.engine();
    this.tasks.commit(id, rule);
  }
}
