// What `ProjectApi` returns. All of it is plain JSON.

import type { RunTime } from '../base/dates';
import type { Obstacle } from '../base/errors';
import type { ProofKind } from '../model/proof';
import type { Attachment } from '../model/runtime';
import type { SandboxState } from '../model/sandbox';
import type { ShownStepState, StepState, TaskState } from '../model/state';
import type { Cleanup, Quote, Setup } from '../model/task';
import type { OpenCodeStatus } from '../project/host';
import type { Ask } from '../reports/asks';
import type { SentMessage } from '../reports/messages';
import type { Operation, Recovery } from '../results/state/operation';
import type { Recheck } from '../results/state/result';
import type {
  BranchView,
  Comment,
  Conflict,
  LandingView,
  PullRequestView,
  Size,
  UnneededPart,
  WorktreeView,
} from '../results/views/types';
import type { ScheduleRow } from '../schedules/views/rows';
import type { StepAction, TaskAction } from '../tasks/rules/allowed';
import type { Ability } from '../tasks/rules/summaries';

export type * from '../results/views/types';
export { depths } from '../model/graph';
export type { ProofKind } from '../model/proof';
export type { SandboxState } from '../model/sandbox';
export type { Change, Version } from '../model/trees';
export type { Catalog, PermissionRequest, Profile, Question, Todo } from '../model/runtime';
export type { Entry, Run, RunOptions, Source } from '../schedules/state/schedule';
export type { ShownStepState, StepState, TaskState } from '../model/state';

export type { Cleanup, CleanupItem, Quote } from '../model/task';
export type { Trigger } from '../schedules/state/trigger';
export type { Usage, UsageLine } from '../usage/state/usage';
export type { Activity } from '../reports/activity';
export type { Ask } from '../reports/asks';
export type { SentMessage } from '../reports/messages';
export type { Bar, Lane, Meter } from '../reports/timeline';
export type { ToolLine, TranscriptLine } from '../reports/transcript';
export type { CommandView, Overview, RunView, StepDetails } from '../reports/overview';
export type { ScheduleAction } from '../schedules/rules/allowed';
export type { StepAction } from '../tasks/rules/allowed';
export type { Ability } from '../tasks/rules/summaries';
export type { Depth, OpenCodeStatus, Terminal } from '../project/host';
export type { ScheduleRow, ScheduleView } from '../schedules/views/rows';
export type { StartPreview } from '../tasks/loop/actions';
export type { CheckProgress, CheckResult } from '../tasks/loop/check-run';
export type { CheckChoices } from '../tasks/loop/project-checks';
export type { UsageReport } from '../usage/views/usage';

export interface Listing {
  status: ProjectStatus;
  tasks: TaskRow[];
  schedules: ScheduleRow[];
}

export interface ProjectStatus {
  /** The folder's real path. */
  directory: string;
  /** Says why nothing can be done, if a later release has saved the tasks. */
  newerFormat?: string;
  openCode: OpenCodeStatus;
  /** Tasks whose journals are damaged. Their files are kept. */
  unreadable: { id: string; file: string; cause: string }[];
}

/** A task in a list. A row is known without reading the task's journal. */
export interface TaskRow {
  id: string;
  title: string;
  createdAt: number;
  state: TaskState;
  /** The state in words, or a remark that matters more. */
  status: string;
  /** The stage that a landing of the task's result has reached. */
  progress?: string;
  /** The task cannot go on until the user answers, resumes or settles something. A result to review does not count. */
  needsYou: boolean;
  /** `status` says that something is amiss. */
  warning: boolean;
  acceptedWithBlockers: boolean;
  /** Once the task is Ready: whether a test shows its change, a verifier has tried it, or neither. */
  proof?: ProofKind;
  /** The task has work in a worktree that waits to be applied. */
  unapplied: boolean;
  /** A branch has its latest result. */
  isOnBranch?: true;
  /** The size of a result that the user has not yet marked as reviewed. */
  size?: Size;
  stepCounts: { completed: number; unretired: number; all: number };
  openAsks: number;
  /** The schedule that started the task. */
  schedule?: string;
  /** When a schedule's run was due. */
  run?: RunTime;
  /** The task is over, and the runner still has work to do for it, such as a commit. */
  isFinishing?: true;
  /** The task follows its pull request, which takes a runner. */
  isFollowing?: true;
  can: Ability[];
}

export interface TaskView extends TaskRow {
  /** The real path of the user's folder. */
  folder: string;
  goal: string;
  notes: string;
  /** The revision to pass back with an edit. */
  revision: number;
  setup: Setup;
  follows?: { task: string; title: string };
  quotes: Quote[];
  attachments: Attachment[];
  /** The user's messages, and the coordinator's messages to steps. Oldest first. */
  messages: SentMessage[];
  /** The folder or worktree that the task works in. A worktree may have been removed since. */
  directory: string;
  steps: StepView[];
  /** Every permission, question and decision, oldest first. */
  asks: Ask[];
  /** What was denied and assumed while the task ran unattended, oldest first. */
  denials: { id: string; text: string; isAllowed: boolean }[];
  assumptions: string[];
  /** Why it waits for a provider. */
  waitCauses: string[];
  /** Absent for the usual sandbox. */
  sandbox?: SandboxState;
  /** The asks that belong under Needs you. */
  inbox: Ask[];
  /** The worktrees whose work the user can review. */
  worktrees: WorktreeView[];
  changedFiles: number;
  /** The parts of a tested result that no test needs. They are found in the background after Ready. */
  unneededParts: UnneededPart[];
  /** The review comments that have not been sent. */
  comments: Comment[];
  /** The user has asked for changes before, so there is an earlier result to compare with. */
  wasRevised: boolean;
  /** What the user is settling by hand. */
  merging?: Conflict[];
  /** After a merge by hand: the user's checks on the merged files. They are `due` while they run. */
  mergeChecks?: 'due' | Recheck[];
  /** What is being done to the user's folder or repository now. */
  operation?: Operation['kind'];
  /** How the last operation ended, if it was interrupted. */
  recovery?: Recovery;
  branch?: BranchView;
  pullRequest?: PullRequestView;
  /** What became of the result in its latest landing. */
  landing?: LandingView;
  /** The task has a branch, and that has its latest round. */
  isCommitted: boolean;
  coordinator?: string;
  /** The conversations that have begun, and so can be opened. */
  conversations: string[];
  /** The name of what the user asked for and OpenCode did not confirm. */
  unconfirmed?: string;
  uncleanedWorkers: number;
  cleanups: Cleanup[];
  followUpNotes: string;
  /** What each action that is not allowed would be refused with, to say so before asking to confirm. */
  refusals: Partial<Record<TaskAction, Obstacle>>;
  /** Nothing more happens to the task until the user acts. */
  atRest: boolean;
}

export interface StepView {
  key: string;
  title: string;
  role: string;
  writes: boolean;
  dependsOn: string[];
  state: StepState;
  shownState: ShownStepState;
  can: StepAction[];
  /** Why a step that is stuck cannot be retried now. */
  whyNoRetry?: string;
  conversation?: string;
}

export interface MarkdownDocument {
  title: string;
  markdown: string;
  /** `markdown` with links to the checks' output, for a page that can follow them. */
  linked?: string;
}
