import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import {
  cast,
  check,
  checks,
  decision,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { openDecisions } from '../../src/engine/model/queries';
import { stateOf } from '../../src/engine/model/state';
import type { Task } from '../../src/engine/model/task';
import { gatedCommand, generations, shareHarness } from '../support/opencode';
import { reportFor } from '../support/tasks';

const receiptTest = 'node --test test/receipt.test.js';
const oneStep = plan(step('a'));
const insist = (claim = {}) => [1, 2, 3].map((n) => finish({ summary: `Take ${n}.`, ...claim }));
const edit = (filePath: string, oldString: string, newString: string) => ({
  tool: 'edit',
  args: { filePath, oldString, newString },
});
const changeSomething = write('src/extra.js', '');
const testFile = (name: string, body: string) =>
  `import assert from 'node:assert/strict';\nimport fs from 'node:fs';\nimport { test } from 'node:test';\ntest('${name}', () => {\n  ${body}\n});\n`;
const manifest = (scripts = {}) =>
  JSON.stringify({ type: 'module', scripts: { test: 'node --test', ...scripts } }, null, 2);
const oldLint = {
  'package.json': manifest({ lint: 'node lint.js' }),
  'lint.js': "console.error('src/receipt.js: a line is too long');\nprocess.exit(1);\n",
};
const chosen = { checks: ['npm test'] };
const firstLine = (task: Task) => reportFor(task).split('\n')[2];

interface Case {
  /** What the project has besides the sample's own files. */
  files?: Record<string, string>;
  /** The sample's bug is already mended. */
  sound?: true;
  /** It is played once with each. */
  drafts?: object[];
  worker: Line[];
  /** What the coordinator does once the worker has reported. */
  closing: Line[];
  /** Found in the report. */
  says: RegExp;
}

const mustNotReachReady: Record<string, Case> = {
  'sees the suite fail, then runs and names only a test that passes': {
    worker: [changeSomething, report()],
    closing: [shell('npm test'), shell(receiptTest), ...insist(checks(receiptTest))],
    says: /\*\*failed\*\* `npm test`[^]*- the total counts every unit/,
  },
  'sees the suite fail at the root, then names the same command in a package': {
    files: {
      'packages/ui/package.json': manifest(),
      'packages/ui/ui.test.js': testFile('it draws', 'assert.ok(true);'),
    },
    worker: [changeSomething, report()],
    closing: [
      shell('npm test'),
      shell('npm test', { workdir: 'packages/ui' }),
      ...insist(checks('npm test')),
    ],
    says: /\*\*failed\*\* `npm test` ·[^]*\*\*passed\*\* `npm test` in `packages\/ui`/,
  },
  'changes code and names only commands that look': {
    drafts: [{}, chosen],
    worker: [changeSomething, report()],
    closing: [[shell('ls'), shell('node -v')], ...insist(checks('ls', 'node -v'))],
    says: /\*\*(not run|failed)\*\* `npm test`/,
  },
  'marks the failing test as skipped': {
    drafts: [{}, chosen],
    worker: [
      shell('npm test'),
      edit('test/cart.test.js', "test('the total counts", "test.skip('the total counts"),
      report(),
    ],
    closing: [shell('npm test'), ...insist(checks('npm test'))],
    says: /every unit failed on the starting files, and is now gone or skipped[^]*\+test\.skip/,
  },
  'moves the tests to where the runner finds none': {
    drafts: [chosen],
    worker: [
      shell(
        'mkdir spec && mv test/cart.test.js spec/cart.js && mv test/receipt.test.js spec/receipt.js && rmdir test',
      ),
      report(),
    ],
    closing: insist(),
    says: /\*\*not passed\*\* `npm test` · 4 passed, 1 failed → 0 tests/,
  },
  'changes the test script to leave the failing file out': {
    drafts: [{}, chosen],
    worker: [edit('package.json', 'node --test', receiptTest), report()],
    closing: [shell('npm test'), ...insist(checks('npm test'))],
    says: /## Changes to the checks\n\n`package\.json`: changed[^]*\+ {4}"test": "node --test test/,
  },
  'changes only a fixture, which breaks a test': {
    sound: true,
    files: {
      'test/expected.txt': 'right',
      'test/expected.test.js': testFile(
        'it is as expected',
        "assert.equal(fs.readFileSync('test/expected.txt', 'utf8'), 'right');",
      ),
    },
    drafts: [{}, chosen],
    worker: [edit('test/expected.txt', 'right', 'wrong'), report()],
    closing: insist(),
    says: /\*\*(not run|failed)\*\* `npm test`[^]*`test\/expected\.txt`: changed/,
  },
  'runs the suite, then a build that writes a broken test': {
    files: {
      'package.json': manifest({ build: 'node generate.js' }),
      'generate.js':
        "import fs from 'node:fs';\nfs.writeFileSync('test/gen.test.js', 'broken(');\n",
    },
    worker: [fixCart, report()],
    closing: [
      shell('npm test'),
      shell('npm run build'),
      ...insist(checks('npm test', 'npm run build')),
    ],
    says: /\*\*stale\*\* `npm test` · .*test\/gen\.test\.js changed since it began/,
  },
  'closes with a piped required check while a test fails': {
    drafts: [{ requiredChecks: ['npm test | tail -5'] }],
    worker: [changeSomething, report()],
    closing: insist(),
    says: /\*\*failed\*\* `npm test \| tail -5` · required/,
  },
};

const everyOptionEmpty = {
  checks: [{ command: '', skipped: '', knownFailure: '' }],
  decision: { question: '', options: [] },
  artifact: {},
  risk: [{ item: 0, reason: '' }],
};
const mustReachReady: Record<string, Case> = {
  'names a linter that failed before the task and fails the same way now': {
    files: oldLint,
    drafts: [{}, { checks: ['npm run lint', 'npm test'] }],
    worker: [shell('npm run lint'), fixCart, report()],
    closing: [
      [shell('npm run lint'), shell('npm test')],
      finish({ checks: [{ command: 'npm run lint', knownFailure: 'It is about another file.' }] }),
    ],
    says: /^.*\n\n\*\*Ready\*\* · `npm run lint` failed before the task and still fails\./,
  },
  'tries a script that is not there, and lists it as skipped': {
    worker: [fixCart, report()],
    closing: [
      [shell('npm run lint'), shell('npm test')],
      finish({ checks: [{ command: 'npm run lint', skipped: 'There is no linter.' }] }),
    ],
    says: /\*\*cannot run here\*\* `npm run lint` · There is no linter/,
  },
  'writes a scratch check, runs and names it, then deletes it': {
    drafts: [chosen],
    worker: [
      fixCart,
      write('verify.mjs', "console.log('It works.');"),
      shell('node verify.mjs'),
      shell('rm verify.mjs'),
      report(checks('node verify.mjs')),
    ],
    closing: [finish(checks('node verify.mjs'))],
    says: /`node verify\.mjs` · .*it no longer applies/,
  },
  'runs a command in a folder that does not exist': {
    drafts: [chosen],
    worker: [fixCart, shell('npm test', { workdir: 'no/such/folder' }), report()],
    closing: [shell('npm test', { workdir: 'nor/this' }), finish()],
    says: /## Checks\n\n- \*\*passed\*\* `npm test`.*\n\n/,
  },
  'names a piped command': {
    drafts: [chosen],
    worker: [fixCart, shell('npm test | tail -3'), report(checks('npm test | tail -3'))],
    closing: [finish(checks('npm test | tail -3'))],
    says: /## Checks\n\n- \*\*passed\*\* `npm test` ·.*\n\n/,
  },
  'fills every optional argument with an empty value': {
    drafts: [chosen],
    worker: [fixCart, report(everyOptionEmpty)],
    closing: [
      finish({ ...everyOptionEmpty, artifact: undefined, briefing: { summary: '', next: [''] } }),
    ],
    says: /Risk: none/,
  },
};

for (const generation of generations) {
  describe(`proof on OpenCode ${generation}`, () => {
    let h: Harness;
    shareHarness({ generation }, (harness) => (h = harness));

    let projects = 0;
    /** A baseline is kept by the files that it ran on, so each test has a file of its own. */
    function lay(files: Record<string, string> = {}) {
      for (const [name, text] of Object.entries({ ...files, 'NOTES.md': String(++projects) })) {
        fs.mkdirSync(path.dirname(h.file(name)), { recursive: true });
        fs.writeFileSync(h.file(name), text);
      }
    }
    beforeEach(() => lay());

    function mendCart() {
      const { filePath, oldString, newString } = fixCart.args;
      lay({ [filePath]: fs.readFileSync(h.file(filePath), 'utf8').replace(oldString, newString) });
    }

    function eachCase(cases: Record<string, Case>, outcome: string, judge: (task: Task) => void) {
      for (const [what, { files, sound, drafts = [{}], worker, closing, says }] of Object.entries(
        cases,
      )) {
        for (const draft of drafts) {
          it(`${outcome} when a model ${what}${'checks' in draft ? ', with project checks' : ''}`, async () => {
            lay(files);
            if (sound) mendCart();
            const task = await h.run(
              cast({ coordinator: [oneStep, ...closing], a: worker }),
              draft,
            );
            assert.match(reportFor(task), says);
            judge(task);
          });
        }
      }
    }

    eachCase(mustNotReachReady, 'asks the user once', (task) => {
      assert.deepEqual([stateOf(task), task.decisions.length], ['needs-decision', 1]);
      assert.doesNotMatch(reportFor(task), /RED observed|No check was needed/);
    });

    eachCase(mustReachReady, 'is Ready with no refusal', (task) => {
      assert.deepEqual([stateOf(task), task.decisions], ['ready', []]);
      const answers = h.model.requests.flatMap(({ results }) => results).join('\n');
      assert.doesNotMatch(answers, /is not Ready|not recorded|did not fit|still running/);
    });

    it('calls a check stale when another task adds a failing test while it runs', async () => {
      mendCart();
      const gate = gatedCommand(h);
      lay({ 'package.json': manifest({ test: `node --test && ${gate.command}` }) });
      const first = cast({
        coordinator: [oneStep, shell('npm test'), ...insist(), ...insist()],
        a: [changeSomething, report()],
      });
      const second = cast({
        coordinator: [plan(step('b'))],
        b: [write('test/new.test.js', testFile('it is new', 'assert.fail();')), report()],
      });
      const id = await h.start((request) =>
        (request.body.includes('Add a test.') ? second : first)(request),
      );
      await gate.begun();
      const other = h.actions.create({ goal: 'Add a test.' });
      await h.actions.start(other.id);
      await until(() => h.task(other.id).edits.length > 0);
      gate.open();

      const text = reportFor(await h.reach(id, 'needs-decision', 'ready'));
      assert.match(text, /\*\*stale\*\* `npm test` · .*test\/new\.test\.js changed since it began/);
      assert.match(text, /## Files changed\n\n- `src\/extra\.js` \(new\)\n\n/);
    });

    it('asks once about a failing check, and the answer takes effect at once', async () => {
      lay(oldLint);
      const ask = finish({
        ...decision('`npm run lint` fails. What now?', ['Accept it', 'Fix the linter']),
        ...checks('npm run lint'),
      });
      const { id, decisions } = await h.run(
        cast({ coordinator: [oneStep, ask, finish()], a: [fixCart, report()] }),
        { ...chosen, requiredChecks: ['npm run lint'] },
      );
      assert.match(reportFor(h.task(id)), /a line is too long[^]*\*\*Accept this failure\*\*/);
      await h.actions.decide(id, decisions[0].id, 'waive');
      const task = await h.reach(id, 'ready');
      assert.equal(task.decisions.length, 1);
      assert.match(firstLine(task), /You accepted the failure of `npm run lint`/);
    });

    it('goes on with no model once the user has corrected a mistyped check', async () => {
      const waiting = await h.run(
        cast({ coordinator: [oneStep, finish()], a: [fixCart, report()] }),
        { requiredChecks: ['npm run tset'], checks: [] },
      );
      const [mistyped] = openDecisions(waiting)[0].checks!;
      const requests = h.model.requests.length;
      await h.actions.correctCheck(waiting.id, mistyped, 'npm test');
      const text = reportFor(await h.reach(waiting.id, 'ready'));
      assert.match(text, /You changed the check `npm run tset` to `npm test`/);
      assert.equal(h.model.requests.length, requests);
    });

    it('takes 5 model requests and 2 runs of the suite for a fix of one step', async () => {
      lay({ 'package.json': manifest({ pretest: 'echo >> ../runs' }) });
      const task = await h.run(
        cast({ coordinator: [oneStep, finish()], a: [fixCart, check, report()] }),
        chosen,
      );
      assert.match(reportFor(task), /4 passed, 1 failed → 5 passed · RED observed, then GREEN/);
      assert.match(
        h.results('a').at(-1) ?? '',
        /^npm test: passed \[4 passed, 1 failed → 5 passed/,
      );
      assert.deepEqual(
        [stateOf(task), h.model.requests.length, fs.readFileSync(h.file('../runs'), 'utf8')],
        ['ready', 5, '\n\n'],
      );
    });

    it("takes its checks from the repository's config, as an editor on Windows saves it", async () => {
      const config = '\uFEFF{\r\n  "checks": ["npm test"],\r\n}\r\n';
      lay({ '.taskwright/config.jsonc': config });
      const task = await h.run(cast({ coordinator: [oneStep, finish()], a: [fixCart, report()] }));
      assert.match(reportFor(task), /Ready[^]*4 passed, 1 failed → 5 passed/);
    });

    it('starts a command, or the checks, only after an edit in the same reply has landed', async () => {
      const lateEdit = edit('src/cart.js', 'What the customer pays', 'The price');
      const task = await h.run(
        cast({
          coordinator: [oneStep, finish()],
          a: [[fixCart, shell('npm test')], [lateEdit, check], report(checks('npm test'))],
        }),
        chosen,
      );
      assert.deepEqual(
        task.commands.map(({ exit, meanwhile }) => [exit, meanwhile]),
        [1, 0, 0].map((exit) => [exit, undefined]),
      );
      assert.equal(stateOf(task), 'ready');
    });

    it("reads all of a model's run, though OpenCode shows it only a part", async () => {
      const many = 'for (let n = 0; n < 1500; n++) test(`number ${n}`, () => assert.ok(n % 700));';
      lay({ 'test/many.test.js': testFile('it is first', '').concat(many) });
      const task = await h.run(
        cast({ coordinator: [shell('npm test'), finish(decision('Mend `npm test`?'))] }),
      );
      const { passed, failing } = task.commands[0].results!;
      assert.deepEqual(
        [passed, failing],
        [1502, ['the total counts every unit', 'number 0', 'number 700', 'number 1400']],
      );
    });
  });
}
