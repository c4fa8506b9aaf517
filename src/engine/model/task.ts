import type { Arrival, Hindrance, WhenReady } from '../results/state/arrival';
import type { Landing, LandingBranch, LandingStatus } from '../results/state/landing';
import type { Operation, Recovery } from '../results/state/operation';
import type { PullRequest } from '../results/state/pull-request';
import type { Branch, Comment, CommentReply, Mark } from '../results/state/result';
import type { Worktree, WorktreeBase } from '../results/state/worktree';
import type { Move } from '../schedules/state/trigger';
import type {
  AllowedDeletion,
  Alteration,
  BaselineDoubts,
  Check,
  Command,
  Edit,
  Flake,
  Waiver,
} from './evidence';
import type { Control, Proof } from './proof';
import type { PlaybookDefinition } from './playbook-definition';
import type {
  Answer,
  Attachment,
  Ending,
  Option,
  Profile,
  Reply,
  Request,
  Retry,
  ToolReply,
} from './runtime';
import type { SandboxState, SandboxTerms } from './sandbox';
import type { Change, Conflict, Size } from './trees';
import type { Assumption, Denial } from './unattended';
import type { Wait } from './wait';

/** Everything known about a task. Only `apply` makes one. */
export interface Task extends Wording {
  id: string;
  createdAt: number;
  /** Counts the edits of its wording. */
  revision: number;
  setup: Setup;
  origin?: Origin;
  quotes: Quote[];
  /** Those that it was created with, and then those of the user's messages. */
  attachments: Attachment[];
  /** Where its conversations work. */
  directory: string;
  phase: Phase;
  /** It is under way, and waits for other tasks to make room on the machine. */
  queued?: true;

  /** What its playbook had the coordinator fix before the work, and the decision to approve that. */
  charter?: { value: unknown; approval?: string };
  worktrees: Worktree[];
  steps: Step[];
  planChangedAt?: number;
  conversations: Conversation[];
  messages: Message[];
  halts: Halt[];
  requests: AskedRequest[];
  decisions: Decision[];
  denials: Denial[];
  assumptions: Assumption[];
  /** What the coordinator has not been told yet. */
  news: News[];
  /** What was put in a tool's reply in the coordinator's turn. If that is cut, it is news again. */
  newsInReply?: News[];
  wokenAt: number;
  briefing?: Briefing & { at: number };
  updateRequested: boolean;
  /** The replies to tool calls that changed something, so that a repeat changes nothing. */
  calls: Record<string, ToolReply>;

  /** Absent for the usual sandbox, and in tasks from releases that had none. */
  sandbox?: SandboxState;
  commands: Command[];
  edits: Edit[];
  /** The project's test command, as found when the task started. A model runs it, where the task has no project checks. */
  testCommand?: string;
  /** Only in tasks from releases that began each task with a baseline, which the user could skip. */
  baseline?: 'wanted' | 'over' | 'skipped';
  /** How many of the models' actions had changed files when the engine last began the user's checks. */
  checkedAfter: number;
  alterations: Alteration[];
  waivers: Waiver[];
  flakes: Flake[];
  controls: Control[];
  /** A worktree in which a model can run its own commands on the files that the task began with. */
  startingFiles?: StartingFiles;
  /** The request for Ready that is judged again once the engine's own verifier has passed. */
  heldClaim?: Claim;
  /** How the user has changed its checks since it started. */
  checkEdits: { removed: string[]; added: string[] }[];
  uncommitted?: Uncommitted;
  /** The changes that wiped out some of that work, until the user has decided or it is back. */
  destroyed: Change[];
  /** The files from which the user has let it delete uncommitted lines. */
  allowedDeletions: AllowedDeletion[];
  /** For a task in the user's folder: what its commands did to HEAD and the branches, and which ignored files they deleted. */
  headMove?: HeadMove;
  deletedIgnored: string[];
  /** Where its result stands on the way to where `whenReady` says. */
  arrival?: Arrival;
  /** What Undo Task did to the folder, while that stands. */
  undone?: Change[];
  /** What its commands have left running. Absent before it starts, and once they have been ended. */
  processes?: Process[];
  /** What still ran when it was over. */
  leftovers?: string[];
  /** The latest snapshot of `directory` that the task knows. */
  snapshot?: string;
  /** The coordinator's latest account, with the engine's verdict on its checks. */
  closing?: Closing;
  /** Each time that it was opened again after Ready. */
  rounds: Round[];
  /** Absent for a task that became Ready before reviews were kept track of. */
  review?: 'due' | 'done';
  /** Of the result, once it has been measured. */
  size?: Size;
  /** Those that have not been sent yet. */
  comments: Comment[];
  branch?: Branch;
  pullRequest?: PullRequest;
  /** The landing that this task is the first of, while that is under way. */
  landing?: Landing;
  landingStatus?: LandingStatus;
  /** Each branch that a landing has ever put a result of the task on. */
  landingBranches?: LandingBranch[];
  /** What is being done to the user's folder or repository. A task has one such operation at a time. */
  operation?: Operation;
  /** How the last operation ended, if it was interrupted. */
  recovery?: Recovery;
  retryCounts: RetryCounts;

