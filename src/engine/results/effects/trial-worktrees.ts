import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import type { TrialRequest } from '../../tasks/loop/proof/trial-folder';
import { requireTrust } from '../../tasks/loop/repository';
import { isGivenUp } from '../state/worktree';
import type { SetUp } from './set-up';

/** Makes a worktree in the same way as a task's own, for runs on other versions of the task's files. */
export async function makeForTrial(
  ports: Ports,
  setUp: SetUp,
  task: Task,
  { id, of, files, inherits, signal }: TrialRequest,
): Promise<string> {
  const { worktrees } = ports;
  const own = task.worktrees.find(({ directory }) => directory === of);
  requireTrust(ports);
  if (!own && worktrees.hasGit() && !worktrees.isUsual())
    throw new Error('The repository is the whole home folder, which is too much to copy.');
  const included = own?.omissions?.included;
  await worktrees.create(id, { files, commit: own?.state.base?.commit });
  await setUp.complete({
    id,
    files,
    setup: task.setup,
    signal,
    task: task.phase.kind === 'ready' ? undefined : task.id,
  });
  if (inherits && own && !isGivenUp(own))
    await worktrees.passOnIgnored({
      lane: id,
      task: own.id,
      giver: 'task',
      except: included ?? [],
    });
  return worktrees.folderOf(id);
}
