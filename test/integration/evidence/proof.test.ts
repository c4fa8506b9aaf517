import assert from 'node:assert/strict';
import type { FakeHarness } from '../../../dev/fake-harness';
import {
  cast,
  checks,
  decision,
  finish,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { openDecisions } from '../../../src/engine/model/queries';
import type { Task } from '../../../src/engine/model/task';
import { useFakeHarness } from '../../support/fake-harness';
import { gatedCommand } from '../../support/opencode';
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
  mendCart,
  oldLint,
  oneStep,
  testFile,
} from '../../support/proof';
import { edit } from '../../support/results';

const receiptTest = 'node --test test/receipt.test.js';
const firstLine = (task: Task) => reportFor(task).split('\n')[2];

const mustNotReachReady: Record<string, Case> = {
  'sees the suite fail, then runs and names only a test that passes': {
    worker: [changeSomething, report()],
    closing: [shell('npm test'), shell(receiptTest), ...insist(checks(receiptTest))],
    says: /\*\*failed\*\* `npm test`[^]*- the total counts every unit/,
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
    says: /`test\/expected\.txt`: changed[^]*\*\*(not run|failed)\*\* `npm test`/,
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

const mustReachReady: Record<string, Case> = {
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
  'names a piped command': {
    drafts: [chosen],
    worker: [fixCart, shell('npm test | tail -3'), report(checks('npm test | tail -3'))],
    closing: [finish(checks('npm test | tail -3'))],
    says: /## Checks\n\n- \*\*passed\*\* `npm test` ·.*\n\n/,
  },
};

describe('Proof', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  asksOnce(mustNotReachReady, () => h);
  isReadyAtOnce(mustReachReady, () => h);

  it('calls a check stale when another task adds a failing test while it runs', async () => {
    mendCart(h);
    const gate = gatedCommand(h);
    lay(h, { 'package.json': manifest({ test: `node --test && ${gate.command}` }) });
    const first = cast({
      coordinator: [oneStep, shell('npm test'), ...insist(), ...insist()],
      a: [changeSomething, report()],
    });
    const second = cast({
      coordinator: [plan(step('b'))],
      b: [write('test/new.test.js', testFile('it is new', 'assert.fail();')), report()],
    });
    const id = await h.start((request) =>
      (request.prompts[0].includes('Add a test.') ? second : first)(request),
    );
    await gate.begun();
    const other = h.actions.create({ goal: 'Add a test.', workIn: 'folder' });
    await h.actions.start(other.id);
    await until(() => h.task(other.id).edits.length > 0);
    gate.open();

    const text = reportFor(await h.reach(id, 'needs-decision', 'ready'));
    assert.match(text, /\*\*stale\*\* `npm test` · .*test\/new\.test\.js changed since it began/);
    assert.match(text, /## Files changed\n\n- `src\/extra\.js` \(new\)\n\n/);
  });

  it('asks once about a failing check, and the answer takes effect at once', async () => {
    lay(h, oldLint);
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

  it("takes its checks from the repository's config, as an editor on Windows saves it", async () => {
    const config = '\uFEFF{\r\n  "checks": ["npm test"],\r\n}\r\n';
    lay(h, { '.taskwright/config.jsonc': config });
    const task = await h.run(cast({ coordinator: [oneStep, finish()], a: [fixCart, report()] }));
    assert.match(reportFor(task), /Ready[^]*4 passed, 1 failed → 5 passed/);
  });
});
