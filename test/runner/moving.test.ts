import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import which from 'which';
import { finish, replan, report, shell } from '../../dev/model/moves';
import { git } from '../../dev/sandbox';
import { until } from '../../dev/wait';
import { type RunnerEvent, stampOf } from '../../src/engine/api/client';
import { contentsOf, thaw } from '../support/frozen-store';
import { generations } from '../support/opencode';
import { type Machine, useMachine } from '../support/terminal';

const ids = {
  done: 'jtert2e5eg0g',
  unapplied: 'il9uszpht0av',
  asking: 'ithg5bz6aflb',
  working: '0ylkoyolvx35',
  schedule: 'hux6xoao6m02',
};

/** Replaces the sandbox's folder with the one for which release 0.1.0 wrote a store. */
function thawIn({ sandbox }: Machine) {
  fs.rmSync(sandbox.folder, { recursive: true });
  const { store } = thaw('format-1/editor-storage.tar.gz', sandbox.root, 'editor storage');
  return { store, formerStorage: path.join(sandbox.root, 'editor storage') };
}

describe('A store that a window of release 0.1.0 still holds', () => {
  const m = useMachine({ folderName: 'project' });
  const oldWindow = net.createServer();
  after(() => void oldWindow.close());

  it("is left alone with one message, and joins a running runner's tasks once that window closes", async () => {
    const { store, formerStorage } = thawIn(m);
    const socket = path.join(m.sandbox.root, 'window');
    await once(oldWindow.listen(socket), 'listening');
    fs.writeFileSync(path.join(store, 'owner'), socket);
    const before = contentsOf(store);

    const events: RunnerEvent[] = [];
    const window = m.client({ kind: 'window', formerStorage });
    window.events.on((event) => events.push(event));
    window.project.subscribe(() => {});
    await window.project.act({ kind: 'create-task', draft: { goal: 'A new task' } });
    const taskCount = async () => (await window.project.list()).tasks.length;
    await once(oldWindow, 'connection');
    assert.deepEqual([contentsOf(store), await taskCount()], [before, 1]);

    oldWindow.close();
    await until(async () => (await taskCount()) === 6);
    assert.equal((await window.project.task(ids.working)).state, 'interrupted');
    assert.deepEqual(
      events.flatMap((event) => (event.kind === 'problem' ? event.failure.code : [])),
      ['conflict'],
    );
  });
});

for (const generation of generations) {
  describe(`Moving a store that release 0.1.0 wrote, on OpenCode ${generation}`, () => {
    const m = useMachine({ generation, folderName: 'project' });
    let frozen: ReturnType<typeof thawIn>;
    before(() => void (frozen = thawIn(m)));

    it('survives a kill of the runner in the middle', async () => {
      // A git that never returns holds the move between the worktrees and the journals.
      const bin = path.join(m.sandbox.root, 'bin');
      const held = path.join(m.sandbox.root, 'held');
      fs.mkdirSync(bin);
      const script = `#!/bin/sh\ncase "$*" in *repair*) echo $$ > '${held}'; while kill -0 $PPID; do sleep 0.05; done; exit 1;; esac\nexec '${which.sync('git')}' "$@"\n`;
      fs.writeFileSync(path.join(bin, 'git'), script, { mode: 0o700 });
      const env = { ...m.env, PATH: `${bin}${path.delimiter}${m.env.PATH}` };
      const { formerStorage, store } = frozen;
      const opening = m.client({ kind: 'window', formerStorage, env }).connect();
      await until(() => fs.existsSync(held));
      process.kill(m.runners()[0], 'SIGKILL');
      await assert.rejects(opening, { code: 'runner-lost' });

      // A terminal knows no editor's storage, and its runner finishes the move all the same.
      const states = (await m.json(['list'])).map(({ title, state }) => `${title}: ${state}`);
      assert.deepEqual(states, [
        'Prepared: prepared',
        'Working: interrupted',
        'Asking: needs-decision',
        'In a worktree: ready',
        'In the folder: ready',
      ]);
      assert.equal((await m.json(['schedule', 'list']))[0].id, ids.schedule);
      assert.equal(stampOf(store), '');
    });

    it('brings snapshots and unapplied work, so that the old storage can go', async () => {
      fs.rmSync(frozen.formerStorage, { recursive: true });
      assert.match((await m.run(['diff', ids.done])).stdout, /^\+.*item\.price \* item\.quantity/m);
      const [{ directory }] = (await m.client().project.task(ids.unapplied)).worktrees;
      assert.ok(directory.startsWith(m.root));
      assert.ok(git(m.sandbox, 'worktree', 'list').includes(directory));
      await m.json(['apply', ids.unapplied]);
      assert.equal(git(m.sandbox, 'status', '--porcelain'), ' M src/cart.js\n');
    });

    it('takes its unfinished tasks to Ready, in the moved worktree too', async () => {
      m.play(({ role, repliesThisTurn }) =>
        role === 'worker' ? report() : repliesThisTurn ? finish() : shell('pwd && npm test'),
      );
      const { directory, unapplied } = await m.json(['answer', ids.asking, 'Euros', '--wait']);
      assert.deepEqual([unapplied, directory.startsWith(m.root)], [true, true]);
      assert.ok(m.model.requests[1].results[0].includes(directory));
      assert.match(m.model.requests[0].prompts.join(), /Euros/);

      m.play(({ role, repliesThisTurn }) =>
        role === 'worker'
          ? report()
          : repliesThisTurn
            ? finish()
            : replan({ retire: [{ key: 'a' }] }),
      );
      assert.equal((await m.json(['resume', ids.working, '--wait'])).state, 'ready');
    });
  });
}
