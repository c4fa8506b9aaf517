import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { endMarkedGently, findMarked } from '../../../src/engine/adapters/process-marks';

describe('a marked process', () => {
  for (const platform of new Set([process.platform, 'darwin'] as const)) {
    it(`is found by its environment and not by its words, as on ${platform}`, async () => {
      const mark = randomUUID();
      const wait = ['-e', 'console.log(); setTimeout(() => {}, 60000)'];
      const children = [
        spawn(process.execPath, wait, { env: { MARK: mark } }),
        spawn(process.execPath, [...wait, `MARK=${mark}`], { env: { MARK: 'another' } }),
      ];
      try {
        // At "spawn", the system may not show the new program's environment yet.
        await Promise.all(children.map(({ stdout }) => once(stdout, 'data')));
        assert.deepEqual(findMarked('MARK', [mark], platform), [
          {
            pid: children[0].pid,
            parent: process.pid,
            mark,
            command: [process.execPath, ...wait].join(' '),
          },
        ]);
      } finally {
        for (const child of children) child.kill();
      }
    });
  }

  it('may clean up before it ends, and is spared if the user may share it', async () => {
    const env = { MARK: randomUUID() };
    const code =
      'process.on("SIGTERM", () => process.exit(7)); console.log(); setTimeout(() => {}, 60000)';
    const [own, shared] = ['node', 'tmux'].map((argv0) =>
      spawn(process.execPath, ['-e', code], { env, argv0 }),
    );
    try {
      await Promise.all([own, shared].map(({ stdout }) => once(stdout, 'data')));
      const [[status]] = await Promise.all([
        once(own, 'exit'),
        endMarkedGently('MARK', [env.MARK]),
      ]);
      assert.deepEqual(
        [status, findMarked('MARK', [env.MARK]).map(({ pid }) => pid)],
        [7, [shared.pid]],
      );
    } finally {
      for (const child of [own, shared]) child.kill();
    }
  });
});

describe('the programs that a task was the first to start', () => {
  const chrome = 'Applications/Google Chrome.app/Contents';
  /** Each is a program's file and its arguments. */
  const shared = [
    [`${chrome}/MacOS/Google Chrome`, 'http://localhost/headless-shop'],
    [`${chrome}/Frameworks/Google Chrome Framework.framework/Helpers/chrome_crashpad_handler`],
    ['Applications/Visual Studio Code.app/Contents/MacOS/Electron'],
    ['Downloads/Visual Studio Code - Insiders.app/Contents/MacOS/Code - Insiders', 'a b'],
    ['Applications/Docker.app/Contents/MacOS/com.docker.backend', '-watchdog'],
    ['Applications/Docker.app/Contents/MacOS/Docker Desktop.app/Contents/MacOS/Docker Desktop'],
    ['my programs/code', 'src/main.ts'],
    ['bin/code-insiders'],
    ['bin/firefox-esr'],
    ['bin/screen', '-dm'],
  ];
  const tasksOwn = [
    [`${chrome}/MacOS/Google Chrome`, '--headless=new'],
    ['Applications/Docker.app/Contents/Resources/bin/docker', 'compose', 'up'],
    ['Frameworks/Python.app/Contents/MacOS/Python', '-m', 'http.server'],
    ['shop/node_modules/electron/dist/Electron.app/Contents/MacOS/Electron'],
    ['bin/code-generator'],
    ['bin/screen-recorder'],
    ['bin/chrome-devtools-mcp'],
    ['code samples/server'],
    ['bin/watch', 'src/code'],
    ['bin/watch', `/${chrome}/MacOS/Google Chrome`],
  ];
  let root: string;
  before(function () {
    if (process.platform === 'win32') this.skip();
    root = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
  });
  after(() => root && fs.rmSync(root, { recursive: true }));

  for (const platform of new Set([process.platform, 'darwin'] as const))
    it(`are ended unless the user may work in them, as on ${platform}`, async () => {
      const env = { MARK: randomUUID() };
      // Node runs this before it looks for the script that its arguments name.
      const wait = path.join(root, 'wait.cjs');
      fs.writeFileSync(wait, 'fs = require("fs"); fs.writeSync(1, "up"); fs.readFileSync(0);');
      const all = [...shared, ...tasksOwn];
      const children = all.map(([name, ...args]) => {
        const file = path.join(root, name);
        fs.mkdirSync(path.dirname(file), { recursive: true });
        if (!fs.existsSync(file)) fs.symlinkSync(process.execPath, file);
        return spawn(file, ['none', ...args], { env: { ...env, NODE_OPTIONS: `-r "${wait}"` } });
      });
      try {
        await Promise.all(children.map(({ stdout }) => once(stdout, 'data')));
        await endMarkedGently('MARK', [env.MARK], platform);
        const left = findMarked('MARK', [env.MARK], platform).map(({ pid }) => pid);
        assert.deepEqual(
          all.filter((_, index) => left.includes(children[index].pid!)),
          shared,
        );
      } finally {
        for (const child of children) child.kill();
      }
    });
});
