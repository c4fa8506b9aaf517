import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import { cast, finish, type Line, plan, report, shell, step } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { projectApi } from '../../src/engine/api/server/project-api';
import { isRemoved } from '../../src/engine/results/state/worktree';
import { gatedCommand, generations, isAlive, useOpenCode } from '../support/opencode';
import { reportFor } from '../support/tasks';

/** An MCP server with no tools, which notes its process id under the name of its folder. */
const mcpServer = `
require('fs').appendFileSync(process.env.HOME + '/mcp', process.pid + ' ' + process.cwd() + '\\n');
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === 'initialize'
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'ide', version: '1' } }
    : { tools: [] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;
const mcp = { ide: { type: 'local', command: [process.execPath, '-e', mcpServer] } };

for (const generation of generations) {
  describe(`a task's processes, on OpenCode ${generation}`, () => {
    let h: Harness;
    useOpenCode({ generation, config: { mcp, subagent_depth: 3 } }, (harness) => (h = harness));
    const start = (worker: Line[], draft = {}) =>
      h.start(cast({ coordinator: [plan(step('a')), finish()], a: [...worker, report()] }), draft);
    const detached = (how: string, command: string) => shell(`${how} ${command} >/dev/null 2>&1 &`);

    it("are listed, outlast Pause, and end with Stop, while another task's go on", async () => {
      const [server, busy, other] = ['server', 'busy', 'other'].map((name) =>
        gatedCommand(h, name),
      );
      await h.api.act({
        kind: 'pause',
        task: await start([detached('nohup', other.command), shell(busy.command)]).then(
          async (id) => (await busy.begun(), id),
        ),
      });
      const id = await start([
        detached('nohup', server.command),
        detached('', server.command),
        shell(busy.command),
      ]);
      await Promise.all([server.begun(2), busy.begun(2)]);
      await h.api.act({ kind: 'pause', task: id });
      const listed = () => h.task(id).processes!.map(({ pid }) => pid);
      await until(() => server.pids().every((pid) => listed().includes(pid)));
      const api = projectApi(h.local);
      assert.equal((await api.task(id)).status, 'Paused, with processes still running');
      assert.match(
        (await api.overview(id)).warnings.join(),
        /Still running.*sh .*server\.sh \(process \d+\)/,
      );

      await h.api.act({ kind: 'stop', task: id });
      await until(() => !server.pids().some(isAlive));
      assert.ok(other.pids().every(isAlive));
      other.open();
      await until(() => h.project.tasks.live().length === 0);
    });

    it('are ended at Ready, and named in the report', async () => {
      const server = gatedCommand(h);
      const id = await start([
        detached('setsid', server.command),
        () => server.begun().then(() => shell('ls')),
      ]);
      await until(() => h.task(id).leftovers);
      assert.match(
        reportFor(h.task(id)),
        /\*\*Ready[^]*Processes that were still running at the end, and were stopped: `sh .*gate\.sh`/,
      );
      await until(() => !server.pids().some(isAlive));
    });

    it('do not include a subagent whose parent was aborted', async () => {
      const [own, stray] = [gatedCommand(h, 'own'), gatedCommand(h, 'stray')];
      const id = await h.start(
        cast({
          coordinator: [plan(step('a'))],
          a: [shell(own.command)],
          other: [shell(stray.command)],
        }),
      );
      await own.begun();
      const { id: parent = '', directory } = h.task(id).conversations.at(-1)!;
      // OpenCode leaves this kind of child running when its parent is aborted.
      const { openCode } = h.local;
      const child = await openCode.open({
        ref: 'stray',
        title: 'Stray',
        directory,
        parent,
        tools: [],
        readOnly: false,
      });
      await openCode.send({ id: child, directory }, { id: 'stray', text: 'Wait.', profile: {} });
      await stray.begun();
      await openCode.interrupt({ id: parent, directory });
      await until(() => !stray.pids().some(isAlive));
    });

    it("include its worktree's MCP servers, which go with the worktree", async () => {
      const id = await start([shell('ls')], { workIn: 'worktree' });
      await until(() => isRemoved(h.task(id).worktrees[0]));
      const servers = (folder: string) =>
        fs
          .readFileSync(path.join(h.sandbox.env.HOME, 'mcp'), 'utf8')
          .split('\n')
          .filter((line) => line.endsWith(` ${folder}`))
          .map((line) => parseInt(line));
      assert.notDeepEqual(servers(h.task(id).directory), []);
      await until(() => !servers(h.task(id).directory).some(isAlive));
      assert.ok(servers(h.sandbox.folder).some(isAlive));
    });
  });
}
