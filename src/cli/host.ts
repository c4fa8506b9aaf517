import type { Readable, Writable } from 'node:stream';
import type {
  Clock,
  Installation,
  openAllProjects,
  openMachine,
  openRunner,
} from '../engine/api/client';
import type { Interrupts } from './interrupts';
import type { Prompts } from './prompts';

export type Input = Readable & { isTTY?: boolean };
export type Output = Writable & { isTTY?: boolean; columns?: number; rows?: number };

export interface Streams {
  stdin: Input;
  stdout: Output;
  stderr: Output;
}

/** All that a command knows of its process. `main.ts` gives the real one, and a test its own. */
export interface Host extends Streams {
  /** The words after `taskwright`. */
  args: string[];
  /** The shell's folder, against which typed paths are resolved. */
  cwd: string;
  /** Has the environment too. */
  installation: Installation;
  /** The streams of a program to which a command hands the terminal. */
  childStdio: 'inherit' | 'ignore';
  clock: Clock;
  interrupts: Interrupts;
  /** `signal` closes a prompt whose answer is no longer needed. */
  prompts(signal?: AbortSignal): Prompts;
  setExitStatus(status: number): void;
  openRunner: typeof openRunner;
  openMachine: typeof openMachine;
  openAllProjects: typeof openAllProjects;
}
