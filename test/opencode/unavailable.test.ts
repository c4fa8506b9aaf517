import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { storeMark } from '../../src/engine/runner/store-files';
import { findMarked, storeVariable } from '../../src/engine/adapters/process-marks';

describe('Starting a task when OpenCode cannot run it', () => {
  let harness: Harness;
  beforeEach(async () => (harness = await startHarness()));
  afterEach(() => harness.dispose());

  /** Puts a shell script in the place of OpenCode. */
  function install(script: string) {
    fs.writeFileSync(program(), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
    return { settings: { ...harness.settings, binarySetting: program } };
  }
  const program = () => path.join(harness.sandbox.root, 'program');
  const withEnv = (more: object) => ({ env: { ...harness.sandbox.env, ...more } });

  const causes: [code: string, naming: RegExp | undefined, options: () => object][] = [
    [
      'not-installed',
      /\/program\b/,
      () => ({ settings: { ...harness.settings, binarySetting: program } }),
    ],
    ['unsupported-version', /0\.9\.1/, () => install('echo 0.9.1')],
    ['unsupported-version', /3\.0\.0.*1\.19.*2\.2/, () => install('echo opencode v3.0.0')],
    [
      'failed-to-start',
      /\b7\b[^]*Broken config/,
      () => install('[ "$1" = --version ] && exec echo 1.19.5\necho Broken config >&2; exit 7'),
    ],
    ['plugin-not-loaded', undefined, () => withEnv({ OPENCODE_PURE: '1' })],
    ['no-model', undefined, () => withEnv({ OPENCODE_CONFIG_CONTENT: '{"enabled_providers":[]}' })],
    ['untrusted', undefined, () => ({ settings: { ...harness.settings, trusted: () => false } })],
  ];

  for (const [code, naming, options] of causes) {
    it(`names the cause ${code}, leaves the task prepared and no server running`, async () => {
      await harness.local.close();
      await harness.open(options());
      const { id } = harness.actions.create({ goal: 'Fix it.' });
      await assert.rejects(harness.actions.start(id), {
        name: 'Unavailable',
        code,
        ...(naming && { message: naming }),
      });
      assert.equal(harness.task(id).phase.kind, 'prepared');
      assert.deepEqual(findMarked(storeVariable, [storeMark(harness.local.root)]), []);
    });
  }
});
