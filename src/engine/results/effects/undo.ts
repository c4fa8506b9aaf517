import { difference, intersection, sortBy, uniqBy } from 'lodash-es';
import { Refusal, refuseField } from '../../base/errors';
import { listed } from '../../base/prose';
import { uncertainFiles } from '../../evidence/changes';
import { changeHistoryOf } from '../../evidence/evidence';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import {
  type Change,
  type Files,
  isStored,
  isStoredChange,
  type MergeOptions,
  pathsOf,
  reversed,
} from '../../model/trees';
import { mergeHistory } from '../../tasks/loop/merge-history';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import { refuseConflicts } from '../rules/applying';
import { appliedChanges } from '../state/worktrees';
import type { UndoPreview } from '../views/types';
import { requireNoWriter, requireSettledFolder } from './folder-guards';
import type { FolderWriter } from './folder-writer';
import type { IncludedWork } from './included-work';

/** Takes a task's changes back out of files that the user may have edited since. To redo is to undo the undoing. */
export class Undo {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly writer: FolderWriter,
    private readonly included: IncludedWork,
  ) {}

  /** The files in `kept` stay as they are. */
  async undo(id: string, kind: 'undo' | 'redo', kept: string[] = []): Promise<void> {
    requireAllowed(this.tasks.get(id), kind);
    const { changes } = await this.preview(id, kept);
    if (changes.length === 0)
      throw new Refusal('not-allowed', 'Nothing was changed, since you keep every file.', {
        reason: 'nothing-to-undo',
      });
    await this.writer.write(id, { kind }, changes);
    for (const worktree of this.tasks.get(id).worktrees)
      if (kind === 'undo') await this.included.offerAgain(worktree);
      else this.included.markApplied(worktree);
  }

  /** Changes nothing, and refuses as `undo` would. */
  async preview(id: string, kept: string[] = []): Promise<UndoPreview> {
    const { trees, directory } = this.ports;
    const task = this.tasks.get(id);
    requireAllowed(task, task.undone ? 'redo' : 'undo');
    await requireSettledFolder(this.ports, this.tasks);
    requireNoWriter(this.ports, this.tasks);

    const own = task.undone || task.directory !== directory ? [] : changeHistoryOf(task);
    const whole = task.undone ?? [...own, ...appliedChanges(task)];
    const now = await trees.current(directory, pathsOf(whole));
    const unstored = whole.filter(
      (change) => !isStoredChange(change) || !isStored(now.get(change.path) ?? null),
    );
    const left = new Set([...pathsOf(unstored), ...(await this.revealedByCheckout(task, own))]);
    const history = whole.filter(({ path }) => !left.has(path));
    const { changes, conflicts } = await mergeHistory(trees, reversed(history), now, {
      around: await this.snapshotsForRenames(task, history, now),
    });
    const isKept = ({ path }: { path: string }): boolean => kept.includes(path);
    refuseConflicts(
      'edited-since',
      conflicts.filter((conflict) => !isKept(conflict)),
      (files) =>
        `Nothing was changed. The same lines have been edited since in: ${files}. Resolve those conflicts by hand.`,
    );
    const reached = pathsOf([...changes, ...conflicts]);
    if (reached.length === 0)
      throw new Refusal(
        'not-allowed',
        left.size > 0
          ? `Nothing was changed, since no copy was kept of ${listed([...left])}.`
          : 'Your folder has none of the changes that would be reverted.',
        { reason: 'nothing-to-undo', paths: [...left] },
      );
    const strange = difference(kept, reached);
    if (strange.length > 0)
      refuseField(
        'keep',
        `Nothing was changed, because undo would not change ${listed(strange)}, which you want to keep. It changes: ${listed(reached.sort())}.`,
      );
    const taken = changes.filter((change) => !isKept(change));
    const uncertain = intersection(
      pathsOf(taken),
      own.length > 0 ? uncertainFiles(task) : [],
    ).sort();
    return { changes: sortBy(taken, 'path'), left: [...left].sort(), uncertain };
  }

  /** A committed file only seems new when a task widens a sparse checkout. */
  private async revealedByCheckout({ uncommitted }: Task, history: Change[]): Promise<string[]> {
    const { checkout, directory } = this.ports;
    const added = pathsOf(uniqBy(history, 'path').filter(({ from }) => from === null));
    const paths = difference(added, uncommitted?.paths ?? []);
    return [...(await checkout.committed(directory, uncommitted?.commit, paths)).keys()];
  }

  /** A file that is missing may have been renamed, which only the rest of the folder can show. */
  private async snapshotsForRenames(
    task: Task,
    history: Change[],
    now: Files,
  ): Promise<MergeOptions['around']> {
    const latest = new Map(history.map(({ path, to }) => [path, to]));
    const isMissing = [...latest].some(([path, version]) => version && !now.get(path));
    const base = task.snapshot;
    return isMissing && base
      ? { base, ours: await this.ports.trees.take(this.ports.directory) }
      : undefined;
  }
}
