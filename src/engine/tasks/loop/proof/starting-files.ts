// A worktree in which a model can show that a command of its own failed before the task too.

import { kindOf } from '../../../evidence/commands';
import { checkNameOf, evidenceOf } from '../../../evidence/evidence';
import { posixOf } from '../../../evidence/powershell';
import { ranAndFailed } from '../../../evidence/runs';
import type { FolderState } from '../../../model/evidence';
import type { Task } from '../../../model/task';
import { TrialFolder, trialIds } from './trial-folder';
import { planTrials } from './trial-plan';
import { taintsCopies, type TrialParts } from './trials';

/** Whether a model's text names a command of its own that fails, and that nobody has run on the starting files. */
export function namesUnexplainedFailure(task: Task, text: string): boolean {
  const evidence = evidenceOf(task);
  // The text is JSON, and an artifact may be JSON within that.
  const bare = (words: string): string => words.replaceAll('\\', '');
  return (
    evidence.touched.length > 0 &&
    evidence.commands.some((run) => {
      const name = checkNameOf(run);
      const isNamed =
        run.conversation &&
        kindOf(posixOf(run)) !== 'look' &&
        bare(text).includes(bare(name.command));
      return (
        isNamed &&
        ranAndFailed(run) &&
        evidence.lastRunOf(name) === run &&
        !evidence.baselineOf(name)
      );
    })
  );
}

/** The worktree stays until the task is over. */
export async function makeStartingFiles(
  parts: TrialParts,
  id: string,
  state: FolderState,
  signal: AbortSignal,
): Promise<void> {
  const { ports, tasks, worktrees } = parts;
  const task = tasks.get(id);
  const plan = await planTrials(ports, evidenceOf(task), state);
  const request = {
    id: id + trialIds.forModels,
    task: id,
    of: task.directory,
    files: plan.source,
    inherits: false,
    signal,
  };
  const { directory } = await TrialFolder.make(ports, worktrees, request, plan.versions.starting);
  const startingFiles = {
    directory,
    address: ports.runtime.offer(directory, id),
    snapshot: await ports.trees.take(directory),
    isTainted: taintsCopies(parts, id, task.directory) || undefined,
    lacksEditsIn: plan.lacksEditsIn,
  };
  tasks.emit(id, { type: 'starting-files-made', startingFiles });
}
