import fc from 'fast-check';
import { minute, second } from '../../src/engine/base/clock';
import { messageOf } from '../../src/engine/base/errors';
import { isOver } from '../../src/engine/model/queries';
import { isLive } from '../../src/engine/model/state';
import { allowedActions } from '../../src/engine/tasks/rules/allowed';
import { Dice } from '../dice';
import { World } from '../fake/world';
import { actions, attendTo, createTask } from './actions';
import { runSuite, suiteCommand, suites } from './checks';
import { invariants } from './invariants';
import { randomModel } from './model';
import { behindProvider, writeOutside } from './overnight';
import type { Sim, Watch } from './parts';
import { playbookFiles, runCommand } from './playbooks';
import { onTheHost } from './following';
import { operationMoves, resultMoves, typing } from './results';
import { createSchedule } from './schedules';

/** Everything else that is random, such as plans and delays, is drawn from `dice`. */
const scenarios = fc.record({
  dice: fc.noShrink(fc.integer()),
  withSchedule: fc.boolean(),
  moves: fc.array(
    fc.record({
      action: fc.constantFrom(
        ...actions.flatMap(({ name, weight }) => Array<string>(weight).fill(name)),
      ),
      waitMs: fc.constantFrom(0, 10, 40, 100, 200, 400, second, 6 * second),
    }),
    { minLength: 1, maxLength: 30, size: 'max' },
  ),
});

type Scenario = typeof scenarios extends fc.Arbitrary<infer Value> ? Value : never;

interface SeedOptions {
  /** Hears the seed's story, which `shrink` shortens. */
  trace?: (line: string) => void;
  shrink?: boolean;
  seen?: Set<string>;
  /** Sets the scene for a situation that chance seldom brings about. */
  prepare?: (world: World) => void;
}

/** Says what went wrong with a seed, if anything. */
export async function runSeed(
  seed: number,
  { trace, shrink = false, seen, prepare }: SeedOptions = {},
) {
  const simulate = (scenario: Scenario, listener?: SeedOptions['trace']) => {
    const simulation = new Simulation(scenario, listener, seen);
    prepare?.(simulation.world);
    return simulation.run();
  };
  const property = fc.asyncProperty(scenarios, (scenario) =>
    simulate(scenario, shrink ? undefined : trace),
  );
  const result = await fc.check(property, {
    seed,
    numRuns: 1,
    unbiased: true,
    endOnFailure: !shrink,
  });
  if (!result.counterexample) return undefined;
  if (shrink) await simulate(result.counterexample[0], trace).catch(() => {});
  return messageOf(result.errorInstance);
}

export class Simulation implements Sim {
  readonly world = new World();
  readonly suite: Sim['suite'];
  loss = 0;
  calm = false;
  readonly clicks = new Set<{ action: string; task: string }>();
  readonly typed = new Map<string, string>();
  private readonly watches: [name: string, watch: Watch][];
  private broken?: Error;
  private readonly dice: Dice;

  constructor(
    private readonly scenario: Scenario,
    private readonly trace?: (line: string) => void,
    readonly seen = new Set<string>(),
  ) {
    this.dice = new Dice(scenario.dice);
    const { world } = this;
    const { server, network } = world;
    this.suite = this.pick(suites);
    const quirks = {
      usesPort: this.chance(0.3),
      fickleFrom: this.pick([0, 1, ...Array<number>(8).fill(Infinity)]),
    };
    world.folders.outcomeOf = (command, files, isCrowded) =>
      command.startsWith(suiteCommand)
        ? runSuite(this, files, { ...quirks, isCrowded })
        : command === writeOutside
          ? { exit: 1, output: command.replace('save', 'refused:') }
          : runCommand(command, files);
    server.script = randomModel(this);
    server.latency = () => this.pick([1, 5, 20, 80]);
    server.repeatsCall = () => this.chance(this.loss);
    network.carry = () =>
      this.chance(this.loss) ? this.pick(['request-lost', 'reply-lost'] as const) : 'delivered';
    network.noticeDelays = () =>
      this.chance(this.loss) ? this.pick([[], [], [5, 900], [4000]]) : [server.latency()];
    world.fails = () => this.chance(this.loss / 2);
    world.settings.mostWorkers = () => 3;
    world.settings.mostTasks = () => 2;
    world.settings.providerSilenceMs = () => 40 * second;
    Object.assign(world.files, playbookFiles);

    this.watches = invariants.map(({ name, watch }) => [name, watch(this)]);
    // The invariants that read the model's requests must not see those that never reached it.
    server.script = behindProvider(this, server.script);
    world.logged.on((line) => this.note(() => `log: ${line}`));
    world.called.on((call) => {
      this.note(() => `call: ${Object.values(call).join(' ')}`);
      this.check((watch) => watch.onCall?.(call));
    });
    world.committed.on(({ task, events }) => {
      for (const event of events) {
        this.note(() => `${task.id}: ${JSON.stringify(event).slice(0, 220)}`);
        this.check((watch) => watch.onEvent?.(event, task));
      }
    });
  }

