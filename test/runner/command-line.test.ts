import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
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
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { useMachine } from '../support/terminal';

const [enter, down, ctrlC, escape] = ['\r', '\x1b[B', '\x03', '\x1b'];
const config = { permission: { bash: { 'touch *': 'ask' } } };
const passing = ['--check', 'node test/receipt.test.js'];
const asking = cast({ coordinator: [finish(decision('Which currency?')), finish(), finish()] });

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
      assert.match(stderr, /^Step 2, running: Count quantities in the total$[^]*^Ready$/m);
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

    it('exits 3 with no terminal, says how to answer, and goes on from that answer', async () => {
      m.play(asking);
      const { status, stderr } = await m.run(['run'], {
        input: '\uFEFFPrice it.\r\nMind the tax.\r\n',
      });
      const [, id] = /taskwright answer (\w+) <number>/.exec(stderr)!;
      assert.equal(status, 3);
      assert.match(
        stderr,
        /Which currency\?[^]*1 {2}Euros\n {2}2 {2}Dollars\n {2}3 {2}None of these/,
      );
      assert.match(
        (await m.run(['answer', id, '4'])).stderr,
        /not one of the options, so nothing was sent/,
      );
      const { goal, state } = await m.json([
        'answer',
        id.slice(0, 6).toUpperCase(),
        'dol',
        '--wait',
      ]);
      assert.deepEqual([goal, state], ['Price it.\nMind the tax.', 'ready']);
      assert.match(
        (await m.json(['answer', id, '1'], 1)).error.message,
        /no open question[^]*Dollars/,
      );
    });
  });
}

