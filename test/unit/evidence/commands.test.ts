import assert from 'node:assert/strict';
import { type CommandKind, couldNotRun, kindOf } from '../../../src/engine/evidence/commands';
import { resultsIn } from '../../support/tasks';

describe('a command', () => {
  const kinds: Record<CommandKind, string[]> = {
    look: [
      'ls -la',
      'cat a | grep b',
      'git status',
      'git diff HEAD',
      'node -v',
      'npx jest --version',
      'cd web && pwd',
    ],
    check: [
      'npm test',
      'npm t',
      'CI=1 npm run test:unit',
      'pnpm --filter web lint',
      'yarn typecheck',
      'npm run build',
      'npx vitest run',
      'node --test test/a.test.js',
      'node test/cart.test.js',
      './node_modules/.bin/tsc --noEmit',
      'python3 -m pytest -v',
      '.venv\\Scripts\\python.exe -m pytest',
      'python.exe tests\\test_cart.py',
      'npm.cmd test',
      'pytest -v',
      'uv run ruff check .',
      'timeout 60 go test ./...',
      'cargo clippy',
      'make check',
      'make -j4',
      'npm run test:fixtures',
      'npm run e2e',
      'npm run type-check',
      'npm ci && npm test',
      'bash -c "npm test"',
    ],
    other: [
      'npm install',
      'npm install test',
      'npm run dev',
      'npm run lint:fix',
      'eslint --fix .',
      'jest -u',
      'tsc -w',
      'node verify.mjs',
      'git stash',
      'rm a',
      'cargo fmt',
      'constructor',
    ],
  };
  for (const [kind, commands] of Object.entries(kinds)) {
    it(`is known as "${kind}"`, () => {
      assert.deepEqual(
        commands.filter((command) => kindOf(command) !== kind),
        [],
      );
    });
  }

  for (const [exit, output, missing] of [
    [127, 'sh: 1: eslint: not found', true],
    [1, 'npm error Missing script: "lint"', true],
    [1, '/usr/bin/python3: No module named pytest', true],
    [2, "make: *** No rule to make target 'lint'.  Stop.", true],
    [2, "make: *** No rule to make target 'a.o', needed by 'test'.  Stop.", false],
    [1, "ModuleNotFoundError: No module named 'cart'", false],
    [1, 'not ok 1 - says Missing script\n1..1\n', false],
    [1, "Could not find '/project/test/typo.test.js'", true],
    [254, 'npm error enoent Could not read package.json: Error: ENOENT', true],
    [4, 'no tests ran in 0.01s\nERROR: file or directory not found: typo.py', true],
    [0, 'Missing script', false],
  ] as const) {
    it(`${missing ? 'could not run' : 'has run'} if it ends with ${exit} and ${JSON.stringify(output)}`, () => {
      assert.equal(couldNotRun({ exit, output, results: resultsIn(output) }), missing);
    });
  }
});
