import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import sax from 'sax';
import { contributes } from '../../../package.json';
import { batchFile } from '../../../src/engine/adapters/desktop/batch-file';
import { writeLauncher } from '../../../src/engine/adapters/desktop/command-line';
import { loginService } from '../../../src/engine/adapters/desktop/login-service';
import {
  desktopProgram,
  runNotifyCommand,
} from '../../../src/engine/adapters/desktop/notifications';
import { runProgram } from '../../../src/engine/adapters/programs';
import { appendToLog } from '../../../src/engine/adapters/store/log';
import { settingDefaults } from '../../../src/engine/model/settings';

const awkward = `a "b" & <c> 'd' $(e)`;

/** The texts in a document, which must be well-formed. */
function textsIn(xml: string) {
  const texts: string[] = [];
  const parser = sax.parser(true);
  parser.ontext = (text) => texts.push(text);
  parser.onerror = assert.ifError;
  parser.write(xml).close();
  return texts;
}

describe('A batch file', () => {
  const USERPROFILE = String.raw`C:\Users\Zoë`;
  const linesFor = (...words: string[]) =>
    batchFile({ comment: '', words, variables: {}, tail: '%*' }, { USERPROFILE })
      .trim()
      .split('\r\n');
  const isAscii = (line: string) => Buffer.byteLength(line) === line.length;

  it("is all ASCII whatever the user's name, and doubles each percent sign", () => {
    const lines = linesFor(String.raw`D:\100%\node.exe`, String.raw`c:\users\Zoë\%OS%\cli.js`);
    assert.equal(lines.at(-1), String.raw`"D:\100%%\node.exe" "%USERPROFILE%\%%OS%%\cli.js" %*`);
    assert.ok(lines.every((line) => isAscii(line) && !line.includes('chcp')));
  });

  it('is read as UTF-8 from before any other path that is not ASCII, and puts the code page back', () => {
    const lines = linesFor(String.raw`C:\Users\Zoë2\node.exe`);
    const change = lines.findIndex((line) => line.startsWith('chcp 65001'));
    assert.ok(change > 0 && lines.slice(0, change + 1).every(isAscii));
    assert.match(lines.at(-1)!, /^chcp %\w+% .* & "C:\\Users\\Zoë2\\node.exe" %\*$/);
  });
});

describe("The command's launcher", () => {
  for (const place of ['Zoë', '购物车'])
    it(`passes on arguments, input and exit status on this system, for a script below ${place}`, async () => {
      const root = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
      const env = {
        ...process.env,
        HOME: path.join(root, 'Zoë'),
        USERPROFILE: path.join(root, 'Zoë'),
      };
      const script = path.join(root, place, `100% R&D's %OS%!`, 'cli.cjs');
      fs.mkdirSync(path.dirname(script), { recursive: true });
      const echo = 'console.log(process.argv[2], String(require("fs").readFileSync(0)))';
      fs.writeFileSync(script, `${echo}; process.exitCode = 3`);
      const { file } = await writeLauncher(process.execPath, script, env);
      const { status, stdout } = await runProgram(file, ['a b'], { env, input: 'piped' });
      fs.rmSync(root, { recursive: true });
      assert.deepEqual([status, String(stdout).trim()], [3, 'a b piped']);
    });
});

describe('The login service', () => {
  const command = { node: '/bin/node', args: [awkward], env: { TASKWRIGHT_HOME: '/R&D' } };

  it('is a well-formed launchd agent that keeps each word whole', () => {
    const service = loginService('/home', { HOME: '/Users/me' }, 'darwin');
    const texts = textsIn(String(service.content(command)));
    assert.equal(path.dirname(service.file), '/Users/me/Library/LaunchAgents');
    for (const text of [
      awkward,
      '/R&D',
      path.join('/home', 'login.log'),
      'RunAtLoad',
      'AbandonProcessGroup',
    ])
      assert.ok(texts.includes(text), text);
  });

  it("is a well-formed scheduled task for the user's own logon", () => {
    const service = loginService('/home', { USERDOMAIN: 'PC', USERNAME: 'me' }, 'win32');
    const texts = textsIn(new TextDecoder('utf-16le').decode(service.content(command) as Buffer));
    assert.ok(texts.includes('PC\\me'));
  });

  it('runs at the usual priority on Windows, in no window, from a batch file that keeps a log', () => {
    const service = loginService('/R&D', {}, 'win32');
    const task = new TextDecoder('utf-16le').decode(service.content(command) as Buffer);
    const valueOf = (tag: string) => textsIn(new RegExp(`<${tag}>.*</${tag}>`).exec(task)![0])[0];
    assert.deepEqual(
      [valueOf('Priority'), path.win32.basename(valueOf('Command')), valueOf('WorkingDirectory')],
      ['4', 'conhost.exe', '/R&D'],
    );
    const script = service.script!;
    assert.equal(valueOf('Arguments'), `--headless cmd.exe /d /c .\\${path.basename(script.file)}`);
    assert.deepEqual(
      script
        .content({ ...command, args: ['100%'] })
        .split('\r\n')
        .slice(-3),
      ['set "TASKWRIGHT_HOME=/R&D"', '"/bin/node" "100%%" >login.json 2>login.log', ''],
    );
  });
});

describe('A notification', () => {
  it('is data to the script that shows it on macOS and Windows', () => {
    const { args } = desktopProgram('Title', awkward, 'darwin');
    assert.deepEqual(
      args.filter((each) => each.includes(awkward)),
      [awkward],
    );
    const windows = desktopProgram('Title', awkward, 'win32');
    assert.deepEqual(
      [windows.args.join().includes(awkward), windows.env?.TASKWRIGHT_BODY],
      [false, awkward],
    );
  });

  it('has only named entities on Linux, and no backslash that notify-send would take for an escape', () => {
    const text = String.raw`R&D <b>&amp;</b> "C:\new\101" it's`;
    assert.deepEqual(desktopProgram(text, text, 'linux').args.slice(-3), [
      '--',
      text,
      String.raw`R&amp;D &lt;b&gt;&amp;amp;&lt;/b&gt; "C:\\new\\101" it's`,
    ]);
  });

  it("says why the user's command failed, and need not be read by it", async () => {
    const where = { cwd: os.tmpdir(), env: process.env };
    await runNotifyCommand('true', 'x'.repeat(1e6), where);
    await assert.rejects(
      runNotifyCommand('echo No route >&2; exit 6', '', where),
      /\b6\b.*No route/,
    );
  });
});

describe("The runner's log", () => {
  it('rotates, and keeps three files with the latest lines', () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
    const file = path.join(folder, 'runner.log');
    for (let line = 1; line <= 9; line++)
      appendToLog(file, 'info', `line ${line} ${'x'.repeat(600_000)}`);
    const kept = fs
      .readdirSync(folder)
      .map((name) => [name, fs.readFileSync(path.join(folder, name), 'utf8').match(/line \d/g)]);
    fs.rmSync(folder, { recursive: true });
    assert.deepEqual(kept, [
      ['runner.log', ['line 9']],
      ['runner.log.1', ['line 7', 'line 8']],
      ['runner.log.2', ['line 5', 'line 6']],
    ]);
  });
});

describe('The settings', () => {
  it("have the same keys and defaults for the runner as in the extension's manifest", () => {
    const declared = Object.entries(contributes.configuration.properties).map(([key, setting]) => [
      key.replace('taskwright.', ''),
      setting.default,
    ]);
    assert.deepEqual(Object.fromEntries(declared), {
      ...settingDefaults,
      'sandbox.mode': settingDefaults.sandbox,
    });
  });
});
