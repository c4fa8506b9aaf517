// A result as a landing sees it: how to merge it, and which tests are its own.

import { uniq, uniqBy } from 'lodash-es';
import { Refusal } from '../../../base/errors';
import { listed } from '../../../base/prose';
import { isTestSource } from '../../../evidence/commands';
import { addedLines } from '../../../evidence/deletions';
import { leafOf } from '../../../evidence/results/tally';
import type { Ports } from '../../../model/ports';
import { usersChecks } from '../../../model/queries';
import type { Task } from '../../../model/task';
import {
  type Change,
  isStoredChange,
  type Merge,
  pathsOf,
  reversed,
  type StoredChange,
} from '../../../model/trees';
import { mergeHistoryOnto } from '../../../tasks/loop/merge-history';
import { unagreedDeletionsBy } from '../../../tasks/loop/user-work';
import { refuseNothingWaiting } from '../../rules/applying';
import { type LandingBranch, landingOn } from '../../state/landing';
import { proofOf } from '../../state/proof';
import type { Worktree } from '../../state/worktree';
import { applicable, isVerified } from '../../state/worktrees';
import { changesIn, committedHistoryOf, mergeIntoFolder, workIn, worktreeMeant } from '../changes';
import { lostFrom } from '../lost-changes';
import { finalRunOf } from '../rechecker';

export interface Candidate {
  task: Task;
  worktree?: Worktree;
  /** The snapshot of its worktree, for a landing in the folder. */
  result?: string;
  changes: Change[];
  /** The user's checks, or else the one that proved the change. */
  checks: string[];
  /** The last part of the name of each test that it added, or that shows its change. */
  ownTests: string[];
  mergeOnto(snapshot: string): Promise<Merge>;
}

/** A candidate merged onto those before it. `files` is the snapshot after it. */
export interface Layer {
  candidate: Candidate;
  changes: StoredChange[];
  files: string;
}

export async function candidateForFolder(ports: Ports, task: Task): Promise<Candidate> {
  const { trees } = ports;
  const worktree = applicable(task)[0] ?? refuseNothingWaiting();
  const work = (await workIn(ports, worktree)) ?? refuseNothingWaiting();
  const changes = await changesIn(trees, work);
  // A result that earned Ready has been asked about its deletions already.
  const deleted = isVerified(task, worktree) ? [] : await unagreedDeletionsBy(ports, task, changes);
  if (deleted.length > 0)
    throw new Refusal(
      'not-allowed',
      `This result deletes your uncommitted lines in ${listed(pathsOf(deleted))}. Apply it by itself, and you will be asked about those lines.`,
    );
  return {
    task,
    worktree,
    result: work.result,
    changes,
    ...(await testsOf(ports, task, worktree, changes)),
    mergeOnto: (snapshot) => mergeIntoFolder(ports, worktree.state.base, work.result, snapshot),
  };
}

/** `uncommittable` picks out the files that no commit would hold. */
export async function candidateForBranch(
  ports: Ports,
  task: Task,
  branch: string,
  uncommittable: (paths: string[]) => Promise<string[]>,
): Promise<Candidate> {
  const { trees } = ports;
  const worktree = worktreeMeant(task, undefined);
  const whole = await committedHistoryOf(ports, task, worktree);
  const unstored = pathsOf(whole.filter((change) => !isStoredChange(change)));
  const omitted = [...unstored, ...(await uncommittable(pathsOf(whole)))];
  const changes = whole.filter(({ path }) => !omitted.includes(path));
  const earlier = await superseded(ports, worktree, landingOn(task, branch), changes);
  return {
    task,
    worktree,
    changes,
    ...(await testsOf(ports, task, worktree, changes)),
    // A later round takes the place of what the branch still has of an earlier one.
    async mergeOnto(snapshot) {
      const lost = await lostFrom(trees, snapshot, earlier);
      const present = earlier.filter(({ path }) => !lost.includes(path));
      return mergeHistoryOnto(trees, [...reversed(present), ...changes], snapshot);
    },
  };
}

/** The changes of an earlier landing that a result replaces. It builds on those that an update has put among its starting files. */
async function superseded(
  { trees, branches }: Ports,
  worktree: Worktree | undefined,
  landed: LandingBranch | undefined,
  result: Change[],
): Promise<Change[]> {
  const base = worktree?.state.base;
  if (!base || !landed) return landed?.changes ?? [];
  const { tip, changes: earlier } = landed;
  if (base.commit && (await branches.contains(base.commit, tip))) return [];
  const back = reversed(uniqBy(result, 'path')).filter(isStoredChange);
  const lacking = await lostFrom(trees, await trees.withChanges(base.prepared, back), earlier);
  return earlier.filter(({ path }) => lacking.includes(path));
}

/** Only a test that the checks ran can be expected of them again. */
async function testsOf(
  ports: Ports,
  task: Task,
  worktree: Worktree | undefined,
  changes: Change[],
): Promise<Pick<Candidate, 'checks' | 'ownTests'>> {
  const proof = proofOf(task, worktree);
  const showing = proof.kind === 'tested' ? proof.showing : undefined;
  // A check in another folder has a name that is no command, and so no run by that name.
  const proving = showing && finalRunOf(task, showing.check, worktree) ? [showing.check] : [];
  const checks = usersChecks(task).length > 0 ? usersChecks(task) : proving;
  const isAdded = await testsAddedBy(ports, changes);
  const passing = checks.flatMap(
    (check) => finalRunOf(task, check, worktree)?.results?.passing ?? [],
  );
  const shown = showing?.kind === 'tests' && checks.includes(showing.check) ? showing.failures : [];
  const ownTests = uniq([...passing.filter(isAdded), ...shown.map(({ name }) => leafOf(name))]);
  return { checks, ownTests };
}

/** Returns a function that says whether some changes add a test of a given name. */
export async function testsAddedBy(
  { trees }: Ports,
  changes: Change[],
): Promise<(name: string) => boolean> {
  const tests = changes.filter(({ path }) => isTestSource(path));
  const contents = await trees.read(tests.flatMap(({ from, to }) => [from, to]));
  const added = tests
    .flatMap(({ from, to }) =>
      addedLines(String(contents.get(from) ?? ''), String(contents.get(to) ?? '')),
    )
    .join('\n');
  return (name) =>
    ["'", '"', '`'].some((quote) => added.includes(quote + name + quote)) ||
    added.includes(` ${name}(`);
}

/** Merges candidates in order. One that conflicts is set aside, with the layers that it met. */
export async function stack(
  { trees }: Ports,
  { start, below }: { start: string; below: Layer[] },
  candidates: Candidate[],
): Promise<{ layers: Layer[]; misfits: Map<Candidate, Layer[]> }> {
  const layers = [...below];
  const misfits = new Map<Candidate, Layer[]>();
  for (const candidate of candidates) {
    const onto = layers.at(-1)?.files ?? start;
    const { changes, conflicts } = await candidate.mergeOnto(onto);
    if (conflicts.length > 0) misfits.set(candidate, [...layers]);
    else layers.push({ candidate, changes, files: await trees.withChanges(onto, changes) });
  }
  return { layers, misfits };
}
