import { uniqBy } from 'lodash-es';
import { messageOf, WriteFailed } from '../../base/errors';
import { limits } from '../../base/limits';
import type { Ports } from '../../model/ports';
import type { Setup, Task } from '../../model/task';
import { type Change, isStored, isStoredChange, pathsOf } from '../../model/trees';
import { unresolvedIn } from '../../tasks/loop/lost-work';
import type { Recorder } from '../../tasks/loop/recorder';
import { worktreeSetUpOf } from '../../tasks/loop/repository';
import type { TaskStore } from '../../tasks/loop/store';
import { worktreeFailed } from '../../tasks/rules/observations';
import { markRemoved, moveWorktree } from '../rules/applying';
import { followUpFilesWritten, startingFilesWritten, workRebased } from '../rules/update';
import {
  type Closed,
  isClosed,
  isOffered,
  isUpdating,
  type Waiting,
  type Worktree,
} from '../state/worktree';
import { findWorktree, isUnmeasured } from '../state/worktrees';
import { changesOf, firstResult, ignoredWork, mergeWork, workIn } from './changes';
import { setUp } from './set-up';
import { firstSourceOf, laterSourceOf, type Source } from './worktree-sources';

/** Makes worktrees, brings them up to date, and settles their fate when their task is over. */
export class WorktreeKeeper {
  /** By task, while its worktrees are being made, so that they all start from the same files. */
  private readonly sources = new Map<string, Promise<Source>>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** Gives a worktree its starting files. For an update those are the user's, without the task's work. */
  async make(taskId: string, worktree: Worktree, signal: AbortSignal): Promise<void> {
    const { worktrees, clock } = this.ports;
    const { id, directory } = worktree;
    try {
      const source = await this.sourceOf(this.tasks.get(taskId), worktree);
      const { commit, follows, uncommitted } = source;
      const { setup } = this.tasks.get(taskId);
      const copied = await this.fill(worktree, source, setup);
      await setUp(this.ports, setup, { task: taskId, directory, signal });
      const prepared = (await worktrees.snapshot(id)) ?? copied;
      await this.noteSnapshot(taskId, worktree);
      const { includes, ignored } = isUpdating(worktree) ? worktree.state.carried.base : {};
      const base = { copied, prepared, commit, at: clock.now(), includes, ignored };
      this.tasks.commit(taskId, (tx) => {
        if (uncommitted) tx.emit({ type: 'uncommitted-found', uncommitted });
        if (follows) followUpFilesWritten(tx, worktree, base, follows);
        else startingFilesWritten(tx, worktree, base);
      });
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (!signal.aborted)
        this.tasks.commit(taskId, (tx) => worktreeFailed(tx, worktree, messageOf(error)));
    } finally {
      this.sources.delete(taskId);
    }
  }

  /** Makes a removed worktree again, with the work that it had. The caller must record what this returns. */
  async restore(
    task: string,
    worktree: Worktree,
    { base, result, files }: Omit<Waiting, 'kind'>,
  ): Promise<Worktree> {
    const { worktrees, clock } = this.ports;
    const { id, directory } = worktree;
    const { setup } = this.tasks.get(task);
    await worktrees.create(
      id,
      { files: result, commit: base.commit },
      worktreeSetUpOf(this.ports, setup).copy,
    );
    await setUp(this.ports, setup, { task, directory, signal: new AbortController().signal });
    return {
      ...worktree,
      state: { kind: 'waiting', base: { ...base, at: clock.now() }, result, files },
    };
  }

  /** Merges the task's work onto the newer files. It is safe to repeat. */
  async rebase(taskId: string, worktree: Worktree): Promise<void> {
    if (!isUpdating(worktree)) return;
    const { trees } = this.ports;
    const {
      directory,
      state: { base, carried },
    } = worktree;
    const merge = await mergeWork(trees, carried.base, carried.result, base.prepared);
    const isWork = ({ path }: { path: string }): boolean => !carried.byproducts.includes(path);
    const changes = merge.changes.filter(isWork);
    trees.tidyUp(directory, pathsOf(changes));
    const now = await trees.current(directory, pathsOf(changes));
    const lacking = changes.map((change) => ({ ...change, from: now.get(change.path) ?? null }));
    await trees.write(
      directory,
      lacking.filter(isStoredChange).filter(({ from, to }) => from !== to),
    );
    await this.noteSnapshot(taskId, worktree);
    // The evidence compares with ordinary snapshots, which know a large file only by its fingerprint.
    const seen = await trees.versionsIn(await trees.take(directory), pathsOf(changes));
    const edits = changes.map((change): Change => {
      const version = seen.get(change.path) ?? null;
      return isStored(version) ? change : { ...change, to: version };
    });
    this.tasks.commit(taskId, (tx) =>
      workRebased(tx, worktree, { changes: edits, conflicts: merge.conflicts.filter(isWork) }),
    );
  }

