// What a client and a runner say to each other, in JSON-RPC. Every release must be able to send and
// read `hello`, `status`, `stop` and `goodbye`, so those only ever gain fields.

import { NotificationType, RequestType } from 'vscode-jsonrpc/node';
import type { Outsider } from '../api/actions/declare';
import type { ProjectApi, ProjectChange } from '../api/project';
import type { Preferences, RunnerEvent, RunnerStatus } from '../api/runner';
import type { Failure } from '../base/errors';
import { limits } from '../base/limits';
import type { Build } from './store-files';

/** Raise it when a client of an earlier release would misread `ProjectApi`. */
export const protocolVersion = 1;

/** What a runner needs to know before it does anything. */
export interface Introduction {
  env: NodeJS.ProcessEnv;
  preferences: Preferences;
  formerStorage?: string;
}

/** A new runner reads this from its standard input, so that no secret is on a command line. */
export interface Launch extends Introduction {
  directory: string;
  home: string;
  /** The process only starts the real runner, and exits. An MCP client may kill every descendant of its server, and the runner must not be one. */
  isGoBetween?: boolean;
}

export interface Hello extends Introduction {
  token: string;
  protocol: number;
  build: Build;
  /** An `agent` is a terminal that a task started. It may only read. */
  kind: 'window' | 'terminal' | 'agent';
  /** The terminal is an MCP server. This is no `kind`, since an earlier runner must be able to read the message. */
  isMcp?: true;
}

/** Returns undefined for a client that is the user. */
export function outsiderOf({ kind, isMcp }: Hello): Outsider | undefined {
  return kind === 'agent' ? kind : isMcp && 'mcp';
}

export type CallName = Exclude<keyof ProjectApi, 'subscribe' | 'close'>;

export interface Call {
  name: CallName;
  args: unknown[];
  preferences?: Preferences;
}

/** `replaced` means that calls without an answer were not begun, and can go to the next runner. */
export type Goodbye = { reason: 'replaced' | 'stopped' };

export const messages = {
  hello: new RequestType<Hello, void, Failure>('hello'),
  status: new RequestType<{ token: string }, RunnerStatus, Failure>('status'),
  stop: new RequestType<{ token: string }, void, Failure>('stop'),
  call: new RequestType<Call, { value?: unknown }, Failure>('call'),
  /** It is answered after the first listing has been sent. */
  subscribe: new RequestType<object, void, Failure>('subscribe'),
  prefer: new NotificationType<Preferences>('prefer'),

  /** From the runner to a window: the real paths of the files that have unsaved text. */
  unsaved: new RequestType<object, string[], Failure>('unsaved'),
  change: new NotificationType<ProjectChange>('change'),
  event: new NotificationType<RunnerEvent>('event'),
  goodbye: new NotificationType<Goodbye>('goodbye'),
};

export const tooLarge = `A message to the runner can have at most ${limits.clientMessageBytes / 2 ** 20} MB, so nothing was done.`;

export const notFor: Record<Outsider, string> = {
  mcp: 'Nothing was done. An MCP client can only hand over goals and read tasks. The rest is for the user.',
  agent:
    'Nothing was done. This shell was started by a Taskwright task, and only the user may start, answer, accept or change anything. If you are an agent: put your question in taskwright_report or taskwright_finish, with the outcome needs-decision. If you are the user: use a terminal that no task started.',
};