  /** The set-up's budget and every extension of it. */
  budget: Budget;
  workedMs: number;
  /** The time from each start to the end that followed it. `since` is a start that has none yet. */
  elapsed: { ms: number; since?: number };
  /** Where its time went, in the order in which they began. */
  spans: Span[];
  updatedAt: number;
  cleanups: Cleanup[];
  deleted: boolean;
}

/** `previous` is the closing that made the task Ready before it, and `previousParts` are those that were tried in that result. */
export type Round = Reopening & {
  after: Mark;
  previous?: Closing;
  previousParts?: Pick<Control, 'directory' | 'parts'>[];
};

/** Why a task that was Ready has been opened again. */
export type Reopening = {
  worktree?: string;
  /** The branch that the round's work lies on, in place of the user's folder. */
  onto?: string;
  /** Present if the round deals with the task's pull request. While that is followed, the round is pushed at Ready. */
  forHost?: true;
} &
  /** With `allowed`, the user has allowed those of the task's denials, and has no comments. */
  (
    | { kind: 'changes'; comments: Comment[]; reviewed: Change[]; allowed?: string[] }
    /** `before` is the worktree as the update found it. `conflicts` is absent until the merge has been made. */
    | {
        kind: 'update';
        wasVerified: boolean;
        before: { base: WorktreeBase; result: string };
        conflicts?: Conflict[];
      }
  );

export interface StartingFiles extends BaselineDoubts {
  directory: string;
  /** The path that a model is given, which leads to `directory`. */
  address: string;
  snapshot: string;
}

export interface Process {
  pid: number;
  command: string;
}

/** The files that held work of the user's when the task began. */
export interface Uncommitted {
  /** Absent in a repository that has none yet. */
  commit?: string;
  /** The one that was checked out. */
  branch?: string;
  paths: string[];
  /** Those that the task saw in earlier rounds, if it has since moved to a branch's files. */
  absent?: string[];
}

/** Where HEAD is. It has no `branch` when it is detached, and no `commit` in a new repository. */
export interface Head {
  branch?: string;
  commit?: string;
}

/** `tips` has the commit of each local branch. */
export interface Heads extends Head {
  tips: Record<string, string>;
}

export interface HeadMove {
  from: Head;
  to: Head;
  /** A branch without `to` was deleted. One that `isForward` has only gained commits. */
  branches: { name: string; from: string; to?: string; isForward: boolean }[];
  /** The user has chosen to leave it so. */
  isAccepted?: true;
}

export interface Wording {
  title: string;
  goal: string;
  notes: string;
}

/** Text that the user points to and did not write, such as a compiler's message or an issue. */
export interface Quote {
  source: string;
  text: string;
}

/** `id` is a step's key, or that of a request or a decision. Without `to` it has not ended. */
export interface Span {
  kind: 'step' | 'coordinator' | 'ask' | 'held';
  id?: string;
  from: number;
  to?: number;
}

