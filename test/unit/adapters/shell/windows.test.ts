import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { installPowerShell } from '../../../../dev/install/conda.mjs';
import { executable, repository } from '../../../../dev/paths.mjs';
import { until } from '../../../../dev/wait';
import { agentsShellOnWindows } from '../../../../src/engine/adapters/agents-shell';
import { userCommandRunner } from '../../../../src/engine/adapters/shell/user-commands';
import { couldNotRun } from '../../../../src/engine/evidence/commands';
import { isAlive } from '../../../support/opencode';

const isWindows = process.platform === 'win32';

describe("a user's command on Windows", function () {
  this.timeout(120_000);
  let directory: string;
  const write = (name: string, text = '') => {
    const file = path.join(directory, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: 0o755 });
    return file;
  };
  const run = (command: string, env: NodeJS.ProcessEnv, more = {}) => {
    const folders = [directory, path.dirname(installPowerShell()), process.env.PATH];
    const others = Object.entries(process.env).filter(([name]) => !/^path$/i.test(name));
    const inherited = { ...Object.fromEntries(others), PATH: folders.join(path.delimiter) };
    return userCommandRunner({ ...inherited, POWERSHELL_TELEMETRY_OPTOUT: '1', ...env }, 'win32')(
      command,
      {
        directory,
        isCheck: true,
        launcher: undefined,
        timeoutMs: 100_000,
        signal: new AbortController().signal,
        ...more,
      },
    );
  };
  const linesOf = ({ output }: { output: string }) => output.trim().split(/\s*\n/).join();

  beforeEach(() => {
    directory = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
    write('say.js', 'console.log(process.argv[2]); process.exitCode = +(process.argv[3] ?? 0)');
    write('late.js', 'console.log("a\\nb"); setTimeout(() => process.exit(3), 300)');
  });
  afterEach(() => fs.rmSync(directory, { recursive: true, maxRetries: 10 }));

  for (const SHELL of isWindows ? ['pwsh', 'powershell'] : ['pwsh'])
    describe(`in ${SHELL}`, () => {
      const rows: [command: string, exit: number, output?: string][] = [
        [`$env:WORD = '车 "é"'; node -p process.env.WORD; echo ü`, 0, '车 "é",ü'],
        ['node say.js a 3', 3, 'a'],
        ['node say.js "a && b" && node say.js c 4 && node say.js d', 4, 'a && b,c'],
        ['node say.js a 3 && node say.js b ||\n echo c # && echo d', 0, 'a,c'],
        ['cd nowhere && node say.js a', 1],
        ['& { node say.js a 3 } && node say.js b', 3, 'a'],
        ['node say.js a 3 | node say.js b', 1, 'b'],
        ['node late.js | Select-Object -First 1', 3, 'a'],
        ['node -e "console.error(1)" 2>&1 && node say.js a', 0],
        ['node say.js a && taskwright-absent', 127],
        ['node say.js "a', 1],
        ['node -e "process.stdin.resume()"', 0, ''],
      ];
      for (const [command, exit, output] of rows)
        it(`exits ${exit}: ${JSON.stringify(command)}`, async () => {
          const outcome = await run(command, { SHELL });
          assert.equal(outcome.exit, exit, outcome.output);
          if (output !== undefined) assert.equal(linesOf(outcome), output);
        });

      it('says that a command is missing in words that are known without the status', async () => {
        const { output } = await run('taskwright-absent', { SHELL });
        assert.ok(couldNotRun({ exit: 1, output }) && !output.includes('\x1B'), output);
      });

      it("takes a program's .cmd file before its .ps1 file, and runs a quoted path", async () => {
        write('tool.ps1', 'exit 9');
        const script = isWindows ? '@node say.js %1 %2' : '#!/bin/sh\nnode say.js "$@"';
        const file = write('tool.cmd', script);
        const outcome = await run(`tool -- && "${file}" a 5`, { SHELL });
        assert.deepEqual([outcome.exit, linesOf(outcome)], [5, '--,a']);
      });

      it('has a true status in the constrained language too', async () => {
        const constrain = `$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'`;
        assert.equal((await run(`${constrain}; taskwright-absent`, { SHELL })).exit, 127);
      });
    });

  it('runs in bash where SHELL names that, and fails there if a part of its pipe does', async () => {
    const outcome = await run(`W='a  "b"'; echo "$W" %PATH%; (exit 3) | cat`, { SHELL: 'bash' });
    assert.deepEqual([outcome.exit, linesOf(outcome)], [3, 'a  "b" %PATH%']);
  });

  it("runs in cmd.exe when it comes from a package's script", async () => {
    // Elsewhere a script stands in for cmd.exe, and fails unless it gets that program's switches.
    const standIn = '#!/bin/sh\n[ "$1$2$3" = /d/s/c ] && eval "$(echo "$4" | sed "s/%CI%/$CI/")"';
    const env = isWindows ? {} : { COMSPEC: write('cmd', standIn) };
    const outcome = await run('node say.js %CI% 6', { SHELL: '', ...env }, { isScripted: true });
    assert.deepEqual([outcome.exit, linesOf(outcome)], [6, 'true']);
    assert.equal((await run('node a | node b', env, { isScripted: true })).exit, 126);
  });

  it('has the shell that OpenCode would choose', () => {
    const PATH = path.join(directory, 'git', 'cmd');
    const add = (name: string) => write(`git/cmd/${executable(name)}`);
    const chosen = (env = {}, configured?: string) =>
      agentsShellOnWindows({ Path: PATH, ComSpec: 'cmd.exe', ...env }, configured).toLowerCase();
    assert.equal(chosen(), 'cmd.exe');
    add('git');
    const bash = write('git/bin/bash.exe').toLowerCase();
    assert.equal(chosen(), bash);
    for (const name of ['powershell', 'pwsh']) assert.equal(add(name).toLowerCase(), chosen());
    const pwsh = chosen();
    for (const SHELL of [add('nu'), '/no/such/zsh']) assert.equal(chosen({ SHELL }), pwsh);
    add('bash');
    for (const SHELL of ['bash', '/usr/bin/bash']) assert.equal(chosen({ SHELL }), bash);
    assert.equal(chosen({ SHELL: 'bash' }, 'pwsh'), pwsh);
  });

  // Only Windows has job objects.
  if (isWindows)
    describe('that starts a process and abandons it', () => {
      const orphan = () =>
        Number(fs.readFileSync(path.join(directory, 'pid'), { encoding: 'utf8', flag: 'a+' }));
      beforeEach(() =>
        write(
          'abandon.js',
          `const options = { detached: true, stdio: 'ignore' };
        const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 6e5)'], options);
        require('fs').writeFileSync('pid', String(child.pid));
        child.unref();`,
        ),
      );
      const thenWait = 'node abandon.js && Start-Sleep 600';

      it('leaves none behind when it passes', async () => {
        assert.equal((await run('node abandon.js', { SHELL: '' })).exit, 0);
        await until(() => orphan() && !isAlive(orphan()));
      });

      it('leaves none behind when it is cut', async () => {
        const abort = new AbortController();
        const running = run(thenWait, { SHELL: '' }, { signal: abort.signal });
        await until(orphan);
        abort.abort();
        assert.equal((await running).exit, 'interrupted');
        await until(() => !isAlive(orphan()));
      });

      it('leaves none behind when the runner is killed', async () => {
        const script = `require('./src/engine/adapters/shell/user-commands.ts').userCommandRunner(process.env)(
        '${thenWait}', { directory: process.argv[1], timeoutMs: 6e5, signal: new AbortController().signal })`;
        const args = ['--require', './dev/typescript.mjs', '-e', script, directory];
        const env = { ...process.env, SHELL: '' };
        const runner = spawn(process.execPath, args, { cwd: repository, env });
        await until(orphan).finally(() => runner.kill('SIGKILL'));
        await until(() => !isAlive(orphan()));
      });
    });
});
