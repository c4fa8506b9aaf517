import { once } from 'lodash-es';
import { trialLabels } from '../../../evidence/checks';
import { installsPackages } from '../../../evidence/commands';
import { evidenceOf } from '../../../evidence/evidence';
import { preparesForOthers } from '../../../evidence/invocations/narrowing';
import { posixOf } from '../../../evidence/powershell';
import { mayBeCrowdedOut, trimmed } from '../../../evidence/runs';
import { checkersBehind } from '../../../evidence/scripts';
import type { Command, FolderState, Invocation, TrialFiles } from '../../../model/evidence';
import type { Evidence } from '../../../model/playbook';
import type { KeptRun, Ports } from '../../../model/ports';
import { usersChecks } from '../../../model/queries';
import { type Job, readerIn } from '../check-job';
import type { CheckRunner, CheckSite } from '../check-runner';
import type { Recorder } from '../recorder';
import { worktreeSetUpOf } from '../repository';
import type { Manner } from '../slots';
import type { TaskStore } from '../store';
import { TrialFolder, trialIds, type TrialWorktrees } from './trial-folder';
import { planTrials, type TrialPlan } from './trial-plan';

export type Site = CheckSite & { task: string };

export interface TrialParts {
  ports: Ports;
  tasks: TaskStore;
  runner: CheckRunner;
  recorder: Pick<Recorder, 'running'>;
  worktrees: TrialWorktrees;
}

/**
 * Whether the task may have changed what is installed in the user's own folder, from which a worktree
 * is copied. Ask after the copy is made. A set-up command installs the right dependencies again.
 */
export function taintsCopies(
  { ports, tasks, recorder }: TrialParts,
  id: string,
  directory: string,
): boolean {
  const task = tasks.get(id);
  if (directory !== ports.directory || worktreeSetUpOf(ports, task.setup).command.trim())
    return false;
  const evidence = evidenceOf(task, directory);
  return (
    evidence.changedBetween(0).some(({ altersDependencies }) => altersDependencies) ||
    [...evidence.commands, ...recorder.running(id, directory)].some(
      (run) => run.conversation && installsPackages(posixOf(run)),
    )
  );
}

/** Runs checks on other versions of a task's files, in worktrees that are made on need. The task's own files stay as they are. */
export class Trials {
  readonly plan = once(() => planTrials(this.parts.ports, this.evidence, this.state));
  private readonly folders = new Map<string, Promise<TrialFolder>>();

  /** `state` is of the working folder before its checks are run. */
  constructor(
    readonly parts: TrialParts,
    readonly site: Site,
    private readonly state: FolderState,
    readonly signal: AbortSignal,
  ) {}

  get evidence(): Evidence {
    return evidenceOf(this.parts.tasks.get(this.site.task), this.site.directory);
  }

  /** The user's earlier checks whose output a check may need, such as a build. */
  preparationsFor(check: string): Invocation[] {
    const checks = usersChecks(this.evidence.task);
    const read = readerIn(this.parts.ports, this.site.directory);
    return checks
      .slice(0, checks.indexOf(check))
      .filter((command) => preparesForOthers(command, read))
      .map((command) => ({ command }));
  }

  /** A check as the user wrote it, or else its `rest`. */
  wholeJob(command: string, rest?: Job['rest']): Job {
    return { command, rest, invocations: [...this.preparationsFor(command), { command }] };
  }

  /** The engine's own runs of a job on these same files so far, oldest first. */
  async earlier(files: TrialFiles, job: Job): Promise<Command[]> {
    const snapshot = await (await this.plan()).snapshotOf(files);
    return this.evidence.trials.filter(
      (run) =>
        !run.conversation &&
        run.trial?.files === files &&
        run.snapshots?.before === snapshot &&
        run.command === job.command &&
        !run.parts === !job.rest,
    );
  }

