import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { decision, finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import { Refusal } from '../../../src/engine/api/errors';
import { assertShows, useCli } from '../../support/cli';
import { pressEnter } from '../../support/scripted-prompts';

const escape = '\x1b';
const oneStep = { coordinator: [plan(step('a')), finish()], a: [shell('sleep 3'), report()] };

describe('taskwright run', () => {
  const cli = useCli();
  const setupOf = async (id: string) => (await cli.installation.api.task(id)).setup;

  it('prints plain progress, and the report as its result, when it is piped', async () => {
    cli.play(oneStep);
    const { status, stdout, stderr } = await cli.run('run Fix it --check lint');
    assert.equal(status, 0);
    assertShows(stdout, '# Fix it\n', '`lint`');
    assert.equal(stderr.match(/Step a$/gm)?.length, 2, stderr);
    assert.ok(!(stdout + stderr).includes(escape));
  });

  it('gives the documented fields as JSON', async () => {
    cli.play({ ...oneStep, a: [write('code.js', ''), report()] });
    const task = await cli.json('run Fix it --check lint');
    assert.deepEqual(
      ['id', 'status', 'report', 'createdAt', 'directory'].map((field) => typeof task[field]),
      Array(5).fill('string'),
    );
    const expected = {
      title: 'Fix it',
      goal: 'Fix it',
      state: 'ready',
      acceptedWithBlockers: false,
      unapplied: false,
      toReview: true,
      proof: 'reviewed',
      unneededParts: [],
      steps: [
        { key: 'a', title: 'Step a', role: 'worker', state: 'completed' },
        { key: 'try-goal', title: 'Try the goal', role: 'verifier', state: 'completed' },
      ],
      asks: [],
      attachments: [],
      messages: [],
      comments: [],
      workIn: 'worktree',
      whenReady: 'apply',
      worktrees: [{ ...task.worktrees[0], id: task.id, unapplied: false }],
    };
    assert.deepEqual(task, { ...task, ...expected });
  });

  it('redraws in colour at a terminal, and without colour under NO_COLOR', async () => {
    const colour = new RegExp(`${escape}\\[[39]\\dm`);
    cli.play(oneStep);
    const { stdout, stderr } = await cli.run('run Fix it', { tty: true });
    assertShows(stderr, 'Step a', '✓ Step a');
    assert.match(stderr, colour);
    assert.ok(!stdout.includes('# Fix it'));
    const plain = await cli.run('run Fix it', { tty: true, env: { NO_COLOR: '1' } });
    assert.doesNotMatch(plain.stdout + plain.stderr, colour);
  });

  for (const env of [{ CI: 'true' }, { TERM: 'dumb' }])
    it(`asks nothing and redraws nothing at a terminal with ${JSON.stringify(env)}`, async () => {
      cli.play({ coordinator: [finish(decision('Which currency?'))] });
      const { status, stdout, stderr } = await cli.run('run Price it', { tty: true, env });
      assert.deepEqual([status, (stdout + stderr).includes(escape)], [3, false]);
    });

  it('reads the goal from standard input, up to 1 MB, but never waits for a terminal', async () => {
    cli.play({ coordinator: [finish()] });
    const input = '\uFEFFPrice it.\r\nMind the tax.\r\n';
    for (const words of ['run', 'run -'])
      assert.equal((await cli.json(words, 0, { input })).goal, 'Price it.\nMind the tax.');
    const { message } = await cli.refused('run', 2, 'invalid', { input: 'x'.repeat(5e6) });
    assertShows(message, '1 MB');
    await cli.refused('run', 2, 'invalid', { tty: true, input });
  });

  it('prints only the id with --detach, for wait to follow', async () => {
    cli.play(oneStep);
    const { status, stdout } = await cli.run('run Fix it --detach');
    const [{ id, state }] = await cli.json('list');
    assert.deepEqual([status, stdout, state], [0, `${id}\n`, 'working']);
    assert.equal((await cli.json(`wait ${id}`)).state, 'ready');
  });

  it("puts its options into the task's setup", async () => {
    const { id } = await cli.json(
      'run Fix --detach --title Total --worktree --plan-first --check lint --require build --model worker=scripted/m2 --model scripted/m1 --max-cost $2.50 --max-requests 9 --max-minutes 7',
    );
    const { workIn, planFirst, checks, requiredChecks, profiles, budget } = await setupOf(id);
    assert.deepEqual(
      [workIn, planFirst, checks, requiredChecks, budget],
      ['worktree', true, ['lint'], ['build'], { cost: 2.5, requests: 9, minutes: 7 }],
    );
    assert.deepEqual(
      [profiles.coordinator.model, profiles.worker.model],
      ['scripted/m1', 'scripted/m2'],
    );
    assert.equal((await cli.json(`show ${id}`)).title, 'Total');
  });

  it('exits 4 for a result that is accepted with open blockers', async () => {
    cli.play(() => finish());
    const { id, asks } = await cli.json(['run', 'Claim it', '--require', 'exit 1'], 3);
    assert.ok(asks[0].options.some((option) => option.id === 'accept'));
    assert.equal((await cli.json(`answer ${id} accept --wait`, 4)).acceptedWithBlockers, true);
  });

  it('leaves no task behind when it is refused, and names the remedy', async () => {
    cli.play({ coordinator: [finish()] });
    cli.world.server.startFailure = 'Port 4096 is taken.';
    const { status, stdout, stderr } = await cli.run('run Later --json');
    assert.deepEqual([status, JSON.parse(stdout).error.code], [1, 'failed-to-start']);
    assertShows(stderr, 'Port 4096', 'taskwright runner log');
    cli.world.server.startFailure = undefined;
    for (const more of ['', ' --detach', ' --list'])
      await cli.refused(`run --model scripted/typo${more}`, 2, 'invalid', { input: '- A\n- B' });
    assert.deepEqual(await cli.json('list'), []);
  });

  it('keeps only the started tasks of a list that is refused halfway, and names the others', async () => {
    cli.play({ coordinator: [finish()] });
    const { api } = cli.installation;
    const act = api.act.bind(api);
    let starts = 0;
    api.act = (action) =>
      action.kind === 'start' && ++starts > 1
        ? Promise.reject(new Refusal('not-allowed', 'No more.'))
        : act(action);
    const { status, stderr } = await cli.run('run --list', { input: '- One\n- Two\n- Three' });
    assertShows(stderr, '1 of the 3 tasks started', '"Two", "Three"', 'No more.');
    assert.deepEqual([status, (await cli.json('list')).map(({ title }) => title)], [1, ['One']]);
  });

  it('keeps a task that was only created when start is refused', async () => {
    cli.play({ coordinator: [finish()] });
    const id = await cli.installation.api.act({ kind: 'create-task', draft: { goal: 'Later' } });
    await cli.json('runner start');
    cli.world.server.startFailure = 'Port 4096 is taken.';
    await cli.refused(`start ${id}`, 1, 'failed-to-start');
    cli.world.server.startFailure = undefined;
    assert.equal((await cli.json(`start ${id} --wait`)).state, 'ready');
    await cli.refused(`start ${id}`, 1, 'not-allowed');
  });

  it('says once that the folder is not trusted', async () => {
    cli.play({ coordinator: [finish()] });
    cli.write('package.json', '{ "scripts": { "test": "node --test" } }');
    cli.write('.taskwright/config.jsonc', '{}');
    const { stderr } = await cli.run('run Look --detach');
    assert.equal(stderr.match(/not trusted/g)?.length, 1, stderr);
  });

  it('fails when its runner is lost for good', async () => {
    cli.play({ coordinator: [shell('sleep 600')] });
    const running = cli.begin('run Wait --json');
    await cli.until(() => cli.requests.length);
    const failure = { code: 'runner-lost', message: 'Gone.', fields: {} } as const;
    cli.installation.events.fire({ kind: 'lost', failure });
    const { status, stdout } = await running.end();
    assert.deepEqual([status, JSON.parse(stdout).error.code], [1, 'runner-lost']);
  });

  it("asks which checks are the project's before the first task at a terminal, and only then", async () => {
    cli.write('package.json', '{ "scripts": { "test": "node --test" } }');
    cli.play({ coordinator: [finish()] });
    assertShows((await cli.run('run Look')).stderr, "--check 'npm test'");
    const { status, asked } = await cli.run('run Look', { answers: [pressEnter] });
    assert.deepEqual([status, asked[0].proposed], [0, ['npm test']]);
    const { id } = await cli.json('run Look', 0, { answers: [] });
    assert.deepEqual((await setupOf(id)).checks, ['npm test']);
  });

  it('asks before it gives an image to a model that reads none', async () => {
    cli.play({ coordinator: [finish()] });
    const words = 'run Look --attach shot.png --model scripted/m2';
    await cli.refused(words, 130, 'interrupted', { answers: [false] });
    assert.equal(cli.requests.length, 0);
    const { attachments } = await cli.json(words, 0, { answers: [true] });
    assert.deepEqual(attachments, [path.join(cli.folder, 'shot.png')]);
  });

  it("starts a follow-up from an earlier task's result", async () => {
    cli.play({ coordinator: [finish({ summary: 'The cause was a typo.' })] });
    const first = await cli.json('run Look');
    cli.play({ coordinator: [finish()] });
    const { id } = await cli.json(`run More --follow-up ${first.id} --notes Quickly.`);
    assert.equal((await cli.installation.api.task(id)).follows?.task, first.id);
    assertShows(cli.prompts(), 'The cause was a typo.', 'Quickly.');
  });

  describe('--issue', () => {
    const url = 'https://github.invalid/acme/cart/issues/12';
    const comments = [{ author: 'sample', body: 'Still so.' }];
    const issue = { url, title: 'Wrong total', body: 'Two cost as much as one.', comments };

    it('shows the issue first, and creates nothing if the user declines it', async () => {
      cli.installation.machine.readIssue = () => Promise.resolve(issue);
      cli.play({ coordinator: [finish()] });
      const { status, stderr } = await cli.run(`run --issue ${url}`, { answers: [false] });
      assert.deepEqual([status, await cli.json('list')], [130, []]);
      assertShows(stderr, url, `│ ${issue.body}`, '│ Still so.');
      const { title } = await cli.json(`run --issue ${url}`, 0, { answers: [true] });
      assert.equal(title, issue.title);
      assertShows(cli.prompts(), `<quoted-data source="${url}`, issue.body);
    });

    it('creates nothing if the issue cannot be read', async () => {
      cli.installation.machine.readIssue = () => Promise.reject(new Refusal('not-found', 'Gone.'));
      await cli.refused(`run --issue ${url}`, 1, 'not-found');
      assert.deepEqual(await cli.json('list'), []);
    });
  });

  describe('--list', () => {
    const detached = async (input: string | Buffer) =>
      (await cli.json('run --list --detach', 0, { input })).map(({ goal }) => goal);

    it('makes a task of each item, however far all are indented', async () => {
      assert.deepEqual(await detached('\n    - Fix it\r\n    - Test it\r\n'), [
        'Fix it',
        'Test it',
      ]);
      assert.deepEqual(await detached('\t1. Zoë\n\t2. Tax\nAdd tests.'), ['Zoë', 'Tax']);
    });

    it('makes no task of a list that is not UTF-8, or that has both a table and items', async () => {
      const list = '- Fix the café\n- Test it\n';
      const saved = [
        Buffer.from(`\uFEFF${list}`, 'utf16le'),
        Buffer.from('- One\n- Two\n', 'utf16le'),
        Buffer.from(list, 'latin1'),
      ];
      for (const input of saved) {
        const { reason, message } = await cli.refused('run --list', 1, 'invalid', { input });
        assert.equal(reason, 'not-utf-8');
        assertShows(message, 'UTF-16', 'Windows-1252');
      }
      const input = '| Bug |\n|---|\n| Total |\n\n- Tax';
      assert.equal(
        (await cli.refused('run --list', 2, 'invalid', { input })).reason,
        'ambiguous-list',
      );
      fs.writeFileSync(`${cli.folder}/bugs.md`, list);
      assertShows((await cli.refused('run --list bugs.md', 2, 'invalid')).message, '< bugs.md');
      assert.deepEqual(await cli.json('list'), []);
    });

    const input = '- [ ] Read the log\r\n- [x] Old\r\n- [ ] Pick a currency\r\n';

    it('runs a task for each open item in a worktree, and exits 3 when one needs the user', async () => {
      cli.play(({ prompts: [first] }) =>
        finish(first.includes('<goal>\nPick') ? decision('Which currency?') : {}),
      );
      const { status, stdout, stderr } = await cli.run('run --list', { input });
      const tasks = await cli.json('list');
      const [read, pick] = ['Read the log', 'Pick a currency'].map((name) =>
        tasks.find(({ title }) => title === name),
      );
      assert.deepEqual(
        [status, tasks.length, read.state, pick.state],
        [3, 2, 'ready', 'needs-decision'],
      );
      assertShows(
        stderr,
        '1. Read the log\n2. Pick a currency\n',
        '1 finished',
        'Which currency?',
        '3  ',
        `taskwright answer ${pick.id}`,
      );
      assert.equal(
        stdout,
        [read, pick].map((task) => `${task.id}\t${task.status}\t${task.title}\n`).join(''),
      );
      assert.equal((await setupOf(pick.id)).workIn, 'worktree');
    });

    it('asks first at a terminal, and prints the ids with --detach', async () => {
      const words = ['run', '--list', '--detach', '--', input];
      assert.equal((await cli.run(words, { answers: [false] })).status, 130);
      assert.deepEqual(await cli.json('list'), []);
      const { stdout } = await cli.run(words, { answers: [true] });
      const ids = (await cli.json('list')).map(({ id }) => id);
      assert.deepEqual([ids.length, stdout.trim().split('\n').sort()], [2, ids.sort()]);
    });

    it('pauses every task on Ctrl+C', async () => {
      cli.play(() => new Promise(() => {}));
      const running = cli.begin('run --list --json', { input: '- Long\n- Longer\n- Longest' });
      await running.shows('Longest · ');
      running.pressCtrlC();
      const { status, stdout } = await running.end();
      assert.deepEqual(
        [status, JSON.parse(stdout).map(({ state }) => state)],
        [130, ['paused', 'paused', 'paused']],
      );
    });
  });
});
