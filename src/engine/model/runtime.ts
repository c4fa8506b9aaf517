import type { Signal } from '../base/signal';
import type { CommandOutcome, Dialect } from './evidence';
import type { Launcher, RefusedWrite } from './sandbox';

/**
 * What the engine needs from OpenCode, in the engine's words.
 *
 * Every call except `isRunning` starts the server when none is running. A call can fail in three
 * ways: `Unavailable` and `Rejected` mean that nothing was done, and any other error means that
 * the outcome is unknown.
 */
export interface Runtime {
  /** Hints to look again. They can be lost, repeated or late. */
  readonly notices: Signal<Notice>;
  /** Names who answers the plugin. Call it before anything else. */
  serve(host: RuntimeHost): void;
  /** A server never outlives the engine that started it. */
  isRunning(): boolean;
  catalog(): Promise<Catalog>;
  /** Has OpenCode read its config again, unless that would cut work short. Says whether it will. */
  refresh(): Promise<boolean>;

  /** Creates a conversation. After an unknown outcome, ask `find` before opening again. */
  open(spec: ConversationSpec): Promise<string>;
  find(ref: string, directory: string): Promise<string | undefined>;
  /** After an unknown outcome, `look` for the id before sending again. */
  send(to: Address, message: Prompt): Promise<void>;
  look(at: Address): Promise<Observation>;
  answer(at: Address, request: string, answer: Answer): Promise<void>;
  /** Ends the turn, its shell commands and, unless it `keepsInput`, its queued input. Descendants may run on. */
  interrupt(at: Address, options?: { keepsInput?: boolean }): Promise<void>;
  /** The conversations in this folder that are in a turn. */
  active(directory: string): Promise<string[]>;
  describe(at: Address): Promise<ConversationInfo | undefined>;
  /** With `latest`, only that many of its last messages. */
  transcript(at: Address, latest?: number): Promise<TranscriptEntry[]>;
  /** The end of what a running command has printed, by its `outputId`. */
  outputOf(at: Address, outputId: string): Promise<string>;
  remove(at: Address): Promise<void>;
  /** Resolves when OpenCode has set a folder up and is about to ask a model there, or after a moment. */
  firstRequestIn(directory: string): Promise<void>;
  /** Ends what OpenCode keeps running for a folder, such as MCP and language servers. */
  release(directory: string): Promise<void>;
  /** Returns a path to a folder of Taskwright's that agents can use as they use their temporary folder. */
  offer(directory: string, name: string): string;
  withdraw(address: string): void;

  /** The user's own conversations in this project, latest first. Both of these only read. */
  followable(): Promise<Followable[]>;
  /** Nothing, if it has been deleted. */
  followed(id: string): Promise<TranscriptEntry[] | undefined>;
}

export interface RuntimeHost {
  callTool(call: ToolCall): Promise<ToolReply>;
  /**
   * Asked before each model request. "No" ends the turn. `brokenOff` is given when OpenCode is about to
   * repeat a request whose tool calls have run, without telling the model of them.
   */
  mayAskModel(at: Address, brokenOff?: Setback): Promise<boolean>;
  /** Asked when OpenCode summarises a conversation. The text goes with each request from then on. */
  lastingText(at: Address): Promise<string | undefined>;
  /**
   * Asked just before each shell command. `callers` are the conversations that it may be from.
   * Without a launcher it runs outside the sandbox, and after a `Refusal` it does not run.
   */
  launcherFor(directory: string, callers: string[]): Promise<Launcher | undefined>;
  /**
   * The action waits for both of these, so the folder holds still while it is fingerprinted.
   * A command may be announced before its permission, and is then announced again after it.
   * A `Refusal` stops an edit.
   */
  actionStarted(at: Address, action: Action): Promise<void>;
  /** May give a warning, which the model reads with the action's result. */
  actionEnded(at: Address, action: EndedAction): Promise<string | void>;
}

export interface Address {
  id: string;
  directory: string;
}

export interface Profile {
  agent?: string;
  /** "provider/id" */
  model?: string;
  variant?: string;
}

export interface Prompt {
  id: string;
  text: string;
  profile: Profile;
  /** The model is shown these beside the text. */
  files?: Required<Attachment>[];
  /** Replaces what the conversation may do. */
  access?: Access;
  /** The message only starts a turn. The model is shown the text only if its own reply broke off. */
  isFiller?: true;
}

/** A task's own copy of a file. */
export interface Attachment {
  /** No other attachment of the task has it. */
  name: string;
  file: string;
  bytes: number;
  /** An image's own type, `text/plain` for any text, and absent for the rest. */
  mime?: string;
}

export interface Access {
  /** The Taskwright tools that it is shown. */
  tools: string[];
  readOnly: boolean;
  /** OpenCode's own tools that would only lengthen each request. */
  without?: ('todowrite' | 'question')[];
  /** Patterns of shell commands that it may not run. */
  forbidden?: string[];
}

export interface ConversationSpec extends Access {
  /** The engine's name for it, chosen before it exists. */
  ref: string;
  title: string;
  directory: string;
  parent?: string;
  /** That of its first message, for an OpenCode that can take it now and save the time then. */
  profile?: Profile;
}

export interface ConversationInfo {
  title: string;
  directory: string;
  parent?: string;
  /** Set when Taskwright opened it. */
  ref?: string;
  children: string[];
}

export interface Followable {
  id: string;
  title: string;
  updatedAt: number;
}

