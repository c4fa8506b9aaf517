import assert from 'node:assert/strict';
import path from 'node:path';
import { cloneFile } from '../../../../src/engine/adapters/git/worktrees/clone';
import { useScratchFolder } from '../../../support/scratch-folder';

describe('a clone of a large file on macOS', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  const { PATH } = process.env;
  afterEach(() => (process.env.PATH = PATH));
  /** `script` stands in for the `cp` of macOS. The target begins as a link to another file. */
  const cloneWith = async (script: string) => {
    sh(`mkdir bin; printf '#!/bin/sh\\n%s\\n' '${script}' > bin/cp; chmod +x bin/cp
      seq 100000 > large; echo mine > own; ln -s own copy`);
    process.env.PATH = `${scratch.folder}/bin:${PATH}`;
    const [file, target] = ['large', 'copy'].map((name) => path.join(scratch.folder, name));
    await cloneFile({ file, size: 600_000 }, target, 'darwin');
  };

  it('is made by `cp -c`, and never through a link', async () => {
    await cloneWith('echo "$1" > "$3"');
    assert.equal(sh('cat copy own'), '-c\nmine\n');
  });

  it('is a plain copy where the volume has no clones', async () => {
    await cloneWith('echo half > "$3"; exit 1');
    assert.equal(sh('cmp large copy; cat own'), 'mine\n');
  });
});
