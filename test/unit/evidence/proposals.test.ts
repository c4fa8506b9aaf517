import assert from 'node:assert/strict';
import { proposeChecks, whyCannotFail } from '../../../src/engine/evidence/proposals';

const scripts = (all: object) => ({ 'package.json': JSON.stringify({ scripts: all }) });

describe('the checks that are proposed', () => {
  const projects: [string, Record<string, string>, string[]][] = [
    ['an empty folder', {}, []],
    ['a package.json that is broken', { 'package.json': '{' }, []],
    [
      'scripts that build, lint and test',
      scripts({ test: 'jest', lint: 'eslint .', build: 'tsc', start: 'node .' }),
      ['npm run build', 'npm run lint', 'npm test'],
    ],
    [
      'pnpm',
      { ...scripts({ test: 'jest', tsc: 'tsc' }), 'pnpm-lock.yaml': '' },
      ['pnpm run tsc', 'pnpm test'],
    ],
    ['Yarn', { ...scripts({ test: 'jest' }), 'yarn.lock': '' }, ['yarn test']],
    ['Bun', { ...scripts({ test: 'jest' }), 'bun.lock': '' }, ['bun run test']],
    [
      'a watcher and a fixer',
      scripts({ test: 'jest --watch', 'test:ci': 'jest', lint: 'eslint --fix .' }),
      ['npm run test:ci'],
    ],
    ['a fixer behind another script', scripts({ lint: 'npm run x', x: 'prettier --write .' }), []],
    ["npm's placeholder", scripts({ test: 'echo "Error: no test specified" && exit 1' }), []],
    [
      'a test script that lints',
      scripts({ pretest: 'npm run lint', test: 'tape', lint: 'xo' }),
      ['npm test'],
    ],
    [
      'a script that runs all',
      scripts({ check: 'npm run lint && npm test', test: 'jest' }),
      ['npm test'],
    ],
    [
      'a script that runs all, beside those that it runs',
      scripts({ check: 'npm run lint && npm test', lint: 'eslint .', test: 'jest' }),
      ['npm run lint', 'npm test'],
    ],
    [
      'Python with uv',
      {
        'pyproject.toml': '[tool.ruff.lint]\r\n[tool.mypy]\r\n[tool.pytest.ini_options]',
        'uv.lock': '',
      },
      ['uv run ruff check .', 'uv run mypy .', 'uv run pytest'],
    ],
    [
      'Python with a venv',
      { 'pyproject.toml': 'test = ["pytest"]', '.venv/bin/activate': '' },
      ['.venv/bin/pytest'],
    ],
    [
      'Python with a venv on Windows',
      { 'pyproject.toml': 'test = ["pytest"]', '.venv/Scripts/activate': '' },
      ['.venv/Scripts/pytest'],
    ],
    [
      'a Cargo workspace',
      { 'Cargo.toml': '[workspace]' },
      ['cargo test --workspace --no-fail-fast'],
    ],
    [
      'Go with a Makefile',
      { 'go.mod': '', Makefile: 'test:\n\tgo test\n' },
      ['go vet ./...', 'go test -v ./...'],
    ],
    [
      'a Makefile',
      { Makefile: 'test := 1\nlint:\n\truff check --fix\ncheck: all\n\t./run\n' },
      ['make check'],
    ],
  ];
  for (const [what, files, commands] of projects) {
    it(`suit ${what}`, () => {
      assert.deepEqual(
        proposeChecks((name) => files[name]).map(({ command }) => command),
        commands,
      );
    });
  }
});

describe("a check of the user's", () => {
  it('is said to be unable to fail only if that is so', () => {
    const cannot = ['npm test || true', 'npm test; echo done', 'npm test &', 'true', 'ls'];
    const can = ['npm test | tail -5', 'npm ci && npm test', 'git diff --exit-code', './verify'];
    assert.deepEqual([...cannot, ...can].filter(whyCannotFail), cannot);
  });
});
