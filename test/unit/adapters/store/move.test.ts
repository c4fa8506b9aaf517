import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { BriefLibrary } from '../../../../src/engine/adapters/store/briefs';
import { claimEditorStore } from '../../../../src/engine/adapters/store/editor-storage';
import { moveStore, pendingMoves } from '../../../../src/engine/adapters/store/move';
import { storageAt } from '../../../../src/engine/adapters/store/storage';
import { stampOf, storeFolder } from '../../../../src/engine/api/client';
import { gitRepairs } from '../../../../src/engine/runner/git-repairs';
import { contentsOf, thaw } from '../../../support/frozen-store';

describe("A store that release 0.1.0 left in an editor's storage", () => {
  let scratch: string;
  let store: string;
  let server: net.Server;
  let heard: string;
  beforeEach(() => {
    scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-')));
    ({ store } = thaw('format-1/editor-storage.tar.gz', scratch, 'editor storage'));
    heard = '';
    server = net.createServer((socket) => socket.on('data', (data) => (heard += String(data))));
  });
  afterEach(() => {
    server.close();
    fs.rmSync(scratch, { recursive: true });
  });

  /** Each listens, and records its address, as that process of the release did. */
  const holders = {
    async window() {
      const name = path.join(
        process.platform === 'win32' ? String.raw`\\.\pipe` : '',
        scratch,
        's',
      );
      await once(server.listen(name), 'listening');
      fs.writeFileSync(path.join(store, 'owner'), name);
    },
    async server() {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      const { port } = server.address() as net.AddressInfo;
      fs.writeFileSync(path.join(store, 'server.json'), JSON.stringify({ port }));
    },
  };

  for (const [holder, hold] of Object.entries(holders))
    it(`is left as it is while its ${holder} lives, and is claimed once that has died`, async () => {
      await hold();
      const before = contentsOf(store);
      assert.equal(await claimEditorStore(store), false);
      await once(server.close(), 'close');
      assert.deepEqual([contentsOf(store), heard], [before, '']);
      assert.equal(await claimEditorStore(store), true);
    });

  it('has a journal of a later format once it is claimed, so a window that opens then cannot hold it', async () => {
    await claimEditorStore(store);
    const signpost = fs.readFileSync(path.join(store, 'tasks', 'moved.journal'), 'utf8');
    assert.equal(signpost, 'taskwright journal 2\n');
    await holders.window();
    assert.equal(await claimEditorStore(store), true);
  });

  it("adds its briefs to the user's own, once however often they are moved", async () => {
    const briefs = new BriefLibrary(path.join(scratch, 'home'));
    await briefs.save({ name: 'Weekly', goal: 'Mine.' });
    const storage = path.join(scratch, 'editor storage');
    const stored = { format: 1, briefs: [{ name: 'Weekly', goal: 'Theirs.' }] };
    for (let times = 0; times < 2; times++) {
      fs.writeFileSync(path.join(storage, 'briefs.json'), JSON.stringify(stored));
      await briefs.moveIn(storage);
    }
    assert.deepEqual(briefs.list(), [
      { name: 'Weekly', goal: 'Mine.' },
      { name: 'Weekly (2)', goal: 'Theirs.' },
    ]);
  });
});

