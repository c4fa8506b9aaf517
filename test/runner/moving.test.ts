import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import {
  cast,
  checks,
  decision,
  finish,
  fixCart,
  plan,
  replan,
  report,
  shell,
  step,
} from '../../dev/model/moves';
import { openReleasedWindow } from '../../dev/released';
import { until } from '../../dev/wait';
import { moveStore, pendingMoves } from '../../src/engine/adapters/store/move';
import { storageAt } from '../../src/engine/adapters/store/storage';
import { openMachine, stampOf, storeFolder } from '../../src/engine/api/client';
import { gitRepairs } from '../../src/engine/runner/local-project';
import { gatedCommand, generations, isAlive } from '../support/opencode';
import { dist, taskOnce, useMachine } from '../support/terminal';

for (const generation of generations) {
  describe(`Moving a store that the release without a runner wrote, on OpenCode ${generation}`, () => {
    const m = useMachine({ generation });
    const storage = (editor = 'Code') => path.join(m.sandbox.root, editor, 'global storage');
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: m.sandbox.folder, env: m.env, encoding: 'utf8' });
    const ids = { done: '', unapplied: '', asking: '', working: '', schedule: '' };
    let window: any;
    let gate: ReturnType<typeof gatedCommand>;

    before(async () => {
      window = await openReleasedWindow(m.sandbox, storage());
      const { actions, tasks, scheduleActions } = window.project;
      async function start(
        goal: string,
        workIn: string,
        parts: Parameters<typeof cast>[0],
        rests: (row: any) => unknown,
      ) {
        m.play(cast(parts));
        const { id } = actions.create({ goal, workIn });
        await actions.start(id);
        await until(
          () => rests(tasks.summary(id)) && !tasks.get(id).conversations[0].inTurn,
          () => JSON.stringify([tasks.summary(id), m.model.requests.at(-1)?.results]),
        );
        return id as string;
      }
      const fix = {
        coordinator: [plan(step('a')), 'Waiting.', shell('npm test'), finish(checks('npm test'))],
        a: [fixCart, shell('npm test'), report(checks('npm test'))],
      };
      const asks = {
        ...fix,
        coordinator: [plan(step('a')), 'Waiting.', finish(decision('Which currency?'))],
      };
      ids.done = await start(
        'In the folder',
        'folder',
        fix,
        (row) => row.state === 'ready' && !row.live,
      );
      ids.unapplied = await start('In a worktree', 'worktree', fix, (row) =>
        row.actions.includes('apply'),
      );
      ids.asking = await start('Asking', 'worktree', asks, (row) => row.state === 'needs-decision');
      gate = gatedCommand(m);
      const slow = { coordinator: [plan(step('a'))], a: [shell(gate.command)] };
      ids.working = await start('Working', 'folder', slow, () => gate.pids().length);
      ids.schedule = scheduleActions.create({
        goal: 'Daily',
        rule: { time: '9:00', zone: 'UTC' },
      }).id;
    });
    after(async () => {
      await window.openCode.server.stop();
      await window.close();
    });

    it('survives a kill of the runner in the middle, and a window that is still open and at work', async () => {
      // A git that never returns holds the move between the worktrees and the journals.
      const bin = path.join(m.sandbox.root, 'bin');
      const held = path.join(m.sandbox.root, 'held');
      fs.mkdirSync(bin);
      const script = `#!/bin/sh\ncase "$*" in *repair*) echo $$ > '${held}'; while kill -0 $PPID; do sleep 0.05; done; exit 1;; esac\nexec '${which.sync('git')}' "$@"\n`;
      fs.writeFileSync(path.join(bin, 'git'), script, { mode: 0o700 });
      const env = { ...m.env, PATH: `${bin}${path.delimiter}${m.env.PATH}` };
      const opening = m.client({ kind: 'window', formerStorage: storage(), env }).connect();
      await until(() => fs.existsSync(held));
      process.kill(m.runners()[0], 'SIGKILL');
      await assert.rejects(opening, { code: 'runner-lost' });

      // A terminal knows no editor's storage, and its runner finishes the move all the same.
      const states = (await m.json(['list'])).map(({ title, state }) => `${title}: ${state}`);
      assert.deepEqual(states, [
        'Working: interrupted',
        'Asking: needs-decision',
        'In a worktree: ready',
        'In the folder: ready',
      ]);
      assert.equal((await m.json(['schedule', 'list']))[0].id, ids.schedule);
      assert.equal(gate.pids().some(isAlive), false);
      assert.equal(stampOf(storeFolder(storage(), m.sandbox.folder)), '');
    });

    it('leaves that window, and any later one of its release, unable to change anything', async () => {
      const later = await openReleasedWindow(m.sandbox, storage());
      for (const { project } of [window, later])
        assert.throws(
          () => project.actions.create({ goal: 'Too late' }),
          /newer Taskwright[^]*Update the extension/,
        );
      await later.close();
    });

    it('brings snapshots, conversations and unapplied work, so that the old storage can go', async () => {
      fs.renameSync(path.dirname(storage()), path.join(m.sandbox.root, 'uninstalled'));
      assert.match((await m.run(['diff', ids.done])).stdout, /^\+.*item\.price \* item\.quantity/m);
      const { project } = m.client();
      const { worktrees, coordinator } = await project.task(ids.unapplied);
      assert.ok(worktrees[0].directory.startsWith(m.root));
      assert.ok(
        git('-c', 'core.quotePath=false', 'worktree', 'list').includes(worktrees[0].directory),
      );
      assert.match(
        (await project.document(ids.unapplied, coordinator)).markdown,
        /taskwright_plan/,
      );
      await m.json(['apply', ids.unapplied]);
      assert.equal(git('status', '--porcelain'), ' M src/cart.js\n');
    });

    it('takes its unfinished tasks to Ready, in the moved worktree too', async () => {
      m.play(({ repliesThisTurn }) => (repliesThisTurn ? finish() : shell('pwd && npm test')));
      const { directory, unapplied } = await m.json(['answer', ids.asking, 'Euros', '--wait']);
      assert.deepEqual([unapplied, directory.startsWith(m.root)], [true, true]);
      assert.ok(m.model.requests.at(-1)?.results[0].includes(directory));
      assert.match(m.model.requests[0].prompts.join(), /Euros/);

      m.play(({ repliesThisTurn }) =>
        repliesThisTurn ? finish() : replan({ retire: [{ key: 'a' }] }),
      );
      await m.json(['resume', ids.working, '--wait']);
      assert.equal(gate.pids().length, 1);
    });

    it("adds a second editor's tasks and briefs to those of a runner that is running", async () => {
      const other = await openReleasedWindow(m.sandbox, storage('Cursor'));
      const { id } = other.project.actions.create({ goal: 'From another editor' });
      await other.close();
      const watcher = m.client();
      await watcher.connect();
      await m.client({ kind: 'window', formerStorage: storage('Cursor') }).connect();
      await taskOnce(watcher, id, ({ state }) => state === 'prepared');
      assert.equal((await watcher.project.list()).tasks.length, 5);

      const { briefs } = openMachine({ dist, home: m.sandbox.home, env: m.env });
      await briefs.save({ name: 'Weekly', goal: 'Mine.' });
      const stored = { format: 1, briefs: [{ name: 'Weekly', goal: 'Theirs.' }] };
      for (let times = 0; times < 2; times++) {
        fs.writeFileSync(path.join(storage('Cursor'), 'briefs.json'), JSON.stringify(stored));
        await briefs.moveIn(storage('Cursor'));
      }
      assert.deepEqual(briefs.list(), [
        { name: 'Weekly', goal: 'Mine.' },
        { name: 'Weekly (2)', goal: 'Theirs.' },
      ]);
    });
  });
}

