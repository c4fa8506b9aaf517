import assert from 'node:assert/strict';
import { minute } from '../../src/engine/base/clock';
import type { ScheduleActions } from '../../src/engine/schedules/effects/actions';
import {
  allowedScheduleActions,
  type ScheduleAction,
} from '../../src/engine/schedules/rules/allowed';
import {
  type Entry,
  pendingRun,
  type Schedule,
  type Span,
} from '../../src/engine/schedules/state/schedule';
import type { Trigger } from '../../src/engine/schedules/state/trigger';
import type { Action, Invariant, Sim } from './parts';

const hour = 60 * minute;
const day = 24 * hour;

/** Zones with one offset all year, so that the invariants need no calendar but their own. */
const offsets: Record<string, number> = {
  UTC: 0,
  'Asia/Tokyo': 9 * hour,
  'Pacific/Honolulu': -10 * hour,
};

type Press = (actions: ScheduleActions, schedule: Schedule, sim: Sim) => unknown;

export const scheduleMoves: Action[] = [
  { name: 'create a schedule', weight: 1, run: createSchedule },
  button('start', 3, (actions, { id }) => actions.start(id)),
  button('pause', 2, (actions, { id }) => actions.pause(id)),
  button('stop', 1, (actions, { id }) => actions.stop(id)),
  button('run-now', 2, (actions, { id }) => actions.runNow(id)),
  button('check-run', 1, (actions, { id }) => actions.checkRun(id)),
  button('end-run', 2, (actions, { id }) => actions.endRun(id)),
  button('delete', 1, (actions, { id }) => actions.delete(id)),
  button('edit', 2, (actions, { id, revision, rule }, sim) =>
    actions.edit(id, draft(sim, rule.zone), { revision }),
  ),
  {
    name: 'sleep',
    weight: 7,
    run: (sim) => sim.world.clock.sleep(sim.pick([9 * hour, day, day, 4 * day]), 'overdue'),
  },
  {
    name: 'push commits',
    weight: 3,
    run(sim) {
      const { refs, clock } = sim.world;
      refs['refs/heads/main'] = `c${Number(refs['refs/heads/main'].slice(1)) + sim.pick([1, 3])}`;
      // The watcher looks twice before it believes that a burst is over.
      clock.sleep(2 * minute, 'overdue');
      clock.after(300, () => clock.sleep(6 * minute, 'overdue'));
    },
  },
  {
    name: 'set the clock',
    weight: 4,
    run: (sim) => sim.world.clock.jump(sim.pick([-2 * day, -day, -hour, hour, day])),
  },
  {
    name: 'keep OpenCode from starting for a while',
    weight: 1,
    run(sim) {
      const { server, clock } = sim.world;
      server.kill();
      server.startFailure = 'OpenCode could not start.';
      clock.after(sim.pick([500, 8000]), () => (server.startFailure = undefined));
    },
  },
];

export const scheduleInvariants: Invariant[] = [
  {
    name: 'Each occurrence runs at most once, and is claimed before it starts',
    watch({ world }) {
      const started = new Set<string>();
      return {
        onEvent(event, { id, origin, messages }) {
          if (event.type !== 'message-queued' || messages.length > 1) return;
          if (origin?.kind !== 'run') return;
          assert.equal(pendingRun(world.storedSchedule(origin.schedule)!)?.task, id);
          if (!origin.day) return;
          // Once a trigger of another kind has run, an edit back to a daily one gives that day a new time.
          if (origin.due) started.delete(`${origin.schedule} for ${origin.day}`);
          const key = `${origin.schedule} for ${origin.move?.to ?? origin.due?.at ?? origin.day}`;
          assert.ok(!started.has(key), key);
          started.add(key);
        },
      };
    },
  },
  {
    name: 'No time is in the history twice, and none is left out while a schedule is active',
    watch: ({ world }) => {
      const editedBy = editTimes(world);
      return {
        afterStep: editedBy,
        onSettled() {
          const edits = editedBy();
          for (const { id } of world.project.schedules.summaries()) {
            const schedule = world.storedSchedule(id)!;
            const { rule, since, startedAt = 0, phase, handled, history } = schedule;
            const grid = gridOf(rule);
            if (!grid) continue;
            const latest = (at: number) => at - modulo(at - grid.first, grid.step);
            const due = latest(world.clock.now() - minute);
            const isDayHandled =
              rule.kind === 'daily' &&
              handled &&
              !handled.timed &&
              handled.day >= dateOf(due + offsets[rule.zone]);
            if (phase === 'active' && due > since)
              assert.ok((handled?.at ?? 0) >= due || isDayHandled, id);
            // An edit counts from its own time, and what came before it is on another grid.
            const spans = history
              .flatMap((entry) => spanOf(entry, grid.first))
              .filter(({ first }) => first > (edits.get(id) ?? -Infinity));
            spans.forEach(({ first, last, count }, index) => {
              assert.ok(first > since && first === latest(first) && last === latest(last));
              assert.ok(first > (spans[index - 1]?.last ?? 0), 'in order');
              const whole = (last - first) / grid.step + 1;
              assert.ok(first > startedAt ? count === whole : count <= whole);
              const before = spans[index - 1]?.last;
              // The times at which the checks passed are counted, and not listed.
              if (before > startedAt && !schedule.options.onlyIfFailing)
                assert.equal(first, before + grid.step);
            });
          }
        },
      };
    },
  },
];

