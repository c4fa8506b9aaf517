import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { mock } from 'node:test';
import {
  rename,
  renameNow,
  replaceFile,
  replaceFileNow,
  unlinkNow,
} from '../../../src/engine/adapters/renaming';
import { appendToLog } from '../../../src/engine/adapters/store/log';

describe('Renaming and replacing a file', () => {
  const { platform } = process;
  const pretend = (value: string) => Object.defineProperty(process, 'platform', { value });
  let folder: string;
  const at = (name: string) => path.join(folder, name);
  const contents = () =>
    Object.fromEntries(
      fs.readdirSync(folder).map((name) => [name, fs.readFileSync(at(name), 'utf8')]),
    );

  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-renaming-'));
    fs.writeFileSync(at('file'), 'old');
  });
  afterEach(() => {
    mock.restoreAll();
    pretend(platform);
    fs.rmSync(folder, { recursive: true });
  });

  /** The next renames fail with these codes, one each. Returns the codes that are left. */
  function refuse(...codes: string[]) {
    const real = fs.renameSync;
    const attempt = (from: fs.PathLike, to: fs.PathLike) => {
      if (codes.length > 0) throw Object.assign(new Error('Refused.'), { code: codes.shift() });
      real(from, to);
    };
    mock.method(fs, 'renameSync', attempt);
    mock.method(fs.promises, 'rename', (from: string, to: string) =>
      Promise.resolve().then(() => attempt(from, to)),
    );
    return codes;
  }

  const written = () => (fs.writeFileSync(at('new'), 'new'), at('new'));
  const ways: Record<string, () => unknown> = {
    rename: () => rename(written(), at('file')),
    renameNow: () => renameNow(written(), at('file')),
    replaceFile: () => replaceFile(at('file'), 'new'),
    replaceFileNow: () => replaceFileNow(at('file'), 'new'),
  };
  for (const [name, replace] of Object.entries(ways)) {
    it(`waits in ${name} until Windows lets go of the file`, async () => {
      pretend('win32');
      const left = refuse('EPERM', 'EBUSY', 'EACCES');
      await replace();
      assert.deepEqual([left, contents()], [[], { file: 'new' }]);
    });

    for (const [system, code] of [
      ['linux', 'EACCES'],
      ['darwin', 'EPERM'],
      ['win32', 'EXDEV'],
    ])
      it(`fails in ${name} at the first ${code} on ${system}`, async () => {
        pretend(system);
        refuse(code);
        await assert.rejects(Promise.resolve().then(replace), { code });
        const left = name.startsWith('rename') ? { new: 'new' } : {};
        assert.deepEqual(contents(), { file: 'old', ...left });
      });
  }

  it('gives up on a file that stays held', () => {
    pretend('win32');
    let now = 0;
    mock.method(Date, 'now', () => (now += 1000));
    const left = refuse(...Array<string>(20).fill('EBUSY'));
    assert.throws(() => replaceFileNow(at('file'), 'new'), { code: 'EBUSY' });
    assert.deepEqual([left.length, contents()], [15, { file: 'old' }]);
  });

  it('waits to delete a file that is held', () => {
    pretend('win32');
    mock.method(fs, 'unlinkSync').mock.mockImplementationOnce(() => {
      throw Object.assign(new Error('Refused.'), { code: 'EBUSY' });
    });
    unlinkNow(at('file'));
    assert.deepEqual(contents(), {});
  });

  it('goes on writing to a full log that is held, and rotates it later', () => {
    pretend('win32');
    fs.truncateSync(at('file'), 2 ** 20);
    refuse('EBUSY');
    appendToLog(at('file'), 'info', 'first');
    appendToLog(at('file'), 'info', 'second');
    const logs = contents();
    assert.ok(logs['file.1'].endsWith('first\n') && logs.file.endsWith('second\n'));
  });

  it('flushes the content before the rename, unless it is told not to', () => {
    const flushes = mock.method(fs, 'fsyncSync').mock;
    refuse('EXDEV');
    assert.throws(() => replaceFileNow(at('file'), 'new'));
    replaceFileNow(at('file'), 'new', { fsync: false });
    assert.equal(flushes.callCount(), 1);
  });

  it('makes no folder that has been removed', () => {
    assert.throws(() => replaceFileNow(at('gone/file'), 'new'), { code: 'ENOENT' });
  });

  if (platform !== 'win32')
    it('follows a link, and keeps the mode unless another is given', () => {
      const mode = () => fs.statSync(at('file')).mode & 0o777;
      fs.chmodSync(at('file'), 0o766);
      fs.symlinkSync('file', at('link'));
      replaceFileNow(at('link'), 'new');
      assert.deepEqual([contents(), mode()], [{ file: 'new', link: 'new' }, 0o766]);
      replaceFileNow(at('file'), 'secret', { mode: 0o600 });
      assert.equal(mode(), 0o600);
    });

  if (platform === 'linux')
    it('renames to a name that is not UTF-8', () => {
      const name = Buffer.from(at('caf\xe9'), 'latin1');
      renameNow(Buffer.from(at('file')), name);
      assert.equal(fs.readFileSync(name, 'utf8'), 'old');
    });
});
