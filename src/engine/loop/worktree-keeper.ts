import { difference, uniqBy } from 'lodash-es';
import { messageOf, WriteFailed } from '../base/errors';
import { limits } from '../base/limits';
import { exitText } from '../evidence/runs';
import type { CommandRun, Ports, Start, Work } from '../model/ports';
import type { AgentCommit } from '../model/result';
import type { Making, Task, Uncommitted, Worktree } from '../model/task';
import { applicable, isOffered, isUnmeasured } from '../model/worktrees';
import { startCommitOf } from '../rules/drafts';
import { worktreeFailed } from '../rules/observations';
import { filesLaid, workCarried } from '../rules/update';
import type { Recorder } from './recorder';
import { changesOf, firstResult } from './results';
import type { TaskStore } from './store';

/** What a worktree is made from. */
interface Source extends Start {
  /** The user's own work among those files. */
  uncommitted?: Uncommitted;
  /** For a follow-up, the earlier task's worktree with its result. */
  follows?: { task: string; worktree: Worktree; made: Making; result: string };
}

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
    const { worktrees, settings, clock } = this.ports;
    const { id, directory, carrying } = worktree;
    try {
      const source = await this.sourceOf(this.tasks.get(taskId), worktree);
      const { files, commit, follows, uncommitted } = source;
      const { copy } = settings.worktreeSetUp();
      if (carrying && files) await worktrees.reset(id, { files, commit });
      const start = carrying && files ? files : await worktrees.create(id, source, copy);
      await setUp(this.ports, { task: taskId, directory, signal });
      const base = (await worktrees.snapshot(id)) ?? start;
      if (!worktree.step) await this.recorder.noteFirstSnapshot(this.tasks.get(taskId));
      const made = {
        start,
        base,
        commit,
        at: carrying?.made.at ?? clock.now(),
        ...inherited(follows),
      };
      const commits = worktree.commits ?? follows?.worktree.commits;
      this.tasks.commit(taskId, (tx) => {
        if (uncommitted) tx.emit({ type: 'uncommitted-found', uncommitted });
        filesLaid(tx, { ...worktree, commits }, made);
      });
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      if (!signal.aborted)
        this.tasks.commit(taskId, (tx) => worktreeFailed(tx, worktree, messageOf(error)));
    } finally {
      this.sources.delete(taskId);
    }
  }

  /** Merges the task's work onto the newer files. It can be done twice. */
  async carry(taskId: string, worktree: Worktree): Promise<void> {
    const { worktrees, snapshots } = this.ports;
    const { carrying, made, directory, step } = worktree;
    if (!carrying || !made) return;
    const work = stillToMerge(this.tasks, carrying.made, carrying.result);
    const merge = await worktrees.merge(work, made.base);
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
    const worktree = await this.withCommits(await this.withoutUpdate(found));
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

  /** An update that was stopped on its way leaves the worktree as it found it. */
  private async withoutUpdate(worktree: Worktree): Promise<Worktree> {
    const { id, carrying } = worktree;
    if (!carrying) return worktree;
    await this.ports.worktrees.reset(id, { files: carrying.result, commit: carrying.made.commit });
    return { ...worktree, made: carrying.made, carrying: undefined };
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
    const holdsWork = files || (wrote && (await worktrees.ignoredSince(id, made.at)).length);
    return holdsWork ? { kind: 'kept', result, files } : { kind: 'unneeded' };
  }

  private sourceOf(task: Task, worktree: Worktree): Promise<Source> {
    if (task.rounds.length > 0) return this.usersFiles(task);
    const own = task.worktrees.find(({ made }) => made)?.made;
    if (own && !own.includes) return Promise.resolve({ files: own.start, commit: own.commit });
    const source = this.sources.get(task.id) ?? this.firstSource(task);
    if (worktree.step) this.sources.set(task.id, source);
    return source;
  }

  private async firstSource(task: Task): Promise<Source> {
    const { origin, setup } = task;
    const commit = startCommitOf(setup, this.ports.worktrees);
    if (commit) {
      const branch = setup.startFrom === 'head' ? task.uncommitted?.branch : setup.startFrom;
      return { commit, uncommitted: { commit, branch, paths: [] } };
    }
    const earlier =
      origin?.kind === 'follow-up' &&
      !setup.startFrom &&
      setup.workIn === 'worktree' &&
      this.tasks.find(origin.task);
    const worktree =
      earlier && applicable(earlier).find(({ id }) => id === (origin.worktree ?? id));
    if (!earlier || !worktree || !worktree.made || worktree.fate?.kind !== 'kept')
      return this.usersFiles(task);
    const { made } = worktree;
    const result =
      (await this.ports.worktrees.snapshot(worktree.id, made.base)) ?? worktree.fate.result;
    const follows = { task: earlier.id, worktree, made, result };
    return { files: result, commit: made.commit, uncommitted: earlier.uncommitted, follows };
  }

  private async usersFiles(task: Task): Promise<Source> {
    const { worktrees, checkout, directory } = this.ports;
    const files = await worktrees.snapshotOriginal();
    const now = task.rounds.length > 0 ? await checkout.uncommitted(directory) : task.uncommitted;
    // What the task itself has brought into the folder is not the user's.
    const applied = task.worktrees.flatMap(({ earlier = [] }) =>
      earlier.flatMap((each) => each.applied),
    );
    const own = difference(
      applied.map(({ path }) => path),
      task.uncommitted?.paths ?? [],
    );
    return {
      files,
      commit: now?.commit,
      uncommitted: now && { ...now, paths: difference(now.paths, own) },
    };
  }

  private record(taskId: string, worktree: Worktree): void {
    this.tasks.emit(taskId, { type: 'worktree-changed', worktree });
  }
}

/** A follow-up's result has the earlier work in it, so it counts from where that began. */
function inherited(follows: Source['follows']): Partial<Making> {
  if (!follows) return {};
  const { task, worktree, made, result } = follows;
  return { start: made.start, base: made.base, includes: { task, worktree: worktree.id, result } };
}

/** Once the user has taken the earlier work that a follow-up holds, only the rest is to be merged. */
export function stillToMerge(
  tasks: TaskStore,
  { start, base, includes }: Making,
  result: string,
): Work {
  const earlier = includes && tasks.find(includes.task);
  const fate = earlier?.worktrees.find(({ id }) => id === includes?.worktree)?.fate;
  const isTaken = includes && fate?.kind === 'applied' && !earlier?.undone;
  return isTaken
    ? { start: includes.result, base: includes.result, result }
    : { start, base, result };
}

/** Runs the user's command that makes a fresh checkout fit to work in. */
export async function setUp(
  { settings, runUserCommand }: Ports,
  where: Omit<CommandRun, 'timeoutMs'>,
): Promise<void> {
  const { command } = settings.worktreeSetUp();
  if (!command.trim()) return;
  if (!settings.trusted()) throw new Error('The set-up command runs only in a trusted workspace.');
  const run = await runUserCommand(command, { ...where, timeoutMs: settings.checkTimeoutMs() });
  if (run.exit === 0) return;
  throw new Error(
    `The worktree's set-up command \`${command}\` failed (${exitText(run)}). It is the setting taskwright.worktree.setUpCommand. ${run.output.slice(-1500)}`.trim(),
  );
}
