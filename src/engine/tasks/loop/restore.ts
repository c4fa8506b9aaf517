import { resolve } from 'node:path';
import { messageOf, Refusal } from '../../base/errors';
import { changeHistoryOf } from '../../evidence/evidence';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { type Change, isStored, isStoredChange, pathsOf, reversed } from '../../model/trees';
import { mergeHistory } from './merge-history';
import type { Recorder } from './recorder';

/**
 * Brings back the user's work that a task wiped out. That work wins over the task's conflicting
 * edits, and goes beside a file that the user has written since.
 */
export async function restoreDestroyed(
  ports: Ports,
  recorder: Recorder,
  task: Task,
): Promise<void> {
  const { trees } = ports;
  const { id, directory } = task;
  const destroyed = task.destroyed.filter(({ from }) => isStored(from));
  const copyName = (file: string): string => `${file}.restored-${id}`;
  const files = pathsOf(destroyed).flatMap((file) => [file, copyName(file)]);
  // The decision stays open until this has ended, so after a crash it is done again.
  trees.tidyUp(directory, files);
  const now = await trees.current(directory, files);
  const { changes, conflicts } = await mergeHistory(trees, reversed(destroyed), now);
  const forced = conflicts.map(({ path, ours, theirs }): Change => {
    const isTasks = changeHistoryOf(task).some(
      (change) => change.path === path && change.to === ours,
    );
    if (isTasks || ours === null) return { path, from: ours, to: theirs };
    const earlier = now.get(copyName(path)) ?? null;
    return earlier && earlier !== theirs
      ? { path: `${copyName(path)}-${ports.newId()}`, from: null, to: theirs, copyOf: path }
      : { path: copyName(path), from: earlier, to: theirs, copyOf: path };
  });
  changes.push(...forced.filter(isStoredChange));
  const paths = pathsOf(changes).map((file) => resolve(directory, file));
  const action = { kind: 'edit', call: ports.newId(), paths } as const;
  await recorder.started({ task: id }, action);
  await trees.write(directory, changes).finally(() => recorder.ended({ task: id }, action));
}

/** Returns the user's HEAD and branches to where a task found them. What that does to the files cancels the task's own move. */
export async function goBack(ports: Ports, recorder: Recorder, task: Task): Promise<void> {
  if (!task.headMove) return;
  const action = { kind: 'edit', call: ports.newId() } as const;
  await recorder.started({ task: task.id }, action);
  try {
    await ports.checkout.goBack(ports.directory, task.headMove);
  } catch (error) {
    throw new Refusal('not-allowed', `Git could not restore your branches. ${messageOf(error)}`, {
      reason: 'git-refused',
    });
  } finally {
    await recorder.ended({ task: task.id }, action);
  }
}
