import assert from 'node:assert/strict';
import { cast, finishTested, plan, report, shell, step, write } from '../../../dev/model/moves';
import {
  addTest,
  everySpace,
  fix,
  fixedSlug,
  nodeTest,
  oneSpace,
  slug,
  slugProject,
  useProving,
} from '../../support/proving';

describe('The rules for checks', () => {
  const t = useProving();
  beforeEach(() => t.project(slugProject));
  /** Fails and passes by turns, in whichever folder it runs, as a repeated pattern of F and P says. */
  const fickle = (pattern: string) =>
    `fs.appendFileSync('${t.outside('turns')}', 'x'); assert.ok('${pattern}'[(fs.statSync('${t.outside('turns')}').size - 1) % ${pattern.length}] === 'P');`;

  it('run a check with CI=true and a closed standard input', async () => {
    const [{ verdict }] = await t.h.api.act({
      kind: 'run-checks',
      checks: ['cat && test "$CI" = true'],
    });
    assert.equal(verdict, 'passed');
  });

  it('take a baseline only when a result needs explaining', async () => {
    const baselines = async (...moves: Parameters<typeof t.work>[0]) =>
      (await t.work(moves)).ranApart.filter((run) => run.startsWith('starting'));
    assert.deepEqual(await baselines([fix, addTest()]), []);
    const skipping = write(
      'test/later.test.js',
      nodeTest('waits', '').replace('test(', 'test.skip('),
    );
    assert.deepEqual(await baselines([fix, addTest(), skipping]), ['starting: npm test']);
  });

  it('run a check again alone if it failed beside another, and hold that against nobody', async () => {
    const lock = t.outside('lock');
    const holdsLock = `fs.mkdirSync('${lock}'); await new Promise((done) => setTimeout(done, 1500)); fs.rmdirSync('${lock}');`;
    t.project({ ...slugProject, 'test/old.test.js': nodeTest('holds a lock', holdsLock) });
    t.play(
      cast({
        coordinator: [plan(step('a')), finishTested()],
        a: [write('README.md', 'Slugs.'), report()],
      }),
    );
    const draft = { goal: 'Document it.', checks: ['node --test'], workIn: 'worktree' };
    const ids = [t.h.actions.create(draft).id, t.h.actions.create(draft).id];
    await Promise.all(ids.map((id) => t.h.actions.start(id)));
    await Promise.all(ids.map(t.isReady));
    const reports = (await Promise.all(ids.map(t.report))).join();
    assert.match(
      reports,
      /holds a lock failed while another check ran beside it, and passed alone/,
    );
    assert.doesNotMatch(reports, /RED observed|flaky/);
  });

  it('take no failure beside the final run for a failure without the change', async () => {
    const lock = t.outside('lock');
    const holdsLock = `fs.mkdirSync('${lock}'); await new Promise((done) => setTimeout(done, 3000)); fs.rmdirSync('${lock}');`;
    const task = await t.work([[write('slug.js', `${slug}// Fixed.\n`), addTest(holdsLock)]]);
    assert.equal(task.state, 'needs-decision');
    assert.match(task.answers, /pass without the change too/);
  });

  describe('with a flaky test', () => {
    it('block on one that the task made flaky, name it, and use up no correction', async () => {
      const task = await t.work([write('test/new.test.js', nodeTest('is fickle', fickle('FP')))]);
      assert.deepEqual([task.state, task.record.retryCounts.corrections], ['needs-decision', []]);
      assert.match(
        task.inbox[0].why,
        /is flaky \(is fickle both failed and passed on the same files\)/,
      );
    });

    it('let one pass that is flaky on the starting files too, and name it', async () => {
      t.project({ ...slugProject, 'test/old.test.js': nodeTest('is fickle', fickle('FPP')) });
      const task = await t.work([write('README.md', 'Slugs.')]);
      assert.equal(task.state, 'ready');
      assert.match(task.report, /These tests are flaky, so they prove nothing: `is fickle`/);
    });

    for (const pattern of ['FP', 'PF'])
      it(`never take one for the test that shows the change, if it goes ${pattern}`, async () => {
        const task = await t.work([
          [write('slug.js', `${slug}// Fixed.\n`), addTest(fickle(pattern))],
        ]);
        assert.equal(task.state, 'needs-decision');
      });
  });

  describe('with changes to the checks', () => {
    const cases = (...rows: string[][]) =>
      `[\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]\n`;
    const table = nodeTest(
      'slugs each row',
      "for (const [text, wanted] of require('./fixtures/cases.json')) assert.strictEqual(slug(text), wanted);",
    );

    it('need no verifier for rows that join a fixture', async () => {
      t.project({
        ...slugProject,
        'test/old.test.js': table,
        'test/fixtures/cases.json': cases(['a b', 'a-b']),
      });
      const task = await t.work([
        [fix, write('test/fixtures/cases.json', cases(['a b', 'a-b'], ['a b c', 'a-b-c']))],
      ]);
      assert.deepEqual(
        [task.proof, task.steps.length, task.record.closing?.checkChanges],
        ['tested', 1, []],
      );
    });

    it('need one if the original tests fail on the final code', async () => {
      const golden = nodeTest(
        'prints',
        "assert.strictEqual(require('../slug.js').text, fs.readFileSync('test/expected.txt', 'utf8'));",
      );
      t.project({
        ...slugProject,
        'slug.js': "exports.text = 'a\\n';",
        'test/old.test.js': golden,
        'test/expected.txt': 'a\n',
      });
      const task = await t.work([
        [write('slug.js', "exports.text = 'a\\nbug\\n';"), write('test/expected.txt', 'a\nbug\n')],
      ]);
      assert.match(task.answers, /no verifier has examined: test\/expected\.txt/);
    });

    it('do not ask a second verifier about a change that one has examined', async () => {
      const changed = nodeTest('slugs one space', everySpace);
      const steps = [
        step('a'),
        step('v', { role: 'verifier', dependsOn: ['a'] }),
        step('b', { dependsOn: ['v'] }),
      ];
      const more = [
        write('slug.js', `${fixedSlug}// More.\n`),
        write('test/old.test.js', `${changed}test('more', () => { ${oneSpace} });\n`),
      ];
      const task = await t.work([[fix, write('test/old.test.js', changed)]], {
        others: {
          coordinator: [plan(...steps), finishTested()],
          v: [report()],
          b: [more, report()],
        },
      });
      assert.deepEqual(
        [task.state, task.steps.length, task.record.closing?.checkChanges?.length],
        ['ready', 3, 1],
      );
    });

    const manifest = JSON.stringify({
      scripts: { test: 'node --test' },
      dependencies: { left: '1' },
    });
    for (const [file, text] of [
      ['.github/workflows/ci.yml', 'jobs:'],
      ['package-lock.json', '{}'],
      ['package.json', manifest],
    ])
      it(`set risk item 5 for ${file}, whatever the model says`, async () => {
        const task = await t.work([[fix, addTest(), write(file, text)]]);
        assert.equal(task.state, 'needs-decision');
        assert.deepEqual(task.record.closing?.risk, [
          { item: 5, reason: `${file} changed`, byEngine: true },
        ]);
      });

    it('set no risk for a new version number', async () => {
      const task = await t.work([[fix, addTest()], shell('npm pkg set version=2.0.0')]);
      assert.deepEqual([task.state, task.record.closing?.risk], ['ready', []]);
    });
  });
});
