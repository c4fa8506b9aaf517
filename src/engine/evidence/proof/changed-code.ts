// Which of a task's changes are code, and so need a test that fails without them.

import { digestOf } from '../../base/digest';
import type { Evidence } from '../../model/playbook';
import { usersChecks } from '../../model/queries';
import { type Change, pathsOf } from '../../model/trees';
import { activitiesIn, isWork } from '../../results/state/rounds';
import { isProseOrImage, netChanges } from '../changes';
import { inTestFolder, isTestSource } from '../commands';

export function isTestFile(file: string): boolean {
  return isTestSource(file) || inTestFolder(file) || /\.(snap|golden)$/.test(file);
}

export function isCode(file: string): boolean {
  return !isTestFile(file) && !isProseOrImage(file);
}

/** The work of earlier rounds that the user has applied, oldest first. It is among this round's starting files. */
export function appliedWorkOf({ task, directory }: Evidence): Change[] {
  const worktree = task.worktrees.find((each) => each.directory === directory);
  return worktree?.appliedRounds.flatMap(({ work }) => work) ?? [];
}

/** All that the task has changed in a working folder, in every round, apart from what its checks write. */
export function resultChangesOf(evidence: Evidence): Change[] {
  const { commands, edits } = activitiesIn(evidence.task, evidence.directory);
  const written = new Set(
    [...commands, ...edits].filter(isWork).flatMap(({ changes }) => pathsOf(changes)),
  );
  const own = evidence.changes.filter(
    ({ path }) => written.has(path) && !evidence.volatile.has(path),
  );
  return netChanges([{ startedAt: 0, changes: [...appliedWorkOf(evidence), ...own] }]).filter(
    ({ escaped, untouched }) => !escaped && !untouched,
  );
}

export function hasChangedCode(evidence: Evidence): boolean {
  return resultChangesOf(evidence).some(({ path }) => isCode(path));
}

/** A control run stands for as long as this stays the same. */
export function keyOfChanges(evidence: Evidence): string {
  const changes = resultChangesOf(evidence).filter(({ path }) => !isProseOrImage(path));
  const text = JSON.stringify([
    changes.map(({ path, to }) => [path, to]),
    usersChecks(evidence.task),
  ]);
  return digestOf(text);
}
