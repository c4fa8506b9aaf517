import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../../src/engine/adapters/git/trees';
import { contentOf } from '../../../../src/engine/results/effects/changes';
import { useScratchFolder } from '../../../support/scratch-folder';

describe('a snapshot', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  let snapshots: GitTrees;
  const trees = () => new TreeStore(path.join(scratch.root, 'snapshots'));
  const open = () => new GitTrees(scratch.folder, trees());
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
    [
      'leaves dependencies and caches out where there is no git',
      ':',
      'mkdir -p node_modules/x src/__pycache__; touch node_modules/x/a src/__pycache__/b c',
      ['c'],
    ],
    ['sees a large file change', 'truncate -s 1G big', 'echo >> big', ['big']],
    ['sees a file grow large', commit, 'truncate -s 1G a', ['a']],
    ['sees a large file go', 'truncate -s 1G big', 'rm big', ['big']],
    ['sees a deleted file come back', `${commit}; rm a`, 'git checkout a', ['a']],
    ['works in an empty folder', 'rm -r a src .gitignore', 'touch a', ['a']],
    [
      'covers the whole repository of a subfolder',
      commit,
      'echo 2 > a; echo 2 > src/b; touch src/c.log',
      ['../a', 'b'],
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
      ['x\u{10fee9}'],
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
    const versions = await Promise.all([
      contentOf(snapshots, change.from),
      contentOf(snapshots, change.to),
    ]);
    assert.deepEqual(versions.map(String), ['1\n', '2\r\n']);
  });

  const changed = async (from: string, to: string) =>
    (await snapshots.diff(from, to)).map((each) => each.path);

  for (const [where, setUp, file, within = '.'] of [
    ['that git ignores', `touch out.log; ${commit}`, 'out.log'],
    ['that is new and ignored', commit, 'out.log'],
    ['outside the repository', `touch ../far; ${commit}`, '../far'],
    ['outside the repository of a subfolder', `touch ../far; ${commit}`, '../../far', 'src'],
    [
      'that a submodule tracks and ignores',
      `(cd src; touch x.log; git init; git add -f x.log; cp ../.gitignore .; ${commit}); ${commit}`,
      'src/x.log',
    ],
  ]) {
    it(`follows a file ${where}, once a tool writes it`, async () => {
      sh(setUp);
      const directory = path.join(scratch.folder, within);
      const written = [path.resolve(directory, file)];
      const [earlier, before] = [
        await snapshots.take(directory),
        await snapshots.take(directory, written),
      ];
      fs.writeFileSync(written[0], 'new');
      const after = await snapshots.take(directory, written);
      assert.deepEqual(
        [await changed(before, after), await changed(earlier, after)],
        [[file], [file]],
      );
      const version = (await snapshots.versionsIn(after, [file])).get(file);
      assert.equal(String(await contentOf(snapshots, version!)), 'new');
    });
  }

  it('does not store a large file', async () => {
    sh('head -c 21000000 /dev/urandom > big');
    await snapshots.take(scratch.folder);
    assert.ok(parseInt(sh('du -sk ../snapshots')) < 1000);
  });

  it('leaves out a file that cannot be read, and names it', async () => {
    sh('chmod 0 a');
    await scratch.withoutPrivileges(async () => {
      const before = await snapshots.take(scratch.folder);
      fs.writeFileSync(path.join(scratch.folder, 'src/b'), '2');
      const after = await snapshots.take(scratch.folder);
      assert.deepEqual(
        [await changed(before, after), await snapshots.unreadableIn(after)],
        [['src/b'], ['a']],
      );
    });
  });

  it("takes no setting from the user's git config", async () => {
    sh('git config --global core.ignoreStat true');
    process.env.GIT_CONFIG_GLOBAL = path.join(scratch.root, '.gitconfig');
    try {
      const before = await snapshots.take(scratch.folder);
      sh('echo 2 > a');
      assert.deepEqual(await changed(before, await snapshots.take(scratch.folder)), ['a']);
    } finally {
      delete process.env.GIT_CONFIG_GLOBAL;
    }
  });

  it('compares with one of format 1, which had only the subfolder', async () => {
    sh(commit);
    const directory = path.join(scratch.folder, 'src');
    const { id } = await trees().take(directory);
    sh('echo 2 > src/b');
    assert.deepEqual(await changed(id, await snapshots.take(directory)), ['b']);
  });

  it('can be asked for several times at once', async () => {
    const taken = await Promise.all([1, 2, 3].map(() => snapshots.take(scratch.folder)));
    assert.equal(new Set(taken).size, 1);
  });
});
