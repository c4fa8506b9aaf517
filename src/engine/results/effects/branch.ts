// What committing, pushing and rechecking a task's branch have in common.

import { Refusal } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { requireTrust } from '../../tasks/loop/repository';
import { requireAllowed } from '../../tasks/rules/allowed';
import { openPullRequestOf } from '../state/following';
import type { Branch, Conventions, Destination } from '../state/result';
import { proposeCommit } from '../views/commit';
import { forOutside } from './censor';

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

/** A name and a message that hold nothing private. `own` is the branch that a later round is added to. */
export function proposalFor(
  ports: Ports,
  task: Task,
  conventions: Conventions,
  own?: Branch,
): Promise<{ name: string; message: string }> {
  return forOutside(ports, task, (censor) => proposeCommit(task, conventions, censor.redact, own));
}

/** How every `reflogMark` begins. */
export const anyReflogMark = 'taskwright ';

/** What a branch's reflog says of an operation, by which that can be taken back. */
export function reflogMark({ id }: { id: string }): string {
  return anyReflogMark + id;
}

/** A branch that has a pull request goes where that is. */
export function destinationOf(
  { remotes }: Ports,
  task: Task,
  { name }: Branch,
  chosen?: string,
): Promise<Destination> {
  const { baseRemote, seen } = openPullRequestOf(task) ?? {};
  const began = seen && baseRemote ? `${baseRemote}/${seen.base}` : task.uncommitted?.branch;
  return remotes.destinationOf(name, { began, chosen });
}
