import assert from 'node:assert/strict';
import path from 'node:path';
import { narrowed } from '../../../src/engine/evidence/invocations/narrowing';
import { partsToRun } from '../../../src/engine/evidence/invocations/rest';

const files: Record<string, string> = {
  'package.json': JSON.stringify({
    scripts: {
      pretest: 'tsc',
      test: 'eslint . && jest --bail',
      loop: 'npm run loop',
      ship: 'npm publish',
      windows: 'set MODE=test&& node --test',
    },
  }),
  'web/package.json': JSON.stringify({ scripts: { test: 'vitest run' } }),
  Makefile: 'PY = python\ncheck: lint\n\t@$(PY) -m pytest -x tests\nlint:\n\truff check\n',
};
const read = (name: string) => files[path.posix.normalize(name)];
const shown = (invocations: { command: string; folder?: string }[]) =>
  invocations.map(({ command, folder }) => (folder ? `${folder}: ${command}` : command));

describe('a check that is narrowed', () => {
  const rows: [check: string, file: string, expected: string[]][] = [
    ['node --test', 'test/a b.test.js', ['node --test "test/a b.test.js"']],
    ['node --test test/unit', 'test/e2e/a.test.js', []],
    [
      'node --import ./setup.js --test "test/**/*.js"',
      'test/a.js',
      ['node --import ./setup.js --test test/a.js'],
    ],
    ['cd web && npm test', 'web/a.test.ts', ['web: vitest run --bail=0 a.test.ts']],
    ['cd web && npm test', 'api/a.test.ts', []],
    [
      'make check',
      'tests/test_a.py',
      ['python -m pytest -x --maxfail=0 --continue-on-collection-errors tests/test_a.py'],
    ],
    ['cargo test', 'tests/a.rs', ['cargo test --no-fail-fast --test=a']],
    ['npm run loop', 'a.test.js', []],
    ['node --test | tee log', 'a.test.js', []],
    ['node --test', 'test/fixtures/a.js', []],
    ['node --test', 'test/$(touch x).test.js', []],
    ['npx jest', 'a&whoami&.test.js', []],
    ['npx jest', 'a\u201D;whoami;\u201C.test.js', []],
    ['node --test', '@a.test.js', ['node --test "@a.test.js"']],
    ['cd .\\web && npm.cmd test', 'web/a.test.ts', ['web: vitest run --bail=0 a.test.ts']],
    [
      '.venv\\Scripts\\pytest.exe tests\\unit',
      'tests/unit/test_a.py',
      [
        '.venv\\Scripts\\pytest.exe --maxfail=0 --continue-on-collection-errors tests/unit/test_a.py',
      ],
    ],
    ['npm run windows', 'a.test.js', ['set MODE=test&& node --test a.test.js']],
  ];
  for (const [check, file, expected] of rows)
    it(`is ${expected[0] ?? 'none'} for ${check} and ${file}`, () =>
      assert.deepEqual(shown(narrowed(check, [{ path: file, text: '' }], read)), expected));
});

describe('the rest of a check', () => {
  const rows: [check: string, expected: string[]][] = [
    ['npm test', ['tsc', 'eslint .', 'jest --bail=0']],
    [
      'make check',
      ['ruff check', 'python -m pytest -x tests --maxfail=0 --continue-on-collection-errors'],
    ],
    ['pnpm -r test', ['pnpm --no-bail -r test']],
    ['turbo run lint test', ['turbo run lint test --continue']],
    ['turbo run test deploy', []],
    ['jest && npm run ship', []],
    ['jest && rm -rf dist', []],
    ['node --test', []],
  ];
  for (const [check, expected] of rows)
    it(`is ${expected.join(', ') || 'not run'} for ${check}`, () =>
      assert.deepEqual(shown(partsToRun(check, read)), expected));
});
