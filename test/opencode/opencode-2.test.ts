import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import type { Harness } from '../../dev/harness';
import { cast, finish, plan, report, shell, step, subagent } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import {
  addressOf,
  coordinatorOf,
  openDecisions,
  openRequests,
  stepOf,
} from '../../src/engine/model/queries';
import { alwaysLabel } from '../../src/engine/reports/permissions';
import { gatedCommand, useOpenCode } from '../support/opencode';

const config = { subagent_depth: 2, permission: { bash: { 'touch *': 'ask' } } };
const oneStep = [plan(step('a')), finish()];

describe('What is particular to OpenCode 2', () => {
  let harness: Harness;
  useOpenCode({ generation: 2, config }, (shared) => (harness = shared));
  const asUser = async (...args: string[]) => {
    const { binary, folder: cwd, env } = harness.sandbox;
    const running = promisify(execFile)(binary, args, { cwd, env });
    running.child.stdin?.end();
    return (await running).stdout;
  };

  it("is left alone by the user's background service, in the middle of a turn", async () => {
    const gate = gatedCommand(harness);
    const id = await harness.start(cast({ coordinator: [shell(gate.command), finish()] }));
    await gate.begun();

    const { binary, folder: cwd, env } = harness.sandbox;
    const service = spawn(
      binary,
      ['serve', '--service', '--hostname', '127.0.0.1', '--port', '0'],
      { cwd, env },
    );
    try {
      const registration = path.join(env.XDG_STATE_HOME, 'opencode', 'service.json');
      await until(() => fs.existsSync(registration));
      // A whole turn of its own shows that it is up, and has had its chance to resume others.
      const { script } = harness.model;
      harness.model.script = (request) => (request.role === 'other' ? 'Hello.' : script(request));
      await asUser('run', 'A talk of my own');
      assert.equal(JSON.parse(fs.readFileSync(registration, 'utf8')).pid, service.pid);
      assert.equal(JSON.parse(await asUser('session', 'list', '--format', 'json')).length, 1);
      gate.open();
      const task = await harness.reach(id, 'ready');
      assert.deepEqual([gate.pids().length, task.commands.map(({ exit }) => exit)], [1, [0]]);
      const ours = harness.model.requests.filter(({ prompts }) =>
        prompts[0].includes('Taskwright task'),
      );
      assert.deepEqual(
        ours.map(({ prompts }) => prompts.length),
        [1, 1],
      );
    } finally {
      service.kill();
      await once(service, 'exit');
    }
  });

  it("keeps our database and password out of a command's environment", async () => {
    const { commands } = await harness.run(
      cast({ coordinator: [shell('env | grep OPENCODE_'), finish()] }),
    );
    assert.match(commands[0].output, /OPENCODE_DISABLE/);
    assert.doesNotMatch(commands[0].output, /OPENCODE_(DB|PASSWORD|CONFIG_CONTENT)/);
  });

  it('refuses background work and a move, and gives a subagent no way to report', async () => {
    const inBackground = subagent('Later.');
    const move = 'return tools.opencode.session_move({ directory: "src" })';
    const task = await harness.run(
      cast({
        coordinator: oneStep,
        a: [
          shell('echo made > made.md', { background: true }),
          { ...inBackground, args: { ...inBackground.args, background: true } },
          { tool: 'execute', args: { code: move } },
          subagent('Report for me.'),
          report({ summary: 'My own.' }),
        ],
        other: [report({ summary: 'In its name.' }), 'I could not.'],
      }),
    );
    for (const result of harness.results('a').slice(0, 2))
      assert.match(result, /Nothing runs in the background/);
    assert.deepEqual(
      [task.commands.map(({ exit }) => exit), fs.existsSync(harness.file('made.md'))],
      [['denied'], false],
    );
    assert.deepEqual(
      stepOf(task, 'a').results.map(({ summary }) => summary),
      ['My own.'],
    );
    assert.ok(
      harness.model.requests.some(({ role, replies }) => role === 'other' && replies === 1),
    );
    const worker = addressOf(task.conversations.find(({ kind }) => kind === 'worker')!)!;
    assert.equal(
      (await harness.local.openCode.describe(worker))?.directory,
      harness.sandbox.folder,
    );
  });

  it('shows the model the real schema, and forgives its slips all the same', async () => {
    const task = await harness.run(
      cast({ coordinator: oneStep, a: [report({ outcome: 'Completed ' })] }),
    );
    assert.equal(stepOf(task, 'a').status, 'completed');
    assert.match(harness.model.requests[0].body, /"dependsOn":\{/);
  });

  it('clears queued input on Pause, whose words then come only with the refusal to close', async () => {
    const gate = gatedCommand(harness);
    const id = await harness.start(
      cast({ coordinator: [shell(gate.command), finish(), finish()] }),
    );
    await gate.begun();
    await harness.actions.sendMessage(id, 'Queued behind the command.');
    await harness.api.act({ kind: 'pause', task: id });
    await harness.actions.resume(id);
    await harness.reach(id, 'ready');
    const { prompts, results } = harness.model.requests.findLast(
      ({ role }) => role === 'coordinator',
    )!;
    assert.doesNotMatch(prompts.join('\n'), /Queued behind/);
    assert.match(results.join('\n'), /Queued behind/);
  });

  it('counts no turn as run for a prompt that the model never answered', async () => {
    const { openCode } = harness.local;
    const directory = harness.sandbox.folder;
    const spec = {
      ref: 'unanswered',
      title: 'A step',
      directory,
      tools: [],
      readOnly: false,
    };
    const at = { id: await openCode.open(spec), directory };
    const gate = gatedCommand(harness);
    harness.model.script = () => shell(gate.command);
    const message = { id: 'once', text: 'Go.', profile: {} };
    await openCode.send(at, message);
    await gate.begun();
    await openCode.interrupt(at);
    // OpenCode records a repeat as a turn that succeeded.
    await openCode.send(at, message);
    const ending = await until(async () => {
      const observation = await openCode.look(at);
      return observation.kind === 'seen' && observation.ending;
    });
    assert.deepEqual([ending, gate.pids().length], [{ kind: 'aborted' }, 1]);
  });

  it("says that Always is stored, and does not take the user's edit for the waiting command's", async () => {
    const id = await harness.start(
      cast({ coordinator: oneStep, a: [shell('touch made.md'), report()] }),
    );
    const { request } = await until(() => openRequests(harness.task(id))[0]);
    assert.match(
      request.kind === 'permission' ? alwaysLabel(request) : '',
      /stored for this project/,
    );
    fs.writeFileSync(harness.file('mine.js'), '');
    await harness.api.act({
      kind: 'answer',
      task: id,
      ask: request.id,
      answer: { kind: 'permission', choice: 'once' },
    });
    const { commands } = await harness.reach(id, 'ready');
    assert.deepEqual(
      commands.map(({ changes }) => changes.map((change) => change.path)),
      [['made.md']],
    );
  });

  it("never swaps the configured model for another provider's when its login is missing", async () => {
    const { env } = harness.sandbox;
    const missing = { ...JSON.parse(env.OPENCODE_CONFIG_CONTENT), model: 'absent/model' };
    await harness.local.close();
    await harness.open({ env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify(missing) } });
    const task = await harness.run(() => 'Hello.');
    assert.match(openDecisions(task)[0].why, /Taskwright: Sign In/);
    assert.deepEqual([harness.model.requests, coordinatorOf(task)?.ending], [[], 'failed']);
  });

  it('offers Sign In against the one database when no model is usable', async () => {
    await harness.local.close();
    await harness.open({
      env: {
        ...harness.sandbox.env,
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          ...JSON.parse(harness.sandbox.env.OPENCODE_CONFIG_CONTENT),
          enabled_providers: ['absent'],
        }),
      },
    });
    await assert.rejects(harness.local.openCode.catalog(), {
      code: 'no-model',
      message: /Sign In" once for all projects/,
    });
    const { args, env } = await harness.local.openCode.terminalForLogin();
    assert.deepEqual([args, env.OPENCODE_DB], [['auth', 'login', '--standalone'], 'taskwright.db']);
  });
});
