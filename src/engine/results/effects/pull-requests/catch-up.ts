// Puts a task's work on what its pull request has now. From then on the result is the pull
// request's whole diff, so a round is checked on the very files that it pushes.

import { memoize } from 'lodash-es';
import { Refusal } from '../../../base/errors';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import {
  type Change,
  type Conflict,
  type Merge,
  pathsOf,
  updateLabels,
} from '../../../model/trees';
import { refuseConflicts } from '../../rules/applying';
import type { Footing } from '../../rules/review';
import { isUnpushed, openPullRequestOf } from '../../state/following';
import { type Branch, needsUser } from '../../state/result';
import type { Updating, Worktree } from '../../state/worktree';
import { findWorktree } from '../../state/worktrees';
import { destinationOf } from '../branch';
import { mergeWork } from '../changes';
import type { CommitFiles } from '../commit-files';
import { lostFrom } from '../lost-changes';

/** A pull request's two branches, as the remote has them. */
export interface Fetched {
  head: string;
  base: { name: string; tip: string };
}

export class CatchUp {
  constructor(
    private readonly ports: Ports,
    private readonly commitFiles: CommitFiles,
  ) {}

  async fetch(task: Task, branch: Branch): Promise<Fetched> {
    const { remotes } = this.ports;
    const to = await destinationOf(this.ports, task, branch);
    const { seen, baseRemote = to.baseRemote ?? to.remote } = openPullRequestOf(task) ?? {};
    const name = `${baseRemote}/${seen?.base ?? to.base ?? 'HEAD'}`;
    const head = await remotes.fetch(`${to.remote}/${branch.name}`);
    return { head, base: { name, tip: await remotes.fetch(name) } };
  }

  /** Whether somebody has added commits to the remote's branch, or taken some off it. */
  async hasMoved({ tip, pushed = tip }: Branch, { head }: Fetched): Promise<boolean> {
    const { branches } = this.ports;
    return !(await branches.contains(tip, head)) || !(await branches.contains(head, pushed));
  }

  /**
   * Moves the local branch to the remote's, which is safe to repeat. The caller must begin a round
   * on what this returns. With `toBase`, that round also merges the base's newer commits.
   */
  async footing(task: Task, branch: Branch, fetched: Fetched, toBase = false): Promise<Footing> {
    const { trees, branches, clock } = this.ports;
    const { head, base } = fetched;
    const filesOf = memoize((commit: string) => this.commitFiles.of(commit));
    const worktree = findWorktree(task, branch.worktree) as Worktree;
    const known = branch.pushed ?? branch.tip;
    const isAhead = isUnpushed(task) && !(await branches.contains(head, branch.tip));
    const local = await this.requireMovable(branch, fetched, isAhead);

    const start = await branches.mergeBase(base.tip, head);
    const from = isAhead ? await branches.mergeBase(base.tip, head, branch.tip) : start;
    const [files, onHost] = [await filesOf(from), await filesOf(head)];
    const unpushed = isAhead
      ? await trees.diff(await filesOf(known), await filesOf(branch.tip))
      : [];
    const hostsVersions = await trees.versionsIn(onHost, pathsOf(unpushed));
    const merge = await trees.merge(unpushed, hostsVersions, { labels: updateLabels });
    const starting = { copied: files, prepared: files, commit: from, at: clock.now() };
    const state: Updating = {
      kind: 'outdated',
      base: starting,
      onto: toBase && merge.conflicts.length === 0 ? base.tip : from,
      ...(await this.carry(starting, onHost, merge)),
    };
    const onBase =
      state.onto === base.tip && from !== base.tip
        ? await mergeWork(
            trees,
            starting,
            state.carried.result,
            await filesOf(base.tip),
            updateLabels,
          )
        : merge;
    refuseUnsettleable(onBase.conflicts);

    const changes = await trees.diff(await filesOf(start), onHost);
    const pushedSince = head === known ? [] : await trees.diff(await filesOf(known), onHost);
    const caughtUp: Branch = {
      ...branch,
      start,
      tip: head,
      pushed: head,
      rounds: isAhead ? (openPullRequestOf(task)?.pushedRounds ?? 0) : branch.rounds,
      changes,
      theirs: await this.othersChanges(branch, pushedSince, { changes, files: onHost }),
      inclusion: 'none',
      unchecked: [],
      checks: undefined,
    };
    if (local !== head) await branches.move(branch.name, local, head);
    const name = toBase && !isAhead ? base.name : branch.name;
    return { name, branch: caughtUp, worktree: { ...withOnlyUndo(worktree), state } };
  }

