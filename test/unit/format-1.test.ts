import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { World } from '../../dev/fake/world';
import { finish, replan } from '../../dev/model/moves';
import { minute } from '../../src/engine/base/clock';
import { reportOf } from '../../src/engine/reports/report';

const fixture = path.join(__dirname, '..', 'fixtures', 'format-1');
const read = (...names: string[]) => fs.readFileSync(path.join(fixture, ...names));
const list = (folder: string) => fs.readdirSync(path.join(fixture, folder)).sort();

describe('A store of format 1', () => {
  const expected = list('expected').map((name) => JSON.parse(read('expected', name).toString()));
  const schedule = JSON.parse(read('expected-schedules', 'schedule0001.json').toString());

  function open(checkpoint: unknown) {
    const world = new World();
    for (const folder of ['tasks', 'schedules']) {
      for (const name of list(folder))
        world.disk.files.set(`${folder}/${name}`, read(folder, name));
    }
    world.checkpoint = checkpoint;
    return world.openWindow();
  }

  for (const [how, checkpoint] of [
    ['with its checkpoint', JSON.parse(read('checkpoint.json').toString())],
    ['from its journals alone', undefined],
  ]) {
    it(`opens whole ${how}`, () => {
      const { tasks, schedules } = open(checkpoint).project;
      assert.deepEqual(shapedLike(schedule, schedules.get(schedule.id)), schedule);
      assert.deepEqual([...tasks.unreadable.values()], []);
      assert.equal(tasks.summaries().length, list('tasks').length);
      assert.equal(expected.length, list('tasks').length);
      for (const { state, task } of expected) {
        assert.equal(tasks.summary(task.id)?.state, state);
        assert.deepEqual(shapedLike(task, tasks.get(task.id)), task);
        assert.match(reportOf(tasks.get(task.id)), /^# Fix the/);
      }
    });
  }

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
