import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { gitVersions, installGit } from '../../../dev/install/git.mjs';
import { fixCart, shell, write } from '../../../dev/model/moves';
import { GitBranches } from '../../../src/engine/adapters/git/branches';
import { TreeStore } from '../../../src/engine/adapters/git/tree-store';
import { GitTrees } from '../../../src/engine/adapters/git/trees';
import { contentOf } from '../../../src/engine/results/effects/changes';
import { edit, oneStep, roundPrices, useResults } from '../../support/results';
import { useScratchFolder } from '../../support/scratch-folder';

/** Sets variables of this process for each test of a `describe`. */
function useVariables(variables: () => Record<string, string>) {
  let before: NodeJS.ProcessEnv;
  beforeEach(() => {
    before = { ...process.env };
    Object.assign(process.env, variables());
  });
  afterEach(() => {
    for (const name of Object.keys(process.env))
      if (!(name in before)) Reflect.deleteProperty(process.env, name);
    Object.assign(process.env, before);
  });
}

const firstOnPath = (folder: string) => ({ PATH: folder + path.delimiter + process.env.PATH });

for (const version of Object.values(gitVersions)) {
  describe(`With git ${version}, and SHA-256 as its default`, () => {
    let folder = '';
    before(function () {
      this.timeout(600_000);
      folder = installGit(version);
    });
    useVariables(() => ({
      ...firstOnPath(folder),
      GIT_DEFAULT_HASH: 'sha256',
      GIT_DEFAULT_REF_FORMAT: 'reftable',
    }));
    const t = useResults();
    beforeEach(() => (t.h.sandbox.env.PATH = folder + path.delimiter + t.h.sandbox.env.PATH));

    for (const hash of ['sha1', 'sha256']) {
      it(`a result in a ${hash} repository is merged, undone and committed`, async () => {
        assert.equal(t.sh('git --version'), `git version ${version}\n`);
        t.sh(`rm -rf .git; git init -b main --object-format=${hash}; git add .; git commit -m x`);
        const task = await t.ready(oneStep(fixCart, write('src/new.js', '')));
        t.sh(`sed -i '1i // Mine.' src/cart.js; git commit -am Mine`);
        await t.act({ kind: 'apply', task, worktree: task });
        assert.match(t.read('src/cart.js'), /^\/\/ Mine\.[^]*\* item\.quantity/);
        await t.act({ kind: 'undo', task });
        assert.equal(t.sh('git status --short'), '');
        await t.act({ kind: 'commit', task, name: 'fix', message: 'Fix the total' });
        assert.equal(t.sh('git show --format= --name-only fix'), 'src/cart.js\nsrc/new.js\n');
      });
    }

    it('a conflict is marked, a rename is followed, and a union keeps both sides', async () => {
      t.sh(
        `echo 'LOG merge=union' > .gitattributes; echo 1 > LOG; seq 20 > old; git add .; git commit -m x`,
      );
      const task = await t.ready(
        oneStep(fixCart, write('LOG', '1\ntask\n'), edit('old', '17', 'new')),
      );
      t.sh(`${roundPrices}; echo user >> LOG; mv old renamed`);
      await t.act({ kind: 'merge-by-hand', task, worktree: task });
      assert.match(
        t.read('src/cart.js'),
        /^<<<<<<< Your folder\n.*round.*\n=======\n.*quantity.*\n>>>>>>> The task$/m,
      );
      assert.equal(
        t.sh('cat LOG; grep -c new renamed; ls old* 2>/dev/null || true'),
        '1\nuser\ntask\n1\n',
      );
    });

    it('a file that clashes with a folder is a conflict under its own name', async () => {
      const task = await t.ready(oneStep(fixCart, shell('mkdir notes; echo 1 > notes/a.md')));
      t.sh('echo mine > notes');
      const { conflicts } = await t.h.api.previewApply(task, task);
      assert.deepEqual(
        conflicts.map((each) => each.path),
        ['notes'],
      );
    });

    it('a branch is known to be checked out, wherever that is', async () => {
      const elsewhere = path.join(t.h.sandbox.root, 'two\nlines');
      t.sh(`git branch fix-not; git worktree add -b fix '${elsewhere}'; git branch other/inner`);
      const branches = new GitBranches(t.h.sandbox.folder, {});
      assert.deepEqual(
        await Promise.all(['fix', 'fix-not', 'other'].map((name) => branches.checkoutOf(name))),
        [elsewhere, undefined, undefined],
      );
    });
  });
}

describe('A git that is too old', () => {
  const t = useResults();
  useVariables(() => {
    const folder = fs.mkdtempSync(path.join(t.h.sandbox.root, 'old-'));
    const real = t.sh('command -v git').trim();
    const script = `#!/bin/sh\ncase "$*" in *--version) echo git version 2.9.5;; *) exec '${real}' "$@";; esac\n`;
    fs.writeFileSync(path.join(folder, 'git'), script, { mode: 0o755 });
    return firstOnPath(folder);
  });

  it('is refused at the start, with the version to install', async () => {
    await assert.rejects(t.h.start(oneStep(fixCart)), {
      reason: 'folder-unusable',
      message: /2\.34 or later.*2\.9\.5/,
    });
    assert.deepEqual(t.h.model.requests, []);
  });
});

describe('A store of snapshots that git made with SHA-256', () => {
  const scratch = useScratchFolder();

  it('takes new snapshots, and keeps the files that it held', async () => {
    const store = path.join(scratch.root, 'snapshots');
    const held = scratch.sh(`git init; git add .; git commit -m x
      export GIT_DIR='${store}'; git init -q --bare --object-format=sha256; touch "$GIT_DIR/info/attributes"
      echo held | git hash-object -w --stdin`);
    const trees = new GitTrees(scratch.folder, new TreeStore(store));
    const before = await trees.take(scratch.folder);
    scratch.sh('echo 2 > a');
    const [{ from }] = await trees.diff(before, await trees.take(scratch.folder));
    await new TreeStore(store).prune(() => Promise.resolve([before]));
    const versions = [from, `100644:${held.trim().split('\n').at(-1)}`];
    const contents = await Promise.all(versions.map((each) => contentOf(trees, each)));
    assert.deepEqual(contents.map(String), ['1\n', 'held\n']);
  });
});
