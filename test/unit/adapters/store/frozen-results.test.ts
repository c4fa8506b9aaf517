// test/fixtures/freeze-results.ts has each task's story. A task changes the file of its own name.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type FakeHarness, startFakeHarness } from '../../../../dev/fake-harness';
import { cast, checks, finish, plan, report, shell, step } from '../../../../dev/model/moves';
import { until } from '../../../../dev/wait';
import { formatVersion } from '../../../../src/engine/model/events';
import { thaw } from '../../../support/frozen-store';
import { shellIn } from '../../../support/results';

const [byTask, byUser, later] = ['one by the task', 'one by the user', 'five in a later round'];
const largeBytes = 21e6;
const check = shell('sh check.sh');
let h: FakeHarness;
let folder: string;

const read = (name: string) => fs.readFileSync(path.join(folder, name), 'utf8');
const sizeOf = (name: string) =>
  fs.statSync(path.join(folder, name), { throwIfNoEntry: false })?.size;
const changedLines = (id: string) => read(`${id}.txt`).match(/.* .*/g) ?? [];
const sh = (script: string) => shellIn(h.sandbox)(script, folder);
const apply = (id: string) => act(id, 'apply', { worktree: id });

async function act(task: string, kind: any, more = {}) {
  await h.api.act({ kind, task, ...more });
  await until(async () => (await h.api.task(task)).atRest);
}

/** Gives a `describe` the archive of a format, opened by today's engine on real git. */
function useFrozenResults(format: number) {
  before(async () => {
    h = await startFakeHarness();
    const { root, home } = h.sandbox;
    const storage = format === 1 ? 'storage' : path.relative(root, home);
    ({ folder } = thaw(`format-${format}/results.tar.gz`, root, storage, 'project/app'));
    const reported: unknown[] = [];
    await h.reopen({ folder, report: (problem) => reported.push(problem) });
    if (format === 1) await h.local.moveIn(path.join(root, storage));
    assert.deepEqual(reported, []);
  });
  after(() => h.dispose());
}

async function offers() {
  const shown = ['apply', 'undo', 'redo', 'finish-merge', 'resume'] as const;
  const { tasks } = await h.api.list();
  return Object.fromEntries(
    tasks.map(({ id, state, can }) => [
      id,
      [state, ...shown.filter((offer) => can.includes(offer))].join(' '),
    ]),
  );
}

async function addedLines(id: string) {
  const { base64 } = await h.api.patch(id);
  return Buffer.from(base64, 'base64')
    .toString()
    .match(/(?<=^\+)[^+].*/gm);
}

/** Returns the files of the new commit. */
async function commit(id: string) {
  await act(id, 'commit', { name: id, message: 'Change it', inclusion: 'none' });
  assert.match(sh(`git show ${id}:app/${id}.txt`), /^one by the task\n/);
  return sh(`git diff --name-only main ${id}`).trim().split('\n');
}

/** What a user could do with the results of every format. */
function itGoesOn() {
  it('commit a waiting result, and one that is in the folder', async () => {
    for (const id of ['waiting00001', 'infolder0001', 'applied00001'])
      assert.deepEqual(await commit(id), [`app/${id}.txt`]);
  });

  it('apply the work of a stopped task, and undo that', async () => {
    await apply('stopped00001');
    assert.deepEqual(changedLines('stopped00001'), [byTask]);
    await act('stopped00001', 'undo');
    assert.deepEqual(changedLines('stopped00001'), []);
  });

  it('apply nothing that was discarded', async () => {
    await assert.rejects(apply('discarded001'), { code: 'not-allowed' });
  });

  for (const id of ['working00001', 'asking000001'])
    it(`keep the work of the unfinished ${id} when it is stopped`, async () => {
      await act(id, 'stop');
      await apply(id);
      assert.deepEqual(changedLines(id), [byTask]);
    });

  it('make again a worktree that was half made, and take its task to Ready', async () => {
    const id = 'making000001';
    const work = [shell(`sed -i 's/^one/${byTask}/' ${id}.txt`), check, report()];
    // The coordinator is woken once with the news of the restart, before its step is done.
    const coordinator = [plan(step('a')), 'Waiting.', finish()];
    h.model.script = cast({ coordinator, a: work });
    await act(id, 'resume');
    assert.equal((await h.api.task(id)).state, 'ready');
    await apply(id);
    assert.deepEqual(changedLines(id), [byTask]);
  });

  it('apply a large file with its own bytes', async () => {
    await apply('largefile001');
    const content = fs.readFileSync(path.join(folder, 'largefile001.bin'));
    assert.ok(content.equals(Buffer.alloc(largeBytes)));
  });
}

