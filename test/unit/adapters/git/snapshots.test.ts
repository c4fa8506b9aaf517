import assert from 'node:assert/strict';
import path from 'node:path';
import { GitSnapshots } from '../../../../src/engine/adapters/git/snapshots';
import { useScratchFolder } from '../../../support/scratch-folder';

describe('a snapshot', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  let snapshots: GitSnapshots;
  const open = () => new GitSnapshots(path.join(scratch.root, 'snapshots'));
  const commit = 'git init; git add .; git commit -m x';
  beforeEach(() => (snapshots = open()));

  const edits = 'echo 2 > a; echo 2 > new; echo 2 > out.log; rm src/b';
  const edited = ['a', 'new', 'src/b'];
  const cases: [
    behaviour: string,
    setUp: string,
    change: string,
    changed: string[],
    within?: string,
  ][] = [
    ['sees edits, new files and deletions, but not ignored files', commit, edits, edited],
    [
      'works in a dirty tree',
      `${commit}; echo 3 > a; git add a; echo 4 > a; echo 3 > old`,
      edits,
      edited,
    ],
    ['works without commits', 'git init', edits, edited],
    ['works without git', ':', edits, edited],
    ['works in an empty folder', 'rm -r a src .gitignore', 'touch a', ['a']],
    [
      'covers only its subfolder of a repository',
      commit,
      'echo 2 > a; echo 2 > src/b; touch src/c.log',
      ['b'],
      'src',
    ],
    [
      'covers a folder that its repository ignores',
      `echo src > .gitignore; ${commit}`,
      'echo 2 > src/b',
      ['b'],
      'src',
    ],
    ['covers a nested repository', 'git init; git -C src init', 'echo 2 > src/b', ['src/b']],
    ['covers a submodule', `(cd src; ${commit}); ${commit}`, 'echo 2 > src/b', ['src/b']],
    [
      'covers a tracked file that matches an ignore rule',
      `touch x.log; git init; git add -f x.log; ${commit}`,
      'echo 2 > x.log',
      ['x.log'],
    ],
    [
      'covers a file that git assumes unchanged',
      `${commit}; git update-index --assume-unchanged a`,
      'echo 2 > a',
      ['a'],
    ],
    [
      'sees a mode, even where the repository does not',
      `${commit}; git config core.fileMode false`,
      'chmod +x a',
      ['a'],
    ],
    ['sees where a link points', `ln -s a link; ${commit}`, 'ln -sf nowhere link', ['link']],
    [
      'sees line endings despite attributes',
      `echo "* text=auto" > .gitattributes; ${commit}`,
      "printf '1\\r\\n' > a",
      ['a'],
    ],
    ['sees a file become a folder', commit, 'rm a; mkdir a; touch a/c', ['a', 'a/c']],
    ['sees a file become an empty folder', commit, 'rm a; mkdir a', ['a']],
    ['sees a folder become a file', commit, 'rm -r src; touch src', ['src', 'src/b']],
    ['sees a folder become a link', commit, 'mv src lib; ln -s lib src', ['lib/b', 'src', 'src/b']],
    ['takes names literally', commit, `touch './-n *\t"车'`, ['-n *\t"车']],
    ['is not changed by a touch or a commit', 'git init', `touch a; ${commit}`, []],
  ];
  // Other systems refuse such a name.
  if (process.platform === 'linux') {
    cases.push([
      'covers a name that is not UTF-8',
      commit,
      `touch "$(printf 'x\\351')"`,
      ['x\uFFFD'],
    ]);
  }
  for (const [behaviour, setUp, change, changed, within = '.'] of cases) {
    it(behaviour, async () => {
      const directory = path.join(scratch.folder, within);
      sh(setUp);
      const before = await snapshots.take(directory);
      sh(change);
      const after = await snapshots.take(directory);
      assert.deepEqual(
        (await snapshots.diff(before, after)).map((each) => each.path),
        changed,
      );
      assert.equal(await snapshots.take(directory), after);
      assert.equal(await open().take(directory), after);
    });
  }

  it("leaves every byte of the user's repository as it was", async () => {
    sh(`${commit}; echo 2 > a; git stash; echo 3 > a; git add a; echo 4 > a; touch new src/b`);
    const repository = () => sh('find .git -type f -exec cksum {} + | sort');
    const before = repository();
    await snapshots.take(scratch.folder);
    assert.equal(repository(), before);
  });

  it('keeps both versions of a file for review', async () => {
    const before = await snapshots.take(scratch.folder);
    sh("printf '2\\r\\n' > a");
    const [change] = await snapshots.diff(before, await snapshots.take(scratch.folder));
    assert.ok(change);
    const versions = await Promise.all([snapshots.read(change.from), snapshots.read(change.to)]);
    assert.deepEqual(versions.map(String), ['1\n', '2\r\n']);
  });

  it('can be asked for several times at once', async () => {
    const taken = await Promise.all([1, 2, 3].map(() => snapshots.take(scratch.folder)));
    assert.equal(new Set(taken).size, 1);
  });
});
