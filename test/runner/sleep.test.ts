import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freeze } from '../../dev/freeze';
import { cast, finish, shell } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { gatedCommand, isAlive } from '../support/opencode';
import { dist, taskOnce, useMachine } from '../support/terminal';

describe('A runner on a machine that sleeps', () => {
  const m = useMachine({ generation: 2 });

  it('counts no time asleep against a check, runs it again if sleep has cut it, and leaves no client hanging meanwhile', async () => {
    const log = path.join(m.sandbox.root, 'runs');
    // Like a test with a time limit of its own, it fails if its wait has taken too long.
    const check = `node -e "fs.appendFileSync('${log}', 'x'); const began = Date.now(); setTimeout(() => process.exit(+(Date.now() - began > 9000)), 3000)"`;
    const client = m.client({}, { settings: { checkTimeoutMinutes: 0.2 } });
    const checked = m.begin(['check', '--json', '--check', check]);
    await client.connect();
    await until(() => fs.existsSync(log));
    const [runner] = m.runners();
    const thaw = freeze([runner, checked.child.pid!]);
    const { error } = await m.json(['list'], 1).finally(thaw);
    assert.deepEqual([error.code, error.reason], ['runner-lost', 'runner-frozen']);
    assert.ok(error.message.includes(`kill -CONT ${runner}`), error.message);

    const { status, stdout } = await checked.ended;
    assert.deepEqual(
      [status, JSON.parse(stdout)[0].verdict, fs.readFileSync(log, 'utf8')],
      [0, 'passed', 'xx'],
    );
  });

  it('keeps the machine awake only while a task works, and not if the user turns that off', async () => {
    const bin = path.join(m.sandbox.root, 'bin');
    const record = path.join(m.sandbox.root, 'inhibitor');
    fs.mkdirSync(bin);
    const program = `#!/bin/sh\necho "$$ $*" > '${record}'\nfor last; do :; done\nexec "$last"\n`;
    for (const name of ['systemd-inhibit', 'caffeinate'])
      fs.writeFileSync(path.join(bin, name), program, { mode: 0o700 });
    const inhibitor = () => (fs.existsSync(record) ? fs.readFileSync(record, 'utf8') : '');
    const isAwake = () => inhibitor() !== '' && isAlive(parseInt(inhibitor()));
    const settings = { keepAwake: true };
    const client = m.client({ env: { ...m.env, PATH: `${bin}:${m.env.PATH}` } }, { settings });
    const gate = gatedCommand(m);
    m.play(cast({ coordinator: [shell(gate.command), finish()] }));
    const task = await client.project.act({ kind: 'create-task', draft: { goal: 'Look.' } });
    await sleep(100);
    assert.equal(inhibitor(), '');

    await client.project.act({ kind: 'start', task });
    await until(isAwake);
    assert.match(inhibitor(), /--what=idle| -i /);
    for (const keepAwake of [false, true]) {
      settings.keepAwake = keepAwake;
      client.sendPreferences();
      await until(() => isAwake() === keepAwake);
    }
    gate.open();
    await taskOnce(client, task, ({ state }) => state === 'ready');
    await until(() => !isAwake());
  });

  it('still knows an agent in the sandbox that has cleared its environment', async () => {
    const kept = `HOME="$HOME" XDG_DATA_HOME="$XDG_DATA_HOME" PATH="$PATH"`;
    const command = `exec env -i ${kept} node '${path.join(dist, 'cli.js')}' config sandbox off`;
    m.play(cast({ coordinator: [shell(command), finish()] }));
    await m.json(['run', 'Look.', '--no-worktree']);
    assert.match(
      m.model.requests.at(-1)!.results[0],
      /This shell was started by a Taskwright task/,
    );
    assert.equal((await m.json(['sandbox'])).kind, 'on');
  });
});