  async run() {
    this.world.open();
    if (this.scenario.withSchedule) createSchedule(this);
    for (const { action, waitMs } of this.scenario.moves) {
      // Faults find little in a project that is at rest.
      if (this.tasks().every(isOver)) {
        createTask(this, true);
        await this.pass(this.pick([0, 100, 300, 600]));
      }
      this.note(() => `ACTION ${action}`);
      if (this.world.isOpen) actions.find(({ name }) => name === action)?.run(this);
      await this.pass(waitMs);
      await this.reopen();
    }
    await this.settle();
    const canApply = this.tasks().some((task) => allowedActions(task).includes('apply'));
    if (canApply || this.chance(0.25)) await this.review();
  }

  click(action: string, task: string, work: () => unknown) {
    const click = { action, task };
    this.note(() => `click: ${action} ${task}`);
    this.clicks.add(click);
    void (async () => await work())()
      .catch((error: unknown) => {
        this.note(() => `refused: ${messageOf(error)}`);
        this.check((watch) => watch.onError?.(error));
      })
      .finally(() => this.clicks.delete(click));
  }

  tasks() {
    return this.world.project.tasks.summaries().map(({ id }) => this.world.task(id));
  }

  chance(probability: number) {
    return this.dice.chance(probability);
  }

  pick<T>(options: readonly T[]): T {
    return this.dice.pick(options);
  }

  /** Most results come too late for the scenario's moves, so they get moves and faults of their own. */
  private async review() {
    const { world } = this;
    for (let moves = 0; moves < 12; moves++) {
      const allowed = this.tasks().flatMap(allowedActions);
      const offered = operationMoves.filter((move) => allowed.includes(move.offered));
      if (this.chance(0.6)) typing.run(this);
      if (this.chance(0.3)) onTheHost.run(this);
      this.loss = this.pick([0, 0, 0.4]);
      if (this.chance(0.4))
        world.doom = { writesLeft: this.pick([0, 1, 2, 3]), share: this.pick([0, 0.5, 1]) };
      this.pick(offered.length > 0 && this.chance(0.85) ? offered : resultMoves).run(this);
      await this.pass(this.pick([0, 40, second, second]));
      world.doom = undefined;
      if (!world.isOpen && this.chance(0.5)) typing.run(this);
      await this.reopen();
      await this.pass(this.pick([0, second]));
    }
    await this.settle();
  }

  private async settle() {
    const { world } = this;
    this.note(() => 'FAULTS STOP');
    this.calm = true;
    this.loss = 0;
    world.doom = undefined;
    world.disk.full = false;
    world.folders.unsaved.clear();
    world.server.startFailure = undefined;
    for (const each of world.server.conversations.values()) each.stubborn = false;
    const unsettled = () =>
      this.tasks().filter(
        (task) => isLive(task) || ['paused', 'interrupted'].includes(task.phase.kind),
      );
    const hasPendingRun = () =>
      world.project.schedules
        .summaries()
        .some(({ phase, pending }) => phase === 'active' && pending);
    // A scheduler takes up to a minute to notice that the clock has moved.
    if (world.project.schedules.summaries().length) await this.pass(minute);
    const deadline = world.clock.now() + 60 * minute;
    while (
      unsettled().length ||
      hasPendingRun() ||
      world.server.busy().length ||
      this.clicks.size
    ) {
      if (world.clock.now() > deadline) {
        const rows = unsettled().map(({ id }) => world.project.tasks.summary(id));
        const left = {
          rows,
          schedules: world.project.schedules.summaries(),
          busy: world.server.busy().map(({ id }) => id),
          clicks: [...this.clicks],
        };
        throw new Error(`Every task settles once the faults stop: ${JSON.stringify(left)}`);
      }
      for (const task of this.tasks()) attendTo(this, task);
      await this.pass(10 * second);
    }
    this.check((watch) => watch.onSettled?.());
    if (this.broken) throw this.broken;
  }

  private async reopen() {
    if (this.world.isOpen) return;
    this.note(() => 'THE RUNNER IS DOWN');
    this.clicks.clear();
    await this.pass(this.pick([200, 2 * second, 30 * second]));
    this.world.open();
    this.check((watch) => watch.onOpen?.());
    await this.pass(0);
    await this.reopen();
  }

  private async pass(ms: number) {
    await this.world.clock.pass(ms, () => {
      if (this.world.isOpen) this.check((watch) => watch.afterStep?.());
      return this.broken !== undefined;
    });
    if (this.broken) throw this.broken;
  }

  /** Keeps the failure for later, because the engine would catch one that was thrown through it. */
  private check(ask: (watch: Watch) => void) {
    for (const [name, watch] of this.watches) {
      try {
        ask(watch);
      } catch (error) {
        this.broken ??= new Error(`${name}: ${messageOf(error)}`);
      }
    }
  }

  private note(line: () => string) {
    this.trace?.(`${new Date(this.world.clock.now()).toISOString().slice(5, 23)} ${line()}`);
  }
}
