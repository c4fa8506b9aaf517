import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { unescape } from 'lodash-es';
import { judgeLoginStart } from '../../src/cli/login-finding';
import { loginService } from '../../src/engine/adapters/desktop/login-service';
import { openMachine } from '../../src/engine/api/client';
import { dist, useMachine } from '../support/terminal';

describe("The login service's last start", () => {
  const m = useMachine({}, true);
  const machine = () => openMachine({ dist, home: m.sandbox.home, env: m.env });
  const onMac = () => path.join(m.sandbox.root, 'on-mac.cjs');

  /** Has Node say that it runs on macOS, where the privacy rules refuse to list the project's folder. */
  function withPrivacyRules() {
    const script = `
      Object.defineProperty(process, 'platform', { value: 'darwin' });
      const { promises } = require('fs'), { readdir } = promises;
      promises.readdir = (folder, ...rest) => folder === ${JSON.stringify(m.sandbox.folder)}
        ? Promise.reject(Object.assign(new Error('operation not permitted'), { code: 'EPERM' }))
        : readdir(folder, ...rest);`;
    fs.writeFileSync(onMac(), script);
    return { NODE_OPTIONS: `-r "${onMac()}"` };
  }

  /** Runs the command of the agent that `runner install` writes on macOS, as launchd would. */
  function logIn(env = {}) {
    const plist = fs.readFileSync(loginService('', m.env, 'darwin').file, 'utf8');
    const stringsIn = (xml: string) =>
      [...xml.matchAll(/<(?:string|key)>(.*?)</g)].map(([, text]) => unescape(text));
    const [program, ...args] = stringsIn(/<array>.*<\/array>/.exec(plist)![0]);
    const variables = stringsIn(/<dict><key>.*<\/dict>/.exec(plist)![0]);
    const given = Object.fromEntries(
      variables.flatMap((name, index) => (index % 2 ? [] : [[name, variables[index + 1]]])),
    );
    spawnSync(program, args, { cwd: '/', env: { HOME: m.env.HOME, ...given, ...env } });
  }

  /** OpenCode is left off PATH, which spares the test its start. */
  async function finding() {
    const { stdout } = await m.run(['doctor', '--json'], { env: { PATH: m.sandbox.root } });
    return JSON.parse(stdout).find(({ name }) => name === 'At login');
  }

  beforeEach(async () => {
    const at = `${(new Date().getUTCHours() + 12) % 24}:00`;
    await m.json(['schedule', 'create', 'Look.', '--at', at, '--zone', 'UTC', '--start']);
    await m.json(['runner', 'stop']);
    await m.json(['runner', 'install'], 0, { env: withPrivacyRules() });
    await m.json(['runner', 'install']);
  });

  it('names the folder that macOS kept it out of, and the program that needs access', async () => {
    assert.deepEqual(machine().lastLoginStart(), { kind: 'not-yet' });
    logIn(withPrivacyRules());
    assert.deepEqual(m.runners(), []);
    // The same command at a terminal may read the folder, and must not hide the refusal.
    await m.json(['runner', 'start', '--scheduled']);
    const { ok, detail, remedy } = await finding();
    assert.deepEqual(
      [ok, detail.includes(m.sandbox.folder), remedy.includes(process.execPath)],
      [false, true, true],
    );

    await m.json(['runner', 'stop']);
    logIn();
    assert.equal(m.runners().length, 1);
    const after = await finding();
    assert.deepEqual([after.ok, after.warning], [true, undefined]);
  });

  it('tells a command that failed from a service that never ran, or that keeps no log', async () => {
    const verdict = () => {
      const start = machine().lastLoginStart()!;
      const { ok, warning } = judgeLoginStart(start);
      return [start.kind, ok, warning];
    };
    fs.writeFileSync(path.join(m.sandbox.home, 'taskwright.cjs'), 'console.error("Broken")');
    logIn();
    assert.deepEqual(verdict(), ['failed', false, undefined]);
    assert.match((await finding()).detail, /Broken/);

    const { file } = loginService(m.sandbox.home, m.env);
    for (const each of [file, path.join(m.sandbox.home, 'login.log')]) fs.utimesSync(each, 1, 1);
    assert.deepEqual(verdict(), ['missed', true, true]);
    fs.writeFileSync(file, '[Service]\nExecStart=node taskwright.cjs runner start --scheduled\n');
    assert.deepEqual(verdict(), ['outdated', true, true]);
  });
});
