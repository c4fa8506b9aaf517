import assert from 'node:assert/strict';
import { finish, shell } from '../../../dev/model/moves';
import { Refusal } from '../../../src/engine/base/errors';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright run --unattended', () => {
  const cli = useCli();
  const denied = [shell('touch a'), shell('touch b'), finish()];

  it('ends Ready, names the way to allow what was denied, and allows only what is asked for', async () => {
    cli.play({ coordinator: [...denied, ...denied] });
    const { status, stdout, stderr } = await cli.run('run Look. --unattended');
    const [{ id }] = await cli.json('list');
    assert.equal(status, 0);
    assertShows(stdout, 'While nobody was here', '1.', 'touch a', '2.', 'touch b');
    assertShows(stderr, `taskwright allow ${id}`);
    assertShows(
      (await cli.run(`show ${id}`)).stdout,
      'with something denied',
      'Denied 2: bash: touch b',
    );

    assertShows(
      (await cli.run(`allow ${id} 3`)).stderr,
      '"3"',
      '1 (bash: touch a), 2 (bash: touch b)',
    );
    const { denials } = await cli.json(`allow ${id} 2`);
    assert.deepEqual(denials, [
      { text: 'bash: touch a', allowed: false },
      { text: 'bash: touch b', allowed: true },
    ]);
    assert.deepEqual(cli.commandsRun(), ['touch b']);
  });

  it('holds for each task of a list, and for the runs of a schedule', async () => {
    cli.play({ coordinator: denied });
    const tasks = await cli.json('run --list --unattended', 0, { input: '- One.\n- Two.\n' });
    assert.deepEqual(
      tasks.map(({ unattended, denials }) => [unattended, denials.length]),
      [
        [true, 2],
        [true, 2],
      ],
    );
    const { id } = await cli.json('schedule create Look. --at 9:00 --unattended');
    assertShows((await cli.run(`schedule show ${id}`)).stdout, 'unattended');
    await cli.json(`schedule run ${id}`);
    await cli.until(
      () =>
        cli.world.project.tasks.summaries().filter(({ state }) => state === 'ready').length === 3,
    );
  });
});

describe('Without a sandbox', () => {
  const cli = useCli();
  beforeEach(() => {
    cli.world.sandbox.lack = () =>
      Promise.resolve({ cause: 'It is missing.', remedy: 'Install `it`.' });
    cli.play({ coordinator: [finish()] });
  });

  it('"auto" goes on, and run, the report and doctor give the remedy', async () => {
    const { status, stdout, stderr } = await cli.run('run Look.');
    const doctor = await cli.run('doctor');
    assert.deepEqual([status, doctor.status], [0, 0]);
    for (const text of [stdout, stderr, doctor.stdout])
      assertShows(text, 'sandbox', 'It is missing. Install `it`.');
  });

  it('"required" creates no task, and doctor fails', async () => {
    await cli.run('config sandbox required');
    assert.equal((await cli.refused('run Look.', 1, 'not-allowed')).reason, 'sandbox-required');
    assert.deepEqual([await cli.json('list'), (await cli.run('doctor')).status], [[], 1]);
  });
});

describe('taskwright wait', () => {
  const cli = useCli();

  it('does not wait for ever on a runner that has frozen', async () => {
    cli.play(() => new Promise(() => {}));
    const { id } = await cli.json('run Look. --detach');
    const waiting = cli.begin(`wait ${id}`);
    await waiting.shows('Planning');
    await cli.world.clock.pass(5000);
    cli.installation.api.task = () => Promise.reject(new Refusal('runner-lost', 'It is frozen.'));
    const { status, stderr } = await waiting.end();
    assert.equal(status, 1);
    assertShows(stderr, 'It is frozen.');
  });
});
