import pLimit from 'p-limit';
import * as z from 'zod';
import type { TaskLoop } from '../../tasks/loop/task-loop';
import type { CommentDraft } from '../views/types';
import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { count, listed } from '../../base/prose';
import { filledText, longText, parseFields } from '../../base/schemas';
import type { Ports } from '../../model/ports';
import type { Task, Worktree } from '../../model/task';
import type { TaskActions } from '../../tasks/loop/actions';
import { hasLeftFolder, textOf } from '../../tasks/loop/lost-work';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed, type TaskAction } from '../../tasks/rules/allowed';
import type { Rule } from '../../tasks/rules/transaction';
import { discard } from '../rules/applying';
import {
  deleteComment,
  markReviewed,
  putComment,
  requestChanges,
  requireSomethingToSend,
} from '../rules/review';
import { beginUpdate } from '../rules/update';
import type { Place } from '../state/result';
import type { Applier } from './applier';
import type { BranchMaker } from './branch-maker';
import { changesIn, changesOf, workIn, worktreeMeant } from './changes';
import { requireNoMerge, type Undo } from './undo';
import type { WorktreeKeeper } from './worktree-keeper';

interface ResultParts extends TaskLoop {
  applier: Applier;
  branchMaker: BranchMaker;
  undo: Undo;
  worktreeKeeper: WorktreeKeeper;
}

/** What a user can do with a task's result. */
export class ResultActions {
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly engine: () => ResultParts,
    private readonly actions: TaskActions,
  ) {}

  /** For work on the user's folder or repository. It waits until the task's last effects have landed. */
  async use<T>(id: string, work: (engine: ResultParts) => T | Promise<T>): Promise<T> {
    const engine = this.engine();
    await this.actions.requireFolder(id);
    await engine.driver.tried(id);
    const result = await engine.pruner.holdDuring(async () => work(engine));
    await engine.driver.tried(id);
    return result;
  }

  /** The same for work that changes the folder or a worktree's fate. Each sees what the last one left. */
  useAlone<T>(id: string, work: (engine: ResultParts) => T | Promise<T>): Promise<T> {
    return this.inTurn(() => this.use(id, work));
  }

  markReviewed(id: string): void {
    this.commit(id, (tx) => {
      requireAllowed(tx.task, 'mark-reviewed');
      markReviewed(tx);
    });
  }

  async discard(id: string, worktree: string): Promise<void> {
    await this.inTurn(() => this.commit(id, (tx) => discard(tx, worktree)));
    await this.engine().driver.tried(id);
  }

  /** With the id of an unsent one, it takes that one's place. Returns the id. */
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
    await this.actions.prepareToRun(id, 'revise');
    await this.useAlone(id, async (engine) => {
      const task = this.require(id, 'revise');
      const found = worktreeMeant(task, meant);
      requireSomethingToSend(task, found, note);
      const reviewed = await changesOf(this.ports, task, found);
      const worktree = found && (await this.reopened(engine, task, found));
      if (!found && (await hasLeftFolder(this.ports, reviewed)))
        throw new Refusal(
          'not-allowed',
          "Nothing was sent, because the task's work is no longer in your folder. Bring it back, as by switching to its branch.",
        );
      if (!worktree?.step && !worktree?.removed) await engine.recorder.noteFirstSnapshot(task);
      this.tasks.commit(id, (tx) => {
        if (worktree) tx.emit({ type: 'worktree-changed', worktree });
        requestChanges(tx, { note, worktree, reviewed });
      });
    });
  }

  /** OpenCode is not started for it, since it may need no model. */
  update(id: string, meant: string | undefined): Promise<void> {
    return this.useAlone(id, async ({ worktreeKeeper, applier }) => {
      const task = this.require(id, 'update');
      requireNoMerge(this.tasks);
      if (!this.ports.settings.trusted())
        throw new Refusal(
          'not-allowed',
          'Nothing was done. Checks run only in a trusted workspace.',
        );
      const found = worktreeMeant(task, meant);
      const work = found && (await workIn(this.ports, found));
      if (!found?.made || !work)
        throw new Refusal('not-allowed', 'That worktree has no changes waiting to be applied.');
      const { canUpdate, ignored } = await applier.preview(id, found.id);
      if (!canUpdate)
        throw new Refusal(
          'merge-conflict',
          'Nothing was done. You and the task both changed a file that is not text, so resolve it by hand.',
        );
      const made = { ...found.made, ignored };
      const worktree = await worktreeKeeper.withCommits(found);
      this.tasks.commit(id, (tx) => beginUpdate(tx, worktree, made, work.result));
    });
  }

  /** One that was applied is made again from the folder. If its work has left that since, it comes back as it was. */
  private async reopened(
    { worktreeKeeper }: ResultParts,
    task: Task,
    worktree: Worktree,
  ): Promise<Worktree> {
    const { fate, earlier = [], made, removed } = worktree;
    if (fate?.kind === 'discarded' && earlier.length === 0)
      throw new Refusal('not-allowed', 'That result was discarded.');
    if (removed) requireNoMerge(this.tasks);
    if (fate?.kind !== 'applied') return worktree;
    const snapshots = await workIn(this.ports, worktree);
    const work = snapshots
      ? await changesIn(this.ports, snapshots)
      : await changesOf(this.ports, task, worktree);
    if (made && snapshots && (await hasLeftFolder(this.ports, work)))
      return worktreeKeeper.restore(task.id, worktree, made, snapshots.result);
    return { ...worktree, earlier: [...earlier, { work, applied: fate.changes ?? [] }] };
  }

  private async placeOf(
    task: Task,
    worktree: Worktree | undefined,
    draft: CommentDraft,
  ): Promise<Place> {
    const { path, side = 'after', lines } = draft;
    const version = draft.version ?? (await this.versionOf(task, worktree, { path, side }));
    const all = (await textOf(this.ports.snapshots, version)).split(/\r?\n/);
    const [first, last] = lines;
    // An editor shows a line after the last line break, and offers to comment on that too.
    const written = all.length - (all.at(-1) === '' ? 1 : 0);
    if (!(first >= 1 && first <= last && last <= all.length))
      throw new Refusal(
        'invalid',
        `${path} has ${count(written, 'line')}, so no comment was made.`,
      );
    const quoted = all.slice(first - 1, Math.min(last, first - 1 + limits.commentedLines));
    return {
      path,
      side,
      version,
      lines,
      code: quoted.map((line) => line.slice(0, 500)).join('\n'),
    };
  }

  private async versionOf(
    task: Task,
    worktree: Worktree | undefined,
    { path, side }: Pick<Place, 'path' | 'side'>,
  ): Promise<string> {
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
