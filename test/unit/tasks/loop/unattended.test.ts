import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  checks,
  decision,
  finish,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../../dev/model/moves';
import type { ModelRequest } from '../../../../src/demo/scripted-model';
import { openDecisions } from '../../../../src/engine/model/queries';
import { nobodyIsHere } from '../../../../src/engine/prompts/unattended';

describe('An unattended task', () => {
  let world: World;
  let requests: ModelRequest[];
  beforeEach(() => ([world, requests] = [new World().open(), []]));

  const start = (parts: Record<string, Line[]>, draft = {}) =>
    world.start((request) => (requests.push(request), cast(parts)(request)), {
      unattended: true,
      ...draft,
    });
  const readOnly = step('a', { writes: false });
  const commandsRun = () => world.folders.commands.map(({ command }) => command);
  const reportOf = async (id: string) => (await world.api.document(id)).markdown;

  it('is denied what its rules ask about, also in a subagent, and lists each denial once', async () => {
    const id = await start({
      coordinator: [plan(readOnly), finish()],
      a: [
        shell('touch a'),
        shell('touch a'),
        { tool: 'task', args: { prompt: 'Help.' } },
        report(),
      ],
      other: [shell('touch b')],
    });
    await world.reach(id, 'ready');
    assert.deepEqual(commandsRun(), []);
    assert.match(await reportOf(id), /\n1\. `bash: touch a`\n2\. `bash: touch b`\n\n/);
  });

  for (const unattended of [true, false])
    it(`${unattended ? 'is not told' : 'differs from an attended one, which is told'} to ask after a denial`, async () => {
      await world.reach(await start({ coordinator: [finish()] }, { unattended }), 'ready');
      assert.equal(/Ask them only[^.]*denied/.test(requests[0].prompts[0]), !unattended);
    });

  it('gets its denial to OpenCode even if the first try is lost', async () => {
    let lost = 0;
    world.network.carry = ({ name }) =>
      name === 'answer' && lost++ === 0 ? 'request-lost' : 'delivered';
    await world.reach(await start({ coordinator: [shell('touch a'), finish()] }), 'ready');
    assert.equal(lost, 2);
  });

  for (const workIn of ['folder', 'worktree'])
    it(`may run exactly what the user allows in the next round, in a ${workIn} where nothing has changed`, async () => {
      const task = await start(
        {
          coordinator: [shell('touch a'), finish(), shell('touch a'), shell('touch a b'), finish()],
        },
        { workIn },
      );
      await world.reach(task, 'ready');
      await world.until(() => world.project.tasks.live().length === 0);
      await assert.rejects(world.finish(world.api.act({ kind: 'allow', task, denials: ['x'] })), {
        reason: 'no-denial',
      });
      await world.finish(world.api.act({ kind: 'allow', task }));
      const { rounds } = await world.reach(task, 'ready');
      assert.deepEqual([rounds.length, commandsRun()], [1, ['touch a']]);
      assert.match(
        await reportOf(task),
        /1\. `bash: touch a`, which you have allowed since\n2\. `bash: touch a b`\n/,
      );
    });

  it("answers a worker's and the coordinator's request for a decision, and reports what they took", async () => {
    const id = await start({
      coordinator: [
        plan(readOnly),
        finish(decision('Which port?')),
        finish({ summary: 'I took port 80.' }),
      ],
      a: [
        report(decision('Which currency?')),
        report({ summary: 'Done.\nAssumed: euros.\nAssumed: no tax.' }),
      ],
    });
    assert.deepEqual((await world.reach(id, 'ready')).decisions, []);
    assert.ok(requests.findLast(({ step }) => step === 'a')?.results[0].includes(nobodyIsHere));
    assert.match(
      await reportOf(id),
      /- “Which currency\?” The model says: euros\. no tax\.\n- “Which port\?” The model says: I took port 80\.\n\n/,
    );
  });

  it('waits for the user if the model insists, and offers to allow what was denied', async () => {
    const ask = report(decision('May I publish?'));
    const task = await start({
      coordinator: [plan(readOnly), 'I wait.', finish()],
      a: [shell('touch a'), ask, ask, shell('touch a'), report()],
    });
    const [{ id, options }] = openDecisions(await world.reach(task, 'needs-decision'));
    assert.match(options.at(-1)?.description ?? '', /bash: touch a/);
    await world.finish(world.api.act({ kind: 'decide', task, ask: id, option: 'allow-denied' }));
    await world.reach(task, 'ready');
    assert.deepEqual(commandsRun(), ['touch a']);
  });

  it('gets to the user even if the model rewords its question each time', async () => {
    const id = await start({
      coordinator: [1, 2, 3, 4, 5].map((n) => finish(decision(`Which of ${n}?`))),
    });
    assert.equal(openDecisions(await world.reach(id, 'needs-decision'))[0].question, 'Which of 4?');
  });

  const stops = {
    'a plan that the user asked to see': [{ planFirst: true }, [plan(step('a'))], 'approve-plan'],
    'its budget': [{ budget: { requests: 1 } }, [shell('ls'), shell('ls')], 'extend'],
    'a failing check': [
      { checks: ['exit 1'] },
      [plan(step('a')), finish({ ...decision('Accept exit 1?'), ...checks('exit 1') })],
      'waive',
    ],
  } as const;
  for (const [name, [draft, coordinator, option]] of Object.entries(stops))
    it(`still stops for ${name}, while the next task goes on`, async () => {
      world.settings.mostTasks = () => 1;
      const parts = { coordinator: [...coordinator], a: [write('code.js', ''), report()] };
      const first = await start(parts, { ...draft, workIn: 'worktree' });
      const [{ options }] = openDecisions(await world.reach(first, 'needs-decision'));
      assert.ok(options.some(({ id }) => id === option));
      await world.reach(await start({ coordinator: [finish()] }, { workIn: 'worktree' }), 'ready');
    });

  it("is what the repository's config says, unless the draft says otherwise", () => {
    world.files['.taskwright/config.jsonc'] = '{ "unattended": true }';
    const made = [undefined, false].map((unattended) =>
      world.actions.create({ goal: 'Fix it.', unattended }),
    );
    assert.deepEqual(
      made.map(({ setup }) => setup.unattended),
      [true, undefined],
    );
  });
});
