import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { findBinary } from '../../../../src/engine/adapters/opencode/binary';
import { useScratchFolder } from '../../../support/scratch-folder';

describe("OpenCode's version", () => {
  const scratch = useScratchFolder();
  const file = (name: string) => path.join(scratch.root, name);
  const install = (name: string, bytes: number) => {
    fs.writeFileSync(file(name), '#!/bin/sh\necho "$VERSION"; exit\n', { mode: 0o755 });
    if (bytes) fs.truncateSync(file(name), bytes);
  };
  const versionWith = async (VERSION: string) =>
    (await findBinary(file('opencode'), { VERSION }, scratch.folder)).version;
  const large = 30 * 2 ** 20;

  it('is asked for once, and again when the program is replaced', async () => {
    install('opencode', large);
    assert.deepEqual(
      [await versionWith('1.19.5'), await versionWith('2.2.5')],
      ['1.19.5', '1.19.5'],
    );
    install('opencode', large + 1);
    assert.equal(await versionWith('2.2.5'), '2.2.5');
  });

  for (const [what, name, bytes] of [
    ['a script', 'opencode.sh', 0],
    ["a link to a version manager's program", 'mise', large],
  ] as const) {
    it(`is asked for each time of ${what}`, async () => {
      install(name, bytes);
      fs.symlinkSync(name, file('opencode'));
      assert.deepEqual(
        [await versionWith('1.19.5'), await versionWith('2.2.5')],
        ['1.19.5', '2.2.5'],
      );
    });
  }
});