describe('The results in a store of format 1', function () {
  this.timeout(60_000);
  useFrozenResults(1);

  it('open with their states, their changes and what may be done with each', async () => {
    assert.deepEqual(await offers(), {
      applied00001: 'ready',
      asking000001: 'needs-decision apply',
      conflict0001: 'ready apply',
      discarded001: 'ready',
      infolder0001: 'ready undo',
      largefile001: 'ready apply',
      largefile002: 'ready undo',
      making000001: 'interrupted resume',
      stopped00001: 'stopped apply',
      waiting00001: 'ready apply',
      waiting00002: 'ready apply',
      working00001: 'interrupted apply resume',
    });
    for (const id of ['infolder0001', 'waiting00001', 'applied00001'])
      assert.deepEqual(await addedLines(id), [byTask], id);
  });

  it('undo and redo large files, of which that format kept copies', async () => {
    const sizes = () => ['largefile002.bin', 'overwritten.bin'].map(sizeOf);
    await act('largefile002', 'undo');
    assert.deepEqual(sizes(), [undefined, largeBytes]);
    await act('largefile002', 'redo');
    assert.deepEqual(sizes(), [largeBytes, 'small\n'.length]);
  });

  it('update a result with a fresh coordinator, and apply it', async () => {
    const id = 'waiting00002';
    h.model.script = cast({ coordinator: [check, finish(checks('sh check.sh'))] });
    await act(id, 'update');
    await act(id, 'resume');
    await apply(id);
    assert.deepEqual(changedLines(id), [byTask]);
  });

  it('merge a conflict by hand', async () => {
    const id = 'conflict0001';
    await act(id, 'merge-by-hand', { worktree: id });
    await act(id, 'take-side', { path: `${id}.txt`, side: 'theirs' });
    await act(id, 'finish-merge');
    assert.deepEqual(changedLines(id), [byTask]);
  });

  itGoesOn();
});

