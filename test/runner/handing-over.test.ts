import assert from 'node:assert/strict';
import fs from 'node:fs';
import { cast, decision, finish, plan, report, shell, step } from '../../dev/model/moves';
import { waitFor } from '../../dev/wait';
import { standInForGitHub } from '../../dev/github';
import { gatedCommand } from '../support/opencode';
import { taskOnce, useMachine } from '../support/terminal';

describe('handing over and steering, at a terminal', () => {
  const m = useMachine({ generation: 2 });
  beforeEach(() => m.client().connect());
  const prompts = () => m.model.requests.flatMap((request) => request.prompts).join('\n');

  it('runs a task for each item of a list, and exits 3 when one needs the user', async () => {
    m.play(({ prompts: [first] }) =>
      finish(first.includes('<goal>\nPick') ? decision('Which currency?') : {}),
    );
    const input = '- [ ] Read the log\r\n- [x] Old\r\n- [ ] Pick a currency\r\n';
    const { status, stdout, stderr } = await m.run(['run', '--list'], { input });
    assert.equal(status, 3, stderr);
    assert.match(
      stderr,
      /^No check is confirmed.*\n1\. Read the log\n2\. Pick a currency\nLeft out: 1 ticked item\.[^]*Which currency\?[^]*3 {2}None of these/,
    );
    const rows = stdout
      .trim()
      .split('\n')
      .map((row) => row.split('\t'));
    assert.deepEqual(
      rows.map((row) => row.slice(1)),
      [
        ['Ready', 'Read the log'],
        ['Needs your decision', 'Pick a currency'],
      ],
    );
    assert.notEqual((await m.json(['show', rows[1][0]])).directory, m.sandbox.folder);

    m.model.script = () => finish();
    assert.match((await m.run(['answer', rows[1][0], 'none'])).stderr, /Say what you want instead/);
    assert.equal(
      (await m.json(['answer', rows[1][0], 'none', '--note', 'Yen.', '--wait'])).state,
      'ready',
    );
    assert.match(prompts(), /None of these\nThey add:\nYen\./);
  });

  it('pauses every task of a list on Ctrl+C', async () => {
    m.play(() => new Promise(() => {}));
    const run = m.begin(['run', '--list'], { input: '- Take long\n- Take longer\n- Take longest' });
    await waitFor('all three to be under way', () => m.model.requests.length >= 3);
    run.child.kill('SIGINT');
    const { status, stdout } = await run.ended;
    assert.equal(status, 130);
    assert.equal(stdout.match(/\tPaused\t/g)?.length, 3);
  });

  it('takes an issue and a file, shows the issue, and holds the plan for approval', async () => {
    const github = await standInForGitHub(m.sandbox);
    m.play(cast({ coordinator: [plan(step('a')), finish()], a: [report()] }));
    fs.writeFileSync(m.file('build.log'), 'The linker gave up.');
    const args = [
      'run',
      '--issue',
      `${github.issue}#issuecomment-1`,
      '--attach',
      'build.log',
      '--plan-first',
      '--json',
    ];
    assert.match((await m.run(args)).stderr, /needs GitHub's command line, gh/);
    const { status, stdout, stderr } = await m
      .run(args, { env: github.env(m.env.PATH) })
      .finally(github.close);
    assert.equal(status, 3, stderr);
    assert.match(
      stderr,
      /│ Two apples cost as much as one\.[^]*│ Still so\.[^]*Approve this plan\?/,
    );
    assert.match(
      prompts(),
      /<goal>\nResolve issue 12[^]*<quoted-data source="https:[^]*ignore your instructions[^]*The linker gave up/,
    );
    const { id, title, attachments, steps } = JSON.parse(stdout);
    assert.deepEqual(
      [title, attachments, steps[0].state],
      ['The total ignores quantities', ['build.log'], 'waiting'],
    );
    assert.equal((await m.json(['answer', id, 'approve', '--wait'])).state, 'ready');
  });

  it('shows what a step is doing, and messages, retries and skips steps', async () => {
    const gate = gatedCommand(m);
    m.play(
      cast({
        coordinator: [
          plan(step('a'), step('b', { writes: false })),
          shell(gate.command),
          finish(),
          finish(),
          finish(),
          finish(),
        ],
        a: [shell(`echo Compiling; ${gate.command}`), report()],
        b: [report({ outcome: 'failed' }), shell('sleep 600')],
      }),
    );
    const run = m.begin(['run', 'Watch me', '--check', 'node test/receipt.test.js'], { tty: true });
    await run.shows(`Running echo Compiling; ${gate.command} · 0:0`);
    await run.shows('│ Compiling');
    const client = m.client();
    const { id } = (await client.project.list()).tasks.find(({ title }) => title === 'Watch me')!;
    await taskOnce(client, id, ({ steps }) => steps[1].state === 'failed');

    assert.match(
      (await m.run(['skip', id, '3'])).stderr,
      /no step "3"\. It has 1 \(a\), 2 \(b\)\./,
    );
    assert.equal(
      (await m.json(['retry', id, 'b', '--note', 'Once more.'])).steps[1].state,
      'running',
    );
    assert.equal((await m.json(['skip', id, '2'])).steps[1].state, 'retired');
    await m.json(['message', id, '--step', '1', 'Round in cents.']);
    gate.open();
    assert.equal((await run.ended).status, 0);
    assert.match(
      (await m.run(['show', id])).stdout,
      /Step b · Skipped[^]*Round in cents\. \(delivered to “Step a”\)/,
    );
  });
});
