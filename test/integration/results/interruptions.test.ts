import assert from 'node:assert/strict';
import fs from 'node:fs';
import { fixCart, shell, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { WriteFailed } from '../../../src/engine/base/errors';
import type { Ports } from '../../../src/engine/model/ports';
import { gatedCommand } from '../../support/opencode';
import { oneStep, useResults } from '../../support/results';

const never = new Promise<never>(() => {});

describe('An operation that is interrupted', () => {
  const t = useResults();
  const everything = () => t.sh('find . -name .git -prune -o -type f -exec cksum {} + | sort');
  const threeFiles = () =>
    t.ready(oneStep(fixCart, write('NOTES.md', 'Fixed.\n'), shell('rm README.md')));
  const outcomeOf = async (task: string) => (await t.rested(task), t.h.task(task).recovery);

  /** The next write to the folder gets through some of its files, and then `end` happens. */
  const cutWrite = (files: number, end: () => Promise<never>) =>
    t.h.reopen({
      adaptPorts(ports: Ports) {
        const original = ports.trees.write.bind(ports.trees);
        ports.trees.write = async (directory, changes) => {
          ports.trees.write = original;
          await original(directory, changes.slice(0, files));
          return end();
        };
        return ports;
      },
    });

  async function killDuring(action: Parameters<typeof t.act>[0], files: number) {
    let isKilled = false;
    await cutWrite(files, () => (t.h.crash(), (isKilled = true), never));
    void t.act(action);
    await until(() => isKilled);
  }

  for (const files of [0, 1, 2]) {
    it(`rolls back an Apply that was killed after ${files} of 3 files, and can then apply`, async () => {
      const task = await threeFiles();
      const before = everything();
      await killDuring({ kind: 'apply', task, worktree: task }, files);
      await t.h.open();
      assert.deepEqual(await outcomeOf(task), {
        operation: 'apply',
        outcome: 'rolled-back',
        left: [],
      });
      assert.equal(everything(), before);
      assert.equal((await t.h.api.task(task)).warning, true);
      assert.match(await t.report(task), /rolled back/);

      await t.act({ kind: 'apply', task, worktree: task });
      assert.equal(t.sh('git status --short'), ' D README.md\n M src/cart.js\n?? NOTES.md\n');
      assert.equal(await outcomeOf(task), undefined);
    });
  }

  it('answers no call until a killed Apply is rolled back, so that Discard tells the truth', async () => {
    const task = await threeFiles();
    const before = everything();
    await killDuring({ kind: 'apply', task, worktree: task }, 2);
    assert.equal((await t.h.api.list()).tasks[0].isFinishing, true);
    await t.h.open();
    await t.act({ kind: 'discard', task, worktree: task });
    assert.equal(everything(), before);
  });

  it('finishes an Apply that was killed after its last file, and can then undo it', async () => {
    const task = await threeFiles();
    const before = everything();
    await killDuring({ kind: 'apply', task, worktree: task }, 3);
    await t.h.open();
    assert.deepEqual(await outcomeOf(task), { operation: 'apply', outcome: 'finished' });
    await t.act({ kind: 'undo', task });
    assert.equal(everything(), before);
  });

  for (const [files, outcome] of [
    [2, 'rolled-back'],
    [3, 'finished'],
  ] as const) {
    it(`has an Undo ${outcome} that was killed after ${files} of 3 files`, async () => {
      const task = await threeFiles();
      const before = everything();
      await t.act({ kind: 'apply', task, worktree: task });
      const applied = everything();
      await killDuring({ kind: 'undo', task }, files);
      await t.h.open();
      assert.equal((await outcomeOf(task))?.outcome, outcome);
      assert.equal(everything(), outcome === 'finished' ? before : applied);
      assert.ok((await t.h.api.task(task)).can.includes(outcome === 'finished' ? 'redo' : 'undo'));
    });
  }

  it('keeps what the user wrote between the kill and the restart, and names what it left', async () => {
    t.sh('seq 20 > A.txt');
    const task = await t.ready(
      oneStep(fixCart, write('B.txt', 'New.\n'), shell('sed -i 1s/1/one/ A.txt')),
    );
    await killDuring({ kind: 'apply', task, worktree: task }, 2);
    t.sh('echo mine >> A.txt; echo mine >> B.txt');
    await t.h.open();
    assert.deepEqual((await outcomeOf(task))?.left, ['B.txt']);
    assert.equal(
      t.read('A.txt') + t.read('B.txt'),
      t.sh('seq 20; echo mine; echo New.; echo mine'),
    );
  });

  it('rolls back no file that has unsaved text in a window', async () => {
    const task = await threeFiles();
    await killDuring({ kind: 'apply', task, worktree: task }, 1);
    await t.h.open({ unsavedFiles: () => Promise.resolve([t.h.file('NOTES.md')]) });
    assert.deepEqual(
      [(await outcomeOf(task))?.left, t.read('NOTES.md')],
      [['NOTES.md'], 'Fixed.\n'],
    );
  });

  it("finishes an Apply that had written every file, though the user has since edited the task's line", async () => {
    const task = await threeFiles();
    await killDuring({ kind: 'apply', task, worktree: task }, 3);
    t.sh('echo Mine. > NOTES.md');
    const before = everything();
    await t.h.open();
    assert.deepEqual([(await outcomeOf(task))?.outcome, everything()], ['finished', before]);
  });

  it('is rolled back at once when a file cannot be renamed', async () => {
    const task = await threeFiles();
    const before = everything();
    await cutWrite(2, () => Promise.reject(new Error('EPERM')));
    await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), { reason: 'rolled-back' });
    assert.equal(everything(), before);
  });

  it('touches no file unless its intent is in the journal', async () => {
    const task = await threeFiles();
    const before = everything();
    t.h.project.ports.journals.tasks.append = () => {
      throw new WriteFailed('The disk is full.');
    };
    await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), { code: 'write-failed' });
    assert.equal(everything(), before);
  });

  describe('in a hook', () => {
    const branches = () => t.sh("git branch --format='%(refname:short)'");
    const commit = (task: string) =>
      t.act({ kind: 'commit', task, name: 'fix', message: 'Fix it' });

    async function holdIn(hook: string, act: () => Promise<unknown>) {
      const gate = gatedCommand(t.h);
      fs.writeFileSync(
        t.h.file(`.git/hooks/${hook}`),
        `#!/bin/sh\nsh '${t.h.sandbox.root}/gate.sh'\n`,
        { mode: 0o755 },
      );
      const ended = act().catch(() => {});
      await gate.begun();
      fs.rmSync(t.h.file(`.git/hooks/${hook}`));
      return { ended };
    }

    for (const hook of ['pre-commit', 'post-commit']) {
      it(`leaves no branch after a kill in ${hook}, and can then commit`, async () => {
        const task = await t.ready(oneStep(fixCart));
        await holdIn(hook, () => commit(task));
        const { branches: port } = t.h.project.ports;
        port.takeBack = () => never;
        t.h.crash();
        await t.h.open();
        assert.equal((await outcomeOf(task))?.outcome, 'rolled-back');
        assert.deepEqual([branches(), t.h.task(task).branch], ['main\n', undefined]);
        await commit(task);
        assert.equal(t.sh('git log --format=%s main..fix'), 'Fix it\n');
      });
    }

    it('leaves no branch by the time that a runner which is told to stop has ended', async () => {
      const task = await t.ready(oneStep(fixCart));
      await holdIn('pre-commit', () => commit(task));
      await t.h.local.close();
      assert.equal(branches(), 'main\n');
    });

    it("holds up no other task's Apply, and refuses its own task's", async () => {
      const [task, other] = [await t.ready(oneStep(fixCart)), await t.ready(oneStep(fixCart))];
      await holdIn('pre-commit', () => commit(task));
      await assert.rejects(t.act({ kind: 'apply', task, worktree: task }), {
        reason: 'operation-unfinished',
      });
      await t.act({ kind: 'apply', task: other, worktree: other });
    });

    it('pushes once, though the journal cannot take the outcome at first', async () => {
      const task = await t.ready(oneStep(fixCart));
      t.sh('git init -q --bare ../remote.git; git remote add origin ../remote.git');
      await commit(task);
      const { tip } = await t.h.api.previewPullRequest(task);
      const { remotes, journals } = t.h.project.ports;
      const append = journals.tasks.append.bind(journals.tasks);
      let pushes = 0;
      remotes.push = () => {
        pushes += 1;
        journals.tasks.append = () => {
          journals.tasks.append = append;
          throw new WriteFailed('The disk is full.');
        };
        return Promise.resolve();
      };
      await assert.rejects(t.act({ kind: 'pull-request', task, tip, title: 'Fix it' }));
      assert.deepEqual([(await outcomeOf(task))?.outcome, pushes], ['finished', 1]);
    });

    it('leaves a branch alone that the user has added to since', async () => {
      const task = await t.ready(oneStep(fixCart));
      await holdIn('post-commit', () => commit(task));
      t.h.project.ports.branches.takeBack = () => never;
      t.h.crash();
      t.sh('git update-ref -m mine refs/heads/fix $(git commit-tree -p fix -m Mine fix^{tree})');
      await t.h.open();
      assert.equal((await outcomeOf(task))?.left?.length, 1);
      assert.equal(t.sh('git log --format=%s main..fix'), 'Mine\nFix it\n');
    });

    it('finishes a push', async () => {
      const task = await t.ready(oneStep(fixCart));
      t.sh('git init -q --bare ../remote.git; git remote add origin ../remote.git');
      await commit(task);
      const { tip } = await t.h.api.previewPullRequest(task);
      await holdIn('pre-push', () => t.act({ kind: 'pull-request', task, tip, title: 'Fix it' }));
      t.h.crash();
      await t.h.open();
      assert.deepEqual(await outcomeOf(task), { operation: 'push', outcome: 'finished' });
      assert.equal(t.sh('git -C ../remote.git rev-parse fix').trim(), tip);
    });
  });
});