  /** Leaves out what people have replaced themselves, and the files that only a merge of the base has changed. */
  private async othersChanges(
    { theirs = [], changes: before }: Branch,
    pushedSince: Change[],
    now: { changes: Change[]; files: string },
  ): Promise<Change[]> {
    const replaced = await lostFrom(this.ports.trees, now.files, theirs);
    const ofBranch = new Set(pathsOf([...before, ...now.changes]));
    return [
      ...theirs.filter(({ path }) => !replaced.includes(path)),
      ...pushedSince.filter(({ path }) => ofBranch.has(path)),
    ];
  }

  private async carry(
    base: Updating['base'],
    onHost: string,
    { changes, conflicts }: Merge,
  ): Promise<Pick<Updating, 'carried' | 'marked'>> {
    const { trees } = this.ports;
    const contested = pathsOf(conflicts);
    const clean = changes.filter(({ path }) => !contested.includes(path));
    const carried = { base, result: await trees.withChanges(onHost, clean), byproducts: [] };
    if (conflicts.length === 0) return { carried };
    return { carried, marked: { result: await trees.withChanges(onHost, changes), conflicts } };
  }

  /** Returns the local branch's tip. Only a commit of Taskwright's own is ever left behind, to be made again. */
  private async requireMovable(
    { name, start, tip, pushed = tip, hasUsersCommits }: Branch,
    { head, base }: Fetched,
    isAhead: boolean,
  ): Promise<string | undefined> {
    const { branches } = this.ports;
    const [local, checkout] = [await branches.tipOf(name), await branches.checkoutOf(name)];
    if (checkout)
      throw new Refusal(
        'not-allowed',
        `"${name}" is checked out in ${checkout}, and Taskwright leaves your checkouts alone. Switch that checkout to another branch.`,
        { reason: 'checked-out' },
      );
    const hasAdded =
      local !== undefined && local !== tip && !(await branches.contains(head, local));
    if (hasAdded || (isAhead && hasUsersCommits))
      throw new Refusal(
        'not-allowed',
        `"${name}" has commits of yours that are not pushed. Push those first.`,
        { reason: 'unpushed-commits' },
      );
    // What is not pushed is made again as the task's own work, and must hold nothing else.
    const isStartPublic = async (): Promise<boolean> =>
      (await branches.contains(pushed, start)) || branches.contains(base.tip, start);
    if (isAhead && !(await isStartPublic()))
      throw new Refusal(
        'not-allowed',
        `"${name}" is based on commits of yours that ${base.name} lacks. Push those first if they may be public. Otherwise update the task from a checkout without them, and commit it to a new branch.`,
        { reason: 'unpushed-commits' },
      );
    return local;
  }
}

/** The branch has all of the earlier work, so what was applied to the folder is kept only for Undo. */
function withOnlyUndo({
  id,
  directory,
  purpose,
  appliedRounds,
  state,
}: Worktree): Omit<Worktree, 'state'> {
  const applied = [
    ...appliedRounds.map((round) => round.applied),
    ...(state.kind === 'applied' ? [state.changes] : []),
  ];
  const rounds = applied.map((changes) => ({ work: [], applied: changes }));
  return { id, directory, purpose, appliedRounds: rounds, commits: [] };
}

function refuseUnsettleable(conflicts: Conflict[]): void {
  if (needsUser(conflicts))
    refuseConflicts(
      'needs-user',
      conflicts,
      (files) =>
        `The task cannot resolve every conflict in ${files}, since a file is not text. Merge the branch by hand.`,
    );
}
