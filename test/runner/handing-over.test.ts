import assert from 'node:assert/strict';
import fs from 'node:fs';
import { standInForGitHub } from '../../dev/hosts/github';
import { cast, finish, plan, report, shell, step } from '../../dev/model/moves';
import { waitFor } from '../../dev/wait';
import { gatedCommand } from '../support/opencode';
import { useMachine } from '../support/terminal';

describe('handing over and steering, at a terminal', () => {
  const m = useMachine({ generation: 2 });
  beforeEach(() => m.client().connect());
  const prompts = () => m.model.requests.flatMap((request) => request.prompts).join('\n');

  it('runs the items of a list at once, each in a worktree, and pauses them all on Ctrl+C', async () => {
    m.play(() => new Promise(() => {}));
    const run = m.begin(['run', '--list', '--json'], { input: '- Take long\n- Take longer' });
    await waitFor('both to be under way', () => m.model.requests.length >= 2);
    run.child.kill('SIGINT');
    const { status, stdout } = await run.ended;
    const tasks = JSON.parse(stdout);
    assert.deepEqual([status, tasks.map(({ state }) => state)], [130, ['paused', 'paused']]);
    assert.notEqual((await m.json(['show', tasks[0].id])).directory, m.sandbox.folder);
  });

  it('waits for an item of a list that was paused and resumed meanwhile', async () => {
    const gate = gatedCommand(m);
    m.play(
      cast({
        coordinator: [plan(step('a')), finish(), finish()],
        a: [shell(gate.command), report()],
      }),
    );
    await m.json(['config', 'maxTasks', '1']);
    try {
      const run = m.begin(['run', '--list', '--json'], { input: '- Go first\n- Go second' });
      await gate.begun();
      const { id } = (await m.json(['list'])).find(({ title }) => title === 'Go second');
      await m.json(['pause', id]);
      await run.shows('Paused');
      await m.json(['resume', id]);
      gate.open();
      const { status, stdout } = await run.ended;
      assert.deepEqual(
        [status, JSON.parse(stdout).map(({ state }) => state)],
        [0, ['ready', 'ready']],
      );
      assert.doesNotMatch(prompts(), /has resumed it/);
    } finally {
      await m.json(['config', 'maxTasks', '0']);
    }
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
    assert.equal(JSON.parse((await m.run(args)).stdout).error.code, 'not-found');
    const { status, stdout, stderr } = await m
      .run(args, { env: github.env(m.env.PATH) })
      .finally(() => github.close());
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

  it("shows a step's command and its output as they run, and delivers a message to it", async () => {
    const gate = gatedCommand(m);
    m.play(
      cast({
        coordinator: [plan(step('a')), 'Noted.', finish()],
        a: [shell(`echo Compiling; ${gate.command}`), report()],
      }),
    );
    const run = m.begin(['run', 'Watch me', '--check', 'node test/receipt.test.js'], { tty: true });
    await run.shows(`echo Compiling; ${gate.command} · 0:0`);
    await run.shows('│ Compiling');
    const [{ id }] = await m.json(['list']);
    await m.json(['message', id, '--step', '1', 'Round in cents.']);
    await waitFor('the coordinator to hear of it', () =>
      m.model.requests.some(({ role, prompts }) => role === 'coordinator' && prompts.length > 1),
    );
    gate.open();
    assert.equal((await run.ended).status, 0);
    assert.equal((await m.json(['show', id])).messages.at(-1).status, 'delivered');
  });
});
