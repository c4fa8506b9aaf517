import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  cast,
  check,
  checks,
  finishTested,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import {
  addTest,
  fix,
  fixedSlug,
  known,
  nodeTest,
  slugProject,
  useProving,
  writeAll,
} from '../../support/proving';

type Files = Record<string, string>;

/** Each project has a test that fails already, and a later one that needs `value` to stay 1. */
const value = (number: number) => ({ 'value.txt': String(number) });
const readsValue = "require('fs').readFileSync('value.txt', 'utf8')";
const javascript = (header = ''): Files => ({
  'package.json': '{}',
  // Jest runs the largest file first.
  'test/a.test.js': `${header}it('is old', () => { throw new Error('Old.'); }); // ${'.'.repeat(200)}`,
  'test/b.test.js': `${header}it('is later', () => { if (${readsValue} === '2') throw new Error('New.'); });`,
});
const nodeFiles = javascript("const { it } = require('node:test');\n");
const chain = 'node --test test/a.test.js && node --test test/b.test.js';
const pythonFiles = {
  '.gitignore': '__pycache__\n.pytest_cache\n',
  'test_a.py':
    "def test_old():\n    assert False\ndef test_later():\n    assert open('value.txt').read() != '2'\n",
};

const stoppers: [command: string, files: Files][] = [
  [chain, nodeFiles],
  ['npm test', { ...nodeFiles, 'package.json': JSON.stringify({ scripts: { test: chain } }) }],
  ['make check', { ...nodeFiles, Makefile: `check:\n\t${chain.replace(' && ', '\n\t')}\n` }],
  ['jest --bail -i', javascript()],
  ['mocha', { ...javascript(), '.mocharc.yml': 'bail: true' }],
  ['pytest -x', pythonFiles],
  ['pytest -qq', pythonFiles],
  ['pytest -rs', pythonFiles],
  ['pytest -qq -rN --tb=no', pythonFiles],
  [
    'cargo test --offline',
    {
      '.gitignore': 'target\nCargo.lock\n',
      'Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
      'src/lib.rs': '#[test]\nfn old() { panic!() }\n',
      'tests/b.rs':
        '#[test]\nfn later() { assert_ne!(std::fs::read_to_string("value.txt").unwrap(), "2") }\n',
    },
  ],
];

