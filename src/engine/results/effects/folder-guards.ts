// Why the user's folder cannot take a result, or lend its files, at this moment.

import path from 'node:path';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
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
      `you are merging "${merging.title}" by hand (task ${merging.id}). Finish or cancel that merge first.`,
    );
  const operation = await checkout.operationIn(directory);
  if (operation)
    refuse(
      'git-busy',
      `a git ${operation} is under way in your folder. Finish it with git ${operation} --continue, or abort it with: git ${operation} --abort`,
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

/** Those of some files in the user's folder that have unsaved text in a window. */
export async function unsavedAmong(ports: Ports, paths: string[]): Promise<string[]> {
  const unsaved = new Set(paths.length > 0 ? await ports.unsavedFiles() : []);
  return paths.filter((file) => unsaved.has(path.resolve(ports.directory, file)));
}

/** The next save of such a file would erase what was written. */
export async function requireSaved(ports: Ports, changed: string[]): Promise<void> {
  const paths = await unsavedAmong(ports, changed);
  if (paths.length > 0)
    throw new Refusal(
      'not-allowed',
      `Nothing was changed, because you have unsaved text in ${listed(paths)}. Save or revert it in the editor, and try again.`,
      { reason: 'unsaved', paths },
    );
}

function refuse(reason: string, why: string): never {
  throw new Refusal('not-allowed', `Taskwright cannot change your folder now, because ${why}`, {
    reason,
  });
}
