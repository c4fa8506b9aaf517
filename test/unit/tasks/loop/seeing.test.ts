import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import { cast, decision, finish, plan, report, shell, step } from '../../../../dev/model/moves';
import { toolUseOf } from '../../../../src/engine/adapters/opencode/tool-use';
import { minute, second } from '../../../../src/engine/base/clock';
import { openDecisions } from '../../../../src/engine/model/queries';
import { withPlaybook } from '../../../../src/engine/playbooks';
import { activityText } from '../../../../src/engine/reports/activity';
import { overviewOf } from '../../../../src/engine/reports/overview';
import { scaleOf } from '../../../../src/webviews/pages/timeline-scale';
import { invalidField } from '../../../support/refusals';

describe('What the user sees of a task', () => {
  let world: World;
  beforeEach(() => (world = new World().open()));
  const overview = (id: string) => overviewOf(withPlaybook(world.task(id)));
  const chain = ['a', 'b', 'c'].map((key, index, all) =>
    step(key, { dependsOn: all.slice(0, index) }),
  );

  async function inSecondStep() {
    const id = await world.start(
      cast({
        coordinator: [plan(...chain)],
        a: [report({ summary: 'A is done.' })],
        b: [shell('sleep 86400')],
      }),
    );
    await world.until(() => world.server.busy().some(({ turn }) => turn?.command));
    return id;
  }

  it('follows a command four times a second at most, writes nothing, and notices silence', async () => {
    const id = await inSecondStep();
    await world.clock.pass(second);
    const { id: worker, directory } = world.server.busy()[0];
    const print = (output: string) => {
      const use = toolUseOf({
        call: 'c',
        tool: 'bash',
        status: 'running',
        input: { command: 'npm test' },
        output,
      });
      world.server.listener?.hear({
        kind: 'progress',
        at: { id: worker, directory },
        progress: { kind: 'tool', use },
      });
    };
    let [redraws, commits] = [0, 0];
    world.project.live.changed.on(() => redraws++);
    world.committed.on(() => commits++);
    for (let line = 1; line <= 200; line++) {
      print(`\x1b[32mok\x1b[0m /project/a.js\n10%\r${line}\n`);
      await world.clock.pass(10);
    }
    assert.ok(redraws >= 7 && redraws <= 8, String(redraws));
    assert.equal(commits, 0);

    await world.clock.pass(40 * second);
    const [activity] = world.project.live.shown.get(id)!;
    assert.deepEqual([activity.step, activity.output], ['b', ['ok a.js', '200']]);
    assert.match(activityText(activity, world.clock.now()), /^Running npm test · 0:4[12]$/);
    assert.equal(
      activityText(activity, world.clock.now() + 3 * minute),
      'Silent for 3 min · Running npm test',
    );
    await world.finish(world.api.act({ kind: 'pause', task: id }));
    await world.clock.pass(second);
    assert.equal(world.project.live.shown.has(id), false);
  });

  it('counts the steps that a stop has left undone', async () => {
    const id = await inSecondStep();
    await world.finish(world.api.act({ kind: 'stop', task: id }));
    assert.deepEqual(world.project.tasks.summary(id)?.steps, [1, 3, 3]);
    assert.equal(overview(id).counts, '1 completed · 2 not finished');
  });

  it("has the last step's result as the latest, and not the pause", async () => {
    const id = await inSecondStep();
    await world.finish(world.api.act({ kind: 'pause', task: id }));
    assert.equal(overview(id).result, 'Step a: completed\n\n> A is done.');
  });

  it('has a timeline with each step, check and wait, and what each cost', async () => {
    world.server.costOfRequest = 0.5;
    const id = await world.start(
      cast({
        coordinator: [
          plan(step('a'), step('b', { continues: 'a' })),
          finish(decision('Which?')),
          finish(),
        ],
        worker: [shell('sleep 20'), report(), report()],
      }),
      { checks: ['npm test'], budget: { cost: 10, requests: 0, minutes: 0 } },
    );
    await world.reach(id, 'needs-decision');
    await world.clock.pass(600 * minute);
    await world.finish(world.actions.decide(id, openDecisions(world.task(id))[0].id, '1'));
    await world.reach(id, 'ready');
    const { timeline, budget } = overview(id);
    assert.deepEqual(
      timeline.map(({ name, cost, bars }) => [name, cost, bars.length]),
      [
        ['Coordinator', '$1.50', 3],
        ['Step a', '$1.00', 1],
        ['Step b', '$0.50', 1],
        ['npm test', undefined, 1],
        ['Waiting for you', undefined, 1],
      ],
    );
    assert.deepEqual(budget, [{ name: 'Cost', text: '$3.00 of $10.00', used: 3, limit: 10 }]);

    const { place } = scaleOf(timeline, world.clock.now());
    const [work, wait] = [1, 4]
      .map((lane) => timeline[lane].bars[0])
      .map(({ from, to = 0 }) => place(to) - place(from));
    assert.ok(
      work > 0.6 && wait < 0.2,
      `The work has ${work} of the width, and ten hours' wait ${wait}.`,
    );
  });

  it("says which model each role used, where one goes on in another's conversation", async () => {
    const profiles = { maker: { model: 'scripted/m1' }, mender: { model: 'scripted/m2' } };
    const steps = [step('a', { role: 'maker' }), step('b', { role: 'mender', continues: 'a' })];
    const id = await world.start(
      cast({ coordinator: [plan(...steps), finish()], worker: [report(), report()] }),
      { profiles },
    );
    await world.reach(id, 'ready');
    const used = (role: string) =>
      new Map(overview(id).technical).get(`Role: ${role}`)?.split('\n')[1];
    assert.deepEqual(
      [used('maker'), used('mender')],
      ['Used: default agent · scripted/m1', 'Used: default agent · scripted/m2'],
    );
  });

  it('has a title that follows an edited goal, unless the user wrote it', async () => {
    for (const [title, expected] of [
      [undefined, 'Round the tax'],
      ['Mine', 'Mine'],
    ]) {
      const task = world.actions.create({ goal: 'Fix the total.', title });
      await world.finish(
        world.actions.edit(task.id, { goal: 'Round the tax.', title: task.title }, 1),
      );
      assert.equal(world.task(task.id).title, expected);
    }
  });

  it('is found by a word of its goal, also after an edit', async () => {
    const { id } = world.actions.create({ goal: 'Fix the total. It ignores Quantities.' });
    const find = (word: string) => world.finish(world.project.goals.idsWith(word));
    assert.deepEqual([await find('quantities'), await find('tax')], [[id], []]);
    await world.finish(world.actions.edit(id, { goal: 'Round the tax.' }, 1));
    assert.deepEqual([await find('quantities'), await find('TAX')], [[], [id]]);
  });

  it('is one of several from a list, which are made once, and all or none', () => {
    const make = (goal: string) =>
      world.actions.createFromList({ goal, notes: 'Be brief.', title: 'Bugs' }, { id: 'list' });
    assert.throws(() => make('- One\n'.repeat(51)), invalidField('goal', 'long-list', '50'));
    assert.throws(() => make('- [x] One'), invalidField('goal', 'empty-list'));
    make('# Cart\n- One\n- Two');
    assert.deepEqual(
      make('# Cart\n- One\n- Two').map(({ title, notes, setup }) => [title, notes, setup.workIn]),
      ['One', 'Two'].map((title) => [title, '# Cart\n\nBe brief.', 'worktree']),
    );
    assert.equal(world.project.tasks.summaries().length, 2);
  });
});
