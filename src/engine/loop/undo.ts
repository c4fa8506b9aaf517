// Takes changes back out of files that may have been edited since, three ways.

import path from 'node:path';
import { groupBy } from 'lodash-es';
import { Refusal } from '../base/errors';
import { listed } from '../base/prose';
import { evidenceOf } from '../evidence/evidence';
import type { Change, Version } from '../model/evidence';
import type { Ports, Snapshots } from '../model/ports';
import type { Task } from '../model/task';
import { requireAllowed } from '../rules/allowed';
import { writerIn } from '../rules/dispatch';
import type { Recorder } from './recorder';
import type { TaskStore } from './store';

export class Undo {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** What `undo` would do to the folder. It changes nothing, and refuses as that would. */
  async preview(id: string): Promise<Change[]> {
    const { directory } = this.ports;
    const task = this.tasks.get(id);
    requireAllowed(task, task.undone ? 'redo' : 'undo');
    const writer = writerIn(this.tasks.live(), directory);
    if (writer)
      throw new Refusal(
        'not-allowed',
        `Nothing was changed: "${writer.title}" is writing in your folder. Wait, or pause it.`,
      );
    const applied = task.worktrees.flatMap(
      ({ fate }) => (fate?.kind === 'applied' && fate.changes) || [],
    );
    const history =
      task.undone ?? (task.directory === directory ? [...historyOf(task), ...applied] : applied);
    const { changes, conflicts } = await this.takeBack(directory, history);
    if (conflicts.length > 0)
      throw new Refusal(
        'merge-conflict',
        `Nothing was changed. The same lines have been edited since in: ${listed(conflicts, 30)}. Settle those by hand, with Review Changes.`,
      );
    if (changes.length === 0)
      throw new Refusal('not-allowed', 'Your folder has nothing of it to take back.');
    return changes;
  }

  /** For a task that has been undone, it undoes that. */
  async undo(id: string): Promise<void> {
    const { snapshots, directory } = this.ports;
    const changes = await this.preview(id);
    for (const change of changes) this.recorder.userWrote(path.resolve(directory, change.path));
    await snapshots.write(directory, changes);
    this.tasks.emit(id, {
      type: 'undone',
      changes: this.tasks.get(id).undone ? undefined : changes,
    });
  }

  /** Brings back the user's work that a task wiped out. Where its later edits conflict, the user's version wins. */
  async restore(id: string): Promise<void> {
    const { directory, destroyed } = this.tasks.get(id);
    const { changes } = await this.takeBack(directory, destroyed, { force: true });
    const paths = changes.map((change) => path.resolve(directory, change.path));
    const action = { kind: 'edit', call: this.ports.newId(), paths } as const;
    await this.recorder.started({ task: id }, action);
    await this.ports.snapshots
      .write(directory, changes)
      .finally(() => this.recorder.ended({ task: id }, action));
  }

  private async takeBack(
    directory: string,
    history: Change[],
    { force = false } = {},
  ): Promise<{ changes: Change[]; conflicts: string[] }> {
    const { snapshots } = this.ports;
    const byFile = groupBy(history, 'path');
    const files = [...new Set(history.map((change) => change.path))].sort();
    const snapshot = await snapshots.take(
      directory,
      files.map((file) => path.resolve(directory, file)),
    );
    const versions = await snapshots.versionsIn(snapshot, files);
    const changes: Change[] = [];
    const conflicts: string[] = [];
    for (const [index, file] of files.entries()) {
      const [now = null, own = []] = [versions[index], byFile[file]];
      const merged = await without(snapshots, now, own);
      const to = merged === undefined && force ? own[0]?.from : merged;
      if (to === undefined) conflicts.push(file);
      else if (to !== now) changes.push({ path: file, from: now, to });
    }
    return { changes, conflicts };
  }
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
    .flatMap(({ changes }) => changes.filter((change) => changed.has(change.path)));
}

/** A file's version with some of its earlier changes taken out. Nothing, if that conflicts. */
async function without(
  snapshots: Snapshots,
  now: Version,
  history: Change[],
): Promise<Version | undefined> {
  if (now === history[0]?.from) return now;
  let version: Version | undefined = now;
  for (const { from, to } of history.toReversed()) {
    if (version === to || version === from) version = from;
    else version = version && from && to ? await snapshots.merge(to, version, from) : undefined;
    if (version === undefined) return undefined;
  }
  return version;
}
