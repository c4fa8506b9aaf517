// Finds the branch that a later round is committed to, and the commit that it goes on top of.

import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { pullRequestOf } from '../state/following';
import type { Branch } from '../state/result';
import { destinationOf } from './branch';
import type { CommitInput } from './branch-layout';
import type { CommitFiles } from './commit-files';

export async function ownBranchOf(
  ports: Ports,
  commitFiles: CommitFiles,
  task: Task,
  branch: Branch,
): Promise<CommitInput['own']> {
  const { branches, trees } = ports;
  const tip = await branches.tipOf(branch.name);
  // A branch that was deleted and made anew by somebody else is no longer the task's.
  if (!tip || !(await branches.contains(tip, branch.tip))) return undefined;
  if (tip !== branch.tip || !(await hasUnpushedSecret(ports, task, branch))) return { branch, tip };

  // The secret would stay in the history, so the commits that the remote lacks are made again.
  const kept = branch.pushed ?? branch.start;
  const start = await branches.mergeBase(branch.start, kept);
  const changes = await trees.diff(await commitFiles.of(start), await commitFiles.of(kept));
  const rounds = pullRequestOf(task)?.pushedRounds ?? 0;
  return { branch: { ...branch, start, tip: kept, changes, rounds }, tip: kept, replaces: tip };
}

/** Only in commits of Taskwright's own, and only if there is a later round to take their place. */
async function hasUnpushedSecret(ports: Ports, task: Task, branch: Branch): Promise<boolean> {
  const { name, tip, pushed, rounds, hasUsersCommits } = branch;
  if (hasUsersCommits || pushed === tip || rounds === task.rounds.length) return false;
  // Without a remote, nothing can leave.
  const to = await destinationOf(ports, task, branch).catch(() => undefined);
  return to !== undefined && (await ports.remotes.leaksIn(name, to)).length > 0;
}
