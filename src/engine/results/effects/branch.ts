// What committing, pushing and rechecking a task's branch have in common.

import { Refusal } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { requireTrust } from '../../tasks/loop/repository';
import { requireAllowed } from '../../tasks/rules/allowed';
import type { Branch } from '../state/result';

/** `tip` is where the branch is now. The user may have added to it. */
export async function branchOf(ports: Ports, task: Task): Promise<{ branch: Branch; tip: string }> {
  requireAllowed(task, 'pull-request');
  requireTrust(ports);
  const { branch } = task;
  const tip = branch && (await ports.branches.tipOf(branch.name));
  if (branch && tip) return { branch, tip };
  throw new Refusal(
    'not-found',
    `The branch "${branch?.name}" is gone. Commit to a branch again.`,
    { reason: 'branch-gone' },
  );
}

/** Takes secrets and this machine's paths out of a text that may be published. */
export function redact({ remotes }: Ports, { directory, worktrees }: Task, text: string): string {
  return remotes.redact(text, [directory, ...worktrees.map((each) => each.directory)]);
}
