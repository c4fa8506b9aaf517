import { cloneDeepWith, uniq } from 'lodash-es';
import { messageOf } from '../../base/errors';
import { Queues } from '../../base/queues';
import { netChanges } from '../../evidence/changes';
import { mayChangeThings } from '../../evidence/commands';
import { evidenceOf, nameIn } from '../../evidence/evidence';
import { posixOf } from '../../evidence/powershell';
import { newLinesIn, verdictOf } from '../../evidence/runs';
import type { KeptRun, Ports, UserCommandOutcome } from '../../model/ports';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
import type { LiveWork } from './live';
import type { Recorder } from './recorder';
import { requireTrust } from './repository';
import type { Slots } from './slots';
import type { TaskStore } from './store';

/** Where a check is run, and for which task and step, if for any. */
export interface CheckSite {
  directory: string;
  task?: string;
  step?: string;
}

export interface RanCheck {
  command: string;
  outcome: UserCommandOutcome;
}

/** Told of a check's outcome, it returns the snapshots of the files for which that outcome holds. */
type Witness = (outcome: UserCommandOutcome) => Promise<string[]>;

/** Stands for a worktree's path in what is kept of a run. */
const anyWorktree = '<worktree>';

/** The one way to run a check of the user's. Each outcome is kept for the next task on the same files. */
export class CheckRunner {
  /** By folder. Two suites in one folder would get in each other's way, and one's result may serve both. */
  private readonly queues = new Queues();
  private readonly lifetime = new AbortController();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: { recorder: Recorder; live: LiveWork; slots: Slots },
  ) {}

  close(): void {
    this.lifetime.abort();
  }

  inTurn<T>(directory: string, work: () => Promise<T>): Promise<T> {
    return this.queues.inTurn(directory, work);
  }

  /** Runs checks for no task. An abort ends the wait at once, even for a turn behind a task's check. */
  async runAll(
    commands: string[],
    directory: string,
    signal: AbortSignal,
    onStart?: (command: string, index: number) => void,
  ): Promise<RanCheck[]> {
    const cancelled = new Promise<UserCommandOutcome>((resolve) =>
      signal.addEventListener('abort', () => resolve({ exit: 'interrupted', output: '' })),
    );
    const ran: RanCheck[] = [];
    for (const [index, command] of commands.entries()) {
      if (signal.aborted) break;
      onStart?.(command, index);
      const ended = this.inTurn(directory, () =>
        signal.aborted ? cancelled : this.run(command, { directory }, signal),
      );
      ran.push({ command, outcome: await Promise.race([ended, cancelled]) });
    }
    return ran;
  }

  /** The caller must have the folder's turn. A run for a task becomes part of that task's evidence. */
  run(command: string, site: CheckSite, signal: AbortSignal): Promise<UserCommandOutcome> {
    const wanted = AbortSignal.any([signal, this.lifetime.signal]);
    return this.parts.slots.use({ task: site.task, signal: wanted }, () =>
      this.runNow(command, site, wanted),
    );
  }

  /** The outcome of an earlier run on the same files, here or in a worktree that is as good as this one. */
  kept(directory: string, command: string, snapshot: string): KeptRun | undefined {
    const { checkStore } = this.ports;
    const own = checkStore.result([directory, command, snapshot]);
    if (own || directory === this.ports.directory) return own;
    const shared = checkStore.result([anyWorktree, command, snapshot]);
    return shared && withPath(shared, anyWorktree, directory);
  }

  private async runNow(
    command: string,
    site: CheckSite,
    signal: AbortSignal,
  ): Promise<UserCommandOutcome> {
    const { settings, runUserCommand, clock } = this.ports;
    const { directory, task, step } = site;
    requireTrust(this.ports);
    const witness = await (task ? this.record(command, { ...site, task }) : this.watch(directory));
    const startedAt = clock.now();
    const execute = (onOutput?: (output: string) => void): Promise<UserCommandOutcome> =>
      runUserCommand(command, {
        directory,
        timeoutMs: settings.checkTimeoutMs(),
        signal,
        isCheck: true,
        task,
        onOutput,
      });
    const outcome = await (task
      ? this.parts.live.duringCheck({ task, step, command }, execute)
      : execute());
    const run = { ...outcome, durationMs: clock.now() - startedAt };
    for (const snapshot of await witness(outcome)) {
      if (await this.holdsElsewhere(site, snapshot))
        this.keep([anyWorktree, command, snapshot], withPath(run, directory, anyWorktree));
      else this.keep([directory, command, snapshot], run);
    }
    return outcome;
  }

  private async watch(directory: string): Promise<Witness> {
    const before = await this.ports.trees.take(directory);
    return async () => ((await this.ports.trees.take(directory)) === before ? [before] : []);
  }

  private async record(command: string, site: CheckSite & { task: string }): Promise<Witness> {
    const action = {
      kind: 'command',
      call: this.ports.newId(),
      command,
      folder: site.directory,
    } as const;
    await this.parts.recorder.started(site, action);
    return async ({ whole, ...outcome }) => {
      const before = this.outputOfBaseline(this.tasks.get(site.task), site.directory, command);
      const newLines = whole && before ? newLinesIn(whole, before) : undefined;
      await this.parts.recorder.ended(site, { ...action, ...outcome, newLines });
      const { snapshots, meanwhile, changes } =
        this.tasks.get(site.task).commands.findLast(({ call }) => call === action.call) ?? {};
      const isDisturbed = meanwhile || changes?.some(({ from }) => from !== null);
      return snapshots && !isDisturbed ? uniq([snapshots.before, snapshots.after]) : [];
    };
  }

  private outputOfBaseline(task: Task, directory: string, command: string): string | undefined {
    const baseline = evidenceOf(task, directory).baselineOf(nameIn(directory, command));
    return baseline?.snapshots && this.kept(directory, command, baseline.snapshots.before)?.whole;
  }

  /** One worktree is as good as another, unless an agent may have changed its ignored files, as by an install. */
  private async holdsElsewhere({ directory, task }: CheckSite, snapshot: string): Promise<boolean> {
    if (directory === this.ports.directory) return false;
    if (!task) return true;
    const { commands, edits } = this.tasks.get(task);
    if (commands.some((run) => run.conversation && mayChangeThings(posixOf(run)))) return false;
    const written = netChanges(edits).filter(({ path, to }) => to && !path.startsWith('../'));
    const seen = await this.ports.trees.versionsIn(snapshot, pathsOf(written));
    return written.every(({ path }) => seen.get(path));
  }

  /** A check that could not run, or was cut short, says nothing about the files. */
  private keep(key: string[], run: KeptRun): void {
    if (typeof run.exit !== 'number' || verdictOf(run) === 'missing') return;
    try {
      this.ports.checkStore.keep(key, run);
    } catch (error) {
      this.ports.log.warn(`Could not keep a check's result: ${messageOf(error)}`);
    }
  }
}

function withPath(run: KeptRun, from: string, to: string): KeptRun {
  const moved = (value: unknown): unknown =>
    typeof value === 'string' ? value.replaceAll(from, () => to) : undefined;
  return cloneDeepWith(run, moved) as KeptRun;
}
