import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { until } from '../../../../dev/wait';
import { userCommandRunner } from '../../../../src/engine/adapters/shell/user-commands';
import { isAlive } from '../../../support/opencode';

describe("a user's command", () => {
  let directory: string;
  const run = (command: string, more = {}) =>
    userCommandRunner({
      PATH: process.env.PATH,
      GREETING: 'hello',
      ELECTRON_RUN_AS_NODE: '1',
      ACME_API_KEY: 'a-provider-key',
    })(command, {
      directory,
      timeoutMs: 15_000,
      signal: new AbortController().signal,
      ...more,
    });
  const child = () =>
    Number(fs.readFileSync(path.join(directory, 'pid'), { encoding: 'utf8', flag: 'a+' }));
  const withChild = 'sleep 600 & echo $! > pid';
  beforeEach(() => void (directory = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'))));
  afterEach(() => fs.rmSync(directory, { recursive: true }));

  for (const [behaviour, command, outcome] of [
    ["runs in the user's environment", 'echo $GREETING', { exit: 0, output: 'hello\n' }],
    ['gives its exit status and its errors', 'echo no >&2; exit 3', { exit: 3, output: 'no\n' }],
    [
      "has the providers' keys taken out of its output",
      'echo $ACME_API_KEY',
      { exit: 0, output: '[hidden]\n' },
    ],
    [
      "is spared the editor's own switch",
      'echo ${ELECTRON_RUN_AS_NODE-unset}',
      { exit: 0, output: 'unset\n' },
    ],
    ['does not wait for input', 'cat', { exit: 0, output: '' }],
    [
      'keeps the last 16 KB, in whole characters',
      `node -e "process.stdout.write('车'.repeat(20000))"`,
      { exit: 0, output: '车'.repeat(5461) },
    ],
  ] as const) {
    it(behaviour, async () => assert.deepEqual(await run(command), outcome));
  }

  it('fails as a check when any part of its pipe does, even where the shell is sh', async () => {
    assert.equal((await run('(exit 3) | tail -5', { isCheck: true })).exit, 3);
    assert.equal((await run('echo a; { (exit 3) | tail -5; }', { isCheck: true })).exit, 3);
    assert.equal((await run('(exit 3) | tail -5')).exit, 0);
  });

  it('has its results read from more than the part that is kept', async () => {
    const { results } = await run(
      'echo "not ok 1 - first"; seq 2 5000 | sed "s/^/ok /"; echo 1..5000',
    );
    assert.deepEqual([results?.failing, results?.passed], [['first'], 4999]);
  });

  it('is ended at its time limit, even if it ignores signals', async () => {
    const { exit } = await run('trap "" TERM INT; sleep 600', { timeoutMs: 100 });
    assert.equal(exit, 'timed-out');
  });

  it('is ended with its children when the task is', async () => {
    const abort = new AbortController();
    const running = run(`${withChild}; wait`, { signal: abort.signal });
    await until(child);
    abort.abort();
    assert.equal((await running).exit, 'interrupted');
    await until(() => !isAlive(child()));
  });

  it('leaves no child behind when it passes', async () => {
    assert.equal((await run(withChild)).exit, 0);
    await until(() => !isAlive(child()));
  });

  it('does not pass when its folder is gone', async () => {
    const { exit, output } = await run('true', { directory: path.join(directory, 'gone') });
    assert.notEqual(exit, 0);
    assert.match(output, /ENOENT/);
  });

  it('takes a child that left its process group with it when it is cut', async () => {
    const abort = new AbortController();
    const ended = run('setsid sleep 600 & echo $! > pid; wait', { signal: abort.signal });
    await until(child);
    abort.abort();
    await ended;
    await until(() => !isAlive(child()));
  });
});
