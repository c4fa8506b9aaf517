import path from 'node:path';
import pLimit from 'p-limit';
import type { ApplyPreview } from '../api/views';
import { messageOf, Refusal, WriteFailed } from '../base/errors';
import { limits } from '../base/limits';
import { listed } from '../base/prose';
import { exitText } from '../evidence/runs';
import type { CommandRun, Merge, Ports } from '../model/ports';
import type { Task, Worktree } from '../model/task';
import { isOffered, unapplied } from '../model/worktrees';
import { writerIn } from '../rules/dispatch';
import { worktreeFailed } from '../rules/observations';
import type { Recorder } from './recorder';
import type { TaskStore } from './store';

/** Makes worktrees, settles their fate when their task is over, and applies them. */
export class WorktreeKeeper {
  /** By task, while its worktrees are being made, so that they all start from the same files. */
  private readonly starts = new Map<string, Promise<string>>();
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  async make(taskId: string, worktree: Worktree, signal: AbortSignal): Promise<void> {
    const { worktrees, settings, clock } = this.ports;
    try {
      const start = await this.startOf(this.tasks.get(taskId));
      const { copy, command } = settings.worktreeSetUp();
      await worktrees.create(worktree.id, start, copy);
      if (command.trim())
        await this.setUp(command, { task: taskId, directory: worktree.directory, signal });
      const base = (await worktrees.snapshot(worktree.id)) ?? start;
      if (!worktree.step) await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
      this.record(taskId, { ...worktree, made: { start, base, at: clock.now() } });
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (!signal.aborted)
        this.tasks.commit(taskId, (tx) => worktreeFailed(tx, worktree, messageOf(error)));
    } finally {
      this.starts.delete(taskId);
    }
  }

  /** Removes a worktree, unless it holds work that the user has not decided on. */
  async tidy(taskId: string, id: string): Promise<void> {
    const worktree = this.tasks.get(taskId).worktrees.find((each) => each.id === id);
    if (!worktree) return;
    const fate = worktree.fate ?? (await this.fateOf(this.tasks.get(taskId), worktree));
    if (!worktree.fate) this.record(taskId, { ...worktree, fate });
    if (fate.kind === 'kept') return;
    await this.release(worktree);
    await this.ports.worktrees.remove(id).catch((error: unknown) => {
      this.ports.report(`${worktree.directory} could not be removed. ${messageOf(error)}`);
    });
    this.record(taskId, { ...worktree, fate, removed: true });
  }

  async patchOf({ id, made }: Worktree): Promise<string> {
    const { worktrees } = this.ports;
    const now = await worktrees.snapshot(id, made?.base);
    const patch = made && now ? await worktrees.patch(made.base, now) : '';
    const rest = patch.length - limits.patchCharacters;
    return rest > 0 ? `${patch.slice(0, -rest)}\n[${rest} more characters are not shown]` : patch;
  }

  /** Changes nothing, and refuses as `apply` would. */
  async preview(taskId: string, id: string): Promise<ApplyPreview> {
    const { worktrees, snapshots } = this.ports;
    const { worktree, merge, edited } = await this.merge(taskId, id);
    return {
      files: (await snapshots.diff(merge.current, merge.merged)).length,
      folderMoved: merge.current !== worktree.made?.start,
      worktreeMoved: edited,
      ignored: await worktrees.ignoredSince(id, worktree.made?.at ?? 0),
    };
  }

  /** One at a time, since each merges with what the last one wrote. */
  apply(taskId: string, id: string): Promise<void> {
    return this.inTurn(async () => {
      const { worktree, merge } = await this.merge(taskId, id);
      const changes = await this.ports.worktrees.write(merge);
      for (const change of changes)
        this.recorder.userWrote(path.join(this.ports.directory, change.path));
      this.record(taskId, { ...worktree, fate: { kind: 'applied', changes } });
    });
  }

  discard(taskId: string, id: string): void {
    this.record(taskId, { ...this.kept(taskId, id), fate: { kind: 'discarded' } });
  }

  private async merge(
    taskId: string,
    id: string,
  ): Promise<{ worktree: Worktree; merge: Merge; edited: boolean }> {
    const { worktrees, directory } = this.ports;
    const worktree = this.kept(taskId, id);
    const writer = writerIn(this.tasks.live(), directory);
    if (writer)
      throw new Refusal(
        'not-allowed',
        `Nothing was applied: "${writer.title}" is writing in your folder. Wait, or pause it.`,
      );
    const base = worktree.made?.base ?? '';
    const recorded = worktree.fate?.kind === 'kept' ? worktree.fate.result : '';
    const result = (await worktrees.snapshot(id, base)) ?? recorded;
    const merge = await worktrees.merge(base, result);
    if (merge.conflicts.length) {
      throw new Refusal(
        'merge-conflict',
        `Nothing was applied. Your folder and the worktree conflict in: ${listed(merge.conflicts, 30)}. Settle those in either place and apply again. The worktree is at ${worktree.directory}`,
      );
    }
    return { worktree, merge, edited: result !== recorded };
  }

  private async release({ directory, made }: Worktree): Promise<void> {
    const { runtime, log } = this.ports;
    try {
      if (made && runtime.isRunning()) await runtime.release(directory);
    } catch (error) {
      log.warn(`OpenCode did not let go of ${directory}: ${messageOf(error)}`);
    }
  }

  private kept(taskId: string, id: string): Worktree {
    const worktree = unapplied(this.tasks.get(taskId)).find((each) => each.id === id);
    if (!worktree)
      throw new Refusal('not-allowed', 'That worktree has no changes waiting to be applied.');
    return worktree;
  }

  private async fateOf(
    { steps }: Task,
    worktree: Worktree,
  ): Promise<NonNullable<Worktree['fate']>> {
    const { worktrees, snapshots } = this.ports;
    const { id, made } = worktree;
    const result = isOffered(worktree) && (await worktrees.snapshot(id, made?.base));
    if (!made || !result) return { kind: 'unneeded' };
    const files = (await snapshots.diff(made.base, result)).length;
    // What a writing step made may be all in ignored files. Those of a reader are only caches.
    const wrote = steps.some(({ writes, startedAt }) => writes && startedAt !== undefined);
    const holdsWork = files || (wrote && (await worktrees.ignoredSince(id, made.at)).length);
    return holdsWork ? { kind: 'kept', result, files } : { kind: 'unneeded' };
  }

  private startOf({ id, worktrees }: Task): Promise<string> {
    const known = worktrees.find(({ made }) => made)?.made?.start;
    if (known) return Promise.resolve(known);
    const start = this.starts.get(id) ?? this.ports.worktrees.snapshotOriginal();
    this.starts.set(id, start);
    return start;
  }

  private async setUp(command: string, where: Omit<CommandRun, 'timeoutMs'>): Promise<void> {
    const { settings, runUserCommand } = this.ports;
    if (!settings.trusted())
      throw new Error('The set-up command runs only in a trusted workspace.');
    const run = await runUserCommand(command, { ...where, timeoutMs: settings.checkTimeoutMs() });
    if (run.exit === 0) return;
    throw new Error(
      `The worktree's set-up command \`${command}\` failed (${exitText(run)}). It is the setting taskwright.worktree.setUpCommand. ${run.output.slice(-1500)}`.trim(),
    );
  }

  private record(taskId: string, worktree: Worktree): void {
    this.tasks.emit(taskId, { type: 'worktree-changed', worktree });
  }
}
