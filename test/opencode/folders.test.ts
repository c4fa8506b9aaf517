import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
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
} from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { projectApi } from '../../src/engine/api/server/project-api';
import { stateOf } from '../../src/engine/model/state';
import { unapplied } from '../../src/engine/results/state/worktrees';
import { gatedCommand, generations, shareHarness } from '../support/opencode';

const script = (worker: Line[]) =>
  cast({ coordinator: [plan(step('a')), shell('npm test'), finish()], a: [...worker, report()] });
const fix = [fixCart];

for (const generation of generations) {
  describe(`trouble with a folder or the store, on OpenCode ${generation}`, () => {
    let h: Harness;
    shareHarness({ generation }, (harness) => (h = harness));
    const api = () => projectApi(h.local);
    const whileMoved = async (from: string, work: (to: string) => Promise<void>) => {
      fs.renameSync(from, `${from} moved`);
      try {
        await work(`${from} moved`);
      } finally {
        fs.rmSync(from, { recursive: true, force: true });
        fs.renameSync(`${from} moved`, from);
      }
    };

    it('shows what Start is doing before it has ended', async () => {
      const shown: unknown[] = [];
      const stop = api().subscribe(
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
        .rejects(
          h.start(script(fix)),
          /Nothing was done.*git config --global --add safe\.directory '.*shopping cart/,
        )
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
        await assert.rejects(h.start(script(fix)), /has been moved or deleted\. Put it back/);
        assert.deepEqual(h.model.requests, []);
        await assert.rejects(h.api.act({ kind: 'apply', task: id, worktree: id }), (error: Error) =>
          error.message.includes(`safe in ${directory}`),
        );
        const [change] = await api().changes(id);
        assert.match(atob(await api().file(change.to!)), /item\.price \* item\.quantity/);

        const { local } = h;
        await (await h.open({ folder })).close();
        h.local = local;
        assert.ok(h.log.at(-1)?.endsWith(`take the files from ${directory}.`));
      });
      await h.api.act({ kind: 'apply', task: id, worktree: id });
      execSync('npm test', { cwd: h.sandbox.folder, env: h.sandbox.env });
    });

    it('asks the model nothing more once the folder has gone from under a task', async () => {
      const gate = gatedCommand(h);
      const id = await h.start(script([shell(gate.command), ...fix]));
      await gate.begun();
      const requests = h.model.requests.length;
      await whileMoved(h.sandbox.folder, async () => {
        gate.open();
        await until(() => stateOf(h.task(id)) === 'interrupted');
        assert.equal((await api().task(id)).status, 'Its folder has been moved or deleted');
        await h.api.act({ kind: 'stop', task: id });
      });
      assert.equal(h.model.requests.length, requests);
    });

    it('holds a task whose journal cannot be written, says why, and goes on', async () => {
      const gate = gatedCommand(h);
      const id = await h.start(script([shell(gate.command), ...fix]));
      await gate.begun();
      const requests = h.model.requests.length;
      await whileMoved(path.join(h.local.root, 'tasks'), async () => {
        gate.open();
        await until(async () =>
          /^Held until it can be saved\. ENOENT/.test((await api().task(id)).status),
        );
        assert.equal(h.model.requests.length, requests);
      });
      await h.reach(id, 'ready');
      assert.equal((await api().task(id)).status, 'Ready');
      assert.doesNotMatch(h.results('a').join(), /Call again/);
    });

    it('frees the snapshots of a deleted task, and keeps those of the others', async () => {
      const kept = await h.run(script(fix));
      fs.writeFileSync(h.file('data.bin'), randomBytes(2e6));
      const { id } = await h.run(script([write('NOTES.md', 'Notes')]));
      fs.rmSync(h.file('data.bin'));
      await until(() => h.project.tasks.live().length === 0);
      assert.ok((await api().storage()).unneeded < 1e6);

      await h.actions.cleaner.delete(id, false);
      assert.ok((await api().storage()).unneeded > 2e6);
      await api().act({ kind: 'clean-up-storage' });
      const { snapshots, unneeded } = await api().storage();
      assert.deepEqual([snapshots < 1e6, unneeded], [true, 0]);
      await h.api.act({ kind: 'undo', task: kept.id });
      assert.doesNotMatch(
        fs.readFileSync(h.file('src/cart.js'), 'utf8'),
        /price \* item\.quantity/,
      );
    });
  });
}
