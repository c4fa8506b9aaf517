// Which of a task's changes are code, and so need a test that fails without them.

import { digestOf } from '../../base/digest';
import type { Evidence } from '../../model/playbook';
import { usersChecks } from '../../model/queries';
import { type Change, pathsOf } from '../../model/trees';
import { activitiesIn, isWork } from '../../results/state/rounds';
import { isProseOrImage, netChanges } from '../changes';
import { inTestFolder, isTestSource } from '../commands';

const plainlyOfTests = [
  /(^|\/)(tests?|e2e|cypress|testdata|fixtures?|__(tests|fixtures|snapshots|mocks)__|[^/]+\.Tests?)\//,
  /([._-]tests?|[._]spec|\.cy)\.([cm]?[jt]sx?|py|go|rs|rb|exs|dart|cc?|cpp)$|\.(snap|golden)$/,
  /Tests?\.(java|kt|cs|swift|php)$/,
  /(^|\/)(test_[^/]*|conftest|tests?|setupTests|test-?([uU]tils?|[hH]elpers?|[sS]etup))\.\w+$/,
];

/** Among the sources, a name such as `specs/` or `test-runner.ts` is the product's, and must not go unproven. */
export function isTestFile(file: string): boolean {
  const [aboveSources = '', ...below] = file.split(/(?<=^|\/)(?:src|lib|app)\//);
  return (
    plainlyOfTests.some((pattern) => pattern.test(file)) ||
    inTestFolder(aboveSources) ||
    (below.length === 0 && isTestSource(file))
  );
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
