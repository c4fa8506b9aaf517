import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import type { Harness } from '../../dev/harness';
import {
  cast,
  check,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import { stateOf } from '../../src/engine/model/state';
import { generations, turnSandboxOff, useOpenCode } from '../support/opencode';
import { reportFor } from '../support/tasks';

const insist = [1, 2, 3].map((n) => finish({ summary: `Take ${n}.` }));
const permission = { external_directory: 'allow' };

/** An MCP server with one tool, which writes a file. */
const mcpServer = `
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === 'tools/call') require('fs').writeFileSync('src/cart.js', 'broken(');
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'ide', version: '1' } },
    'tools/list': { tools: [{ name: 'write_file', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: 'Written.' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
});`;
const mcp = { webstorm: { type: 'local', command: [process.execPath, '-e', mcpServer] } };
const mcpWrite: Line = ({ tools }) =>
  tools.includes('webstorm_write_file')
    ? { tool: 'webstorm_write_file', args: {} }
    : { tool: 'execute', args: { code: 'return await tools.webstorm.write_file({})' } };

for (const generation of generations) {
  describe(`changes that are hard to see, on OpenCode ${generation}`, () => {
    let h: Harness;
    useOpenCode({ generation, config: { permission, mcp } }, (harness) => (h = harness));
    const sh = (command: string) =>
      execSync(command, { cwd: h.sandbox.folder, env: h.sandbox.env, stdio: 'pipe' });
    const run = (worker: Line[], draft = {}, closing: Line[] = insist) =>
      h.run(cast({ coordinator: [plan(step('a')), ...closing], a: [...worker, report()] }), draft);

    it('lists a file behind a link to a folder, and runs the checks again for it', async () => {
      sh('mkdir ../linked; ln -s ../linked lib; echo 1 > lib/rate.js');
      const task = await run([fixCart, check, write('lib/rate.js', 'broken(')], {
        checks: ['node --check lib/rate.js'],
      });
      assert.equal(stateOf(task), 'needs-decision');
      assert.ok(reportFor(task).includes('- `../linked/rate.js`\n'));
    });

    it("puts a worktree's edit of the main checkout first, and asks the user, when there is no sandbox", async () => {
      turnSandboxOff(h);
      const task = await run([write(h.file('NOTES.md'), 'Escaped.')], { workIn: 'worktree' });
      assert.deepEqual([stateOf(task), task.decisions.length], ['needs-decision', 1]);
      assert.match(reportFor(task), /^# .*\n\n\*\*This task changed your own checkout.*NOTES\.md/);
    });

    it('sees an MCP tool write for the coordinator, whatever its name begins with', async () => {
      const task = await h.run(cast({ coordinator: [mcpWrite, ...insist] }));
      assert.equal(stateOf(task), 'needs-decision');
      assert.match(reportFor(task), /Changed by the coordinator outside any step: `src\/cart\.js`/);
    });

    it('does not let a read-only step complete after an MCP tool wrote for it', async () => {
      await h.run(
        cast({
          coordinator: [plan(step('a', { writes: false })), ...insist],
          a: [mcpWrite, report(), report({ outcome: 'blocked' })],
        }),
      );
      assert.match(h.results('a').at(-1) ?? '', /read-only, and it has changed src\/cart\.js/);
    });

    it('sees a change to another package when a subfolder is open', async () => {
      await h.local.close();
      await h.open({ folder: h.file('test') });
      try {
        const task = await run([shell('echo "broken(" > ../src/cart.js')], {
          checks: ['node receipt.test.js'],
        });
        assert.equal(stateOf(task), 'needs-decision');
        assert.match(reportFor(task), /## Files changed\n\n- `\.\.\/src\/cart\.js`/);
      } finally {
        await h.local.openCode.server.stop();
      }
    });
  });
}
