import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, shell } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { ListingCopy, openMachine } from '../../src/engine/api/client';
import { isInstalled } from '../../src/engine/runner/builds';
import { gatedCommand, isAlive } from '../support/opencode';
import { dist, taskOnce, useMachine } from '../support/terminal';

describe('Updating and installing', () => {
  const m = useMachine({ generation: 2 }, true);
  const extensions = () => path.join(m.sandbox.root, 'extensions');

  /** This build, installed as the extension of some version. */
  function installed(version: string) {
    const folder = path.join(extensions(), `taskwright.taskwright-${version}`, 'dist');
    fs.cpSync(dist, folder, { recursive: true, filter: (file) => !file.endsWith('.map') });
    fs.writeFileSync(path.join(folder, 'build.json'), JSON.stringify({ version, builtAt: 1 }));
    return folder;
  }

  it('replaces an older runner once it is quiet, though its extension folder is gone, and loses nothing', async () => {
    const gate = gatedCommand(m);
    m.play(cast({ coordinator: [shell(gate.command), finish()] }));
    const older = installed('0.9.0');
    const window = m.client({ kind: 'window', dist: older });
    const copy = new ListingCopy();
    window.project.subscribe((change) => copy.follow(change));
    const task = await window.project.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
    fs.rmSync(path.dirname(older), { recursive: true });
    await window.project.act({ kind: 'start', task });
    await gate.begun();

    const newer = m.client({ dist: installed('0.10.0') });
    assert.equal((await newer.project.task(task)).state, 'working');
    const { pid, version, successor } = (await newer.status())!;
    assert.deepEqual([version, successor], ['0.9.0', '0.10.0']);
    gate.open();
    // Calls that cross the hand-over are neither lost nor made twice.
    let created = 0;
    await taskOnce(newer, task, ({ state }) => state === 'ready');
    while (isAlive(pid)) {
      await window.project.act({ kind: 'create-task', draft: { goal: `Task ${++created}` } });
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    await until(() => copy.tasks.size === created + 1);
    assert.deepEqual([(await window.status())?.version, gate.pids().length], ['0.10.0', 1]);
    assert.equal((await newer.project.list()).tasks.length, created + 1);
  });

  it('keeps a newer runner when an older client comes', async () => {
    await m.client({ dist: installed('2.0.0') }).connect();
    const older = m.client({ dist: installed('1.0.0') });
    await older.connect();
    assert.deepEqual(await older.status().then((status) => [status?.version, status?.successor]), [
      '2.0.0',
      undefined,
    ]);
    assert.match(fs.readFileSync(path.join(m.sandbox.home, 'taskwright.cjs'), 'utf8'), /2\.0\.0/);
  });

  it('does not take its own copy for an installation, in a home behind a link', async () => {
    const home = path.join(m.sandbox.root, 'linked');
    fs.mkdirSync(m.sandbox.home, { recursive: true });
    fs.symlinkSync(m.sandbox.home, home);
    await openMachine({ dist: installed('1.0.0'), home, env: m.env }).installCommandLine();
    const program = [process.execPath, path.join(home, 'taskwright.cjs')];
    await m.json(['runner', 'start'], 0, { program, env: { TASKWRIGHT_HOME: home } });
    await m.json(['runner', 'stop'], 0, { program, env: { TASKWRIGHT_HOME: home } });
    fs.rmSync(extensions(), { recursive: true });
    assert.equal(isInstalled(home), false);
  });

  it('tells an update from an uninstall', async () => {
    const folder = path.dirname(installed('1.0.0'));
    await m.client({ dist: path.join(folder, 'dist') }).connect();
    const updated = path.dirname(installed('1.1.0'));
    fs.rmSync(folder, { recursive: true });
    assert.equal(isInstalled(m.sandbox.home), true);
    fs.writeFileSync(
      path.join(extensions(), '.obsolete'),
      JSON.stringify({ [path.basename(updated)]: true }),
    );
    assert.equal(isInstalled(m.sandbox.home), false);
  });

  it('writes a login service that systemd accepts, whose command starts only what is scheduled', async () => {
    const env = { TASKWRIGHT_HOME: path.join(m.sandbox.home, '100% $HOME "mine"') };
    const other = path.join(m.sandbox.root, 'other');
    fs.mkdirSync(other);
    const tw = (...args: string[]) => m.json(args, 0, { env });
    const at = `${(new Date().getUTCHours() + 12) % 24}:00`;
    try {
      await tw('schedule', 'create', 'Look.', '--at', at, '--zone', 'UTC', '--start');
      await tw('-C', other, 'schedule', 'create', 'Rest.', '--at', at);
      for (const folder of ['.', other]) await tw('-C', folder, 'runner', 'stop');
      const { file } = await tw('runner', 'install');

      const verified = spawnSync('systemd-analyze', ['verify', file], { encoding: 'utf8' });
      assert.deepEqual([verified.status, verified.stderr], [0, '']);
      const link = path.join(path.dirname(file), 'default.target.wants', 'taskwright.service');
      assert.equal(fs.realpathSync(link), file);
      const valuesOf = (key: string) =>
        [...fs.readFileSync(file, 'utf8').matchAll(new RegExp(`^${key}=(.*)`, 'gm'))]
          .flatMap(([, line]) => line.match(/"(\\.|[^"])*"/g)!)
          .map((word) => JSON.parse(word).replaceAll('%%', '%') as string);
      const [program, ...args] = valuesOf('ExecStart');
      const variables = Object.fromEntries(
        valuesOf('Environment').map((each) => each.split(/=(.*)/s)),
      );
      execFileSync(program, args, {
        env: { HOME: m.env.HOME, ...variables },
        cwd: m.env.HOME,
        stdio: 'pipe',
      });
      const running = async (folder: string) =>
        (await tw('-C', folder, 'runner', 'status')).running;
      assert.deepEqual([await running('.'), await running(other)], [true, false]);

      assert.deepEqual(await tw('runner', 'uninstall'), { removed: true });
      assert.deepEqual(fs.readdirSync(path.dirname(file), { recursive: true }), [
        'default.target.wants',
      ]);
    } finally {
      await tw('runner', 'stop');
    }
  });

  it('has the login service remove itself once Taskwright is uninstalled', async () => {
    const { home } = m.sandbox;
    const file = await openMachine({
      dist: installed('1.0.0'),
      home,
      env: m.env,
    }).installLoginService();
    fs.rmSync(extensions(), { recursive: true });
    await m.json(['runner', 'start', '--scheduled'], 0, {
      program: [process.execPath, path.join(home, 'taskwright.cjs')],
    });
    assert.equal(fs.existsSync(file), false);
  });

  it("puts a launcher in the user's own folder, which outlasts the extension and replaces no other program", async () => {
    const machine = openMachine({ dist: installed('1.0.0'), home: m.sandbox.home, env: m.env });
    await machine.installCommandLine();
    const { file, onPath } = await machine.installCommandLine();
    fs.rmSync(extensions(), { recursive: true });
    assert.deepEqual([file, onPath], [path.join(m.env.HOME, '.local/bin/taskwright'), false]);
    assert.equal((await m.json(['runner', 'start'], 0, { program: [file] })).version, '1.0.0');
    fs.writeFileSync(file, '#!/bin/sh\necho mine\n');
    await assert.rejects(machine.installCommandLine(), { code: 'conflict' });
  });
});
