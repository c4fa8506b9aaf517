import { messageOf, WriteFailed } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import type { Recorder } from '../../tasks/loop/recorder';
import type { TaskStore } from '../../tasks/loop/store';
import { worktreeFailed } from '../../tasks/rules/observations';
import { moveWorktree } from '../rules/applying';
import { followUpFilesWritten, startingFilesWritten } from '../rules/update';
import { isUpdating, type LeftOut, type Waiting, type Worktree } from '../state/worktree';
import { findWorktree } from '../state/worktrees';
import { passOnIgnored } from './lane-merger';
import { type Filled, type SetUp, SetUpFailed } from './set-up';
import {
  commitSourceOf,
  firstSourceOf,
  laneSourceOf,
  laterSourceOf,
  type Source,
} from './worktree-sources';

/** Gives worktrees their starting files. */
export class WorktreeMaker {
  /** By task, while its worktrees are being made, so that they all start from the same files. */
  private readonly sources = new Map<string, Promise<Source>>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: { recorder: Recorder; setUp: SetUp },
  ) {}

  /**
   * For an update the starting files are the user's, without the task's work. Where it can, this ends
   * before the ignored files are copied, so that a model plans and reads meanwhile.
   */
  async make(taskId: string, worktree: Worktree, signal: AbortSignal): Promise<void> {
    const { worktrees, clock } = this.ports;
    const { setUp } = this.parts;
    const { id } = worktree;
    try {
      const source = await this.sourceOf(this.tasks.get(taskId), worktree);
      const { commit, follows, uncommitted } = source;
      const { setup } = this.tasks.get(taskId);
      const copied = await this.fill(worktree, source);
      const filled: Filled = { id, files: copied, setup, signal, task: taskId };
      const isSetUp = await setUp.reuse(filled);
      const isCopying = (isSetUp && !follows && !isUpdating(worktree)) || undefined;
      const leftOut = isCopying
        ? undefined
        : await this.furnish(
            taskId,
            worktree,
            isSetUp ? setUp.copy(filled) : setUp.copyAndRun(filled),
          );
      const prepared = (await worktrees.snapshot(id)) ?? copied;
      const { includes, ignored } = isUpdating(worktree) ? worktree.state.carried.base : {};
      const base = { copied, prepared, commit, at: clock.now(), includes, ignored, leftOut };
      this.tasks.commit(taskId, (tx) => {
        const now = findWorktree(tx.task, id) ?? worktree;
        if (uncommitted) tx.emit({ type: 'uncommitted-found', uncommitted });
        if (follows) followUpFilesWritten(tx, now, base, follows);
        else startingFilesWritten(tx, now, base, { isCopying });
      });
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      const writes = error instanceof SetUpFailed ? error.writes : [];
      if (!signal.aborted)
        this.tasks.commit(taskId, (tx) => worktreeFailed(tx, worktree, messageOf(error), writes));
    } finally {
      this.sources.delete(taskId);
    }
  }

  /** A model is at work by now, so a copy that fails is reported, and the task goes on without it. */
  async finishCopying(taskId: string, id: string, signal: AbortSignal): Promise<void> {
    const task = this.tasks.get(taskId);
    const worktree = findWorktree(task, id);
    if (!worktree) return;
    // Copying sooner would delay the first request. A model's answer takes longer than the wait.
    await this.ports.runtime.firstRequestIn(worktree.directory);
    const copying = this.parts.setUp.copy({ id, setup: task.setup, signal });
    const leftOut = await this.furnish(taskId, worktree, copying).catch((error: unknown) => {
      if (error instanceof WriteFailed) throw error;
      return [{ path: '.', why: `the copy failed (${messageOf(error)})` }];
    });
    if (signal.aborted) return;
    this.tasks.commit(taskId, (tx) => {
      const now = findWorktree(tx.task, id);
      if (now?.state.kind === 'working')
        moveWorktree(tx, now, { kind: 'working', base: { ...now.state.base, leftOut } });
    });
  }

  /** Makes a removed worktree again, with the work that it had. The caller must record what this returns. */
  async restore(
    task: string,
    worktree: Worktree,
    { base, result, files }: Omit<Waiting, 'kind'>,
  ): Promise<Worktree> {
    const { worktrees, clock } = this.ports;
    const { id, omissions } = worktree;
    const { setup } = this.tasks.get(task);
    await worktrees.create(id, {
      files: result,
      commit: base.commit,
      included: omissions?.included,
    });
    const { signal } = new AbortController();
    await this.parts.setUp.complete({ id, files: result, setup, task, signal });
    return {
      ...worktree,
      state: { kind: 'waiting', base: { ...base, at: clock.now() }, result, files },
    };
  }

  /** Returns the snapshot of the files. An update keeps the ignored files, such as installed dependencies. */
  private async fill(worktree: Worktree, { files, commit, included }: Source): Promise<string> {
    const { worktrees } = this.ports;
    const { id } = worktree;
    if (isUpdating(worktree) && files) await worktrees.reset(id, { files, commit });
    else await worktrees.create(id, { files, commit, included });
    const snapshot = files ?? (await worktrees.snapshot(id));
    if (!snapshot) throw new Error('The worktree was removed while it was being made.');
    return snapshot;
  }

  /** Does what must follow the copying of ignored files. */
  private async furnish(
    taskId: string,
    { id, purpose }: Worktree,
    copying: Promise<LeftOut[]>,
  ): Promise<LeftOut[] | undefined> {
    const leftOut = await copying;
    const task = this.tasks.get(taskId);
    if (purpose.kind === 'task') await this.parts.recorder.noteFirstSnapshot(task);
    if (purpose.kind === 'lane') await passOnIgnored(this.ports, task, { lane: id, giver: 'task' });
    return leftOut.length > 0 ? leftOut : undefined;
  }

  private sourceOf(task: Task, worktree: Worktree): Promise<Source> {
    const { purpose } = worktree;
    const onto = isUpdating(worktree) && worktree.state.onto;
    if (onto) return Promise.resolve(commitSourceOf(task, onto));
    if (purpose.kind !== 'lane' && task.rounds.length > 0) return laterSourceOf(this.ports, task);
    if (purpose.kind === 'lane') return laneSourceOf(this.ports, task);
    const own = task.worktrees.find(({ state }) => state.base)?.state.base;
    if (own && !own.includes) return Promise.resolve({ files: own.copied, commit: own.commit });
    const source = this.sources.get(task.id) ?? firstSourceOf(this.ports, this.tasks, task);
    if (purpose.step) this.sources.set(task.id, source);
    return source;
  }
}