describe('A move that is cut short at any of its writes', () => {
  const m = useMachine();
  const [former, kept] = ['former', 'kept'].map((name) => () => path.join(m.sandbox.root, name));

  before(async () => {
    const window = await openReleasedWindow(m.sandbox, former());
    const { actions, tasks } = window.project;
    m.play(
      cast({
        coordinator: [plan(step('a')), 'Waiting.', shell('npm test'), finish(checks('npm test'))],
        a: [fixCart, shell('npm test'), report(checks('npm test'))],
      }),
    );
    actions.create({ goal: 'Later.' });
    const { id } = actions.create({ goal: 'Fix it.', workIn: 'worktree' });
    await actions.start(id);
    await until(() => tasks.summary(id).actions.includes('apply') && !tasks.summary(id).live);
    await window.close();
    fs.renameSync(former(), kept());
  });

  /** Moves a fresh copy. From write number `cut` on, every write fails. Returns what arrived in the end. */
  async function move(cut: number, acrossDisks: boolean) {
    for (const folder of [former(), m.root]) fs.rmSync(folder, { recursive: true, force: true });
    fs.cpSync(kept(), former(), { recursive: true });
    const from = storeFolder(former(), m.sandbox.folder);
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
    const wasCut = await moveStore(from, m.root, gitRepairs).then(
      () => writes > cut,
      () => true,
    );
    for (const restore of restores) restore();
    assert.deepEqual(
      [await moveStore(from, m.root, gitRepairs), pendingMoves(m.root), stampOf(from)],
      [[], [], ''],
    );
    const files = fs
      .readdirSync(m.root, { recursive: true, withFileTypes: true })
      .map((entry) => [entry, path.join(entry.parentPath, entry.name)] as const)
      // A write that is cut may leave its temporary file, which nothing reads.
      .filter(([entry]) => entry.isFile() && !/\.(json|journal)\.\d+$/.test(entry.name))
      .map(([, file]) => [file, fs.readFileSync(file, 'base64')]);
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
      assert.equal(Object.keys(files).filter((file) => file.endsWith('.journal')).length, 2);
    });
  }

  it("leaves what another editor's copy of a worktree has of its own, and mixes nothing in", async () => {
    const { files } = await move(Infinity, false);
    fs.rmSync(former(), { recursive: true });
    fs.cpSync(kept(), former(), { recursive: true });
    const from = storeFolder(former(), m.sandbox.folder);
    const filesIn = (folder: string) =>
      fs
        .readdirSync(folder, { recursive: true, encoding: 'utf8' })
        .map((each) => path.join(folder, each));
    const cart = filesIn(from).find((file) => file.endsWith('src/cart.js'))!;
    fs.writeFileSync(cart, 'Edited later\n');
    fs.writeFileSync(`${cart}.new`, 'Added later\n');

    const [left] = await moveStore(from, m.root, gitRepairs);
    assert.deepEqual(
      filesIn(left)
        .filter((file) => fs.statSync(file).isFile())
        .sort(),
      [cart, `${cart}.new`],
    );
    for (const file of filesIn(m.root).filter((each) => each.includes('cart.js')))
      assert.equal(fs.readFileSync(file, 'base64'), files[file]);
  });

  it('removes no snapshot while its task has yet to arrive', async () => {
    await move(Infinity, false);
    fs.writeFileSync(path.join(m.root, 'moving.json'), JSON.stringify([former()]));
    const objects = { prune: () => assert.fail('Snapshots were removed.') };
    await assert.rejects(storageAt(m.root, objects as never).prune(), /yet to arrive/);
  });

  it('keeps both when another editor has another task of the same id', async () => {
    await move(Infinity, false);
    const from = storeFolder(former(), m.sandbox.folder);
    const [name] = fs.readdirSync(path.join(m.root, 'tasks'));
    fs.writeFileSync(path.join(from, 'tasks', name), 'Something else\n');
    const [left] = await moveStore(from, m.root, gitRepairs);
    assert.equal(fs.readFileSync(left, 'utf8'), 'Something else\n');
    assert.match(fs.readFileSync(path.join(m.root, 'tasks', name), 'utf8'), /^taskwright journal/);
  });
});
