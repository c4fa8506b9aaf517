import assert from 'node:assert/strict';
import fs from 'node:fs';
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
import { gatedCommand } from '../../support/opencode';
import { useResults } from '../../support/results';

describe("A task in the user's folder", () => {
  const t = useResults();
  const start = (...moves: Line[]) =>
    t.h.start(
      cast({ coordinator: [plan(step('a')), finish(), finish()], a: [...moves, report()] }),
      { checks: ['true'] },
    );
  const run = async (...moves: Line[]) => t.rested(await start(...moves));
  const answer = async (task: string, option: string) => {
    await t.act({ kind: 'decide', task, ask: (await t.rested(task)).inbox[0].id, option });
    return t.rested(task);
  };
  /** Saves a file as an editor does. */
  const save = async (name: string, change: (text: string) => string) => {
    const file = t.h.file(name);
    await t.h.api.act({ kind: 'note-save', file, before: true });
    fs.writeFileSync(file, change(fs.existsSync(file) ? t.read(name) : ''));
    await t.h.api.act({ kind: 'note-save', file });
  };
  /** Runs a command in two parts, and has the user act between them. */
  const during = async (first: string, meanwhile: () => unknown, second: string) => {
    const gate = gatedCommand(t.h);
    const id = await start(shell(`${first}; ${gate.command}; ${second}`));
    await gate.begun();
    await meanwhile();
    gate.open();
    return t.rested(id);
  };

  for (const [what, name, wipe] of [
    ['a committed file', 'src/cart.js', 'git reset -q --hard'],
    ['a new file', 'idea.js', 'git clean -fq'],
  ])
    it(`restores ${what} that the user saved during the command that wiped it`, async () => {
      const task = await during(
        'true',
        () => save(name, (text) => `${text}// Saved meanwhile\n`),
        wipe,
      );
      assert.ok(task.inbox[0].why.includes(name));
      await answer(task.id, 'restore');
      assert.match(t.read(name), /Saved meanwhile\n$/);
    });

  for (const [when, first, second] of [
    ['before', 'echo "// Task" >> src/cart.js', 'true'],
    ['after', 'true', 'echo "// Task" >> src/cart.js'],
  ])
    it(`reviews and undoes a line that its command wrote ${when} the user saved another`, async () => {
      const original = t.read('src/cart.js');
      const { id: task } = await during(
        first,
        () => save('src/cart.js', (text) => `// Mine\n${text}`),
        second,
      );
      const patch = Buffer.from((await t.h.api.patch(task)).base64, 'base64').toString();
      assert.deepEqual(patch.match(/^[-+]\/.*/gm), ['+// Task']);
      await t.act({ kind: 'undo', task });
      assert.equal(t.read('src/cart.js'), `// Mine\n${original}`);
    });

  it('takes no saved ignored file for one that it deleted', async () => {
    t.sh('echo .env >> .git/info/exclude');
    const task = await during('true', () => save('.env', () => 'KEY=1\n'), 'true');
    assert.deepEqual([task.state, await t.paths(task.id)], ['ready', []]);
  });

  it("asks when a rewrite keeps one of the user's lines and drops two functions", async () => {
    const fixed = t.read('src/cart.js').replace('item.price,', 'item.price * item.quantity,');
    const mine =
      'export function discount(price) {\n  return price * 0.9;\n}\n\nexport function shipping(weight) {\n  return weight > 5 ? 700 : 400;\n}\n';
    fs.appendFileSync(t.h.file('src/cart.js'), `// Keep this\n${mine}`);
    const task = await run(write('src/cart.js', `${fixed}// Keep this\n`));
    assert.equal(task.state, 'needs-decision');
    await answer(task.id, 'restore');
    assert.equal(t.read('src/cart.js'), `${fixed}// Keep this\n${mine}`);
  });

  it("lists another program's file as uncertain, and Undo can keep it", async () => {
    const { id: task } = await during('echo 1 > own.js', () => t.sh('echo 1 > export.csv'), 'true');
    assert.deepEqual((await t.h.api.previewUndo(task)).uncertain, ['export.csv']);
    await t.act({ kind: 'undo', task, keep: ['export.csv'] });
    assert.equal(t.sh('git status --short'), '?? export.csv\n');
  });

  const heads = 'git symbolic-ref HEAD; git for-each-ref refs/heads/main refs/heads/old';
  for (const [what, command, told] of [
    ['switched to another branch', 'git checkout -q old', /switched from `main` to `old`/],
    [
      'switched to a new branch and committed',
      'git checkout -qb fix; git commit -qam Fix',
      /switched from `main` to `fix`/,
    ],
    ['moved its branch back', 'git reset -q --keep HEAD~', /`main` was moved/],
    ['deleted another branch', 'git branch -qD old', /`old` was deleted/],
  ] as const)
    it(`tells the user that it ${what}, and they can go back`, async () => {
      t.sh('git branch old; echo 1 > later.js; git add .; git commit -qm Later');
      const before = t.sh(heads);
      const task = await run(fixCart, shell(command));
      assert.match(task.inbox[0].why, told);
      assert.equal((await answer(task.id, 'go-back')).state, 'ready');
      assert.deepEqual([t.sh(heads), await t.paths(task.id)], [before, ['src/cart.js']]);
      assert.match(t.read('src/cart.js') + t.read('later.js'), /item\.quantity,/);
    });

  it('says in the report that it switched branch, when the user leaves that', async () => {
    const { id } = await run(fixCart, shell('git checkout -qb fix'));
    assert.equal((await answer(id, 'leave')).state, 'ready');
    assert.match(await t.report(id), /switched from `main` to `fix`/);
  });

  it('says how to take back a commit that it made, and asks nothing', async () => {
    const tip = t.sh('git rev-parse --short=7 HEAD').trim();
    const { id, state } = await run(fixCart, shell('git commit -qam Fix'));
    assert.equal(state, 'ready');
    assert.match(
      await t.report(id),
      new RegExp(`\`main\` got new commits.*git reset --soft ${tip}`),
    );
  });

  it('reports ignored files that it deleted, other than what tools make again', async () => {
    t.sh(
      'printf "data/\\ndist/\\n" >> .git/info/exclude; mkdir data dist; touch data/app.db data/keep dist/app.js',
    );
    const task = await run(fixCart, shell('rm -r data/app.db dist'));
    assert.deepEqual([task.warning, t.h.task(task.id).deletedIgnored], [true, ['data/app.db']]);
    assert.match(await t.report(task.id), /deleted files that git ignores.*`data\/app\.db`/);
  });
});
