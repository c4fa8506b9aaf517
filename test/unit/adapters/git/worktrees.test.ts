import assert from 'node:assert/strict';
import path from 'node:path';
import { uniqBy } from 'lodash-es';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../../src/engine/adapters/git/trees';
import { GitWorktrees } from '../../../../src/engine/adapters/git/worktrees';
import { conflictLabels, type StoredChange } from '../../../../src/engine/model/trees';
import { mergeWork } from '../../../../src/engine/results/effects/changes';
import { useScratchFolder } from '../../../support/scratch-folder';

const commit = 'seq 20 > long; printf "\\0\\1" > image; git init; git add .; git commit -m x';

describe('a worktree', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  let trees: GitTrees;
  let folder: string;
  const opened: GitWorktrees[] = [];
  const open = (within = '') => {
    const store = new TreeStore(path.join(scratch.root, 'snapshots'));
    folder = path.join(scratch.folder, within);
    trees = new GitTrees(folder, store);
    const worktrees = new GitWorktrees(folder, scratch.root, store);
    opened.push(worktrees);
    return worktrees;
  };
  afterEach(() => Promise.all(opened.splice(0).map(({ pool }) => pool.close())));
  const make = async (within = '') => {
    const worktrees = open(within);
    await worktrees.create('w', { files: await worktrees.snapshotOriginal() });
    await worktrees.copyIgnored('w', { always: [], keepsSetUp: false });
    return { worktrees, there: worktrees.folderOf('w'), base: (await worktrees.snapshot('w'))! };
  };
  const mergeOf = async (worktrees: GitWorktrees, prepared: string, copied = prepared) => {
    const result = (await worktrees.snapshot('w', prepared))!;
    const merged = await mergeWork(
      trees,
      { copied, prepared, at: 0 },
      result,
      await worktrees.snapshotOriginal(),
      conflictLabels,
    );
    const obstacles = trees.obstacles(folder, merged.changes).map((path) => ({ path }));
    return { ...merged, conflicts: uniqBy([...merged.conflicts, ...obstacles], 'path') };
  };
  const write = ({ changes }: { changes: StoredChange[] }) => trees.write(folder, changes);
  const patch = async (from: string, to: string) =>
    String((await trees.patch(await trees.diff(from, to), { forReading: true })).bytes);
  const pathsOf = (conflicts: { path: string }[]) => conflicts.map((each) => each.path);
  const merge = async (theirs: string, mine: string, within = '') => {
    const { worktrees, there, base } = await make(within);
    sh(theirs, there);
    sh(mine);
    return {
      worktrees,
      merge: await mergeOf(worktrees, base),
    };
  };
  const everything = 'find . -name .git -prune -o -type f -exec cksum {} + | sort';

  it('starts from the current files, with the ignored ones', async () => {
    sh(`${commit}; echo 2 > a; git add a; echo 3 > a; echo 4 > new; rm src/b; echo 5 > a.log`);
    const { there } = await make();
    assert.equal(sh(everything, there), sh(everything));
  });

  it('is removed without a trace in the repository', async () => {
    sh(commit);
    const traces = 'git worktree list; git for-each-ref; git status --porcelain; git count-objects';
    const before = sh(traces);
    const { worktrees } = await make();
    await worktrees.remove('w');
    assert.equal(sh(traces), before);
    assert.equal(await worktrees.snapshot('w'), undefined);
  });

  it('is still found after its folder has become a repository of its own', async () => {
    sh(commit);
    const { worktrees, base } = await make('src');
    sh('cd src; git init');
    assert.equal(await worktrees.snapshot('w'), base);
  });

  it('names the ignored files that were written after it was made', async () => {
    sh(`${commit}; echo 1 > a.log; echo 2 > b.log`);
    const { worktrees, there } = await make();
    const madeAt = Date.now() - 1000;
    sh('echo 3 > b.log; echo 4 > c.log; echo 5 > new', there);
    assert.deepEqual(await worktrees.ignoredSince('w', madeAt), [
      { path: 'b.log', isNew: false },
      { path: 'c.log', isNew: true },
    ]);
  });

  it("leaves the user's untracked file in place when the task has git ignore it", async () => {
    sh(`${commit}; echo mine > notes.db`);
    const planned = await merge('echo notes.db >> .gitignore', 'true');
    await write(planned.merge);
    assert.equal(sh('cat notes.db; tail -1 .gitignore'), 'mine\nnotes.db\n');
  });

  it('knows a folder without git, and one that its repository ignores', () => {
    assert.equal(open().hasGit(), false);
    sh('git init; mkdir out.log');
    assert.deepEqual([open('src').hasGit(), open('out.log').hasGit()], [true, false]);
  });

  const applies = [
    [
      'edits to different lines of one file',
      'sed s/^2$/x/ long > t; mv t long',
      'echo y >> long',
      "sed -n '2p;$p' long",
      'x\ny\n',
    ],
    [
      'a rename, with the edit that the user made meanwhile',
      'mv long moved',
      'echo y >> long',
      'test ! -e long; tail -1 moved',
      'y\n',
    ],
    [
      'an edit to a file that the user has renamed',
      'echo x >> long',
      'mv long moved',
      'test ! -e long; tail -1 moved',
      'x\n',
    ],
    [
      'a binary file',
      'printf "\\0\\377\\r\\n" > image',
      'true',
      'od -An -tx1 image | tr -d " "',
      '00ff0d0a\n',
    ],
    [
      'an edit to a private file',
      'echo x > a; chmod +x a',
      'chmod 600 a',
      'ls -l a | cut -c1-10; cat a',
      '-rwx------\nx\n',
    ],
    ['a mode change, beside an edit', 'chmod +x a', 'echo 2 > a', 'test -x a; cat a', '2\n'],
    [
      'a deletion and a link',
      'rm a; ln -s long link',
      'true',
      'test ! -e a; readlink link',
      'long\n',
    ],
    ['a file that became a folder', 'rm a; mkdir a; echo x > a/c', 'true', 'cat a/c', 'x\n'],
    [
      'what the task committed',
      'echo x > a; git commit -am y',
      'true',
      'cat a; git rev-list --count HEAD',
      'x\n1\n',
    ],
    [
      'without touching what is staged',
      'echo x > a',
      'echo y > new; git add new',
      'git status --porcelain',
      ' M a\nA  new\n',
    ],
    [
      'beside an edit to the next line',
      'sed -i 5s/5/five/ long',
      'sed -i 6s/6/six/ long',
      'sed -n 4,7p long',
      '4\nfive\nsix\n7\n',
    ],
  ];
  for (const [what, theirs, mine, look, seen] of applies) {
    it(`applies ${what}`, async () => {
      sh(commit);
      const planned = await merge(theirs, mine);
      assert.deepEqual(planned.merge.conflicts, []);
      await write(planned.merge);
      assert.equal(sh(look), seen);
    });
  }

  const conflicts = [
    ['the same line', 'echo x > a; echo x > new', 'echo y > a', ['a']],
    ['lines added at one place', 'sed -i 5ax long', 'sed -i 5ay long', ['long']],
    ['a line beside one that was deleted', 'sed -i 5d long', 'sed -i 6s/6/six/ long', ['long']],
    ['a binary file', 'printf "\\0x" > image', 'printf "\\0y" > image', ['image']],
    ['an edit to a deleted file', 'echo x > a', 'rm a', ['a']],
    ['two renames', 'mv long theirs', 'mv long mine', ['long', 'mine', 'theirs']],
    ['a file where the user made a folder', 'echo x > c', 'mkdir c; echo y > c/d', ['c']],
    ['an ignored file in the way', ': > .gitignore; echo x > a.log', 'echo y > a.log', ['a.log']],
  ] as const;
  for (const [what, theirs, mine, files] of conflicts) {
    it(`names a conflict over ${what}`, async () => {
      sh(commit);
      assert.deepEqual(pathsOf((await merge(theirs, mine)).merge.conflicts), files);
    });
  }

  it('marks a conflict with whose lines are whose', async () => {
    sh(commit);
    const planned = await merge('echo theirs > a', 'echo mine > a');
    await write(planned.merge);
    assert.equal(sh('cat a'), '<<<<<<< Your folder\nmine\n=======\ntheirs\n>>>>>>> The task\n');
  });

  for (const [what, mine] of [
    ['lacks it', 'true'],
    ['has made the same', 'seq 9 > lock'],
  ]) {
    it(`applies a file that the set-up made and the task changed, where the folder ${what}`, async () => {
      sh(commit);
      const { worktrees, there, base: start } = await make();
      sh('seq 9 > lock; seq 3 > untouched', there);
      const base = (await worktrees.snapshot('w'))!;
      sh('echo 10 >> lock', there);
      sh(mine);
      const planned = await mergeOf(worktrees, base, start);
      assert.deepEqual(planned.conflicts, []);
      await write(planned);
      assert.equal(sh('git status --short; tail -2 lock'), '?? lock\n9\n10\n');
    });
  }

  it('can start from a commit, converted as a checkout would be, with none of the uncommitted work', async () => {
    sh(
      `echo "long eol=crlf" > .gitattributes; ${commit}; git tag old; echo 2 > a; git commit -am y; echo 3 > a; echo 1 > new`,
    );
    const worktrees = open();
    assert.equal(worktrees.commitOf('--all'), undefined);
    await worktrees.create('w', { commit: worktrees.commitOf('old') });
    assert.equal(
      sh('git status --short; cat a; head -1 long; ls', worktrees.folderOf('w')),
      '1\n1\r\na\nimage\nlong\nsrc\n',
    );
  });

  it('writes nothing if a file was saved after the merge was worked out', async () => {
    sh(commit);
    const planned = await merge('echo x > a; echo x > src/b', 'true');
    const before = sh(`echo saved > src/b; ${everything}`);
    await assert.rejects(write(planned.merge), { reason: 'file-changed', paths: ['src/b'] });
    assert.equal(sh(everything), before);
  });

  for (const [where, setUp, within] of [
    ['one folder of a repository', commit, 'src'],
    ['a repository without commits', 'git init', 'src'],
  ]) {
    it(`works for ${where}`, async () => {
      sh(setUp);
      const planned = await merge('cat ../a b > c', 'true', within);
      await write(planned.merge);
      assert.equal(sh('cat src/c'), '1\n1\n');
    });
  }

  it('has working submodules, with what the user has changed in them', async () => {
    const allow = 'git -c protocol.file.allow=always';
    sh('mkdir ../lib; cd ../lib; echo 1 > c; git init; git add .; git commit -m x');
    sh(
      `git init; ${allow} submodule add ${scratch.root}/lib lib; ${allow} submodule add ${scratch.root}/lib unused; ${commit}`,
    );
    sh('git submodule deinit unused; echo mine > lib/d');
    const { worktrees, there, base } = await make();
    assert.equal(sh('git status --short', there), '');
    sh(`${allow} submodule update --init; echo 2 > lib/c`, there);
    assert.equal(sh('cat unused/c lib/d', there), '1\nmine\n');
    await write(await mergeOf(worktrees, base));
    assert.equal(sh('cat lib/c lib/d; ls unused'), '2\nmine\n');

    sh('cd unused; echo 3 > c; git commit -am y', there);
    assert.match(await patch(base, (await worktrees.snapshot('w', base))!), /unused\/c/);
  });

  for (const flag of ['--no-sparse-index', '--sparse-index']) {
    it(`is as sparse as the checkout, with ${flag}`, async () => {
      sh(
        `mkdir other; echo 1 > other/c; ${commit}; git sparse-checkout init --cone ${flag}; git sparse-checkout set src; echo 2 > a`,
      );
      const { there } = await make();
      assert.equal(
        sh('git status --short; git diff --name-only HEAD~; ls', there),
        'a\na\nimage\nlong\nsrc\n',
      );
    });
  }

  it('gets a large untracked file without storing it, and never overwrites it unasked', async () => {
    sh(`${commit}; head -c 30000000 /dev/urandom > data`);
    const { worktrees, there, base } = await make();
    assert.equal(sh('cksum data', there), sh('cksum data'));
    assert.ok(parseInt(sh('du -sk ../snapshots .git | sort -rn')) < 5000);
    const conflicts = async () => (await mergeOf(worktrees, base)).conflicts;
    assert.deepEqual(await conflicts(), []);
    sh('echo small > data', there);
    assert.deepEqual(pathsOf(await conflicts()), ['data']);
  });

  for (const [how, setUp] of [
    ['core.autocrlf', 'git config core.autocrlf true'],
    ['an attribute', 'echo "long text eol=crlf" > .gitattributes'],
  ]) {
    it(`compares and merges lines whatever their endings, under ${how}`, async () => {
      sh(`${commit}; ${setUp}; rm long; git checkout long`);
      const { worktrees, there, base } = await make();
      sh('seq 20 | sed "s/^2$/two/" > long', there);
      sh('sed "s/^19/nineteen/" long > new; mv new long');
      const result = (await worktrees.snapshot('w', base))!;
      assert.deepEqual((await patch(base, result)).match(/^[-+]\w+/gm), ['-2', '+two']);
      const planned = await mergeOf(worktrees, base);
      assert.deepEqual(planned.conflicts, []);
      await write(planned);
      assert.equal(
        sh('cat long'),
        sh('seq 20 | sed "s/^2$/two/; s/^19/nineteen/"').replaceAll('\n', '\r\n'),
      );
    });
  }

  it('keeps both sides of a file that has merge=union', async () => {
    sh(`echo "a merge=union" > .gitattributes; ${commit}`);
    const planned = await merge('echo theirs >> a', 'echo mine >> a');
    assert.deepEqual(planned.merge.conflicts, []);
    await write(planned.merge);
    assert.equal(sh('cat a'), '1\nmine\ntheirs\n');
  });
});
