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
  /** Creating starts nothing, so a draft is checked against the catalog only if it is at hand. */
  readonly catalogIfRunning: Catalog | undefined;
  readDepth(): Promise<Depth>;
  saveDepth(typed: string): Promise<void>;
  /** It opens in the first of `directories` that is still there. */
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
