import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  decision,
  finish,
  type Line,
  ownStep,
  plan,
  replan,
  report,
  risk,
  shell,
  step,
  write,
} from '../../../../dev/model/moves';
import { openDecisions, stepOf } from '../../../../src/engine/model/queries';
import { sentMessagesOf } from '../../../../src/engine/reports/messages';

describe("A step in the coordinator's conversation", () => {
  let world: World;
  beforeEach(() => (world = new World().open()));

  const edit = write('code.js', '');
  const start = (coordinator: Line[], draft = {}, workers = {}) =>
    world.start(cast({ coordinator, worker: [report()], ...workers }), draft);
  const heard = () => {
    const [{ messages, results }] = world.server.conversations.values();
    return [...messages.map(({ text }) => text), ...results].join('\n');
  };
  const inCommand = () => world.until(() => world.server.busy().some(({ turn }) => turn?.command));
  const summaries = (id: string) =>
    stepOf(world.task(id), 'fix').results.map(({ outcome, summary }) => `${outcome}: ${summary}`);

  it('is reported on by the close, and owns its changes', async () => {
    const id = await start([plan(ownStep('fix')), [edit, shell('npm test'), finish()]]);
    const task = await world.reach(id, 'ready');
    assert.equal(summaries(id)[0], 'completed: The goal is met.');
    assert.deepEqual(
      [task.steps[0].conversation, task.edits.map(({ step }) => step)],
      [task.conversations[0].ref, ['fix']],
    );
  });

  describe('that nobody planned', () => {
    const work = [edit, shell('npm test'), finish()];
    const stepsOf = (id: string) =>
      world
        .task(id)
        .steps.filter((each) => each.byCoordinator)
        .map(({ key, status }) => [key, status]);

    it('begins with the first edit, so that a small job takes one request', async () => {
      const id = await start([[edit, ...work]]);
      const { edits, messages, steps, title } = await world.reach(id, 'ready');
      assert.deepEqual(stepsOf(id), [['work', 'completed']]);
      assert.deepEqual(
        [
          edits.map((each) => each.step),
          messages.filter(({ ofStep }) => !ofStep).length,
          steps[0].title,
        ],
        [['work', 'work'], 1, title],
      );
    });

    it('can follow the steps of workers', async () => {
      const id = await start([plan(step('a')), work]);
      await world.reach(id, 'ready');
      assert.deepEqual(stepsOf(id).at(-1), ['work', 'completed']);
    });

    for (const [when, draft] of [
      ['the user wants to see the plan first', { planFirst: true }],
      [
        'the user chose another model for workers',
        { profiles: { worker: { model: 'scripted/m2' } } },
      ],
    ] as const) {
      it(`is refused if ${when}`, async () => {
        const id = await start([edit, finish()], draft);
        await world.reach(id, 'ready');
        assert.deepEqual([stepsOf(id), world.folders.versionOf()], [[], 0]);
        assert.match(heard(), /files change only in a step/);
      });
    }

    it("waits while another task writes in the user's folder", async () => {
      const script = cast({ coordinator: [edit, work] });
      const slow = cast({ coordinator: [edit, shell('sleep 60'), shell('npm test'), finish()] });
      const either = (request) => (request.prompts[0].includes('Slow') ? slow : script)(request);
      const first = await world.start(either, { goal: 'Slow', workIn: 'folder' });
      await inCommand();
      const second = await world.start(either, { workIn: 'folder' });
      const { steps, edits } = await world.reach(second, 'ready');
      assert.ok(steps[0].startedAt! >= world.task(first).steps[0].results[0].at);
      assert.equal(edits.flatMap(({ changes }) => changes).length, 1);
    });

    it('counts as a correction after a failed check', async () => {
      const attempt = [edit, finish()];
      const id = await start(Array(6).fill(attempt), {
        checks: ['exit 1'],
        requiredChecks: ['exit 1'],
      });
      await world.reach(id, 'needs-decision');
      assert.equal(stepsOf(id).length, 3);
    });
  });

  it('takes "Coordinator" in any letter case', async () => {
    const id = await start([plan(step('fix', { continues: 'Coordinator' })), finish()]);
    assert.equal((await world.reach(id, 'ready')).conversations.length, 1);
  });

  it('is not meant where an earlier step has the key "coordinator"', async () => {
    const id = await world.start(({ role, replies }) => {
      if (role === 'worker') return report();
      return replies ? finish() : plan(step('coordinator'), ownStep('fix'));
    });
    const { steps, conversations } = await world.reach(id, 'ready');
    assert.deepEqual(
      steps.map(({ conversation }) => conversation),
      [conversations[1].ref, conversations[1].ref],
    );
  });

  for (const role of ['verifier', 'code-reviewer']) {
    it(`cannot be a ${role}`, async () => {
      const id = await start([plan(ownStep('look', { role, writes: false })), finish()]);
      assert.deepEqual((await world.reach(id, 'ready')).steps, []);
      assert.match(heard(), /"look" needs a worker of its own/);
    });
  }

  it("waits for the folder's writer, and holds the next one back", async () => {
    const slow = [shell('sleep 60'), report()];
    const id = await start(
      [plan(step('a'), ownStep('fix'), step('b')), ...slow, finish()],
      {},
      { a: slow },
    );
    const [a, fix, b] = (await world.reach(id, 'ready')).steps;
    assert.ok(fix.startedAt! >= a.results[0].at);
    assert.ok(b.startedAt! >= fix.results[0].at);
  });

  it('cannot edit if it is read-only', async () => {
    const id = await start([plan(ownStep('fix', { writes: false })), edit, finish()]);
    await world.reach(id, 'ready');
    assert.equal(world.folders.versionOf(), 0);
  });

  it('does not close a task that has other steps to go, and hands them its summary', async () => {
    const id = await start([
      plan(ownStep('fix'), step('b', { dependsOn: ['fix'] })),
      finish({ summary: 'Half of it.' }),
      finish(),
    ]);
    const task = await world.reach(id, 'ready');
    assert.equal(stepOf(task, 'b').status, 'completed');
    assert.match([...world.server.conversations.values()][1].messages[0].text, /Half of it\./);
  });

  it('is held back with its close when a command in the same reply fails', async () => {
    const id = await start([
      plan(ownStep('fix')),
      [shell('exit 1'), finish({ summary: 'Early.' })],
      finish({ summary: 'Late.' }),
    ]);
    await world.reach(id, 'ready');
    assert.deepEqual(summaries(id), ['completed: Late.']);
  });

  it('is cut by a pause, and cannot edit until it is retried', async () => {
    const id = await start([
      plan(ownStep('fix')),
      shell('sleep 600'),
      edit,
      replan({ retry: [{ key: 'fix' }] }),
      [edit, shell('npm test'), finish()],
    ]);
    await inCommand();
    await world.finish(world.api.act({ kind: 'pause', task: id }));
    await world.finish(world.actions.resume(id));
    await world.reach(id, 'ready');
    assert.equal(world.folders.versionOf(), 1);
    assert.deepEqual(summaries(id), [
      'interrupted: The user paused the task.',
      'completed: The goal is met.',
    ]);
  });

  it('can be skipped while it runs', async () => {
    const id = await start([plan(ownStep('fix')), shell('sleep 86400'), edit, finish()]);
    await inCommand();
    await world.finish(world.api.act({ kind: 'skip-step', task: id, step: 'fix' }));
    const task = await world.reach(id, 'ready');
    assert.deepEqual([stepOf(task, 'fix').status, world.folders.versionOf()], ['retired', 0]);
    assert.deepEqual(
      task.commands.map(({ step, exit }) => [step, exit]),
      [['fix', 'interrupted']],
    );
  });

  it('takes a message once', async () => {
    const id = await start([plan(ownStep('fix')), shell('sleep 60'), finish()]);
    await inCommand();
    await world.finish(world.actions.sendMessage(id, 'Round in cents.', { step: 'fix' }));
    const task = await world.reach(id, 'ready');
    assert.equal(heard().match(/Round in cents/g)?.length, 1);
    assert.deepEqual(
      sentMessagesOf(task).map(({ status }) => status),
      ['delivered'],
    );
  });

  it('keeps the briefing and the risk that come with its question', async () => {
    const briefing = { summary: 'It waits for a currency.' };
    const id = await start([
      plan(ownStep('fix')),
      finish({ ...decision('Which currency?'), ...risk(1), briefing }),
    ]);
    const task = await world.reach(id, 'needs-decision');
    assert.equal(task.briefing?.summary, briefing.summary);
    assert.deepEqual(stepOf(task, 'fix').results[0].risk, risk(1).risk);
  });

  it('is not credited with what the coordinator runs after it in the same turn', async () => {
    const id = await start([
      plan(ownStep('fix'), step('more', { dependsOn: ['fix'] })),
      [shell('echo inside'), finish(), shell('echo outside')],
    ]);
    await world.until(() => world.task(id).commands.length === 2);
    assert.deepEqual(
      world.task(id).commands.map(({ step }) => step),
      ['fix', undefined],
    );
  });

  it('may have a role that only sounds like a review', async () => {
    const id = await start([plan(ownStep('fix', { role: 'preview-builder' })), finish()]);
    assert.equal((await world.reach(id, 'ready')).steps.length, 1);
  });

  it('hands its conversation, and whether it writes, to a step that continues it', async () => {
    const id = await start([
      plan(ownStep('look', { writes: false }), step('more', { continues: 'look' })),
      report(),
      finish(),
    ]);
    const { steps, conversations } = await world.reach(id, 'ready');
    assert.deepEqual([steps[1].writes, conversations.length], [false, 1]);
  });

  it('is not continued by a step that is listed before it', async () => {
    const id = await start([plan(step('more', { continues: 'fix' }), ownStep('fix')), finish()]);
    assert.deepEqual((await world.reach(id, 'ready')).steps, []);
    assert.match(heard(), /"more" continues your own step "fix"\. Add it after that one/);
  });

  it('asks the user, and goes on with their answer and its edit tools', async () => {
    const id = await start([
      plan(ownStep('fix')),
      finish(decision('Which currency?')),
      [edit, shell('npm test'), finish()],
    ]);
    const [asked] = openDecisions(await world.reach(id, 'needs-decision'));
    await world.finish(world.actions.decide(id, asked.id, asked.options[0].id));
    await world.reach(id, 'ready');
    assert.match(heard(), /Euros/);
    assert.equal(world.folders.versionOf(), 1);
  });
});
