import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { cast, decision, finish, plan, report, shell, step } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { git } from '../../dev/sandbox';
import type { ModelRequest } from '../../src/demo/scripted-model';
import { assertShows } from '../support/cli';
import { generations } from '../support/opencode';
import { holdOpenCode } from '../support/slow-opencode';
import { dist, taskOnce, useMachine } from '../support/terminal';

const server = [process.execPath, path.join(dist, 'cli.js'), 'mcp'];
const goal = 'Fix the cart total';

describe("taskwright mcp, with the SDK's client", () => {
  const m = useMachine();
  const clients: Client[] = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  async function connect({ cwd = m.sandbox.folder, env = {} } = {}) {
    const [command, ...args] = server;
    const transport = new StdioClientTransport({ command, args, cwd, env: { ...m.env, ...env } });
    const client = new Client({ name: 'test-agent', version: '1.0.0' });
    await client.connect(transport);
    clients.push(client);
    const progress: string[] = [];
    async function call(name: string, input = {}) {
      const onprogress = ({ message }) => void progress.push(message);
      const result = await client.callTool({ name, arguments: input }, { onprogress });
      return { isError: result.isError ?? false, ...(result.structuredContent as any) };
    }
    async function waitFor(id: string) {
      for (;;) {
        const task = await call('wait_for_task', { id });
        if (task.done !== false) return task;
      }
    }
    return { client, call, waitFor, progress, pid: transport.pid };
  }

  it('offers five tools, and starts nothing by being opened', async () => {
    const { client, call } = await connect();
    assert.deepEqual(
      (await client.listTools()).tools.map(({ name }) => name),
      ['create_task', 'list_tasks', 'get_task', 'get_report', 'wait_for_task'],
    );
    assert.deepEqual([(await call('list_tasks')).tasks, m.runners()], [[], []]);
  });

  it('creates a task without starting it, and says that the folder is not trusted', async () => {
    m.play(sampleScript);
    const { call, waitFor, pid } = await connect();
    const { id, state, warning, needsYou } = await call('create_task', { goal });
    assert.ok(needsYou);
    assert.deepEqual([state, (await waitFor(id)).state], ['prepared', 'prepared']);
    assert.deepEqual(m.model.requests, []);
    assertShows(warning, '--trust');
    // Some clients kill every descendant of their server.
    const parent = execFileSync('ps', ['-o', 'ppid=', '-p', String(m.runners()[0])]);
    assert.notEqual(Number(parent), pid);
    await m.json(['delete', id, '--yes']);
  });

  it("gives back a proven result by the folder's checks, which waits for review whatever the config says", async () => {
    m.play(sampleScript);
    fs.mkdirSync(m.file('.taskwright'));
    const config = { checks: ['npm test'], workIn: 'folder', whenReady: 'apply' };
    fs.writeFileSync(m.file('.taskwright/config.jsonc'), JSON.stringify(config));
    await m.json(['list', '--trust']);
    const { call, waitFor, progress } = await connect();
    const { id, warning } = await call('create_task', { goal, start: true });
    const task = await waitFor(id);
    assert.deepEqual(
      [warning, task.state, task.proof, task.unapplied, task.toReview],
      [undefined, 'ready', 'tested', true, true],
    );
    assertShows(
      task.report,
      '`test-agent`',
      'fails without this change',
      'Taskwright ran `npm test`',
    );
    assertShows(progress.join('\n'), 'steps', 'Ready');
    assertShows((await call('get_report', { id: id.slice(0, 4) })).report, '**Ready**');
    assert.equal((await call('list_tasks')).tasks[0].id, id);
    assert.equal(git(m.sandbox, 'diff'), '');
  });

  it('returns from a wait in time, and leaves the work running when the client goes', async () => {
    m.play(cast({ coordinator: [plan(step('a')), finish()], a: [shell('sleep 600'), report()] }));
    const { client, call } = await connect();
    const { id } = await call('create_task', { goal, start: true });
    const waited = await call('wait_for_task', { id, timeout_seconds: 1 });
    assert.deepEqual([waited.done, waited.state], [false, 'working']);
    const cut = call('wait_for_task', { id }).catch(() => 'cut');
    await client.close();
    assert.equal(await cut, 'cut');
    await taskOnce(m.client(), id, ({ steps }) => steps[0]?.state === 'running');
    assert.equal((await m.json(['stop', id])).state, 'stopped');
  });

  it('passes a question on, and the runner lets it do nothing that is for the user', async () => {
    m.play(cast({ coordinator: [finish(decision('Which currency?'))] }));
    const { call, waitFor } = await connect();
    const {
      id: task,
      needsYou,
      asks,
    } = await waitFor((await call('create_task', { goal, start: true })).id);
    assert.deepEqual([needsYou, asks[0].question], [true, 'Which currency?']);

    const { project } = m.client({ kind: 'mcp' }, { trust: 'untrusted' });
    const forUser = [
      { kind: 'decide', task, ask: asks[0].id, option: asks[0].options[0].id },
      { kind: 'apply', task, worktree: task },
      { kind: 'pull-request', task, tip: 'a', title: 'A' },
      { kind: 'start', task },
      { kind: 'run-checks', checks: ['touch ran'] },
      { kind: 'create-task', draft: { goal, checks: ['touch ran'] } },
    ] as const;
    for (const action of forUser)
      await assert.rejects(project.act(action as never), { code: 'not-allowed', message: /MCP/ });
    await assert.rejects(project.act({ kind: 'hand-over', id: task, goal, start: true }), {
      code: 'conflict',
    });
    assert.equal(m.client().keptPreferences().trust, 'trusted');
    assert.equal((await m.json(['mcp', '--trust'], 2)).error.code, 'invalid');
    await m.json(['stop', task]);
  });

  it('leaves a task to the user when its runner is killed before it has started', async () => {
    m.play(sampleScript);
    const start = await holdOpenCode(m);
    const { call } = await connect();
    const creating = call('create_task', { goal, title: 'Cut short', start: true });
    await start.begun();
    const listed = async (...flags: string[]) =>
      (await m.json(['list', ...flags])).find(({ title }) => title === 'Cut short');
    const { id, needsYou } = await listed();
    const waited = await call('wait_for_task', { id, timeout_seconds: 1 });
    assert.deepEqual([needsYou, waited.done], [false, false]);

    process.kill(m.runners()[0], 'SIGKILL');
    assert.equal((await creating).error.code, 'runner-lost');
    start.open();
    assert.equal((await listed('--all')).needsYou, true);
    const left = await call('wait_for_task', { id });
    assert.deepEqual([left.done, left.state, left.needsYou], [true, 'prepared', true]);
    await m.json(['start', id]);
    assert.equal((await m.json(['wait', id])).state, 'ready');
  });

  it('makes no task of a call with a command, a mistake, or from a task of its own', async () => {
    const count = async () => (await m.json(['list'])).length;
    const before = await count();
    const { call } = await connect();
    const wrong = [
      { goal, checks: ['touch ran'] },
      { goal, whenReady: 'apply' },
      { goal: ' ' },
      { goal, playbook: 'debgu' },
    ];
    for (const input of wrong) assert.ok((await call('create_task', input)).isError);
    const comparing = await call('create_task', { goal, playbook: 'compare', start: true });
    assert.equal(comparing.error.code, 'not-allowed');
    assert.equal((await call('get_task', { id: 'zzzzzz' })).error.code, 'not-found');

    const inTask = await connect({ env: { TASKWRIGHT_STORE: 'some' } });
    assert.equal(
      (await inTask.call('create_task', { goal, start: true })).error.code,
      'not-allowed',
    );

    await m.json(['config', 'profiles', '{"coordinator":{"model":"scripted/typo"}}']);
    assert.equal((await call('create_task', { goal, start: true })).error.code, 'invalid');
    assert.equal(await count(), before);
  });

  it('refuses in a folder with no git, where a result could not wait for review', async () => {
    const cwd = fs.mkdtempSync(path.join(m.sandbox.root, 'plain-'));
    const { call } = await connect({ cwd });
    assert.equal((await call('create_task', { goal })).error.reason, 'needs-git');
  });
});