describe('A known failure', function () {
  this.timeout(240_000);
  const t = useProving();
  const accept = async ({ id, inbox }: { id: string; inbox: { id: string }[] }) => {
    await t.act({ kind: 'decide', task: id, ask: inbox[0].id, option: 'waive' });
    return t.rested(id);
  };
  const excusing = (command: string) => ({ claim: known(command), draft: { checks: [command] } });

  for (const [command, files] of stoppers)
    it(`hides no later test that the task breaks, and stands otherwise, with ${command}`, async () => {
      t.project({ ...files, ...value(1) });
      const broken = await t.work(writeAll(value(2)), excusing(command));
      assert.equal(broken.state, 'needs-decision');
      assert.match(broken.report, /later · \*\*new failure\*\*/);
      const harmless = await t.work(writeAll(value(3)), excusing(command));
      assert.match(
        harmless.report,
        /^\*\*Ready\*\* · `.*` failed before the task and still fails/m,
      );
    });

  describe('when one step has the checks run while another writes', () => {
    const signal = (name: string) => `touch '${t.outside(name)}'`;
    const waitFor = (name: string) => `until [ -e '${t.outside(name)}' ]; do sleep 0.05; done`;
    async function assertNewFailure(writer: Line[], checkAfter: string) {
      const hold = `${signal('begun')}; ${waitFor('written')}`;
      t.project({
        ...nodeFiles,
        ...value(1),
        'test/c.test.js': `require('child_process').execSync(${JSON.stringify(hold)});`,
      });
      const { claim, draft } = excusing('node --test');
      const closing = [1, 2, 3].map((take) => finishTested({ summary: `Take ${take}.`, ...claim }));
      const task = await t.work([write('README.md', 'Read me.'), ...writer], {
        draft,
        others: {
          coordinator: [plan(step('a'), step('v', { role: 'verifier' })), ...closing],
          v: [
            () => until(() => fs.existsSync(t.outside(checkAfter))).then(() => check),
            shell(signal('checked')),
            report(),
          ],
        },
      });
      assert.equal(task.state, 'needs-decision');
      assert.match(task.report, /later · \*\*new failure\*\*/);
    }

    it('is not found in a change that was made during the check', () =>
      assertNewFailure(
        [
          shell(`${signal('ready')}; ${waitFor('begun')}`),
          ...writeAll(value(2)),
          shell(`${signal('written')}; ${waitFor('checked')}`),
        ],
        'ready',
      ));

    it('is not found in a change by a command that has not ended', () =>
      assertNewFailure(
        [shell(`printf 2 > value.txt; ${signal('written')}; ${waitFor('checked')}`)],
        'written',
      ));
  });

  it('hides no unhandled rejection under Vitest', async () => {
    const strays = `it('strays', async () => { if (${readsValue} === '2') Promise.reject(new Error('Stray.')); await new Promise((done) => setTimeout(done, 20)); });`;
    t.project({ ...javascript(), 'test/b.test.js': strays, ...value(1) });
    assert.match(
      (await t.work(writeAll(value(2)), excusing('vitest --globals'))).report,
      /Needs your decision[^]*Unhandled Error: Stray\. · \*\*new failure/,
    );
  });

  const linters: [string, Files, Files, Files][] = [
    [
      'tsc --noEmit a.ts',
      { 'a.ts': 'const a: number = "";\n' },
      { 'a.ts': '\n\nconst a: number = "";\n' },
      { 'a.ts': 'const a: number = "";\nconst b: number = "";\n' },
    ],
    [
      'eslint --no-config-lookup --rule no-var:2 a.js',
      { 'a.js': 'var a;\n' },
      { 'a.js': '\n\nvar a;\n' },
      { 'a.js': 'var a;\nvar b;\n' },
    ],
  ];
  for (const [command, files, moved, worse] of linters)
    it(`hides no new finding of ${command.split(' ')[0]}, and stands when the old one moves`, async () => {
      t.project({ ...files, 'ok.test.js': '' });
      const how = {
        claim: { ...known(command), untested: 'A style.' },
        draft: { checks: [command, 'node --test'] },
      };
      assert.match(
        (await t.work(writeAll(worse), how)).report,
        /Needs your decision[^]*\*\*new failure\*\*/,
      );
      assert.equal((await t.work(writeAll(moved), how)).state, 'ready');
    });

  it('does not run the rest of a chain that may do harm', async () => {
    const command = `node --test && node -e "fs.writeFileSync('${t.outside('published')}', '\\n')"`;
    t.project({ ...nodeFiles, ...value(1) });
    const task = await t.work(writeAll(value(3)), excusing(command));
    assert.deepEqual([task.state, t.linesIn('published')], ['needs-decision', 0]);
    assert.match(task.inbox[0].why, /the rest of it could not be run safely/);
  });

  it("is the user's to decide where the output cannot be read, and the folder remembers the answer while that stays the same", async () => {
    t.project({
      'verify.js': `console.log('Took ' + Date.now() % 1000 + ' ms'); console.log('Bad: ' + (${readsValue} > 3)); process.exit(1);`,
      ...value(1),
    });
    const run = (number: number) => t.work(writeAll(value(number)), excusing('node verify.js'));
    const first = await run(2);
    assert.match(
      first.inbox[0].why,
      /\| On the starting files \| Now \|[^]*\| `Bad: false` \| `Bad: false` \|/,
    );
    assert.equal((await accept(first)).state, 'ready');
    const second = await run(3);
    assert.deepEqual([second.state, second.asks], ['ready', []]);
    assert.match((await run(4)).inbox[0].why, /\| \*\*`Bad: false`\*\* \| \*\*`Bad: true`\*\* \|/);
  });

  for (const workIn of ['worktree', 'folder'])
    it(`is never tests that did not load, though a build passes, in a ${workIn}`, async () => {
      t.project({ ...slugProject, 'test/old.test.js': "require('no-such-package');" });
      const task = await t.work([fix], {
        claim: { ...known(), untested: 'Tests are broken.' },
        draft: { workIn, checks: ['node --check slug.js', 'npm test'] },
      });
      assert.equal(task.state, 'needs-decision');
      assert.match(task.inbox[0].why, /The check's tests did not run[^]*no-such-package/);
    });

  it('is never one that an upgrade of a dependency has caused', async () => {
    const usesTool = nodeTest(
      'uses the tool',
      "assert.strictEqual(fs.readFileSync('local/tool', 'utf8'), '1\\n');",
    );
    t.project({ ...slugProject, 'test/tool.test.js': usesTool });
    t.sh('mkdir local; echo 1 > local/tool');
    const upgrade = [shell('echo 2 > local/tool; echo 2 > yarn.lock')];
    const claim = { ...known(), untested: 'An upgrade.' };
    assert.match((await t.work(upgrade, { claim })).report, /uses the tool · \*\*new failure/);
    t.sh('echo >> slug.js');
    assert.match(
      (await t.work(upgrade, { claim, draft: { workIn: 'folder' } })).inbox[0].why,
      /dependencies that the task has changed in your folder/,
    );
  });

  describe("where the user edits next to the task's change", () => {
    const inFolder = { claim: { ...known(), untested: 'A limit.' }, draft: { workIn: 'folder' } };
    const userAdds = (line: string, file: string) => () => {
      t.sh(`echo '${line}' >> ${file}`);
      return report();
    };

    for (const earlier of [[], [check]])
      it(`is for the user to judge, after ${earlier.length} earlier baselines`, async () => {
        const needsBoth = "assert.deepEqual(require('../limits.js'), { most: 1, least: 0 });";
        t.project({
          ...slugProject,
          'limits.js': 'exports.most = 1;\n',
          'test/limits.test.js': nodeTest('has limits', needsBoth),
        });
        const change = write('limits.js', 'exports.most = 2;\n');
        const moves = [change, ...earlier, userAdds('exports.least = 0;', 'limits.js')];
        const task = await t.work(moves, inFolder);
        assert.equal(task.state, 'needs-decision');
        assert.match(
          task.inbox[0].why,
          /Somebody else edited limits\.js next to the task's change/,
        );
      });

    it('stands if that is in prose, or if a file is only too large to compare', async () => {
      t.project({
        ...nodeFiles,
        ...value(1),
        'package.json': slugProject['package.json'],
        'CHANGELOG.md': '- One\n',
      });
      const moves = [
        write('CHANGELOG.md', '- One\n- Two\n'),
        shell('head -c 22000000 /dev/zero > data.bin'),
        userAdds('- Three', 'CHANGELOG.md'),
      ];
      assert.equal((await t.work(moves, inFolder)).state, 'ready');
    });
  });

  it('is never the check that a scheduled run was started for', async () => {
    t.project({ ...nodeFiles, ...value(1) });
    const closing = finishTested(known('node --test'));
    t.play(cast({ coordinator: [plan(step('a')), closing], a: [...writeAll(value(3)), report()] }));
    const draft = {
      goal: 'Fix the tests.',
      checks: ['node --test'],
      workIn: 'worktree',
      options: { onlyIfFailing: true, toBranch: true },
      rule: { time: '09:00', weekdays: [1], zone: 'UTC' },
    };
    const schedule = await t.h.api.act({ kind: 'create-schedule', draft });
    await t.h.api.act({ kind: 'run-now', schedule });
    const task = await t.rested(await until(() => t.h.project.tasks.summaries()[0]?.id));
    assert.deepEqual([task.state, task.branch], ['needs-decision', undefined]);
    assert.match(task.inbox[0].why, /This run was started because of that check/);
  });

  it('does not let a step that changed nothing leave a check failing, and says so where all pass', async () => {
    t.project({ ...nodeFiles, ...value(1) });
    assert.match(
      (await t.work([], excusing('node --test'))).inbox[0].why,
      /planned to write, and has changed nothing/,
    );
    t.project(slugProject);
    const { status, warning, proof, report: text } = await t.work([]);
    assert.deepEqual([status, warning, proof], ['Ready, with nothing changed', true, 'none']);
    assert.match(text, /Nothing was changed, although the task planned to write/);
  });

  describe("of a model's own command", () => {
    const types = 'node types.js';
    const there = ({ results }: ModelRequest) =>
      /began with are in (.*?)\. To run/.exec(results.join('\n'))![1];
    const runThere = (request: ModelRequest) => shell(`cd '${there(request)}' && ${types}`);
    const closing = finishTested(known(types));
    beforeEach(() =>
      t.project({
        ...slugProject,
        'types.js':
          "console.log('slug.js:1: error: Old.'); if (/any/.test(require('fs').readFileSync('slug.js', 'utf8'))) console.log('slug.js:2: error: New.'); process.exit(1);",
      }),
    );
    const closeAfter = (
      moves: Parameters<typeof t.work>[0],
      ...more: Parameters<typeof t.work>[0]
    ) =>
      t.work([...moves, addTest(), shell(types)], {
        others: { coordinator: [plan(step('a')), closing, ...more, closing, closing] },
      });

    it('is shown in a worktree with the starting files, which the refusal names', async () => {
      const task = await closeAfter([fix], runThere);
      assert.match(
        task.report,
        /^\*\*Ready\*\* · tested · `node types\.js` failed before the task/m,
      );
      assert.equal(task.record.startingFiles, undefined);
    });

    it('is refused if it is worse now, or if the model has changed those files', async () => {
      const worse = write('slug.js', `${fixedSlug}// any\n`);
      assert.match((await closeAfter([worse], runThere)).report, /error: New\. · \*\*new failure/);
      const tamper = (request: ModelRequest) => shell(`cp slug.js '${there(request)}'`);
      assert.equal((await closeAfter([worse], tamper, runThere)).state, 'needs-decision');
    });

    it('can be shown by a read-only role, which asks for those files', async () => {
      const asks = { ...check, args: { startingFiles: true } };
      const task = await t.work([[fix, addTest()]], {
        others: {
          coordinator: [
            plan(step('a'), step('v', { role: 'verifier', dependsOn: ['a'] })),
            closing,
          ],
          v: [shell(types), asks, runThere, report(checks(types))],
        },
      });
      assert.deepEqual([task.state, task.asks], ['ready', []]);
    });
  });
});
