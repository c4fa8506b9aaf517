import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { repository } from '../../../dev/paths.mjs';
import { leafOf } from '../../../src/engine/evidence/results/tally';
import { detailOf, summaryOf, summaryText, verdictOf } from '../../../src/engine/evidence/runs';
import { resultsIn } from '../../support/tasks';

const folder = path.join(repository, 'test', 'fixtures', 'runners');
const samples = fs.readdirSync(folder).flatMap((runner) =>
  fs.readdirSync(path.join(folder, runner)).map((file) => {
    const [, exit, output] = /^exit (\d+)\n([^]*)$/.exec(
      fs.readFileSync(path.join(folder, runner, file), 'utf8'),
    )!;
    return { runner, file, story: file.split('.')[0], exit: Number(exit), output };
  }),
);

/** The verdict and the counts of each story. Runners that tell less are listed below. */
const stories = {
  passing: 'passed: 3 passed',
  failing: 'failed: 1 passed, 2 failed, 1 skipped',
  skipped: 'hollow: 2 skipped',
  empty: 'hollow: 0 tests',
  broken: 'failed: 1 file not loaded',
};
const exceptions = {
  'go passing': 'passed: exit 0',
  'go skipped': 'passed: exit 0',
  'go failing': 'failed: 2 failed',
  'cargo broken': 'failed: exit 101',
  'mocha broken': 'failed: exit 1',
  'mocha empty': 'failed: exit 1',
  'tape broken': 'failed: exit 1',
  'pytest empty': 'hollow: exit 5',
  'pytest-quiet empty': 'hollow: exit 5',
  'pytest-junit empty': 'hollow: exit 5',
  'pytest-skips empty': 'hollow: exit 5',
  'pytest-silent empty': 'failed: exit 5',
  'ava empty': 'hollow: exit 1',
  'bun empty': 'hollow: exit 1',
  'uvu broken': 'failed: exit 1',
  'nextest broken': 'failed: exit 101',
  'nextest empty': 'hollow: exit 4',
  'nextest skipped': 'hollow: 2 skipped, exit 4',
  'playwright broken': 'hollow: exit 1',
  'playwright empty': 'hollow: exit 1',
  'playwright-list broken': 'hollow: exit 1',
  'playwright-list empty': 'hollow: exit 1',
};
const namesPasses =
  /^(node|tape|mocha|ava|bun|playwright-list|cargo|nextest|go-verbose|pytest-junit)/;
const plainName = (name: string) =>
  leafOf(name)
    .toLowerCase()
    .replace(/^test_?/, '');

describe("a runner's output", () => {
  for (const { runner, file, story, exit, output } of samples) {
    it(`is read for ${runner}, ${file}`, () => {
      const run = { exit, output, results: resultsIn(output) };
      assert.equal(
        `${verdictOf(run)}: ${summaryText(summaryOf(run))}`,
        exceptions[`${runner} ${story}`] ?? stories[story],
      );
      if (story === 'passing')
        assert.deepEqual(
          run.results?.passing
            ?.map(plainName)
            .filter((name) => name !== 'cart')
            .sort(),
          namesPasses.test(runner) ? ['adds', 'counts', 'rounds'] : undefined,
        );
      if (story !== 'failing') return;
      const { failing } = run.results!;
      assert.deepEqual(failing.map(plainName).sort(), ['counts', 'rounds']);
      if (!/junit|ava/.test(runner))
        assert.match(detailOf(run.results!, failing[0]) ?? '', /It is wrong|1 != 2|operator: fail/);
    });
  }

  it('reads the same in any chunks, with CRLF, and among other output', () => {
    fc.assert(
      fc.property(
        fc.constantFrom(...samples),
        fc.integer({ min: 1, max: 200 }),
        fc.boolean(),
        ({ output }, size, crlf) => {
          const text = `> cart@1.0.0 test\n${crlf ? output.replaceAll('\n', '\r\n') : output}`;
          const chunks = text.match(new RegExp(`[^]{1,${size}}`, 'g'))!;
          assert.deepEqual(resultsIn(...chunks), resultsIn(output));
        },
      ),
      { seed: 13, numRuns: 600 },
    );
  });

  it('adds up several runs in one command', () => {
    for (const { runner, output } of samples.filter(({ file }) => file === 'failing.txt')) {
      const { failed, failing } = resultsIn(output, output)!;
      assert.deepEqual([failed, failing.length], [4, 4], runner);
    }
  });

  it('gives no results for anything else', () => {
    assert.equal(
      resultsIn('src/a.js\n  1:1  error  no-unused-vars\n\n✖ 1 problem\nok\n1..5 of the list\n'),
      undefined,
    );
  });

  const lines = samples.flatMap(({ output }) => output.split('\n'));
  const anyOutput = fc
    .array(
      fc.oneof(
        { arbitrary: fc.constantFrom(...lines), weight: 6 },
        { arbitrary: fc.string({ unit: 'binary' }), weight: 1 },
        { arbitrary: fc.constantFrom(...samples).map(({ output }) => output), weight: 1 },
      ),
      { maxLength: 40, size: 'max' },
    )
    .map((parts) => parts.join('\n'));

  it('never makes a reader throw, or report a pass for a non-zero exit', () => {
    fc.assert(
      fc.property(
        anyOutput,
        fc.oneof(fc.integer({ min: 1, max: 255 }), fc.constant('timed-out' as const)),
        (output, exit) => {
          const results = resultsIn(output);
          assert.notEqual(verdictOf({ exit, output, results }), 'passed');
          for (const amount of results
            ? [results.passed ?? 0, results.failed, results.skipped]
            : [])
            assert.ok(Number.isInteger(amount) && amount >= 0);
        },
      ),
      { seed: 13, numRuns: 3000 },
    );
  });

  const floods = {
    'failing TAP tests': [
      'TAP version 13\n',
      'not ok 1 - a test with a name\n  ---\n  error: no\n  ...\n',
      '1..1\n',
    ],
    'JUnit on one line': [
      '<testsuites>',
      '<testcase name="a test with a name"><failure message="no">text</failure></testcase>',
      '</testsuites>',
    ],
    'one line of noise': ['', 'x'.repeat(100), '\nTests:       1 failed, 1 total\n'],
  };
  for (const [what, parts] of Object.entries(floods)) {
    it(`reads 200 MB of ${what} within a heap of 48 MB`, function () {
      this.timeout(240_000);
      const script = `
        const { ResultReader } = require('./src/engine/evidence/results/reader');
        const [head, unit, end] = ${JSON.stringify(parts)};
        const reader = new ResultReader();
        const chunk = Buffer.from(unit.repeat(1000));
        let units = 0;
        reader.write(head);
        for (; units * unit.length < 200 * 2 ** 20; units += 1000) reader.write(chunk.toString());
        reader.write(end);
        console.log(JSON.stringify([units, reader.end().results.failed]));`;
      const flags = ['--max-old-space-size=48', '--require', './dev/typescript.mjs', '-e', script];
      const [units, failed] = JSON.parse(
        execFileSync(process.execPath, flags, { cwd: repository }).toString(),
      );
      assert.equal(failed, what.includes('noise') ? 1 : units);
    });
  }
});
