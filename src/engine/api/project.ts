import { customAlphabet } from 'nanoid';
import type { Cancel } from '../base/signal';
import type { Change, CheckName } from '../model/evidence';
import type { Answer, Catalog, Followable } from '../model/runtime';
import type { CleanupItem } from '../model/task';
import type { Overview } from '../reports/overview';
import type { Transcript } from '../reports/transcript';
import type { ScheduleAction } from '../schedules/rules/allowed';
import type { MonthlyLimit } from '../usage/views/usage';
import type {
  Activity,
  ApplyPreview,
  CheckChoices,
  CheckProgress,
  CheckResult,
  CommentDraft,
  CommitPreview,
  CommitRequest,
  Depth,
  Listing,
  MarkdownDocument,
  Patch,
  ProjectStatus,
  PullRequestOutcome,
  PullRequestPreview,
  ScheduleRow,
  ScheduleView,
  Scope,
  StartPreview,
  StorageUsage,
  TaskRow,
  TaskView,
  Terminal,
  UndoPreview,
  UsageReport,
} from './views';

/**
 * One folder's tasks and schedules, as every client sees them. Arguments, results and changes are
 * plain JSON. A call that fails rejects with an error that `failureOf` reads a stable code from.
 */
export interface ProjectApi {
  list(): Promise<Listing>;
  task(id: string): Promise<TaskView>;
  /** With `step`, it has that step's details too. */
  overview(task: string, step?: string): Promise<Overview>;
  /** The task's report, or with `conversation` that transcript, for which OpenCode is started. */
  document(task: string, conversation?: string): Promise<MarkdownDocument>;
  /** A conversation as it is read on a page. With `latest`, only that many of its last messages. */
  transcript(task: string, conversation: string, latest?: number): Promise<Transcript>;
  /** The ids of the tasks and schedules whose goal has this text, in any letter case. */
  goalsWith(text: string): Promise<string[]>;
  /** The output of one of its commands, by the number in a link of its report. */
  output(task: string, run: number): Promise<MarkdownDocument>;
  /** What the task changed, in the order in which to review it. */
  changes(task: string, scope?: Scope): Promise<Change[]>;
  /** The same as a patch. */
  patch(task: string, scope?: Scope): Promise<Patch>;
  /** One side of a change, in base64. */
  file(version: string): Promise<string>;
  /** Starts OpenCode, and says if the task's workers could not edit, or its models not see its images. Starting is allowed all the same. */
  previewStart(task: string): Promise<StartPreview>;
  storage(): Promise<StorageUsage>;
  usage(): Promise<UsageReport>;
  /** These three change nothing. */
  previewApply(task: string, worktree: string): Promise<ApplyPreview>;
  /** For the task's own branch if it has one, unless `name` is another. */
  previewCommit(
    task: string,
    request?: { worktree?: string; name?: string },
  ): Promise<CommitPreview>;
  previewPullRequest(task: string): Promise<PullRequestPreview>;
  /** What `undo` would do to the folder, or for a task that was undone, `redo`. It refuses as they would. */
  previewUndo(task: string): Promise<UndoPreview>;
  schedule(id: string): Promise<ScheduleView>;
  canUseWorktrees(): Promise<boolean>;
  /** Refuses if the repository's config is broken. */
  checkChoices(): Promise<CheckChoices>;
  /** OpenCode is started to answer this. */
  openCode<Topic extends keyof OpenCodeFacts>(topic: Topic): Promise<OpenCodeFacts[Topic]>;

  /** Resolves once it is saved and has been tried, and the changes that it made have been sent. */
  act<A extends UserAction>(action: A): Promise<ResultOf<A>>;

  /** The first change is the whole listing, so that a client can keep a copy from changes alone. */
  subscribe(listener: (change: ProjectChange) => void): Cancel;
  /** A client only lets go, and the work goes on. */
  close(): Promise<void>;
}

export interface OpenCodeFacts {
  catalog: Catalog;
  /** The user's own conversations in this project, latest first. */
  followable: Followable[];
  depth: Depth;
}

/** Drafts are as the user typed them. The engine checks them, and names the field at fault. */
export type UserAction = OnTask | OnSchedule | OnProject;

export type OnTask = { task: string } & (
  | { kind: TaskControl | 'start' }
  /** `agent` takes the place of those that `previewStart` warns of. */
  | { kind: 'start'; agent?: string }
  /** Without `step`, for the coordinator. `attachments` are paths. */
  | { kind: 'message'; text: string; step?: string; attachments?: string[] }
  | { kind: 'retry-step'; step: string; note?: string }
  | { kind: 'skip-step'; step: string }
  | { kind: 'edit'; draft: unknown; revision: number }
  /** For a permission or a question of OpenCode's. */
  | { kind: 'answer'; ask: string; answer: Answer }
  | { kind: 'decide'; ask: string; option: string; note?: string }
  | { kind: 'correct-check'; from: CheckName; to: string }
  | OnResult
  | { kind: 'undo' | 'redo' }
  | { kind: 'delete'; withConversations: boolean }
  | { kind: 'clean-up' }
  /** OpenCode is kept running until the terminal is closed. */
  | { kind: 'open-terminal'; conversation: string }
);

