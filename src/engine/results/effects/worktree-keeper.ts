import { uniqBy } from 'lodash-es';
import { messageOf, Unavailable, WriteFailed } from '../../base/errors';
import { limits } from '../../base/limits';
import { exitText } from '../../evidence/runs';
import type { CommandOutcome } from '../../model/evidence';
import type { CommandRun, Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Start } from '../../model/repository';
import type { Making, Setup, Task, Worktree } from '../../model/task';
import { unresolvedIn } from '../../tasks/loop/lost-work';
import type { Recorder } from '../../tasks/loop/recorder';
import { worktreeSetUpOf } from '../../tasks/loop/repository';
import type { TaskStore } from '../../tasks/loop/store';
import { worktreeFailed } from '../../tasks/rules/observations';
import { filesLaid, followUpLaid, workCarried } from '../rules/update';
import type { AgentCommit } from '../state/result';
import { isOffered, isUnmeasured } from '../state/worktrees';
import { changesOf, firstResult, ignoredWork, mergeWork } from './changes';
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
    const { id, directory, carrying } = worktree;
    try {
      const source = await this.sourceOf(this.tasks.get(taskId), worktree);
      const { commit, follows, uncommitted } = source;
      const { setup } = this.tasks.get(taskId);
      const start = await this.lay(worktree, source, setup);
      await setUp(this.ports, setup, { task: taskId, directory, signal });
      const base = (await worktrees.snapshot(id)) ?? start;
      if (!worktree.step) await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
      const { includes, ignored } = carrying?.made ?? {};
      const made = { start, base, commit, at: clock.now(), includes, ignored };
      this.tasks.commit(taskId, (tx) => {
        if (uncommitted) tx.emit({ type: 'uncommitted-found', uncommitted });
        if (follows) followUpLaid(tx, worktree, made, follows);
        else filesLaid(tx, worktree, made);
      });
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (!signal.aborted)
        this.tasks.commit(taskId, (tx) => worktreeFailed(tx, worktree, messageOf(error)));
    } finally {
      this.sources.delete(taskId);
    }
  }

  /** Makes a worktree that was removed again, with the work that it had. Nothing is on record until the caller says so. */
  async restore(task: string, worktree: Worktree, made: Making, files: string): Promise<Worktree> {
    const { worktrees, clock } = this.ports;
    const { setup } = this.tasks.get(task);
    await worktrees.create(
      worktree.id,
      { files, commit: made.commit },
      worktreeSetUpOf(this.ports, setup).copy,
    );
    await setUp(this.ports, setup, {
      task,
      directory: worktree.directory,
      signal: new AbortController().signal,
    });
    return { ...worktree, removed: undefined, made: { ...made, at: clock.now() } };
  }

  /** Merges the task's work onto the newer files. It can be done twice. */
  async carry(taskId: string, worktree: Worktree): Promise<void> {
    const { worktrees, snapshots } = this.ports;
    const { carrying, made, directory, step } = worktree;
    if (!carrying || !made) return;
    const merge = await mergeWork(this.ports, carrying.made, carrying.result, made.base);
    const isWork = ({ path }: { path: string }): boolean => !carrying.byproducts.includes(path);
    const changes = (await worktrees.changes(made.base, merge.merged)).filter(isWork);
    await snapshots.write(directory, changes);
    if (!step) await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
    this.tasks.commit(taskId, (tx) =>
      workCarried(tx, worktree, { changes, conflicts: merge.conflicts.filter(isWork) }),
    );
  }

  /** Removes a worktree, unless it holds work that the user has not decided on. */
  async tidy(taskId: string, id: string): Promise<void> {
    const found = this.tasks.get(taskId).worktrees.find((each) => each.id === id);
    if (!found) return;
    const worktree = await this.withCommits(
      await this.withoutUpdate(this.tasks.get(taskId), found),
    );
    const fate = worktree.fate ?? (await this.fateOf(this.tasks.get(taskId), worktree));
    this.record(taskId, { ...worktree, fate });
    if (fate.kind === 'kept') return;
    await this.release(worktree);
    await this.ports.worktrees.remove(id).catch((error: unknown) => {
      this.ports.report(`${worktree.directory} could not be removed. ${messageOf(error)}`);
    });
    this.record(taskId, { ...worktree, fate, removed: true });
  }

  async measure(taskId: string): Promise<void> {
    const task = this.tasks.get(taskId);
    const size = await changesOf(this.ports, task, firstResult(task))
      .then((changes) => this.ports.snapshots.sizeOf(changes))
      .catch((error: unknown) => {
        this.ports.log.warn(`A result could not be measured: ${messageOf(error)}`);
        return { added: 0, removed: 0 };
      });
    const now = this.tasks.find(taskId);
    if (now && isUnmeasured(now) && now.rounds.length === task.rounds.length)
      this.tasks.emit(taskId, { type: 'size-measured', size });
  }

  async patchOf({ id, made }: Worktree): Promise<string> {
    const { worktrees } = this.ports;
    const now = await worktrees.snapshot(id, made?.base);
    const patch = made && now ? await worktrees.patch(made.base, now) : '';
    const rest = patch.length - limits.patchCharacters;
    return rest > 0 ? `${patch.slice(0, -rest)}\n[${rest} more characters are not shown]` : patch;
  }

  /** With the agents' commits that are only in its own history so far. */
  async withCommits(worktree: Worktree): Promise<Worktree> {
    const { id, made, commits = [] } = worktree;
    const found: AgentCommit[] =
      made && isOffered(worktree) ? await this.ports.worktrees.commits(id, made.commit) : [];
    return found.length > 0
      ? { ...worktree, commits: uniqBy([...commits, ...found], 'id') }
      : worktree;
  }

  /** An update that was ended before its merge was made, or with markers left, leaves the worktree as it found it. */
  private async withoutUpdate(task: Task, worktree: Worktree): Promise<Worktree> {
    const round = task.rounds.at(-1);
    const isMarked =
      round?.kind === 'update' &&
      round.worktree === worktree.id &&
      unresolvedIn(this.ports, task).length > 0;
    const before = worktree.carrying ?? (isMarked && round.before);
    if (!before || worktree.fate) return worktree;
    await this.ports.worktrees.reset(worktree.id, {
      files: before.result,
      commit: before.made.commit,
    });
    return { ...worktree, made: before.made, carrying: undefined };
  }

  /** Returns the snapshot of what it laid. An update keeps the ignored files, such as installed dependencies. */
  private async lay(
    { id, carrying }: Worktree,
    { files, commit }: Source,
    setup: Setup,
  ): Promise<string> {
    const { worktrees } = this.ports;
    if (!carrying || !files)
      return worktrees.create(id, { files, commit }, worktreeSetUpOf(this.ports, setup).copy);
    await worktrees.reset(id, { files, commit });
    return files;
  }

  private async release({ directory, made }: Worktree): Promise<void> {
    const { runtime, log } = this.ports;
    try {
      if (made && runtime.isRunning()) await runtime.release(directory);
    } catch (error) {
      log.warn(`OpenCode did not let go of ${directory}: ${messageOf(error)}`);
    }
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
    const holdsWork = files || (wrote && (await ignoredWork(this.ports, id, made)).length);
    return holdsWork ? { kind: 'kept', result, files } : { kind: 'unneeded' };
  }

  private sourceOf(task: Task, worktree: Worktree): Promise<Source> {
    if (task.rounds.length > 0) return laterSourceOf(this.ports, task);
    const own = task.worktrees.find(({ made }) => made)?.made;
    if (own && !own.includes) return Promise.resolve({ files: own.start, commit: own.commit });
    const source = this.sources.get(task.id) ?? firstSourceOf(this.ports, this.tasks, task);
    if (worktree.step) this.sources.set(task.id, source);
    return source;
  }

  private record(taskId: string, worktree: Worktree): void {
    this.tasks.emit(taskId, { type: 'worktree-changed', worktree });
  }
}

