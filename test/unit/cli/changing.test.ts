import assert from 'node:assert/strict';
import fs from 'node:fs';
import { projectFolder } from '../../../dev/fake/folders';
import { finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright edit', () => {
  const cli = useCli();
  let id: string;
  const stored = () => cli.installation.api.task(id);
  /** An editor that replaces the file's text. */
  const editorTyping = (text: string) => ({ tty: true, env: { EDITOR: `printf '${text}' >` } });

  beforeEach(async () => {
    cli.play({ coordinator: [plan(step('a')), finish()], a: [shell('sleep 600'), report()] });
    ({ id } = await cli.json('run Fix it --notes Soon --check lint --require audit --detach'));
  });

  it('changes what is named, keeps the rest, and tells the coordinator', async () => {
    await cli.json(`edit ${id} Fix the total`);
    const { goal, title, notes, setup } = await stored();
    assert.deepEqual(
      [goal, title, notes, setup.checks, setup.requiredChecks],
      ['Fix the total', 'Fix the total', 'Soon', ['lint'], ['audit']],
    );
    await cli.until(() => cli.prompts().includes('Fix the total'));

    await cli.json(`edit ${id} --title Total --check test --check types --no-require`);
    const later = await stored();
    assert.deepEqual(
      [later.goal, later.title, later.setup.checks, later.setup.requiredChecks],
      ['Fix the total', 'Total', ['test', 'types'], []],
    );
  });

  it("opens the goal in the user's editor, and keeps a text that is refused", async () => {
    await cli.json(`edit ${id}`, 0, editorTyping('Round it'));
    assert.equal((await stored()).goal, 'Round it');

    const { status, stderr } = await cli.run(`edit ${id}`, editorTyping('x%60000sx'));
    const file = /kept in (.*goal\.md)/.exec(stderr)![1];
    assert.deepEqual([status, fs.statSync(file).size], [2, 60_002]);
    fs.rmSync(file.replace(/goal\.md$/, ''), { recursive: true });
    assert.equal((await stored()).goal, 'Round it');
  });

  it('refuses a call that names nothing, and a task that is over', async () => {
    await cli.refused(`edit ${id}`, 2, 'invalid');
    await cli.json(`stop ${id}`);
    assert.equal((await cli.refused(`edit ${id} More`, 1, 'not-allowed')).reason, 'wrong-state');
  });
});

describe('taskwright undo, redo and delete', () => {
  const cli = useCli();
  let id: string;
  const texts = () => ['code.js', 'lib.js'].map((name) => cli.world.folders.textsIn().get(name));
  let before: unknown[];

  beforeEach(async () => {
    before = texts();
    const a = [write('code.js', ''), write('lib.js', ''), report()];
    cli.play({ coordinator: [plan(step('a')), finish()], a });
    ({ id } = await cli.json('run Add code --check lint'));
  });

  it('show the files and change nothing until that is confirmed', async () => {
    const applied = texts();
    const { status, stderr } = await cli.run(`undo ${id}`);
    assertShows(stderr, 'code.js', 'lib.js', '--yes');
    await cli.refused(`undo ${id}`, 1, 'not-allowed', { answers: [false] });
    assert.deepEqual([status, texts()], [3, applied]);

    await cli.json(`undo ${id}`, 0, { answers: [true] });
    assert.deepEqual(texts(), before);
    await cli.refused(`undo ${id} --yes`, 1, 'not-allowed');
    await cli.json(`redo ${id} --yes`);
    assert.deepEqual(texts(), applied);
  });

  it('leave a file that is to be kept, and refuse a mistyped one', async () => {
    const [, other] = texts();
    await cli.refused(`undo ${id} --keep lb.js --yes`, 2, 'invalid');
    await cli.json(`undo ${id} --keep ./lib.js --yes`);
    assert.deepEqual(texts(), [before[0], other]);
  });

  it('undo the other files when the user has edited the same lines of one', async () => {
    const { folders } = cli.world;
    folders.fill(projectFolder, new Map([...folders.textsIn(), ['lib.js', 'mine']]));
    const { message } = await cli.refused(`undo ${id} --yes`, 1, 'merge-conflict');
    assertShows(message, `undo ${id} --keep lib.js`);
    await cli.json(`undo ${id} --keep lib.js --yes`);
    assert.deepEqual(texts(), [before[0], 'mine']);
    assertShows((await cli.run(`delete ${id}`)).stderr, 'no longer be brought back');
  });

  it('do not guess which of two files is to be kept, and suggest a name that is clear', async () => {
    const { folders } = cli.world;
    const inside = { cwd: `${cli.folder}/sub` };
    fs.mkdirSync(inside.cwd);
    for (const folder of [cli.folder, inside.cwd]) fs.writeFileSync(`${folder}/lib.js`, 'mine');
    folders.fill(projectFolder, new Map([...folders.textsIn(), ['lib.js', 'mine']]));
    const undo = `-C ${cli.folder} undo ${id} --yes`;
    const unclear = await cli.refused(`${undo} --keep lib.js`, 2, 'invalid', inside);
    assertShows(unclear.message, `${inside.cwd}/lib.js`);
    const { message } = await cli.refused(undo, 1, 'merge-conflict', inside);
    await cli.json(`${undo} ${/--keep \S+/.exec(message)![0]}`, 0, inside);
    assert.deepEqual(texts(), [before[0], 'mine']);
  });

  it('delete a task only once confirmed, and leave its changes', async () => {
    const applied = texts();
    await cli.refused(`delete ${id}`, 3, 'needs-user');
    const { deleted, conversations } = await cli.json(`delete ${id} ${id} --with-conversations -y`);
    assert.deepEqual([deleted, conversations[0].outcome], [[id], 'removed']);
    assert.deepEqual([await cli.json('list'), texts()], [[], applied]);
  });

  it('delete none of several if one has work that is not applied', async () => {
    const kept = await cli.json('run Add more --worktree --check lint');
    const { reason } = await cli.refused(`delete ${id} ${kept.id} --yes`, 1, 'not-allowed');
    assert.deepEqual([reason, (await cli.json('list')).length], ['unapplied', 2]);
  });

  it("remove a task's worker conversations, and keep the task", async () => {
    assert.equal((await cli.json(`clean-up ${id} --yes`)).conversations[0].outcome, 'removed');
    await cli.refused(`clean-up ${id} --yes`, 1, 'not-allowed');
    assert.equal((await cli.json(`show ${id}`)).state, 'ready');
  });
});
