import pLimit from 'p-limit';
import type { Ports } from '../../model/ports';

/** The id is fixed, so that its next use removes what a killed runner left. */
const worktreeId = 'files';

/** Gives a commit's files as a snapshot that a worktree can be filled from. */
export class CommitFiles {
  private readonly inTurn = pLimit(1);

  constructor(private readonly ports: Ports) {}

  of(commit: string): Promise<string> {
    const { worktrees } = this.ports;
    return this.inTurn(async () => {
      try {
        await worktrees.create(worktreeId, { commit });
        const files = await worktrees.snapshot(worktreeId);
        if (!files) throw new Error(`The files of ${commit.slice(0, 7)} could not be read.`);
        return files;
      } finally {
        await worktrees.remove(worktreeId);
      }
    });
  }
}
