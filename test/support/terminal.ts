import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import stripAnsi from 'strip-ansi';
import { runnersIn } from '../../dev/runners';
import { createSandbox, resetSample, type Sandbox, type SandboxOptions } from '../../dev/sandbox';
import { until, waitFor } from '../../dev/wait';
import { repository } from '../../dev/paths.mjs';
import { quoted } from '../../src/cli/context';
import { type Script, startScriptedModel } from '../../src/demo/scripted-model';
import {
  type ClientOptions,
  openRunner,
  type Preferences,
  type RunnerClient,
  storeFolder,
} from '../../src/engine/api/client';
import type { TaskView } from '../../src/engine/api/views';

export const dist = path.join(repository, 'dist');

interface Call {
  input?: string;
  /** By default the sample's folder. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** The command's own words, in place of this checkout's. */
  program?: string[];
  /** Gives it a real pseudo-terminal, on which both of its streams arrive as `stdout`. */
  tty?: boolean;
  columns?: number;
}

/** The `taskwright` command in a sandbox, with OpenCode on its PATH. */
export function terminalIn(sandbox: Sandbox) {
  const PATH = [path.dirname(sandbox.binary), sandbox.env.PATH].join(path.delimiter);
  const env = { ...sandbox.env, PATH, TERM: 'xterm-256color' };

  function begin(args: string[], call: Call = {}) {
    const words = [...(call.program ?? [process.execPath, path.join(dist, 'cli.js')]), ...args];
    const inTty = [
      'script',
      '-qefc',
      `stty cols ${call.columns ?? 120} rows 40; exec ${words.map(quoted).join(' ')}`,
      '/dev/null',
    ];
    const [program, ...rest] = call.tty ? inTty : words;
    const child = spawn(program, rest, {
      cwd: call.cwd ?? sandbox.folder,
      env: { ...env, ...call.env },
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {});
    if (!call.tty) child.stdin.end(call.input);
    const shown = () => stripAnsi(output.stdout + output.stderr);
    return {
      child,
      shows: (text: string) =>
        waitFor(
          () => `"${text}" in:\n${shown()}`,
          () => shown().includes(text),
          90_000,
        ),
      type: (keys: string) => void child.stdin.write(keys),
      ended: once(child, 'close').then(([status]) => ({ status: status as number, ...output })),
    };
  }

  const run = (args: string[], call?: Call) => begin(args, call).ended;
  return {
    env,
    begin,
    run,
    /** Fails unless it exits with `status`. Returns the one JSON value that it printed. */
    async json(args: string[], status = 0, call?: Call) {
      const result = await run([...args, '--json'], call);
      if (result.status !== status)
        throw new Error(`It exited ${result.status}:\n${result.stderr}${result.stdout}`);
      return JSON.parse(result.stdout);
    },
  };
}

export type Machine = Awaited<ReturnType<typeof startMachine>>;

/** A sandbox with the scripted model, in which real runners are started by real clients. */
export async function startMachine(options: Omit<SandboxOptions, 'modelUrl'> = {}) {
  const model = await startScriptedModel(() => 'No script is set.');
  const sandbox = await createSandbox({ ...options, modelUrl: model.url });
  const terminal = terminalIn(sandbox);
  const clients: RunnerClient[] = [];
  const root = storeFolder(sandbox.home, sandbox.folder);

  function client(more: Partial<ClientOptions> = {}, preferences: Preferences = {}) {
    const { folder, home } = sandbox;
    const common = { dist, folder, home, env: terminal.env, preferences: () => preferences };
    clients.push(openRunner({ ...common, kind: 'terminal', ...more }));
    return clients.at(-1)!;
  }
  const closeClients = () => Promise.all(clients.splice(0).map(({ project }) => project.close()));

  return {
    ...terminal,
    model,
    sandbox,
    root,
    client,
    closeClients,
    file: (name: string) => path.join(sandbox.folder, name),
    runners: () => runnersIn(sandbox.home),
    /** Waits for a line in the runner's log, which attaches no client. */
    logged: (text: string, times = 1) => {
      const log = () => fs.readFileSync(path.join(root, 'runner.log'), 'utf8');
      return waitFor(
        () => `"${text}" in:\n${log()}`,
        () => log().split(text).length > times,
        120_000,
      );
    },
    play(script: Script) {
      model.script = script;
      model.requests.length = 0;
      resetSample(sandbox);
    },
    async dispose() {
      await closeClients();
      await sandbox.dispose();
      await model.close();
    },
  };
}

/** One machine for a whole `describe`, or with `each` one for each test. */
export function useMachine(options: Parameters<typeof startMachine>[0] = {}, each = false) {
  const machine = {} as Machine;
  (each ? beforeEach : before)(async () => Object.assign(machine, await startMachine(options)));
  afterEach(() => machine.closeClients());
  (each ? afterEach : after)(() => machine.dispose());
  return machine;
}

export function taskOnce(
  { project }: RunnerClient,
  id: string,
  holds: (task: TaskView) => unknown,
) {
  let task: TaskView;
  return until(
    async () => (holds((task = await project.task(id))) ? task : undefined),
    () => `${String(holds)}; it is ${task.status}`,
  );
}
