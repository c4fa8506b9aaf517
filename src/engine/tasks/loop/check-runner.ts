import { cloneDeepWith, uniq } from 'lodash-es';
import { messageOf } from '../../base/errors';
import { Queues } from '../../base/queues';
import { mayBeCrowdedOut, verdictOf } from '../../evidence/runs';
import type { CommandOutcome } from '../../model/evidence';
import type { KeptRun, Ports } from '../../model/ports';
import type { SandboxTerms } from '../../model/sandbox';
import { type Job, runJob } from './check-job';
import { fenceFor } from './confinement';
import { mayHaveChangedIgnored } from './ignored-changes';
import type { LiveWork } from './live';
import type { Recorder } from './recorder';
import { requireTrust } from './repository';
import type { Manner, Slots, Turn } from './slots';
import type { TaskStore } from './store';

/** Where a check is run, and for which task and step, if for any. */
export interface CheckSite {
  directory: string;
  task?: string;
  step?: string;
  /** For a run that is no task's. */
  sandbox?: SandboxTerms;
}

export interface RanCheck {
  command: string;
  outcome: CommandOutcome;
}

export interface RunOptions {
  signal: AbortSignal;
  manner?: Manner;
  timeoutMs?: number;
  /** For a run in a worktree apart: what the user is shown while it runs. */
  trial?: string;
}

/** Told of a check's outcome, it returns the snapshots of the files for which that outcome holds. */
type Witness = (outcome: CommandOutcome) => Promise<string[]>;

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
    jobs: Job[],
    site: Pick<CheckSite, 'directory' | 'sandbox'>,
    signal: AbortSignal,
    onStart?: (command: string, index: number) => void,
  ): Promise<RanCheck[]> {
    const cancelled = new Promise<CommandOutcome>((resolve) =>
      signal.addEventListener('abort', () => resolve({ exit: 'interrupted', output: '' })),
    );
    const runToCount = async (job: Job): Promise<CommandOutcome> => {
      const outcome = await this.run(job, site, { signal });
      return mayBeCrowdedOut(outcome) ? this.run(job, site, { signal, manner: 'alone' }) : outcome;
    };
    const ran: RanCheck[] = [];
    for (const [index, job] of jobs.entries()) {
      if (signal.aborted) break;
      onStart?.(job.command, index);
      const ended = this.inTurn(site.directory, () =>
        signal.aborted ? cancelled : runToCount(job),
      );
      ran.push({ command: job.command, outcome: await Promise.race([ended, cancelled]) });
    }
    return ran;
  }

  /** The caller must have the folder's turn. A run for a task becomes part of that task's evidence. */
  run(job: Job, site: CheckSite, options: RunOptions): Promise<CommandOutcome> {
    return this.inSlot(site, options, async (turn) => {
      const { directory, task } = site;
      const witness = await (task
        ? this.record(job.command, { ...site, task })
        : this.watch(directory));
      const run = await this.execute(job, site, options, turn);
      for (const snapshot of await witness(run)) {
        const isOwn =
          directory === this.ports.directory ||
          (task !== undefined &&
            (await mayHaveChangedIgnored(this.ports, this.tasks.get(task), snapshot)));
        if (isOwn) this.keep([directory, ...keyOf(job, snapshot)], run);
        else this.keepForWorktrees(job, { directory, snapshot }, run);
      }
      return run;
    });
  }

  /** Runs a job in a worktree that nothing else uses. Nothing is recorded or kept. */
  runApart(job: Job, site: CheckSite, options: RunOptions): Promise<KeptRun> {
    return this.inSlot(site, options, (turn) => this.execute(job, site, options, turn));
  }

  /** The outcome of an earlier run on the same files, in this folder or in any worktree. */
  kept(
    job: Job,
    { directory, snapshot }: { directory: string; snapshot: string },
  ): KeptRun | undefined {
    const { checkStore } = this.ports;
    const shared = (): KeptRun | undefined => {
      const run = checkStore.result([anyWorktree, ...keyOf(job, snapshot)]);
      return run && withPath(run, anyWorktree, directory);
    };
    return checkStore.result([directory, ...keyOf(job, snapshot)]) ?? shared();
  }

  keepForWorktrees(
    job: Job,
    { directory, snapshot }: { directory: string; snapshot: string },
    run: KeptRun,
  ): void {
    this.keep([anyWorktree, ...keyOf(job, snapshot)], withPath(run, directory, anyWorktree));
  }

  private inSlot<T>(
    { task }: CheckSite,
    { signal, manner = 'shared' }: RunOptions,
    work: (turn: Turn) => Promise<T>,
  ): Promise<T> {
    const wanted = AbortSignal.any([signal, this.lifetime.signal]);
    return this.parts.slots.use({ task, signal: wanted, manner }, (turn) => {
      requireTrust(this.ports);
      return work(turn);
    });
  }

  private async execute(
    job: Job,
    { directory, task, step, sandbox }: CheckSite,
    options: RunOptions,
    turn: Turn,
  ): Promise<KeptRun> {
    const { settings, clock } = this.ports;
    const { trial, manner, timeoutMs = settings.checkTimeoutMs() } = options;
    const terms = task ? this.tasks.get(task).setup.sandbox : sandbox;
    const fence = await fenceFor(this.ports, terms, { workFolders: [directory] });
    const startedAt = clock.now();
    const start = (onOutput?: (output: string) => void): Promise<CommandOutcome> =>
      runJob(this.ports, job, {
        directory,
        fence,
        timeoutMs,
        signal: turn.signal,
        task,
        onOutput,
        isTrial: trial !== undefined,
      });
    const outcome = await (task
      ? this.parts.live.duringCheck({ task, step, command: trial ?? job.command }, start)
      : start());
    // A run that was given the machine to itself counts, even if a model has begun a command meanwhile.
    const wasCrowded = turn.wasCrowded && manner !== 'alone';
    return { ...outcome, ...(wasCrowded && { wasCrowded }), durationMs: clock.now() - startedAt };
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
    return async (outcome) => {
      await this.parts.recorder.ended(site, { ...action, ...outcome });
      const { snapshots, meanwhile, changes } =
        this.tasks.get(site.task).commands.findLast(({ call }) => call === action.call) ?? {};
      const isDisturbed = meanwhile || changes?.some(({ from }) => from !== null);
      return snapshots && !isDisturbed ? uniq([snapshots.before, snapshots.after]) : [];
    };
  }

  /** A check that could not run, was cut short, was refused a write or may have been crowded out says nothing about the files. */
  private keep(key: string[], run: KeptRun): void {
    if (typeof run.exit !== 'number' || verdictOf(run) === 'missing') return;
    if (mayBeCrowdedOut(run) || run.refusedWrites) return;
    try {
      this.ports.checkStore.keep(key, run);
    } catch (error) {
      this.ports.log.warn(`Could not keep a check's result: ${messageOf(error)}`);
    }
  }
}

/** The word tells these from the results of releases that read less of the output. */
function keyOf({ command, rest }: Job, snapshot: string): string[] {
  return [rest ? 'parts' : 'whole', command, snapshot];
}

function withPath(run: KeptRun, from: string, to: string): KeptRun {
  const moved = (value: unknown): unknown =>
    typeof value === 'string' ? value.replaceAll(from, () => to) : undefined;
  return cloneDeepWith(run, moved) as KeptRun;
}
