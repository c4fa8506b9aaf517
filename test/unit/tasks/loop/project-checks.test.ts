import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import {
  cast,
  check,
  decision,
  finish,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../../dev/model/moves';
import { checkChoicesOf, rememberChecks } from '../../../../src/engine/tasks/loop/project-checks';
import { remarkOn } from '../../../../src/engine/reports/status';

const config = '.taskwright/config.jsonc';

describe("a folder's checks", () => {
  let world: World;
  beforeEach(() => {
    world = new World().open();
    world.files['package.json'] = JSON.stringify({ scripts: { test: 'jest', lint: 'xo' } });
  });
  const frozen = (draft = {}) => {
    const { checks, requiredChecks } = world.actions.create({ goal: 'Fix it.', ...draft }).setup;
    return { checks, requiredChecks };
  };
  const choices = () => checkChoicesOf(world.project.ports);

  it('are the proposed ones in a trusted folder, until the user chooses, and the choice is remembered', () => {
    assert.deepEqual([choices().confirmed, frozen().checks], [false, ['npm run lint', 'npm test']]);
    rememberChecks(world.project.ports, ['npm test']);
    assert.deepEqual(choices().checks, [
      { command: 'npm test', ticked: true },
      { command: 'npm run lint', ticked: false },
    ]);
    assert.deepEqual(frozen().checks, ['npm test']);
  });

  it('are only proposed in a folder that nobody has trusted, and taken if it is trusted by the start', async () => {
    world.settings.trustsConfig = () => false;
    const { id, setup } = world.actions.create({ goal: 'Fix it.' });
    assert.deepEqual([choices().inUse, setup.checks], [false, undefined]);
    world.settings.trustsConfig = () => true;
    await world.finish(world.actions.start(id));
    assert.deepEqual(world.task(id).setup.checks, ['npm run lint', 'npm test']);
  });

  it('are known not to run as soon as one has been tried', async () => {
    const script = cast({ coordinator: [plan(step('a'))], a: [check, shell('sleep 600')] });
    const id = await world.start(script, { checks: ['exit 127'] });
    await world.until(() => world.task(id).commands.length > 0);
    assert.equal(remarkOn(world.task(id))?.text, 'A check cannot run here');
  });

  it('follow a correction that is made with Edit', async () => {
    rememberChecks(world.project.ports, ['npm run tset']);
    const { id, goal } = world.actions.create({ goal: 'Fix it.' });
    await world.finish(world.actions.edit(id, { goal, checks: ['npm test'] }, 1));
    assert.deepEqual(frozen().checks, ['npm test']);
  });

  it('come from the config, with its comments and trailing commas, and required ones add up', () => {
    world.files[config] =
      '{\r\n  // Ours\r\n  "checks": [" make test ",],\r\n  "requiredChecks": ["make lint"],\r\n}';
    assert.deepEqual(frozen({ requiredChecks: ['mine'] }), {
      checks: ['make test'],
      requiredChecks: ['make lint', 'mine'],
    });
    assert.deepEqual(frozen({ checks: [] }).checks, []);
  });

  it("follow a config that has changed since the user's choice", () => {
    rememberChecks(world.project.ports, []);
    world.files[config] = '{ "checks": ["make test"] }';
    assert.deepEqual(choices().checks, [{ command: 'make test', ticked: true }]);
  });

  for (const [text, naming] of [
    ['{ "checks": ["npm test"', /line 1/],
    ['{ "check": ["npm test"] }', /"check"/],
    ['{ "checks": [1] }', /checks/],
  ] as const) {
    it(`are never dropped in silence by the config ${text}`, () => {
      world.files[config] = text;
      assert.throws(frozen, { code: 'invalid', paths: [config], message: naming });
    });
  }

  it('are read from the config only once the folder is trusted', async () => {
    world.files[config] = '{ "checks": ["make test"], "requiredChecks": ["make lint"] }';
    world.settings.trusted = () => false;
    const { id, setup } = world.actions.create({ goal: 'Fix it.' });
    assert.deepEqual([setup.checks, setup.requiredChecks], [undefined, []]);
    world.settings.trusted = () => true;
    await world.finish(world.actions.start(id));
    const { checks, requiredChecks } = world.task(id).setup;
    assert.deepEqual([checks, requiredChecks], [['make test'], ['make lint']]);
  });

  it('are frozen with a task, and creating it runs none', async () => {
    world.files[config] = '{ "checks": ["make test"] }';
    const { id } = world.actions.create({ goal: 'Fix it.' });
    await world.clock.pass(60_000);
    assert.deepEqual(world.folders.commands, []);
    world.files[config] = '{ "checks": [] }';
    await world.finish(world.actions.start(id));
    assert.deepEqual(world.task(id).setup.checks, ['make test']);
  });

  it('need no new baseline for the next task on the same files', async () => {
    const script = cast({
      coordinator: [plan(step('a')), finish(decision('Keep `exit 1`?'))],
      a: [write('a', ''), report()],
    });
    const draft = { checks: ['exit 1'], workIn: 'worktree' };
    const baselines = async () =>
      (await world.reach(await world.start(script, draft), 'needs-decision')).commands
        .filter(({ trial }) => trial?.files === 'starting')
        .map(({ reused }) => reused ?? false);
    assert.ok(!(await baselines()).includes(true));
    assert.ok((await baselines()).includes(true));
  });
});