describe('A move that is cut short at any of its writes', function () {
  this.timeout(120_000);
  let [scratch, storage, kept, from, root] = ['', '', '', '', ''];

  before(() => {
    scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright 购物车 100%-')));
    [storage, kept] = ['editor storage', 'kept'].map((name) => path.join(scratch, name));
    const { folder, store } = thaw('format-1/editor-storage.tar.gz', scratch, 'editor storage');
    [from, root] = [store, storeFolder(path.join(scratch, 'home'), folder)];
    // The time grows with the square of the files, and one worktree shows as much as two.
    for (const name of ['tasks/ithg5bz6aflb.journal', 'worktrees/ithg5bz6aflb'])
      fs.rmSync(path.join(store, name), { recursive: true });
    fs.renameSync(storage, kept);
  });
  after(() => fs.rmSync(scratch, { recursive: true }));

  /** Moves a fresh copy. From write number `cut` on, every write fails. Returns what arrived in the end. */
  async function move(cut: number, acrossDisks: boolean) {
    for (const each of [storage, root]) fs.rmSync(each, { recursive: true, force: true });
    fs.cpSync(kept, storage, { recursive: true });
    let writes = 0;
    const restores = [
      ...['renameSync', 'rmSync', 'writeFileSync', 'mkdirSync'].map((name) => [fs, name] as const),
      ...['rename', 'rm', 'rmdir', 'cp', 'mkdir'].map((name) => [fs.promises, name] as const),
    ].map(([owner, name]: readonly [any, string]) => {
      const real = owner[name];
      owner[name] = (...args: any[]) => {
        if (++writes > cut) throw new Error('Cut');
        if (acrossDisks && name === 'rename' && args[0].startsWith(from))
          throw Object.assign(new Error('Another disk'), { code: 'EXDEV' });
        return real(...args);
      };
      return () => (owner[name] = real);
    });
    const wasCut = await moveStore(from, root, gitRepairs).then(
      () => writes > cut,
      () => true,
    );
    for (const restore of restores) restore();
    assert.deepEqual(
      [await moveStore(from, root, gitRepairs), pendingMoves(root), stampOf(from)],
      [[], [], ''],
    );
    // A write that is cut may leave its temporary file, which nothing reads.
    const files = Object.entries(contentsOf(root)).filter(
      ([file]) => !/\.(json|journal)\.\d+$/.test(file),
    );
    return { wasCut, files: Object.fromEntries(files) };
  }

  for (const acrossDisks of [false, true]) {
    it(`ends as one that was not, ${acrossDisks ? 'from another disk' : 'on one disk'}`, async () => {
      const { files } = await move(Infinity, false);
      let cut = 0;
      for (let wasCut = true; wasCut; cut++) {
        const outcome = await move(cut, acrossDisks);
        assert.deepEqual(outcome.files, files, `cut at write ${cut}`);
        ({ wasCut } = outcome);
      }
      assert.ok(cut > 15);
      assert.equal(Object.keys(files).filter((file) => file.endsWith('.journal')).length, 5);
    });
  }

  it("leaves what another editor's copy of a worktree has of its own, and mixes nothing in", async () => {
    const { files } = await move(Infinity, false);
    fs.rmSync(storage, { recursive: true });
    fs.cpSync(kept, storage, { recursive: true });
    const filesIn = (top: string) =>
      fs
        .readdirSync(top, { recursive: true, encoding: 'utf8' })
        .map((each) => path.join(top, each));
    const cart = filesIn(from).find((file) => file.endsWith('src/cart.js'))!;
    fs.writeFileSync(cart, 'Edited later\n');
    fs.writeFileSync(`${cart}.new`, 'Added later\n');

    const [left] = await moveStore(from, root, gitRepairs);
    assert.deepEqual(
      filesIn(left)
        .filter((file) => fs.statSync(file).isFile())
        .sort(),
      [cart, `${cart}.new`],
    );
    for (const file of filesIn(root).filter((each) => each.includes('cart.js')))
      assert.equal(fs.readFileSync(file, 'base64'), files[file]);
  });

  it('removes no snapshot while its task has yet to arrive', async () => {
    await move(Infinity, false);
    fs.writeFileSync(path.join(root, 'moving.json'), JSON.stringify([storage]));
    const objects = { prune: () => assert.fail('Snapshots were removed.') };
    await assert.rejects(storageAt(root, objects as never).prune(), { code: 'not-allowed' });
  });

  it('keeps both when another editor has another task of the same id', async () => {
    await move(Infinity, false);
    const [name] = fs.readdirSync(path.join(root, 'tasks'));
    fs.writeFileSync(path.join(from, 'tasks', name), 'Something else\n');
    const [left] = await moveStore(from, root, gitRepairs);
    assert.equal(fs.readFileSync(left, 'utf8'), 'Something else\n');
    assert.match(fs.readFileSync(path.join(root, 'tasks', name), 'utf8'), /^taskwright journal/);
  });
});
