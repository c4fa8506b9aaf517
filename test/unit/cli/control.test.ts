import assert from 'node:assert/strict';
import { finish, plan, report, shell, step } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe('Controlling a task from the command line', () => {
  const cli = useCli();

  it('says why a failed step cannot be retried while the task has an open question', async () => {
    cli.play({
      coordinator: [plan(step('a')), shell('sleep 5'), shell('sleep 5'), finish()],
      a: [report({ outcome: 'failed' })],
    });
    const { id } = await cli.json('run Try it --max-requests 3', 3);
    const [{ state, can, whyNoRetry }] = (await cli.installation.api.task(id)).steps;
    assert.deepEqual([state, can], ['failed', []]);
    assert.match(whyNoRetry, /retried or skipped.*open question/);
  });

  it('pauses on Ctrl+C and exits 130, steers and resumes, and exits 4 for a stopped task', async () => {
    cli.play(() => shell('sleep 600'));
    const running = cli.begin('run Take long', { tty: true });
    await cli.until(() => cli.requests.length);
    running.pressCtrlC();
    assert.equal((await running.end()).status, 130);
    const [{ id, state }] = await cli.json('list');
    assert.equal(state, 'paused');
    const held = await cli.run(`wait ${id}`);
    assert.equal(held.status, 3);
    assertShows(held.stderr, `taskwright resume ${id}`);

    assert.equal((await cli.json(`resume ${id}`)).state, 'working');
    await cli.refused(`resume ${id}`, 1, 'not-allowed');
    assert.equal((await cli.json(`message ${id} Round down.`)).messages[0].text, 'Round down.');
    assert.equal((await cli.json(`pause ${id}`)).state, 'paused');
    await cli.json(`resume ${id}`);
    const waiting = cli.begin(`wait ${id}`);
    assert.equal((await cli.json(`stop ${id}`)).state, 'stopped');
    assert.equal((await waiting.end()).status, 4);
  });

  it('offers at a terminal to go on with a paused task', async () => {
    cli.play(() => shell('sleep 600'));
    const { id } = await cli.json('run Take long --detach');
    await cli.json(`pause ${id}`);
    cli.play(() => finish());
    assert.equal((await cli.json(`wait ${id}`, 3, { answers: [false] })).state, 'paused');
    assert.equal((await cli.json(`wait ${id}`, 0, { answers: [true] })).state, 'ready');
  });

  it('messages, retries and skips steps, by their key or their place', async () => {
    cli.play({
      coordinator: [
        plan(step('a'), step('b', { writes: false })),
        shell('sleep 60'),
        ...Array(4).fill(finish()),
      ],
      a: [shell('sleep 60'), report()],
      b: [report({ outcome: 'failed' }), shell('sleep 600')],
    });
    const { id } = await cli.json('run Watch me --detach');
    await cli.world.clock.pass(5000);
    assert.equal((await cli.json(`show ${id}`)).steps[1].state, 'failed');

    assertShows((await cli.refused(`skip ${id} 3`, 2, 'invalid')).message, '1 (a)', '2 (b)');
    assert.equal((await cli.json(`retry ${id} b --note Gently.`)).steps[1].state, 'running');
    await cli.until(() => cli.prompts().includes('Gently.'));
    assert.equal((await cli.json(`skip ${id} 2`)).steps[1].state, 'retired');
    await cli.json(`message ${id} --step 1`, 0, { input: 'Round in cents.' });
    const { messages } = await cli.json(`wait ${id}`);
    assert.deepEqual(messages.at(-1), {
      by: 'user',
      step: 'a',
      text: 'Round in cents.',
      status: 'delivered',
    });
    assertShows(
      (await cli.run(`show ${id}`)).stdout,
      '✓ Step a',
      '- Step b',
      'Round in cents.',
      'Step a',
    );
  });
});
