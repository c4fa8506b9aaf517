import type { Arrival } from '../results/state/arrival';
import { Refusal } from '../base/errors';
import type { Landing, LandingStatus } from '../results/state/landing';
import type { Operation, Recovery } from '../results/state/operation';
import type { PullRequest } from '../results/state/pull-request';
import type { Branch, Comment } from '../results/state/result';
import type { Worktree } from '../results/state/worktree';
import type { AllowedDeletion, Alteration, Command, Edit, Flake, Waiver } from './evidence';
import type { Control } from './proof';
import type { Answer, Attachment, Ending, Reply, Request, Retry, ToolReply } from './runtime';
import type { SandboxState, SandboxTerms } from './sandbox';
import type {
  AskedRequest,
  Briefing,
  Budget,
  Claim,
  CleanupItem,
  Closing,
  ConversationPlan,
  Decision,
  DecisionSpec,
  Delivery,
  Halt,
  HeadMove,
  Message,
  News,
  Origin,
  Phase,
  Process,
  Quote,
  Reopening,
  RetryCounts,
  Setup,
  StartingFiles,
  Step,
  StepResult,
  StepSpec,
  Survivor,
  Task,
  Uncommitted,
  Wording,
} from './task';
import type { Change, Conflict, Size } from './trees';
import type { Assumption, Denial } from './unattended';
import type { Wait } from './wait';

export interface Creation extends Wording {
  id: string;
  setup: Setup;
  origin?: Origin;
  quotes?: Quote[];
  attachments?: Attachment[];
  directory: string;
}

