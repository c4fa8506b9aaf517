import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type Harness, startHarness } from '../../../../dev/harness';
import { formatVersion } from '../../../../src/engine/model/events';

describe('Opening a store on a real disk', () => {
  let harness: Harness;
  let first: string;
  let second: string;

  beforeEach(async () => {
    harness = await startHarness();
    [first, second] = ['First', 'Second'].map((goal) => harness.actions.create({ goal }).id);
  });
  afterEach(() => harness.dispose());

  const journal = (id: string) => path.join(harness.local.root, 'tasks', `${id}.journal`);
  const titles = ({ project } = harness.local) =>
    project.tasks
      .summaries()
      .map(({ title }) => title)
      .sort();
  const rename = (id: string, goal: string) =>
    harness.actions.edit(id, { goal }, harness.task(id).revision);
  const rewrite = (id: string, from: string, to: string) =>
    fs.writeFileSync(journal(id), fs.readFileSync(journal(id), 'utf8').replace(from, to));

  const checkpoint = () => JSON.parse(fs.readFileSync(harness.checkpointFile, 'utf8'));
  const setCheckpoint = (value: unknown) =>
    value === undefined
      ? fs.rmSync(harness.checkpointFile)
      : fs.writeFileSync(harness.checkpointFile, JSON.stringify(value));

  async function reopen(meanwhile = () => {}) {
    await harness.local.close();
    meanwhile();
    await harness.open();
  }

  for (const [name, value] of [
    ['empty', undefined],
    ['not a checkpoint', 'junk'],
    ['damaged', { format: 1, summaries: 1, ledgers: { tasks: 7 } }],
  ]) {
    it(`rebuilds from the journals when the checkpoint is ${name as string}`, async () => {
      await reopen(() => setCheckpoint(value));
      assert.deepEqual(titles(), ['First', 'Second']);
    });
  }

  it('catches up with edits, deletions and new tasks when the checkpoint is behind', async () => {
    await reopen();
    const old = checkpoint();
    await rename(first, 'Renamed');
    await harness.actions.cleaner.delete(second, false);
    harness.actions.create({ goal: 'Third' });
    await reopen(() => setCheckpoint(old));
    assert.deepEqual(titles(), ['Renamed', 'Third']);
  });

  it('does not take an older row at its word on whether blockers were accepted', async () => {
    await reopen(() => {
      const stored = checkpoint();
      const [, row] = stored.ledgers.tasks[first];
      Object.assign(row, { state: 'ready', remark: { text: 'Accepted', warning: true } });
      setCheckpoint({ ...stored, summaries: 1 });
    });
    assert.equal(harness.project.tasks.summary(first)?.state, 'prepared');
  });

  it('drops a torn tail, and writes on from the last whole record', async () => {
    await rename(first, 'Torn');
    await reopen(() => fs.truncateSync(journal(first), fs.statSync(journal(first)).size - 9));
    assert.deepEqual(titles(), ['First', 'Second']);
    await rename(first, 'Whole');
    await reopen(() => setCheckpoint(undefined));
    assert.deepEqual(titles(), ['Second', 'Whole']);
  });

  for (const [how, damage] of [
    ['changes its size', 'Fi'],
    ['keeps its size', 'Fxrst'],
  ]) {
    it(`marks one task unreadable, and keeps its file, after damage that ${how}`, async () => {
      await reopen(() => rewrite(first, 'First', damage));
      const damaged = fs.readFileSync(journal(first));
      assert.throws(() => harness.task(first), { code: 'unreadable', message: /Line 2/ });
      assert.throws(() => harness.actions.create({ goal: 'Again' }, { id: first }), {
        code: 'unreadable',
      });
      assert.deepEqual(
        [titles(), [...harness.project.tasks.unreadable.keys()]],
        [['Second'], [first]],
      );
      assert.deepEqual(fs.readFileSync(journal(first)), damaged);
    });
  }

  it('reports a write that fails, and keeps nothing of it', async () => {
    fs.renameSync(journal(first), `${journal(first)}.away`);
    await assert.rejects(rename(first, 'Lost'), { name: 'WriteFailed' });
    fs.renameSync(`${journal(first)}.away`, journal(first));
    assert.equal(harness.task(first).title, 'First');
    await reopen();
    assert.deepEqual(titles(), ['First', 'Second']);
  });

  const newer = {
    journal: () => rewrite(second, `journal ${formatVersion}`, 'journal 20'),
    checkpoint: () => setCheckpoint({ format: 20 }),
  };
  for (const [part, upgrade] of Object.entries(newer)) {
    it(`says that a ${part} is of a newer format, and leaves everything untouched`, async () => {
      const stored = () => [
        checkpoint(),
        ...[first, second].map((id) => fs.readFileSync(journal(id))),
      ];
      await reopen(upgrade);
      const before = stored();
      const refusal = { code: 'newer-format' };
      assert.throws(() => harness.actions.create({ goal: 'Third' }), refusal);
      await assert.rejects(harness.actions.cleaner.delete(first, false), refusal);
      await reopen();
      assert.deepEqual(stored(), before);
    });
  }
});
