import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { testSettings } from '../../dev/settings';
import { ProjectSetting } from '../../src/engine/adapters/opencode/project-config';
import { profileFor } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { playbooks } from '../../src/engine/playbooks';
import { freeze } from '../../src/engine/rules/drafts';

describe("A role's agent and model", () => {
  const [t, p, g] = ['task', 'playbook', 'global'].map((layer) => ({ model: `from/${layer}` }));
  // prettier-ignore
  const cases: [behaviour: string, role: string, task: object, playbook: object, global: object, expected: object][] = [
    ["is OpenCode's default when nothing is chosen", 'coordinator', {}, {}, {}, {}],
    ['comes from the global defaults', 'coordinator', {}, {}, { coordinator: g }, g],
    ["comes from the playbook's before those", 'coordinator', {}, { coordinator: p }, { coordinator: g }, p],
    ['comes from the task before both', 'coordinator', { coordinator: t }, { coordinator: p }, { coordinator: g }, t],
    ["is OpenCode's default where a playbook makes that exception", 'worker', {}, { worker: {} }, { worker: g }, {}],
    ["is OpenCode's default where the task asks for it", 'worker', { worker: { model: '' } }, { worker: p }, {}, { model: undefined }],
    ['is never mixed from two layers', 'worker', {}, { worker: p }, { worker: { ...g, agent: 'plan' } }, p],
    ["is the worker's for a role without an entry", 'verifier', {}, {}, { worker: g }, g],
    ["is the task's worker's before a saved entry", 'verifier', { worker: t }, {}, { verifier: g }, t],
    ["is the worker's for a role that the coordinator makes up", 'scout', {}, { worker: p }, {}, p],
    ['is its own for such a role, when there is an entry', 'scout', {}, {}, { worker: p, scout: g }, g],
    ["is never the worker's for the coordinator", 'coordinator', { worker: t }, {}, {}, {}],
  ];
  for (const [behaviour, role, profiles, flexible, global, expected] of cases) {
    it(behaviour, () => {
      const playbookProfiles = { flexible, debug: { [role]: { model: 'another/playbook' } } };
      const defaults = { ...testSettings().defaults(), profiles: global, playbookProfiles };
      const frozen = freeze({ goal: 'Go.', profiles }, defaults as never, playbooks);
      assert.deepEqual(profileFor(frozen as Task, role), expected);
    });
  }
});

describe("A setting in the project's OpenCode config", () => {
  let folder: string;
  beforeEach(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-config-'))));
  afterEach(() => fs.rmSync(folder, { recursive: true }));
  const put = (text: string, name = 'opencode.jsonc') =>
    fs.writeFileSync(path.join(folder, name), text);
  const read = (name = 'opencode.jsonc') => fs.readFileSync(path.join(folder, name), 'utf8');
  const setting = (key = ['depth']) => new ProjectSetting(folder, key);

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
    ['nothing', '{\n}\n', '{\n  "depth": 2\n}\n'],
  ]) {
    it(`is added to and removed from a file with ${what}`, () => {
      put(text);
      setting().write(2);
      assert.deepEqual([read(), setting().read()], [added, 2]);
      setting().write(undefined);
      assert.equal(read(), text);
    });
  }

  it('is changed in place, and leaves its comments when it goes', () => {
    put('{\n  "a": 1, // one\n  /* two */ "depth" :  3 // three\n}');
    setting().write(4);
    assert.equal(read(), '{\n  "a": 1, // one\n  /* two */ "depth" :  4 // three\n}');
    setting().write(undefined);
    assert.equal(read(), '{\n  "a": 1 // one\n  /* two */  // three\n}');
  });

  it('gets a new file, and goes to the file that outranks the others', () => {
    setting(['in', 'depth']).write(2);
    assert.deepEqual(JSON.parse(read('opencode.json')), { in: { depth: 2 } });
    put('{"in": {"depth": 5}}');
    setting(['in', 'depth']).write(3);
    assert.equal(read(), '{"in": {"depth": 3}}');
    setting(['in', 'depth']).write(undefined);
    assert.equal(setting(['in', 'depth']).read(), undefined);
  });

  it('leaves a broken file alone, and names the line', () => {
    put('{\n  "a": 1\n  "b": 2\n}');
    assert.throws(() => setting().write(2), /opencode\.jsonc, line 3: comma expected\./);
    assert.equal(read(), '{\n  "a": 1\n  "b": 2\n}');
  });
});
