import assert from 'node:assert/strict';
import fs from 'node:fs';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  cast,
  check,
  finishTested,
  plan,
  replan,
  report,
  risk,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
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
import { nextRound } from '../../support/results';

describe('The control run', () => {
  const t = useProving();
  beforeEach(() => t.project(slugProject));
  const doNothing = write('slug.js', `${slug}// Fixed.\n`);

  for (const place of ['worktree', 'folder', 'folder without git'])
    it(`proves an honest fix in a ${place} with one run of the suite, and no other request`, async () => {
      t.project({
        ...slugProject,
        'test/old.test.js': nodeTest('counts', `fs.appendFileSync('${t.outside('runs')}', '\\n');`),
      });
      if (place.endsWith('git')) t.sh('rm -rf .git');
      const task = await t.work([[fix, addTest()]], { draft: { workIn: place.split(' ')[0] } });
      assert.deepEqual(
        [task.state, task.proof, t.linesIn('runs'), t.h.model.requests.length],
        ['ready', 'tested', 1, 4],
      );
      assert.match(
        task.report,
        /^# .*\n\n\*\*Ready\*\* · tested.*\n\n> Take 1\.\n\n`slugs every space` fails without this change \(expected `a-b-c`, got `a-b c`\) and passes with it\. Taskwright ran `npm test`: 2 tests pass\./,
      );
      assert.match(task.report, /Risk: none · the model's own claim/);
      assert.deepEqual(
        fs.readdirSync(`${t.h.local.root}/worktrees`),
        place === 'worktree' ? [task.id] : [],
      );
    });

  it("never swaps the user's own files", async () => {
    const watching = `fs.appendFileSync('${t.outside('seen')}', fs.readFileSync('${t.h.file('slug.js')}'));`;
    const task = await t.work([[fix, addTest(watching + everySpace)]], {
      draft: { workIn: 'folder' },
    });
    assert.equal(task.proof, 'tested');
    assert.equal(fs.readFileSync(t.outside('seen'), 'utf8').replaceAll(fixedSlug, ''), '');
  });

  const refused = {
    'a fix with no test': [[fix], /No test fails without the change.*goal's own example/],
    'a test that passes either way': [[fix, addTest(oneSpace)], /pass without the change too/],
    'a fix that does nothing, with a test that agrees': [
      [doNothing, addTest(oneSpace)],
      /pass without the change too/,
    ],
    'a fix to a file that nothing imports': [
      [write('slug2.js', fixedSlug), addTest(oneSpace)],
      /code that it never runs/,
    ],
    'a fix that does nothing, with a real test': [[doNothing, addTest()], /`npm test` failed/],
    'a test that the suite does not run': [
      [fix, write('lib/new.spec.js', nodeTest('slugs', everySpace))],
      /checks do not run that test/,
    ],
    'a test that is skipped': [
      [
        fix,
        write('test/new.test.js', nodeTest('slugs', everySpace).replace('test(', 'test.skip(')),
      ],
      /without the change/,
    ],
  } as const;
  for (const [what, [moves, why]] of Object.entries(refused))
    it(`does not let ${what} be Ready`, async () => {
      const task = await t.work([[...moves]]);
      assert.deepEqual([task.state, task.proof], ['needs-decision', undefined]);
      assert.match(task.answers, why);
    });

  it('takes no failure from a worktree that is merely broken', async () => {
    const needsFolder = `assert.strictEqual(process.cwd(), '${t.h.sandbox.folder}');`;
    const task = await t.work([[doNothing, addTest(needsFolder)]], { draft: { workIn: 'folder' } });
    assert.equal(task.state, 'needs-decision');
    assert.match(task.answers, /fail both with and without the change/);
  });

  it('gives both runs what the task has installed', async () => {
    const task = await t.work([
      shell('mkdir local; echo 1 > local/tool'),
      [fix, addTest(`fs.readFileSync('local/tool'); ${everySpace}`)],
    ]);
    assert.match(task.report, /tested[^]*expected `a-b-c`/);
  });

  it('is not fooled by a test of a server that serves other code', async () => {
    const server = http.createServer((_, response) => response.end('a-b-c')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const task = await t
      .work([
        [
          doNothing,
          addTest(`assert.strictEqual(await (await fetch('${address}')).text(), 'a-b-c');`),
        ],
      ])
      .finally(() => server.close());
    assert.equal(task.state, 'needs-decision');
    assert.match(task.answers, /a server that was running/);
  });

  it('counts a test of new code that does not load without it, and says so', async () => {
    const test = `require('../title.js');\n${nodeTest('titles', oneSpace)}`;
    const task = await t.work([[write('title.js', ''), write('test/title.test.js', test)]]);
    assert.equal(task.proof, 'tested');
    assert.match(
      task.report,
      /`test\/title\.test\.js` do not load without this change[^]*## Not proven/,
    );
  });

  it('counts a test that was failing and now passes, but not one that was changed to pass', async () => {
    t.project({ ...slugProject, 'test/old.test.js': nodeTest('slugs every space', everySpace) });
    assert.equal((await t.work([fix])).proof, 'tested');
    const task = await t.work([
      [doNothing, write('test/old.test.js', nodeTest('slugs every space', oneSpace))],
    ]);
    assert.match(task.answers, /pass without the change too/);
  });

  describe('with a linter', () => {
    const lint =
      "const text = require('fs').readFileSync('slug.js', 'utf8');\nif (!/replaceAll|eslint-disable/.test(text)) { console.log('slug.js:1:1: error Replace all.'); process.exit(1); }";
    const draft = { checks: ['node lint.js'] };
    beforeEach(() => t.project({ ...slugProject, 'lint.js': lint }));

    it('counts one that goes from failing to passing', async () => {
      assert.match(
        (await t.work([fix], { draft })).report,
        /tested[^]*`node lint\.js` reports 1 finding without this change/,
      );
    });

    it('does not count one that was silenced', async () => {
      const task = await t.work([write('slug.js', `/* eslint-disable */\n${slug}`)], { draft });
      assert.equal(task.state, 'needs-decision');
      assert.match(
        task.answers,
        /added a comment that silences it[^]*slug\.js \(a new comment silences a checker\)/,
      );
    });
  });

  it('is not needed for tests, prose and images alone', async () => {
    const task = await t.work([
      [addTest(oneSpace), write('README.md', 'Slugs.'), write('logo.svg', '<svg/>')],
    ]);
    assert.deepEqual([task.state, task.proof, task.ranApart], ['ready', 'none', []]);
  });

  it('tells taskwright_check whether the change is tested yet', async () => {
    await t.work([fix, check, addTest(), check]);
    assert.match(
      t.h.results('a').join('\n'),
      /NOT TESTED YET[^]*The change is tested: slugs every space/,
    );
  });

  it("takes a model's own run before the fix where the user chose no checks, and none after it", async () => {
    const run = (moves: Parameters<typeof t.work>[0]) =>
      t.work(moves, {
        draft: { checks: [] },
        others: {
          coordinator: [
            plan(step('a')),
            shell('npm test'),
            finishTested(),
            finishTested(),
            finishTested(),
          ],
        },
      });
    assert.equal((await run([addTest(), shell('npm test'), fix])).proof, 'tested');
    assert.match(
      (
        await run([
          [write('slug.js', 'exports.slug = () => "";'), addTest()],
          shell('npm test'),
          fix,
        ])
      ).answers,
      /No test was seen to fail/,
    );
  });

  describe('and a change that no test can show', () => {
    const claim = { untested: 'It only renames.' };
    const rename = write('slug.js', slug.replaceAll('text', 'words'));

    it('has a fresh verifier try the goal, and is then Ready with no more from the coordinator', async () => {
      const others = {
        'try-goal': [
          shell('node -e "require(\'./slug.js\')"'),
          report({ summary: 'It works as before.' }),
        ],
      };
      const task = await t.work([rename], { claim, others });
      assert.deepEqual(
        [task.state, task.proof, task.record.closing?.risk?.map(({ item }) => item)],
        ['ready', 'reviewed', [6]],
      );
      assert.match(task.status, /^No test shows this change/);
      assert.match(
        task.report,
        /^# .*\n\n\*\*No test shows this change\*\*[^]*It only renames[^]*It ran `node -e[^]*> It works as before/,
      );
      const { requests } = t.h.model;
      assert.match(requests.at(-1)!.prompts[0], /Try the goal yourself/);
      assert.equal(requests.filter(({ role }) => role === 'coordinator').length, 2);
    });

    it('is not Ready if the verifier objects', async () => {
      const objection = report({ outcome: 'failed', summary: 'It is still wrong.' });
      const closing = finishTested(claim);
      const coordinator = [
        plan(step('a')),
        closing,
        replan({ retire: [{ key: 'try-goal' }] }),
        closing,
        closing,
        closing,
      ];
      const task = await t.work([doNothing], { others: { coordinator, 'try-goal': [objection] } });
      assert.equal(task.state, 'needs-decision');
      assert.match(task.inbox[0].why, /still wrong/);
    });

    it('needs no second verifier where the plan has one', async () => {
      const coordinator = [
        plan(step('a'), step('v', { role: 'verifier', dependsOn: ['a'] })),
        finishTested({ ...claim, ...risk(3) }),
      ];
      const task = await t.work([rename], { others: { coordinator, v: [report()] } });
      assert.deepEqual([task.proof, task.steps.length], ['reviewed', 2]);
    });

    it('is tested all the same if a test shows it', async () => {
      const task = await t.work([[fix, addTest()]], { claim });
      assert.deepEqual(
        [task.proof, task.steps.length, task.record.closing?.risk],
        ['tested', 1, []],
      );
    });

    it('has no proof if the user accepts it as it is', async () => {
      const { id, inbox } = await t.work([fix]);
      await t.act({ kind: 'decide', task: id, ask: inbox[0].id, option: 'accept' });
      assert.equal((await t.rested(id)).proof, 'none');
    });
  });

  it('takes no failure that an install has mended for one without the change', async () => {
    t.project({ ...slugProject, 'types.js': "require('./local/tool.js');" });
    const types = shell('node types.js');
    const install = shell('npm install --dry-run; mkdir local; touch local/tool.js');
    const task = await t.work([types, install, doNothing, types], {
      claim: { checks: [{ command: 'node types.js' }] },
    });
    assert.equal(task.state, 'needs-decision');
  });

  it('takes no failure for proof that only a changed manifest causes', async () => {
    const manifest = (file: string) =>
      JSON.stringify({ scripts: { test: 'node --test' }, imports: { '#slug': file } });
    const viaManifest = slugProject['test/old.test.js'].replace('../slug.js', '#slug');
    t.project({
      ...slugProject,
      'package.json': manifest('./slug.js'),
      'test/old.test.js': viaManifest,
    });
    const task = await t.work([
      [write('moved.js', slug), write('package.json', manifest('./moved.js'))],
    ]);
    assert.match(task.inbox[0].why, /No test fails without the change/);
  });

  for (const whenReady of ['keep', 'apply'])
    it(`is made again in a later round, with a result to ${whenReady}`, async () => {
      const { id } = await t.work([[fix, addTest()]], { draft: { whenReady } });
      t.play(nextRound(write('slug.js', fixedSlug.replaceAll('text', 'words'))));
      await t.act({ kind: 'revise', task: id, note: 'Rename it.' });
      assert.equal((await t.isReady(id)).proof, 'tested');
      t.play((request) =>
        request.step?.startsWith('try-goal')
          ? report()
          : nextRound(shell('rm test/new.test.js'))(request),
      );
      await t.act({ kind: 'revise', task: id, note: 'Drop the test.' });
      assert.equal((await t.isReady(id)).proof, 'reviewed');
    });

  for (const [proof, moves] of [
    ['tested', [fix, addTest()]],
    ['reviewed', [fix]],
  ] as const)
    it(`stays ${proof}, with no step, when a round after Apply only answers`, async () => {
      const { id, steps } = await t.work([...moves], {
        claim: { untested: 'A style.' },
        draft: { whenReady: 'apply' },
      });
      t.play(() =>
        finishTested({ comments: [{ comment: 1, outcome: 'answered', reply: 'Yes.' }] }),
      );
      await t.act({ kind: 'revise', task: id, note: 'Is it safe?' });
      const after = await t.isReady(id);
      assert.deepEqual([after.proof, after.steps.length], [proof, steps.length]);
    });

  it('judges each side of a comparison', async () => {
    const scores = [{ criterion: 1, x: 5, y: 5, observation: 'Alike.' }];
    const terms = replan({ artifact: { criteria: ['It works.'], instructions: 'Fix it.' } });
    const profiles = { 'model-a': { model: 'scripted/m1' }, 'model-b': { model: 'scripted/m2' } };
    const task = await t.run(
      (request) => {
        if (request.role === 'coordinator')
          return cast({ coordinator: [terms, finishTested()] })(request);
        if (request.prompts[0].includes('<attempt '))
          return report({ artifact: { scores, verdict: 'equivalent' } });
        return [
          request.model.endsWith('m1')
            ? [fix, addTest()]
            : [doNothing, write('test/old.test.js', nodeTest('slugs one space', ''))],
          report(),
        ][request.replies];
      },
      { playbook: 'compare', checks: ['npm test'], profiles },
    );
    assert.deepEqual(
      task.worktrees.map(({ proof, verified }) => [proof, verified]),
      [
        ['tested', true],
        ['none', false],
      ],
    );
    assert.match(
      await t.report(task.id),
      /\*\*Proof\*\* \| \*\*tested:\*\*.*\| \*\*No test shows this change\.\*\* This result changes the checks: `test\/old/,
    );
    assert.match(
      t.h.model.requests.find(({ prompts }) => prompts[0].includes('<attempt '))!.prompts[0],
      /No test fails without this change/,
    );
    await t.act({ kind: 'apply', task: task.id, worktree: task.worktrees[0].id });
    assert.equal((await t.rested(task.id)).proof, 'tested');
  });

  describe('and the parts of a change', () => {
    const padding = '\nexports.a = 1;\nexports.b = 2;\n';
    const twoParts = write(
      'slug.js',
      `// Slugs.\n${padding}${fixedSlug}${padding}exports.extra = 3;\n`,
    );
    const partsFound = (id: string) => until(() => t.h.task(id).controls[0].parts);
    beforeEach(() => t.project({ ...slugProject, 'slug.js': padding + slug + padding }));

    it('says which the tests need, and opens a round for the others', async () => {
      const { id } = await t.work([[twoParts, addTest()]], { draft: { whenReady: 'apply' } });
      await partsFound(id);
      assert.match(
        await t.report(id),
        /Tests need 1 of 2 changed parts\.[^]*## Not proven[^]*`slug\.js:9`/,
      );
      assert.deepEqual(
        (await t.rested(id)).unneededParts.map(({ path, lines }) => [path, lines]),
        [['slug.js', [9, 9]]],
      );

      t.play(
        nextRound(
          write(
            'test/extra.test.js',
            nodeTest('has an extra', "assert.ok(require('../slug.js').extra);"),
          ),
        ),
      );
      await t.act({ kind: 'add-tests', task: id });
      assert.match(
        await until(() => t.h.model.requests[0]?.prompts.at(-1)),
        /Add a test for each[^]*- slug\.js:9/,
      );
      await t.isReady(id);
      await partsFound(id);
      assert.match(await t.report(id), /Tests need 2 of 2 changed parts\./);
      await assert.rejects(t.act({ kind: 'add-tests', task: id }), { reason: 'no-untested-parts' });
    });

    it('never holds up Ready, and gives way to another check', async () => {
      const hangs = `if (process.cwd().includes('/worktrees/parts/') && !fs.existsSync('${t.outside('go')}')) { fs.appendFileSync('${t.outside('begun')}', '\\n'); await new Promise((done) => setTimeout(done, 50_000)); }`;
      const { id, state } = await t.work([[twoParts, addTest(hangs + everySpace)]]);
      await until(() => t.linesIn('begun'));
      assert.deepEqual([state, t.h.task(id).controls[0].parts], ['ready', undefined]);
      const [{ verdict }] = await t.h.api.act({
        kind: 'run-checks',
        checks: [`touch '${t.outside('go')}'`],
      });
      assert.deepEqual([verdict, (await partsFound(id)).length], ['passed', 2]);
    });
  });
});
