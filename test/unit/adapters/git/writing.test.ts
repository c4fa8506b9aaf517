import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { repository } from '../../../../dev/paths.mjs';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../../src/engine/adapters/git/trees';
import { isStoredChange, type StoredChange } from '../../../../src/engine/model/trees';
import { useScratchFolder } from '../../../support/scratch-folder';

const nobody = 65534;

describe("Writing the user's files", () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  const store = () => path.join(scratch.root, 'snapshots');
  const everything = () => sh('find . -type d | sort; find . -type f -exec cksum {} + | sort');
  let trees: GitTrees;
  beforeEach(() => (trees = new GitTrees(scratch.folder, new TreeStore(store()))));

  /** Returns the changes that a script makes, and leaves the folder as it was. */
  async function changesBy(script: string) {
    const before = await trees.take(scratch.folder);
    sh(script);
    const after = await trees.take(scratch.folder);
    await trees.write(scratch.folder, (await trees.diff(after, before)).filter(isStoredChange));
    return (await trees.diff(before, after)).filter(isStoredChange);
  }

  /** Writes in a process that has no privileges, after `limit` has set its limits. */
  function refusalInChild(changes: StoredChange[], limit = ':') {
    const contents = `
      const { TreeStore } = require('./tree-store');
      const { GitTrees } = require('./trees');
      if (process.getuid() === 0) process.setuid(${nobody});
      new GitTrees(process.cwd(), new TreeStore(${JSON.stringify(store())}))
        .write(process.cwd(), ${JSON.stringify(changes)})
        .catch(({ reason, paths }) => console.log(reason, ...paths));`;
    buildSync({
      stdin: { contents, resolveDir: path.join(repository, 'src/engine/adapters/git') },
      bundle: true,
      platform: 'node',
      outfile: path.join(scratch.root, 'write.cjs'),
    });
    if (process.getuid?.() === 0) sh(`chown -R ${nobody} ..`);
    return sh(`${limit}; '${process.execPath}' ../write.cjs`).trim();
  }

  it('replaces a file in one step, so that a reader never sees a part of it', async () => {
    const changes = await changesBy('echo 2 > a');
    const reader = fs.openSync(path.join(scratch.folder, 'a'), 'r');
    await trees.write(scratch.folder, changes);
    assert.deepEqual([fs.readFileSync(reader, 'utf8'), sh('cat a')], ['1\n', '2\n']);
    fs.closeSync(reader);
  });

  it('changes nothing when there is no room for a file with uncommitted lines', async () => {
    sh('seq -f "my own line number %g" 2000 > notes');
    const changes = await changesBy('echo 2 > a; echo more >> notes; mkdir new; echo 1 > new/c');
    const before = everything();
    assert.equal(refusalInChild(changes, 'ulimit -f 40'), 'unwritable notes');
    assert.equal(everything(), before);
  });

  for (const [what, script, file] of [
    ['changed', 'echo 2 > src/b', 'src/b'],
    ['added', 'mkdir src/deep; echo 2 > src/deep/c', 'src/deep/c'],
    ['removed', 'rm src/b', 'src/b'],
  ])
    it(`changes nothing when a file is to be ${what} in a folder that cannot be written`, async () => {
      const changes = await changesBy(`echo 2 > a; ${script}`);
      sh('chmod 555 src');
      const before = everything();
      assert.equal(refusalInChild(changes), `unwritable ${file}`);
      assert.equal(everything(), before);
      sh('chmod 755 src');
    });

  it('puts a folder in the place of a link, and leaves alone what the link leads to', async () => {
    sh('ln -s src link');
    const changes = await changesBy('rm link; mkdir link; echo 2 > link/b');
    await trees.write(scratch.folder, changes);
    assert.equal(sh('test ! -L link; cat src/b link/b'), '1\n2\n');
  });

  it('changes nothing when an ignored file is in the way', async () => {
    sh('mkdir z; echo 1 > z/c');
    const changes = await changesBy('echo 2 > a; rm -r z; echo 2 > z');
    sh('echo mine > z/out.log');
    const before = everything();
    await assert.rejects(trees.write(scratch.folder, changes), {
      reason: 'file-changed',
      paths: ['z'],
    });
    assert.equal(everything(), before);
  });

  it('has no content for a file over 20 MB, so that no change to it can be written', async () => {
    const before = await trees.take(scratch.folder);
    sh('truncate -s 21M a');
    const [change] = await trees.diff(before, await trees.take(scratch.folder));
    assert.equal(isStoredChange(change), false);
    assert.equal((await trees.read([change.to])).size, 0);
    const merge = await trees.merge([change], new Map([['a', change.from]]));
    assert.deepEqual([merge.changes, merge.conflicts.map(({ kind }) => kind)], [[], ['whole']]);
  });
});
