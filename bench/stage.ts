import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { createSandbox } from '../dev/sandbox';
import { repository } from '../dev/paths.mjs';
import { type ModelRequest, type Script, startScriptedModel } from '../src/demo/scripted-model';
import { openRunner } from '../src/engine/api/client';
import { saveModelList } from './saved-models';

export const latencyMs = 300;
const dist = path.join(repository, 'dist');
export const taskwright = [process.execPath, path.join(dist, 'cli.js')];

export interface Run {
  seconds: number;
  requests: ModelRequest[];
}

export type Stage = Awaited<ReturnType<typeof startStage>>;

/** A sandbox with the scripted model, and with OpenCode on its PATH. */
export async function startStage(generation: 1 | 2, options = { latencyMs }) {
  const model = await startScriptedModel(() => 'No script is set.', options);
  const sandbox = await createSandbox({ modelUrl: model.url, generation });
  if (generation === 1) saveModelList(sandbox);
  const { folder, home, binary } = sandbox;
  const PATH = [path.dirname(binary), sandbox.env.PATH].join(path.delimiter);
  const env = { ...sandbox.env, PATH, PWD: folder };

  return {
    model,
    sandbox,

    async timed(script: Script, play: () => Promise<unknown>): Promise<Run> {
      model.script = script;
      model.requests.length = 0;
      const began = performance.now();
      await play();
      return { seconds: (performance.now() - began) / 1000, requests: [...model.requests] };
    },

    /** Fails unless it exits 0. */
    async command([program, ...args]: string[]) {
      const child = spawn(program, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
      const [[status], ...output] = await Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]);
      if (status !== 0) throw new Error(`${args.join(' ')} exited ${status}:\n${output.join('')}`);
      return output[0];
    },

    /** A client of the folder's real runner, which stays for as long as this is open. */
    attach(settings = {}) {
      const client = openRunner({
        kind: 'terminal',
        dist,
        folder,
        home,
        env,
        preferences: () => ({ settings: { 'budget.cost': 0, ...settings } }),
      });
      const { project } = client;
      return {
        project,
        status: () => client.status(),
        async runToReady(draft: object) {
          const task = await project.act({ kind: 'create-task', draft });
          const rested = new Promise<void>((resolve, reject) => {
            const unsubscribe = project.subscribe((change) => {
              const state = change.kind === 'task' && change.id === task && change.row?.state;
              if (!state || ['prepared', 'working', 'checking'].includes(state)) return;
              unsubscribe();
              if (state === 'ready') resolve();
              else reject(new Error(`The task has come to rest as ${state}.`));
            });
          });
          await project.act({ kind: 'start', task });
          await rested;
          return task;
        },
      };
    },

    async dispose() {
      await sandbox.dispose();
      await model.close();
    },
  };
}
