// Works out what a result becomes on a branch. It reads a scratch checkout, and commits nothing.

import { difference, intersection, union, uniq } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { listed, paragraphs } from '../../base/prose';
import type { NewCommit, Scratch } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import {
  type Change,
  type Files,
  isStoredChange,
  pathsOf,
  type StoredChange,
  type Version,
} from '../../model/trees';
import { mergeHistory } from '../../tasks/loop/merge-history';
import { type AgentCommit, type Branch, changesBetween, type Inclusion } from '../state/result';
import { lostFrom } from './lost-changes';

/** `isUsers` marks the commit whose message the user writes. */
type LaidOutCommit = NewCommit & { isUsers?: true };

/** What is to go onto a branch. */
export interface CommitInput {
  /** The task's own changes, oldest first. */
  history: Change[];
  /** The user's commit that the task last began on. */
  start: string;
  /** The files that held work of the user's then. */
  uncommitted: string[];
  /** When the task's worktree was last given starting files. */
  baseAt?: number;
  /** The snapshot that the checks ran on, if any did. */
  checked?: string;
  /** Files of that snapshot that only a set-up or a check wrote. */
  incidental: string[];
  /** Ignored files that the task wrote. The checks had them, and no commit does. */
  included: string[];
  /** Files and folders that the task has had git stop tracking. */
  untracked: string[];
  agentCommits: AgentCommit[];
  /** The task's own branch and the commit to go on from. The branch is there, or else at `replaces`. */
  own?: { branch: Branch; tip: string; replaces?: string };
}

/** One of the task's files, against the commit that the branch starts from. */
interface Fit {
  path: string;
  committed: Version;
  /** With the task's change alone. Absent if that cannot be told apart from the user's. */
  alone?: Version;
  whole: Version;
  /** The file also holds work of the user's that the commit lacks. */
  shared: boolean;
}

export class BranchLayout {
  /** Leaves `scratch` on the commit that the new ones go on top of. */
  static async of(ports: Ports, scratch: Scratch, input: CommitInput): Promise<BranchLayout> {
    const layout = new BranchLayout(ports, scratch, input);
    await layout.layOut();
    return layout;
  }

  /** The commit that the task's changes lie on. */
  start: string;
  /** Changed files that no commit can hold. */
  omitted: string[] = [];
  private fits: Fit[] = [];
  /** The rest of the user's uncommitted work, as changes to `start`. */
  private others: Change[] = [];
  /** The snapshot of the commit that the new commits go on top of. */
  private parent = '';

  private constructor(
    private readonly ports: Ports,
    private readonly scratch: Scratch,
    private readonly input: CommitInput,
  ) {
    this.start = input.own?.branch.start ?? input.start;
  }

  get shared(): string[] {
    return this.fits.filter((fit) => fit.shared).map(({ path }) => path);
  }

  get inseparable(): string[] {
    return this.fits.filter(({ alone }) => alone === undefined).map(({ path }) => path);
  }

  get otherUncommitted(): string[] {
    return this.others.map(({ path }) => path);
  }

  /** The inclusion that needs no question: `none` if nothing is shared, or the last choice if it adds no more of the user's work. */
  get inclusion(): Inclusion | undefined {
    const { inclusion = 'none', changes = [], baseAt } = this.input.own?.branch ?? {};
    if (inclusion === 'none')
      return (this.input.own ? this.inseparable : this.shared).length === 0 ? 'none' : undefined;
    const isThere = ({ path, to }: Change): boolean =>
      changes.some((each) => each.path === path && each.to === to);
    const isSame =
      baseAt === this.input.baseAt &&
      this.shared.every((file) => changes.some(({ path }) => path === file)) &&
      (inclusion === 'shared' || this.others.every(isThere));
    return isSame ? inclusion : undefined;
  }

  /** The task has been updated to newer commits, which its branch must take in. */
  get merges(): boolean {
    const { own } = this.input;
    return own !== undefined && own.branch.start !== this.start;
  }

