import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { fixCart } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { standInForGitHub } from '../support/github';
import { oneStep, roundPrices, shellIn } from '../support/results';
import { useMachine } from '../support/terminal';

describe('From Ready to merged, at a terminal', () => {
  const m = useMachine();
  const sh = (script: string) => shellIn(m.sandbox)(script);
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const withGh = () => ({ env: github.env(m.env.PATH) });
  let id: string;
  before(async () => (github = await standInForGitHub(m.sandbox)));
  after(() => github.close());

  it('goes from a comment through a second round and a conflict to a branch and a pull request', async () => {
    m.play(sampleScript);
    ({ id } = await m.json(['run', 'Fix the cart total', '--worktree', '--check', 'npm test']));
    const [row] = await m.json(['list', '--to-review']);
    assert.deepEqual([row.id, row.size], [id, { files: 1, added: 1, removed: 1 }]);

    await m.json(['comment', id, './src/cart.js:16', 'Explain', 'this']);
    assert.match((await m.json(['revise', id])).report, /src\/cart.js:16[^]*Explain this[^]*Done/);
    assert.deepEqual((await m.run(['diff', id, '--since-review'])).stdout.match(/^[-+] .*/gm), [
      '+  // Each line counts its quantity.',
    ]);

    sh(`${roundPrices}; git commit -qam 'Round prices'`);
    const refused = await m.run(['apply', id]);
    assert.equal(refused.status, 1);
    assert.match(
      refused.stderr,
      /src\/cart.js: you and the task changed the same lines[^]*taskwright update[^]*--by-hand/,
    );
    assert.equal((await m.run(['apply', id, '--by-hand'])).status, 3);
    await m.json(['apply', id, '--abort']);
    await m.json(['update', id]);

    const env = { GIT_AUTHOR_NAME: 'At the terminal' };
    const committed = await m.run(['commit', id, '--branch', 'fix/total'], { env });
    assert.deepEqual([committed.status, committed.stdout], [0, 'fix/total\n']);
    assert.equal(
      sh('git status --short; git log --format="%an: %s" main..fix/total'),
      'At the terminal: Fix the cart total\n',
    );
    assert.deepEqual(await m.json(['list', '--to-review']), []);

    const unconfirmed = await m.run(['pr', id], withGh());
    assert.deepEqual([unconfirmed.status, github.inOrigin('git branch --list fix/total')], [3, '']);
    assert.match(
      unconfirmed.stderr,
      /2 new commits:\n.*Round prices\n.*Fix the cart total\n[^]*first commit is your own/,
    );
    const asking = m.begin(['pr', id], { ...withGh(), tty: true });
    await asking.shows('Push it, and create the pull request?');
    asking.type('y');
    await asking.shows('https://github.invalid/acme/cart/pull/7');
    assert.equal((await asking.ended).status, 0);

    const [{ baseRefName, headRefName, title, body }] = github.created;
    assert.deepEqual(
      [baseRefName, headRefName, title],
      ['main', 'fix/total', 'Fix the cart total'],
    );
    assert.match(
      body,
      /## Goal[^]*## Summary[^]*`npm test` · \d passed, 1 failed → \d passed[^]*Risk: none/,
    );
    assert.equal(
      (await m.json(['show', id])).pullRequest,
      'https://github.invalid/acme/cart/pull/7',
    );
    sh('git merge -q --ff-only origin/fix/total; npm test');
  });

  it('pushes a later round to the same pull request', async () => {
    await m.json(['revise', id, 'Once more']);
    await m.json(['commit', id]);
    assert.equal((await m.json(['pr', id, '--yes'], 0, withGh())).outcome.kind, 'updated');
    assert.deepEqual(
      [github.inOrigin('git log -1 --format=%s fix/total'), github.created.length],
      ['Address the review\n', 1],
    );
  });

  it("falls back on the host's compare page when gh refuses, or is not there", async () => {
    sh('git reset -q --hard origin/main');
    m.play(oneStep(fixCart));
    ({ id } = await m.json(['run', 'Count', '--start-from', 'main', '--check', 'npm test']));
    await m.json(['commit', id, '-b', 'count#1', '-m', 'Count']);
    const page = 'https://github.invalid/acme/cart/compare/main...count%231?expand=1';
    github.refusing = true;
    const { outcome } = await m.json(['pr', id, '-y'], 0, withGh());
    assert.deepEqual(
      [outcome.comparePage, /Resource not accessible/.test(outcome.why)],
      [page, true],
    );

    const bin = path.join(m.sandbox.root, 'desktop');
    fs.mkdirSync(bin);
    for (const name of ['git', 'cat', 'script', 'stty'])
      fs.symlinkSync(which.sync(name), path.join(bin, name));
    fs.writeFileSync(path.join(bin, 'xclip'), `#!/bin/sh\ncat > '${bin}/clipboard'\n`, {
      mode: 0o700,
    });
    const atDesk = m.begin(['pr', id, '-y'], { env: { PATH: bin }, tty: true });
    await atDesk.shows(`Create the pull request at: ${page}`);
    assert.equal((await atDesk.ended).status, 0);
    assert.equal(fs.readFileSync(path.join(bin, 'clipboard'), 'utf8'), outcome.body);
  });

  it('rechecks and applies in one command when the merge is clean', async () => {
    sh('echo mine > mine.md');
    m.model.requests.length = 0;
    await m.json(['apply', id, '--update']);
    assert.deepEqual(
      [sh('git status --short'), m.model.requests],
      [' M src/cart.js\n?? mine.md\n', []],
    );
  });
});
