// The config that `taskwright init` proposes.

import { proposeChecks, type ReadFile } from '../evidence/proposals';

/** By lock file. The first that is there counts. */
const installers = {
  'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
  'yarn.lock': 'yarn install --frozen-lockfile',
  'bun.lock': 'bun install --frozen-lockfile',
  'bun.lockb': 'bun install --frozen-lockfile',
  'package-lock.json': 'npm ci',
  'uv.lock': 'uv sync --frozen',
  'poetry.lock': 'poetry install',
  'pdm.lock': 'pdm sync',
};

export function firstConfig(read: ReadFile): string {
  const isThere = (file: string): boolean => read(file) !== undefined;
  const list = (items: string[]): string =>
    `[${items.map((item) => JSON.stringify(item)).join(', ')}]`;
  const checks = proposeChecks(read).map(({ command }) => command);
  const installer = Object.entries(installers).find(([file]) => isThere(file))?.[1];
  const setUp =
    installer ??
    (/"(devD|d)ependencies"/.test(read('package.json') ?? '')
      ? 'npm install --no-package-lock'
      : '');
  return `{
  // Taskwright runs these before and after a task's work.
  // Each must pass, or fail only as it did before.
  ${checks.length > 0 ? `"checks": ${list(checks)},` : '// "checks": ["make test"],'}

  // These must pass in every task, whatever they did before.
  "requiredChecks": [],

  // Where a task works unless it says otherwise: "folder" or "worktree".
  "workIn": "folder",

  "worktree": {
    // Files that git ignores, and that a new worktree needs.
    "copyFiles": ${list(['.env', '.env.local', '.env.test'].filter(isThere))},
    // Runs in each new worktree.
    "setUpCommand": ${JSON.stringify(setUp)}
  }
}
`;
}
