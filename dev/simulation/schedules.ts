import assert from 'node:assert/strict';
import { minute } from '../../src/engine/base/clock';
import type { ScheduleActions } from '../../src/engine/loop/schedule-actions';
import { runsOf, type Schedule } from '../../src/engine/model/schedule';
import { allowedScheduleActions, type ScheduleAction } from '../../src/engine/rules/allowed';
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
    name: 'No day runs twice, and each is claimed before it starts',
    watch({ world }) {
      const started = new Set<string>();
      return {
        onEvent(event, { id, origin, messages }) {
          if (event.type !== 'message-queued' || messages.length > 1) return;
          if (origin?.kind !== 'run') return;
          const runs = runsOf(world.storedSchedule(origin.schedule)!);
          const pending = runs.filter(({ result }) => !result).map(({ task }) => task);
          assert.deepEqual(pending, [id]);
          if (!origin.day) return;
          const key = `${origin.schedule} on ${origin.day}`;
          assert.ok(!started.has(key), key);
          started.add(key);
        },
      };
    },
  },
  {
    name: 'Every due day is in the history, once',
    watch: ({ world }) => ({
      onSettled() {
        for (const { id } of world.project.schedules.summaries()) {
          const { history, phase, rule, createdAt, revision } = world.storedSchedule(id)!;
          const days = history.flatMap((entry) => {
            if (entry.kind !== 'missed') return entry.day ?? [];
            assert.equal(daysFrom(entry.from, entry.days).at(-1), entry.to);
            return daysFrom(entry.from, entry.days);
          });
          assert.deepEqual(days, daysFrom(days[0], days.length));

          const latestDue = (at: number) =>
            at + offsets[rule.zone] - Date.parse(`1970-01-01T${rule.time}Z`);
          const first = dateOf(latestDue(createdAt) + day);
          if (revision === 1 && days.length) assert.equal(days[0], first);
          const last = dateOf(latestDue(world.clock.now() - minute));
          if (phase === 'active' && last >= first) assert.ok((days.at(-1) ?? '') >= last, last);
        }
      },
    }),
  },
];

export function createSchedule(sim: Sim) {
  const { scheduleActions } = sim.world.project;
  sim.click('create', '', () => {
    const { id } = scheduleActions.create(draft(sim, sim.pick(Object.keys(offsets))));
    return sim.chance(0.9) && scheduleActions.start(id);
  });
}

function draft(sim: Sim, zone: string) {
  const time = sim.pick(['00:01', '09:00', '23:30']);
  return { goal: 'Review the commits.', rule: { time, zone } };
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

function daysFrom(first: string, length: number) {
  return Array.from({ length }, (_, index) => dateOf(Date.parse(first) + index * day));
}
