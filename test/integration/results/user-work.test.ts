import assert from 'node:assert/strict';
import fs from 'node:fs';
import { fixCart, type Line, read, shell, write } from '../../../dev/model/moves';
import type { TaskView } from '../../../src/engine/api/views';
import { edit, oneStep, useResults } from '../../support/results';

const tidyUp = shell('git checkout -- . && git clean -fd');

describe("the user's own work", () => {
  const t = useResults();
  const { sh } = t;
  const cart = () => t.read('src/cart.js');
  const prepend = (line: string) => fs.writeFileSync(t.h.file('src/cart.js'), `${line}\n${cart()}`);
  const run = (worker: Line[], draft = {}) =>
    t.run(oneStep(...worker), { checks: ['node --check src/cart.js'], ...draft });
  const restore = ({ id, inbox }: TaskView) =>
    t.act({ kind: 'decide', task: id, ask: inbox[0].id, option: 'restore' });
  /** The files that the user is asked about. */
  const missed = ({ inbox }: TaskView) => inbox[0].why.match(/(?<=`)[^`\s]+(?=`)/g);
  beforeEach(() => {
    prepend('// Mine');
    sh('mkdir notes; echo draft > notes/idea.txt');
  });

  it('is named beforehand, missed at once, and restored beside the fix', async () => {
    const task = await run([tidyUp, fixCart]);
    const { prompts, results } = t.h.model.requests.findLast(({ step: key }) => key === 'a')!;
    assert.match(prompts[0], /uncommitted work: src\/cart\.js.*notes\/idea\.txt/);
    assert.match(
      results[0],
      /removed the user's uncommitted work in notes\/idea\.txt.*src\/cart\.js/,
    );
    assert.equal(task.inbox[0].options[0].id, 'restore');

    await restore(task);
    await t.isReady(task.id);
    assert.match(cart(), /^\/\/ Mine\n[^]*item\.price \* item\.quantity/);
    assert.equal(sh('cat notes/idea.txt'), 'draft\n');
    assert.match(await t.report(task.id), /## Files changed\n\n- `src\/cart\.js`\n\n/);
  });

  it('is brought back by Undo Task when the task is stopped instead', async () => {
    const before = cart();
    const { id } = await run([tidyUp, fixCart]);
    await t.act({ kind: 'stop', task: id });
    assert.match(await t.report(id), /Undo Task brings back: `notes\/idea\.txt`/);
    await t.act({ kind: 'undo', task: id });
    assert.deepEqual([cart(), sh('cat notes/idea.txt')], [before, 'draft\n']);
  });

  it('is restored as far as there are copies, and never over what the user has written since', async () => {
    sh('head -c 25000000 /dev/zero > large');
    const task = await run([tidyUp, fixCart]);
    assert.match(task.inbox[0].why, /`large` \(too large to have a copy/);
    sh('mkdir notes; echo newer > notes/idea.txt');
    await restore(task);
    assert.equal(sh('cat notes/idea.txt notes/idea.txt.restored-*'), 'newer\ndraft\n');
    assert.match(cart(), /^\/\/ Mine\n/);
  });

  it('is missed in a repository within the repository too', async () => {
    sh('git init -q lib; cd lib; seq 9 > a; git add a; git commit -m x; echo mine >> a');
    const task = await run([shell('git -C lib checkout -- .')]);
    assert.deepEqual(missed(task), ['lib/a']);
  });

  it('is neither made nor removed by a change to what git ignores', async () => {
    sh('printf ".env\\n*.log\\n" > .gitignore; echo secret > .env');
    const task = await run([shell('echo notes > .gitignore')]);
    const { id } = task;
    assert.deepEqual(missed(task), ['.gitignore']);
    await t.act({ kind: 'stop', task: id });
    await t.act({ kind: 'undo', task: id });
    assert.equal(sh('cat .gitignore .env notes/idea.txt'), '.env\n*.log\nsecret\ndraft\n');
  });

  for (const [how, move] of [
    [
      'a tool writes the whole file',
      () => write('src/cart.js', sh('git show HEAD:src/cart.js').replace('in cents', 'in pence')),
    ],
    [
      'one command reverts and edits',
      shell('git show HEAD:src/cart.js | sed "s/in cents/in pence/" > new; mv new src/cart.js'),
    ],
  ] as const) {
    it(`is restored beside the task's edit when ${how}`, async () => {
      fs.writeFileSync(t.h.file('src/cart.js'), `${sh('git show HEAD:src/cart.js')}// Mine\n`);
      const task = await run([read('src/cart.js'), move]);
      await restore(task);
      assert.match(cart(), /in pence[^]*\/\/ Mine\n$/);
    });
  }

  it('is restored as private as it was, in its own place or in a copy', async () => {
    sh('echo key > token; chmod 600 token notes/idea.txt');
    const task = await run([tidyUp, fixCart]);
    sh('mkdir notes; (umask 77; echo newer > notes/idea.txt)');
    await restore(task);
    assert.equal(sh('ls -l token notes/*.restored-* | cut -c-10'), '-rw-------\n'.repeat(2));
  });

  it('is missed when it was written after the start', async () => {
    const task = await run([
      shell('ls'),
      () => (sh('echo new > later.txt'), shell('rm later.txt')),
    ]);
    assert.deepEqual(missed(task), ['later.txt']);
  });

  it('keeps through Undo Task the files of which there is no copy, and names them', async () => {
    const task = await run([
      shell('head -c 25000000 /dev/zero > large; echo 1 > run.sh; chmod +x run.sh'),
    ]);
    sh('chmod -x run.sh');
    const { changes, left } = await t.h.api.previewUndo(task.id);
    assert.deepEqual([changes.map(({ path }) => path), left], [['run.sh'], ['large']]);
  });

  it('raises no question when it is only stashed for a moment, or mended', async () => {
    const task = await run([
      shell('git stash -u'),
      shell('git stash pop'),
      edit('src/cart.js', '// Mine', '// Ours'),
    ]);
    assert.deepEqual([task.state, task.asks, sh('git stash list')], ['ready', [], '']);
  });

  it('is committed in a worktree, where tidying up does it no harm', async () => {
    const { id } = await run([shell('git status --short; echo end'), tidyUp, fixCart], {
      workIn: 'worktree',
    });
    assert.match(t.h.results('a')[0], /^end/);
    await t.act({ kind: 'apply', task: id, worktree: id });
    assert.match(cart(), /^\/\/ Mine\n[^]*item\.price \* item\.quantity/);
    assert.equal(
      sh('git status --short; git log --format=%s'),
      ' M src/cart.js\n?? notes/\nAdd the shopping cart\n',
    );

    await t.act({ kind: 'undo', task: id });
    assert.match(cart(), /^\/\/ Mine\n[^]*sum \+ item\.price,/);
  });

  it('is left out of the review, kept by Undo Task, and kept by undoing that', async () => {
    const userEdits = () => (
      prepend('// Meanwhile'),
      edit('src/cart.js', 'in cents', 'in whole cents')
    );
    const task = await run([fixCart, write('src/new/a.js', 'a'), userEdits]);
    const [{ from }] = await t.h.api.changes(task.id);
    assert.match(
      atob(await t.h.api.file(from)),
      /^\/\/ Meanwhile\n[^]*in cents[^]*sum \+ item\.price,/,
    );

    prepend('// Later');
    const done = cart();
    assert.deepEqual(
      (await t.h.api.previewUndo(task.id)).changes.map(({ path }) => path),
      ['src/cart.js', 'src/new/a.js'],
    );
    assert.equal(cart(), done);
    await t.act({ kind: 'undo', task: task.id });
    assert.equal(cart(), `// Later\n// Meanwhile\n// Mine\n${sh('git show HEAD:src/cart.js')}`);
    assert.equal(fs.existsSync(t.h.file('src/new')), false);
    await t.act({ kind: 'redo', task: task.id });
    assert.deepEqual([cart(), sh('cat src/new/a.js')], [done, 'a']);
  });

  it("is never undone with the task's where both changed one line", async () => {
    const { id } = await run([fixCart, write('b.js', 'b')]);
    fs.writeFileSync(
      t.h.file('src/cart.js'),
      cart().replace('* item.quantity', '* (item.quantity ?? 1)'),
    );
    await assert.rejects(t.act({ kind: 'undo', task: id }), {
      reason: 'edited-since',
      paths: ['src/cart.js'],
    });
    assert.equal(fs.existsSync(t.h.file('b.js')), true);
  });
});
