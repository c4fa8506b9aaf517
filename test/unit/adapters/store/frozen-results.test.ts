import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { testSettings } from '../../../../dev/settings';
import { until } from '../../../../dev/wait';
import { scratchEnvironment, seedHome } from '../../../../src/demo/scratch';
import { homeOf } from '../../../../src/engine/api/client';
import type { ProjectApi } from '../../../../src/engine/api/project';
import { projectApi } from '../../../../src/engine/api/server/project-api';
import { LocalProject } from '../../../../src/engine/runner/local-project';
import { thaw } from '../../../support/frozen-store';

// test/fixtures/freeze-results.ts has each task's story. A task changes the file of its own name.
describe('The results in a store that release 0.2.0 wrote, with real git', () => {
  let root: string;
  let folder: string;
  let env: Record<string, string>;
  let local: LocalProject;
  let api: ProjectApi;
  let reported: unknown[];

  const read = (name: string) => fs.readFileSync(path.join(folder, name), 'utf8');
  const changedLines = (id: string) =>
    read(`${id}.txt`)
      .split('\n')
      .filter((line) => line.includes(' '));
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: folder, env, encoding: 'utf8' });
  const rested = (id: string) => until(async () => (await api.task(id)).atRest);
  async function act(task: string, kind: any, more = {}) {
    await api.act({ kind, task, ...more });
    await rested(task);
  }
  const apply = (id: string) => act(id, 'apply', { worktree: id });
  const [byTask, later] = ['one by the task', 'five in a later round'];

  async function open() {
    root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-')));
    env = scratchEnvironment(path.join(root, 'home'));
    await seedHome(env.HOME);
    ({ folder } = thaw('format-2/results.tar.gz', root, path.relative(root, homeOf(env))));
    reported = [];
    const ignore = () => {};
    local = new LocalProject({
      folder,
      home: homeOf(env),
      dist: root,
      env,
      settings: { ...testSettings(), binarySetting: () => path.join(root, 'no-opencode') },
      log: { info: ignore, warn: ignore, error: ignore },
      report: (problem) => reported.push(problem),
    });
    api = projectApi(local);
    local.project.start();
    await local.project.engine.recovered;
  }
  async function close() {
    await local.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }

  describe('as they were frozen', () => {
    before(open);
    after(close);

    it('open with their states and what may be done with each', async () => {
      const offers = ['apply', 'undo', 'redo', 'finish-merge', 'resume'];
      const { tasks } = await api.list();
      const found = tasks.map(({ id, state, can }) => [
        id,
        [state, ...offers.filter((offer) => can.includes(offer as any))].join(' '),
      ]);
      assert.deepEqual(Object.fromEntries(found), {
        applied00001: 'ready undo',
        asking000001: 'needs-decision',
        branched0001: 'ready apply',
        discarded001: 'ready',
        followup0001: 'ready apply',
        infolder0001: 'ready undo',
        largefile001: 'ready apply',
        largefile002: 'ready undo',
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
        working00001: 'interrupted resume',
      });
      assert.deepEqual(reported, []);
    });

    it('show their changes, and leave out the content of a file that was too large to keep', async () => {
      const added = async (id: string) =>
        Buffer.from((await api.patch(id)).base64, 'base64')
          .toString()
          .match(/(?<=^\+)[^+].*/gm);
      for (const id of ['infolder0001', 'waiting00001', 'applied00001', 'branched0001'])
        assert.deepEqual(await added(id), [byTask], id);
      for (const id of ['revised00001', 'revised00002', 'revised00003'])
        assert.deepEqual(await added(id), [byTask, later], id);
      assert.deepEqual(await added('largefile002'), [byTask]);
      assert.deepEqual((await api.patch('largefile002')).omitted, ['unkept.bin']);
    });

    it('have a merge by hand that can be finished', async () => {
      await assert.rejects(act('merging00001', 'finish-merge'), { code: 'merge-conflict' });
      await act('merging00001', 'take-side', { path: 'merging00001.txt', side: 'theirs' });
      await act('merging00001', 'finish-merge');
      assert.deepEqual(
        [changedLines('merging00001'), read('merging00001.new')],
        [[byTask], 'added\n'],
      );
    });
  });

  describe('once their merge by hand is cancelled', () => {
    before(async () => {
      await open();
      await act('merging00001', 'cancel-merge');
    });
    after(close);

    it("have the user's files back", () => {
      assert.deepEqual(changedLines('merging00001'), ['one by the user']);
      assert.equal(fs.existsSync(path.join(folder, 'merging00001.new')), false);
    });

    for (const [id, lines] of Object.entries({
      stopped00001: [byTask],
      updated00001: [byTask, 'three by the user'],
      revised00001: [byTask, later],
      revised00002: [byTask, later],
    }))
      it(`apply the waiting result of ${id}`, async () => {
        await apply(id);
        assert.deepEqual(changedLines(id), lines);
      });

    it('apply a follow-up with the result that it began from', async () => {
      await apply('followup0001');
      assert.deepEqual(['followup0001', 'waiting00001'].map(changedLines), [[byTask], [byTask]]);
      assert.equal((await api.task('waiting00001')).unapplied, false);
    });

    it('apply a large file with its own bytes', async () => {
      await apply('largefile001');
      assert.ok(fs.readFileSync(path.join(folder, 'large.bin')).equals(Buffer.alloc(22e6)));
    });

    it('never write anything in place of a file that was too large to keep', async () => {
      const file = path.join(folder, 'unkept.bin');
      for (const kind of ['undo', 'redo']) {
        await act('largefile002', kind).catch((error) => assert.ok(error.code, error));
        assert.ok(!fs.existsSync(file) || fs.statSync(file).size === 21e6);
      }
    });

    for (const [id, lines] of Object.entries({
      infolder0001: [],
      applied00001: [],
      revised00003: [],
      merged000001: ['one by the user'],
    }))
      it(`undo and redo ${id}`, async () => {
        const before = read(`${id}.txt`);
        await act(id, 'undo');
        assert.deepEqual(changedLines(id), lines);
        await act(id, 'redo');
        assert.equal(read(`${id}.txt`), before);
      });

    it('redo a task that was undone, and apply none that was discarded', async () => {
      await act('undone000001', 'redo');
      assert.deepEqual(changedLines('undone000001'), [byTask]);
      await assert.rejects(apply('discarded001'), { code: 'not-allowed' });
    });

    it("know a task's branch", async () => {
      assert.equal((await api.task('branched0001')).branch?.name, 'fix/branched');
      assert.match(git('show', 'fix/branched:branched0001.txt'), /^one by the task\n/);
    });

    for (const [id, lines] of Object.entries({
      working00001: [byTask],
      asking000001: [byTask],
      updating0001: [byTask, 'three by the user'],
      updating0002: [byTask, 'three by the user'],
    }))
      it(`keep the work of the unfinished ${id} when it is stopped`, async () => {
        await act(id, 'stop');
        await apply(id);
        assert.deepEqual(changedLines(id), lines);
      });

    it('take the markers out of an update that is stopped before its conflict is settled', async () => {
      await act('updating0003', 'stop');
      const { directory } = await api.task('updating0003');
      const text = fs.readFileSync(path.join(directory, 'updating0003.txt'), 'utf8');
      assert.equal(text, `${byTask}\ntwo\nthree\nfour\nfive\n`);
    });
  });
});
