import assert from 'node:assert/strict';
import { finish } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';
import { pressEnter } from '../../support/scripted-prompts';
import { resultsIn, suiteRun } from '../../support/tasks';

describe('taskwright check', () => {
  const cli = useCli();

  it('runs only the checks that were named or confirmed, and exits 1 when one fails', async () => {
    cli.write('package.json', '{ "scripts": { "test": "node --test" } }');
    const red = suiteRun({ pass: 'adds', fail: 'rounds counts' });
    cli.onCommand((command) =>
      command === 'lint' ? { exit: 0, output: '' } : { ...red, results: resultsIn(red.output) },
    );
    const { message } = await cli.refused('check', 3, 'needs-user');
    assertShows(message, "taskwright check --check 'npm test'");
    assert.equal((await cli.json('check --check lint'))[0].verdict, 'passed');
    assert.deepEqual(cli.commandsRun(), ['lint']);

    const { status, stdout, stderr } = await cli.run('check', { answers: [pressEnter] });
    assert.equal(status, 1);
    assertShows(stdout, '✗', 'npm test', 'rounds', 'counts');
    assertShows(stderr, 'not ok 1');
    const [{ command, verdict, failing }] = await cli.json('check', 1);
    assert.deepEqual([command, verdict, failing], ['npm test', 'failed', ['rounds', 'counts']]);
  });

  it('runs no more checks after Ctrl+C, and exits 130', async () => {
    const checking = cli.begin('check --check lint --check build');
    await cli.until(() => cli.commandsRun().length);
    checking.pressCtrlC();
    assert.deepEqual([(await checking.end()).status, cli.commandsRun()], [130, ['lint']]);
  });
});

describe('Trust at the command line', () => {
  const cli = useCli();
  const configure = () => cli.write('.taskwright/config.jsonc', '{ "requiredChecks": ["theirs"] }');
  const ranTheirs = () => cli.commandsRun().includes('theirs');

  it("leaves out the repository's commands and says so, until --trust", async () => {
    cli.play({ coordinator: [finish()] });
    configure();
    const { status, stderr } = await cli.run('run Look');
    assert.deepEqual([status, ranTheirs()], [0, false]);
    assertShows(stderr, '.taskwright/', '--trust');
    await cli.json('run Look --trust');
    assert.equal(ranTheirs(), true);
    assert.ok(!(await cli.run('check')).stderr.includes('--trust'));
  });

  it('is asked for at a terminal, until it is given', async () => {
    configure();
    for (const trusts of [false, true]) {
      const { status, asked } = await cli.run('check --check lint', { answers: [trusts] });
      assert.deepEqual([status, ranTheirs()], [0, trusts]);
      assertShows(asked[0].message, cli.folder);
    }
    await cli.json('check --check lint', 0, { answers: [] });
  });

  it('starts nothing in a folder that an editor holds untrusted', async () => {
    cli.installation.preferences.take({ trust: 'untrusted' });
    assertShows((await cli.refused('run Look', 3, 'needs-user')).message, '--trust');
    await cli.refused('run Look', 3, 'needs-user', { answers: [false] });
    assert.deepEqual(await cli.json('list'), []);
  });
});
