// What `ProjectApi` says about a task's result. All of it is plain JSON.

import type { Standing } from '../../model/playbook';
import type { ChangedPart, ProofKind } from '../../model/proof';
import type { Conflict, StoredChange, Version } from '../../model/trees';
import type { Clash } from '../state/landing';
import type { HostMove, Sighting } from '../state/pull-request';
import type { Destination, Inclusion, Leak, Place, Recheck } from '../state/result';

export type { Conflict, Size } from '../../model/trees';
export type { HostMove } from '../state/pull-request';
export type { Comment, Inclusion, Leak, Recheck } from '../state/result';

export interface WorktreeView {
  id: string;
  name: string;
  /** What became of the worktree, in words. */
  status: string;
  directory: string;
  /** The step's key, if the worktree belongs to one step and not to the whole task. */
  step?: string;
  verified: boolean;
  reviewable: boolean;
  /** The worktree holds work that is neither applied nor discarded. */
  unapplied: boolean;
  /** Apply offers this worktree. Of several results, none is offered once one is applied. */
  applicable: boolean;
  /** The work has not been discarded, so it can be revised and committed. */
  hasResult: boolean;
  proof: ProofKind;
  /** Present for one of several results that were compared. */
  standing?: Standing;
}

export type UnneededPart = Omit<ChangedPart, 'isNeeded'> & { worktree?: string };

/** Which of a task's changes are meant. */
export interface Scope {
  worktree?: string;
  /** Only the changes since the user last asked for changes. */
  sinceReview?: boolean;
}

export interface CommentDraft extends Pick<Place, 'path' | 'lines'>, Partial<Pick<Place, 'side'>> {
  id?: string;
  text: string;
  worktree?: string;
  /** The version of the file that the user sees. By default, the one in the result. */
  version?: NonNullable<Version>;
}

export interface UndoPreview {
  changes: StoredChange[];
  /** Files that stay as they are, since there is no copy to go back to. */
  left: string[];
  /** Files that changed during a command which does not name them, so that another program may have written them. */
  uncertain: string[];
}

export interface Patch {
  /** For `git apply`, at the top of the repository. */
  base64: string;
  /** Changed files that the patch cannot hold: those outside the repository, or too large to keep. */
  omitted: string[];
}

/** What the user should know before they apply a worktree. */
export interface ApplyPreview {
  /** The files that would change. */
  paths: string[];
  /** Apply is refused if there are any conflicts. */
  conflicts: Conflict[];
  /** The task can be brought up to date, and could settle the conflicts. */
  canUpdate: boolean;
  /** The user's folder has changed since it was copied into the worktree, in files that the checks could depend on. */
  folderMoved: boolean;
  /** The worktree itself was edited after the task ended. */
  worktreeMoved: boolean;
  /** The task is not over, and keeps its worktree. */
  goesOn: boolean;
  /** New files that git ignores, and that no model wrote by name. They are not applied, and go with the worktree. */
  ignored: string[];
  /** The files from which uncommitted lines of the user's would be deleted. */
  deletes: string[];
  /** The files in which dependencies change. */
  manifests: string[];
}

/** With `needs-review` the update took more than a clean merge and passing checks, and may still be going on. */
export type RecheckOutcome =
  { kind: 'applied'; files: number } | { kind: 'needs-review' | 'cancelled' };

export interface CommitRequest {
  worktree?: string;
  /** The branch's name. */
  name: string;
  message: string;
  /** Required when the preview has no `inclusion`. */
  inclusion?: Inclusion;
  /** The agents' own commits are kept, in place of one commit with the whole change. */
  keepsCommits?: boolean;
}

