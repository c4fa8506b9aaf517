import assert from 'node:assert/strict';
import { finish } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright usage', () => {
  const cli = useCli();
  beforeEach(async () => {
    cli.play({ coordinator: [finish()] });
    for (const goal of ['First', 'Second']) await cli.json(`run ${goal}`);
  });

  it('sums the requests by day, model and task, as JSON, as tables and as CSV', async () => {
    const { total, by } = await cli.json('usage');
    assert.deepEqual(
      [total.requests, by.task.length, by.model.length],
      [cli.requests.length, 2, 1],
    );
    assertShows((await cli.run('usage', { tty: true })).stdout, '$0.02', '█'.repeat(24), 'First');
    assert.equal((await cli.run('usage --by task')).stdout.trim().split('\n').length, 2);
    assert.equal((await cli.run('usage --all --csv')).stdout.split('\r\n').length, 4);
    assert.equal((await cli.json('usage --month 2020/3')).total.requests, 0);
  });

  it('has a limit that holds new work until it is lifted', async () => {
    assertShows((await cli.run('config monthlyLimit 0.01')).stderr, 'taskwright usage');
    const { status, stdout, stderr } = await cli.run('run Look. --json');
    assert.deepEqual([status, JSON.parse(stdout).error.code], [1, 'limit-reached']);
    assertShows(stderr, '$0.01', 'taskwright usage --lift');
    assert.equal((await cli.json('usage --lift')).limit.state, 'lifted');
    await cli.json('run Look.');
  });
});