  /** All that the branch gets from the task, as changes to `start`. */
  changes(inclusion: Inclusion): StoredChange[] {
    const own = this.fits.map(({ path, committed, alone, whole, shared }) => ({
      path,
      from: committed,
      to: alone === undefined || (shared && inclusion !== 'none') ? whole : alone,
    }));
    return [...own, ...(inclusion === 'all' ? this.others : [])]
      .filter(isStoredChange)
      .filter(({ from, to }) => from !== to);
  }

  /** What the new commits do to the branch, taken together. */
  async additions(inclusion: Inclusion): Promise<StoredChange[]> {
    const { own } = this.input;
    const changes = this.changes(inclusion);
    if (!own || this.merges) return changes;
    const { trees } = this.ports;
    const wanted = changesBetween(own.branch.changes, changes);
    const onBranch = await trees.versionsIn(this.parent, pathsOf(wanted));
    const merge = await mergeHistory(trees, wanted, onBranch);
    const clashing = pathsOf(merge.conflicts);
    if (clashing.length > 0 && own.tip !== own.branch.tip)
      refuseClash(own.branch, listed(clashing));
    // Where only a hook has changed the file since, it will do so again.
    const replaced = wanted
      .filter(({ path }) => clashing.includes(path))
      .map((change) => ({ ...change, from: onBranch.get(change.path) ?? null }));
    return [...merge.changes, ...replaced.filter(isStoredChange)];
  }

  /** The agents' commits, as far as they fit and hold only lines that the review showed, and then one with the rest. */
  async commits(inclusion: Inclusion, message: string): Promise<LaidOutCommit[]> {
    const additions = await this.additions(inclusion);
    const files: Files = new Map(additions.map(({ path, from }) => [path, from]));
    const commits: LaidOutCommit[] = [];
    let folded: string[] = [];
    for (const commit of this.input.agentCommits) {
      const changes = this.merges ? undefined : await this.replay(commit, files);
      if (!changes?.length || !(await this.areReviewed(changes, additions))) {
        folded.push(commit.message);
        continue;
      }
      for (const { path, to } of changes) files.set(path, to);
      commits.push({ message: paragraphs(commit.message, ...folded), changes });
      folded = [];
    }
    const changes = additions.filter(({ path, to }) => files.get(path) !== to);
    const last = commits.at(-1);
    if (changes.length > 0 || this.merges)
      commits.push({
        message: paragraphs(message, ...folded),
        changes,
        merges: this.merges ? this.start : undefined,
        isUsers: true,
      });
    else if (last) last.message = paragraphs(last.message, ...folded);
    return commits;
  }

  /** The files in which the branch would lose a change that somebody else pushed to it. */
  async undone(inclusion: Inclusion): Promise<string[]> {
    const { trees } = this.ports;
    const { theirs = [] } = this.input.own?.branch ?? {};
    if (theirs.length === 0) return [];
    const after = await trees.withChanges(this.parent, await this.additions(inclusion));
    return lostFrom(trees, after, theirs);
  }

  /** Whether anything is left for a commit of the user's own wording. */
  async needsMessage(inclusion: Inclusion): Promise<boolean> {
    return (await this.commits(inclusion, '')).some(({ isUsers }) => isUsers);
  }

  /** The files in which the branch would differ from those that were checked. */
  async unchecked(inclusion: Inclusion): Promise<string[]> {
    return this.differences(this.parent, await this.additions(inclusion));
  }

  /** The files in which a commit differs from those that were checked. */
  async uncheckedAt(commit: string): Promise<string[]> {
    await this.scratch.switchTo(commit);
    return this.differences(await this.ports.trees.take(this.scratch.directory), []);
  }

