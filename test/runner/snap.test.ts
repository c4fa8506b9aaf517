import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { sortBy } from 'lodash-es';
import { cast, decision, finish, fixCart, plan, report, shell, step } from '../../dev/model/moves';
import { endRunners, runnersIn } from '../../dev/runners';
import { until } from '../../dev/wait';
import { openMachine, snapHomes, storeFolder } from '../../src/engine/api/client';
import { gatedCommand } from '../support/opencode';
import { oneStep } from '../support/results';
import { dist, useMachine } from '../support/terminal';

describe("VS Code's snap", () => {
  const m = useMachine({}, true);
  const snap = () => path.join(m.env.HOME, 'snap', 'code');
  const dataOf = (revision: number) => path.join(snap(), String(revision), '.local', 'share');
  const homeIn = (revision: number) => path.join(dataOf(revision), 'taskwright');
  const at = `${(new Date().getUTCHours() + 12) % 24}:00`;
  const titles = async (...args: string[]) =>
    (await m.json(args)).map(({ title }) => title).sort() as string[];

  /** An earlier release had its home in the revision's folder, and so had its OpenCode. */
  const earlierEnv = (revision: number) => ({
    TASKWRIGHT_HOME: homeIn(revision),
    OPENCODE_DB: path.join(m.sandbox.root, 'snap.db'),
  });
  const earlier = (revision: number, args: string[], status = 0) =>
    m.json(args, status, { env: earlierEnv(revision) });
  const prepare = async (title: string, revision?: number) => {
    const client = m.client(revision ? { home: homeIn(revision) } : {});
    const id = await client.project.act({ kind: 'create-task', draft: { goal: title, title } });
    await client.project.close();
    return id;
  };

  /** Does what snapd does at a refresh. */
  function refresh(from: number, to: number) {
    execFileSync('cp', ['-a', String(from), String(to)], { cwd: snap() });
    execFileSync('ln', ['-sfn', String(to), 'current'], { cwd: snap() });
  }

  afterEach(async () => {
    await m.closeClients();
    for (const revision of [9, 10]) await endRunners(homeIn(revision));
  });

  it("shows its terminal the same tasks as any other, and gives agents the user's own variables", async () => {
    const env = { XDG_DATA_HOME: dataOf(9), XDG_DATA_HOME_VSCODE_SNAP_ORIG: '' };
    m.play(oneStep(shell('echo "data=$XDG_DATA_HOME;"')));
    const { id } = await m.json(['run', 'Look', '--check', 'true'], 0, { env });
    assert.equal((await m.json(['show', id])).state, 'ready');
    assert.ok(m.model.requests.some(({ results }) => results.join().includes('data=;')));
    assert.equal(fs.existsSync(snap()), false);
  });

  it("gives up an earlier release's tasks whole, although they name a revision that is gone", async () => {
    fs.appendFileSync(m.file('.git/info/exclude'), '\n.env\n');
    fs.writeFileSync(path.join(m.sandbox.root, 'note.txt'), 'Prices are in cents.');
    m.play(oneStep(fixCart));
    const ready = await earlier(9, ['run', 'Ready', '--worktree', '--check', 'npm test']);
    m.play(
      cast({ coordinator: [plan(step('a')), finish(decision('Which?'))], a: [fixCart, report()] }),
    );
    fs.writeFileSync(m.file('.env'), `ROOT=${m.sandbox.folder}\n`);
    const attach = ['--attach', path.join(m.sandbox.root, 'note.txt')];
    const asking = await earlier(
      9,
      ['run', 'Asking', '--worktree', '--check', 'npm test', ...attach],
      3,
    );
    m.play(oneStep(shell('true')));
    await earlier(9, [
      'delete',
      (await earlier(9, ['run', 'Gone', '--check', 'true'])).id,
      '--yes',
    ]);
    await earlier(9, ['config', 'monthlyLimit', '50']);
    const { lines } = await m.client({ home: homeIn(9) }).project.usage();
    await m.closeClients();
    await earlier(9, ['runner', 'stop']);
    await prepare('From a terminal');
    refresh(9, 10);
    fs.rmSync(path.join(snap(), '9'), { recursive: true });

    assert.deepEqual(await titles('list'), ['Asking', 'From a terminal', 'Ready']);
    fs.rmSync(snap(), { recursive: true });
    const { project } = m.client();
    const usage = await project.usage();
    assert.deepEqual(
      [sortBy(usage.lines, 'task'), usage.limit?.dollars],
      [sortBy(lines, 'task'), 50],
    );

    m.play(({ role, repliesThisTurn }) =>
      role === 'worker' ? report() : repliesThisTurn ? finish() : shell('cat .env && npm test'),
    );
    const { state, directory } = await m.json(['answer', asking.id, 'Euros', '--wait']);
    assert.deepEqual([state, directory.startsWith(m.root)], ['ready', true]);
    assert.ok(m.model.requests[1].results[0].includes(`ROOT=${directory}`));
    assert.match(JSON.stringify(m.model.requests[0]), /Prices are in cents/);
    await m.json(['apply', ready.id]);
    assert.match(fs.readFileSync(m.file('src/cart.js'), 'utf8'), /price \* item\.quantity/);
  });

  it('gives up the schedules and briefs of every folder, and the launcher and the login service follow', async () => {
    const other = path.join(m.sandbox.root, 'other');
    fs.mkdirSync(other);
    await earlier(9, [
      '-C',
      other,
      'schedule',
      'create',
      'Nightly',
      '--at',
      at,
      '--zone',
      'UTC',
      '--start',
    ]);
    const [before, now] = [homeIn(9), m.sandbox.home].map((home) =>
      openMachine({ dist, home, env: m.env }),
    );
    await before.briefs.save({ name: 'In the snap', goal: 'One' });
    await now.briefs.save({ name: 'Outside', goal: 'Two' });
    const files = [(await before.installCommandLine()).file, await before.installLoginService()];

    await m.json(['list']);
    assert.deepEqual([runnersIn(homeIn(9)).length, m.runners().length], [0, 1]);
    assert.deepEqual(snapHomes({ dist, home: m.sandbox.home, env: m.env }), []);
    assert.equal((await m.json(['-C', other, 'runner', 'status'])).activeSchedules, 1);
    assert.deepEqual(
      now.briefs.list().map(({ name }) => name),
      ['In the snap', 'Outside'],
    );
    for (const file of files) assert.ok(!fs.readFileSync(file, 'utf8').includes(snap()), file);
  });

  it('gives up what each revision has gained since the copy, and brings back nothing that was deleted', async () => {
    const edit = (revision: number, id: string, title: string) =>
      earlier(revision, ['edit', id, '--title', title]);
    const [deleted, edited, both] = [
      await prepare('Deleted', 9),
      await prepare('A', 9),
      await prepare('B', 9),
    ];
    await earlier(9, ['runner', 'stop']);
    refresh(9, 10);
    await earlier(10, ['delete', deleted, '--yes']);
    await prepare('New in 10', 10);
    await prepare('New in 9', 9);
    await edit(9, edited, 'Edited in 9');
    await edit(9, both, 'Edited first');
    await edit(10, both, 'Edited last');

    const [problem, ...others] = await openMachine({
      dist,
      home: m.sandbox.home,
      env: m.env,
    }).leaveSnap();
    assert.deepEqual([problem.reason, problem.paths?.length, others], ['kept', 1, []]);
    assert.ok(problem.paths![0].startsWith(m.root));
    assert.match(fs.readFileSync(problem.paths![0], 'utf8'), /Edited first/);
    assert.deepEqual(await titles('list'), ['Edited in 9', 'Edited last', 'New in 10', 'New in 9']);
  });

  it('leaves a runner that is at work there alone, even across a refresh, and takes its result afterwards', async () => {
    const gate = gatedCommand(m);
    m.play(oneStep(shell(gate.command), fixCart));
    const { id } = await earlier(9, [
      'run',
      'Busy',
      '--worktree',
      '--check',
      'npm test',
      '--detach',
    ]);
    await gate.begun();
    refresh(9, 10);
    const machine = openMachine({ dist, home: m.sandbox.home, env: m.env });
    const [problem] = await machine.leaveSnap();
    assert.equal(problem.reason, 'runner-busy');
    assert.ok(problem.message.endsWith(homeIn(9)));
    assert.deepEqual(await titles('list'), []);

    gate.open();
    await until(async () => (await machine.leaveSnap()).length === 0);
    assert.equal(fs.existsSync(storeFolder(homeIn(9), m.sandbox.folder)), false);
    assert.equal((await m.json(['show', id])).state, 'ready');
    await m.json(['apply', id]);
    assert.match(fs.readFileSync(m.file('src/cart.js'), 'utf8'), /price \* item\.quantity/);
  });

  it('finishes a move that a kill has cut short', async () => {
    await prepare('Waiting', 9);
    await earlier(9, ['runner', 'stop']);
    // The move first runs git when the snapshots have gone over, and the journals have not.
    const bin = path.join(m.sandbox.root, 'bin');
    fs.mkdirSync(bin);
    fs.writeFileSync(path.join(bin, 'git'), '#!/bin/sh\nkill -9 $PPID\n', { mode: 0o700 });
    assert.equal((await m.run(['list'], { env: { PATH: bin } })).status, null);
    assert.deepEqual(await titles('list'), ['Waiting']);
  });
});
