// Why the user's folder cannot take a result, or lend its files, at this moment.

import { Refusal } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { TaskStore } from '../../tasks/loop/store';
import { writerIn } from '../../tasks/rules/dispatch';
import { isWritingFiles } from '../state/operation';

/** Refuses while the folder is between two states, and may yet be put back. */
export async function requireSettledFolder(
  { checkout, directory }: Ports,
  tasks: TaskStore,
): Promise<void> {
  const unfinished = tasks.live().find(isWritingFiles);
  if (unfinished)
    refuse(
      'operation-unfinished',
      `"${unfinished.title}" is changing your folder. Try again in a moment.`,
    );
  const merging = tasks.summaries().find(({ actions }) => actions.includes('finish-merge'));
  if (merging)
    refuse(
      'merging-by-hand',
      `you are merging "${merging.title}" by hand. Finish or cancel that merge first.`,
    );
  const operation = await checkout.operationIn(directory);
  if (operation)
    refuse(
      'git-busy',
      `a git ${operation} is under way in your folder. Finish it with git ${operation} --continue, or give it up with: git ${operation} --abort`,
    );
}

export function requireNoWriter({ directory }: Ports, tasks: TaskStore): void {
  const writer = writerIn(tasks.live(), directory);
  if (writer)
    refuse(
      'task-writing',
      `"${writer.title}" is writing in your folder. Wait for it, or pause it.`,
    );
}

function refuse(reason: string, why: string): never {
  throw new Refusal('not-allowed', `Taskwright cannot change your folder now, because ${why}`, {
    reason,
  });
}
