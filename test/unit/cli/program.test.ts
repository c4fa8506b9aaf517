import assert from 'node:assert/strict';
import fs from 'node:fs';
import { version } from '../../../package.json';
import { decision, finish } from '../../../dev/model/moves';
import { commandIn } from '../../../src/cli/program';
import { assertShows, useCli } from '../../support/cli';

describe('Any call of taskwright', () => {
  const cli = useCli();

  for (const [words, named] of [
    ['lst', 'list'],
    ['runner statsu', 'status'],
    ['run Fix --chek x', '--check'],
    ['show', 'id'],
    [['run', ' '], ''],
    ['run Fix --playbook debgu', 'debug'],
    ['run Fix --model gpt', 'provider/id'],
    ['run Fix --max-cost much', '--max-cost'],
    ['run Fix --max-requests 1.5', '--max-requests'],
    ['run --list --title One', '--title'],
    ['run --brief None', '"None"'],
    ['list -C nowhere', 'nowhere'],
    ['schedule create Look --at 25:00', '25:00'],
    ['schedule create Look --at 9am --days mon-fry', '"fry"'],
    ['config maxWorkers 0', 'taskwright.maxWorkers'],
    ['usage --month March', '--month'],
  ] as const)
    it(`exits 2 for "${String(words)}", and names what is wrong or what was meant`, async () => {
      const { status, stdout, stderr } = await cli.run(words);
      assert.deepEqual([status, stdout], [2, '']);
      assertShows(stderr, named);
      await cli.refused(words, 2, 'invalid');
    });

  it('names the field at fault in its JSON', async () => {
    const { fields } = await cli.refused(['run', ' '], 2, 'invalid');
    assert.deepEqual(Object.keys(fields), ['goal']);
  });

  it('prints its help with examples, and its version', async () => {
    const { status, stdout } = await cli.run('--help');
    assert.equal(status, 0);
    assertShows(stdout, 'run', 'apply', 'schedule', 'doctor', '\n  $ taskwright');
    assertShows((await cli.run('run --help')).stdout, '--check', '--json');
    assert.equal((await cli.run('--version')).stdout, `${version}\n`);
  });

  it('finds the command after the global options', () => {
    assert.equal(commandIn(['--json', '-C', 'run', '--trust', 'list', 'more']), 'list');
    assert.equal(commandIn(['--json']), undefined);
  });

  it('starts and writes nothing to list no tasks', async () => {
    assert.deepEqual([await cli.json('list'), await cli.json('schedule list')], [[], []]);
    assert.deepEqual([cli.installation.status, fs.existsSync(cli.home)], [undefined, false]);
  });

  it('takes any unique prefix for an id, and names the tasks that share one', async () => {
    await cli.json('runner start');
    for (const id of ['abc000000001', 'abd000000002'])
      await cli.installation.api.act({ kind: 'create-task', id, draft: { goal: 'Wait.' } });
    assert.equal((await cli.json('show ABD')).id, 'abd000000002');
    const { message } = await cli.refused('show ab', 2, 'invalid');
    assertShows(message, 'abc000000001', 'abd000000002');
    await cli.refused('show z', 1, 'not-found');
    await cli.refused(['show', ' '], 2, 'invalid');
  });

  it('repeats -C in the commands that it suggests', async () => {
    cli.play({ coordinator: [finish()] });
    const { stdout, stderr } = await cli.run('-C ../project run Look --detach');
    assertShows(stderr, `taskwright -C ../project wait ${stdout.trim()}`);
  });

  it("lets a task's shell read, and refuses it whatever would change something", async () => {
    cli.play({ coordinator: [finish(decision('Which currency?'))] });
    const { id } = await cli.json('run Ask', 3);
    cli.installation.isInsideTask = true;
    const onTask = 'start pause resume stop answer apply update discard commit pr revise reviewed';
    for (const words of [
      ...onTask.split(' ').map((command) => `${command} ${id}`),
      ...['message', 'retry', 'skip', 'comment'].map((command) => `${command} ${id} a`),
      ...['run Escape', 'check', 'init', 'doctor', 'demo', 'sign-in', 'config maxWorkers 2'],
      ...['runner start', 'runner stop', 'runner install', 'schedule create Look --every 1h'],
    ])
      await cli.refused(words, 1, 'not-allowed');
    for (const words of ['list', `show ${id}`, `report ${id}`, `diff ${id}`, 'usage', 'config'])
      await cli.json(words);
    assert.equal((await cli.json(`wait ${id}`, 3)).state, 'needs-decision');
  });
});
