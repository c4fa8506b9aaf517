import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { repository } from '../../../dev/paths.mjs';
import { compareWithBaseline } from '../../../src/engine/evidence/known-failures';
import { ResultReader } from '../../../src/engine/evidence/results/reader';

const folder = path.join(repository, 'test', 'fixtures', 'trouble');
const textOf = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
const named = (kind: string) => fs.readdirSync(folder).filter((file) => file.startsWith(kind));

function runOf(text: string) {
  const [, exit, output] = /^exit (\d+)\n([^]*)$/.exec(text)!;
  const reader = new ResultReader();
  reader.write(output);
  return { exit: Number(exit), output, ...reader.end() };
}

describe('the real output of a check that already failed', () => {
  for (const file of named('stops-'))
    it(`is not excused by the same output, in ${file}`, () => {
      const run = runOf(textOf(file));
      assert.deepEqual([run.isIncomplete, compareWithBaseline(run, run).kind], [true, 'unclear']);
    });

  for (const file of named('ends-'))
    it(`is excused by the same output, and not once another test fails, in ${file}`, () => {
      const run = runOf(textOf(file));
      assert.equal(compareWithBaseline(run, run).kind, 'as-before');
      const other = runOf(textOf(file).replaceAll('rounds', 'floors'));
      assert.equal(compareWithBaseline(other, run).kind, 'worse');
    });

  for (const file of named('error-'))
    it(`is worse with an error outside the tests, in ${file}`, () => {
      const run = runOf(textOf(file));
      assert.equal(run.errors?.length, 1);
      const comparison = compareWithBaseline(run, { ...run, errors: undefined });
      assert.deepEqual(comparison, { kind: 'worse', news: run.errors });
    });

  for (const file of named('findings-'))
    it(`is worse with one more finding, and not when they move, in ${file}`, () => {
      const run = runOf(textOf(file));
      const moved = runOf(textOf(file).replace(/(?<=[:(]|^ +|\[93m)\d+(?=[:,\p{Cc}])/gmu, '4$&'));
      assert.notEqual(moved.output, run.output);
      assert.equal(compareWithBaseline(moved, run).kind, 'as-before');
      const [first, ...news] = run.findings!;
      assert.equal(news.length, 1);
      assert.deepEqual(compareWithBaseline(run, { ...run, findings: [first] }), {
        kind: 'worse',
        news,
      });
    });

  const doubtOf = (programs: string[], output: string) => {
    const run = { ...runOf(`exit 1\n${output}\n`), programs };
    return compareWithBaseline(run, run);
  };

  it('is not explained by a warning, unless a linter gave it', () => {
    const warning = 'lib/a.py:3: DeprecationWarning: It is old.';
    assert.deepEqual(doubtOf(['python'], warning), { kind: 'unclear', doubt: 'unreadable' });
    assert.deepEqual(doubtOf(['pylint'], warning), { kind: 'as-before' });
  });

  it("has no finding for a compiler's warning where the tests ran", () => {
    const warning = 'warning: unused variable: `a`\n --> src/lib.rs:1:5\n';
    assert.equal(runOf(textOf('ends-cargo.txt').replace('\n', `\n${warning}`)).findings, undefined);
    assert.equal(runOf(`exit 1\n${warning}`).findings?.length, 1);
  });

  it('shows that no test ran only for a runner whose output is read', () => {
    assert.deepEqual(doubtOf(['rspec'], 'Failed.'), { kind: 'unclear', doubt: 'unreadable' });
    assert.deepEqual(doubtOf(['jest'], 'Failed.'), { kind: 'unclear', doubt: 'tests-did-not-run' });
  });

  for (const file of named('subtests-'))
    it(`names the subtest that fails, in ${file}`, () =>
      assert.match(runOf(textOf(file)).results!.failing.at(-1)!, /test_sizes \(size=2\)$/));
});
