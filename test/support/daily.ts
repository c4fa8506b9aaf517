import { World } from '../../dev/fake/world';
import { cast, finish, plan, report, shell, step } from '../../dev/model/moves';
import { minute } from '../../src/engine/base/clock';
import { runsOf } from '../../src/engine/schedules/state/schedule';

export const hour = 60 * minute;

/** A run whose one step plays `work`. */
export const runScript = (work: Parameters<typeof cast>[0][string], closing = {}) =>
  cast({ coordinator: [plan(step('a', { writes: false })), finish(closing)], a: work });
export const quick = runScript([report()]);
export const endless = runScript([shell('sleep 9999999')]);

const clockOf = (at: number) => new Date(at).toISOString().slice(11, 16);

/** A schedule for 09:00 UTC in a world whose clock begins at midnight on Tuesday, 2030-01-01. */
export class Daily {
  readonly id: string;
  readonly draft: object;

  constructor(
    more = {},
    readonly world = new World().open(),
  ) {
    world.server.script = quick;
    this.draft = { goal: 'Review the commits.', rule: { time: '9:00', zone: 'UTC' }, ...more };
    this.id = this.actions.create(this.draft).id;
  }

  get actions() {
    return this.world.project.scheduleActions;
  }

  get schedule() {
    return this.world.project.schedules.get(this.id);
  }

  get lastRun() {
    return this.world.task(runsOf(this.schedule).at(-1)!.task);
  }

  /** Such as "01-02 ready", "manual pending" or "01-03..01-05 missed 3". */
  get history() {
    return this.schedule.history.map((entry) => {
      if (entry.kind === 'passed') return `passed ${entry.times.count}`;
      if (entry.kind !== 'run' && entry.times)
        return `${clockOf(entry.times.first)}..${clockOf(entry.times.last)} ${entry.kind} ${entry.times.count}`;
      if (entry.kind === 'run' && entry.dueAt)
        return `${entry.move ? `${entry.move.from}..${entry.move.to}` : clockOf(entry.dueAt)} ${entry.result ?? (entry.setAside ? 'aside' : 'pending')}`;
      if (entry.kind === 'missed')
        return `${entry.from.slice(5)}..${entry.to.slice(5)} missed ${entry.days}`;
      const result = entry.kind === 'run' ? (entry.result ?? 'pending') : 'skipped';
      return `${entry.day?.slice(5) ?? 'manual'} ${result}`;
    });
  }

  /** Presses a control, and leaves time for a quick run. */
  async press(control: 'start' | 'pause' | 'stop' | 'runNow' | 'checkRun' | 'endRun' | 'delete') {
    await this.world.finish(this.actions[control](this.id));
    await this.world.clock.pass(5000);
    return this;
  }

  edit(more: object) {
    this.actions.edit(this.id, { ...this.draft, ...more }, { revision: this.schedule.revision });
  }

  /** Sets the clock to a time such as "01-02T09:00", and leaves time to notice and for a quick run. */
  async at(time: string) {
    const { clock } = this.world;
    clock.jump(Date.parse(`2030-${time}Z`) - clock.now());
    await clock.pass(minute + 5000);
  }
}
