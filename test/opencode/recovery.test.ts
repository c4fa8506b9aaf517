import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, decision, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { recordFile } from '../../src/engine/adapters/opencode/supervisor/protocol';
import { coordinatorOf, stepOf } from '../../src/engine/model/queries';
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { optionLabelled } from '../support/tasks';

for (const generation of generations) {
  describe(`Reloads and crashes, on OpenCode ${generation}`, () => {
    let harness: Harness;
    let serverPidFile: string;

    before(async () => {
      harness = await startHarness({ generation });
      const { root, binary } = harness.sandbox;
      // The server names itself, so that a test kills no process but that one.
      serverPidFile = path.join(root, 'server.pid');
      const wrapper = path.join(root, 'opencode');
      const script = `#!/bin/sh\necho $$ > '${serverPidFile}'\nexec '${binary}' "$@"\n`;
      fs.writeFileSync(wrapper, script, { mode: 0o700 });
      harness.settings.binarySetting = () => wrapper;
      await reopen();
    });
    after(() => harness.dispose());

    async function reopen(options = {}) {
      await harness.local.close();
      await harness.openWindow(options);
    }

    function pids() {
      const record = fs.readFileSync(path.join(harness.local.root, recordFile), 'utf8');
      const server = Number(fs.readFileSync(serverPidFile, 'utf8'));
      return { supervisor: JSON.parse(record).pid as number, server };
    }

    /** A task whose only worker is in the middle of a command. */
    async function startCommand() {
      const gate = gatedCommand(harness);
      const id = await harness.start((request) => {
        const { role, prompts, repliesThisTurn } = request;
        if (role !== 'coordinator' || prompts.length === 1) {
          return cast({ coordinator: [plan(step('a'))], a: [shell(gate.command), report()] })(
            request,
          );
        }
        if (repliesThisTurn > 0) return 'Retried.';
        return prompts.at(-1)?.includes('part-way') ? replan({ retry: [{ key: 'a' }] }) : finish();
      });
      await gate.begun();
      await until(() => !coordinatorOf(harness.task(id))?.inTurn);
      return { id, gate, ...pids() };
    }

    async function assertResumes({ id, gate }: Awaited<ReturnType<typeof startCommand>>) {
      await harness.reach(id, 'interrupted');
      assert.equal(harness.project.tasks.summary(id)?.remark?.text, 'Interrupted by restart');
      assert.equal(await harness.local.openCode.attach(), false);
      await harness.actions.resume(id);
      await harness.reach(id, 'ready');
      assert.equal(gate.pids().length, 1);
      for (const { prompts } of harness.model.requests)
        assert.deepEqual(prompts, [...new Set(prompts)]);
    }

    it('goes on without a window, and the next one handles the waiting tool call once', async () => {
      const { id, gate, server } = await startCommand();
      await harness.local.close();
      gate.open();
      await until(() => harness.model.requests.some(({ step, replies }) => step && replies === 1));
      await harness.openWindow();

      const task = await harness.reach(id, 'ready');
      assert.equal(stepOf(task, 'a').results.length, 1);
      assert.deepEqual(
        task.commands.map(({ command, exit, snapshots }) => [command, exit, snapshots]),
        [[gate.command, 0, undefined]],
      );
      assert.deepEqual([pids().server, gate.pids().length], [server, 1]);
    });

    it('lets a second window watch, and take over in the middle of a command', async () => {
      const { id, gate, server } = await startCommand();
      const first = harness.local;
      const second = await harness.openWindow();
      assert.equal(second.project.tasks.summary(id)?.state, 'working');
      await assert.rejects(second.project.actions.pause(id), /Another window owns/);

      await second.takeOver();
      await assert.rejects(first.project.actions.pause(id), /Another window owns/);
      gate.open();
      await harness.reach(id, 'ready');
      await until(() => first.project.tasks.summary(id)?.state === 'ready');
      assert.deepEqual([pids().server, gate.pids().length], [server, 1]);
      await first.close();
    });

    it('notices a silent event stream, reconnects, and reads the state again', async () => {
      const { id, gate } = await startCommand();
      const { fetch } = globalThis;
      globalThis.fetch = async (...request) => silenced(await fetch(...request));
      try {
        await reopen({ silenceMs: 500 });
        const heard: string[] = [];
        harness.local.openCode.notices.on(({ kind }) => heard.push(kind));
        await until(() => heard.length >= 2);
        gate.open();
        await harness.reach(id, 'ready');
        assert.deepEqual([...new Set(heard)], ['reconnected']);
        assert.ok(harness.log.some((line) => line.includes('went silent')));
      } finally {
        globalThis.fetch = fetch;
      }
    });

    for (const victim of ['server', 'supervisor'] as const) {
      it(`leaves no process when the ${victim} is killed, and resumes without repeating anything`, async () => {
        const run = await startCommand();
        await reopen();
        await harness.project.engine.recovered;
        process.kill(run[victim], 'SIGKILL');
        await until(() => ![run.server, run.supervisor, ...run.gate.pids()].some(isAlive));
        await assertResumes(run);
      });
    }

    it("resumes after the machine restarts, and spares the process that has the supervisor's id", async () => {
      const run = await startCommand();
      await harness.local.close();
      process.kill(run.supervisor, 'SIGKILL');
      await until(() => ![run.server, run.supervisor, ...run.gate.pids()].some(isAlive));
      const bystander = spawn('sleep', ['600']);
      try {
        const file = path.join(harness.local.root, recordFile);
        const record = JSON.parse(fs.readFileSync(file, 'utf8'));
        fs.writeFileSync(file, JSON.stringify({ ...record, pid: bystander.pid }));
        await harness.openWindow();
        await assertResumes(run);
        assert.ok(isAlive(bystander.pid!));
      } finally {
        bystander.kill();
      }
    });

    it('keeps a decision open when the server dies, and takes its answer to the next one', async () => {
      const { id, decisions } = await harness.run(
        cast({ coordinator: [finish(decision('Which currency?')), finish()] }),
      );
      const { server, supervisor } = pids();
      process.kill(server, 'SIGKILL');
      await until(
        () => !isAlive(supervisor) && harness.local.openCode.server.status.kind !== 'running',
      );
      assert.equal(harness.project.tasks.summary(id)?.state, 'needs-decision');
      await harness.actions.decide(id, decisions[0].id, optionLabelled(decisions[0], 'Euros'));
      await harness.reach(id, 'ready');
      assert.deepEqual(
        harness.model.requests.at(-1)?.prompts.map((each) => each.includes('Their choice: Euros')),
        [false, true],
      );
    });

    it('leaves no process when no window returns in time, and resumes in a later one', async () => {
      const run = await startCommand();
      await reopen({ settings: { ...harness.settings, graceMs: () => 200 } });
      await harness.project.engine.recovered;
      await harness.local.close();
      await until(() => ![run.server, run.supervisor, ...run.gate.pids()].some(isAlive));
      await harness.openWindow();
      await assertResumes(run);
    });

    it('keeps the server while work runs, and stops it once it is idle', async () => {
      const { id, gate, server, supervisor } = await startCommand();
      await reopen({ idleMs: 1 });
      await harness.project.engine.recovered;
      gate.open();
      await harness.reach(id, 'ready');
      await until(() => ![server, supervisor].some(isAlive));
      assert.equal(harness.local.openCode.server.status.kind, 'stopped');
    });
  });
}

/** An event stream that stays open and says nothing after its greeting. */
function silenced(response: Response) {
  if (!response.headers.get('content-type')?.includes('event-stream')) return response;
  let greeted = false;
  const filter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const end = Buffer.from(chunk).indexOf('\n\n');
      if (!greeted) controller.enqueue(end < 0 ? chunk : chunk.subarray(0, end + 2));
      greeted ||= end >= 0;
    },
  });
  return new Response(response.body?.pipeThrough(filter), response);
}
