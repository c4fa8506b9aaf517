import assert from 'node:assert/strict';
import { finish, plan, report, step, write } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe('Reviewing and settling a result from the command line', () => {
  const cli = useCli();
  let id: string;
  const toReview = async () => (await cli.json('list --to-review')).map((task) => task.id);

  beforeEach(async () => {
    cli.play({
      coordinator: [plan(step('a')), finish()],
      a: [write('code.js', 'one\ntwo\n'), report()],
    });
    ({ id } = await cli.json('run Add code --worktree --check lint'));
  });

  it('suggests the next commands, and lists the result until it is reviewed', async () => {
    const next = ['diff', 'revise', 'apply', 'commit'].map((name) => `taskwright ${name} ${id}`);
    assertShows((await cli.run(`show ${id}`)).stdout, ...next);
    assert.deepEqual(await toReview(), [id]);
    assert.equal((await cli.json(`reviewed ${id}`)).unapplied, true);
    assert.deepEqual(await toReview(), []);
  });

  it('prints every byte of a patch for a program, and spells out control characters for a person', async () => {
    const patch = 'diff --git a/code.js b/code.js\n+bell\x07\r\n';
    const base64 = Buffer.from(patch).toString('base64');
    cli.installation.api.patch = () => Promise.resolve({ base64, omitted: ['video.mp4'] });
    const { stdout, stderr } = await cli.run(`diff ${id}`);
    assert.equal(stdout, patch);
    assertShows(stderr, 'video.mp4');
    assert.deepEqual(await cli.json(`diff ${id}`), { id, patch, omitted: ['video.mp4'] });
    assertShows((await cli.run(`diff ${id}`, { tty: true })).stdout, '+bell\\u0007\n');
    await cli.refused(`diff ${id} --from nowhere`, 2, 'invalid');
  });

  it('keeps comments on lines, takes them back, and sends the rest with revise', async () => {
    await cli.refused(`comment ${id} code.js Where`, 2, 'invalid');
    await cli.json(`comment ${id} code.js:2-1 Never mind`);
    await cli.json(`comment ${id} code.js:1 --delete`);
    await cli.refused(`comment ${id} code.js:1 --delete`, 1, 'not-found');
    const { comments } = await cli.json(`comment ${id} ./code.js#L2`, 0, { input: 'Explain this' });
    assert.deepEqual(comments, [{ text: 'Explain this', path: 'code.js', lines: [2, 2] }]);

    cli.play(() => new Promise(() => {}));
    const revised = await cli.json(`revise ${id} And soon. --detach`);
    assert.deepEqual([revised.state, revised.comments], ['working', []]);
    await cli.until(() => cli.requests.length);
    for (const sent of ['Explain this', 'And soon.']) assertShows(cli.prompts(), sent);
    assert.ok(!cli.prompts().includes('Never mind'));
  });

  it('applies the result once', async () => {
    await cli.refused(`apply ${id} --mine code.js`, 2, 'invalid');
    await cli.refused(`apply ${id} --update --by-hand`, 2, 'invalid');
    assert.equal((await cli.json(`apply ${id}`)).unapplied, false);
    await cli.refused(`apply ${id}`, 1, 'not-allowed');
  });

  it('discards the result only once that is confirmed', async () => {
    assertShows((await cli.refused(`discard ${id}`, 3, 'needs-user')).message, '--yes');
    await cli.refused(`discard ${id}`, 1, 'not-allowed', { answers: [false] });
    assert.equal((await cli.json(`show ${id}`)).unapplied, true);
    assert.equal((await cli.json(`discard ${id}`, 0, { answers: [true] })).unapplied, false);
    await cli.refused(`revise ${id} More`, 1, 'not-allowed');
  });

  it('opens no pull request for a result that has no branch', async () => {
    assertShows((await cli.refused(`pr ${id}`, 2, 'invalid')).message, `taskwright commit ${id}`);
  });
});
