import assert from 'node:assert/strict';
import path from 'node:path';
import fc from 'fast-check';
import { git } from '../../../../src/engine/adapters/git/git';
import { ObjectStore } from '../../../../src/engine/adapters/git/objects';
import { treeWith } from '../../../../src/engine/adapters/git/tree-editing';
import { useScratchFolder } from '../../../support/scratch-folder';

const isNested = (one: string, other: string) =>
  one.startsWith(`${other}/`) || other.startsWith(`${one}/`);

describe('editing a tree', () => {
  const scratch = useScratchFolder();
  let objects: ObjectStore;
  beforeEach(() => (objects = new ObjectStore(path.join(scratch.root, 'snapshots'))).ready());

  it('gives the tree that git makes of the same changes', async () => {
    // Git sorts "a.b" before the folder "a", and "\u{10fee9}" stands for a byte that is not UTF-8.
    const name = fc.constantFrom('a', 'a.b', 'a0', 'é', '\u{10fee9}', '😀', '～', 'x y\n');
    const file = fc.array(name, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
    const version = fc.constantFrom(
      null,
      ...['100644', '100755', '120000'].map((mode) =>
        objects.storeFile({ mode, content: Buffer.from(mode) }),
      ),
    );
    const edits = fc.array(fc.tuple(file, version), { maxLength: 8 }).map((all) =>
      // No change makes one path both a file and a folder.
      all.filter(([one, is]) => !is || !all.some(([other, to]) => to && isNested(one, other))),
    );
    let runs = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(edits, { minLength: 2, maxLength: 3 }), async (rounds) => {
        const files = new Map<string, string>();
        let tree;
        for (const versions of rounds.map((round) => new Map(round))) {
          for (const [each, to] of versions) {
            for (const other of files.keys())
              if (other === each || (to && isNested(each, other))) files.delete(other);
            if (to) files.set(each, to);
          }
          const options = objects.own({
            GIT_INDEX_FILE: path.join(scratch.root, `index-${runs++}`),
          });
          const input = [...files]
            .map(([each, to]) => `${to.replace(':', ' ')}\t${each}\0`)
            .join('');
          await git(['update-index', '-z', '--index-info'], { ...options, input });
          tree = await treeWith(objects, tree, versions);
          assert.equal(tree, (await git(['write-tree'], options)).trim());
        }
      }),
      { numRuns: 60, seed: 1 },
    );
  });

  it('leaves out a path that git would refuse to check out', async () => {
    const version = objects.storeFile({ mode: '100644', content: Buffer.from('1') });
    const treeOf = (...names: string[]) =>
      treeWith(objects, undefined, new Map(names.map((name) => [name, version])));
    assert.equal(await treeOf('a', '../b', 'c/.GIT/d', 'e//f'), await treeOf('a'));
  });

  it('fails on a tree that is gone, instead of taking it to be empty', async () => {
    await assert.rejects(treeWith(objects, '1'.repeat(40), new Map([['a', null]])), /lacks/);
  });
});
