import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Harness } from '../dev/harness';
import { shell, subagent } from '../dev/model/moves';
import { waitFor } from '../dev/wait';
import { findBinary } from '../src/engine/adapters/opencode/binary';
import { newId } from '../src/engine/api/project';
import { type Node, waves } from './graphs';

/** OpenCode's own delegation, on a server of the same binary and config that has no Taskwright in it. */
export async function startBaseline({ sandbox, model }: Harness) {
  const { binary, env, folder: directory } = sandbox;
  const { generation } = await findBinary(binary, env);
  const password = newId();
  const server = spawn(
    binary,
    [...generation.serveArgs, '--hostname', '127.0.0.1', '--port', '0'],
    {
      cwd: directory,
      env: { ...env, ...generation.env(password) },
      stdio: ['pipe', 'pipe', 'ignore'],
    },
  );
  const url = await new Promise<string>((resolve, reject) => {
    server.once('exit', () => reject(new Error('The baseline server ended.')));
    createInterface({ input: server.stdout }).on('line', (line) => {
      const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
      if (found) resolve(found);
    });
  });
  const adapter = await generation.connect({ url, password }, { binary, env, directory });
  assert.equal(await adapter.pluginLoaded(), false);

  return {
    /** Its best play: every unblocked step is launched in one reply. */
    async run(graph: Node[]) {
      const batches = waves(graph);
      const ran = new Set<string>();
      let closed = false;
      model.requests.length = 0;
      model.script = ({ prompts: [prompt], replies }) => {
        const node = graph.find(({ key }) => prompt.includes(`Do ${key}.`));
        if (node && replies > 0) ran.add(node.key);
        if (node) return replies ? 'Done.' : shell(node.command);
        closed = replies === batches.length;
        return closed ? 'All done.' : batches[replies].map(({ key }) => subagent(`Do ${key}.`));
      };
      const began = performance.now();
      const spec = {
        ref: newId(),
        title: 'Baseline',
        directory,
        tools: [],
        readOnly: false,
      };
      const at = { id: await adapter.open(spec), directory };
      await adapter.send(at, { id: newId(), text: 'Carry out the graph.', profile: {} });
      const isOver = async () => closed && (await adapter.active(directory)).length === 0;
      await waitFor('the baseline', isOver, 600_000, 15);
      assert.equal(ran.size, graph.length);
      return { seconds: (performance.now() - began) / 1000, requests: [...model.requests] };
    },

    async stop() {
      server.kill();
      await once(server, 'exit');
    },
  };
}