export interface ToolCall {
  /** The same on every delivery of one call. */
  id: string;
  /** From OpenCode's context, never from the model. */
  caller: Address;
  tool: string;
  args: unknown;
  /** An earlier call in the same reply has failed, which the model does not know yet. */
  afterFailure?: boolean;
}

export interface ToolReply {
  ok: boolean;
  text: string;
  /** The call worked, and what it found counts as a failure for the calls after it. */
  failing?: boolean;
}

/** `call` is the provider's id for the tool call. Some providers reuse them. */
export type Action =
  | { kind: 'command'; call: string; command: string; folder: string; shell?: Dialect }
  /** Without `paths` it is a tool that Taskwright does not know, which may write anywhere. */
  | { kind: 'edit'; call: string; paths?: string[]; denied?: true; refusedWrites?: RefusedWrite[] };

export type EndedAction =
  (Extract<Action, { kind: 'command' }> & CommandOutcome) | Extract<Action, { kind: 'edit' }>;

export type PastAction = EndedAction & { startedAt: number; endedAt: number };

/** One model request and what it cost. A request that failed and cost nothing is none. */
export interface Reply {
  id: string;
  profile: Profile;
  cost: number;
  tokens: number;
  /** How many of those the provider read from its cache. */
  cached?: number;
  compaction: boolean;
}

export interface Retry {
  attempt: number;
  reason: string;
  nextAt: number;
}

/** A failed request that may succeed later, with nothing changed. */
export interface Setback {
  /** A `limit` is a rate limit or a quota that names its `resetAt`. With `opencode`, OpenCode failed before it asked. */
  kind: 'outage' | 'limit' | 'silence' | 'opencode';
  provider: string;
  cause: string;
  resetAt?: number;
}

/** A model request is open, and no tool runs. */
export interface Asking {
  provider: string;
  /** The arguments of a tool call are arriving. */
  isWritingCall: boolean;
}

export type Observation =
  | { kind: 'gone' }
  | {
      kind: 'seen';
      /** How the latest turn ended. Absent while it runs. */
      ending?: Ending;
      retry?: Retry;
      /** Why it is about to retry, or why it has failed, if waiting may help. */
      setback?: Setback;
      asking?: Asking;
      /** The ids of the messages that it holds. */
      received: string[];
      /** Those of them that have gone into a model request. */
      read: string[];
      replies: Reply[];
      actions: PastAction[];
      /** Only those that can still be answered. */
      requests: Request[];
      /** Children that it started by itself. */
      helpers: string[];
    };

export type Ending =
  | { kind: 'answered'; text: string }
  | { kind: 'aborted' }
  | { kind: 'failed'; cause: string }
  /** Idle with its turn unfinished. A turn that is about to begin looks the same. */
  | { kind: 'cut' };

export type Request = PermissionRequest | { kind: 'question'; id: string; questions: Question[] };

export interface PermissionRequest {
  kind: 'permission';
  id: string;
  action: string;
  targets: string[];
  /** The diff of an edit, or what else helps to judge it. */
  detail?: string;
  /** The whole command line, if a shell command asks. */
  command?: string;
  /** What "Always" would allow, and how far and how long that reaches. */
  always: { patterns: string[]; reach: string; stored?: true };
}

export interface Question {
  header: string;
  text: string;
  options: Option[];
  multiple: boolean;
  freeText: boolean;
}

export interface Option {
  label: string;
  description?: string;
}

export type Answer =
  | { kind: 'permission'; choice: 'once' | 'always' | 'reject' }
  | { kind: 'question'; choices: string[][] }
  /** Only the engine gives this one. The model reads the message, and goes on. */
  | { kind: 'declined'; asked: Request['kind']; message: string };

export type Notice =
  | { kind: 'changed'; at: Address }
  | { kind: 'replied'; at: Address; reply: Reply }
  | { kind: 'progress'; at: Address; progress: Progress }
  /** Notices may have been missed. */
  | { kind: 'reconnected' }
  | { kind: 'server-lost' };

/** What a conversation is doing. It is only shown, and nothing is decided from it. */
export type Progress = { kind: 'asking' | 'answering' } | { kind: 'tool'; use: ToolUse };

/** A call of one of OpenCode's tools, as a person follows it. */
export interface ToolUse {
  call: string;
  tool: string;
  does: 'run' | 'edit' | 'read' | 'search' | 'fetch' | 'delegate' | 'plan' | 'other';
  /** Its command, file, pattern or address. */
  subject: string;
  status: 'running' | 'completed' | 'failed';
  /** As JSON. */
  input: string;
  output: string;
  /** Given where the output of a running command has to be asked for. */
  outputId?: string;
  exit?: number;
  /** Unified. */
  diff?: string;
  todos?: Todo[];
}

export interface Todo {
  text: string;
  status: 'pending' | 'active' | 'done' | 'cancelled';
}

export interface Catalog {
  /** Why a provider that the user has signed in to may be missing. */
  loginNote?: string;
  models: { id: string; name: string; variants: string[]; readsImages: boolean }[];
  /** Absent where OpenCode picks one only when it is asked. */
  defaultModel?: string;
  /** The default comes first. */
  agents: {
    name: string;
    mode: 'primary' | 'subagent' | 'all';
    model?: string;
    /** False if its rules deny edits, but for a few named places. */
    edits: boolean;
  }[];
}

export type TranscriptEntry =
  /** `sentAs` is the id under which a user's message was sent. */
  | { kind: 'user' | 'assistant' | 'error'; id: string; at: number; text: string; sentAs?: string }
  | ({ kind: 'tool'; id: string; at: number } & ToolUse);
