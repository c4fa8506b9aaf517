import type { UnavailableCause } from '../base/errors';
import type { Signal } from '../base/signal';
import type { Catalog } from '../model/runtime';
import type { Project } from './project';

/** What the API needs of the machine, beyond the ports that the loop itself runs on. */
export interface ProjectHost {
  readonly project: Project;
  /** The project's store. */
  readonly root: string;
  readonly openCodeStatus: OpenCodeStatus;
  readonly openCodeStatusChanged: Signal;
  /** Creating a task must not start OpenCode, so a draft is checked only against a known catalog. */
  readonly catalogIfRunning: Catalog | undefined;
  readDepth(): Promise<Depth>;
  saveDepth(typed: string): Promise<void>;
  /** The terminal opens in the first of `directories` that exists. */
  openTerminal(conversation: string, directories: string[]): Promise<Terminal>;
  signInTerminal(): Promise<Terminal>;
  closeTerminal(id: string): void;
  close(): Promise<void>;
}

export type OpenCodeStatus =
  | { kind: 'stopped' | 'starting' | 'running' }
  | { kind: 'unavailable'; code: UnavailableCause; message: string };

/** How deep OpenCode lets subagents nest in this project. */
export interface Depth {
  /** The value in the project's config. Empty when the project inherits it. */
  saved: string;
  effective:
    | { kind: 'known'; depth: number }
    /** The server read its config before the change, and has work that a restart would cut. */
    | { kind: 'waiting'; depth: number }
    | { kind: 'unknown'; cause: string };
}

/** A command that opens one of OpenCode's own interfaces. The client runs it without a shell. */
export interface Terminal {
  /** The id to pass to `close-terminal`. */
  id: string;
  directory: string;
  binary: string;
  args: string[];
  /** Variables to add to the client's own. Null unsets a variable. */
  env: Record<string, string | null>;
}
