import assert from 'node:assert/strict';
import path from 'node:path';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../../src/engine/adapters/git/trees';
import { useScratchFolder } from '../../../support/scratch-folder';

describe('a snapshot after an edit', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  let trees: GitTrees;
  beforeEach(() => {
    sh('echo 1 > old.log; echo 1 > run; chmod +x run; git init; git add .; git commit -m x');
    trees = new GitTrees(scratch.folder, new TreeStore(path.join(scratch.root, 'snapshots')));
  });
  const take = (names: string[], since?: string) =>
    trees.take(
      scratch.folder,
      names.map((name) => path.resolve(scratch.folder, name)),
      since,
    );

  for (const [what, script, ...names] of [
    ['changes a file', 'echo 2 > src/b', 'src/b'],
    ['adds a file in a new folder', 'mkdir -p x/y; echo 1 > x/y/z', 'x/y/z'],
    ["moves a folder's last file", 'mv src/b b', 'src/b', 'b'],
    ['changes a program', 'echo 2 > run', 'run'],
    ['adds an ignored file', 'echo 1 > new.log', 'new.log'],
    ['changes an ignored file', 'echo 2 > old.log', 'old.log'],
    ['changes what is ignored', 'echo > .gitignore', '.gitignore'],
    ['writes outside the folder', 'echo 1 > ../outside', '../outside'],
    ['makes a file too large to store', 'truncate -s 200M a', 'a'],
  ]) {
    it(`is the same as a scan when the edit ${what}`, async () => {
      const scanned = await take([]);
      assert.equal(await take(names, scanned), await take(names));
      sh(script);
      assert.equal(await take(names, scanned), await take(names));
    });
  }

  it('looks at no other file', async () => {
    const scanned = await take([]);
    sh('echo 2 > a; echo 2 > src/b; echo 1 > new');
    const changes = await trees.diff(scanned, await take(['a', 'new'], scanned));
    assert.deepEqual(
      changes.map((change) => change.path),
      ['a', 'new'],
    );
  });
});
