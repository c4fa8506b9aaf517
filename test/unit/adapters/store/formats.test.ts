import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { difference } from 'lodash-es';
import { taskRowOf } from '../../../../src/engine/api/server/views';
import { FakeDisk } from '../../../../dev/fake/disk';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  finish,
  plan,
  replan,
  report,
  shell,
  step,
  write,
} from '../../../../dev/model/moves';
import { decodeJournal, journalsOn } from '../../../../src/engine/adapters/store/journal';
import { minute } from '../../../../src/engine/base/clock';
import { eventTypes } from '../../../../src/engine/model/apply';
import { formatVersion } from '../../../../src/engine/model/events';
import { openDecisions } from '../../../../src/engine/model/queries';
import type { Task } from '../../../../src/engine/model/task';
import { reportFor } from '../../../support/tasks';

/** A store that the build of a format wrote, with the state that this build held for it. */
function frozenStore(format: number) {
  const fixture = path.join(__dirname, '..', '..', '..', 'fixtures', `format-${format}`);
  const read = (...names: string[]) => fs.readFileSync(path.join(fixture, ...names));
  const list = (folder: string) => fs.readdirSync(path.join(fixture, folder)).sort();
  const expected = list('expected').map((name) =>
    JSON.parse(inTodaysWords(read('expected', name).toString())),
  );
  const schedules = list('expected-schedules').map((name) =>
    JSON.parse(read('expected-schedules', name).toString()),
  );

  function open(checkpoint: unknown, start = true) {
    const world = new World();
    for (const folder of ['tasks', 'schedules', ...(format > 1 ? ['usage'] : [])]) {
      for (const name of list(folder))
        world.disk.files.set(`${folder}/${name}`, read(folder, name));
    }
    world.checkpoint = checkpoint;
    return world.open({ start });
  }
  return { read, list, expected, schedules, open };
}