describe('The taskwright command', () => {
  const m = useMachine({ config });
  beforeEach(() => m.client().connect());

  it('closes its prompt when the question is answered somewhere else, and honours NO_COLOR', async () => {
    m.play(asking);
    const run = m.begin(['run', 'Price it', ...passing], { tty: true, env: { NO_COLOR: '1' } });
    await run.shows('What do you choose?');
    const [{ id }] = await m.json(['list']);
    await m.json(['answer', id, 'Euros']);
    await run.shows('settled elsewhere');
    const { status, stdout } = await run.ended;
    assert.equal(status, 0);
    assert.doesNotMatch(stdout, new RegExp(`${escape}\\[[39]\\dm`));
  });

  it('says to resume a task whose question was left with Escape', async () => {
    m.play(asking);
    const run = m.begin(['run', 'Price it', ...passing], { tty: true });
    await run.shows('What do you choose?');
    run.type(escape);
    await run.shows('It is on hold, so first: taskwright resume');
    assert.equal((await run.ended).status, 130);
  });

  it('corrects a mistyped check, and asks before an answer that ends the task', async () => {
    const work = [write('code.js', 'export {};'), report()];
    m.play(cast({ coordinator: [plan(step('a')), finish()], a: work }));
    const { status, stderr } = await m.run(['run', 'Add code', '--check', 'nodde -v']);
    assert.equal(status, 3);
    assert.doesNotMatch(stderr, /· output/);
    const [, id] = /If the check itself is wrong: taskwright answer (\w+) --check/.exec(stderr)!;

    const asked = m.begin(['answer', id], { tty: true });
    await asked.shows('What do you choose?');
    asked.type(down.repeat(3) + enter);
    await asked.shows('That ends the task. Are you sure?');
    asked.type(escape);
    await asked.ended;
    assert.equal((await m.json(['answer', id, ...passing, '--wait'])).state, 'ready');
  });

  it('fits a list with a long title into the terminal', async () => {
    const goal = 'Make the receipt show the tax of every single line in euros';
    await m.client().project.act({ kind: 'create-task', draft: { goal } });
    for (const columns of [60, 100]) {
      const { stdout } = await m.run(['list'], { tty: true, columns, env: { NO_COLOR: '1' } });
      assert.match(stdout, /Make the receipt/);
      assert.deepEqual(
        stdout.split('\r\n').filter(({ length }) => length > columns),
        [],
      );
    }
  });

  it('asks nothing and redraws nothing under CI, even at a terminal', async () => {
    m.play(asking);
    const { status, stdout } = await m.run(['run', 'Price it'], { tty: true, env: { CI: 'true' } });
    assert.deepEqual([status, stdout.includes(escape)], [3, false]);
  });

  it('pauses on Ctrl+C and exits 130, steers and resumes, and exits 4 for a stopped task', async () => {
    const gate = gatedCommand(m);
    m.play(() => shell(gate.command));
    const run = m.begin(['run', 'Take long', ...passing], { tty: true });
    await gate.begun();
    run.type(ctrlC);
    assert.equal((await run.ended).status, 130);
    const [{ id, state }] = await m.json(['list']);
    assert.deepEqual([state, gate.pids().some(isAlive)], ['paused', false]);
    assert.match(
      (await m.run(['wait', id])).stderr,
      new RegExp(`Go on with: taskwright resume ${id}`),
    );

    assert.equal((await m.json(['resume', id])).state, 'working');
    await m.json(['message', id, 'Round', 'down.']);
    assert.equal((await m.json(['pause', id])).state, 'paused');
    await m.json(['resume', id]);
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

  it('exits 4 for a result that is accepted with open blockers', async () => {
    m.play(() => finish());
    const { id, asks } = await m.json(['run', 'Claim it', '--require', 'npm test'], 3);
    assert.ok(asks[0].options.some((option) => option.id === 'accept'));
    assert.equal((await m.json(['answer', id, 'accept', '--wait'], 4)).acceptedWithBlockers, true);
  });

  it('strips escape sequences from what a model wrote, and spells them out in a permission', async () => {
    const evil = `${escape}]0;owned\x07${escape}[2J\x9b31m\r`;
    m.play(
      cast({
        coordinator: [
          plan(step('a', { title: `Title${evil}` })),
          finish({ summary: `Summary${evil} &#27;[2J` }),
        ],
        a: [shell(`touch 'a${escape}]0;hidden\x07'`), report()],
      }),
    );
    const asked = await m.run(['run', 'Be loud']);
    assert.match(asked.stderr, /touch 'a\\u001b\]0;hidden\\u0007'/);
    const [{ id }] = await m.json(['list']);
    const outputs = [asked, await m.run(['answer', id, 'deny', '--wait'])];
    for (const args of [
      ['show', id],
      ['report', id],
      ['wait', id, '--json'],
    ])
      outputs.push(await m.run(args));
    for (const { stdout, stderr } of outputs)
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]/u);
    const { stdout } = await m.run(['report', id], { tty: true, env: { NO_COLOR: '1' } });
    assert.deepEqual([stdout.includes('Summary'), stdout.includes(escape)], [true, false]);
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

  it('takes a model and a brief, and keeps a task that cannot start', async () => {
    m.play(cast({ coordinator: [finish()] }));
    const brief = { name: 'Nightly', goal: 'Do the nightly thing.', requiredChecks: ['true'] };
    fs.writeFileSync(
      path.join(m.sandbox.root, 'nightly.json'),
      JSON.stringify({ briefs: [brief] }),
    );
    const { goal, report } = await m.json([
      'run',
      '--brief',
      '../nightly.json',
      '--model',
      'scripted/m2',
    ]);
    assert.deepEqual([goal, m.model.requests[0].model], [brief.goal, 'm2']);
    assert.match(report, /`true` · required/);

    await m.json(['config', 'opencode.path', '/nowhere/opencode']);
    const { status, stderr } = await m.run(['run', 'Later'], { env: { OTHER: '1' } });
    const [, id] = /taskwright start (\w+)/.exec(stderr)!;
    assert.deepEqual(
      [status, /no program at \/nowhere\/opencode[^]*Install it from/.test(stderr)],
      [1, true],
    );
    await m.json(['config', 'opencode.path', '']);
    assert.equal((await m.json(['start', id, '--wait'])).state, 'ready');
  });

  it('finds nothing amiss with doctor', async () => {
    const findings = await m.json(['doctor']);
    assert.deepEqual(
      findings.map(({ name }) => name),
      ['OpenCode', 'git', 'Runner', 'Models', 'Checks'],
    );
  });
});

describe('The taskwright command in a new folder', () => {
  const m = useMachine({}, true);
  const ran = () => fs.existsSync(path.join(m.sandbox.root, 'ran'));
  function configure() {
    fs.mkdirSync(m.file('.taskwright'));
    fs.writeFileSync(m.file('.taskwright/config.jsonc'), '{ "requiredChecks": ["touch ../ran"] }');
  }

  it('starts and writes nothing to list no tasks', async () => {
    assert.deepEqual([await m.json(['list']), await m.json(['schedule', 'list'])], [[], []]);
    assert.equal((await m.json(['runner', 'status'])).running, false);
    assert.equal(fs.existsSync(m.sandbox.home), false);
  });

  it('exits 2 for a wrong call, with what was meant', async () => {
    for (const [args, message] of [
      [['lst'], /Did you mean (one of )?l/],
      [['runner', 'statsu'], /Did you mean status/],
      [['run', 'Fix', '--chek', 'x'], /Did you mean --check/],
      [['show'], /missing required argument/],
      [['run', ' '], /Say what the task should do/],
      [['run', 'Fix', '--playbook', 'debgu'], /debug/i],
      [['run', 'Fix', '--model', 'gpt'], /provider\/id/],
      [['run', '--brief', 'None'], /no brief or file "None"/],
      [['list', '-C', 'nowhere'], /is not a folder/],
      [['schedule', 'create', 'Look', '--at', '25:00'], /is not a time/],
      [['schedule', 'create', 'Look', '--at', '9am', '--days', 'mon-fry'], /"fry" is not a day/],
      [['config', 'maxWorkers', '0'], /taskwright\.maxWorkers is not valid/],
    ] as const) {
      const { status, stdout, stderr } = await m.run([...args]);
      assert.deepEqual([status, stdout], [2, ''], args.join(' '));
      assert.match(stderr, message);
    }
    assert.match((await m.run(['run'], { input: 'x'.repeat(5e6) })).stderr, /over 1 MB/);
    assert.match((await m.run(['--help'])).stdout, /Examples:\n {2}\$ taskwright/);
  });

  it('takes any unique prefix for an id, and names the tasks that share one', async () => {
    const { project } = m.client();
    for (const id of ['abc000000001', 'abd000000002'])
      await project.act({ kind: 'create-task', id, draft: { goal: id } });
    assert.equal((await m.json(['show', 'abd'])).id, 'abd000000002');
    assert.match((await m.json(['show', 'ab'], 2)).error.message, /abc000000001[^]*abd000000002/);
    assert.equal((await m.json(['show', 'z'], 1)).error.code, 'not-found');
    assert.match((await m.run(['-C', 'src', 'list'])).stderr, /There are some in /);
  });

  it('reads days as people write them', async () => {
    for (const [days, weekdays] of [
      ['Mon-Fri', [1, 2, 3, 4, 5]],
      ['fri - monday', [1, 5, 6, 7]],
      ['weekends, tue,', [2, 6, 7]],
    ] as const) {
      const { rule, state } = await m.json([
        'schedule',
        'create',
        'Look',
        '--at',
        '9pm',
        '--days',
        days,
      ]);
      assert.deepEqual([state, rule.time, rule.weekdays], ['paused', '21:00', weekdays]);
    }
  });

  it('runs only the checks that were named or confirmed, and exits 1 when one fails', async () => {
    assert.match((await m.json(['check'], 3)).error.message, /taskwright check --check 'npm test'/);
    await m.json(['check', '--check', 'node test/receipt.test.js']);
    const asked = m.begin(['check'], { tty: true });
    await asked.shows("Which are this project's checks?");
    asked.type(enter);
    assert.equal((await asked.ended).status, 1);
    const [{ command, verdict, failing }] = await m.json(['check'], 1);
    assert.deepEqual([command, verdict, failing.length], ['npm test', 'failed', 1]);
  });

  it('asks which checks are the project’s before the first task at a terminal, and only then', async () => {
    m.play(cast({ coordinator: [finish()] }));
    assert.match(
      (await m.run(['run', 'Look'])).stderr,
      /No check is confirmed.*--check 'npm test'/,
    );
    const run = m.begin(['run', 'Look'], { tty: true });
    await run.shows("Which are this project's checks?");
    run.type(enter);
    assert.equal((await run.ended).status, 0);
    assert.doesNotMatch((await m.run(['run', 'Look'], { tty: true })).stdout, /Which are/);
  });

  it("leaves out the repository's commands and says so, until --trust", async () => {
    m.play(cast({ coordinator: [finish()] }));
    configure();
    const { status, stderr } = await m.run(['run', 'Look']);
    assert.deepEqual([status, ran()], [0, false]);
    assert.match(stderr, /commands in \.taskwright\/ are left out[^]*--trust/);
    await m.json(['run', 'Look', '--trust']);
    assert.equal(ran(), true);
    await m.json(['runner', 'stop']);
    assert.doesNotMatch((await m.run(['check'])).stderr, /left out/);
  });

  it('asks for trust at a terminal', async () => {
    configure();
    for (const [key, expected] of [
      ['n', false],
      ['y', true],
    ] as const) {
      const check = m.begin(['check', '--check', 'true'], { tty: true });
      await check.shows('Do you trust');
      check.type(key);
      assert.deepEqual([(await check.ended).status, ran()], [0, expected]);
    }
  });

  it('starts nothing in a folder that an editor holds untrusted, even in a later runner', async () => {
    const window = m.client({ kind: 'window' }, { trust: 'untrusted' });
    const task = await window.project.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
    await window.stop();
    await until(() => m.runners().length === 0);
    assert.match((await m.json(['run', 'Look'], 3)).error.message, /not trusted[^]*--trust/);
    await assert.rejects(m.client().project.act({ kind: 'start', task }), { code: 'untrusted' });
    assert.deepEqual(m.model.requests, []);
  });

  it('has doctor name a remedy for each thing that is missing', async () => {
    const [openCode, git, runner] = await m.json(['doctor'], 1, {
      env: { PATH: m.sandbox.root, TASKWRIGHT_HOME: m.file('README.md/home') },
    });
    assert.match(openCode.remedy, /opencode\.ai/);
    assert.match(git.remedy, /Install git/);
    assert.match(runner.remedy, /TASKWRIGHT_HOME/);
  });

  it("prints the runner's log", async () => {
    const { pid } = await m.json(['runner', 'start']);
    assert.match((await m.run(['runner', 'log'])).stdout, new RegExp(`started, as process ${pid}`));
  });
});
