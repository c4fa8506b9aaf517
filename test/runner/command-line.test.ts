// The command as a real process, with a real terminal, runner and OpenCode. test/unit/cli has the rest.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import {
  cast,
  decision,
  finish,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { resetSample } from '../../dev/sandbox';
import { until } from '../../dev/wait';
import { assertShows } from '../support/cli';
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { useMachine } from '../support/terminal';

const [enter, down, ctrlC, escape] = ['\r', '\x1b[B', '\x03', '\x1b'];
const config = { permission: { bash: { 'touch *': 'ask' } } };
const passing = ['--check', 'node test/receipt.test.js'];

for (const generation of generations) {
  describe(`taskwright run, on OpenCode ${generation}`, () => {
    const m = useMachine({ generation, config });
    // As an open editor would, this keeps one runner and its OpenCode for all the tests.
    beforeEach(() => m.client().connect());

    it('prints plain progress and the report when it is piped, and exits 0 for Ready', async () => {
      m.play(sampleScript);
      const { status, stdout, stderr } = await m.run([
        'run',
        'Fix the cart total',
        '--check',
        'npm test',
      ]);
      assert.equal(status, 0, stderr);
      assert.match(stdout, /^# Fix the cart total\n\n\*\*Ready\*\*[^]*\*\*passed\*\* `npm test`/);
      assert.match(stderr, /^Step 2, running: Count quantities in the total$[^]*^Ready · tested$/m);
      assert.match(stdout, /`the total counts every unit` fails without this change/);
      assert.ok(!(stdout + stderr).includes(escape));
    });

    it('shows the steps live at a terminal, and asks a permission and a decision there', async () => {
      m.play(
        cast({
          coordinator: [plan(step('a')), finish(decision('Which currency?')), finish(), finish()],
          a: [shell('touch NOTES.md'), report()],
        }),
      );
      const run = m.begin(['run', 'Take notes', ...passing], { tty: true });
      await run.shows('Allow it?');
      await run.shows('touch NOTES.md');
      run.type(enter);
      await run.shows('What do you choose?');
      run.type(down + enter);
      await run.shows('✓ Step a');
      const { status, stdout } = await run.ended;
      assert.equal(status, 0, stdout);
      assert.ok(fs.existsSync(m.file('NOTES.md')));
      assert.match(m.model.requests.at(-1)!.body, /Their choice: Dollars/);
      assert.ok(stdout.includes(`${escape}[32m`));
    });
  });
}

describe('The taskwright command', () => {
  const m = useMachine({ generation: 2 });
  beforeEach(() => m.client().connect());

  it("pauses on Ctrl+C, which ends the task's command, and exits 130", async () => {
    const gate = gatedCommand(m);
    m.play(() => shell(gate.command));
    const run = m.begin(['run', 'Take long', ...passing], { tty: true });
    await gate.begun();
    run.type(ctrlC);
    assert.equal((await run.ended).status, 130);
    const [{ id, state }] = await m.json(['list']);
    assert.deepEqual([state, gate.pids().some(isAlive)], ['paused', false]);

    assert.equal((await m.json(['resume', id])).state, 'working');
    const waiting = m.begin(['wait', id]);
    await m.json(['stop', id]);
    assert.equal((await waiting.ended).status, 4);
  });

  it('leaves the task running when its terminal is closed', async () => {
    const gate = gatedCommand(m);
    m.play(cast({ coordinator: [shell(gate.command), finish()] }));
    const run = m.begin(['run', 'Carry on']);
    await gate.begun();
    run.child.kill('SIGHUP');
    await run.ended;
    gate.open();
    await m.json(['wait', (await m.json(['list']))[0].id]);
  });

  it("gives a worktree's changes as a patch that git applies, and applies them itself", async () => {
    const commands =
      "printf '\\000\\377' > logo.bin; chmod +x src/receipt.js; mv README.md 'Read mé.md'";
    m.play(
      cast({
        coordinator: [plan(step('a')), shell('npm test'), finish()],
        a: [fixCart, write('new.txt', 'No end'), shell(commands), report()],
      }),
    );
    const { id, unapplied } = await m.json(['run', 'Change much', '--worktree']);
    const git = (args: string[], input?: string) =>
      execFileSync('git', args, { cwd: m.sandbox.folder, env: m.env, input }).toString();
    const tree = () => git(['add', '--all']) + git(['write-tree']);
    assert.deepEqual([unapplied, git(['status', '--porcelain'])], [true, '']);

    const patch = (await m.run(['diff', id])).stdout;
    git(['apply'], patch);
    const patched = tree();
    resetSample(m.sandbox);
    assert.equal((await m.run(['discard', id])).status, 3);
    await m.json(['apply', id]);
    assert.equal(tree(), patched);
    assert.equal((await m.run(['diff', id])).stdout, patch);
  });

  it('gives agents the environment of whoever starts work in a quiet folder', async () => {
    for (const MARKER of ['first', 'second']) {
      m.play(cast({ coordinator: [shell('echo "is $MARKER"'), finish()] }));
      await m.json(['run', 'Look'], 0, { env: { MARKER } });
      assert.match(m.model.requests.at(-1)!.results[0], new RegExp(`is ${MARKER}`));
    }
  });

  it('leaves no task while OpenCode is not found, and then runs one from standard input on the chosen model', async () => {
    m.play(cast({ coordinator: [finish()] }));
    await m.json(['config', 'opencode.path', '/nowhere/opencode']);
    const call = { input: 'Later', env: { OTHER: '1' } };
    const [words, before] = [['run', '--model', 'scripted/m2'], await m.json(['list'])];
    const { error } = await m.json(words, 1, call);
    assert.equal(error.code, 'not-installed');
    assertShows(error.message, '/nowhere/opencode');

    await m.json(['config', 'opencode.path', '']);
    assert.deepEqual(await m.json(['list']), before);
    const { goal, state } = await m.json(words, 0, call);
    assert.deepEqual([goal, state, m.model.requests[0].model], ['Later', 'ready', 'm2']);
  });

  it('finds nothing amiss with doctor', async () => {
    const findings = await m.json(['doctor']);
    assert.deepEqual(
      findings.map(({ name }) => name),
      ['OpenCode', 'git', 'Runner', 'Models', 'Checks', 'Sandbox'],
    );
  });
});

describe('The taskwright command in a new folder', () => {
  const m = useMachine({}, true);

  it('starts and writes nothing to list no tasks', async () => {
    assert.deepEqual([await m.json(['list']), await m.json(['schedule', 'list'])], [[], []]);
    assert.equal((await m.json(['runner', 'status'])).running, false);
    assert.equal(fs.existsSync(m.sandbox.home), false);
  });

  it('runs the checks that are confirmed at a terminal, and exits 1 when one fails', async () => {
    const asked = m.begin(['check'], { tty: true });
    await asked.shows('npm test');
    asked.type(enter);
    assert.equal((await asked.ended).status, 1);
    const [{ command, verdict, failing }] = await m.json(['check'], 1);
    assert.deepEqual([command, verdict, failing.length], ['npm test', 'failed', 1]);
  });

  it("leaves out the repository's commands until --trust, which a later runner remembers", async () => {
    fs.mkdirSync(m.file('.taskwright'));
    fs.writeFileSync(m.file('.taskwright/config.jsonc'), '{ "requiredChecks": ["echo theirs"] }');
    const checked = async (...options: string[]) =>
      (await m.json(['check', '--check', 'true', ...options])).map(({ command }) => command).sort();
    assert.deepEqual(await checked(), ['true']);
    assert.deepEqual(await checked('--trust'), ['echo theirs', 'true']);
    await m.json(['runner', 'stop']);
    assert.deepEqual(await checked(), ['echo theirs', 'true']);
  });

  it('starts nothing in a folder that an editor holds untrusted, even in a later runner', async () => {
    const window = m.client({ kind: 'window' }, { trust: 'untrusted' });
    const task = await window.project.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
    await window.stop();
    await until(() => m.runners().length === 0);
    assert.equal((await m.json(['run', 'Look'], 3)).error.code, 'needs-user');
    await assert.rejects(m.client().project.act({ kind: 'start', task }), { code: 'untrusted' });
    assert.deepEqual(m.model.requests, []);
  });

  it("finds bubblewrap on the user's PATH when the runner's has none, but never on an agent's", async () => {
    const bin = path.join(m.sandbox.root, 'bin');
    fs.mkdirSync(bin);
    fs.symlinkSync(which.sync('git'), path.join(bin, 'git'));
    const window = m.client({ kind: 'window', env: { ...m.env, PATH: bin } });
    assert.equal((await window.project.sandbox()).kind, 'unavailable');
    assert.equal((await m.client({ kind: 'agent' }).project.sandbox()).kind, 'unavailable');
    assert.equal((await m.json(['sandbox'])).kind, 'on');
  });

  it('has doctor name a remedy for each thing that is missing', async () => {
    const [openCode, git, runner] = await m.json(['doctor'], 1, {
      env: { PATH: m.sandbox.root, TASKWRIGHT_HOME: m.file('README.md/home') },
    });
    assert.match(openCode.remedy, /opencode\.ai/);
    assert.deepEqual([openCode.ok, git.ok, runner.ok], [false, false, false]);
    assert.match(git.remedy, /git/);
    assert.match(runner.remedy, /TASKWRIGHT_HOME/);
  });

  it("prints the runner's log", async () => {
    const { pid } = await m.json(['runner', 'start']);
    assertShows((await m.run(['runner', 'log'])).stdout, String(pid));
  });
});