/** Runs the user's checks in a checkout of their own, which is set up as a worktree is. */
export function checkApart(
  ports: Ports,
  setup: Setup,
  start: Start,
  signal: AbortSignal,
): Promise<{ command: string; outcome: CommandOutcome }[]> {
  const { branches, settings, runUserCommand } = ports;
  if (!settings.trusted())
    throw new Unavailable('untrusted', 'Checks run only in a trusted workspace.');
  return branches.toCheckIn(start, worktreeSetUpOf(ports, setup).copy, async (directory) => {
    await setUp(ports, setup, { directory, signal });
    const where = { directory, signal, pipefail: true, timeoutMs: settings.checkTimeoutMs() };
    const runs = [];
    for (const command of usersChecks({ setup }))
      if (!signal.aborted) runs.push({ command, outcome: await runUserCommand(command, where) });
    return runs;
  });
}

/** Runs the user's command that makes a fresh checkout fit to work in. */
async function setUp(
  ports: Ports,
  setup: Setup,
  where: Omit<CommandRun, 'timeoutMs'>,
): Promise<void> {
  const { settings, runUserCommand } = ports;
  const { command, source } = worktreeSetUpOf(ports, setup);
  if (!command.trim()) return;
  if (!settings.trusted()) throw new Error('The set-up command runs only in a trusted workspace.');
  const run = await runUserCommand(command, { ...where, timeoutMs: settings.checkTimeoutMs() });
  if (run.exit === 0) return;
  throw new Error(
    `The worktree's set-up command \`${command}\` failed (${exitText(run)}). It is ${source}. ${run.output.slice(-1500)}`.trim(),
  );
}
