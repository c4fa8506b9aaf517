import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  cast,
  decision,
  finish,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { until } from '../../../dev/wait';
import { invalidField, notAllowed } from '../../support/refusals';
import { edit, nextRound, oneStep, quickCheck, useResults } from '../../support/results';

const remark = edit('src/cart.js', '/** What the customer pays', '/** What is owed');

describe('Asking for changes', () => {
  const t = useResults();

  it('sends each comment with its code to the same coordinator, and keeps what became of it', async () => {
    const task = await t.ready(oneStep(fixCart, write('NOTES.md', 'Fixed.\n')));
    const before = await t.h.api.task(task);
    assert.deepEqual(
      [before.size, before.can.includes('mark-reviewed')],
      [{ files: 2, added: 2, removed: 1 }, true],
    );
    await t.act({
      kind: 'comment',
      task,
      comment: { path: 'src/cart.js', lines: [15, 16], text: 'Say what is owed.' },
    });
    await t.h.reopen();

    t.play(nextRound(remark));
    await t.act({ kind: 'revise', task, note: '' });
    const after = await t.isReady(task);
    assert.deepEqual(
      [after.coordinator, after.directory, after.comments],
      [before.coordinator, before.directory, []],
    );
    const told =
      /On src\/cart.js, lines 15 to 16:\n<code>\nexport function total.*\n.*item.quantity.*\n<\/code>\nSay what is owed/;
    for (const role of ['coordinator', 'worker'])
      assert.match(t.h.model.requests.find((each) => each.role === role)!.prompts.at(-1)!, told);
    assert.match(
      await t.report(task),
      /Round 2: your review[^]*src\/cart.js:15-16[^]*Say what is owed[^]*\*\*Done\*\*.*It is changed/,
    );
    assert.deepEqual(await t.paths(task), ['NOTES.md', 'src/cart.js']);
    const since = atob((await t.h.api.patch(task, { sinceReview: true })).base64);
    assert.deepEqual(since.match(/^[-+][^-+].{10}/gm), ['-/** What th', '+/** What is']);
  });

  it("lists a change to the checks before the task's other files", async () => {
    const loosened = edit('package.json', 'node --test', 'node --test --test-only');
    const id = await t.h.start(oneStep(write('NOTES.md', 'Notes.'), fixCart, loosened), {
      checks: ['npm test'],
      workIn: 'worktree',
    });
    await t.rested(id);
    assert.deepEqual(await t.paths(id), ['package.json', 'NOTES.md', 'src/cart.js']);
    await t.act({ kind: 'stop', task: id });
  });

  it('goes on after Apply in a fresh copy of the folder, and can then be undone as a whole', async () => {
    const task = await t.ready(oneStep(fixCart), { checks: ['npm test'] });
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal((await t.rested(task)).can.includes('mark-reviewed'), false);
    t.sh('echo mine > mine.md');

    t.play(nextRound(remark));
    await t.act({ kind: 'revise', task, note: 'Say what is owed.' });
    const { size, directory } = await t.isReady(task);
    assert.deepEqual(
      [size, t.sh('cat mine.md', directory)],
      [{ files: 1, added: 2, removed: 2 }, 'mine\n'],
    );
    assert.doesNotMatch(t.read('src/cart.js'), /owed/);
    await t.act({ kind: 'commit', task, name: 'owed', message: 'Count' });
    t.sh('git remote add origin .');
    for (const text of [await t.report(task), (await t.h.api.previewPullRequest(task)).body])
      assert.match(text, /4 passed, 1 failed → 5 passed/);
    await t.act({ kind: 'apply', task, worktree: task });
    assert.match(t.read('src/cart.js'), /owed[^]*item.quantity, 0/);
    await t.act({ kind: 'undo', task });
    assert.equal(t.sh('git status --short'), '?? mine.md\n');
  });
});

