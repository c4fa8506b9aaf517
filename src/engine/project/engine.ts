import { second, sleep } from '../base/clock';
import { messageOf, WriteFailed } from '../base/errors';
import type { Cancel } from '../base/signal';
import type { Ports } from '../model/ports';
import { coordinatorOf } from '../model/queries';
import type { Notice } from '../model/runtime';
import { Results } from '../results/effects/results';
import type { Stores } from '../schedules/effects/run-launcher';
import { Scheduler } from '../schedules/effects/scheduler';
import type { TaskActions } from '../tasks/loop/actions';
import { CheckRunner } from '../tasks/loop/check-runner';
import { Checker } from '../tasks/loop/checker';
import { Driver } from '../tasks/loop/driver';
import { Halter } from '../tasks/loop/halter';
import type { LiveWork } from '../tasks/loop/live';
import { Observer } from '../tasks/loop/observer';
import { Outbox } from '../tasks/loop/outbox';
import { PartsFinder } from '../tasks/loop/proof/parts-finder';
import { Pruner } from '../tasks/loop/pruner';
import { Pulse } from '../tasks/loop/pulse';
import { Recorder } from '../tasks/loop/recorder';
import { Slots } from '../tasks/loop/slots';
import type { TaskStore } from '../tasks/loop/store';
import { Sweeper } from '../tasks/loop/sweeper';
import type { TaskLoop } from '../tasks/loop/task-loop';
import { ToolHost } from '../tasks/loop/tool-host';
import { runnerLost, serverLost } from '../tasks/rules/observations';
import type { Rule } from '../tasks/rules/transaction';

/** The moving parts of a project. */
export class Engine implements TaskLoop {
  readonly recorder: Recorder;
  readonly observer: Observer;
  readonly outbox: Outbox;
  readonly halter: Halter;
  readonly results: Results;
  readonly pruner: Pruner;
  readonly checks: CheckRunner;
  readonly slots: Slots;
  readonly driver: Driver;
  readonly scheduler: Scheduler;
  private readonly sweeper: Sweeper;
  private readonly pulse: Pulse;
  private readonly partsFinder: PartsFinder;
  private readonly tasks: TaskStore;
  /** Resolves once the record has caught up with what happened while no engine ran. */
  recovered: Promise<void>;
  /** Resolves once the files and branches that a killed runner left half changed have been put right. */
  readonly putRight: Promise<unknown>;
  private readonly unsubscribe: Cancel;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    stores: Stores & { actions: TaskActions },
    live: LiveWork,
  ) {
    const tasks = (this.tasks = stores.tasks);
    this.slots = new Slots(ports, tasks);
    this.recorder = new Recorder(ports, tasks, this.slots);
    this.observer = new Observer(ports, tasks, this.recorder, live);
    this.pulse = new Pulse(ports.clock, tasks);
    this.pulse.beaten.on(() => this.observer.silence.beat());
    tasks.wokeAt = () => this.pulse.wokeAt;
    this.outbox = new Outbox(ports, tasks, this.observer, () => this.driver.isHeld);
    this.halter = new Halter(ports, tasks, this.observer, this.recorder);
    this.pruner = new Pruner(ports, tasks);
    this.checks = new CheckRunner(ports, tasks, {
      recorder: this.recorder,
      live,
      slots: this.slots,
    });
    this.results = new Results(ports, tasks, this, stores.actions);
    this.scheduler = new Scheduler(ports, stores, this);
    const { observer, outbox, halter, recorder, results } = this;
    const checker = new Checker(ports, tasks, { recorder, runner: this.checks, results });
    this.partsFinder = new PartsFinder({
      ports,
      tasks,
      runner: this.checks,
      recorder,
      worktrees: results,
      pruner: this.pruner,
    });
    const sweeper = (this.sweeper = new Sweeper(ports, tasks, recorder, observer));
    const parts = { observer, outbox, halter, recorder, checker, sweeper, results };
    this.driver = new Driver(ports, tasks, parts);
    ports.runtime.serve(new ToolHost(ports, tasks, parts, () => this.recovered));
    this.unsubscribe = ports.runtime.notices.on((notice) => {
      this.notice(notice).catch((error: unknown) => this.failed(error));
    });
    this.recovered = this.recordLoss(runnerLost).then(() => this.driver.begin());
    const interrupted = tasks
      .live()
      .filter(({ operation }) => operation && operation.kind !== 'push');
    const tried = interrupted.map(({ id }) => this.recovered.then(() => this.driver.tried(id)));
    // On a full disk the driver may not begin, and clients must still be able to read.
    this.putRight = Promise.all(
      tried.map((each) => Promise.race([each, sleep(ports.clock, 30 * second)])),
    );
    void Promise.all([this.recovered, ...tried]).then(() => {
      if (this.closed) return;
      this.scheduler.begin();
      results.watcher.begin();
    });
  }

  /** Resolves once every operation that this interrupts has been rolled back. */
  async close(): Promise<void> {
    this.closed = true;
    this.unsubscribe();
    this.scheduler.close();
    this.driver.close();
    this.checks.close();
    this.sweeper.close();
    this.pulse.close();
    this.pruner.close();
    this.observer.close();
    await Promise.all([this.results.close(), this.partsFinder.close()]);
  }

  private async notice(notice: Notice): Promise<void> {
    if (notice.kind === 'reconnected') return this.lookOverAll().then(() => this.lookForLost());
    if (notice.kind !== 'server-lost') return this.observer.notice(notice);
    // Until the loss is on record, its tasks look as if they could go on, on a new server.
    this.driver.hold();
    const recorded = this.recordLoss(serverLost);
    this.recovered = Promise.all([this.recovered, recorded]).then(() => this.driver.begin());
    await this.recovered;
    await this.recorder.abandon();
  }

  private recordLoss(loss: Rule): Promise<void> {
    return this.persist(() => {
      for (const { id } of this.tasks.live()) this.tasks.commit(id, loss);
    });
  }

  /** A task that cannot be read now is looked at again on the next tick. */
  private async lookOverAll(): Promise<void> {
    const looks = this.tasks.live().map(({ id }) => this.observer.lookOver(id));
    await Promise.all(looks.map((look) => look.catch((error: unknown) => this.failed(error))));
  }

  /** A new server may lack the conversations of a task that waits for Resume, as after an upgrade. */
  private async lookForLost(): Promise<void> {
    for (const { id } of this.tasks
      .summaries()
      .filter(({ actions }) => actions.includes('resume'))) {
      const coordinator = coordinatorOf(this.tasks.get(id));
      if (coordinator && !coordinator.gone && this.ports.runtime.isRunning())
        await this.observer.look({ task: id, ref: coordinator.ref });
    }
  }

  /** Keeps at work that must not be skipped, such as while the disk is full. */
  private async persist(work: () => Promise<void> | void): Promise<void> {
    while (!this.closed) {
      try {
        return await work();
      } catch (error) {
        this.failed(error);
        await sleep(this.ports.clock, 2 * second);
      }
    }
  }

  private failed(error: unknown): void {
    if (this.closed) return;
    if (error instanceof WriteFailed) this.ports.report(error);
    else this.ports.log.warn(messageOf(error));
  }
}