/** Frozen at creation. Only the user changes its checks and its sandbox. */
export interface Setup {
  playbook: string;
  /** Its own copy of a repository's playbook. */
  definition?: PlaybookDefinition;
  /** By role, with `coordinator`, and `worker` for any role without an entry. */
  profiles: Record<string, Profile>;
  delegation: 'subagents' | 'independent';
  workIn: 'folder' | 'worktree';
  /** Only for a worktree. Without it, the result is kept for review. */
  whenReady?: WhenReady;
  /** `files`, `head` or a git revision. Without it, a follow-up starts from unapplied work, and else from the files. */
  startFrom?: string;
  /** No step writes until the user has approved the plan. */
  planFirst?: true;
  /** The engine denies permissions and declines questions, instead of waiting for the user. */
  unattended?: true;
  sandbox?: SandboxTerms;
  requiredChecks: string[];
  /** The project checks. Absent when nobody chose, and empty when the user chose none. */
  checks?: string[];
  /** From the repository's config. */
  worktree?: { copyFiles: string[]; setUpCommand: string };
  /** The folder was not trusted yet, so the checks in its config are added when the task starts. */
  configUnread?: true;
  budget: Budget;
}

/** Zero means no limit. */
export interface Budget {
  cost: number;
  requests: number;
  minutes: number;
}

export type Origin =
  | /** With `byModel`, the earlier task's coordinator wrote the goal. */
    { kind: 'follow-up'; task: string; title: string; worktree?: string; byModel?: true }
    /** Another agent handed the goal over. `client` is the name that its program gave itself. Unless it `starts` the task, that is left to the user, as it is once a start has been cut short. */
  | { kind: 'mcp'; client?: string; starts?: boolean }
  | ({
      kind: 'run';
      schedule: string;
      /** Absent for a manual run. */
      day?: string;
      /** Given where its day does not tell it from other runs. */
      due?: { at: number; zone: string };
      /** When the user asked for a manual run. */
      asked?: { at: number; zone: string };
      move?: Move;
      /** The checks whose failure it was started for. */
      failedChecks?: string[];
    } & Digest);

export type Phase =
  | { kind: 'prepared' | 'working' | 'paused' | 'stopped' }
  /** With `again`, a claim is judged anew after the user's decision, and no tool call waits for it. */
  | { kind: 'checking'; call: string; claim: Claim; again?: true }
  | { kind: 'interrupted'; reason: string }
  /** `accepted` holds the blockers that were open when the user accepted the result. */
  | { kind: 'ready'; accepted: string[] };

export interface StepSpec {
  key: string;
  title: string;
  instructions: string;
  role: string;
  dependsOn: string[];
  writes: boolean;
  checkpoint: boolean;
  /** The earlier step whose conversation it goes on in. */
  continues?: string;
  /** It runs in the coordinator's conversation. */
  byCoordinator?: true;
  /** The engine added it, to verify a change that no test shows. */
  byEngine?: true;
  /** The names of those that its worker is given. Without this, all. */
  attachments?: string[];
}

export interface Step extends StepSpec {
  /** `pending` is shown as waiting or queued, by its dependencies. */
  status: 'pending' | 'running' | 'completed' | 'failed' | 'blocked' | 'retired';
  conversation?: string;
  startedAt?: number;
  reminded: boolean;
  /** For a verifier that has started: the keys of the changes to the checks that it was shown. */
  shown?: string[];
  /** For a verifier that has started: no test showed the change, so it was told to try the goal itself. */
  triesGoal?: true;
  /** What its worker is told when it goes on. */
  followUp?: { text: string; byUser: boolean };
  /** Oldest first. The last is the step's result unless it came late. */
  results: StepResult[];
  replacedBy?: string;
  /** Why it is retired, unless the coordinator chose that: the user skipped it, or the task ended first. */
  dropped?: 'skipped' | 'unfinished';
}

