import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isTracked } from '../../../../src/engine/adapters/git/git';
import { ProjectSetting } from '../../../../src/engine/adapters/opencode/project-config';

describe("A setting in the project's OpenCode config", () => {
  let folder: string;
  beforeEach(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-config-'))));
  afterEach(() => fs.rmSync(folder, { recursive: true }));
  const put = (text: string, name = 'opencode.jsonc') =>
    fs.writeFileSync(path.join(folder, name), text);
  const read = (name = 'opencode.jsonc') => fs.readFileSync(path.join(folder, name), 'utf8');
  const setting = (key = ['depth']) => new ProjectSetting(folder, key);

  it('leaves no file that says nothing, unless git tracks it', () => {
    const withSchema = '{\n  "$schema": "https://opencode.ai/config.json",\n  "depth": 2\n}\n';
    put(withSchema, 'opencode.json');
    setting().write(undefined, isTracked);
    setting(['experimental', 'depth']).write(2, isTracked);
    setting(['experimental', 'depth']).write(undefined, isTracked);
    assert.deepEqual(fs.readdirSync(folder), []);

    put(withSchema, 'opencode.json');
    execSync('git init -q && git add .', { cwd: folder });
    setting().write(undefined, isTracked);
    assert.equal(read('opencode.json'), '{\n  "$schema": "https://opencode.ai/config.json"\n}\n');
  });

  for (const [what, text, added] of [
    [
      'comments',
      '{\n  // Ours\n  "a": 1 // why\n}\n',
      '{\n  "depth": 2,\n  // Ours\n  "a": 1 // why\n}\n',
    ],
    [
      'tabs, CRLF and a byte-order mark',
      '\uFEFF{\r\n\t"a": [1,2],\r\n}',
      '\uFEFF{\r\n\t"depth": 2,\r\n\t"a": [1,2],\r\n}',
    ],
    ['only a comment', '{\n  // Ours\n}\n', '{\n  "depth": 2\n  // Ours\n}\n'],
  ]) {
    it(`is added to and removed from a file with ${what}`, () => {
      put(text);
      setting().write(2, isTracked);
      assert.deepEqual([read(), setting().read()], [added, 2]);
      setting().write(undefined, isTracked);
      assert.equal(read(), text);
    });
  }

  it('is changed in place, and leaves its comments when it goes', () => {
    put('{\n  "a": 1, // one\n  /* two */ "depth" :  3 // three\n}');
    setting().write(4, isTracked);
    assert.equal(read(), '{\n  "a": 1, // one\n  /* two */ "depth" :  4 // three\n}');
    setting().write(undefined, isTracked);
    assert.equal(read(), '{\n  "a": 1 // one\n  /* two */  // three\n}');
  });

  it('gets a new file, and goes to the file that outranks the others', () => {
    setting(['in', 'depth']).write(2, isTracked);
    assert.deepEqual(JSON.parse(read('opencode.json')), { in: { depth: 2 } });
    put('{"in": {"depth": 5}}');
    setting(['in', 'depth']).write(3, isTracked);
    assert.equal(read(), '{"in": {"depth": 3}}');
    setting(['in', 'depth']).write(undefined, isTracked);
    assert.equal(setting(['in', 'depth']).read(), undefined);
  });

  it('leaves a broken file alone, and names the line', () => {
    put('{\n  "a": 1\n  "b": 2\n}');
    assert.throws(() => setting().write(2, isTracked), {
      code: 'invalid',
      message: /opencode\.jsonc, line 3/,
    });
    assert.equal(read(), '{\n  "a": 1\n  "b": 2\n}');
  });
});