  /** Removes a worktree, unless it holds work that the user has not decided on. */
  async tidy(taskId: string, id: string): Promise<void> {
    const task = this.tasks.get(taskId);
    const found = findWorktree(task, id);
    if (!found) return;
    const worktree = await this.withCommits(await this.revertUnfinishedUpdate(task, found));
    const state = isClosed(worktree) ? worktree.state : await this.stateAtEnd(task, worktree);
    if (worktree !== found || state !== found.state)
      this.tasks.commit(taskId, (tx) => moveWorktree(tx, worktree, state));
    if (state.kind === 'waiting') return;
    await this.release(worktree);
    await this.ports.worktrees.remove(id).catch((error: unknown) => {
      this.ports.report(`${worktree.directory} could not be removed. ${messageOf(error)}`);
    });
    this.tasks.commit(taskId, (tx) => markRemoved(tx, id));
  }

  async measure(taskId: string): Promise<void> {
    const task = this.tasks.get(taskId);
    const size = await changesOf(this.ports, task, firstResult(task))
      .then((changes) => this.ports.trees.sizeOf(changes))
      .catch((error: unknown) => {
        this.ports.log.warn(`A result could not be measured: ${messageOf(error)}`);
        return { added: 0, removed: 0 };
      });
    const now = this.tasks.find(taskId);
    if (now && isUnmeasured(now) && now.rounds.length === task.rounds.length)
      this.tasks.emit(taskId, { type: 'size-measured', size });
  }

  /** The work in a worktree, for a model to read. */
  async patchOf(worktree: Worktree): Promise<string> {
    const { trees } = this.ports;
    const work = await workIn(this.ports, worktree);
    const changes = work ? await trees.diff(work.prepared, work.result) : [];
    const patch = (await trees.patch(changes, { forReading: true })).bytes.toString();
    const rest = patch.length - limits.patchCharacters;
    return rest > 0 ? `${patch.slice(0, -rest)}\n[${rest} more characters are not shown]` : patch;
  }

  /** Adds the agents' commits that are only in the worktree's own history so far. */
  async withCommits(worktree: Worktree): Promise<Worktree> {
    const { id, state, commits } = worktree;
    const found =
      state.base && isOffered(worktree)
        ? await this.ports.worktrees.commits(id, state.base.commit)
        : [];
    return found.length > 0
      ? { ...worktree, commits: uniqBy([...commits, ...found], 'id') }
      : worktree;
  }

  /** An update that was ended before its merge was made, or with markers left, leaves the worktree as it found it. */
  private async revertUnfinishedUpdate(task: Task, worktree: Worktree): Promise<Worktree> {
    const round = task.rounds.at(-1);
    const isMarked =
      round?.kind === 'update' &&
      round.worktree === worktree.id &&
      worktree.state.kind === 'working' &&
      unresolvedIn(this.ports, task).length > 0;
    const before = isUpdating(worktree) ? worktree.state.carried : isMarked && round.before;
    if (!before) return worktree;
    const { base, result } = before;
    await this.ports.worktrees.reset(worktree.id, { files: result, commit: base.commit });
    return { ...worktree, state: { kind: 'working', base } };
  }

  /** Returns the snapshot of the files. An update keeps the ignored files, such as installed dependencies. */
  private async fill(worktree: Worktree, { files, commit }: Source, setup: Setup): Promise<string> {
    const { worktrees } = this.ports;
    const { id } = worktree;
    if (isUpdating(worktree) && files) await worktrees.reset(id, { files, commit });
    else await worktrees.create(id, { files, commit }, worktreeSetUpOf(this.ports, setup).copy);
    const snapshot = files ?? (await worktrees.snapshot(id));
    if (!snapshot) throw new Error('The worktree was removed while it was being made.');
    return snapshot;
  }

  private async noteSnapshot(taskId: string, { purpose }: Worktree): Promise<void> {
    if (purpose.kind === 'task') await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
  }

  private async release({ directory, state }: Worktree): Promise<void> {
    const { runtime, log } = this.ports;
    try {
      if (state.base && runtime.isRunning()) await runtime.release(directory);
    } catch (error) {
      log.warn(`OpenCode did not let go of ${directory}: ${messageOf(error)}`);
    }
  }

  private async stateAtEnd({ steps }: Task, worktree: Worktree): Promise<Waiting | Closed> {
    const { worktrees, trees } = this.ports;
    const {
      id,
      state: { base },
    } = worktree;
    const result = isOffered(worktree) && (await worktrees.snapshot(id, base?.prepared));
    if (!base || !result) return { kind: 'unneeded', base };
    const files = (await trees.diff(base.prepared, result)).length;
    // What a writing step made may be all in ignored files. Those of a reader are only caches.
    const wrote = steps.some(({ writes, startedAt }) => writes && startedAt !== undefined);
    const holdsWork = files || (wrote && (await ignoredWork(this.ports, id, base)).length);
    return holdsWork ? { kind: 'waiting', base, result, files } : { kind: 'unneeded', base };
  }

  private sourceOf(task: Task, { purpose }: Worktree): Promise<Source> {
    if (task.rounds.length > 0) return laterSourceOf(this.ports, task);
    const own = task.worktrees.find(({ state }) => state.base)?.state.base;
    if (own && !own.includes) return Promise.resolve({ files: own.copied, commit: own.commit });
    const source = this.sources.get(task.id) ?? firstSourceOf(this.ports, this.tasks, task);
    if (purpose.step) this.sources.set(task.id, source);
    return source;
  }
}
