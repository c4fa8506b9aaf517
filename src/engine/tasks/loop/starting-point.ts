import { refuseField } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Catalog } from '../../model/runtime';
import type { Setup } from '../../model/task';
import { needsGit, requireInCatalog, revisionOf } from '../rules/drafts';

/** Refuses a set-up that cannot work in this folder. The catalog is given only when OpenCode is already running. */
export function requirePossible(setup: Setup, { worktrees }: Ports, catalog?: Catalog): void {
  if (setup.workIn === 'worktree' && !worktrees.hasGit()) refuseField('workIn', needsGit);
  startCommitOf(setup, worktrees);
  if (catalog) requireInCatalog(setup, catalog);
}

/** Returns undefined for a task that starts from the folder's files. */
export function startCommitOf(setup: Setup, worktrees: Ports['worktrees']): string | undefined {
  const revision = revisionOf(setup);
  return (
    revision &&
    (worktrees.commitOf(revision) ??
      refuseField(
        'startFrom',
        `This repository has no branch or commit "${revision}" to start from.`,
      ))
  );
}