/** By schedule: a time after all that it recorded before its last edit, however the clock was set. */
function editTimes(world: Sim['world']) {
  const [revisions, times] = [new Map<string, number>(), new Map<string, number>()];
  let latest = 0;
  return () => {
    latest = Math.max(latest, world.clock.now());
    for (const { id } of world.project.schedules.summaries()) {
      const revision = world.storedSchedule(id)?.revision ?? 1;
      // A daily run is known only by its day.
      if (revision > (revisions.get(id) ?? 1)) times.set(id, latest + day);
      revisions.set(id, revision);
    }
    return times;
  };
}

/** The simulated rules with evenly spaced times, worked out without the engine's calendar. */
function gridOf(rule: Trigger) {
  const first = -(offsets[rule.zone] ?? 0);
  if (rule.kind === 'daily')
    return { first: first + Date.parse(`1970-01-01T${rule.time}Z`), step: day };
  if (rule.kind === 'interval') return { first, step: rule.minutes * minute };
  return rule.kind === 'cron' ? { first: first + 30 * minute, step: 8 * hour } : undefined;
}

function spanOf(entry: Entry, gridFirst: number): Span[] {
  const at = (date: string) => Date.parse(date) + gridFirst;
  if (entry.kind === 'passed') return [];
  if (entry.kind !== 'run' && entry.times) return [entry.times];
  if (entry.kind === 'missed')
    return [{ first: at(entry.from), last: at(entry.to), count: entry.days }];
  if (!entry.day) return [];
  const time = entry.kind === 'run' && entry.dueAt ? entry.dueAt : at(entry.day);
  return [{ first: time, last: time, count: 1 }];
}

export function createSchedule(sim: Sim) {
  const { scheduleActions } = sim.world.project;
  sim.click('create', '', () => {
    const { id } = scheduleActions.create(draft(sim, sim.pick(Object.keys(offsets))));
    return sim.chance(0.9) && scheduleActions.start(id);
  });
}

function draft(sim: Sim, zone: string) {
  const time = sim.pick(['00:01', '09:00', '23:30']);
  const date = dateOf(sim.world.clock.now() + 2 * day);
  const rule = sim.pick<object>([
    { time },
    { time },
    { time },
    { every: '6 hours' },
    { cron: '30 */8 * * *' },
    { dayOfMonth: 3, time },
    { date, time },
    { branch: 'main' },
  ]);
  const more = sim.pick([
    {},
    {},
    { checks: ['npm test'], options: { onlyIfFailing: true } },
    { workIn: 'worktree', options: { noWait: true } },
  ]);
  return { goal: 'Review the commits.', rule: { ...rule, zone }, ...more };
}

/** Pressed where it is offered, and otherwise anywhere, as from a menu that is out of date. */
function button(name: ScheduleAction, weight: number, press: Press): Action {
  return {
    name: `${name} on a schedule`,
    weight,
    run(sim) {
      const { schedules, scheduleActions: actions } = sim.world.project;
      const rows = schedules.summaries();
      const offered = rows.filter((each) => allowedScheduleActions(each).includes(name));
      const row = sim.pick(offered) ?? sim.pick(rows);
      if (!row) return;
      const work = () => press(actions, schedules.get(row.id), sim);
      // Starting a schedule is the user's Resume for the run that it holds.
      if (name === 'start') sim.click('resume', row.pending ?? '', work);
      else sim.click(name, row.id, work);
    },
  };
}

function dateOf(at: number) {
  return new Date(at).toISOString().slice(0, 10);
}

function modulo(value: number, step: number) {
  return ((value % step) + step) % step;
}
