import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { cast, decision, finish, fixCart, plan, report, shell, step } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { until } from '../../dev/wait';
import { standInForGitHub } from '../../dev/hosts/github';
import { assertShows } from '../support/cli';
import { oneStep, roundPrices, shellIn } from '../support/results';
import { holdOpenCode } from '../support/slow-opencode';
import { useMachine } from '../support/terminal';

describe('From Ready to merged, at a terminal', () => {
  const m = useMachine();
  const sh = (script: string) => shellIn(m.sandbox)(script);
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const withGh = () => ({ env: github.env(m.env.PATH) });
  let id: string;
  before(async () => (github = await standInForGitHub(m.sandbox)));
  beforeEach(() => m.client().connect());
  after(() => github.close());

  it('goes from a comment through a second round and a conflict to a branch and a pull request', async () => {
    m.play(sampleScript);
    ({ id } = await m.json(['run', 'Fix the cart total', '--worktree', '--check', 'npm test']));
    const [row] = await m.json(['list', '--to-review']);
    assert.deepEqual([row.id, row.size], [id, { files: 1, added: 1, removed: 1 }]);

    assert.equal((await m.json(['comment', id, 'src/cart.js:99', 'No'], 1)).error.code, 'invalid');
    await m.json(['comment', id, './src/cart.js:16', 'Explain', 'this']);
    const { report } = await m.json(['revise', id]);
    assert.match(report, /src\/cart.js:16[^]*Explain this[^]*Done/);
    assert.deepEqual((await m.run(['diff', id, '--since-review'])).stdout.match(/^[-+] .*/gm), [
      '+  // Each line counts its quantity.',
    ]);

    sh(`${roundPrices}; git commit -qam 'Round prices'`);
    await m.json(['apply', id, '--by-hand'], 3);
    assert.match(sh('cat src/cart.js'), /<<<<<<< Your folder/);
    await m.json(['apply', id, '--abort', '--yes']);
    await m.json(['update', id]);

    const env = { GIT_AUTHOR_NAME: 'At the terminal' };
    const committed = await m.run(['commit', id, '--branch', 'fix/total'], { env });
    assert.deepEqual([committed.status, committed.stdout], [0, 'fix/total\n']);
    assert.equal(
      sh('git status --short; git log --format="%an: %s" main..fix/total'),
      'At the terminal: Fix the cart total\n',
    );
    assert.deepEqual(await m.json(['list', '--to-review']), []);

    const asking = m.begin(['pr', id], { ...withGh(), tty: true });
    await asking.shows('Risk: none');
    await asking.shows('Push it, and create the pull request?');
    assert.equal(github.inOrigin('branch --list fix/total'), '');
    asking.type('y');
    await asking.shows('https://github.invalid/acme/cart/pull/7');
    const { status, stdout } = await asking.ended;
    assert.equal(status, 0);
    assertShows(stdout, '2 new commits', 'Round prices', 'Fix the cart total', 'your own');

    const [{ base, branch, title, body }] = github.pulls;
    assert.deepEqual([base, branch, title], ['main', 'fix/total', 'Fix the cart total']);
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
      [github.inOrigin('log -1 --format=%s fix/total'), github.pulls.length],
      ['Address the review\n', 1],
    );
  });

  it('goes all the way to a pull request by itself with --when-ready', async () => {
    sh('git reset -q --hard origin/main');
    m.play(oneStep(fixCart));
    await m.closeClients();
    const args = ['run', 'Unseen', '--when-ready', 'pull-request', '--check', 'npm test'];
    const { branch, pullRequest } = await m.json(args, 0, withGh());
    assert.equal(pullRequest, 'https://github.invalid/acme/cart/pull/8');
    assert.equal(github.pulls.at(-1)?.branch, branch.name);
    assert.match(github.inOrigin(`show ${branch.name}:src/cart.js`), /price \* item/);
    assert.equal(sh('git status --short'), '');
  });

  it("returns from run and wait only once the result is in the folder, and writes no window's unsaved file", async () => {
    m.play(oneStep(fixCart));
    let unsaved = [m.file('src/cart.js')];
    const window = m.client({ kind: 'window', unsavedFiles: () => unsaved }, { trust: 'trusted' });
    await window.connect();
    const { id: task, asks } = await m.json(['run', 'Arrive', '--check', 'npm test'], 3);
    assert.match(JSON.stringify(asks), /src\/cart\.js/);
    assert.equal((await m.json(['apply', task, '--yes'], 1)).error.reason, 'unsaved');
    assert.equal(sh('git status --short'), '');
    unsaved = [];
    await until(async () => (await m.json(['show', task])).asks.length === 0);
    await m.json(['wait', task]);
    assert.equal(sh('git status --short'), ' M src/cart.js\n');
  });

  it('deletes uncommitted lines by an early Apply only with --yes, where it cannot ask', async () => {
    m.play(
      cast({
        coordinator: [plan(step('a')), finish(decision('Which currency?'))],
        a: [shell('rm src/mine.js'), report()],
      }),
    );
    sh('git reset -q --hard origin/main; echo "export const mine = [1, 2, 3];" > src/mine.js');
    const { id: task } = await m.json(['run', 'Tidy', '--check', 'true'], 3);
    const refused = await m.run(['apply', task]);
    assert.match(refused.stderr, /src\/mine\.js[^]*--yes/);
    assert.equal(sh('git status --short'), '?? src/mine.js\n');
    await m.json(['apply', task, '--yes']);
    assert.equal(sh('git status --short'), '');
    await m.json(['stop', task]);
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
    fs.writeFileSync(path.join(bin, 'xsel'), `#!/bin/sh\ncat > '${bin}/clipboard'\n`, {
      mode: 0o700,
    });
    fs.writeFileSync(path.join(bin, 'xdg-open'), `#!/bin/sh\necho "$1" >> '${bin}/opened'\n`, {
      mode: 0o700,
    });
    fs.writeFileSync(path.join(bin, 'opened'), '');
    const atDesk = m.begin(['pr', id, '-y'], { env: { PATH: bin }, tty: true });
    await atDesk.shows(page);
    const { status, stdout } = await atDesk.ended;
    assert.deepEqual([status, stdout.includes('## Goal')], [0, false]);
    assert.equal(fs.readFileSync(path.join(bin, 'clipboard'), 'utf8'), outcome.body);
    await until(() => fs.readFileSync(path.join(bin, 'opened'), 'utf8') === `${page}\n`);
  });

  it('prints the page and the body where there is no browser or clipboard, or neither works', async () => {
    const { outcome } = await m.json(['pr', id, '-y'], 0, withGh());
    const bin = path.join(m.sandbox.root, 'no desktop');
    fs.mkdirSync(bin);
    for (const name of ['git', 'script', 'stty'])
      fs.symlinkSync(which.sync(name), path.join(bin, name));
    const printsBoth = async (env = {}) => {
      const { status, stdout } = await m.run(['pr', id, '-y'], {
        env: { PATH: bin, ...env },
        tty: true,
      });
      assert.equal(status, 0, stdout);
      assertShows(stdout.replaceAll('\r', ''), outcome.comparePage, outcome.body.trim());
    };
    await printsBoth();
    await printsBoth({ BROWSER: path.join(bin, 'removed browser'), WAYLAND_DISPLAY: 'stand-in' });
    for (const name of ['xdg-open', 'xsel', 'wl-copy'])
      fs.writeFileSync(path.join(bin, name), '#!/bin/sh\nexit 1\n', { mode: 0o700 });
    await printsBoth();
    await printsBoth({ WAYLAND_DISPLAY: 'stand-in' });
  });

  it('pauses a round on Ctrl+C, even before it has begun', async () => {
    // OpenCode has to start before the task can reopen.
    const start = await holdOpenCode(m);
    const revising = m.begin(['revise', id, 'Shorter']);
    await start.begun();
    revising.child.kill('SIGINT');
    await revising.shows('Pausing');
    start.open();
    assert.equal((await revising.ended).status, 130);
    assert.equal((await m.json(['show', id])).state, 'paused');
  });
});
