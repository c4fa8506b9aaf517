import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import type { FakeHarness } from '../../../dev/fake-harness';
import {
  cast,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { unapplied } from '../../../src/engine/results/state/worktrees';
import { useFakeHarness } from '../../support/fake-harness';
import { whileMoved } from '../../support/scratch-folder';
import { notAllowed } from '../../support/refusals';

const script = (worker: Line[]) =>
  cast({ coordinator: [plan(step('a')), shell('npm test'), finish()], a: [...worker, report()] });
const fix = [fixCart];

describe('A folder and its store', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  it('shows what Start is doing before it has ended', async () => {
    const shown: unknown[] = [];
    const stop = h.api.subscribe(
      (change) => change.kind === 'task' && shown.push(change.row?.status),
    );
    await h.run(cast({ coordinator: [finish()] }));
    stop();
    assert.deepEqual([...new Set(shown)].slice(0, 3), [
      'Prepared',
      'Starting…',
      'Reading your files…',
    ]);
  });

  it('refuses to start in a repository that git does not trust, with the remedy', async () => {
    // Git's own switch for its tests, since only root could give the folder away.
    process.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = '1';
    process.env.GIT_CONFIG_GLOBAL = '/dev/null';
    process.env.GIT_CONFIG_SYSTEM = '/dev/null';
    await assert
      .rejects(h.start(script(fix)), {
        ...notAllowed('folder-unusable'),
        message: /git config --global --add safe\.directory '.*shopping cart/,
      })
      .finally(() => {
        for (const name of ['TEST_ASSUME_DIFFERENT_OWNER', 'CONFIG_GLOBAL', 'CONFIG_SYSTEM'])
          Reflect.deleteProperty(process.env, `GIT_${name}`);
      });
    assert.deepEqual(h.model.requests, []);
  });

  it('keeps unapplied work within reach when the folder has moved', async () => {
    const { id, directory } = await h.run(script(fix), { workIn: 'worktree' });
    await until(() => unapplied(h.task(id)).length);
    await whileMoved(h.sandbox.folder, async (folder) => {
      await assert.rejects(h.start(script(fix)), notAllowed('folder-unusable'));
      assert.deepEqual(h.model.requests, []);
      await assert.rejects(h.api.act({ kind: 'apply', task: id, worktree: id }), {
        ...notAllowed('folder-unusable'),
        paths: [directory],
      });
      const [change] = await h.api.changes(id);
      assert.match(atob(await h.api.file(change.to!)), /item\.price \* item\.quantity/);

      const { local } = h;
      await (await h.open({ folder })).close();
      h.local = local;
      assert.ok(h.log.at(-1)?.includes(`take the files from ${directory} `));
    });
    await h.api.act({ kind: 'apply', task: id, worktree: id });
    execSync('npm test', { cwd: h.sandbox.folder, env: h.sandbox.env });
  });

  it('frees the snapshots of a deleted task, and keeps those of the others', async () => {
    const kept = await h.run(script(fix));
    fs.writeFileSync(h.file('data.bin'), randomBytes(2e6));
    const { id } = await h.run(script([write('NOTES.md', 'Notes')]));
    fs.rmSync(h.file('data.bin'));
    await until(() => h.project.tasks.live().length === 0);
    assert.ok((await h.api.storage()).unneeded < 1e6);

    await h.actions.cleaner.delete(id, false);
    assert.ok((await h.api.storage()).unneeded > 2e6);
    await h.api.act({ kind: 'clean-up-storage' });
    const { snapshots, unneeded } = await h.api.storage();
    assert.deepEqual([snapshots < 1e6, unneeded], [true, 0]);
    await h.api.act({ kind: 'undo', task: kept.id });
    assert.doesNotMatch(fs.readFileSync(h.file('src/cart.js'), 'utf8'), /price \* item\.quantity/);
  });
});
