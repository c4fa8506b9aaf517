import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { decision, finish, shell } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { recoveryText } from '../../src/engine/api/text';
import { buildIn, folderOfBuild } from '../../src/engine/runner/builds';
import { assertShows } from '../support/cli';
import { gatedCommand, isAlive } from '../support/opencode';
import { oneStep, shellIn } from '../support/results';
import { dist, taskOnce, useMachine } from '../support/terminal';

describe('A result, between real processes', () => {
  const m = useMachine({ generation: 2 });
  const sh = (script: string) => shellIn(m.sandbox)(script);
  const inSandbox = (name: string) => path.join(m.sandbox.root, name);
  const ids: Record<string, string> = {};

  // The check records the notes that it sees, and fails on two that do not go together.
  before(async () => {
    const check = `echo *.note >> '${inSandbox('checked')}'; ! ls oil.note water.note`;
    fs.writeFileSync(inSandbox('check.sh'), check);
    await m.client().connect();
    for (const [name, work] of Object.entries({
      three: 'echo "// More" >> src/cart.js; echo New > NOTES.md; rm README.md',
      oil: 'touch oil.note',
      water: 'touch water.note',
      salt: 'touch salt.note',
    })) {
      m.play(oneStep(shell(work)));
      const options = ['--worktree', '--check', `sh '${inSandbox('check.sh')}'`];
      ids[name] = (await m.json(['run', `Add ${name}`, ...options])).id;
    }
    await m.closeClients();
  });

  /** Returns the task whose runner died under a command. That command must say how the operation ended. */
  async function afterLoss(id: string, { error }: { error: { code: string; message: string } }) {
    const task = await m.json(['show', id]);
    assert.equal(error.code, 'runner-lost');
    assertShows(error.message, recoveryText(task.recovery));
    return task;
  }

  describe('when the runner gets SIGKILL during Apply', () => {
    const changed = () => sh('git status --short');

    /** No signal from outside can be timed between two renames, so the runner is made to send its own. */
    async function applyUntilKilled(renames: number) {
      const program = path.join(folderOfBuild(m.sandbox.home, buildIn(dist)), 'runner.js');
      const original = fs.readFileSync(program, 'utf8');
      const fuse = `{
        const fs = require('node:fs'), rename = fs.renameSync;
        let left = ${renames};
        fs.renameSync = (from, to) => {
          rename(from, to);
          if (String(to).startsWith(process.argv[2]) && --left === 0) process.kill(process.pid, 'SIGKILL');
        };
      }`;
      await m.json(['runner', 'stop']);
      fs.writeFileSync(program, `'use strict';${fuse}${original}`);
      await m.client().connect();
      fs.writeFileSync(program, original);
      return m.json(['apply', ids.three], 1);
    }

    it('has none of its files in the folder after a kill between two, and says so', async () => {
      const failure = await applyUntilKilled(1);
      assert.equal(changed(), '');
      const task = await afterLoss(ids.three, failure);
      assert.deepEqual([task.recovery.operation, task.recovery.outcome], ['apply', 'rolled-back']);
      assert.deepEqual([task.unapplied, changed()], [true, '']);
    });

    it('has all of them after a kill that follows the last, and says so', async () => {
      const task = await afterLoss(ids.three, await applyUntilKilled(2));
      assert.deepEqual(task.recovery, { operation: 'apply', outcome: 'finished' });
      assert.deepEqual(
        [task.unapplied, changed()],
        [false, ' D README.md\n M src/cart.js\n?? NOTES.md\n'],
      );
    });
  });

  describe("during a commit's hook", () => {
    const branches = () => sh("git branch --list 'fix*' --format='%(refname:short)'");

    async function commitUntil(hook: string, id: string) {
      const gate = gatedCommand(m);
      const file = m.file(`.git/hooks/${hook}`);
      fs.writeFileSync(file, `#!/bin/sh\nexec sh '${inSandbox('gate.sh')}'\n`, { mode: 0o700 });
      const command = m.begin(['commit', id, '--branch', 'fix', '--json']);
      await gate.begun();
      fs.rmSync(file);
      return { gate, command };
    }

    for (const hook of ['pre-commit', 'post-commit'])
      it(`has no branch after SIGKILL of the runner in ${hook}, and says so`, async () => {
        const { gate, command } = await commitUntil(hook, ids.oil);
        process.kill(m.runners()[0], 'SIGKILL');
        const { status, stdout } = await command.ended;
        assert.equal(status, 1);

        const task = await afterLoss(ids.oil, JSON.parse(stdout));
        assert.deepEqual(
          [task.recovery.operation, task.recovery.outcome, task.branch, branches()],
          ['commit', 'rolled-back', undefined, ''],
        );
        // A git that has outlived the runner must not bring the branch back.
        gate.open();
        await until(() => !gate.pids().some(isAlive));
        await m.json(['runner', 'stop']);
        assert.equal(branches(), '');
      });

    it('gets its branch after Ctrl+C, which ends only the command', async () => {
      const { gate, command } = await commitUntil('pre-commit', ids.oil);
      command.child.kill('SIGINT');
      const { status, stderr } = await command.ended;
      assert.equal(status, 130);
      assertShows(stderr, `taskwright show ${ids.oil}`);
      assert.equal((await m.json(['show', ids.oil])).operation, 'commit');

      gate.open();
      await taskOnce(m.client(), ids.oil, ({ branch }) => branch);
      const task = await m.json(['show', ids.oil]);
      assert.deepEqual(
        [task.branch.name, task.operation, task.recovery],
        ['fix', undefined, undefined],
      );
      assert.equal(sh('git diff --name-only main fix'), 'oil.note\n');
    });
  });

  it('is not applied after its recheck once the command that asked for that is killed', async () => {
    const script = fs.readFileSync(inSandbox('check.sh'), 'utf8');
    const gate = gatedCommand(m);
    fs.writeFileSync(inSandbox('check.sh'), `sh '${inSandbox('gate.sh')}'`);
    sh('touch mine.js');
    const command = m.begin(['apply', ids.salt, '--update']);
    await gate.begun();
    command.child.kill('SIGKILL');
    await command.ended;
    gate.open();
    await m.json(['wait', ids.salt]);
    fs.writeFileSync(inSandbox('check.sh'), script);
    // An update is refused once a result has been applied.
    sh('rm mine.js');
    await m.json(['update', ids.salt]);
    assert.equal(fs.existsSync(m.file('salt.note')), false);
  });

  describe('when several `apply --update` run at once', () => {
    it('reaches the folder only as a check saw it', async () => {
      m.model.script = () => finish(decision('Oil or water?'));
      const names = ['oil', 'water', 'salt'];
      const commands = names.map((name) => m.run(['apply', ids[name], '--update']));
      const statuses = (await Promise.all(commands)).map(({ status }) => status);
      const [applied, left] = statuses[0] === 0 ? ['oil', 'water'] : ['water', 'oil'];
      assert.deepEqual(
        statuses,
        names.map((name) => (name === left ? 3 : 0)),
      );

      const notes = sh('echo *.note').trim();
      assert.equal(notes, [`${applied}.note`, 'salt.note'].sort().join(' '));
      assert.ok(fs.readFileSync(inSandbox('checked'), 'utf8').split('\n').includes(notes));
    });
  });
});
