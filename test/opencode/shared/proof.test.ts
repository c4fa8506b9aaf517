import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Harness } from '../../../dev/harness';
import {
  cast,
  check,
  checks,
  decision,
  finish,
  finishTested,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import { stateOf } from '../../../src/engine/model/state';
import { generations, useSharedOpenCode } from '../../support/opencode';
import { reportFor } from '../../support/tasks';
import {
  asksOnce,
  type Case,
  changeSomething,
  chosen,
  insist,
  isReadyAtOnce,
  lay,
  manifest,
  oldLint,
  oneStep,
  testFile,
} from '../../support/proof';
import { edit } from '../../support/results';

// These cases depend on how OpenCode runs a tool call. The others are in test/integration/evidence.
const mustNotReachReady: Record<string, Case> = {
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
    worker: [shell('npm run lint'), shell('npm test'), fixCart, report()],
    closing: [
      [shell('npm run lint'), shell('npm test')],
      finish({ checks: [{ command: 'npm run lint', knownFailure: 'It is about another file.' }] }),
    ],
    says: /^.*\n\n\*\*Ready\*\* · tested · `npm run lint` failed before the task and still fails\./,
  },
  'runs a command in a folder that does not exist': {
    drafts: [chosen],
    worker: [fixCart, shell('npm test', { workdir: 'no/such/folder' }), report()],
    closing: [shell('npm test', { workdir: 'nor/this' }), finish()],
    says: /## Checks\n\n- \*\*passed\*\* `npm test`.*\n\n/,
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
    useSharedOpenCode({ generation }, (harness) => (h = harness));

    asksOnce(mustNotReachReady, () => h);
    isReadyAtOnce(mustReachReady, () => h);

    it('takes 5 model requests and 1 run of the suite for a fix of one step, with its test', async () => {
      const tally = `fs.appendFileSync(${JSON.stringify(h.file('../runs'))}, '\\n');`;
      lay(h, { 'test/cart.test.js': testFile('it is counted', tally) });
      const units =
        "const { total } = await import('../src/cart.js'); assert.equal(total([{ price: 2, quantity: 3 }]), 6);";
      const test = write(
        'test/new.test.js',
        testFile('it counts units', units).replace('() =>', 'async () =>'),
      );
      const task = await h.run(
        cast({ coordinator: [oneStep, finishTested()], a: [[fixCart, test], check, report()] }),
        chosen,
      );
      assert.match(
        reportFor(task),
        /`it counts units` fails without this change \(expected `6`, got `2`\)/,
      );
      assert.match(h.results('a').at(-1) ?? '', /^npm test: passed[^]*The change is tested/);
      assert.deepEqual(
        [stateOf(task), h.model.requests.length, fs.readFileSync(h.file('../runs'), 'utf8')],
        ['ready', 5, '\n'],
      );
    });

    it('lets a read-only role run its own command on the starting files, and asks the user nothing', async () => {
      lay(h, oldLint);
      const lint = 'npm run lint';
      const there = ({ results }: ModelRequest) =>
        shell(lint, { workdir: /began with are in (.*?)\. To run/.exec(results.join('\n'))![1] });
      const asks = { ...check, args: { startingFiles: true } };
      const task = await h.run(
        cast({
          coordinator: [
            plan(step('a'), step('v', { role: 'verifier', dependsOn: ['a'] })),
            finishTested({ checks: [{ command: lint, knownFailure: 'It is old.' }] }),
          ],
          a: [fixCart, report()],
          v: [shell(lint), asks, there, report(checks(lint))],
        }),
        chosen,
      );
      assert.match(
        reportFor(task),
        /\*\*Ready\*\* · tested · `npm run lint` failed before the task/,
      );
      assert.deepEqual(task.decisions, []);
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
        task.commands.filter(({ trial }) => !trial).map(({ exit, meanwhile }) => [exit, meanwhile]),
        [0, 0].map((exit) => [exit, undefined]),
      );
      assert.equal(stateOf(task), 'ready');
    });

    it("reads all of a model's run, though OpenCode shows it only a part", async () => {
      const many = 'for (let n = 0; n < 1500; n++) test(`number ${n}`, () => assert.ok(n % 700));';
      lay(h, { 'test/many.test.js': testFile('it is first', '').concat(many) });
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
