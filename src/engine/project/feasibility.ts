import { refuseField } from '../refusal';
import { missingFrom } from '../runtime/catalog';
import type { Catalog } from '../runtime/runtime';
import type { Setup } from '../tasks/task';
import type { Ports } from './ports';

export const needsGit =
  'A separate worktree needs a git repository, and this folder is not in one. Run "git init" there, or work in this folder.';

/** What can be checked at creation. The catalog is given only when OpenCode is already running. */
export function requirePossible(setup: Setup, { worktrees }: Ports, catalog?: Catalog): void {
  if (setup.workIn === 'worktree' && !worktrees.hasGit()) refuseField('workIn', needsGit);
  if (catalog) requireInCatalog(setup, catalog);
}

export function requireInCatalog(setup: Setup, catalog: Catalog): void {
  const problem = catalogProblem(setup, catalog);
  if (problem) refuseField('profiles', problem);
}

export function catalogProblem({ profiles }: Setup, catalog: Catalog): string | undefined {
  for (const [role, profile] of Object.entries(profiles)) {
    const missing = missingFrom(catalog, profile);
    if (missing)
      return `${missing} It was chosen for the ${role}, and Taskwright never swaps it for another.`;
  }
  return undefined;
}
