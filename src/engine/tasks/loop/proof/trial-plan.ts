// The sets of files on which a task's checks are run apart from its own folder.

import path from 'node:path';
import { once, partition } from 'lodash-es';
import { definesTests, onlyAdds } from '../../../evidence/alterations';
import { isProseOrImage, netChanges } from '../../../evidence/changes';
import type { TestFile } from '../../../evidence/invocations/narrowing';
import {
  appliedWorkOf,
  isCode,
  isTestFile,
  keyOfChanges,
} from '../../../evidence/proof/changed-code';
import { haveSameCode, splitInlineTests, withTestsOf } from '../../../evidence/proof/inline-tests';
import type { BaselineDoubts, FolderState, TrialFiles } from '../../../model/evidence';
import { isLockFile, isSourceCode, namesDependencies } from '../../../model/file-kinds';
import type { Evidence } from '../../../model/playbook';
import type { Ports } from '../../../model/ports';
import { usersChecks } from '../../../model/queries';
import { type Change, isStoredChange, pathsOf, reversed, type Version } from '../../../model/trees';
import { mayHaveChangedIgnored } from '../ignored-changes';
import { mergeHistory } from '../merge-history';

export type Versions = Pick<Change, 'path' | 'to'>[];

export interface TrialPlan {
  key: string;
  /** A snapshot of the final files that a worktree can be filled from. */
  source: string;
  /** Each set has a version of every file that the task has changed. */
  versions: Record<TrialFiles, Versions>;
  /** Identifies a set, as a snapshot of the working folder would. */
  snapshotOf(files: TrialFiles): Promise<string>;
  /** What the control run takes out. */
  code: Change[];
  /** The files that hold the task's tests. `isNewCode` marks a new file of code with tests inside it. */
  testFiles: (TestFile & { isNewCode?: true })[];
  /** A manifest has lost or changed a line, so the old code may not even load beside it. */
  rewritesManifest: boolean;
  /** The task may have changed the ignored files of its folder, or what must be installed there. */
  hasOwnSurroundings: boolean;
  lacksEditsIn: BaselineDoubts['lacksEditsIn'];
}

/** The plan is for the files of `snapshot`, even if the working folder has changed since. */
export async function planTrials(
  ports: Ports,
  evidence: Evidence,
  { snapshot, unrecorded }: FolderState,
): Promise<TrialPlan> {
  const { trees, worktrees } = ports;
  const { task, directory, leftBehind } = evidence;
  const own = task.worktrees.find((each) => each.directory === directory);
  const whole = await (own
    ? worktrees.snapshot(own.id, own.state.base?.prepared)
    : worktrees.snapshotOriginal());
  if (!whole) throw new Error("The task's worktree is gone.");
  // This look must come after `whole`, to find every later change that `whole` holds.
  const later = await trees.diff(snapshot, await trees.take(directory));
  const byproducts = leftBehind.map((file) => ({ path: file, to: null }));

  const applied = appliedWorkOf(evidence);
  const history = [...evidence.changedBetween(0), ...unrecorded];
  const { changes: thisRound, entangled } = await undone(ports, history, snapshot);
  const result =
    applied.length > 0
      ? (await undone(ports, [...applied, ...history], snapshot)).changes
      : thisRound;
  const { code, ...parts } = await divide(ports, evidence, result);
  const all = [...result, ...thisRound.filter((change) => !pathsOf(result).includes(change.path))];
  const less = (taken: Change[]): Versions =>
    all.map(({ path: file, to }) => ({ path: file, to: versionBefore(taken, file, to) }));
  const versions = {
    starting: less(thisRound),
    'without-change': less(code),
    'with-change': less([]),
    'original-tests': less(thisRound.filter((change) => isTestFile(change.path))),
  };
  const snapshots = new Map<TrialFiles, Promise<string>>();
  const clean = once(() => trees.withChanges(snapshot, byproducts));
  const changesDependencies = evidence
    .changedBetween(0)
    .some(({ altersDependencies }) => altersDependencies);
  const lacking = entangled.filter((file) => !isProseOrImage(file));
  return {
    key: keyOfChanges(evidence),
    source: await trees.withChanges(whole, [...reversed(later), ...byproducts]),
    versions,
    snapshotOf(files) {
      const id =
        snapshots.get(files) ?? clean().then((base) => trees.withChanges(base, versions[files]));
      snapshots.set(files, id);
      return id;
    },
    code,
    ...parts,
    hasOwnSurroundings: changesDependencies || (await mayHaveChangedIgnored(ports, task, whole)),
    lacksEditsIn: lacking.length > 0 ? lacking : undefined,
  };
}