for (let format = 2; format <= formatVersion; format++)
  describe(`The results in a store of format ${format}`, function () {
    this.timeout(60_000);

    describe('as they were frozen', () => {
      useFrozenResults(format);

      it('open with their states and what may be done with each', async () => {
        assert.deepEqual(await offers(), {
          applied00001: 'ready undo',
          asking000001: 'needs-decision apply',
          branched0001: 'ready apply',
          discarded001: 'ready',
          followup0001: 'ready apply',
          infolder0001: 'ready undo',
          largefile001: 'ready apply',
          largefile002: 'needs-decision',
          largefile003: 'needs-decision',
          making000001: 'interrupted resume',
          merged000001: 'ready undo',
          merging00001: 'ready finish-merge',
          revised00001: 'ready apply',
          revised00002: 'ready apply undo',
          revised00003: 'ready undo',
          stopped00001: 'stopped apply',
          undone000001: 'ready redo',
          updated00001: 'ready apply',
          updating0001: 'interrupted resume',
          updating0002: 'interrupted resume',
          updating0003: 'interrupted resume',
          waiting00001: 'ready apply',
          working00001: 'interrupted apply resume',
        });
      });

      it('show their changes', async () => {
        for (const id of ['infolder0001', 'waiting00001', 'applied00001', 'branched0001'])
          assert.deepEqual(await addedLines(id), [byTask], id);
        for (const id of ['revised00001', 'revised00002', 'revised00003'])
          assert.deepEqual(await addedLines(id), [byTask, later], id);
      });

      it('have a merge by hand that can be finished, and then undone', async () => {
        const id = 'merging00001';
        const state = () => [changedLines(id), sizeOf(`${id}.new`), sizeOf(`${id}.bin`)];
        await assert.rejects(act(id, 'finish-merge'), { reason: 'markers-left' });
        await act(id, 'take-side', { path: `${id}.txt`, side: 'theirs' });
        await act(id, 'finish-merge');
        assert.deepEqual(state(), [[byTask], 'added\n'.length, largeBytes]);
        await act(id, 'undo');
        assert.deepEqual(state(), [[byUser], undefined, undefined]);
      });

      // Release 0.2.0 gave a sentence for the content of such a file.
      describe('with a large file of which no copy was kept', () => {
        const largeFiles = ['largefile002.bin', 'overwritten.bin', 'deleted.bin'];
        const sizes = [largeBytes, 'small\n'.length, undefined];
        afterEach(() => assert.deepEqual(largeFiles.map(sizeOf), sizes));

        it('restore only the other files that a task removed', async () => {
          for (const task of ['largefile002', 'largefile003']) {
            const [{ id: ask }] = (await h.api.task(task)).asks;
            await act(task, 'decide', { ask, option: 'restore' });
            await act(task, 'stop');
          }
          assert.equal(read('deleted.txt'), 'mine\n');
        });

        it('show no content for it, and leave it out of a patch and a commit', async () => {
          const id = 'largefile002';
          const changes = await h.api.changes(id);
          const { from } = changes.find((change) => change.path === 'overwritten.bin')!;
          await assert.rejects(h.api.file(from!), { reason: 'not-kept' });
          assert.deepEqual(await addedLines(id), [byTask]);
          const { omitted } = await h.api.patch(id);
          assert.deepEqual(omitted, ['app/largefile002.bin', 'app/overwritten.bin']);
          assert.deepEqual(await commit(id), [`app/${id}.txt`]);
        });

        it('undo and redo only the other files', async () => {
          for (const [id, left] of Object.entries({
            largefile002: ['largefile002.bin', 'overwritten.bin'],
            largefile003: ['deleted.bin'],
          })) {
            assert.deepEqual((await h.api.previewUndo(id)).left, left);
            await act(id, 'undo');
            assert.deepEqual([changedLines(id), largeFiles.map(sizeOf)], [[], sizes]);
            await act(id, 'redo');
            assert.deepEqual(changedLines(id), [byTask]);
          }
        });
      });
    });

    describe('once their merge by hand is cancelled', () => {
      useFrozenResults(format);
      before(() => act('merging00001', 'cancel-merge'));

      it("have the user's files back", () => {
        assert.deepEqual(changedLines('merging00001'), [byUser]);
        assert.equal(sh('ls merging00001.*'), 'merging00001.txt\n');
      });

      for (const [id, lines] of Object.entries({
        infolder0001: [],
        applied00001: [],
        revised00003: [],
        merged000001: [byUser],
      }))
        it(`undo and redo ${id}`, async () => {
          const before = sh(`cksum ${id}.*`);
          await act(id, 'undo');
          assert.deepEqual(changedLines(id), lines);
          await act(id, 'redo');
          assert.equal(sh(`cksum ${id}.*`), before);
        });

      it('redo a task that was undone', async () => {
        await act('undone000001', 'redo');
        assert.deepEqual(changedLines('undone000001'), [byTask]);
      });

      it("know a task's branch", async () => {
        assert.equal((await h.api.task('branched0001')).branch?.name, 'fix/branched');
        assert.match(sh('git show fix/branched:app/branched0001.txt'), /^one by the task\n/);
      });

      for (const [id, lines] of Object.entries({
        updated00001: [byTask, 'three by the user'],
        revised00001: [byTask, later],
        revised00002: [byTask, later],
      }))
        it(`apply the waiting result of ${id}`, async () => {
          await apply(id);
          assert.deepEqual(changedLines(id), lines);
        });

      for (const [id, kind] of [
        ['updating0001', 'stop'],
        ['updating0002', 'resume'],
      ])
        it(`keep the work of the half updated ${id} after a ${kind}`, async () => {
          await act(id, kind);
          await apply(id);
          assert.deepEqual(changedLines(id), [byTask, 'three by the user']);
        });

      it('take the markers out of an update that is stopped before its conflict is settled', async () => {
        await act('updating0003', 'stop');
        const { directory } = await h.api.task('updating0003');
        const text = fs.readFileSync(path.join(directory, 'updating0003.txt'), 'utf8');
        assert.equal(text, `${byTask}\ntwo\nthree\nfour\nfive\n`);
      });

      itGoesOn();

      it('apply a follow-up with the result that it began from', async () => {
        await apply('followup0001');
        assert.deepEqual(['followup0001', 'waiting00001'].map(changedLines), [[byTask], [byTask]]);
        assert.equal((await h.api.task('waiting00001')).unapplied, false);
      });
    });
  });
