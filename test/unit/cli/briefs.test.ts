import assert from 'node:assert/strict';
import { finish } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe("Briefs and a team's files at the command line", () => {
  const cli = useCli();
  const setUpTeam = () => cli.json('init --examples --trust');
  beforeEach(() => cli.write('package.json', '{ "scripts": { "test": "node --test" } }'));

  it('are written by init, which replaces nothing, and read only once the folder is trusted', async () => {
    assert.equal((await cli.json('init --examples')).length, 5);
    const again = await cli.run('init --examples');
    assert.deepEqual([again.status, again.stdout], [0, '']);
    assertShows(again.stderr, '--trust');
    assertShows((await cli.refused('run --brief review', 2, 'invalid')).message, '--trust');
    assert.equal((await cli.json('doctor')).find(({ name }) => name === 'Team').warning, true);
    assertShows(
      (await cli.run('--trust doctor')).stdout,
      'review, upgrade\n',
      'review, upgrade\n',
      'npm test',
    );
  });

  it('have each mistake named with its line, by doctor and by run', async () => {
    await setUpTeam();
    cli.write('.taskwright/briefs/bad.md', '---\ntitle: Bad\nworkin: folder\n---\nDo it.');
    const mistake = ['briefs/bad.md', 'line 3', '"workin"', '"workIn"'];
    const { status, stdout } = await cli.run('doctor');
    assert.equal(status, 1);
    assertShows(stdout, ...mistake);
    assertShows((await cli.refused('run --brief bad', 1, 'invalid')).message, ...mistake);
  });

  for (const encoding of ['utf16le', 'latin1'] as const)
    it(`are refused by name, and not garbled, when they are saved as ${encoding}`, async () => {
      const files = {
        '.taskwright/config.jsonc': '{ "checks": ["test café"] }',
        '.taskwright/briefs/cafe.md': 'Fix the café.',
        '.taskwright/playbooks/cafe.md': '---\nroles:\n  maker:\n---\nFor the café.',
        'briefs.json': '{ "briefs": [{ "name": "Café", "goal": "Fix it" }] }',
      };
      for (const [name, text] of Object.entries(files))
        cli.write(name, Buffer.from(text, encoding));
      const { stdout } = await cli.run('--trust doctor');
      for (const name of Object.keys(files).slice(0, 3))
        assert.match(stdout, new RegExp(`${name}.*not UTF-8`));
      const { reason } = await cli.refused('run --brief briefs.json', 1, 'invalid');
      assert.equal(reason, 'not-utf-8');
    });

  it('need their inputs, as options or at a prompt', async () => {
    await setUpTeam();
    for (const [inputs, ...named] of [
      ['', '--input package=', 'Its name in the manifest'],
      [' --input pakage=a', '"package"'],
      [' --input package', 'name=value'],
      [' --input package=a --input Package=b', '"Package"'],
    ])
      assertShows(
        (await cli.refused(`run --brief upgrade${inputs}`, 2, 'invalid')).message,
        ...named,
      );
    assert.deepEqual(await cli.json('list'), []);

    const typed = await cli.json('run --brief Upgrade --input package=cents --detach');
    const asked = await cli.json('run --brief upgrade --detach', 0, { answers: ['luxon'] });
    assert.deepEqual(
      [typed.title, asked.title, asked.playbook],
      ['Upgrade cents', 'Upgrade luxon', 'upgrade'],
    );
  });

  it("lend a schedule a brief in an edit, which keeps the schedule's own checks", async () => {
    await setUpTeam();
    const { id } = await cli.json('schedule create Look. --every 1h --require true');
    await cli.json(`schedule edit ${id} --brief review --input branch=main`);
    const { title, setup } = await cli.json(`schedule show ${id}`);
    assert.deepEqual(
      [title, setup.playbook, setup.requiredChecks],
      ['Review main', 'review', ['true']],
    );
    await cli.refused(`schedule edit ${id} --input branch=other`, 2, 'invalid');

    const shownAfter = async (options: string) => {
      await cli.json(`schedule edit ${id} ${options}`);
      return (await cli.run(`schedule show ${id}`)).stdout;
    };
    assertShows(
      await shownAfter('--plan-first --model scripted/m2 --max-cost 3'),
      'review · plan first',
      'coordinator=scripted/m2',
      '$3.00',
    );
    assert.ok(!(await shownAfter('--no-plan-first')).includes('plan first'));
  });

  it('come from an exported file too, and give way to the options', async () => {
    cli.play({ coordinator: [finish()] });
    const brief = { name: 'Nightly', goal: 'Do the nightly thing.', requiredChecks: ['true'] };
    cli.write('../nightly.json', JSON.stringify({ briefs: [brief] }));
    const { goal } = await cli.json('run --brief ../nightly.json --model scripted/m2');
    const [{ messages }] = cli.world.server.conversations.values();
    assert.deepEqual(
      [goal, messages[0].profile?.model, cli.commandsRun().at(-1)],
      [brief.goal, 'scripted/m2', 'true'],
    );
    cli.write('two.json', JSON.stringify({ briefs: [brief, { ...brief, name: 'Weekly' }] }));
    await cli.refused('run --brief two.json', 2, 'invalid');
  });

  it("are told from the user's own of the same name by personal:", async () => {
    await setUpTeam();
    await cli.installation.machine.briefs.save({ name: 'Review', goal: 'Mine.' });
    assertShows((await cli.refused('run --brief review', 2, 'invalid')).message, 'personal:review');
    assert.equal((await cli.json('run --brief personal:review --detach')).goal, 'Mine.');
  });
});
