import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BriefLibrary } from '../../../../src/engine/adapters/store/briefs';
import { parseBriefs, serializeBriefs } from '../../../../src/engine/api/briefs';
import { briefOf } from '../../../../src/engine/tasks/rules/briefs';
import { PaperTask } from '../../../support/paper-task';

describe('Saved briefs', () => {
  let library: BriefLibrary;
  beforeEach(() => {
    library = new BriefLibrary(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-briefs-')));
  });
  afterEach(() => fs.rmSync(library.folder, { recursive: true }));
  const brief = (name: string, goal = 'Go.') => ({ name, goal });
  const names = () => library.list().map(({ name }) => name);

  it('hold only what was chosen in a form, so that the rest follows the defaults', () => {
    assert.deepEqual(briefOf('Fix', { goal: 'Go.', title: 'Go' }), brief('Fix'));
  });

  it("hold a task's wording and set-up, and nothing of its work", async () => {
    const paper = new PaperTask({ notes: 'Gently.', requiredChecks: ['npm test'] });
    await paper.work();
    await library.save(briefOf('Fix', { ...paper.task, ...paper.task.setup }));
    assert.deepEqual(library.list(), [
      {
        name: 'Fix',
        goal: 'Fix it.',
        notes: 'Gently.',
        playbook: 'flexible',
        workIn: 'folder',
        profiles: { coordinator: {}, worker: {}, verifier: {} },
        delegation: 'subagents',
        requiredChecks: ['npm test'],
        budget: { cost: 0, requests: 0, minutes: 0 },
      },
    ]);
  });

  it('all survive two windows that save at once', async () => {
    const other = new BriefLibrary(library.folder);
    await Promise.all([...'abcd'].map((name, at) => (at % 2 ? library : other).save(brief(name))));
    assert.deepEqual(names(), [...'abcd']);
  });

  it('are replaced only on request, and can be renamed and removed', async () => {
    await library.save(brief('One'));
    await library.save(brief('Two'));
    assert.equal(await library.save(brief(' one ', 'Other.')), false);
    await assert.rejects(library.rename('One', 'two'), { code: 'conflict' });
    await library.save(brief('One', 'Other.'), { replace: true });
    await library.rename('One', 'Three');
    await library.remove('Two');
    assert.deepEqual(library.list(), [brief('Three', 'Other.')]);
  });

  it('are imported beside their namesakes, once, and marked', async () => {
    await library.save(brief('One'));
    const incoming = [brief('One'), brief('One', 'Other.')];
    await library.import(incoming);
    assert.deepEqual(await library.import(incoming), []);
    assert.deepEqual(library.list(), [
      brief('One'),
      { ...brief('One (2)', 'Other.'), imported: true },
    ]);
  });

  it('stop at 200', async () => {
    await library.import(Array.from({ length: 200 }, (_, at) => brief(`b${at}`)));
    await assert.rejects(library.save(brief('More')), { code: 'invalid', message: /200/ });
    assert.equal(names().length, 200);
  });

  it('are not written over when unreadable, and a reset keeps a copy', async () => {
    fs.writeFileSync(path.join(library.folder, 'briefs.json'), '{"briefs": [');
    await assert.rejects(library.save(brief('One')), {
      code: 'unreadable',
      message: /briefs\.json, line 1/,
    });
    assert.equal(fs.readFileSync(await library.reset(), 'utf8'), '{"briefs": [');
    assert.deepEqual(names(), []);
  });

  it('read the same from a file with CRLF, comments and trailing commas', () => {
    const typed = '// Ours\r\n{"briefs": [\r\n{"name": "One", /* it */ "goal": "Go.",},\r\n],}';
    assert.deepEqual(parseBriefs(typed, 'f'), parseBriefs(serializeBriefs([brief('One')]), 'f'));
    assert.deepEqual(parseBriefs(typed, 'f'), [brief('One')]);
  });

  const inBrief = (field: string) => `{"briefs": [\n{"name": "A", "goal": "Go.",\n${field}}]}`;
  for (const [text, refusal] of [
    ['', /line 1: An object with a list of "briefs"/],
    ['{\n"format": 2, "briefs": []}', /line 2: format: This Taskwright reads format 1/],
    ['{"briefs": [\n{"name": "A"}]}', /line 2: goal: The goal must be text/],
    [inBrief('"notes": "open'), /line 3: unexpected end of string/],
    [inBrief('"requiredCheck": []'), /line 3: Unrecognized key: "requiredCheck"/],
    [inBrief('"playbook": "../magic"'), /line 3: playbook: It must be the id of a playbook/],
    [inBrief('"profiles": {"worker": {"model": "m1"}}'), /line 3: model: Write a model as/],
  ] as const) {
    it(`are refused with ${refusal.source}`, () =>
      assert.throws(() => parseBriefs(text, 'f'), refusal));
  }
});
