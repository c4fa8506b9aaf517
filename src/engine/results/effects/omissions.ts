// A worktree may hold files that no snapshot does. A result must not depend on one without saying so.

import path from 'node:path';
import { escapeRegExp, isEqual, partition } from 'lodash-es';
import { evidenceOf } from '../../evidence/evidence';
import { isSourceCode, isToolOutput } from '../../model/file-kinds';
import type { IgnoredFile } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import { isLink } from '../../model/trees';
import type { TaskStore } from '../../tasks/loop/store';
import { mergeOmissions } from '../state/omissions';
import type { Worktree } from '../state/worktree';
import { findWorktree } from '../state/worktrees';

/** Takes into the result each new ignored file that a model wrote, and records what stays out of it. */
export async function noteOmissions(
  { worktrees }: Ports,
  tasks: TaskStore,
  taskId: string,
  { id, directory, state: { base } }: Worktree,
): Promise<void> {
  if (!base) return;
  const task = tasks.get(taskId);
  const written = await worktrees.ignoredSince(id, base.at);
  const { changes } = evidenceOf(task, directory);
  const deletedNames = new Set(
    changes.filter(({ to }) => to === null).map((change) => path.posix.basename(change.path)),
  );
  const [authored, others] = partition(written, (file) => isAuthored(task, deletedNames, file));
  const included = authored.filter(({ isNew }) => isNew).map((file) => file.path);
  await worktrees.include(id, included);
  const hasLinks = changes.some(({ to }) => isLink(to));
  const links = hasLinks ? await worktrees.outwardLinks(id, base.prepared) : [];
  const untracked = deletedNames.size > 0 ? await worktrees.noLongerTracked(id) : [];
  const ignored = others.filter((file) => file.isNew && !isToolOutput(file.path));
  tasks.commit(taskId, (tx) => {
    const worktree = findWorktree(tx.task, id);
    if (!worktree) return;
    const omissions = mergeOmissions(worktree.omissions, {
      included,
      copies: authored.filter(({ isNew }) => !isNew).map((file) => file.path),
      ignored: ignored.map((file) => file.path),
      links,
      untracked,
    });
    if (!isEqual(omissions, worktree.omissions))
      tx.emit({ type: 'worktree-changed', worktree: { ...worktree, omissions } });
  });
}

/** Whether a model meant to write a file, as opposed to running a tool that wrote it. */
function isAuthored(
  task: Task,
  deletedNames: Set<string>,
  { path: file, isNew }: IgnoredFile,
): boolean {
  if (task.edits.some(({ changes }) => changes.some((change) => change.path === file))) return true;
  const name = path.posix.basename(file);
  const isMoved = deletedNames.has(name);
  if (isNew && isMoved && !isToolOutput(file)) return true;
  if (isNew && !isSourceCode(file)) return false;
  // A command may also name a build's output to run it.
  const mention = isToolOutput(file)
    ? new RegExp(`(>|\\btee( -a)?) *['"]?(\\./)?${escapeRegExp(file)}`)
    : new RegExp(escapeRegExp(name));
  return task.commands.some(({ conversation, command }) => conversation && mention.test(command));
}
