import assert from 'node:assert/strict';
import { standInForGitLab } from '../../dev/hosts/gitlab';
import { fixCart, write } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { assertShows } from '../support/cli';
import { meetsComments } from '../support/hosts';
import { edit, nextRound, oneStep, quickCheck, shellIn } from '../support/results';
import { useMachine } from '../support/terminal';

describe('Landing and following, at a terminal', () => {
  const m = useMachine();
  const sh = (script: string) => shellIn(m.sandbox)(script);
  let gitlab: Awaited<ReturnType<typeof standInForGitLab>>;
  const withGlab = () => ({ env: gitlab.env(m.env.PATH) });
  const json = (args: string[], status = 0) => m.json(args, status, withGlab());
  let id: string;
  before(async () => (gitlab = await standInForGitLab(m.sandbox)));
  after(() => gitlab.close());

  it('lands results with no question, and exits 3 for one that is left out', async () => {
    const ids: string[] = [];
    for (const [file, text] of [
      ['A.md', 'One'],
      ['A.md', 'Two'],
      ['B.md', 'Three'],
    ]) {
      m.play(oneStep(write(file, `${text}\n`)));
      ids.push(
        (await json(['run', `Write ${text}`, '--worktree', '--check', 'node test/receipt.test.js']))
          .id,
      );
    }
    assert.equal((await m.run(['land'])).status, 2);
    const { status, stdout, stderr } = await m.run([
      'land',
      ...ids.map((each) => each.slice(0, 6)),
    ]);
    assert.equal(status, 3);
    assertShows(
      stdout,
      '✓',
      'This result conflicts with “Write One” in A.md.',
      '<<<<<<<',
      `update ${ids[1]}`,
    );
    assertShows(
      stderr,
      'Running node test/receipt.test.js with 2 of 3 results',
      '2 of 3 results are in your folder',
    );
    const { landed, leftOut } = await json(['land', '--all'], 3);
    assert.deepEqual([landed, leftOut[0].id, leftOut[0].cause], [[], ids[1], 'conflict']);
    sh('git clean -fdq');
  });

  it('offers each action without consent, and commits a round on the way to a push', async () => {
    m.play(oneStep(fixCart));
    ({ id } = await json(['run', 'Fix the cart total', '--worktree', '--check', quickCheck]));
    await json(['commit', id, '-b', 'fix']);
    await json(['pr', id, '--draft', '--base', 'main', '--yes']);
    gitlab.run('fix', 'lint', 'failed');
    const { status, stdout, stderr } = await m.run(['sync', id], withGlab());
    assert.equal(status, 0);
    assertShows(stdout + stderr, 'checks failing', `sync ${id} --do checks`, `pr ${id} --follow`);

    m.play(nextRound(write('NOTES.md', 'New.\n')));
    await json(['revise', id, 'Add notes']);
    assert.equal((await json(['pr', id], 3)).error.code, 'needs-user');
    assert.equal((await json(['pr', id, '--follow', '--yes'])).outcome.kind, 'updated');
    assert.equal(gitlab.inOrigin('show fix:NOTES.md'), 'New.\n');
  });

  it('returns from sync once the fix is pushed', async () => {
    gitlab.run('fix', 'lint', 'failed', 'Say buyer.');
    m.play(meetsComments([edit('src/cart.js', 'customer pays', 'buyer pays')]));
    assert.equal((await json(['sync', id])).onHost.followed, true);
    assert.match(gitlab.inOrigin('show fix:src/cart.js'), /buyer pays/);
  });

  it('goes on with no client, and after a login has started its runner again', async () => {
    await m.run(['runner', 'stop']);
    const thread = gitlab.comment(gitlab.pulls[0], 'writer', 'src/cart.js:14', 'Say shopper.');
    m.play(meetsComments([edit('src/cart.js', 'buyer pays', 'shopper pays')]));
    await m.run(['runner', 'start', '--scheduled'], withGlab());
    await until(() => thread.notes.length === 2);
    assert.match(gitlab.inOrigin('show fix:src/cart.js'), /shopper pays/);
    await json(['wait', id]);
    assert.equal((await json(['pr', id, '--no-follow'])).onHost.followed, false);
  });
});