export interface StepResult {
  outcome: 'completed' | 'failed' | 'blocked' | 'needs-decision' | 'interrupted';
  summary: string;
  checks: Check[];
  risk: Risk[];
  artifact?: unknown;
  /** What it changed in a worktree of its own, as a diff that may be cut short. */
  patch?: string;
  /** Likewise: what shows that change, and what it does to the checks. */
  proof?: Proof;
  checkChanges?: CheckChange[];
  snapshot?: string;
  /** It arrived after the step was retired, and is only history. */
  late: boolean;
  at: number;
}

export interface Risk {
  item: number;
  reason: string;
  /** The engine set it. Any other is a model's claim. */
  byEngine?: true;
}

export interface ConversationPlan {
  ref: string;
  kind: 'coordinator' | 'worker' | 'helper';
  directory: string;
  parent?: string;
  /** The step that it works on now. A coordinator keeps it until its next turn outside the step. */
  step?: string;
  profile: Profile;
  /** As OpenCode was last told, which can outlast a step. `mayEdit` says what is allowed now. */
  readOnly: boolean;
}

export interface Conversation extends ConversationPlan {
  /** OpenCode's id, once it has accepted the conversation. */
  id?: string;
  /** A message was queued for it and the end of its turn has not been seen. */
  inTurn: boolean;
  /** It has had its say, so its turn is ended in place of the next model request. */
  finished: boolean;
  /** A message joined its turn, and it may not have read that yet. */
  steered?: boolean;
  ending?: Ending['kind'];
  /** OpenCode itself is about to ask the provider again. */
  retry?: Retry;
  wait?: Wait;
  /** `step` is the one that it, or whoever it works for, had at the time. */
  replies: Record<string, Omit<Reply, 'id'> & { at: number; step?: string }>;
  gone: boolean;
}

/** Where something that the engine sends stands. */
export type Delivery = 'pending' | 'unconfirmed' | 'accepted' | 'cancelled';

export interface Message {
  id: string;
  conversation: string;
  text: string;
  /** Set when a user's action caused it. Such a message is sent again only on their click. */
  action?: 'start' | 'message' | 'answer' | 'resume';
  said?: Said;
  /** It is the user's Request Update, which has no bearing on the work. */
  asksForUpdate?: true;
  /** It has a step's worker go on, so it is not sent once the step has been cut. */
  ofStep?: true;
  /** The message takes up a turn that the provider cut short. */
  isRetry?: true;
  /** The message says nothing new, so any other message can stand in for it. */
  isFiller?: true;
  /** Their names. */
  attachments?: string[];
  delivery: Delivery;
  /** When a model was first shown what was `said`. */
  readAt?: number;
}

/** Someone's own words inside a message. Without `step` they are for the coordinator. */
export interface Said {
  by: 'user' | 'coordinator';
  text: string;
  step?: string;
  at: number;
  /** Says which model cannot read an image that came with it. */
  imageWarning?: string;
}

export interface Halt {
  id: string;
  cause: 'pause' | 'stop' | 'engine';
  /** The conversations to end, with their helpers. Absent for the whole task. */
  only?: string[];
  /** The turn is to be taken up again, so the messages that wait for it must stay. */
  keepsInput?: true;
  delivery: Delivery;
  survivors: Survivor[];
}

export interface Survivor {
  id: string;
  title: string;
}

export interface AskedRequest {
  request: Request;
  conversation: string;
  strayChanges?: string[];
  /** The engine answered it at once, because the task runs unattended. */
  byEngine?: true;
  at: number;
  status:
    | { kind: 'open' | 'expired' | 'answered-elsewhere' }
    | { kind: 'answered'; answer: Answer; delivery: Delivery; at: number };
}

export interface DecisionSpec {
  id: string;
  asker: Asker;
  question: string;
  why: string;
  options: DecisionOption[];
  /** The checks that stand in the way, which the user can accept or correct. */
  checks?: Check[];
  /** The files that the task has changed although it should not have. */
  strayChanges?: string[];
  /** The request for Ready that led to it. */
  claim?: Claim;
  /** The paths outside the sandbox, and the ids of the denials, that its options would allow. */
  writes?: string[];
  denials?: string[];
}

