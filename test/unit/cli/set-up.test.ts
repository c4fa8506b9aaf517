import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Unavailable } from '../../../src/engine/base/errors';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright config', () => {
  const cli = useCli();

  it('shows the settings without a runner, and sets one by any spelling of its key', async () => {
    assert.deepEqual(
      [(await cli.json('config')).maxWorkers, cli.installation.status],
      [4, undefined],
    );
    assert.equal(await cli.json('config Taskwright.MAXWORKERS 2'), 2);
    await cli.json('config worktree.copyFiles [".env"]');
    await cli.json('config notifyCommand 42');
    assert.equal((await cli.run('config maxWorkers')).stdout, '2\n');
    assert.equal(await cli.json('config notifyCommand'), '42');
    assertShows((await cli.run('config')).stdout, 'worktree.copyFiles\t[".env"]\n');
  });

  it('changes nothing for an unknown key or a value that is not JSON', async () => {
    await cli.refused('config workers 2', 2, 'invalid');
    await cli.refused('config maxWorkers two', 2, 'invalid');
    assert.equal(await cli.json('config maxWorkers'), 4);
  });

  it('has detached work warn if it ends with the last client', async () => {
    await cli.json('config whenEditorCloses pause');
    assertShows((await cli.run('run Look --detach')).stderr, 'config whenEditorCloses continue');
  });
});

describe('taskwright doctor', () => {
  const cli = useCli();

  it('exits 0 when all works, even with no check confirmed', async () => {
    const findings = await cli.json('doctor');
    assert.deepEqual(
      findings.map(({ name, ok, warning }) => [name, ok, warning]),
      [
        ...['OpenCode', 'git', 'Runner', 'Models'].map((name) => [name, true, undefined]),
        ['Checks', true, true],
        ['Sandbox', true, undefined],
      ],
    );
    assertShows(
      (await cli.run('doctor')).stdout,
      '✓ OpenCode',
      '/bin/opencode',
      '2.45.0',
      '4321',
      '! Checks',
    );
  });

  it('exits 1 with a remedy for a missing OpenCode and for a git that is too old', async () => {
    const { machine } = cli.installation;
    machine.findOpenCode = () => Promise.reject(new Unavailable('not-installed', 'Not found.'));
    machine.gitVersion = () => Promise.reject(new Error('Too old.'));
    const [openCode, git, ...others] = await cli.json('doctor', 1);
    assert.deepEqual(
      [openCode.ok, git.ok, others.map(({ name }) => name)],
      [false, false, ['Runner', 'Checks', 'Sandbox']],
    );
    assertShows(openCode.remedy, 'opencode.ai', 'config opencode.path');
    assertShows(git.remedy, 'git-scm.com');
  });
});

describe('taskwright sign-in', () => {
  const cli = useCli();

  it("runs OpenCode's login with its variables over the shell's, and fails if that does", async () => {
    const script =
      'process.exit(process.env.GIVEN && !process.env.UNSET ? +process.env.STATUS : 9)';
    cli.installation.signIn = {
      id: 'login',
      directory: cli.folder,
      binary: process.execPath,
      args: ['-e', script],
      env: { GIVEN: '1', UNSET: null },
    };
    for (const [STATUS, expected] of [
      ['0', 0],
      ['7', 1],
    ] as const)
      assert.equal((await cli.run('sign-in', { env: { STATUS, UNSET: '1' } })).status, expected);
  });
});

describe('taskwright runner', () => {
  const cli = useCli();

  it('starts, describes and stops the runner', async () => {
    assert.deepEqual(await cli.json('runner status'), { running: false, afterLogin: false });
    assert.equal((await cli.json('runner start')).pid, 4321);
    assertShows((await cli.run('runner status')).stdout, '4321');
    cli.installation.status!.working = true;
    assertShows((await cli.run('runner stop')).stderr, 'resume');
    assert.deepEqual(await cli.json('runner stop'), { stopped: false });
  });

  it('prints the last lines of its log, across a rotation', async () => {
    assert.deepEqual((await cli.json('runner log')).lines, []);
    const file = path.join(cli.installation.store, 'runner.log');
    fs.mkdirSync(cli.installation.store, { recursive: true });
    fs.writeFileSync(`${file}.1`, 'one\ntwo\n');
    fs.writeFileSync(file, 'three\n');
    assert.equal((await cli.run('runner log -n 2')).stdout, 'two\nthree\n');
  });

  it('installs and removes the login service', async () => {
    assert.deepEqual(await cli.json('runner install'), { file: '/taskwright.service' });
    assert.equal((await cli.json('runner status')).afterLogin, true);
    for (const removed of [true, false])
      assert.deepEqual(await cli.json('runner uninstall'), { removed });
  });

  it('exits 0 for the login service even if the runner of one folder does not start', async () => {
    const outcomes = [{ folder: '/here' }, { folder: '/gone', problem: 'No such folder.' }];
    cli.installation.machine.startScheduled = () => Promise.resolve(outcomes);
    assert.deepEqual(await cli.json('runner start --scheduled'), outcomes);
  });
});
