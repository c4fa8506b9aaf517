import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { inhibitorOn } from '../../../src/engine/adapters/desktop/keep-awake';
import { CommandSandbox } from '../../../src/engine/adapters/sandbox';
import { Refusals } from '../../../src/engine/adapters/sandbox/refusals';
import {
  linuxSign,
  remedyForNamespaces,
  systemSandbox,
} from '../../../src/engine/adapters/sandbox/systems';

describe('A refused write', () => {
  const rules = [
    { path: '/no/work', access: 'writable' },
    { path: '/no/work/.git/config', access: 'protected' },
  ] as const;
  const read = (output: string) =>
    new Refusals([...rules], '/no/home').in(output, '/no/work', linuxSign);

  for (const [output, file, needs] of [
    ["rm: cannot remove '/no/home/a b/c.txt': Read-only file system", 'a b/c.txt', 'a b/'],
    ['mkdir: cannot create directory ‘/no/home/.tool’: Read-only file system', '.tool', '.tool/'],
    ["mv: cannot move './x' to '/no/home/d/x': Read-only file system", 'd/x', 'd/'],
    ['/bin/bash: line 1: /no/home/.toolrc: Read-only file system', '.toolrc', '.toolrc'],
    ['sh: 1: cannot create ../home/d/x: Read-only file system', 'd/x', 'd/'],
    ['/bin/zsh: read-only file system: /no/home/d/x', 'd/x', 'd/'],
    [`  error: "EROFS: read-only file system, mkdir '/no/home/d'"`, 'd', 'd/'],
    ["OSError: [Errno 30] Read-only file system: '/no/home/d'", 'd', 'd/'],
    ["OSError: [Errno 30] Read-only file system: '/no/home/x.db'", 'x.db', 'x.db'],
    ["OSError: [Errno 30] Read-only file system: '/no/home/.netrc'", '.netrc', '.netrc'],
    ["Error: ENOENT: no such file or directory, mkdir '/no/home/d'", 'd', 'd/'],
    ['main.go:9: open /no/home/d/x: read-only file system', 'd/x', 'd/'],
    ['java.io.FileNotFoundException: /no/home/d/x (Read-only file system)', 'd/x', 'd/'],
    [
      'error: failed to create directory `/no/home/d`\n\nCaused by:\n  Read-only file system (os error 30)',
      'd',
      'd/',
    ],
  ])
    it(`is read from: ${output.split('\n')[0]}`, () =>
      assert.deepEqual(read(output), [{ path: `/no/home/${file}`, needs: `/no/home/${needs}` }]));

  it('cannot be allowed where the path is protected', () =>
    assert.deepEqual(
      read('error: could not write config file .git/config: Device or resource busy'),
      [{ path: '/no/work/.git/config', needs: undefined }],
    ));

  for (const output of [
    "rm: cannot remove '/no/work/mount': Device or resource busy",
    "Error: ENOENT: no such file or directory, mkdir '/no/work/a/b'",
    '✔ reports a read-only file system',
    "cat: '/no/home/x': No such file or directory",
  ])
    it(`is not seen in: ${output}`, () => assert.deepEqual(read(output), []));
});

describe('A missing sandbox', () => {
  it('names the package to install, and says that Windows has none', async () => {
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
    const lackOn = (platform: NodeJS.Platform) =>
      new CommandSandbox({
        ...{ directory: root, stores: root, root, platform, env: { HOME: root, PATH: root } },
        gitFolders: () => Promise.resolve(undefined),
      }).lack();
    try {
      assert.match((await lackOn('linux'))?.remedy ?? '', /`sudo \S+ \S+ bubblewrap`/);
      assert.match((await lackOn('win32'))?.cause ?? '', /Windows/);
    } finally {
      fs.rmSync(root, { recursive: true });
    }
  });

  it("names the kernel's setting that is in the way", () => {
    const remedyWith = (settings: Record<string, string>) =>
      remedyForNamespaces((name) => settings[name], '/usr/bin/bwrap');
    assert.match(
      remedyWith({ 'kernel/apparmor_restrict_unprivileged_userns': '1' }),
      /sysctl -w kernel\.apparmor_restrict_unprivileged_userns=0/,
    );
    assert.match(remedyWith({ 'user/max_user_namespaces': '0' }), /user\.max_user_namespaces=/);
    assert.match(remedyWith({}), /container/);
  });
});

describe('On macOS and Windows', () => {
  it('Seatbelt gets the rules in their order, and no path becomes part of its profile', () => {
    const seatbelt = systemSandbox('darwin', '');
    assert.ok('prefix' in seatbelt);
    const odd = '/tmp/a") (allow default) ("';
    const [program, , profile, ...rest] = seatbelt.prefix([
      { path: '/tmp', access: 'writable' },
      { path: odd, access: 'protected' },
    ]);
    assert.deepEqual(
      [program, rest],
      ['/usr/bin/sandbox-exec', ['-D', 'P0=/tmp', '-D', `P1=${odd}`, '--']],
    );
    assert.match(profile, /\(deny file-write\*\)[^]*\(allow [^\n]*"P0"\)+\n\(deny [^\n]*"P1"\)+$/);
  });

  it('the machine is kept awake by a program that ends with its input', () => {
    assert.deepEqual(inhibitorOn('darwin'), ['caffeinate', ['-i', 'cat']]);
    const script = Buffer.from(inhibitorOn('win32')[1].at(-1)!, 'base64').toString('utf16le');
    assert.match(script, new RegExp(`SetThreadExecutionState\\(${0x80000001}\\).*ReadToEnd`));
  });
});
