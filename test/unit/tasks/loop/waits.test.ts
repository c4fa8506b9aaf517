import assert from 'node:assert/strict';
import { range } from 'lodash-es';
import { World } from '../../../../dev/fake/world';
import {
  badKey,
  cast,
  finish,
  plan,
  replan,
  report,
  shell,
  step,
  subagent,
} from '../../../../dev/model/moves';
import type { Move } from '../../../../src/demo/scripted-model';
import { hour, minute, second } from '../../../../src/engine/base/clock';
import { openDecisions } from '../../../../src/engine/model/queries';
import { stateOf } from '../../../../src/engine/model/state';
import { describeWorkOf } from '../../../../src/engine/prompts/waits';
import { spent } from '../../../../src/engine/usage/state/usage';

const unavailable = { status: 503, message: 'Service Unavailable' };
const readOnly = step('a', { writes: false });

describe('A task whose provider fails', () => {
  let world: World;
  let fault: Move | undefined;
  /** When each request was made that met the fault, and each that did not. */
  let failed: number[];
  let answered: number[];
  beforeEach(() => {
    world = new World().open();
    [fault, failed, answered] = [undefined, [], []];
  });

  const start = (role: string, draft = {}, parts = {}) => {
    const script = cast({ coordinator: [plan(readOnly), finish()], a: [report()], ...parts });
    return world.start((request) => {
      if (request.role !== role) return script(request);
      (fault ? failed : answered).push(world.clock.now());
      return fault ?? script(request);
    }, draft);
  };
  const statusOf = async (id: string) => (await world.api.task(id)).status;
  const act = (action: any) => world.finish(world.api.act(action));

  for (const role of ['coordinator', 'worker'])
    it(`goes on within a minute of its return, as a ${role}, and counts none of the wait`, async () => {
      fault = unavailable;
      const id = await start(role, { budget: { minutes: 1, requests: 10 } });
      await world.clock.pass(hour);
      assert.match(await statusOf(id), /^Waiting for scripted to come back, next try at /);
      const { counts, warnings } = await world.api.overview(id);
      assert.doesNotMatch(counts, /working/);
      assert.match(warnings.join(), /^The task continues by itself .*Service Unavailable$/);
      const pauses = failed
        .slice(1, 6)
        .map((at, index) => Math.round((at - failed[index]) / second));
      assert.deepEqual(pauses, [5, 10, 20, 30, 30]);
      fault = undefined;
      await world.clock.pass(minute);
      const task = world.task(id);
      assert.deepEqual(
        [stateOf(task), task.decisions, task.steps[0].results.length],
        ['ready', [], 1],
      );
      assert.ok(task.workedMs < second, String(task.workedMs));
      assert.equal(spent(task).requests, 3);
    });

  describe('under a subagent', () => {
    let prompts: string[];
    /** Each subagent makes the moves, and then meets the fault. */
    function startDelegating(
      moves: Move[],
      { times = 1, afterPlan = [] as Move[], fault = unavailable } = {},
    ) {
      prompts = [];
      const script = cast({
        coordinator: [plan(readOnly), ...afterPlan, finish()],
        a: [...range(times).map((each) => subagent(`Do part ${each}.`)), report()],
      });
      return world.start((request) => {
        if (request.role === 'other') return moves[request.results.length] ?? fault;
        if (request.role === 'worker') prompts.push(request.prompts.at(-1)!);
        return script(request);
      });
    }

    it('waits, and then tells the caller what is done', async () => {
      const id = await startDelegating([shell('node once.js')]);
      await world.clock.pass(3 * second);
      assert.match(await statusOf(id), /^Waiting for scripted to come back/);
      await world.reach(id, 'ready');
      assert.equal(prompts.length, 2);
      assert.match(prompts[1], /do not have it repeated:\n- Ran node once\.js/);
    });

    it('says so if nothing is done yet', async () => {
      await world.reach(await startDelegating([shell('ls')]), 'ready');
      assert.match(prompts[1], /Your subagents have changed nothing so far/);
    });

    it('tells the caller also after a pause during the wait, and only once', async () => {
      const afterPlan = [replan({ retry: [{ key: 'a' }] })];
      const id = await startDelegating([shell('node once.js')], { afterPlan });
      await world.clock.pass(3 * second);
      await act({ kind: 'pause', task: id });
      await world.reach(id, 'paused');
      await act({ kind: 'resume', task: id });
      await world.reach(id, 'ready');
      assert.match(prompts[1], /do not have it repeated:\n- Ran node once\.js/);
      const sent = world.task(id).messages.filter(({ delivery }) => delivery === 'accepted');
      assert.equal(sent.filter(({ text }) => text.includes('once.js')).length, 1);
    });

    it('lists no command that only looks, and says how many it leaves out', async () => {
      const moves = range(32).flatMap((each) => [
        shell(`echo ${each} >> /tmp/log`),
        shell(`ls ${each}`),
      ]);
      await world.reach(await startDelegating(moves), 'ready');
      assert.match(prompts[1], /:\n- Earlier commands that are not listed: 2\n- Ran echo 2 >>/);
      assert.doesNotMatch(prompts[1], /Ran ls/);
    });

    it('lists each file once, and what may have acted, but nothing that was denied', () => {
      const by = { conversation: 'helper', changes: [] };
      const edit = { ...by, changes: [{ path: 'a.js' }] };
      const task: any = {
        edits: [edit, edit, by, { ...by, denied: true }],
        commands: ['denied', 'interrupted'].map((exit) => ({ ...by, command: 'node a.js', exit })),
      };
      assert.deepEqual(describeWorkOf(task, ['helper']), [
        'Edited a.js',
        'Ran node a.js (cut short, so it may be half done)',
        'Other tool calls, which changed no file but may have acted elsewhere: 1',
      ]);
    });

    it('fails no step for subagents that keep falling silent', async () => {
      const id = await startDelegating([], { times: 5, fault: { stream: 'keep-alives' } });
      await world.clock.pass(hour);
      assert.equal(stateOf(world.task(id)), 'ready');
      assert.equal(world.task(id).steps[0].status, 'completed');
    });

    for (const [moves, waits] of [
      [[], 3],
      [[shell('node once.js')], 5],
    ] as [Move[], number][])
      it(`waits ${waits} times for five subagents that fail after ${moves.length} commands`, async () => {
        const id = await startDelegating(moves, { times: 5 });
        await world.reach(id, 'ready');
        assert.equal(world.task(id).messages.filter(({ isRetry }) => isRetry).length, waits);
      });
  });

  it('shares its pauses with the other tasks, and they do not all return at once', async () => {
    fault = unavailable;
    const ids = [];
    for (let count = 0; count < 4; count++) ids.push(await start('worker', { workIn: 'worktree' }));
    await world.clock.pass(5 * minute);
    failed.length = 0;
    await world.clock.pass(10 * minute);
    assert.ok(failed.length <= 20, `${failed.length} requests`);
    fault = undefined;
    await world.clock.pass(minute);
    assert.deepEqual(
      ids.map((id) => stateOf(world.task(id))),
      Array(4).fill('ready'),
    );
    assert.ok(
      answered.slice(1).every((at, index) => at - answered[index] > 900),
      String(answered),
    );
  });

  it('is not held back by another task whose own request always fails', async () => {
    const script = cast({ coordinator: [finish()] });
    let isDown = true;
    const play = (request) =>
      isDown || request.prompts[0].includes('Poison') ? unavailable : script(request);
    await world.start(play, { goal: 'Poison.' });
    const id = await world.start(play);
    await world.clock.pass(10 * minute);
    isDown = false;
    await world.clock.pass(minute + second);
    assert.equal(stateOf(world.task(id)), 'ready');
  });

  it('asks after six hours, with its step interrupted and not failed, and goes on from there', async () => {
    fault = unavailable;
    const coordinator = [plan(readOnly), replan({ retry: [{ key: 'a' }] }), finish()];
    const id = await start('worker', {}, { coordinator });
    await world.clock.pass(6 * hour - minute);
    assert.equal(stateOf(world.task(id)), 'working');
    await world.clock.pass(3 * minute);
    const [decision] = openDecisions(world.task(id));
    assert.match(decision.why, /scripted has not worked for 6 hours.*503/);
    assert.deepEqual(
      world.task(id).steps[0].results.map(({ outcome }) => outcome),
      ['interrupted'],
    );
    assert.ok((await world.api.task(id)).atRest);
    fault = undefined;
    await act({ kind: 'decide', task: id, ask: decision.id, option: 'try-again' });
    await world.reach(id, 'ready');
  });

  it('asks after some hours too if the provider names one reset after another', async () => {
    fault = { status: 429, message: 'Try again in 1 hour.' };
    const id = await start('worker');
    await world.clock.pass(9 * hour);
    assert.equal(stateOf(world.task(id)), 'needs-decision');
  });

  it('does not take a night of sleep for hours of outage', async () => {
    fault = unavailable;
    const id = await start('worker');
    await world.clock.pass(minute);
    world.clock.sleep(9 * hour);
    await world.clock.pass(5 * minute);
    assert.deepEqual(world.task(id).decisions, []);
  });

  it('goes on when the quota resets, and lets the machine sleep if that is far off', async () => {
    fault = { status: 429, message: 'Your quota is used up. It resets in 2 days.' };
    const id = await start('worker', { budget: { minutes: 1 } });
    await world.clock.pass(minute);
    assert.match(
      await statusOf(id),
      /^Waiting until \w+, Jan \d.* for the limit at scripted to reset/,
    );
    assert.equal(world.project.needsMachine, false);
    fault = undefined;
    world.clock.sleep(48 * hour - 10 * minute);
    await world.reach(id, 'ready');
    assert.equal(Math.round((answered[0] - failed[0]) / second), (48 * hour) / second);
  });

  for (const [name, error] of Object.entries({
    'a bad key': badKey,
    'a quota that names no time': { status: 429, message: 'You exceeded your current quota.' },
    'a quota that resets in a month': { status: 429, message: 'Your quota resets in 30 days.' },
  }))
    it(`asks at once about ${name}`, async () => {
      fault = error;
      const id = await start('coordinator');
      await world.clock.pass(second);
      assert.deepEqual([stateOf(world.task(id)), failed.length], ['needs-decision', 1]);
    });

  it('cuts a silent request after five minutes, and counts none of them', async () => {
    fault = { stream: 'keep-alives' };
    const id = await start('worker', { budget: { minutes: 1 } });
    await world.clock.pass(minute);
    assert.match(await statusOf(id), /^Waiting for scripted to answer, until /);
    await world.clock.pass(7 * minute);
    assert.equal(Math.floor((failed[1] - failed[0]) / minute), 5);
    fault = undefined;
    const task = await world.reach(id, 'ready');
    assert.ok(task.workedMs < 10 * second, String(task.workedMs));
  });

  it('does not take a long command or an open permission for silence', async () => {
    const id = await start('worker', {}, { a: [shell('sleep 900'), shell('touch file')] });
    await world.clock.pass(hour);
    assert.deepEqual([answered.length, await statusOf(id)], [2, 'Needs you']);
    assert.equal(Math.round(spent(world.task(id)).minutes), 15);
    assert.equal(world.project.needsMachine, false);
  });

  it('sends nothing after Pause, and tries at once on Resume', async () => {
    fault = { status: 429, message: 'Your quota resets in 5 hours.' };
    const task = await start('coordinator');
    await world.clock.pass(minute);
    await act({ kind: 'pause', task });
    await world.clock.pass(6 * hour);
    assert.deepEqual([failed.length, await statusOf(task)], [1, 'Paused']);
    fault = undefined;
    await act({ kind: 'resume', task });
    await world.clock.pass(second);
    assert.equal(stateOf(world.task(task)), 'ready');
  });

  it('ends the wait of a step that the user skips', async () => {
    fault = { status: 429, message: 'Your quota resets in 5 hours.' };
    const task = await start('worker');
    await world.clock.pass(minute);
    await act({ kind: 'skip-step', task, step: 'a' });
    await world.reach(task, 'ready');
    assert.equal(failed.length, 1);
  });
});

describe('A task on a machine that sleeps', () => {
  for (const timers of ['stand-still', 'overdue'] as const)
    it(`counts none of that time as work, where timers are ${timers}`, async () => {
      const world = new World().open();
      const script = cast({
        coordinator: [plan(readOnly), finish()],
        a: [shell('sleep 20'), report()],
      });
      const id = await world.start(script, { budget: { minutes: 1 } });
      await world.clock.pass(10 * second);
      assert.ok(world.project.needsMachine);
      world.clock.sleep(8 * hour, timers);
      const { workedMs, decisions } = await world.reach(id, 'ready');
      assert.deepEqual([decisions, workedMs < 21 * second], [[], true]);
    });

  it('runs a check again that sleep has cut', async () => {
    const world = new World().open();
    const checked = world.api.act({ kind: 'run-checks', checks: ['npm test'] });
    await world.until(() => world.folders.commands.length === 1);
    world.clock.sleep(hour);
    const [{ verdict }] = await world.finish(checked);
    assert.deepEqual([verdict, world.folders.commands.length], ['passed', 2]);
  });
});
