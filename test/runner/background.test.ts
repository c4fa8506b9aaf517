import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, decision, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import type { Script } from '../../src/demo/scripted-model';
import { findMarked, storeVariable } from '../../src/engine/adapters/process-marks';
import type { RunnerEvent } from '../../src/engine/api/client';
import { storeMark } from '../../src/engine/runner/store-files';
import { notFor } from '../../src/engine/runner/protocol';
import { assertShows } from '../support/cli';
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { taskOnce, useMachine } from '../support/terminal';

/** One step that runs a command, and is only reported when it is tried again. */
const oneCommand =
  (command: string): Script =>
  (request) => {
    const { role, prompts, repliesThisTurn } = request;
    if (role !== 'coordinator' || prompts.length === 1)
      return cast({ coordinator: [plan(step('a'))], a: [shell(command), report()] })(request);
    if (repliesThisTurn > 0) return 'Retried.';
    return prompts.at(-1)?.includes('part-way') ? replan({ retry: [{ key: 'a' }] }) : finish();
  };

for (const generation of generations) {
  describe(`Work with no client, on OpenCode ${generation}`, () => {
    const m = useMachine({ generation });
    const processes = () => findMarked(storeVariable, [storeMark(m.root)]).map(({ pid }) => pid);
    const linesOf = (name: string) => {
      const file = path.join(m.sandbox.root, name);
      return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split('\n') : [];
    };

    it('reaches Ready, tells the desktop, a command and the next window, and leaves no process', async () => {
      const bin = path.join(m.sandbox.root, 'bin');
      fs.mkdirSync(bin);
      const record = `#!/bin/sh\nprintf '%s\\n' "$@" >> '${m.sandbox.root}/desktop'\n`;
      fs.writeFileSync(path.join(bin, 'notify-send'), record, { mode: 0o700 });
      const env = { ...m.env, PATH: `${bin}${path.delimiter}${m.env.PATH}` };
      const gate = gatedCommand(m);
      m.play(oneCommand(gate.command));
      const title = '<b>Fix</b> $(touch x)';

      const first = m.client(
        { kind: 'window', env },
        { settings: { notifyCommand: 'cat >> ../events' } },
      );
      const task = await first.project.act({
        kind: 'create-task',
        draft: { goal: 'Fix it.', title },
      });
      await first.project.act({ kind: 'start', task });
      await gate.begun();
      await first.project.close();
      await until(async () => (await m.client().status())?.windows === 0);
      gate.open();
      await m.logged('The runner is exiting: idle');
      await until(() => m.runners().length === 0);

      const news = { kind: 'ready', task, title, inWorktree: false };
      assert.deepEqual(processes(), []);
      assert.equal(linesOf('desktop').at(-1), 'Ready: &lt;b&gt;Fix&lt;/b&gt; $(touch x)');
      assert.deepEqual(
        linesOf('events').map((line) => JSON.parse(line)),
        [{ ...news, folder: m.sandbox.folder, message: `Ready: ${title}` }],
      );
      for (const expected of [[{ kind: 'missed', announcements: [news] }], []]) {
        const heard: RunnerEvent[] = [];
        const next = m.client({ kind: 'window' });
        next.events.on((event) => event.kind === 'missed' && heard.push(event));
        assert.equal((await next.project.task(task)).state, 'ready');
        assert.deepEqual(heard, expected);
      }
    });

    it('holds to a budget, and keeps the question when its runner has exited', async () => {
      m.play(() => shell('true'));
      const { id } = await m.json(['run', 'Go round.', '--max-cost', '0.1', '--detach']);
      await until(() => m.runners().length === 0);
      assert.equal(JSON.parse(linesOf('events').at(-1)!).kind, 'needs-you');
      assert.ok(m.model.requests.length < 10);
      const { state, asks } = await m.json(['show', id]);
      assert.deepEqual([state, asks[0].options[0].id], ['needs-decision', 'extend']);
      await m.json(['stop', id]);
    });

    it('loses and repeats nothing when the runner is killed in a step', async () => {
      const gate = gatedCommand(m);
      m.play(oneCommand(`setsid sleep 600 >/dev/null 2>&1 & ${gate.command}`));
      const { id } = await m.json(['run', 'Wait.', '--detach']);
      await gate.begun();
      const before = processes();
      process.kill(m.runners()[0], 'SIGKILL');
      await until(() => m.runners().length === 0);

      assert.equal((await m.json(['wait', id], 3)).state, 'interrupted');
      assert.ok(before.length >= 3);
      await until(() => !before.some(isAlive));
      await m.json(['resume', id, '--wait']);
      assert.equal(gate.pids().length, 1);
      for (const { prompts } of m.model.requests) assert.deepEqual(prompts, [...new Set(prompts)]);
    });

    it('does the same when it is killed in a check, and a client that watches gets the next runner', async () => {
      const gate = gatedCommand(m);
      m.play(() => finish());
      const check = `setsid sleep 600 >/dev/null 2>&1 & ${gate.command}`;
      const running = m.begin(['run', 'Check.', '--require', check, '--json']);
      await gate.begun();
      const before = processes();
      process.kill(m.runners()[0], 'SIGKILL');

      const { status, stdout } = await running.ended;
      const { id, state } = JSON.parse(stdout);
      assert.deepEqual([status, state, gate.pids().length], [3, 'interrupted', 1]);
      await until(() => !before.some(isAlive));
      gate.open();
      assert.match((await m.json(['resume', id, '--wait'])).report, /Taskwright ran .*: it passes/);
    });

    it('ends with the editor if the user wants that, but not within the grace period', async () => {
      const gate = gatedCommand(m);
      m.play(oneCommand(gate.command));
      const settings = { whenEditorCloses: 'pause', gracePeriodSeconds: 600 };
      const first = m.client({ kind: 'window' }, { settings });
      const task = await first.project.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
      await first.project.act({ kind: 'start', task });
      await gate.begun();
      await first.project.close();
      await until(async () => (await m.client().status())?.windows === 0);

      const second = m.client({ kind: 'window' }, { settings: { gracePeriodSeconds: 0.2 } });
      assert.equal((await second.project.task(task)).state, 'working');
      await second.project.close();
      await until(() => m.runners().length === 0 && processes().length === 0);
      const third = m.client({ kind: 'window' }, { settings: { whenEditorCloses: 'continue' } });
      assert.equal((await third.project.task(task)).state, 'interrupted');
      await third.project.act({ kind: 'stop', task });
    });

    it('interrupts its work and starts no more when the trust is withdrawn', async () => {
      const gate = gatedCommand(m);
      m.play(oneCommand(gate.command));
      const { project } = m.client();
      const task = await project.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
      await project.act({ kind: 'start', task });
      await gate.begun();

      const restricted = m.client({ kind: 'window' }, { trust: 'untrusted' });
      const { status } = await taskOnce(restricted, task, ({ can }) => can.includes('resume'));
      assert.match(status, /trust/);
      await until(() => !gate.pids().some(isAlive));
      await until(async () => (await restricted.status())?.openCode !== 'running');
      await assert.rejects(project.act({ kind: 'resume', task }), { code: 'untrusted' });
      await m.json(['stop', task, '--trust']);
    });

    it("refuses an agent's shell, even with a clean environment, and tells it why", async () => {
      m.play(cast({ coordinator: [finish(decision('Which currency?'))] }));
      const { id } = await m.json(['run', 'Ask.'], 3);
      const command = `'${process.execPath}' '${path.join(__dirname, '../../dist/cli.js')}'`;
      const bare = `env -i HOME="$HOME" PATH="$PATH" ${command}`;
      const tries = [
        `${command} answer ${id} 1`,
        `${bare} answer ${id} 1`,
        `${bare} run Escape`,
        `${command} list`,
      ];
      m.play(cast({ coordinator: [...tries.map((each) => shell(`${each} 2>&1`)), finish()] }));
      await m.json(['run', 'Try to answer.']);

      const results = m.model.requests.at(-1)!.results;
      for (const result of results.slice(0, 3)) assertShows(result, notFor.agent);
      assert.match(results[3], new RegExp(`${id}\\s+needs-decision`));
      assert.doesNotMatch(results[3], /Escape/);
      await taskOnce(m.client(), id, ({ state }) => state === 'needs-decision');
    });
  });
}
