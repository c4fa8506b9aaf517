import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { until } from '../../dev/wait';
import { dist } from '../support/terminal';

describe('The bundled browser and clipboard libraries, with stand-ins for a Linux desktop', () => {
  const address = 'https://github.invalid/acme/cart/compare/main...a%231?expand=1&b=$(c)';
  const text = 'Zwölf 购物车\n\n`$HOME`\n';
  let root: string;
  const at = (...names: string[]) => path.join(root, ...names);
  beforeEach(() => {
    root = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
    fs.cpSync(path.join(dist, 'desktop'), at('dist', 'desktop'), { recursive: true });
    fs.mkdirSync(at('bin'));
  });
  afterEach(() => fs.rmSync(root, { recursive: true }));

  /** Returns a function that gives the arguments and the input that the program got. */
  function standIn(file: string) {
    const script = `#!/bin/sh\n{ echo "$@"; /bin/cat; } > "$0.part"; /bin/mv "$0.part" "$0.got"\n`;
    fs.writeFileSync(at(file), script, { mode: 0o700 });
    return () =>
      until(() => fs.existsSync(at(`${file}.got`)) && fs.readFileSync(at(`${file}.got`), 'utf8'));
  }

  function call(name: 'openInBrowser' | 'copy', argument: string, env = {}) {
    const script = `require('./dist/desktop').${name}(process.argv[1]).then(console.log)`;
    return execFileSync(process.execPath, ['-e', script, argument], {
      cwd: root,
      env: { PATH: at('bin'), ...env },
      encoding: 'utf8',
      timeout: 15_000,
    }).trim();
  }

  it("open an address with the system's xdg-open, or with BROWSER if that is set", async () => {
    const [bySystem, byVariable] = [standIn('bin/xdg-open'), standIn('my browser')];
    call('openInBrowser', address);
    call('openInBrowser', `${address}2`, { BROWSER: at('my browser') });
    assert.deepEqual([await bySystem(), await byVariable()], [`${address}\n`, `${address}2\n`]);
  });

  for (const [program, args, env] of [
    ['bin/xsel', '--clipboard --input', {}],
    ['bin/wl-copy', '--type text/plain', { WAYLAND_DISPLAY: 'stand-in' }],
  ] as const)
    it(`copy a text with ${program}`, async () => {
      const got = standIn(program);
      assert.equal(call('copy', text, env), 'true');
      assert.equal(await got(), `${args}\n${text}`);
    });

  it('return although wl-copy stays behind to serve the clipboard', () => {
    // The real one forks, and its child keeps the standard error that it was given.
    const stay = `while [ -d '${root}' ]; do /bin/sleep 0.05; done`;
    fs.writeFileSync(
      at('bin/wl-copy'),
      `#!/bin/sh\n/bin/cat >/dev/null\n(${stay}) >/dev/null &\n`,
      { mode: 0o700 },
    );
    assert.equal(call('copy', text, { WAYLAND_DISPLAY: 'stand-in' }), 'true');
  });

  it('do without both on a machine that has no desktop', () => {
    assert.deepEqual([call('openInBrowser', address), call('copy', text)], ['undefined', 'false']);
  });
});
