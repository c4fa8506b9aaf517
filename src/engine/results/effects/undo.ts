// Takes changes back out of files that may have been edited since, three ways.

import path from 'node:path';
import { groupBy } from 'lodash-es';
import type { UndoPreview } from '../views/types';
import { Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { isStored } from '../../evidence/changes';
import { evidenceOf } from '../../evidence/evidence';
import type { Change, Version } from '../../model/evidence';
import type { Ports, Snapshots } from '../../model/ports';
import type { Task } from '../../model/task';
import type { Recorder } from '../../tasks/loop/recorder';
import type { TaskStore } from '../../tasks/loop/store';
import { requireAllowed } from '../../tasks/rules/allowed';
import { writerIn } from '../../tasks/rules/dispatch';
import { markReviewed } from '../rules/review';
import { appliedChanges } from '../state/worktrees';

export class Undo {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** What `undo` would do to the folder. It changes nothing, and refuses as that would. */
  async preview(id: string): Promise<UndoPreview> {
    const { directory } = this.ports;
    const task = this.tasks.get(id);
    requireAllowed(task, task.undone ? 'redo' : 'undo');
    requireNoWriter(this.tasks, directory);
    const applied = appliedChanges(task);
    const history =
      task.undone ?? (task.directory === directory ? [...historyOf(task), ...applied] : applied);
    const { changes, conflicts, left } = await this.takeBack(task, directory, history);
    if (conflicts.length > 0)
      throw new Refusal(
        'merge-conflict',
        `Nothing was changed. The same lines have been edited since in: ${listed(
          conflicts.map((each) => each.path),
          30,
        )}. Settle those by hand, with Review Changes.`,
      );
    if (changes.length === 0)
      throw new Refusal(
        'not-allowed',
        left.length > 0
          ? `Nothing was changed, since no copy was kept of ${listed(left)}.`
          : 'Your folder has nothing of it to take back.',
      );
    return { changes, left };
  }

  /** To redo is to undo the undoing. */
  async undo(id: string, way: 'undo' | 'redo'): Promise<void> {
    requireAllowed(this.tasks.get(id), way);
    const { snapshots, directory } = this.ports;
    const { changes } = await this.preview(id);
    for (const change of changes) this.recorder.userWrote(path.resolve(directory, change.path));
    await snapshots.write(directory, changes);
    this.tasks.commit(id, (tx) => {
      tx.emit({ type: 'undone', changes: tx.task.undone ? undefined : changes });
      markReviewed(tx);
    });
  }

  /**
   * Brings back the user's work that a task wiped out. It wins over the task's conflicting edits, and
   * goes beside a file that the user has written since.
   */
  async restore(id: string): Promise<void> {
    const task = this.tasks.get(id);
    const { directory } = task;
    // Only the way back to the commit is taken out, since the same action may have made the task's own edit.
    const reversions: Change[] = [];
    for (const change of task.destroyed) {
      const committed = change.to && (await this.committed(task, change.path));
      reversions.push(
        committed ? { ...change, to: await this.ports.snapshots.store(committed) } : change,
      );
    }
    const { changes, conflicts } = await this.takeBack(task, directory, reversions);
    for (const conflict of conflicts) {
      const isTasks = historyOf(task).some(
        (change) => change.path === conflict.path && change.to === conflict.from,
      );
      const beside = { ...conflict, path: `${conflict.path}.restored-${id}`, from: null };
      changes.push(isTasks || conflict.from === null ? conflict : beside);
    }
    const paths = changes.map((change) => path.resolve(directory, change.path));
    const action = { kind: 'edit', call: this.ports.newId(), paths } as const;
    await this.recorder.started({ task: id }, action);
    await this.ports.snapshots
      .write(directory, changes)
      .finally(() => this.recorder.ended({ task: id }, action));
  }

  private async committed({ uncommitted }: Task, file: string): Promise<string | undefined> {
    const { checkout, directory } = this.ports;
    return uncommitted?.commit && checkout.committed(directory, uncommitted.commit, file);
  }

  /** A conflict is the change that would take its file all the way back. Files without a copy are left alone. */
  private async takeBack(
    task: Task,
    directory: string,
    history: Change[],
  ): Promise<UndoPreview & { conflicts: Change[] }> {
    const { snapshots } = this.ports;
    const byFile = groupBy(history, 'path');
    const files = [...new Set(history.map((change) => change.path))].sort();
    const snapshot = await snapshots.take(
      directory,
      files.map((file) => path.resolve(directory, file)),
    );
    const versions = await snapshots.versionsIn(snapshot, files);
    const changes: Change[] = [];
    const conflicts: Change[] = [];
    const left: string[] = [];
    for (const [index, file] of files.entries()) {
      const [now = null, own = []] = [versions[index], byFile[file]];
      const first = own[0]?.from ?? null;
      // A committed file only seems new when a sparse checkout is widened.
      const wasHidden =
        first === null &&
        !task.undone &&
        !task.uncommitted?.paths.includes(file) &&
        (await this.committed(task, file)) !== undefined;
      if (!isStored(now) || !isStored(first) || wasHidden) {
        left.push(file);
        continue;
      }
      const to = await without(snapshots, now, own);
      if (to === undefined) conflicts.push({ path: file, from: now, to: first });
      else if (to !== now) changes.push({ path: file, from: now, to });
    }
    return { changes, conflicts, left };
  }
}

/** The folder then holds conflict markers, and may yet be put back. */
export function requireNoMerge(tasks: TaskStore): void {
  const merging = tasks.summaries().find(({ actions }) => actions.includes('finish-merge'));
  if (merging)
    throw new Refusal(
      'not-allowed',
      `Nothing was done: you are merging "${merging.title}" by hand. Finish or cancel that first.`,
    );
}

export function requireNoWriter(tasks: TaskStore, directory: string): void {
  requireNoMerge(tasks);
  const writer = writerIn(tasks.live(), directory);
  if (writer)
    throw new Refusal(
      'not-allowed',
      `Nothing was changed: "${writer.title}" is writing in your folder. Wait, or pause it.`,
    );
}

/** The task's changes, without what the user did to the same files between two of its edits. */
export async function ownChanges(snapshots: Snapshots, task: Task): Promise<Change[]> {
  const byFile = groupBy(historyOf(task), 'path');
  const own: Change[] = [];
  for (const change of evidenceOf(task).changes) {
    const from = await without(snapshots, change.to, byFile[change.path] ?? []);
    own.push(from === undefined ? change : { ...change, from });
  }
  return own;
}

/** Each change to the files that the task has changed, oldest first. */
function historyOf(task: Task): Change[] {
  const changed = new Set(evidenceOf(task).changes.map((change) => change.path));
  return [...task.commands, ...task.edits]
    .filter(({ directory }) => directory === task.directory)
    .sort((a, b) => a.startedAt - b.startedAt)
    .flatMap(({ changes }) =>
      changes.filter((change) => changed.has(change.path) && !change.untouched),
    );
}

/** A file's version with some of its earlier changes taken out. Nothing, if that conflicts. */
export async function without(
  snapshots: Snapshots,
  now: Version,
  history: Change[],
): Promise<Version | undefined> {
  if (now === history[0]?.from) return now;
  let version: Version | undefined = now;
  for (const { from, to } of history.toReversed()) {
    const madeIt = from === null && version?.split(':')[1] === to?.split(':')[1];
    if (version === to || version === from || madeIt) version = from;
    else version = version && from && to ? await snapshots.merge(to, version, from) : undefined;
    if (version === undefined) return undefined;
  }
  return version;
}
