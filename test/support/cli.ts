// Runs the command line in this process, against the real engine on fake ports.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import stripAnsi from 'strip-ansi';
import { World } from '../../dev/fake/world';
import { cast } from '../../dev/model/moves';
import { repository } from '../../dev/paths.mjs';
import { run } from '../../src/cli/commands';
import { exitStatus } from '../../src/cli/exit';
import type { Host } from '../../src/cli/host';
import { Interrupts } from '../../src/cli/interrupts';
import type { ModelRequest, Script } from '../../src/demo/scripted-model';
import { open as openAllProjects } from '../../src/engine/runner/all-projects';
import { FakeInstallation } from './fake-installation';
import { type Answer, ScriptedPrompts } from './scripted-prompts';

/** A string is split at its spaces. */
type Words = string | readonly string[];

interface Call {
  input?: string | Buffer;
  /** By default the project's folder. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Makes all three streams a terminal, as `answers` does too. */
  tty?: boolean;
  columns?: number;
  /** One for each prompt, in order. The call fails if it asks more or fewer questions. */
  answers?: Answer[];
}

export type Cli = ReturnType<typeof createCli>;

/** Gives each test of a `describe` a new folder, with an engine of its own. */
export function useCli() {
  const cli = {} as Cli;
  beforeEach(() => void Object.assign(cli, createCli()));
  afterEach(() => fs.rmSync(cli.root, { recursive: true }));
  return cli;
}

function createCli() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-')));
  const [folder, home] = [path.join(root, 'project'), path.join(root, 'home')];
  fs.mkdirSync(folder);
  const world = new World().open();
  const installation = new FakeInstallation(world, folder, home);
  const requests: ModelRequest[] = [];

  /** The world's time passes only while a test waits for something. */
  async function until(condition: () => unknown) {
    const deadline = Date.now() + 15_000;
    while (!(await world.clock.pass(1000, () => Boolean(condition()))))
      assert.ok(Date.now() < deadline, `Gave up waiting for ${String(condition)}`);
  }

  function begin(words: Words, call: Call = {}) {
    const { answers, columns = 120, tty: isTTY = answers !== undefined } = call;
    const output = { stdout: '', stderr: '' };
    const [stdout, stderr] = (['stdout', 'stderr'] as const).map((name) =>
      Object.assign(new PassThrough(), isTTY && { isTTY, columns, rows: 40 })
        .setEncoding('utf8')
        .on('data', (text: string) => (output[name] += text)),
    );
    const prompts = new ScriptedPrompts(answers);
    let status: number | undefined;
    let hasEnded = false;
    const host: Host = {
      args: split(words),
      cwd: call.cwd ?? folder,
      installation: { dist: path.join(repository, 'dist'), home, env: call.env ?? {} },
      stdin: Object.assign(Readable.from([Buffer.from(call.input ?? '')]), { isTTY }),
      stdout,
      stderr,
      childStdio: 'ignore',
      clock: world.clock,
      interrupts: new Interrupts(() => ([status, hasEnded] = [exitStatus.interrupted, true])),
      prompts: (signal) => prompts.until(signal),
      setExitStatus: (given) => (status = given),
      openRunner: (options) => installation.openRunner(options),
      openMachine: () => installation.machine,
      openAllProjects,
    };
    void run(host).then(() => (hasEnded = true));
    return {
      asked: prompts.asked,
      pressCtrlC: () => host.interrupts.fire(),
      shows: (text: string) => until(() => stripAnsi(output.stdout + output.stderr).includes(text)),
      async end() {
        await until(() => hasEnded);
        prompts.assertAllAnswered(output.stderr);
        return { status, ...output, asked: prompts.asked };
      },
    };
  }

  /** Fails unless the command exits with `status`. Returns the one JSON value that it printed. */
  async function json(words: Words, status = 0, call?: Call) {
    const result = await begin([...split(words), '--json'], call).end();
    assert.equal(result.status, status, result.stderr + result.stdout);
    return JSON.parse(result.stdout);
  }

  return {
    root,
    folder,
    home,
    world,
    installation,
    requests,
    until,
    begin,
    json,
    run: (words: Words, call?: Call) => begin(words, call).end(),
    /** Fails unless the command exits with `status` and an error of `code`. Returns that error. */
    async refused(words: Words, status: number, code: string, call?: Call) {
      const { error } = await json(words, status, call);
      assert.equal(error?.code, code, error?.message);
      return error;
    },
    play(script: Script | Parameters<typeof cast>[0]) {
      const reply = typeof script === 'function' ? script : cast(script);
      requests.length = 0;
      world.server.script = (request) => {
        requests.push(request);
        return reply(request);
      };
    },
    /** All that the models were told since `play`. */
    prompts: () => requests.flatMap((request) => request.prompts).join('\n'),
    /** Decides how each command ends. By default `exit N` fails and the others pass. */
    onCommand: (outcomeOf: World['folders']['outcomeOf']) => (world.folders.outcomeOf = outcomeOf),
    commandsRun: () => world.folders.commands.map(({ command }) => command),
    write(name: string, text: string | Buffer) {
      fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
      fs.writeFileSync(path.join(folder, name), text);
    },
  };
}

function split(words: Words) {
  return typeof words === 'string' ? words.split(' ') : [...words];
}

/** Asserts that a text has these pieces of data in this order, whatever the words around them. */
export function assertShows(text: string, ...pieces: string[]) {
  let rest = stripAnsi(text);
  for (const piece of pieces) {
    assert.ok(rest.includes(piece), `"${piece}" is missing or out of order in:\n${text}`);
    rest = rest.slice(rest.indexOf(piece) + piece.length);
  }
}