/** `worktree` may be left out where the task has only one result. */
export type OnResult =
  | { kind: 'mark-reviewed' }
  | { kind: 'comment'; comment: CommentDraft }
  | { kind: 'delete-comment'; comment: string }
  /** Sends the unsent comments with the note, and opens the task again. */
  | { kind: 'revise'; note: string; worktree?: string }
  /** Merges the folder into the worktree and checks that. A step settles any conflict. */
  | { kind: 'update'; worktree?: string }
  | { kind: 'apply' | 'discard' | 'merge-by-hand'; worktree: string }
  /** During a merge by hand, `ours` is the user's. */
  | { kind: 'take-side'; path: string; side: 'ours' | 'theirs' }
  | { kind: 'finish-merge' | 'cancel-merge' }
  | ({ kind: 'commit' } & CommitRequest)
  | { kind: 'check-branch' }
  /** Pushes, if the branch is still at the `tip` that was previewed. */
  | { kind: 'pull-request'; tip: string; title: string };

export type TaskControl =
  | 'pause'
  | 'resume'
  | 'stop'
  | 'retry-halt'
  | 'request-update'
  | 'check-status'
  | 'resend'
  | 'skip-baseline';

export type OnSchedule = { schedule: string } & (
  { kind: Exclude<ScheduleAction, 'edit'> } | { kind: 'edit'; draft: unknown; revision: number }
);

export type OnProject =
  | { kind: 'create-task'; draft: unknown; id?: string; follows?: TaskView['follows'] }
  /** The draft's goal is a list, and each item becomes a task in a worktree. All are made, or none. */
  | { kind: 'create-tasks'; draft: unknown; id?: string }
  | { kind: 'create-schedule'; draft: unknown; id?: string }
  /** The user has confirmed these as the folder's project checks. */
  | { kind: 'remember-checks'; checks: string[] }
  /** Runs these or else the confirmed checks, and the required ones, with no model. */
  | { kind: 'run-checks'; checks?: string[] }
  | { kind: 'cancel-checks' }
  /** The monthly limit, until the month ends. */
  | { kind: 'lift-limit' }
  /** Removes the snapshots that no task needs. */
  | { kind: 'clean-up-storage' }
  /** A file that the user saved is their change, even in the middle of a task's command. */
  | { kind: 'note-save'; file: string }
  | { kind: 'save-depth'; typed: string }
  /** Has OpenCode read its config again, unless that would cut work short. */
  | { kind: 'refresh-opencode' }
  | { kind: 'sign-in' }
  | { kind: 'close-terminal'; id: string };

interface Results {
  /** The id. */
  'create-task': string;
  'create-tasks': string[];
  'create-schedule': string;
  comment: string;
  'pull-request': PullRequestOutcome;
  /** What became of the workers' conversations. A schedule has none. */
  delete: CleanupItem[];
  'clean-up': CleanupItem[];
  'run-checks': CheckResult[];
  'open-terminal': Terminal;
  'sign-in': Terminal;
  /** False if OpenCode is in use. */
  'refresh-opencode': boolean;
}

export type ResultOf<A extends UserAction> = A['kind'] extends keyof Results
  ? Results[A['kind']]
  : void;

export type ProjectChange =
  | { kind: 'listing'; listing: Listing }
  | { kind: 'status'; status: ProjectStatus }
  | TaskChange
  /** Without `row`, it is gone. */
  | { kind: 'schedule'; id: string; row?: ScheduleRow }
  /** All that a task is doing now. It is not stored, and comes at most four times a second. */
  | { kind: 'live'; task: string; activities: Activity[] }
  | { kind: 'check-progress'; progress: CheckProgress }
  | { kind: 'announcement'; announcement: Announcement };

/** Sent for anything that happens to a task. `parts` spares a view that shows only some of it. */
export interface TaskChange {
  kind: 'task';
  id: string;
  /** Absent when it is gone. */
  row?: TaskRow;
  /** For a run, since what its schedule allows depends on it. */
  schedule?: ScheduleRow;
  parts: { row: boolean; steps: boolean; asks: boolean };
}

/** What a user who has walked away would want to hear. */
export type Announcement = { title: string } & (
  | { kind: 'ready'; task: string; inWorktree: boolean }
  | { kind: 'needs-you'; task: string; ask: string; question: string }
  | { kind: 'interrupted'; task: string; reason: string }
  | { kind: 'start-failed'; schedule: string; reason: string }
  | { kind: 'day-skipped'; schedule: string; day: string; reason: string }
  | { kind: 'schedule-paused'; schedule: string; reason: string }
  | { kind: 'limit-near' | 'limit-reached'; limit: MonthlyLimit }
  | { kind: 'branch-failed'; schedule: string; task: string; reason: string }
);

/** A client that chooses the id of what it creates can send that twice without harm. */
export const newId = customAlphabet('0123456789abcdefghijklmnopqrstuvwxyz', 12);
