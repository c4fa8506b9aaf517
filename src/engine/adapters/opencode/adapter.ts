import { withinAwakeTime } from '../../base/clock';
import type { Action, Address, Answer, Notice, Runtime } from '../../model/runtime';
import { rejection } from '../../prompts/sections';
import { systemClock } from '../system-clock';

export interface Endpoint {
  url: string;
  password: string;
}

/** Everything that differs between major versions of OpenCode. */
export interface Generation {
  major: 1 | 2;
  /** The oldest minor version whose API the adapter relies on. */
  oldestMinor: number;
  serveArgs: string[];
  /** Added to the environment of the server and of OpenCode's terminal UI. */
  env(password: string): Record<string, string>;
  attachArgs(url: string, at: Address): string[];
  loginArgs: string[];
  /** Where its config keeps the limit on nested subagents. */
  depthKey: string[];
  /** Whether it is slowed by the list of all models, and is to be given a `ShortModelList`. */
  needsShortModelList: boolean;
  /** The request that ends a conversation's turn. It is made before the server is stopped. */
  interruptPath(at: Address): string;
}

/** The project's folder, and OpenCode as the user would run it there. */
export interface Site {
  directory: string;
  binary: string;
  env: NodeJS.ProcessEnv;
}

export type AdapterCall = Exclude<
  keyof Runtime,
  'notices' | 'serve' | 'isRunning' | 'refresh' | 'firstRequestIn' | 'offer' | 'withdraw'
>;

/** A client of one running server. */
export interface Adapter extends Pick<Runtime, AdapterCall> {
  pluginLoaded(): Promise<boolean>;
  /** The limit on nested subagents that the server works with. */
  depth(): Promise<number>;
  /** Ends the turn that is waiting in the plugin for leave to ask the model. */
  endTurn(at: Address): Promise<void>;
  /** For an OpenCode that can store system text for a conversation. Otherwise the plugin adds it. */
  keepInstructions?(at: Address, text: string): Promise<void>;
  /** A turn in this folder has got as far as its model. */
  noteModelRequest?(at: Address): void;
  /** The command that waits for this permission, where the plugin cannot see its real start. */
  commandBehind?(at: Address, request: string): Promise<Action | undefined>;
  /** One connection to the event stream. It begins with `reconnected`. */
  listen(fetch: typeof globalThis.fetch, signal: AbortSignal): AsyncIterable<Notice>;
}

export function authorization({ password }: Pick<Endpoint, 'password'>): { Authorization: string } {
  return { Authorization: `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}` };
}

/** The first request in a folder can wait minutes while OpenCode installs its plugin package. */
export const firstRequestMs = 5 * 60_000;
export const requestMs = 30_000;

/** The limit covers the whole reply, and leaves out time asleep. */
export function fetchWithin(ms: number): typeof fetch {
  return (input, init) =>
    withinAwakeTime(systemClock, ms, async (signal) => {
      const response = await fetch(input, { ...init, signal });
      return new Response(response.body && (await response.arrayBuffer()), response);
    });
}

/** Without a message, a rejection would end the turn. */
export function permissionReply(answer: Exclude<Answer, { kind: 'question' }>): {
  choice: 'once' | 'always' | 'reject';
  message?: string;
} {
  if (answer.kind === 'declined') return { choice: 'reject', message: answer.message };
  return { choice: answer.choice, message: answer.choice === 'reject' ? rejection : undefined };
}

/** A model's own id may hold more slashes, so only the first one divides. */
export function splitModel(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash), id: model.slice(slash + 1) };
}

/** Both generations want this prefix. */
export function messageId(id: string): string {
  return `msg_${id}`;
}

export function sentAsOf(message: string): string {
  return message.replace(/^msg_/, '');
}
