import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { cast, decision, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { coordinatorOf } from '../../src/engine/model/queries';
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { optionLabelled } from '../support/tasks';

for (const generation of generations) {
  describe(`A server that stops or dies, on OpenCode ${generation}`, () => {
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
      await harness.open(options);
    }

    const serverPid = () => Number(fs.readFileSync(serverPidFile, 'utf8'));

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
      return { id, gate, server: serverPid() };
    }

    async function assertResumes({ id, gate }: Awaited<ReturnType<typeof startCommand>>) {
      await harness.reach(id, 'interrupted');
      assert.equal(harness.project.tasks.summary(id)?.remark?.text, 'Interrupted by restart');
      assert.equal(harness.local.openCode.isRunning(), false);
      await harness.actions.resume(id);
      await harness.reach(id, 'ready');
      assert.equal(gate.pids().length, 1);
      for (const { prompts } of harness.model.requests)
        assert.deepEqual(prompts, [...new Set(prompts)]);
    }

    it('notices a silent event stream, reconnects, and reads the state again', async () => {
      const { fetch } = globalThis;
      globalThis.fetch = async (...request) => silenced(await fetch(...request));
      try {
        await reopen({ silenceMs: 500 });
        const heard: string[] = [];
        harness.local.openCode.notices.on(({ kind }) => heard.push(kind));
        const { id, gate } = await startCommand();
        await until(() => heard.length >= 2);
        gate.open();
        await harness.reach(id, 'ready');
        assert.deepEqual([...new Set(heard)], ['reconnected']);
        assert.ok(harness.log.some((line) => line.includes('went silent')));
      } finally {
        globalThis.fetch = fetch;
      }
    });

    it('leaves no process when the server is killed, and resumes without repeating anything', async () => {
      await reopen();
      const run = await startCommand();
      process.kill(run.server, 'SIGKILL');
      await until(() => ![run.server, ...run.gate.pids()].some(isAlive));
      await assertResumes(run);
    });

    it('keeps a decision open when the server dies, and takes its answer to the next one', async () => {
      const { id, decisions } = await harness.run(
        cast({ coordinator: [finish(decision('Which currency?')), finish()] }),
      );
      process.kill(serverPid(), 'SIGKILL');
      await until(() => !harness.local.openCode.isRunning());
      assert.equal(harness.project.tasks.summary(id)?.state, 'needs-decision');
      await harness.actions.decide(id, decisions[0].id, optionLabelled(decisions[0], 'Euros'));
      await harness.reach(id, 'ready');
      assert.deepEqual(
        harness.model.requests.at(-1)?.prompts.map((each) => each.includes('Their choice: Euros')),
        [false, true],
      );
    });

    it('leaves no process when it is closed in mid-step, and resumes in a later runner', async () => {
      const run = await startCommand();
      await harness.local.close();
      await until(() => ![run.server, ...run.gate.pids()].some(isAlive));
      await harness.open();
      await assertResumes(run);
    });

    it('keeps the server while work runs, and stops it once it is idle', async () => {
      await reopen({ idleMs: 1000 });
      const { id, gate, server } = await startCommand();
      await harness.local.openCode.server.stopUnlessNeeded();
      assert.ok(isAlive(server));
      gate.open();
      await harness.reach(id, 'ready');
      await until(() => !isAlive(server));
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
