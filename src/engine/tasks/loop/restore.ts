import { resolve } from 'node:path';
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
  const { trees, checkout } = ports;
  const { id, directory, uncommitted } = task;
  const destroyed = task.destroyed.filter(({ from }) => isStored(from));
  const committed = await checkout.committed(directory, uncommitted?.commit, pathsOf(destroyed));
  // Only the way back to the commit is undone, since the same action may have made the task's own edit.
  const reversions = destroyed.map((change) => {
    const content = change.to && committed.get(change.path);
    return content ? { ...change, to: trees.store(content, change.to) } : change;
  });
  const copyName = (file: string): string => `${file}.restored-${id}`;
  const files = pathsOf(destroyed).flatMap((file) => [file, copyName(file)]);
  // The decision stays open until this has ended, so after a crash it is done again.
  trees.tidyUp(directory, files);
  const now = await trees.current(directory, files);
  const { changes, conflicts } = await mergeHistory(trees, reversed(reversions), now);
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
