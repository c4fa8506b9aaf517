import assert from 'node:assert/strict';
import childProcess, { type SpawnOptions } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import { runProgram, runProgramNow } from '../../../src/engine/adapters/programs';

describe('Running a program', () => {
  const node = (script: string, options = {}) =>
    runProgram(process.execPath, ['-e', script], options);

  it('passes every byte in and out unchanged', async () => {
    const input = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
    const { status, stdout } = await node('process.stdin.pipe(process.stdout)', { input });
    assert.equal(status, 0);
    assert.ok(stdout.equals(input));
  });

  it('gives the status and errors of a program that ends without reading its input', async () => {
    const script = 'console.error("No."); process.exit(3)';
    const { status, stderr, timedOut } = await node(script, { input: Buffer.alloc(2 ** 22) });
    assert.deepEqual([status, stderr.trim(), timedOut], [3, 'No.', false]);
  });

  it('gives a program exactly the environment that was asked for', async () => {
    const script = 'console.log(JSON.stringify([process.env.PATH, process.env.ONLY_OURS]))';
    const env = { ...process.env };
    process.env.ONLY_OURS = 'secret';
    try {
      const now = runProgramNow(process.execPath, ['-e', script], { env });
      for (const printed of [(await node(script, { env })).stdout.toString(), now])
        assert.deepEqual(JSON.parse(printed), [env.PATH, null]);
    } finally {
      delete process.env.ONLY_OURS;
    }
  });

  it('gives up in time although a child of the program holds its output open', async () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-programs-'));
    const untilRemoved = `setInterval(() => fs.existsSync(${JSON.stringify(folder)}) || process.exit(), 50)`;
    const script = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(untilRemoved)}], { stdio: 'inherit' })`;
    const { timedOut } = await node(script, { timeoutMs: 1000 });
    fs.rmdirSync(folder);
    assert.equal(timedOut, true);
  });

  it('ends the program when its signal aborts, and starts none afterwards', async () => {
    const stop = new AbortController();
    const running = node('setInterval(() => {}, 1000)', { signal: stop.signal });
    const reason = new Error('Stopped.');
    stop.abort(reason);
    await assert.rejects(running, reason);
    await assert.rejects(runProgram('taskwright-absent', [], { signal: stop.signal }), reason);
  });

  it('opens no console on Windows, unless the caller wants one', async () => {
    const spies = [mock.method(childProcess, 'spawn'), mock.method(childProcess, 'spawnSync')];
    syncBuiltinESMExports();
    try {
      for (const options of [{}, { windowsHide: undefined }, { windowsHide: false }]) {
        await node('', options);
        runProgramNow(process.execPath, ['-e', ''], options);
      }
      for (const spy of spies)
        assert.deepEqual(
          spy.mock.calls.map((call) => (call.arguments[2] as SpawnOptions).windowsHide),
          [true, true, false],
        );
    } finally {
      mock.restoreAll();
      syncBuiltinESMExports();
    }
  });

  it('rejects when the program cannot be started', async () => {
    await assert.rejects(node('', { cwd: path.join(os.tmpdir(), 'taskwright-no-such-folder') }), {
      code: 'ENOENT',
    });
  });
});
