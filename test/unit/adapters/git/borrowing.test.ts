import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../../src/engine/adapters/git/trees';
import { contentOf } from '../../../../src/engine/results/effects/changes';
import { useScratchFolder } from '../../../support/scratch-folder';

const commit = 'git init; git add .; git commit -m x';
const collect = 'git reflog expire --expire=now --all; git gc --quiet --prune=now';

describe("a snapshot that builds on the user's repository", () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  const store = () => path.join(scratch.root, 'snapshots');
  let snapshots: GitTrees;
  beforeEach(() => (snapshots = new GitTrees(scratch.folder, new TreeStore(store()))));
  const take = () => snapshots.take(scratch.folder);
  const textIn = async (snapshot: string, name: string) =>
    String(await contentOf(snapshots, (await snapshots.versionsIn(snapshot, [name])).get(name)!));
  const storedBlobs = () =>
    sh('git cat-file --batch-all-objects --batch-check', store()).match(/blob/g)?.length ?? 0;

  for (const [how, setUp] of [
    ['a plain index', ':'],
    ['a split index', 'git update-index --split-index'],
    ['an index of version 4', 'git update-index --index-version 4'],
  ]) {
    it(`stores only what is not committed, with ${how}`, async () => {
      sh(
        `touch -t 200001010000 a src/b .gitignore; ${commit}; echo staged > a; git add a; echo new > new; ${setUp}`,
      );
      const snapshot = await take();
      assert.deepEqual([storedBlobs(), await textIn(snapshot, 'src/b')], [2, '1\n']);
    });
  }

  for (const [what, setUp, bytes] of [
    ['line endings', 'echo "* text=auto" > .gitattributes; printf "1\\r\\n" > a', '1\r\n'],
    [
      'a filter',
      'git init; git config filter.x.clean "tr 1 2"; echo "a filter=x" > .gitattributes',
      '1\n',
    ],
  ]) {
    it(`holds the file's own bytes where git converts ${what}`, async () => {
      sh(`${setUp}; touch -t 200001010000 a; ${commit}`);
      assert.equal(await textIn(await take(), 'a'), bytes);
    });
  }

  it('keeps both sides of a change when git collects its history', async () => {
    sh(`echo old > a; touch -t 200001010000 a; ${commit}`);
    const before = await take();
    sh('echo new > a');
    const [{ from }] = await snapshots.diff(before, await take());
    sh(`git commit --amend -am y; ${collect}`);
    assert.equal(String(await contentOf(snapshots, from)), 'old\n');
  });

  for (const [how, loss] of [
    ['is no longer tracked', `git rm --cached a; git commit --amend -m y; ${collect}`],
    ['has lost its repository', 'rm -rf .git'],
  ]) {
    it(`stores a file once it ${how}`, async () => {
      sh(`echo mine > a; touch -t 200001010000 a; ${commit}`);
      const before = await take();
      sh(loss);
      assert.deepEqual([await take(), await textIn(before, 'a')], [before, 'mine\n']);
    });
  }

  it("keeps a large project's folders in one pack, which outlasts its repository and a prune", async () => {
    sh(
      `for n in $(seq 50); do mkdir d$n; (cd d$n; touch -t 200001010000 $(seq 40) $n.txt); done; ${commit}`,
    );
    const before = await take();
    assert.match(sh('git count-objects -v', store()), /in-pack: 52\n/);
    sh('echo new > d7/new; git add .; git commit -m y; rm -rf .git');
    const after = await take();
    await new TreeStore(store()).prune(() => Promise.resolve([before, after]));
    const changes = await snapshots.diff(before, after);
    assert.deepEqual(
      changes.map((change) => change.path),
      ['d7/new'],
    );
    assert.equal(await snapshots.withChanges(before, changes), after);
  });

  for (const [kind, filter] of [
    ['blobless', 'blob:none'],
    ['treeless', 'tree:0'],
  ]) {
    it(`fetches nothing into a sparse, ${kind} clone`, async () => {
      const [origin, calls] = ['origin', 'calls'].map((name) => path.join(scratch.root, name));
      sh(`mkdir far; for name in 1 2 .gitignore .gitattributes; do echo "# $name" > far/$name; done
        ${commit}; git config uploadpack.allowFilter true; cp -a . '${origin}'; rm -rf .git .gitignore *
        git clone --sparse --filter=${filter} 'file://${origin}' .; git sparse-checkout set src
        git config remote.origin.uploadpack "echo >> '${calls}'; git-upload-pack"
        mkdir far; echo mine > far/mine`);
      const snapshot = await take();
      assert.deepEqual(
        [fs.existsSync(calls), await textIn(snapshot, 'src/b'), await textIn(snapshot, 'far/mine')],
        [false, '1\n', 'mine\n'],
      );
      assert.equal(storedBlobs(), 1);
    });
  }
});
