import assert from 'node:assert/strict';
import { altersChecks, mayAlterChecks } from '../../../src/engine/evidence/alterations';

const manifest = (scripts = {}, more = {}) =>
  JSON.stringify({ scripts: { test: 'npm run unit', unit: 'node run.js', ...scripts }, ...more });
const scope = { commands: ['npm test'], manifest: manifest() };
const suite = "import { a } from './a.js';\n\ntest('a', () => {\n  equal(a(), 1);\n});\n";
const added = "test('b', () => equal(b(), 2));\n";
const snapshot = 'exports[`a`] = `\n1\n`;\n';
const python = '[project]\nversion = "1"\n\n[tool.ruff]\nselect = ["E"]\n';

type Row = [what: string, file: string, before: string | undefined, after: string | undefined];

describe('a change to the checks', () => {
  const alters = ([, file, before, after]: Row) =>
    mayAlterChecks(file, scope) && altersChecks(file, before, after, scope);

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
    ['a fixture in code that grows', 'test/fixtures/a.js', 'a\n', 'a\nb\n'],
    [
      'a snapshot that grows',
      '__snapshots__/a.snap',
      snapshot,
      snapshot.replace('1', '1\nundefined'),
    ],
    ['a fixture that grows', 'test/expected.txt', 'a\n', 'a\nb\n'],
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
  for (const row of harmless) it(`is not ${row[0]}`, () => assert.equal(alters(row), false));
});