/** These are stored. A change that old journals would not satisfy needs a new format version. */
export type TaskEvent =
  | { type: 'created'; task: Creation }
  | { type: 'edited'; wording: Wording }
  | { type: 'phase-changed'; phase: Phase }
  | { type: 'queue-changed'; queued: boolean }
  | { type: 'charter-set'; charter: NonNullable<Task['charter']> }
  | { type: 'worktree-changed'; worktree: Worktree }
  | { type: 'steps-added'; steps: StepSpec[] }
  | { type: 'step-retired'; key: string; replacedBy?: string; byUser?: true }
  | { type: 'step-rewired'; key: string; dependsOn: string[]; continues?: string }
  | { type: 'step-reopened'; key: string; followUp: NonNullable<Step['followUp']> }
  | { type: 'step-started'; key: string; conversation: string; shown?: string[]; triesGoal?: true }
  | { type: 'step-reminded'; key: string }
  | { type: 'step-settled'; key: string; result: Omit<StepResult, 'at'> }
  | { type: 'conversation-planned'; conversation: ConversationPlan }
  | { type: 'conversation-opened'; ref: string; id: string }
  | { type: 'conversation-finished'; ref: string }
  | { type: 'conversation-lost'; ref: string }
  | { type: 'turn-ended'; ref: string; ending: Ending['kind'] }
  | { type: 'retry-seen'; ref: string; retry?: Retry }
  /** `idleMs` has been counted as working time, and turns out to have been a wait. */
  | { type: 'wait-changed'; ref: string; wait: Wait; idleMs?: number }
  | { type: 'model-replied'; ref: string; reply: Reply }
  | { type: 'message-queued'; message: Omit<Message, 'delivery'> }
  | { type: 'message-read'; id: string }
  | { type: 'attachments-added'; attachments: Attachment[] }
  | { type: 'halt-requested'; halt: Omit<Halt, 'delivery' | 'survivors'> }
  | { type: 'halt-verified'; id: string; survivors: Survivor[] }
  /** `id` names a message, a halt or an answered request. */
  | { type: 'delivery-changed'; id: string; delivery: Delivery }
  /** With `answer`, the engine has answered it in the user's place. */
  | {
      type: 'request-seen';
      conversation: string;
      request: Request;
      strayChanges?: string[];
      answer?: Answer;
    }
  | { type: 'request-closed'; id: string; status: AskedRequest['status'] }
  | { type: 'permission-denied'; denial: Denial }
  | { type: 'denials-allowed'; ids: string[] }
  | { type: 'question-declined'; assumption: Assumption }
  | { type: 'sandbox-noted'; state: SandboxState }
  | { type: 'sandbox-configured'; terms: SandboxTerms }
  | { type: 'writes-allowed'; paths: string[] }
  | { type: 'decision-raised'; decision: DecisionSpec }
  | { type: 'decision-closed'; id: string; status: Decision['status'] }
  | { type: 'news-added'; news: News }
  /** `inReply`: in a tool's reply, and not in a message. */
  | { type: 'news-told'; inReply?: true }
  /** What joined the coordinator's turn was repeated in a tool's reply, which it cannot miss. */
  | { type: 'steering-repeated'; ref: string }
  | { type: 'update-requested' }
  | { type: 'briefed'; briefing: Briefing }
  | { type: 'call-answered'; call: string; reply: ToolReply }
  | { type: 'command-ran'; command: Command }
  | { type: 'files-edited'; edit: Edit }
  | { type: 'snapshot-taken'; snapshot: string }
  | { type: 'uncommitted-found'; uncommitted: Uncommitted }
  | { type: 'destruction-changed'; destroyed: Change[] }
  | { type: 'deletions-allowed'; files: AllowedDeletion[] }
  /** Without `move`, HEAD and the branches are back where they were. */
  | { type: 'head-moved'; move?: HeadMove }
  | { type: 'ignored-deleted'; paths: string[] }
  | { type: 'arrival-changed'; arrival: Arrival }
  /** Without `changes`, an undo was itself undone. */
  | { type: 'undone'; changes?: Change[] }
  | { type: 'processes-seen'; processes: Process[] }
  | { type: 'leftovers-ended'; leftovers: string[] }
  | { type: 'profiles-changed'; profiles: Setup['profiles'] }
  | { type: 'test-command-found'; command: string }
  | { type: 'baseline-changed'; baseline: NonNullable<Task['baseline']> }
  | { type: 'checks-run'; after: number }
  /** Without `alteration`, the file alters no check any more. */
  | { type: 'alteration-seen'; path: string; directory?: string; alteration?: Alteration }
  | { type: 'flake-seen'; flake: Flake }
  | { type: 'control-judged'; control: Control }
  | { type: 'starting-files-made'; startingFiles: StartingFiles }
  | { type: 'claim-held'; claim: Claim }
  | { type: 'failure-waived'; waiver: Waiver }
  | { type: 'checks-changed'; checks?: string[]; requiredChecks: string[]; by: 'user' | 'config' }
  | { type: 'set-up-configured'; worktree: NonNullable<Setup['worktree']> }
  | { type: 'closing-assessed'; closing: Closing }
  | { type: 'review-changed'; review: NonNullable<Task['review']> }
  | { type: 'size-measured'; size: Size }
  /** Without `comment`, it is deleted. */
  | { type: 'comment-changed'; id: string; comment?: Comment }
  | { type: 'round-begun'; round: Reopening }
  | { type: 'update-merged'; conflicts: Conflict[] }
  | { type: 'branch-changed'; branch: Branch }
  /** `news` is what the user is notified of. */
  | { type: 'pull-request-changed'; pullRequest: PullRequest; news?: string }
  /** Without `landing`, it is over. */
  | { type: 'landing-changed'; landing?: Landing }
  | { type: 'landing-status-changed'; status?: LandingStatus }
  | { type: 'operation-begun'; operation: Operation }
  | { type: 'operation-ended'; recovery?: Recovery }
  | { type: 'retries-counted'; retryCounts: RetryCounts }
  | { type: 'budget-extended'; budget: Budget }
  | { type: 'time-passed' }
  /** As a commit's first event: the machine has slept since the last commit, so that time was no work. */
  | { type: 'slept' }
  /** The runner ended while the task was starting for an MCP client. */
  | { type: 'start-cut' }
  | { type: 'cleanup-begun'; items: CleanupItem[] }
  | { type: 'cleanup-advanced'; item: CleanupItem }
  | { type: 'deleted' };

export const formatVersion = 3;

/** Events that happened together. One line of a journal. */
export interface Commit<Event> {
  at: number;
  events: Event[];
}

export class NewerFormat extends Refusal {
  constructor(found: number) {
    super(
      'newer-format',
      `This folder's tasks were saved by a newer Taskwright (format ${found}; this one reads format ${formatVersion}). Update Taskwright. Nothing was changed.`,
    );
  }
}
