import assert from 'node:assert/strict';
import { alterationIn, mayAlterChecks } from '../../../src/engine/evidence/alterations';

const manifest = (scripts = {}, more = {}) =>
  JSON.stringify({ scripts: { test: 'npm run unit', unit: 'node run.js', ...scripts }, ...more });
const scope = { commands: ['npm test'], manifest: manifest() };
const suite = "import { a } from './a.js';\n\ntest('a', () => {\n  equal(a(), 1);\n});\n";
const added = "test('b', () => equal(b(), 2));\n";
const snapshot = 'exports[`a`] = `\n1\n`;\n';
const python = '[project]\nversion = "1"\n\n[tool.ruff]\nselect = ["E"]\n';

type Row = [what: string, file: string, before: string | undefined, after: string | undefined];

describe('a change to the checks', () => {
  const found = ([, file, before, after]: Row) =>
    mayAlterChecks(file, scope) ? alterationIn(file, before, after, scope) : undefined;
  const alters = (row: Row) => found(row) !== undefined && found(row)?.kind !== 'rows';
  const rust =
    'fn a() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { assert_eq!(a(), 1); }\n}\n';
  const coverage = (lines: number) => `test: { coverage: { thresholds: { lines: ${lines} } } }`;

  const altering: Row[] = [
    ['an expectation that is changed', 'a.test.js', suite, suite.replace('1', '2')],
    ['a test file that is deleted', 'tests/test_a.py', suite, undefined],
    [
      'a line that is only added, to leave early',
      'a.test.js',
      suite,
      suite.replace('{\n', '{\n  return;\n'),
    ],
    [
      'a new test that shuts the others out',
      'a.test.js',
      suite,
      suite + added.replace('test', 'test.only'),
    ],
    [
      'a marker that expects failure',
      'test_a.py',
      'def test_a():\n',
      '@pytest.mark.xfail\ndef test_a():\n',
    ],
    ['a new conftest.py that ignores files', 'conftest.py', undefined, 'collect_ignore = ["a"]'],
    [
      'a line that leaves early on a condition',
      'a.test.js',
      suite,
      suite.replace('{\n', '{\n  if (!slow) return;\n'),
    ],
    ['a line that ends a test script early', 'scripts/test.sh', 'jest\n', 'jest\nexit 0\n'],
    ['a fixture that loses a row', 'test/fixtures/a.js', 'a\nb\n', 'a\n'],
    ...[
      ['a.js', '// eslint-disable-next-line no-var'],
      ['a.js', '/* eslint no-var: off */'],
      ['a.ts', '// @ts-ignore'],
      ['a.js', '/* c8 ignore next */'],
      ['a.py', 'x = 1  # noqa: E501'],
      ['a.py', 'x = 1  # type: ignore[assignment]'],
      ['a.py', 'if x:  # pragma: no cover'],
      ['a.rs', '#[allow(dead_code)]'],
      ['a.go', '//nolint:errcheck'],
      ['test/a.test.ts', '// @ts-expect-error'],
    ].map(([file, line]): Row => [`a new ${line}`, file, 'a\n', `${line}\na\n`]),
    [
      'a rule that joins a suppression',
      'a.js',
      '// eslint-disable-line a',
      '// eslint-disable-line a, b',
    ],
    ['a job that leaves a workflow', '.github/workflows/ci.yml', 'lint:\ntest:\n', 'lint:\n'],
    ["GitLab's pipeline", '.gitlab-ci.yml', 'a', 'b'],
    ["a threshold in Vite's configuration", 'web/vite.config.ts', coverage(90), coverage(50)],
    [
      'a threshold in a script',
      'package.json',
      manifest({ cov: 'c8 --lines 90' }),
      manifest({ cov: 'c8 --lines 9' }),
    ],
    [
      'a threshold in a Makefile',
      'Makefile',
      'pytest --cov-fail-under=90',
      'pytest --cov-fail-under=9',
    ],
    ["Codecov's target", 'codecov.yml', 'target: 90%', 'target: 9%'],
    ['an expectation inside a source file', 'src/lib.rs', rust, rust.replace('1)', '2)')],
    [
      'a snapshot that grows',
      '__snapshots__/a.snap',
      snapshot,
      snapshot.replace('1', '1\nundefined'),
    ],
    ['a snapshot that is rewritten', 'src/__snapshots__/a.snap', 'a\n', 'b\n'],
    ['a script behind the test script', 'package.json', manifest(), manifest({ unit: 'true' })],
    ['a new script that runs before it', 'package.json', manifest(), manifest({ pretest: 'rm a' })],
    ["the runner's key in package.json", 'package.json', manifest(), manifest({}, { jest: {} })],
    ['the file that a script runs', 'run.js', 'a', 'b'],
    ["a linter's new configuration", '.eslintignore', undefined, 'src'],
    ["the compiler's configuration", 'web/tsconfig.json', '{}', '{ "strict": false }'],
    ["a linter's section", 'pyproject.toml', python, python.replace('"E"', '')],
    ["Taskwright's own folder", '.taskwright/config.jsonc', '{}', undefined],
  ];
  for (const row of altering) it(`is ${row[0]}`, () => assert.equal(alters(row), true));

  const harmless: Row[] = [
    ['a change to the source', 'src/a.js', 'a', 'b'],
    ['a line beside an old suppression', 'a.py', 'x = 1  # noqa\n', 'y = 2\nx = 3  # noqa\n'],
    ['a suppression in prose', 'README.md', 'a', 'Write eslint-disable.'],
    ['code beside its inline tests', 'src/lib.rs', rust, rust.replace('a() {}', 'a() { 1 }')],
    [
      'a row in a table of cases',
      'a.test.js',
      'cases = [\n  [1]\n]\n',
      'cases = [\n  [1],\n  [2]\n]\n',
    ],
    ['a new test file', 'test/b.test.js', undefined, added],
    [
      "a new test's snapshot",
      '__snapshots__/a.snap',
      snapshot,
      `${snapshot}\n${snapshot.replace('`a`', '`b`')}`,
    ],
    ['a new fixture', 'test/fixtures/b.json', undefined, '{}'],
    [
      'a test that is added, with its import',
      'a.test.js',
      suite,
      suite.replace('{ a }', '{ a, b }') + added,
    ],
    [
      'a test that is added after a last line with no end',
      'a.test.js',
      suite.trim(),
      suite + added,
    ],
    ['a change of line endings', 'a.test.js', suite, suite.replaceAll('\n', '\r\n')],
    ['a new dependency', 'package.json', manifest(), manifest({}, { dependencies: { a: '1' } })],
    ['a new script that no check runs', 'package.json', manifest(), manifest({ lint: 'xo' })],
    ["a project's version", 'pyproject.toml', python, python.replace('"1"', '"2"')],
  ];
  for (const row of harmless) it(`is not ${row[0]}`, () => assert.equal(found(row), undefined));

  it('is left to the original tests to judge, where a fixture only gains rows', () => {
    const row: Row = ['', 'test/cases.json', '[\n  1\n]\n', '[\n  1,\n  2\n]\n'];
    assert.equal(found(row)?.kind, 'rows');
  });

  it('stays the same change when a test is added to its file', () => {
    const gistOf = (after: string) => found(['', 'a.test.js', suite, after])?.gist;
    const changed = suite.replace('1', '2');
    assert.equal(gistOf(changed + added), gistOf(changed));
    assert.notEqual(gistOf(suite.replace('1', '3')), gistOf(changed));
  });
});
