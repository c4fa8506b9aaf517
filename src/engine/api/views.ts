// What `ProjectApi` returns. All of it is plain JSON.

import type { UnavailableCause } from '../base/errors';
import type { Verdict } from '../evidence/runs';
import type { Attachment } from '../model/runtime';
import type { ShownStepState, StepState, TaskState } from '../model/state';
import type { Cleanup, Quote, Setup } from '../model/task';
import type { Ask } from '../reports/asks';
import type { SentMessage } from '../reports/messages';
import type { BranchView, Comment, Conflict, Size, WorktreeView } from '../results/views/types';
import type { ScheduleAction } from '../schedules/rules/allowed';
import type { Entry, Schedule, Terms } from '../schedules/state/schedule';
import type { StepAction, TaskAction } from '../tasks/rules/allowed';
import type { Ability } from '../tasks/rules/summaries';
import type { UsageLine } from '../usage/state/usage';
import type { MonthlyLimit } from '../usage/views/usage';

export type * from '../results/views/types';
export { depths } from '../model/graph';
export type { Change, Version } from '../model/evidence';
export type { StorageUsage } from '../model/ports';
export type {
  Attachment,
  Catalog,
  PermissionRequest,
  Profile,
  Question,
  Todo,
} from '../model/runtime';
export type { Entry, Run, RunOptions, Source } from '../schedules/state/schedule';
export type { ShownStepState, StepState, TaskState } from '../model/state';

export type { Cleanup, CleanupItem, Quote } from '../model/task';
export type { Trigger } from '../schedules/state/trigger';
export type { Usage, UsageLine } from '../usage/state/usage';
export type { Activity } from '../reports/activity';
export type { Ask } from '../reports/asks';
export type { SentMessage } from '../reports/messages';
export type { Bar, Lane, Meter } from '../reports/timeline';
export type { ToolLine, Transcript, TranscriptLine } from '../reports/transcript';
export type { CommandView, Overview, StepDetails } from '../reports/overview';
export type { ScheduleAction } from '../schedules/rules/allowed';
export type { StepAction } from '../tasks/rules/allowed';
export type { Ability } from '../tasks/rules/summaries';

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

export type OpenCodeStatus =
  | { kind: 'stopped' | 'starting' | 'running' }
  | { kind: 'unavailable'; code: UnavailableCause; message: string };

/** A task in a list. It is known without reading the task's journal. */
export interface TaskRow {
  id: string;
  title: string;
  createdAt: number;
  state: TaskState;
  /** The state in words, or what matters more than it. */
  status: string;
  /** `status` says that something is amiss. */
  warning: boolean;
  acceptedWithBlockers: boolean;
  /** It has work in a worktree that waits to be applied. */
  unapplied: boolean;
  /** Of a result that waits for the user's review, which it does while it can be marked as reviewed. */
  size?: Size;
  stepCounts: { completed: number; unretired: number; all: number };
  openAsks: number;
  /** The schedule that it is a run of. */
  schedule?: string;
  can: Ability[];
}

export interface TaskView extends TaskRow {
  goal: string;
  notes: string;
  /** To pass back with an edit. */
  revision: number;
  setup: Setup;
  follows?: { task: string; title: string; worktree?: string };
  quotes: Quote[];
  attachments: Attachment[];
  /** What the user has said to it, and the coordinator to its steps. Oldest first. */
  messages: SentMessage[];
  /** Where it works. A worktree may have been removed since. */
  directory: string;
  steps: StepView[];
  /** Every permission, question and decision, oldest first. */
  asks: Ask[];
  /** Those that belong under Needs you. */
  inbox: Ask[];
  /** Those whose work is the user's to review. */
  worktrees: WorktreeView[];
  changedFiles: number;
  /** Those that have not been sent. */
  comments: Comment[];
  /** The user has asked for changes before, so there is an earlier result to compare with. */
  wasRevised: boolean;
  /** What the user is settling by hand. */
  merging?: Conflict[];
  branch?: BranchView;
  coordinator?: string;
  /** The conversations that have begun, and so can be opened. */
  conversations: string[];
  /** The name of what the user asked for and OpenCode did not confirm. */
  unconfirmed?: string;
  uncleanedWorkers: number;
  cleanups: Cleanup[];
  followUpNotes: string;
  /** What each action that is not allowed would be refused with, to say so before asking to confirm. */
  refusals: Partial<Record<TaskAction, string>>;
  /** Nothing more happens to it until the user acts. */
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
  conversation?: string;
}

export interface StartPreview {
  warning?: string;
  /** Those that can edit. */
  agents: string[];
  /** It has images, and this says which of its models cannot read them. */
  imageWarning?: string;
}

export interface MarkdownDocument {
  title: string;
  markdown: string;
  /** The same with links to the checks' output, for a page that can follow them. */
  linked?: string;
}

export interface ScheduleRow extends Pick<
  Schedule,
  'phase' | 'pausedBy' | 'rule' | 'options' | 'watchProblem'
> {
  id: string;
  title: string;
  createdAt: number;
  /** Its trigger in words. */
  when: string;
  /** When it is next due, which may be in the past. Absent if no time is to come. */
  nextAt?: number;
  /** The task of the run that has not ended. It may not have been made yet. */
  pending?: string;
  /** Why that run has not been able to start. */
  failure?: { message: string; retryAt: number };
  can: ScheduleAction[];
  /** What to offer here for the pending run. */
  runCan: Ability[];
}

export interface ScheduleView extends ScheduleRow, Terms, Pick<Schedule, 'handled'> {
  revision: number;
  /** Oldest first. */
  history: Entry[];
  refusals: Partial<Record<ScheduleAction, string>>;
}

export interface UsageReport {
  /** Whose days and months these are. */
  zone: string;
  /** The present one, as "yyyy-MM". */
  month: string;
  limit?: MonthlyLimit;
  /** Of all time, oldest first. */
  lines: UsageLine[];
}

/** How deep OpenCode lets subagents nest in this project. */
export interface Depth {
  /** As the project's config has it, and empty when the project inherits. */
  saved: string;
  effective:
    | { kind: 'known'; depth: number }
    /** The server read its config before the change, and has work that a restart would cut. */
    | { kind: 'waiting'; depth: number }
    | { kind: 'unknown'; cause: string };
}

/** One of OpenCode's own interfaces, for the client to run. No shell reads it. */
export interface Terminal {
  /** To pass to `close-terminal`. */
  id: string;
  directory: string;
  binary: string;
  args: string[];
  /** To lay over the client's own. Null unsets a variable. */
  env: Record<string, string | null>;
}

/** What a form offers as a folder's project checks. */
export interface CheckChoices {
  checks: { command: string; ticked: boolean }[];
  /** They come from the repository's config or from the user. Otherwise they are only proposed. */
  confirmed: boolean;
  /** The config's own list, so that a form can tell when it has changed. */
  configured?: string[];
  /** The required checks that the repository's config adds. */
  required: string[];
}

export interface CheckProgress {
  command: string;
  done: number;
  all: number;
}

export interface CheckResult {
  command: string;
  verdict: Verdict;
  /** Such as "41 passed, 2 failed". */
  summary: string;
  failing: string[];
  /** Its end. */
  output: string;
}