describe('A store', () => {
  for (let format = 1; format <= formatVersion; format++) {
    const { read, list, expected, schedules: frozen, open } = frozenStore(format);
    for (const [how, checkpoint] of [
      ['with its checkpoint', JSON.parse(read('checkpoint.json').toString())],
      ['from its journals alone', undefined],
    ]) {
      it(`of format ${format} opens whole ${how}`, () => {
        const { tasks, schedules } = open(checkpoint, false).project;
        for (const schedule of frozen)
          assert.deepEqual(shapedLike(schedule, schedules.get(schedule.id)), schedule);
        assert.deepEqual([...tasks.unreadable.values()], []);
        assert.equal(tasks.summaries().length, list('tasks').length);
        assert.equal(expected.length, list('tasks').length);
        for (const { state, task } of expected) {
          assert.equal(tasks.summary(task.id)?.state, state);
          const found = tasks.get(task.id);
          assert.deepEqual(shapedLike(task, format < 3 ? inFormat2(found) : found), task);
          assert.match(reportFor(tasks.get(task.id)), /^# Fix the/);
        }
      });
    }
  }
});

describe("The frozen store of today's format", () => {
  it('has every kind of event that a task can store', () => {
    const { read, list } = frozenStore(formatVersion);
    const frozen = list('tasks')
      .flatMap((name) => decodeJournal(read('tasks', name)).commits)
      .flatMap(({ events }) => events.map(({ type }) => type));
    // Only format 2 wrote the one exception.
    assert.deepEqual(difference(eventTypes, frozen), ['baseline-changed']);
  });
});

describe('A store of format 2', () => {
  it('has the usage of a task that was deleted in it', () => {
    const { lines } = frozenStore(2).open(undefined, false).project.usage.report();
    assert.deepEqual(
      lines
        .filter(({ task }) => task === 'forgotten001')
        .map(({ cost, deleted }) => [cost, deleted]),
      [[0.01, true]],
    );
  });
});

describe('A store of format 1', () => {
  const {
    read,
    list,
    schedules: [schedule],
    open,
  } = frozenStore(1);

  it('has only its unapplied results wait for a review', () => {
    const { tasks } = open(undefined, false).project;
    const ready = tasks.summaries().filter(({ state }) => state === 'ready');
    const pairs = ready.map(({ actions }) =>
      [actions.includes('apply'), actions.includes('mark-reviewed')].join(),
    );
    assert.deepEqual(new Set(pairs), new Set(['false,false', 'true,true']));
  });

  it('knows each option and each answer by an id, though it stored labels', () => {
    const { tasks } = open(undefined).project;
    const idsIn = (id: string) =>
      tasks
        .get(id)
        .decisions.map(({ options, status }) => [
          options.map((option) => option.id),
          status.kind === 'settled' ? status.option : status.kind,
        ]);
    assert.deepEqual(idsIn('decision0001'), [
      [['1', '2'], '1'],
      [['1', '2'], 'open'],
    ]);
    assert.deepEqual(idsIn('stopped00001'), [[['extend', 'stop'], 'extend']]);
    assert.deepEqual(idsIn('deliver00001'), [[['approve', 'decline'], 'approve']]);
  });

  it('leaves a journal as it is until something is added, and then holds all of it in the current format', () => {
    for (const name of list('tasks')) {
      const disk = new FakeDisk();
      const [id, file] = [path.basename(name, '.journal'), `tasks/${name}`];
      disk.files.set(file, read('tasks', name));
      const { tasks } = journalsOn(disk);
      const { commits, length } = tasks.read(id);
      assert.deepEqual(disk.read(file), read('tasks', name));

      const added = { at: 1, events: [] };
      tasks.append(id, tasks.append(id, length, added), added);
      assert.equal(decodeJournal(disk.read(file)).version, formatVersion);
      assert.equal(
        JSON.stringify(journalsOn(disk).tasks.read(id).commits),
        JSON.stringify([...commits, added, added]),
      );
    }
  });

  it('keeps the verdict of each task that was Ready in it', () => {
    const { tasks } = open(undefined).project;
    assert.match(
      reportFor(tasks.get('ready0000001')),
      /^\*\*Ready\*\*$[^]*`npm test`: it passes.*`npm run lint`: it passes/m,
    );
    assert.equal(taskRowOf(tasks.summary('ready0000001')!).proof, 'none');
  });

  it('takes a task that was prepared in it to Ready', async () => {
    const world = open(undefined);
    world.server.script = cast({
      coordinator: [plan(step('a')), shell('npm test'), finish()],
      a: [write('code.js', 'fixed'), report()],
    });
    await world.finish(world.actions.start('prepared0001'));
    assert.match(reportFor(await world.reach('prepared0001', 'ready')), /`npm test`: it passes/);
  });

  it('takes a task that waited for a decision in it to Ready', async () => {
    const world = open(undefined);
    const id = 'decision0001';
    world.server.script = ({ role }) => (role === 'worker' ? report() : finish());
    for (const { id: known, directory, kind } of world.task(id).conversations) {
      const tools = [kind === 'worker' ? 'taskwright_report' : 'taskwright_plan'];
      world.server.open({ title: kind, directory, tools, readOnly: true }, known);
    }
    await world.finish(world.actions.decide(id, openDecisions(world.task(id))[0].id, '1'));
    await world.reach(id, 'ready');
  });

  it('takes a task that was paused in it to Ready', async () => {
    const world = open(undefined);
    const id = 'paused000001';
    world.server.script = ({ repliesThisTurn }) =>
      repliesThisTurn ? finish() : replan({ retire: [{ key: 'a' }] });
    await world.finish(world.actions.resume(id));
    await world.reach(id, 'ready');
  });

  it('carries its schedule on from the last day that was handled', async () => {
    const world = open(undefined);
    const { scheduleActions, schedules } = world.project;
    world.clock.jump(schedule.handled.at + 24 * 60 * minute - world.clock.now());
    await scheduleActions.start(schedule.id);
    await world.until(() => schedules.summary(schedule.id)?.pending);
    const added = schedules.get(schedule.id).history.slice(schedule.history.length);
    assert.deepEqual(
      added.map(({ kind }) => kind),
      ['run'],
    );
  });
});

/** `value` without the fields that `model` lacks, since a later build may add some. */
function shapedLike(model: any, value: any): unknown {
  if (!model || !value || typeof model !== 'object') return value;
  if (Array.isArray(value)) return value.map((each, index) => shapedLike(model[index], each));
  return Object.fromEntries(
    Object.keys(model).map((key) => [key, shapedLike(model[key], value[key])]),
  );
}

/** The expected tasks are frozen as format 1's own build held them in memory. */
function inTodaysWords(json: string) {
  return json
    .replaceAll('"standing":', '"status":')
    .replaceAll('"patience":', '"retryCounts":')
    .replace(/(?<="settled",\s+)"choice":/g, '"label":');
}

/** The way back to how formats 1 and 2 held worktrees. It can only arrive if the upgrade has lost nothing. */
function inFormat2(task: Task) {
  const tree = (snapshot?: string) => snapshot && /^(.*)\+whole$/.exec(snapshot)?.[1];
  const made = (base: any) =>
    base && {
      ...base,
      start: tree(base.copied),
      base: tree(base.prepared),
    };
  const worktrees = task.worktrees.map(({ purpose, state, appliedRounds, ...rest }: any) => ({
    ...rest,
    step: purpose.step,
    throwaway: purpose.kind === 'experiment',
    made: made(state.base),
    fate: {
      ...state,
      kind: state.kind === 'waiting' ? 'kept' : state.kind,
      result: tree(state.result),
    },
    removed: state.removed,
    earlier: appliedRounds,
  }));
  const rounds = task.rounds.map((round) =>
    round.kind === 'update'
      ? { ...round, before: { made: made(round.before.base), result: tree(round.before.result) } }
      : round,
  );
  return { ...task, worktrees, rounds };
}