function versionBefore(changes: Change[], file: string, otherwise: Version): Version {
  const change = changes.find((each) => each.path === file);
  return change ? change.from : otherwise;
}

/**
 * Each file as it is now, from what it would be without a history of changes. The user's own edits are in
 * both, except in the `entangled` files, where they cannot be separated from the history.
 */
async function undone(
  { trees, worktrees, directory }: Ports,
  changes: Change[],
  snapshot: string,
): Promise<{ changes: Change[]; entangled: string[] }> {
  const history = changes.filter(
    (change) =>
      !change.untouched &&
      !change.escaped &&
      worktrees.isInOriginal(path.resolve(directory, change.path)),
  );
  const net = netChanges([{ startedAt: 0, changes: history }]);
  const now = await trees.versionsIn(snapshot, pathsOf(net));
  const kept = history.filter((change) => now.has(change.path));
  const { files } = await mergeHistory(trees, reversed(kept), now);
  const separated = net
    .map(({ path: file, from }) => ({
      path: file,
      from: files.has(file) ? (files.get(file) ?? null) : from,
      to: now.get(file) ?? null,
    }))
    .filter((change) => change.from !== change.to && isStoredChange(change));
  return { changes: separated, entangled: pathsOf(separated).filter((file) => !files.has(file)) };
}

/**
 * The settings of the tests and the list of dependencies stay with the tests, or a test could fail only
 * for lack of them. A change of dependencies is taken out when it is all that the task has done.
 */
async function divide(
  ports: Ports,
  evidence: Evidence,
  changes: Change[],
): Promise<Pick<TrialPlan, 'code' | 'testFiles' | 'rewritesManifest'>> {
  const { trees } = ports;
  const { task, directory, alterations } = evidence;
  const scope = {
    commands: usersChecks(task),
    manifest: ports.readFile(directory, 'package.json'),
  };
  const [settings, sources] = partition(
    changes.filter((change) => isCode(change.path)),
    (change) => namesDependencies(change.path) || definesTests(change.path, scope),
  );
  const tests = changes.filter((change) => isTestFile(change.path) && change.to);
  const manifests = settings.filter(
    ({ path: file }) => namesDependencies(file) && !isLockFile(file),
  );
  const read = [...manifests, ...[...sources, ...tests].filter((each) => isSourceCode(each.path))];
  const contents = await trees.read(read.flatMap(({ from, to }) => [from, to]));
  const textOf = (version: Version): string => contents.get(version)?.toString() ?? '';
  const testFiles: TrialPlan['testFiles'] = tests.map((change) => ({
    path: change.path,
    text: textOf(change.to),
  }));
  const code = sources.flatMap((change): Change | [] => {
    const [before, after] = [textOf(change.from), textOf(change.to)];
    const inline = splitInlineTests(after).tests;
    if (!inline || inline === splitInlineTests(before).tests) return change;
    testFiles.push({ path: change.path, text: after, ...(!change.from && { isNewCode: true }) });
    if (!change.from) return change;
    return haveSameCode(before, after)
      ? []
      : { ...change, from: trees.store(Buffer.from(withTestsOf(before, after)), change.from) };
  });
  const dependencies = settings.filter(
    (change) =>
      namesDependencies(change.path) && !alterations.some((each) => each.path === change.path),
  );
  const rewritesManifest =
    code.length > 0 && manifests.some(({ from, to }) => !onlyAdds(textOf(from), textOf(to)));
  return { code: code.length > 0 ? code : dependencies, testFiles, rewritesManifest };
}
