import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { shell, subagent } from '../dev/model/moves';
import { resetSample } from '../dev/sandbox';
import { waitFor } from '../dev/wait';
import { slimPackage } from '../dev/install/slim.mjs';
import type { ModelRequest, Move } from '../src/demo/scripted-model';
import { findBinary } from '../src/engine/adapters/opencode/binary';
import { adapterFor } from '../src/engine/adapters/opencode/connection';
import { newId } from '../src/engine/api/project';
import type { Node } from './graphs';
import { type Run, type Stage, startStage } from './stage';

export interface Opponent {
  run(graph: Node[]): Promise<Run>;
  stop(): Promise<void>;
}

/** How the parent launches the steps that are unblocked. */
type Launch = (nodes: Node[], graph: Node[]) => Move;

/** OpenCode's own delegation. Its best play is to launch every unblocked step in one reply. */
export async function startPlain(generation: 1 | 2): Promise<Opponent> {
  const stage = await startStage(generation);
  return serve(stage, { launch: (nodes) => nodes.map(({ key }) => subagent(`Do ${key}.`)) });
}

/**
 * oh-my-opencode-slim's orchestrator and fixers. Where steps can overlap it launches them in the
 * background, so that no lane waits for another. In a chain that would cost a request a step.
 */
export async function startSlim(generation: 1 | 2): Promise<Opponent> {
  const stage = await startStage(generation);
  const { env } = stage.sandbox;
  fs.writeFileSync(
    path.join(env.XDG_CONFIG_HOME, 'opencode', 'oh-my-opencode-slim.json'),
    // These would use the network.
    JSON.stringify({ autoUpdate: false, disabled_mcps: ['context7', 'gh_grep', 'websearch'] }),
  );
  const config = JSON.parse(env.OPENCODE_CONFIG_CONTENT);
  const key = generation === 1 ? 'plugin' : 'plugins';
  config[key] = [...(config[key] ?? []), pathToFileURL(slimPackage).href];
  return serve(stage, {
    agent: 'orchestrator',
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: 'true',
    },
    launch(nodes, graph) {
      const background = graph.filter(({ dependsOn }) => dependsOn.length === 0).length > 1;
      return nodes.map(({ key }) => {
        const { tool, args } = subagent(`Do ${key}.`, 'fixer');
        return { tool, args: { ...args, description: `Step ${key}`, background } };
      });
    },
  });
}

/** A server of the same binary and config as Taskwright's, with no Taskwright in it. */
async function serve(
  stage: Stage,
  { launch, agent, env: more }: { launch: Launch; agent?: string; env?: object },
): Promise<Opponent> {
  const { binary, folder: directory } = stage.sandbox;
  const env = { ...stage.sandbox.env, ...more };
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
    server.once('exit', () => reject(new Error("The opponent's server ended.")));
    createInterface({ input: server.stdout }).on('line', (line) => {
      const [found] = /http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
      if (found) resolve(found);
    });
  });
  const adapter = await adapterFor(generation, { url, password }, { binary, env, directory });
  assert.equal(await adapter.pluginLoaded(), false);

  return {
    run(graph) {
      resetSample(stage.sandbox);
      const launched = new Set<Node>();
      let closed = false;
      const script = ({ prompts: [prompt], replies, body }: ModelRequest): Move => {
        const own = graph.find(({ key }) => prompt.includes(`Do ${key}.`));
        if (own) return replies ? `Finished ${own.key}.` : shell(own.command);
        const isDone = (key: string) => body.includes(`Finished ${key}.`);
        closed = graph.every(({ key }) => isDone(key));
        const next = graph.filter((node) => !launched.has(node) && node.dependsOn.every(isDone));
        for (const node of next) launched.add(node);
        return next.length > 0 ? launch(next, graph) : closed ? 'All done.' : 'Waiting.';
      };
      return stage.timed(script, async () => {
        const spec = { ref: newId(), title: 'Race', directory, tools: [], readOnly: false };
        const at = { id: await adapter.open(spec), directory };
        await adapter.send(at, { id: newId(), text: 'Carry out the graph.', profile: { agent } });
        const isOver = async () => closed && (await adapter.active(directory)).length === 0;
        const lastHeard = () => stage.model.requests.at(-1)?.results.at(-1) ?? 'nothing';
        await waitFor(() => `the opponent, which last heard: ${lastHeard()}`, isOver, 120_000, 15);
      });
    },

    async stop() {
      if (server.kill()) await once(server, 'exit');
      await stage.dispose();
    },
  };
}