export type Asker =
  | { kind: 'coordinator' }
  | { kind: 'step'; key: string }
  | {
      kind: 'engine';
      cause:
        | 'blockers'
        | 'stall'
        | 'fault'
        | 'provider'
        | 'worktree'
        | 'budget'
        | 'destroyed'
        | 'head'
        | 'arrival';
      blockers: string[];
      /** With `arrival`: what is in the result's way. */
      hindrance?: Hindrance;
    };

export interface DecisionOption extends Option {
  /** Its effect, `approve` or `decline` for a charter, `change-plan`, or else its number from 1. */
  id: string;
  /** What the engine does. Without one, the choice is passed to whoever asked. */
  effect?:
    | 'try-again'
    | 'extend'
    | 'waive'
    | 'restore'
    | 'leave'
    | 'accept'
    | 'stop'
    | 'approve-plan'
    | 'go-back'
    | 'go-ahead'
    | 'keep'
    | 'allow-write'
    | 'always-allow-write'
    | 'deny-write'
    | 'allow-denied';
}

export interface Decision extends DecisionSpec {
  at: number;
  status:
    | { kind: 'open' | 'withdrawn' }
    | { kind: 'settled'; option: string; label: string; note?: string; at: number };
}

export interface News {
  text: string;
  urgent: boolean;
  /** The user said it, so the task cannot be Ready before the coordinator has heard it. */
  byUser?: true;
}

export interface Briefing {
  summary: string;
  achieved?: string[];
  ongoing?: string[];
  obstacles?: string[];
  next?: string[];
}

export interface NamedCheck {
  command: string;
  skipped?: string;
  knownFailure?: string;
}

/** What the coordinator says when it closes. None of it is proof. */
export interface Claim {
  summary: string;
  checks: NamedCheck[];
  /** Absent when the coordinator gave no Risk line, and empty for "none". */
  risk?: Risk[];
  next: string;
  /** Why no test can show the change. */
  untested?: string;
  /** For the commit that takes this round's changes. */
  subject?: string;
  comments?: CommentReply[];
  /** Of a run: there is nothing in it for the user to read. */
  foundNothing?: boolean;
}

export interface Closing extends Omit<Claim, 'checks'> {
  checks: Check[];
  /** Absent while the change lacks any, and in tasks from releases that did not ask for it. */
  proof?: Proof;
  /** Its writing steps completed, and no file has changed. */
  wroteNothing?: true;
  /** How many rounds the task had had, if any. */
  round?: number;
  /** What its playbook says that a reader must not miss. */
  caveats?: string[];
  checkChanges?: CheckChange[];
  /** Files whose change by the task is no longer in the folder. */
  lost?: string[];
  /** Files from which the result deletes uncommitted lines of the user's. */
  deleted?: string[];
  unreadable?: string[];
  snapshot?: string;
}

/** Something that makes the checks themselves less than they were, which a verifier must look at. */
export interface CheckChange {
  /** Tells it from the same file or check in another state. */
  key: string;
  /** Identifies what was weakened in a test file, whatever tests are added to it later. */
  gist?: string;
  /** A file's path, or a check's command. */
  subject: string;
  what: string;
  hunks?: string;
}

/** The counts that keep a task from going round in circles. */
export interface RetryCounts {
  /** The blockers that each correction set out to fix. */
  corrections: string[][];
  /** Refusals of Ready since the coordinator last came closer. */
  refusals: number;
  fewestGaps?: number;
  /** Times told to continue since the last progress. */
  nudges: number;
}

export interface Cleanup {
  at: number;
  items: CleanupItem[];
}

export interface CleanupItem {
  conversation: string;
  title: string;
  outcome: 'removed' | 'kept' | 'pending';
  reason?: string;
}

/** By source: the last message that was delivered, and how much of its text. */
export type Cursors = Record<string, { id: string; at: number; length: number }>;

export interface Digest {
  /** For the coordinator. */
  text: string;
  /** Where the cursors go if the run completes. */
  cursors: Cursors;
  /** For the report. */
  notices: string[];
}
