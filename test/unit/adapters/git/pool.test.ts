import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { range } from 'lodash-es';
import { TreeStore } from '../../../../src/engine/adapters/git/tree-store';
import { GitWorktrees } from '../../../../src/engine/adapters/git/worktrees';
import { userCommandRunner } from '../../../../src/engine/adapters/shell/user-commands';
import { limits } from '../../../../src/engine/base/limits';
import { useScratchFolder } from '../../../support/scratch-folder';

describe('a worktree from the pool', () => {
  const scratch = useScratchFolder();
  const { sh } = scratch;
  let worktrees: GitWorktrees;
  beforeEach(() => {
    sh(`printf 'node_modules/\\n.venv/\\ndata\\n.env\\ntarget/\\n' >> .gitignore; git init -b main; git add .; git commit -m x
      mkdir -p node_modules/dep node_modules/empty; echo dep > node_modules/dep/index.js; echo KEY=1 > .env`);
    const store = path.join(scratch.root, 'the store');
    worktrees = new GitWorktrees(
      scratch.folder,
      store,
      new TreeStore(path.join(store, 'snapshots')),
    );
  });
  afterEach(() => worktrees.pool.close());
  const { copiedBytes } = limits;
  afterEach(() => Object.assign(limits, { copiedBytes }));

  let leftOut: { path: string }[];
  const make = async (id: string, { always = [] as string[], commit = '' } = {}) => {
    await worktrees.create(id, commit ? { commit } : { files: await worktrees.snapshotOriginal() });
    leftOut = await worktrees.copyIgnored(id, { always, keepsSetUp: false });
    return worktrees.folderOf(id);
  };
  const everything =
    'find . -name .git -prune -o -printf "%p %m %y %l\\n" -type f -exec cksum {} + | sort';

  it("keeps nothing of the last task's, and takes only what has changed", async () => {
    sh(
      'echo 1 > node_modules/dep/same.js; echo 1 > node_modules/dep/gone.js; echo 1 > node_modules/dep/newer.js',
    );
    const first = await make('first');
    const untouched = 'stat -c "%i %z" node_modules/dep/same.js .gitignore';
    const before = sh(untouched, first);
    sh(
      `echo 2 > a; rm -r src; mkdir -p junk/deep; echo 1 > junk/deep/x; echo 1 > x.log; git init junk; chmod 600 .env
      echo dup > node_modules/dep/index.js; mkdir node_modules/added; rmdir node_modules/empty; git add a
      git commit -m y; git branch task; git config user.name Task; chmod 0 junk`,
      first,
    );
    await worktrees.remove('first');
    sh('rm node_modules/dep/gone.js; echo 2 > node_modules/dep/newer.js; echo 3 > untracked');

    const second = await make('second');
    assert.equal(sh(everything, second), sh(everything));
    assert.equal(sh(untouched, second), before);
    assert.equal(
      sh(
        'git status --short; git branch --format="%(refname)" | grep refs; git config user.name',
        second,
      ),
      'refs/heads/main\nA\n',
    );
  });

  it('serves a snapshot, a commit and a snapshot in turn', async () => {
    sh('echo 2 > a; echo 1 > new');
    await make('one');
    await worktrees.remove('one');
    assert.equal(
      sh(
        'cat a; ls; git status --short',
        await make('two', { commit: worktrees.commitOf('HEAD') }),
      ),
      '1\na\nnode_modules\nsrc\n',
    );
    await worktrees.remove('two');
    assert.equal(sh(everything, await make('three')), sh(everything));
  });

  it("lets nothing that git does there move the user's HEAD, branches, index, stash or config", async () => {
    sh('git branch old; git tag v1; echo 2 > a; git stash; echo 3 > a; git add a');
    const state =
      'git for-each-ref; git stash list; cat .git/HEAD .git/config; cksum .git/index; git status --short; git fsck; ls .git/hooks';
    const before = sh(state);
    sh(
      `git checkout -q main; echo 4 > a; git commit -am y; git branch -D old; git tag -d v1; git update-ref refs/heads/x HEAD
      git stash clear; git config core.hooksPath /none; git reset --hard HEAD~; git gc --prune=now`,
      await make('w'),
    );
    assert.equal(sh(state), before);
  });

  it("has no link through which a write reaches the user's files", async () => {
    sh(`mkdir ../common; echo 1 > ../common/x; echo 1 > ../secret; ln -s x ../common/alias; ln -s .. ../common/up
      cd node_modules; ln -s ../src relative; ln -s "$(dirname "$PWD")/src" absolute; ln -s ../../common outside
      ln -s ../../secret file; ln -s ../../absent dangling; ln dep/index.js ../../hard; mkdir bin; ln -s /bin/sh bin/python
      echo 1 > ../../script; chmod +x ../../script; ln -s ../../../script bin/script
      cd ..; ln -s "$PWD/a" committed; git add committed; git commit -m link`);
    const outside = `${everything}; cat ../common/x ../secret ../hard ../script; ls ..`;
    const there = await make('w');
    const before = sh(outside);
    sh(
      `for file in relative/b absolute/b outside/x outside/alias file dangling bin/script dep/index.js ../committed
      do echo 2 >> node_modules/$file; done; node_modules/bin/python -c true`,
      there,
    );
    assert.equal(sh(outside), before);
    assert.equal(sh('cat src/b node_modules/outside/x a', there), '1\n2\n2\n1\n2\n2\n1\n2\n');
  });

  it('has its own path in scripts and editable installs, also when it is reused', async () => {
    sh(`mkdir -p .venv/bin .venv/lib/site-packages; ln -s /bin/sh .venv/bin/python
      printf '#!%s/.venv/bin/python -e\\ncat "%s/a"\\n' "$PWD" "$PWD" > .venv/bin/tool; chmod +x .venv/bin/tool
      printf '%s/src\\n%s-other\\n' "$PWD" "$PWD" > .venv/lib/site-packages/app.pth`);
    for (const id of ['one', 'two']) {
      const there = await make(id);
      assert.equal(
        sh(`echo ${id} > a; .venv/bin/tool; cat .venv/lib/site-packages/app.pth`, there),
        `${id}\n${there}/src\n${scratch.folder}-other\n`,
      );
      await worktrees.remove(id);
    }
  });

  it('has its own interpreter in the launchers of a Windows environment, also when it is reused', async () => {
    const scripts = (root: string) => path.join(root, '.venv', 'Scripts');
    const python = (root: string) => path.join(scripts(root), 'python.exe');
    const original = python(scratch.folder);
    const byPip = (line: string) => `MZ\0#!${line}\r\nPK\x03\x04`;
    const byUv = (stored: string) => `MZ\0${stored}\0PK\x03\x04__main__.py#!${original}\nimport a`;
    const launchers = {
      pip: byPip(original),
      quoted: byPip(`"${original}" -I`),
      uv: byUv(original),
    };
    fs.mkdirSync(scripts(scratch.folder), { recursive: true });
    for (const [name, bytes] of Object.entries(launchers))
      fs.writeFileSync(path.join(scripts(scratch.folder), `${name}.exe`), bytes);
    const beside = `${'.'.padEnd(Buffer.byteLength(original) - 'python.exe'.length, '\\')}python.exe`;
    for (const id of ['one', 'two']) {
      const there = await make(id);
      const read = (name: string) =>
        fs.readFileSync(path.join(scripts(there), `${name}.exe`), 'utf8');
      assert.deepEqual(Object.keys(launchers).map(read), [
        byPip(`"${python(there)}"`),
        byPip(`"${python(there)}" -I`),
        byUv(beside),
      ]);
      await worktrees.remove(id);
    }
  });

  it('gives a check its own activated environment, and its own code where that lies elsewhere', async () => {
    sh(
      'mkdir -p ../conda/lib/python3/site-packages; echo "$PWD/src" > ../conda/lib/python3/site-packages/app.pth',
    );
    const directory = await make('w');
    const env = {
      PATH: `${scratch.folder}/.venv/bin:${process.env.PATH}`,
      CONDA_PREFIX: `${scratch.root}/conda`,
    };
    const command = `cd '${scratch.folder}/src' && echo "$PWD" && echo "\${PATH%%:*}" && echo "$PYTHONPATH"`;
    const { signal } = new AbortController();
    const { output } = await userCommandRunner(env)(command, {
      directory,
      signal,
      timeoutMs: 10_000,
      isCheck: true,
    });
    assert.deepEqual(
      output.trim().split('\n'),
      ['src', '.venv/bin', 'src'].map((name) => path.join(directory, name)),
    );
  });

  it("dates the user's build before every source, so that it never passes for the worktree's", async () => {
    await make('one');
    await worktrees.remove('one');
    sh('mkdir target; echo built > target/app');
    assert.equal(sh('find a src/b -newer target/app', await make('two')), 'a\nsrc/b\n');
  });

  it('lacks ignored data past the limit and says so, unless it is asked for', async () => {
    Object.assign(limits, { copiedBytes: 1000 });
    sh('mkdir data; seq 1000 > data/big');
    assert.equal(sh('ls', await make('one')), 'a\nnode_modules\nsrc\n');
    assert.deepEqual(
      leftOut.map((each) => each.path),
      ['data'],
    );
    assert.equal(sh('ls data', await make('two', { always: ['data'] })), 'big\n');
    assert.deepEqual(leftOut, []);
  });

  it('keeps its copy of a large untracked file for the next task, out of its history', async () => {
    sh('head -c 21000000 /dev/zero > dump');
    const copy = 'stat -c "%i %z" dump; git ls-files dump';
    const before = sh(copy, await make('one'));
    await worktrees.remove('one');
    assert.equal(sh(copy, await make('two')), before);
    assert.doesNotMatch(before, /dump/);
    await worktrees.remove('two');
    assert.equal(
      sh('ls', await make('three', { commit: sh('git rev-parse HEAD').trim() })),
      'a\nnode_modules\nsrc\n',
    );
  });

  it('lacks large untracked files past the limit, and says so', async () => {
    Object.assign(limits, { copiedBytes: 30_000_000 });
    sh('head -c 21000000 /dev/zero > dump; head -c 22000000 /dev/zero > larger');
    assert.equal(sh('ls', await make('one')), 'a\ndump\nnode_modules\nsrc\n');
    assert.deepEqual(
      leftOut.map((each) => each.path),
      ['larger'],
    );
  });

  it("ignores no file that only the last task's checkout did", async () => {
    sh('mkdir data; echo 1 > data/x.js');
    await make('one');
    await worktrees.remove('one');
    sh("sed -i '/^data$/d' .gitignore");
    assert.equal(sh('echo 2 > data/x.js; git status --short', await make('two')), ' M data/x.js\n');
  });

  it('skips no file that only the last checkout did', async () => {
    sh('git update-index --skip-worktree a');
    await make('one');
    await worktrees.remove('one');
    sh('git update-index --no-skip-worktree a');
    assert.equal(sh('echo 2 > a; git status --short', await make('two')), ' M a\n');
  });

  it('is one of a limited number', async () => {
    const ids = range(limits.spareWorktrees + 2).map(String);
    for (const id of ids) await make(id);
    for (const id of ids) await worktrees.remove(id);
    await worktrees.pool.tidy();
    assert.equal(fs.readdirSync(worktrees.pool.folder).length, limits.spareWorktrees);
  });
});