describe('A later round', () => {
  const t = useResults();

  it('must earn Ready again, with a reply to every comment and a change behind "done"', async () => {
    const task = await t.ready(oneStep(fixCart), { workIn: 'folder' });
    const done = { comments: [{ comment: 1, outcome: 'done', reply: 'Yes.' }] };
    const breaking = edit('src/cart.js', '* item.quantity, 0', '- item.quantity, 0');
    const lines = [
      finish(),
      finish(done),
      plan(step('b')),
      finish(done),
      plan(step('c')),
      finish(done),
    ];
    const played = t.h.model.requests.filter(({ role }) => role === 'coordinator').length;
    t.play(
      cast({
        coordinator: [...Array(played).fill(''), ...lines],
        b: [breaking, report()],
        c: [edit('src/cart.js', '- item.quantity, 0', '* item.quantity, 0'), report()],
      }),
    );
    await t.act({ kind: 'revise', task, note: 'Say what is owed.' });
    await t.isReady(task);
    const refusals = t.h.results('coordinator').filter((each) => each.includes('not Ready'));
    assert.equal(refusals.length, 3, t.h.results('coordinator').join('\n'));
    assert.match(
      refusals.join(),
      /no reply to these comments: 1[^]*no file has changed since the review[^]*`node test\/cart.test.js`/,
    );
  });

  for (const [playbook, looksAgain] of [
    ['debug', 'validator'],
    ['deliver', 'qa'],
  ]) {
    it(`takes a reviser and a new ${looksAgain} in ${playbook}, and repeats nothing else`, async () => {
      const task = await t.h.start(sampleScript, {
        playbook,
        checks: ['npm test'],
        workIn: 'worktree',
      });
      const [approval] = (await t.rested(task)).inbox;
      if (approval) await t.act({ kind: 'decide', task, ask: approval.id, option: 'approve' });
      const { steps } = await t.isReady(task);
      await t.act({ kind: 'revise', task, note: 'Explain it.' });
      const added = (await t.isReady(task)).steps.slice(steps.length);
      assert.deepEqual(
        added.map(({ role, state }) => `${role} ${state}`),
        ['reviser completed', `${looksAgain} completed`],
      );
    });
  }

  it('goes to the chosen model in a comparison, and applies only one of the two', async () => {
    const profiles = { 'model-a': { model: 'scripted/m2' }, 'model-b': { model: 'scripted/m1' } };
    const task = await t.ready(sampleScript, {
      playbook: 'compare',
      checks: ['npm test'],
      profiles,
      workIn: 'folder',
    });
    const [a, b] = (await t.rested(task)).worktrees;
    assert.doesNotMatch(await t.report(task), /None\.| as X|\b[XY]\b/);
    await assert.rejects(t.act({ kind: 'revise', task, note: 'Explain it.' }), {
      reason: 'several-results',
    });
    await t.act({ kind: 'revise', task, note: 'Explain it.', worktree: b.id });
    await t.isReady(task);
    t.sh('echo mine > mine.md');
    t.play(() => 'No model is needed.');
    await t.act({ kind: 'update', task, worktree: b.id });
    assert.deepEqual(
      [(await t.isReady(task)).worktrees[1].verified, t.h.model.requests],
      [true, []],
    );

    await t.act({ kind: 'apply', task, worktree: b.id });
    assert.match(t.read('src/cart.js'), /Each line counts/);
    const { status, can } = await t.rested(task);
    assert.deepEqual(
      [status, can.includes('apply'), can.includes('discard')],
      ['Model B applied · tested', false, true],
    );
    await assert.rejects(
      t.act({ kind: 'apply', task, worktree: a.id }),
      notAllowed('other-applied'),
    );
    await t.act({ kind: 'undo', task });
    await t.act({ kind: 'apply', task, worktree: a.id });
    assert.equal(t.sh('git status --short'), '?? NOTES.md\n?? mine.md\n');
  });

  for (const order of ['alone', 'after the earlier task'] as const) {
    it(`starts a follow-up from unapplied work, which applies ${order}`, async () => {
      const earlier = await t.ready(oneStep(fixCart));
      const { directory } = await t.rested(earlier);
      t.play(
        oneStep(edit('src/cart.js', 'item.price * item.quantity', 'item.quantity * item.price')),
      );
      const draft = { goal: 'Turn it round.', checks: [quickCheck] };
      const task = await t.h.api.act({
        kind: 'create-task',
        draft,
        follows: { task: earlier, title: 'Earlier' },
      });
      await t.act({ kind: 'start', task });
      await t.isReady(task);
      assert.equal(t.sh('git status --short'), '');
      if (order !== 'alone') await t.act({ kind: 'apply', task: earlier, worktree: earlier });
      await t.act({ kind: 'apply', task, worktree: task });
      assert.match(t.read('src/cart.js'), /item.quantity \* item.price/);
      await until(() => !fs.existsSync(directory));
    });
  }

  describe('that follows unapplied work', () => {
    const apply = (task: string) => t.act({ kind: 'apply', task, worktree: task });
    async function followUp(earlier: string, command: string) {
      t.play(oneStep(shell(command)));
      const task = await t.h.api.act({
        kind: 'create-task',
        draft: { goal: 'Go on.', checks: ['true'] },
        follows: { task: earlier, title: 'Earlier' },
      });
      await t.act({ kind: 'start', task });
      await t.isReady(task);
      return task;
    }

    it('offers the earlier tasks again when it is undone, and not after a redo', async () => {
      const first = await t.ready(oneStep(shell('echo 1 > a')), { checks: ['true'] });
      const second = await followUp(first, 'echo 2 > b');
      const task = await followUp(second, 'echo 3 > c');
      const waiting = () =>
        [first, second].filter((id) => t.h.project.tasks.summary(id)?.actions.includes('apply'));
      await apply(task);
      await t.act({ kind: 'undo', task });
      assert.deepEqual([waiting(), t.sh('git status --short')], [[first, second], '']);
      await t.act({ kind: 'redo', task });
      assert.deepEqual(waiting(), []);
      await t.act({ kind: 'undo', task });
      await apply(first);
      assert.equal(t.sh('git status --short'), '?? a\n');
    });

    it('brings exactly its checked files after the earlier task, where it takes a part back', async () => {
      const earlier = await t.ready(oneStep(shell('echo 1 > a; echo 1 > b')), { checks: ['true'] });
      const task = await followUp(earlier, 'rm a; echo 2 > c');
      await apply(earlier);
      assert.equal((await t.h.api.previewApply(task, task)).folderMoved, false);
      await apply(task);
      assert.equal(t.sh('git status --short'), '?? b\n?? c\n');
      await t.act({ kind: 'undo', task });
      assert.deepEqual(
        [t.sh('git status --short'), (await t.rested(earlier)).unapplied],
        ['?? a\n?? b\n', false],
      );
    });
  });

  it('has a follow-up answer for what an unverified task broke', async () => {
    const breaking = edit('src/cart.js', 'item.quantity + quantity', 'quantity');
    const earlier = await t.h.start(
      cast({
        coordinator: [plan(step('a')), finish(decision('Which currency?'))],
        a: [fixCart, breaking, report()],
      }),
      { checks: ['npm test'], workIn: 'worktree' },
    );
    await t.rested(earlier);
    await t.act({ kind: 'stop', task: earlier });
    await t.rested(earlier);

    t.play(() => finish({ checks: [{ command: 'npm test', knownFailure: 'It failed before.' }] }));
    const draft = { goal: 'Go on.', checks: ['npm test'] };
    const task = await t.h.api.act({
      kind: 'create-task',
      draft,
      follows: { task: earlier, title: 'Earlier' },
    });
    await t.act({ kind: 'start', task });
    assert.match((await t.rested(task)).inbox[0].why, /new failure/);
    assert.deepEqual(await t.paths(task), ['src/cart.js']);
  });

  it('brings back applied work that has left the folder, and refuses where it has no worktree', async () => {
    const task = await t.ready(oneStep(fixCart));
    await t.act({ kind: 'apply', task, worktree: task });
    t.sh('git checkout -q .');
    t.play(nextRound(remark));
    await t.act({ kind: 'revise', task, note: 'Say what is owed.' });
    await t.isReady(task);
    await t.act({ kind: 'apply', task, worktree: task });
    assert.match(t.read('src/cart.js'), /owed[^]*item.quantity, 0/);

    t.sh('git checkout -q .');
    const inFolder = await t.ready(oneStep(fixCart), { workIn: 'folder' });
    t.sh('git checkout -q .');
    await assert.rejects(
      t.act({ kind: 'revise', task: inFolder, note: 'More.' }),
      notAllowed('work-left-folder'),
    );
  });

  it('keeps a round that another client asks for during Apply', async () => {
    const task = await t.ready(oneStep(fixCart));
    t.play(nextRound(remark));
    await Promise.all([
      t.act({ kind: 'apply', task, worktree: task }),
      t.act({ kind: 'revise', task, note: 'Say what is owed.' }),
    ]);
    await t.isReady(task);
    await t.act({ kind: 'apply', task, worktree: task });
    assert.match(t.read('src/cart.js'), /owed[^]*item.quantity, 0/);
  });

  it('starts from HEAD or any revision, and refuses one that is not there', async () => {
    t.sh(
      'git checkout -qb other; echo 1 > other.md; git add .; git commit -qm Other; git checkout -q main; echo mine > mine.md',
    );
    const filesFrom = async (startFrom: string) => {
      const task = await t.ready(oneStep(fixCart), { startFrom, workIn: undefined });
      assert.deepEqual(await t.paths(task), ['src/cart.js']);
      return t.sh('ls *.md', (await t.rested(task)).directory);
    };
    assert.deepEqual(
      [await filesFrom('HEAD'), await filesFrom('other')],
      ['README.md\n', 'README.md\nother.md\n'],
    );
    const create = (draft: object) =>
      t.h.api.act({ kind: 'create-task', draft: { goal: 'Go.', ...draft } });
    await assert.rejects(
      create({ startFrom: 'nowhere' }),
      invalidField('startFrom', undefined, 'nowhere'),
    );
    await assert.rejects(
      create({ startFrom: 'other', workIn: 'folder' }),
      invalidField('startFrom'),
    );
  });

  it("has Deliver undo a change before it asks, and takes the user's words to the coordinator", async () => {
    const sed = (from: string, to: string) => ({
      tool: 'bash',
      args: { command: `sed -i s/${from}/${to}/ src/cart.js`, description: 'Edit' },
    });
    const early = [sed('customer', 'buyer'), undefined, sed('buyer', 'customer')];
    const task = await t.h.start((request) => early[request.replies] ?? sampleScript(request), {
      playbook: 'deliver',
    });
    const [first] = (await t.rested(task)).inbox;
    assert.match(t.h.results('coordinator').join(), /Nothing may be built.*src\/cart.js/);
    assert.equal(t.sh('git status --short'), '');

    await t.act({
      kind: 'decide',
      task,
      ask: first.id,
      option: 'decline',
      note: 'Round to cents.',
    });
    const [second] = (await t.rested(task)).inbox;
    assert.match(second.why, /You asked: Round to cents/);
    assert.doesNotMatch(t.h.model.requests.at(-1)!.prompts.at(-1)!, /no plan yet/);
  });
});