  private async layOut(): Promise<void> {
    const { trees, branches } = this.ports;
    const { history, own, start, checked, uncommitted } = this.input;
    const unstored = history.filter((change) => !isStoredChange(change));
    const paths = pathsOf(history);
    this.omitted = uniq([...pathsOf(unstored), ...(await this.scratch.uncommittable(paths))]);

    // The checks saw the work on the commit that the task last began on, so the branch must have that.
    const isNewer = own && !(await branches.contains(own.tip, start));
    const base = isNewer ? start : this.start;
    ({ start: this.start, parent: this.parent, fits: this.fits } = await this.fitTo(base));
    if (own && this.merges && own.tip !== own.branch.tip)
      refuseClash(own.branch, 'the newer commits that the task is now based on');

    const usersOnly = new Set(difference(uncommitted, paths));
    const all = checked && usersOnly.size > 0 ? await trees.diff(this.parent, checked) : [];
    this.others = await this.committable(all.filter(({ path }) => usersOnly.has(path)));
    if (!own) return;
    await this.scratch.switchTo(own.tip);
    if (!this.merges) this.parent = await trees.take(this.scratch.directory);
  }

  /** Checks the commit out to read it. */
  private async fitTo(start: string): Promise<{ start: string; parent: string; fits: Fit[] }> {
    await this.scratch.switchTo(start);
    const parent = await this.ports.trees.take(this.scratch.directory);
    const untracked = await this.scratch.filesAt(this.input.untracked);
    const changed = this.input.history.filter(({ path }) => !this.omitted.includes(path));
    const committed = await this.ports.trees.versionsIn(parent, [
      ...pathsOf(changed),
      ...untracked,
    ]);
    const history = [
      ...changed,
      ...untracked.map((path): Change => ({ path, from: committed.get(path) ?? null, to: null })),
    ];
    const { files } = await mergeHistory(this.ports.trees, history, committed);
    const latest = new Map(history.map(({ path, to }) => [path, to]));
    const fits = [...latest].map(([path, whole]): Fit => {
      const alone = files.get(path);
      const shared =
        alone === undefined || (alone !== whole && this.input.uncommitted.includes(path));
      return { path, committed: committed.get(path) ?? null, alone, whole, shared };
    });
    return { start, parent, fits };
  }

  /** Returns `undefined` if the commit does not fit the files as the commits before it leave them. */
  private async replay(
    { changes }: AgentCommit,
    files: Files,
  ): Promise<StoredChange[] | undefined> {
    const merge = await mergeHistory(
      this.ports.trees,
      changes.filter(({ path }) => files.has(path)),
      files,
    );
    return merge.conflicts.length > 0 ? undefined : merge.changes;
  }

  /** Whether each line that some changes leave is on one side of the diff that was reviewed. */
  private async areReviewed(changes: Change[], reviewed: Change[]): Promise<boolean> {
    const contents = await this.ports.trees.read(
      [...changes, ...reviewed].flatMap(({ from, to }) => [from, to]),
    );
    const linesOf = (version: Version = null): string[] =>
      contents.get(version)?.toString('latin1').split('\n') ?? [];
    return changes.every(({ path, to }) => {
      const whole = reviewed.find((each) => each.path === path);
      return difference(linesOf(to), linesOf(whole?.from), linesOf(whole?.to)).length === 0;
    });
  }

  private async differences(snapshot: string, pending: Change[]): Promise<string[]> {
    const { checked, incidental, included } = this.input;
    if (!checked) return [];
    const differences = changesBetween(pending, await this.ports.trees.diff(snapshot, checked));
    const paths = pathsOf(await this.committable(differences));
    return union(difference(paths, incidental), intersection(this.omitted, included));
  }

  private async committable(changes: Change[]): Promise<Change[]> {
    const excluded = new Set(await this.scratch.uncommittable(changes.map(({ path }) => path)));
    return changes.filter((change) => !excluded.has(change.path) && isStoredChange(change));
  }
}

function refuseClash({ name }: Branch, subject: string): never {
  throw new Refusal(
    'merge-conflict',
    `Nothing was committed. The branch "${name}" has commits of yours that conflict with ${subject}. Commit to a new branch, and merge the two yourself.`,
    { reason: 'branch-clashes' },
  );
}
