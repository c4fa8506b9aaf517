import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  checks,
  decision,
  finish,
  plan,
  report,
  shell,
  step,
  subagent,
  write,
} from '../../../../dev/model/moves';
import { minute } from '../../../../src/engine/base/clock';
import {
  coordinatorOf,
  openDecisions,
  openRequests,
  survivorsOf,
} from '../../../../src/engine/model/queries';
import { invalidField, notAllowed } from '../../../support/refusals';

describe('Operations on a task', () => {
  let world: World;
  beforeEach(() => (world = new World().open()));

  const long = shell('sleep 86400');
  const oneStep = (...worker: Parameters<typeof cast>[0][string]) =>
    cast({ coordinator: [plan(step('a'))], worker, other: [long] });
  const remark = (id: string) => world.project.tasks.summary(id)?.remark?.text;
  const made = (name: string) =>
    world.calls.filter((call) => call.name === name).map(({ id }) => id);
  const conversations = () => [...world.server.conversations.values()];
  const heal = () => (world.network.carry = () => 'delivered');
  const lose = (fate: 'request-lost' | 'reply-lost', ...names: string[]) =>
    (world.network.carry = ({ name }) => (names.includes(name) ? fate : 'delivered'));

  async function startWorking(script = oneStep(long), draft = {}) {
    const id = await world.start(script, draft);
    await world.until(() => world.server.busy().some(({ turn }) => turn?.command ?? turn?.asked));
    await world.until(() => !coordinatorOf(world.task(id))?.inTurn);
    return id;
  }

  describe('whose reply is lost', () => {
    it('sends a start again only on a click, with the same id, and allows nothing around it', async () => {
      lose('request-lost', 'send');
      const id = await world.start(cast({ coordinator: [finish()] }));
      heal();
      await world.clock.pass(10 * minute);
      await world.finish(world.actions.checkStatus(id));
      assert.deepEqual([remark(id), made('send').length], ['Unconfirmed start', 1]);
      await assert.rejects(world.actions.sendMessage(id, 'Hello.'), notAllowed('unconfirmed'));
      await assert.rejects(world.api.act({ kind: 'pause', task: id }), notAllowed('unconfirmed'));

      await world.finish(world.actions.refreshAndResend(id));
      const { messages } = await world.reach(id, 'ready');
      assert.deepEqual(made('send'), [messages[0].id, messages[0].id]);
    });

    it('finds the conversation that it had opened, and opens no second one', async () => {
      lose('reply-lost', 'open');
      const id = await world.start(cast({ coordinator: [finish()] }));
      heal();
      await world.finish(world.actions.refreshAndResend(id));
      await world.reach(id, 'ready');
      assert.equal(conversations().length, 1);
    });

    it('confirms a message that had arrived, in place of resending it', async () => {
      const id = await startWorking();
      lose('reply-lost', 'send', 'look');
      await world.finish(world.actions.sendMessage(id, 'Hello.'));
      assert.equal(remark(id), 'Unconfirmed message');
      heal();
      const sent = made('send');
      await world.finish(world.actions.refreshAndResend(id));
      assert.deepEqual([remark(id), made('send')], [undefined, sent]);
    });

    it('resends an answer that had not arrived', async () => {
      const id = await startWorking(oneStep(shell('touch a'), long));
      await world.until(() => openRequests(world.task(id)).length);
      const [{ request }] = openRequests(world.task(id));
      lose('request-lost', 'answer');
      await world.finish(
        world.api.act({
          kind: 'answer',
          task: id,
          ask: request.id,
          answer: { kind: 'permission', choice: 'once' },
        }),
      );
      assert.equal(remark(id), 'Unconfirmed answer');
      heal();
      await world.finish(world.actions.refreshAndResend(id));
      await world.until(() => world.folders.commands.length === 1);
      assert.deepEqual(made('answer'), [request.id, request.id]);
    });

    for (const control of ['pause', 'stop'] as const) {
      it(`only reads on Check Status after a ${control}, and interrupts on Resend`, async () => {
        const id = await startWorking();
        lose('request-lost', 'interrupt', 'active');
        await world.finish(world.api.act({ kind: control, task: id }));
        heal();
        await world.finish(world.actions.checkStatus(id));
        assert.deepEqual([remark(id), world.server.busy().length], [`Unconfirmed ${control}`, 1]);
        await world.finish(world.actions.refreshAndResend(id));
        assert.deepEqual([remark(id), world.server.busy()], [undefined, []]);
      });
    }
  });

  it('lists the subagents that survive Stop, and retries just those', async () => {
    const id = await startWorking(oneStep(subagent('Help.')));
    const helper = conversations()[2];
    helper.stubborn = true;
    await world.finish(world.api.act({ kind: 'stop', task: id }));
    assert.equal(remark(id), 'Some subagents may still be running');
    assert.deepEqual(survivorsOf(world.task(id)), [
      { id: helper.id, title: 'a subagent of the worker on "Step a"' },
    ]);
    await assert.rejects(world.actions.cleaner.delete(id, false), notAllowed('still-running'));

    helper.stubborn = false;
    world.calls.length = 0;
    await world.finish(world.api.act({ kind: 'retry-halt', task: id }));
    assert.deepEqual([remark(id), made('interrupt')], [undefined, [helper.id]]);
  });

  it('ends the subagents of a worker that was aborted from outside', async () => {
    await startWorking(oneStep(subagent('Help.')));
    const [, worker, helper] = conversations();
    world.server.end(worker, { kind: 'aborted' });
    await world.until(() => !helper.turn);
  });

  it('ends a subagent that still waits for a permission when the task is Ready', async () => {
    const id = await world.start(
      cast({
        coordinator: [plan(step('a')), finish()],
        a: [subagent('Ask.'), report()],
        other: [
          ({ prompts }) => (prompts[0] === 'Ask.' ? subagent('Touch.') : shell('touch file')),
        ],
      }),
    );
    await world.until(() => openRequests(world.task(id)).length);
    const [, , middle, asker] = conversations();
    world.server.end(middle, { kind: 'aborted' });
    await world.reach(id, 'ready');
    await world.until(() => !asker.turn && openRequests(world.task(id)).length === 0);
  });

  it('ends a worker whose request for a permission is first seen when the task is Ready', async () => {
    const { server } = world;
    const announce = server.changed.bind(server);
    server.changed = (each) => void (each.turn?.asked ?? announce(each));
    const id = await world.start(
      cast({
        coordinator: [plan(step('a')), finish()],
        a: [[report(), shell('touch file')]],
      }),
    );
    await world.until(() => world.task(id).phase.kind === 'ready');
    assert.ok(conversations()[1].turn?.asked);
    await world.until(() => !world.project.tasks.summary(id)?.live);
    assert.deepEqual([world.server.busy(), openRequests(world.task(id))], [[], []]);
  });

  it("leaves a permission to a user who talks on in a Ready task's conversation", async () => {
    const id = await world.start(cast({ coordinator: [plan(step('a')), finish()], a: [report()] }));
    await world.reach(id, 'ready');
    await world.until(() => !world.project.tasks.summary(id)?.live);
    const [, worker] = conversations();
    world.server.script = () => shell('touch file');
    void world.server.prompt(worker, { id: 'typed', text: 'Touch it.' });
    await world.clock.pass(5 * minute);
    assert.ok(worker.turn?.asked);
  });

  it('is not Ready on a turn that went on before a quick answer had reached it', async () => {
    const replies: string[][] = [];
    const ask = finish(decision('Which currency?'));
    const id = await world.start((request) => {
      replies.push([...request.results]);
      return request.replies ? finish() : ask;
    });
    world.committed.on(({ task, events }) => {
      if (events.some(({ type }) => type === 'decision-raised'))
        queueMicrotask(() => void world.actions.decide(id, task.decisions[0].id, '2'));
    });
    await world.reach(id, 'ready');
    assert.match(replies.flat().join(), /Their choice: Dollars/);
  });

  it('starts no step on a new server while a full disk hides the loss of the old one', async () => {
    world.settings.mostWorkers = () => 0;
    const id = await world.start(oneStep(long));
    await world.until(() => !coordinatorOf(world.task(id))?.inTurn);
    const sent = made('send');
    world.disk.full = true;
    world.server.kill();
    world.disk.full = false;
    world.settings.mostWorkers = () => 4;
    world.actions.create({ goal: 'Any change makes the engine look for work.' });
    await world.reach(id, 'interrupted');
    assert.deepEqual(made('send'), sent);
  });

  it('recovers an idle coordinator on ▶, but not while its activity is unknown', async () => {
    const id = await world.start(
      cast({ coordinator: [[plan(step('a')), long], finish()], a: [report()] }),
    );
    await world.until(() => world.task(id).steps[0]?.status === 'completed');
    const [coordinator] = conversations();
    await world.finish(world.actions.sendMessage(id, 'Hello.'));
    world.server.end(coordinator, { kind: 'aborted' });
    await world.until(() => remark(id) === 'Coordinator idle');
    const sent = made('send').length;

    lose('reply-lost', 'active');
    await assert.rejects(world.finish(world.actions.start(id)), notAllowed('activity-unknown'));
    heal();
    await world.finish(world.actions.start(id));
    const { steps } = await world.reach(id, 'ready');
    assert.deepEqual(
      [made('send').length - sent, steps.length, steps[0].results.length],
      [1, 1, 1],
    );
  });

  it('sends nothing that a full disk could not record, and goes on when there is room', async () => {
    const id = await startWorking(
      cast({
        coordinator: [plan(step('a')), finish()],
        a: [shell('sleep 5'), 'Done.', report()],
      }),
    );
    const sent = made('send');
    world.disk.full = true;
    await assert.rejects(world.actions.sendMessage(id, 'Hello.'), { name: 'WriteFailed' });
    await world.clock.pass(3 * minute);
    assert.deepEqual(made('send'), sent);
    assert.match(String(world.reported[0]), /could not save/);
    world.disk.full = false;
    await world.reach(id, 'ready');
  });

  it('sends nothing to a new server while the loss of the last cannot be saved', async () => {
    await world.start(oneStep(long));
    await world.until(() => conversations().length === 2);
    const sent = made('send');
    world.disk.full = true;
    world.server.kill();
    world.disk.full = false;
    await world.clock.pass(minute);
    assert.deepEqual([made('send'), world.server.busy()], [sent, []]);
  });

  it('ends a turn at its report, though a slow look shows it as not yet begun', async () => {
    const { runtime } = world.project.ports;
    const look = runtime.look.bind(runtime);
    const id = await world.start(oneStep(shell('sleep 1'), report(), long));
    await world.until(() => world.server.busy().some(({ turn }) => turn?.command));
    const [, worker] = world.task(id).conversations;
    runtime.look = async (address) => {
      if (address.id !== worker.id) return look(address);
      runtime.look = look;
      await new Promise((resolve) =>
        world.committed.on(({ task }) => task.conversations[1].finished && resolve(undefined)),
      );
      const nothing = { received: [], read: [], replies: [], actions: [], requests: [] };
      return { kind: 'seen', ending: { kind: 'cut' }, ...nothing, helpers: [] };
    };
    world.server.changed(conversations()[1]);
    await world.clock.pass(minute);
    assert.equal(conversations()[1].replies.length, 2);
    assert.equal(world.task(id).conversations[1].inTurn, false);
  });

  it('does not take the end of the turn before for that of a message still unanswered', async () => {
    const id = await world.start(
      cast({
        coordinator: [plan(step('a')), finish(), long],
        worker: [shell('sleep 9'), report()],
      }),
    );
    await world.until(() => world.server.busy().some(({ turn }) => turn?.command));
    const { runtime } = world.project.ports;
    const [look, send] = [runtime.look.bind(runtime), runtime.send.bind(runtime)];
    const [coordinator] = conversations();
    const isReady = new Promise((resolve) =>
      world.committed.on(({ task }) => task.phase.kind === 'ready' && resolve(undefined)),
    );
    runtime.look = async (address) => {
      const seen = await look(address);
      if (address.id === coordinator.id) await isReady;
      return seen;
    };
    runtime.send = async (...message) => {
      await send(...message);
      await isReady;
      await new Promise<void>((resolve) => world.clock.after(100, resolve));
    };
    world.server.changed(coordinator);
    await world.clock.pass(minute);
    assert.deepEqual([world.task(id).phase.kind, coordinator.replies.length], ['ready', 2]);
    assert.equal(coordinatorOf(world.task(id))?.inTurn, false);
  });

  it('interrupts a long command at the limit on working time', async () => {
    const id = await startWorking(oneStep(long), { budget: { minutes: 5 } });
    const task = await world.reach(id, 'needs-decision');
    assert.match(openDecisions(task)[0].why, /worked for 5 minutes/);
    assert.deepEqual(world.server.busy(), []);
  });

  for (const profile of [{ model: 'scripted/none' }, { agent: 'none' }]) {
    it(`refuses to start with an unknown ${Object.keys(profile)[0]}, and names it`, async () => {
      const started = world.start(oneStep(), { profiles: { worker: profile } });
      await assert.rejects(started, invalidField('profiles', undefined, Object.values(profile)[0]));
      assert.deepEqual(conversations(), []);
    });
  }

  it('deletes nothing more of a task that is reopened during its clean-up', async () => {
    const id = await world.start(
      cast({
        coordinator: [plan(step('a'), step('b')), shell('test'), finish(checks('test')), long],
        worker: [[write('code.js', ''), report()]],
      }),
    );
    await world.reach(id, 'ready');
    const { runtime } = world.project.ports;
    const describe = runtime.describe.bind(runtime);
    runtime.describe = async (address) => {
      runtime.describe = describe;
      await world.project.results.revise(id, 'Round it.', undefined);
      return describe(address);
    };
    await assert.rejects(
      world.finish(world.actions.cleaner.delete(id, true)),
      notAllowed('not-over'),
    );
    assert.deepEqual([world.task(id).phase.kind, conversations().length], ['working', 4]);
  });

  it('keeps a deleted task listed until its clean-up is done, and retries only what is pending', async () => {
    const id = await world.start(
      cast({ coordinator: [plan(step('a'), step('b')), finish()], worker: [report()] }),
    );
    await world.reach(id, 'ready');
    const stuck = conversations()[2].id;
    world.network.carry = (call) =>
      call.name === 'remove' && call.id === stuck ? 'request-lost' : 'delivered';
    const outcomes = async () =>
      (await world.finish(world.actions.cleaner.delete(id, true))).map(({ outcome }) => outcome);
    assert.deepEqual(await outcomes(), ['removed', 'pending']);

    heal();
    await world.open().clock.pass(10 * minute);
    assert.deepEqual([remark(id), conversations().length], ['Deleted, clean-up pending', 2]);
    assert.deepEqual(await outcomes(), ['removed']);
    assert.deepEqual([world.project.tasks.summaries(), conversations().length], [[], 1]);
  });
});
