import path from 'node:path';
import type { Ports } from '../../model/ports';
import { pathsOf, reversed, type StoredChange } from '../../model/trees';
import { mergeHistory } from '../../tasks/loop/merge-history';
import type { Recorder } from '../../tasks/loop/recorder';
import type { Rule } from '../../tasks/rules/transaction';
import { filesWritten } from '../rules/applying';
import type { FileIntent, FileOperation } from '../state/operation';
import { requireSaved, unsavedAmong } from './folder-guards';
import type { Operations, Procedure, Recovered } from './operations';

/** Changes files in the user's folder, all or none. */
export class FolderWriter implements Procedure<FileOperation, void> {
  constructor(
    private readonly ports: Ports,
    private readonly operations: Operations,
    private readonly recorder: Recorder,
  ) {}

  async write(task: string, intent: FileIntent, changes: StoredChange[]): Promise<void> {
    await requireSaved(this.ports, pathsOf(changes));
    const operation = { ...intent, id: task + this.ports.newId(), changes };
    return this.operations.perform(task, operation, this);
  }

  async attempt(_task: string, operation: FileOperation): Promise<{ record: Rule; result: void }> {
    await this.put(operation.changes);
    return { record: (tx) => filesWritten(tx, operation), result: undefined };
  }

  /** The user may have worked on since the interruption, so both ways are merges that keep their edits. */
  async recover(_task: string, operation: FileOperation): Promise<Recovered> {
    const { trees, checkout, directory } = this.ports;
    if (!checkout.exists(directory)) throw new Error(`The folder ${directory} is missing.`);
    const paths = pathsOf(operation.changes);
    const now = await trees.current(directory, paths);
    const rest = await mergeHistory(trees, operation.changes, now);
    const back = await mergeHistory(trees, reversed(operation.changes), now);
    // A file in conflict has been edited since, so only the others can show how far the write got.
    const wereConflictsWritten =
      rest.conflicts.length === 0 ||
      (back.changes.length > 0 && !trees.wasCutShort(directory, paths));
    if (rest.changes.length === 0 && wereConflictsWritten) {
      trees.tidyUp(directory, paths);
      return { outcome: 'finished', record: (tx) => filesWritten(tx, operation) };
    }

    // The other temporary files go last, so that they still count if this is interrupted too.
    trees.tidyUp(directory, pathsOf(back.changes));
    const obstructed = [
      ...trees.obstacles(directory, back.changes),
      ...(await unsavedAmong(this.ports, pathsOf(back.changes))),
    ];
    await this.put(back.changes.filter((change) => !obstructed.includes(change.path)));
    trees.tidyUp(directory, paths);
    return { outcome: 'rolled-back', left: [...pathsOf(back.conflicts), ...obstructed] };
  }

  private put(changes: StoredChange[]): Promise<void> {
    const { trees, directory } = this.ports;
    // A task that is running a command in the folder must not be given the credit.
    for (const change of changes) this.recorder.othersWrote(path.resolve(directory, change.path));
    return trees.write(directory, changes);
  }
}