  /** Records the result that an earlier task has left for the starting files, if there is one that is `wanted`. */
  async reuse(
    job: Job,
    wanted: (run: KeptRun) => boolean = () => true,
  ): Promise<Command | undefined> {
    const { directory } = this.site;
    const snapshot = await (await this.plan()).snapshotOf('starting');
    const kept = this.parts.runner.kept(job, { directory, snapshot });
    const apart = this.parts.ports.worktrees.folderOf(this.idOf('starting'));
    return kept && wanted(kept)
      ? this.record('starting', job, kept, { directory: apart, reused: true })
      : undefined;
  }

  /** Throws if no worktree can be made, or when the signal aborts. */
  async run(files: TrialFiles, job: Job, manner: Manner = 'shared'): Promise<Command> {
    const { runner } = this.parts;
    const { signal } = this;
    const plan = await this.plan();
    const { directory } = await this.lay(plan, files);
    const isTainted = taintsCopies(this.parts, this.site.task, this.site.directory);
    const site = { ...this.site, directory };
    const trial = `${job.command} (${trialLabels[files]})`;
    for (const each of job.rest ? (job.invocations?.slice(0, -1) ?? []) : [])
      await runner.runApart(each, site, { signal, manner, trial });
    const run = await runner.runApart(job, site, { signal, manner, trial });
    signal.throwIfAborted();
    if (files === 'starting' && !isTainted)
      runner.keepForWorktrees(job, { directory, snapshot: await plan.snapshotOf(files) }, run);
    return this.record(files, job, run, { directory, isTainted });
  }

  /** Like `run`, but a failure beside another check is run again alone. */
  async runToCount(files: TrialFiles, job: Job, manner?: Manner): Promise<Command> {
    const run = await this.run(files, job, manner);
    return mayBeCrowdedOut(run) ? this.run(files, job, 'alone') : run;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.folders.values());
    for (const id of this.folders.keys()) await this.parts.ports.worktrees.remove(id);
  }

  /** The starting files must not get what the task has installed, or a failure from an upgrade would look old. */
  private async lay(plan: TrialPlan, files: TrialFiles): Promise<TrialFolder> {
    const { ports, worktrees } = this.parts;
    const isApart = files === 'starting' && plan.hasOwnSurroundings;
    const id = this.idOf(isApart ? 'starting' : 'own');
    const { task, directory: of } = this.site;
    const request = {
      id,
      task,
      of,
      files: plan.source,
      inherits: plan.hasOwnSurroundings && !isApart,
      signal: this.signal,
    };
    const making =
      this.folders.get(id) ?? TrialFolder.make(ports, worktrees, request, plan.versions[files]);
    this.folders.set(id, making);
    const folder = await making;
    await folder.lay(plan.versions[files]);
    return folder;
  }

  private idOf(kind: keyof typeof trialIds): string {
    const { task, directory } = this.evidence;
    return (
      (task.worktrees.find((each) => each.directory === directory) ?? task).id + trialIds[kind]
    );
  }

  private async record(
    files: TrialFiles,
    { command }: Job,
    run: KeptRun,
    { directory, reused, isTainted }: { directory: string; reused?: true; isTainted?: boolean },
  ): Promise<Command> {
    const { ports, tasks } = this.parts;
    const { task, step, directory: of } = this.site;
    const plan = await this.plan();
    const snapshot = await plan.snapshotOf(files);
    const doubts = { isTainted: isTainted || undefined, lacksEditsIn: plan.lacksEditsIn };
    const ran: Command = {
      ...trimmed(run, tasks.get(task).commands),
      ...{ command, directory, step, reused, call: ports.newId(), folder: directory, changes: [] },
      startedAt: ports.clock.now() - (reused ? 0 : run.durationMs),
      durationMs: run.durationMs,
      snapshots: { before: snapshot, after: snapshot },
      programs: checkersBehind(command, ports.readFile(of, 'package.json')),
      trial: { files, of, key: plan.key, ...(files === 'starting' && doubts) },
    };
    tasks.emit(task, { type: 'command-ran', command: ran });
    return tasks.get(task).commands.at(-1) ?? ran;
  }
}
