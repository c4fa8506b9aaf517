// What `ProjectApi` says about a task's result. All of it is plain JSON.

import type { Destination } from '../../model/git-ports';
import type { Conflict, StoredChange, Version } from '../../model/trees';
import type { Inclusion, Place, Recheck } from '../state/result';

export type { Conflict, Size } from '../../model/trees';
export type { Comment, Inclusion, Recheck } from '../state/result';

export interface WorktreeView {
  id: string;
  name: string;
  /** What became of it, in words. */
  status: string;
  directory: string;
  /** Set when it is one step's, and not the whole task's. */
  step?: string;
  verified: boolean;
  reviewable: boolean;
  /** It holds work that is neither applied nor discarded. */
  unapplied: boolean;
  /** Apply offers it. Of several results, none is offered once one is applied. */
  applicable: boolean;
  /** It has not been thrown away, so it can be revised and committed. */
  hasResult: boolean;
}

/** Which of a task's changes are meant. */
export interface Scope {
  worktree?: string;
  /** Only those since the user last asked for changes. */
  sinceReview?: boolean;
}

export interface CommentDraft extends Pick<Place, 'path' | 'lines'>, Partial<Pick<Place, 'side'>> {
  id?: string;
  text: string;
  worktree?: string;
  /** The file as the user sees it. Without it, as the result has it now. */
  version?: NonNullable<Version>;
}

export interface UndoPreview {
  changes: StoredChange[];
  /** Files that stay as they are, since there is no copy to go back to. */
  left: string[];
}

export interface Patch {
  /** For `git apply`, at the top of the repository. */
  base64: string;
  /** Changed files that it cannot hold: those outside the repository, or too large to keep. */
  omitted: string[];
}

/** What the user should know before they apply a worktree. */
export interface ApplyPreview {
  /** The files that would change. */
  paths: string[];
  /** With any, Apply is refused. */
  conflicts: Conflict[];
  /** The task can be brought up to date, and could settle those. */
  canUpdate: boolean;
  /** The user's folder is no longer the one that the checks ran on a copy of. */
  folderMoved: boolean;
  /** The worktree itself was edited after the task ended. */
  worktreeMoved: boolean;
  /** New or changed files that git ignores. They are not applied, and go with the worktree. */
  ignored: string[];
}

/** With `needs-review` the update took more than a clean merge and passing checks, and may still be going on. */
export type RecheckOutcome =
  { kind: 'applied'; files: number } | { kind: 'needs-review' | 'cancelled' };

export interface CommitRequest {
  worktree?: string;
  /** The branch's. */
  name: string;
  message: string;
  /** Needed when the preview has none. */
  inclusion?: Inclusion;
}

export interface CommitPreview {
  /** These two are proposed, in the style of the repository. */
  name: string;
  message: string;
  /** It is the task's own branch, which gets another commit. */
  exists: boolean;
  /** The commit that the task's changes lie on. With `merges`, the branch lacks it and takes it in. */
  start: string;
  merges: boolean;
  verified: boolean;
  /** The subjects of those that agents made, which are kept. */
  agentCommits: string[];
  /** The task's files that also hold uncommitted work of the user's, and those of them where the two cannot be parted. */
  shared: string[];
  inseparable: string[];
  otherUncommitted: string[];
  /** Changed files that no commit can hold: ignored, too large, in a submodule or outside the repository. */
  omitted: string[];
  /** Absent when the user must choose. */
  inclusion?: Inclusion;
  /** `unchecked` are the files in which the branch would differ from those that were checked. Without `needsMessage`, the agents' commits hold all of it. */
  choices: { inclusion: Inclusion; files: string[]; needsMessage: boolean; unchecked: string[] }[];
}

export interface BranchView {
  name: string;
  /** The task has had a round since. */
  isBehind: boolean;
  unchecked: string[];
  /** Its files have not been checked, and can be. */
  wantsCheck: boolean;
  checks?: Recheck[];
  pullRequest?: string;
}

export interface PullRequestPreview extends Destination {
  branch: string;
  tip: string;
  /** How many of the first `commits` are not the task's, but the user's own unpushed ones. */
  olderCommits: number;
  isBehind: boolean;
  /** The address of the one that it has already, which pushing updates. */
  existing?: string;
  title: string;
  /** Markdown. */
  body: string;
}

/** With `pushed`, the user must open it themselves, and `why` is what `gh` or `glab` said. */
export type PullRequestOutcome =
  | { kind: 'created' | 'updated'; address: string }
  | { kind: 'pushed'; body: string; comparePage?: string; why?: string };
