// The config that `taskwright init` proposes.

import { proposeChecks, type ReadFile } from '../evidence/proposals';

export function firstConfig(read: ReadFile): string {
  const list = (items: string[]): string =>
    `[${items.map((item) => JSON.stringify(item)).join(', ')}]`;
  const checks = proposeChecks(read).map(({ command }) => command);
  return `{
  // Taskwright runs these after a task's work.
  // Each must pass, or fail only as it did before.
  ${checks.length > 0 ? `"checks": ${list(checks)},` : '// "checks": ["make test"],'}

  // These must pass in every task, whatever they did before.
  "requiredChecks": [],

  // A task works in a worktree, with copies of your ignored files. This is what becomes of its
  // result: "apply" it to your folder, "keep" it for review, or make a "branch" or a "pull-request".
  // "whenReady": "apply",

  "worktree": {
    // For what a copy cannot give. It runs again only when a manifest or a lock file has changed.
    "setUpCommand": ""
  }
}
`;
}