for (const generation of generations)
  describe(`taskwright mcp, with OpenCode ${generation} as its client`, () => {
    // Under the name "taskwright", a task's agents would not even be offered its tools.
    const config = { mcp: { other: { type: 'local', command: server } } };
    const m = useMachine({ generation, config });
    const use = (name: string, args: object) =>
      generation === 1
        ? { tool: `other_${name}`, args: { ...args } }
        : {
            tool: 'execute',
            args: { code: `return tools.other.${name}(${JSON.stringify(args)})` },
          };

    it("takes a goal to Ready, and refuses the same tool to the task's own agents", async () => {
      const create = use('create_task', { goal, start: true });
      // OpenCode 2 asks the model before its MCP servers have connected.
      const isUntried = (result?: string) => result?.startsWith('Unknown tool') ?? true;
      const caller = ({ results }: ModelRequest) => {
        const last = results.at(-1);
        if (isUntried(last)) return create;
        if (!last!.startsWith('{')) return last!;
        const { id, done, state, proof } = JSON.parse(last!);
        return done ? `It is ${state} and ${proof}.` : use('wait_for_task', { id });
      };
      let refusal: string | undefined;
      m.play((request) => {
        if (request.role === 'other') return request.tools.length > 0 ? caller(request) : 'Title';
        return sampleScript(request);
      });
      await m.json(['list', '--trust']);
      await m.json(['runner', 'stop']);
      const words = ['run', ...(generation === 2 ? ['--standalone'] : []), 'Hand it over'];
      const asked = await m.run(words, { program: [m.sandbox.binary] });
      assertShows(asked.stdout + asked.stderr, 'It is ready and tested.');

      m.model.script = ({ results }) => {
        if (isUntried(results.at(-1))) return create;
        refusal ??= results.at(-1);
        return finish(decision('Now?'));
      };
      await m.json(['run', 'Start another'], 3);
      assertShows(refusal!, 'started by a Taskwright task');
      assert.equal((await m.json(['list'])).length, 2);
    });
  });
