import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import { cast, finish, plan, report, step } from '../../../../dev/model/moves';
import { Daily } from '../../../support/daily';
import { invalidField } from '../../../support/refusals';

const look = '---\nroles:\n  looker:\n---\nLook closely.';

describe("A task and the repository's files", () => {
  let world: World;
  beforeEach(() => (world = new World().open()));
  const create = (draft: object) => world.actions.create({ goal: 'Fix it.', ...draft });
  const script = cast({
    coordinator: [plan(step('a', { role: 'looker' })), finish()],
    a: [report()],
  });

  it('works where the config says unless its draft does, and is set up as the config was', async () => {
    world.settings.worktreeSetUp = () => ({ copy: [], command: 'mine' });
    world.files['.taskwright/config.jsonc'] =
      '{"workIn": "worktree", "worktree": {"setUpCommand": "ours"}}';
    const { id, setup } = create({});
    assert.deepEqual(
      [setup.workIn, create({ workIn: 'folder' }).setup.workIn],
      ['worktree', 'folder'],
    );
    world.files['.taskwright/config.jsonc'] = '{"worktree": {"setUpCommand": "edited"}}';
    await world.finish(world.actions.start(id));
    await world.until(() => world.task(id).worktrees[0]?.state.base);
    assert.deepEqual(
      world.folders.commands.map(({ command }) => command),
      ['ours'],
    );
  });

  it('keeps its own copy of a playbook, through a restart too', async () => {
    world.files['.taskwright/playbooks/Look.md'] = look;
    const { id } = create({ playbook: ' LOOK ' });
    world.files['.taskwright/playbooks/Look.md'] = '---\nroles: [';
    assert.throws(() => create({ playbook: 'look' }), {
      code: 'invalid',
      paths: ['.taskwright/playbooks/Look.md'],
    });
    assert.equal(create({}).setup.playbook, 'flexible');
    world.open().server.script = script;
    await world.finish(world.actions.start(id));
    assert.match((await world.reach(id, 'ready')).messages[0].text, /<guidance>\nLook closely\./);
  });

  it('has a schedule keep its copy when it is edited after the file has gone', async () => {
    world.files['.taskwright/playbooks/look.md'] = look;
    const daily = new Daily({ playbook: 'look' }, world);
    delete world.files['.taskwright/playbooks/look.md'];
    daily.edit({ goal: 'Look again.' });
    world.server.script = script;
    assert.deepEqual((await daily.press('runNow')).history, ['manual ready']);
  });

  it('has a schedule take the config once it is trusted, and then keep it', async () => {
    world.files['.taskwright/config.jsonc'] = '{"requiredChecks": ["ours"]}';
    world.settings.trustsConfig = () => false;
    const daily = new Daily({ checks: ['mine'], options: { onlyIfFailing: true } }, world);
    world.settings.trustsConfig = () => true;
    await daily.press('runNow');
    world.files['.taskwright/config.jsonc'] = '{"requiredChecks": ["edited"]}';
    await daily.press('runNow');
    assert.deepEqual(
      world.folders.commands.map(({ command }) => command),
      ['mine', 'ours', 'mine', 'ours'],
    );
  });

  it("has an edit of a schedule take the config afresh, and keep the user's own checks", () => {
    world.files['.taskwright/config.jsonc'] =
      '{"checks": ["old"], "requiredChecks": ["gone", "both"]}';
    const daily = new Daily({ requiredChecks: ['both'] }, world);
    world.files['.taskwright/config.jsonc'] =
      '{"checks": ["old", "lint"], "requiredChecks": ["new"]}';
    daily.edit(daily.schedule.setup);
    const { checks, requiredChecks } = daily.schedule.setup;
    assert.deepEqual(
      [checks, requiredChecks],
      [
        ['old', 'lint'],
        ['new', 'both'],
      ],
    );
  });

  it('has no playbook of a folder that is not trusted', () => {
    world.files['.taskwright/playbooks/look.md'] = look;
    assert.throws(
      () => create({ playbook: 'lok' }),
      invalidField('playbook', 'no-playbook', '"look"'),
    );
    world.settings.trustsConfig = () => false;
    assert.throws(() => create({ playbook: 'look' }), invalidField('playbook', 'untrusted'));
  });

  it('has its inputs filled in as text, once', () => {
    const { goal, title, notes } = create({
      goal: 'Upgrade {{ Package }}, not \\{{package}} or ${{ env }}.',
      notes: '{{why}}',
      inputs: { PACKAGE: ' $& {{why}} ', why: 'Old.' },
    });
    assert.deepEqual([goal, notes], ['Upgrade $& {{why}}, not {{package}} or ${{ env }}.', 'Old.']);
    assert.match(title, /^Upgrade \$&/);
    assert.equal(create({ goal: 'Fix {{user}}.' }).goal, 'Fix {{user}}.');
  });

  for (const [draft, reason, naming] of [
    [{ inputs: { package: ' ' } }, 'missing-input', '"package"'],
    [{ inputs: { pakage: 'a' } }, 'unknown-input', '"package"'],
    [
      { inputs: { package: 'a' }, requiredChecks: ['npm ls {{package}}'] },
      'input-in-command',
      '{{package}}',
    ],
  ] as const) {
    it(`is refused with ${JSON.stringify(draft)}`, () =>
      assert.throws(
        () => create({ goal: 'Up {{package}}', ...draft }),
        invalidField('inputs', reason, naming),
      ));
  }
});
