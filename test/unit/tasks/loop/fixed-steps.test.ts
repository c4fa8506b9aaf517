import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  finish,
  type Line,
  plan,
  replan,
  report,
  shell,
  step,
} from '../../../../dev/model/moves';
import type { ModelRequest } from '../../../../src/demo/scripted-model';
import { minute } from '../../../../src/engine/base/clock';
import { coordinatorOf, openDecisions } from '../../../../src/engine/model/queries';

describe("A playbook's fixed steps", () => {
  let world: World;
  let requests: ModelRequest[];
  beforeEach(() => {
    world = new World().open();
    world.folders.outcomeOf = () => ({ exit: 1, output: 'It is wrong.' });
    requests = [];
  });

  const start = (parts: Record<string, Line[]>, draft = {}) =>
    world.start((request) => (requests.push(request), cast(parts)(request)), {
      playbook: 'debug',
      ...draft,
    });
  const coordinators = () => requests.filter(({ role }) => role === 'coordinator');
  const inCommand = () => world.until(() => world.server.busy().some(({ turn }) => turn?.command));
  const diagnosis = [
    shell('node repro.js'),
    report({ artifact: { reproduction: 'node repro.js', cause: 'A typo.', rejected: [] } }),
  ];
  const long = [shell('sleep 600')];

  for (const delegation of ['subagents', 'independent']) {
    it(`run with no request to the coordinator, as ${delegation}`, async () => {
      const id = await start(
        { diagnose: [shell('sleep 400'), ...diagnosis], implement: long },
        { delegation },
      );
      await world.clock.pass(9 * minute);
      assert.deepEqual(
        world.task(id).steps.map(({ status }) => status),
        ['completed', 'running', 'pending', 'pending', 'pending', 'pending'],
      );
      assert.deepEqual(coordinators(), []);
      assert.equal(world.server.conversations.size, delegation === 'subagents' ? 3 : 2);
    });
  }

  it('are told to the coordinator, with the goal and its rules, when it is first needed', async () => {
    await start({ diagnose: [report({ outcome: 'failed', summary: 'It works for me.' })] });
    await world.until(() => coordinators().length);
    const [prompt] = coordinators()[0].prompts;
    assert.match(prompt, /^You are the coordinator[^]*<goal>[^]*validate[^]*It works for me/);
    assert.doesNotMatch(prompt, /Call taskwright_plan once/);
  });

  it('let the user speak to a coordinator that has not begun, which is briefed once', async () => {
    const id = await start({ diagnose: long });
    await inCommand();
    for (const text of ['First.', 'Second.']) {
      await world.finish(world.actions.sendMessage(id, text));
      await world.clock.pass(minute);
    }
    const [first, second] = coordinators().at(-1)!.prompts;
    assert.match(first, /^You are the coordinator[^]*First\./);
    assert.match(second, /Second\./);
    assert.doesNotMatch(second, /You are the coordinator/);
  });

  it('are not laid out again after a pause', async () => {
    const id = await start({ diagnose: long });
    await inCommand();
    await world.finish(world.api.act({ kind: 'pause', task: id }));
    await world.clock.pass(minute);
    await world.finish(world.actions.resume(id));
    await world.until(() => coordinators().length);
    assert.match(coordinators()[0].prompts[0], /^You are the coordinator[^]*interrupted part-way/);
    assert.equal(world.task(id).steps.length, 6);
  });

  it('open no conversation for a task that is paused while they are looked for', async () => {
    world.called.on(
      ({ name }) => name === 'find' && void world.api.act({ kind: 'pause', task: id }),
    );
    const { id } = world.actions.create({ goal: 'Fix it.', playbook: 'debug' });
    await world.finish(world.actions.start(id));
    await world.clock.pass(minute);
    assert.deepEqual([world.task(id).phase.kind, world.server.conversations.size], ['paused', 0]);
  });

  it("give a new coordinator the user's words, and not the briefing that they came with", async () => {
    const id = await start({ diagnose: long });
    await inCommand();
    await world.finish(world.actions.sendMessage(id, 'Mind the tax.'));
    await world.finish(world.api.act({ kind: 'request-update', task: id }));
    await world.clock.pass(minute);
    world.server.conversations.delete(coordinatorOf(world.task(id))!.id!);
    await world.finish(world.actions.sendMessage(id, 'Go on.'));
    await world.reach(id, 'interrupted');
    await world.finish(world.actions.resume(id));
    await world.until(() => coordinators().at(-1)!.prompts[0].includes('You take over'));
    const [prompt] = coordinators().at(-1)!.prompts;
    assert.match(prompt, /Mind the tax\./);
    assert.equal(prompt.match(/You are the coordinator/g)?.length, 1);
    assert.doesNotMatch(prompt, /asks for an update/);
  });

  it('tell the coordinator of an edit again, if the reply that told of it was cut off', async () => {
    const artifact = { settled: [], open: [], vague: [], outOfScope: [] };
    const id = await start(
      { map: [report({ artifact })], coordinator: [finish()] },
      { playbook: 'explore', requiredChecks: ['npm test'] },
    );
    await world.until(() => world.task(id).phase.kind === 'checking');
    world.server.end(world.server.busy().at(-1)!, { kind: 'aborted' });
    await world.finish(world.actions.edit(id, { goal: 'Map the tax.' }, 1));
    await world.until(() => coordinators().at(-1)!.prompts.at(-1)!.includes('Map the tax.'));
  });

  it("give Deliver's developer what its architect found", async () => {
    const artifact = { problem: 'Wrong.', approach: 'Fix it.', criteria: ['Right.'] };
    const id = await start(
      {
        coordinator: [plan(step('design', { role: 'architect' })), replan({ artifact })],
        design: [report({ summary: 'Use a map.' })],
        develop: long,
      },
      { playbook: 'deliver' },
    );
    const [asked] = openDecisions(await world.reach(id, 'needs-decision'));
    await world.finish(world.actions.decide(id, asked.id, 'approve'));
    await inCommand();
    assert.match(requests.at(-1)!.prompts[0], /"develop"[^]*Use a map\./);
  });

  it('wait for the user who asked to see the plan first', async () => {
    const id = await start({ diagnose: diagnosis, implement: long }, { planFirst: true });
    await world.clock.pass(minute);
    assert.equal(world.task(id).steps[1].status, 'pending');
    const [asked] = openDecisions(world.task(id));
    assert.match(asked.why ?? '', /Find the cause[^]*Validate/);
    await world.finish(world.actions.decide(id, asked.id, 'approve-plan'));
    await inCommand();
    assert.equal(world.task(id).steps[1].status, 'running');
  });

  it('leave one request to the coordinator of an exploration that finds nothing open', async () => {
    const artifact = { settled: [], open: [], vague: [], outOfScope: [] };
    const id = await start(
      { map: [report({ artifact })], coordinator: [finish()] },
      { playbook: 'explore' },
    );
    await world.reach(id, 'ready');
    assert.deepEqual(
      requests.map(({ role }) => role),
      ['worker', 'coordinator'],
    );
  });
});