export interface CommitPreview {
  /** The proposed branch name and commit message, in the style of the repository. */
  name: string;
  message: string;
  /** The name is that of the task's own branch, which gets another commit. */
  exists: boolean;
  /** The commit that the task's changes lie on. With `merges`, the branch lacks it and takes it in. */
  start: string;
  merges: boolean;
  /** The user has merged the result into their folder by hand. */
  wasMergedByHand: boolean;
  verified: boolean;
  /** The messages of the commits that agents made, which `keepsCommits` would keep. */
  agentCommits: string[];
  /** The task's files that also hold uncommitted work of the user's. */
  shared: string[];
  /** The shared files in which the task's change cannot be separated from the user's. */
  inseparable: string[];
  otherUncommitted: string[];
  /** Changed files that no commit can hold: ignored, too large, in a submodule or outside the repository. */
  omitted: string[];
  /** Absent when the user must choose. */
  inclusion?: Inclusion;
  /**
   * `unchecked` lists the files in which the branch would differ from what was checked. Without
   * `needsMessage`, the agents' commits hold the whole change.
   */
  choices: { inclusion: Inclusion; files: string[]; needsMessage: boolean; unchecked: string[] }[];
}

export interface BranchView {
  name: string;
  /** The worktree whose result the branch has. */
  worktree?: string;
  /** The task has had a round since the last commit to the branch. */
  isBehind: boolean;
  /** The latest round is not on the branch, and can be committed now. */
  needsCommit: boolean;
  unchecked: string[];
  /** The branch has files that no check has seen, and the task has checks to run on them. */
  wantsCheck: boolean;
  checks?: Recheck[];
  /** The branch has a commit that has not been pushed since an earlier one was. */
  isUnpushed: boolean;
  pullRequest?: string;
}

export interface PullRequestView {
  address: string;
  /** Absent until the host has been asked. */
  state?: Sighting['state'];
  /** The pull request is not known to be merged or closed. */
  isOpen: boolean;
  /** The state in a few words, such as "checks failing". */
  status: string;
  isFollowed: boolean;
  /** Following needs the user before it can go on. `notes` say why. */
  isHeld: boolean;
  /** A check still fails after the round that it had. */
  isUnfixed: boolean;
  /** What has happened on the host, and what Taskwright does about it, in full sentences. */
  notes: string[];
  failing: Sighting['failing'];
  comments: Sighting['comments'];
  /** What the user can have the task do now. */
  moves: HostMove[];
}

/** With `round`, the task has been opened again. */
export type SyncOutcome = 'round' | 'nothing';

export interface PullRequestOptions {
  title: string;
  base?: string;
  isDraft?: boolean;
  /** Gives or withdraws the consent to following. Without it, that stays as it is. */
  follows?: boolean;
  /** The user has seen the preview's `leaks`, and says that none of them is a secret. */
  allowsLeaks?: boolean;
}

export interface PullRequestPreview extends Destination {
  branch: string;
  tip: string;
  /** How many of the first `commits` are not the task's, but the user's own unpushed ones. */
  olderCommits: number;
  isBehind: boolean;
  /** The address of the branch's open pull request, if it has one. A push updates it. */
  existing?: string;
  isFollowed: boolean;
  /** Why the task could not follow its pull request, if so. */
  cannotFollow?: string;
  /** The push is refused while there are any. */
  leaks: Leak[];
  /** What will be posted after the push, in reply to people's comments. */
  replies: string[];
  title: string;
  /** Markdown. */
  body: string;
}

/** With `pushed`, the user must open the pull request, and `why` is what `gh` or `glab` said. */
export type PullRequestOutcome =
  | { kind: 'created' | 'updated' | 'unchanged'; address: string }
  | { kind: 'pushed'; body: string; repository?: string; comparePage?: string; why?: string };

export interface LandingView {
  isLanded: boolean;
  /** The branch that has it, if it landed on one. */
  branch?: string;
  /** Why the result was left out. */
  cause?: Clash['kind'] | 'cancelled';
  /** An update would have the task fix itself. */
  canFix?: boolean;
  /** What happened, in full sentences. */
  text: string;
  /** What makes the checks say less than they seem to. `text` has these too. */
  caveats: string[];
  /** The ids of the tasks that the result clashes with. */
  clashesWith: string[];
  /** The lines in conflict, or what the failing test printed. */
  excerpt?: string;
  /** The checks on all that landed together. */
  checks: Recheck[];
}

/** In the order in which the tasks were given. */
export type LandingOutcome = (LandingView & { task: string; title: string })[];

/** What a text must lose before it leaves the machine. */
export interface Censor {
  redact: (text: string) => string;
  /** Whether a file is one of the user's or the task's that the branch does not have. */
  isPrivate(file: string): boolean;
}
