import type { TaskEvent } from '../../src/engine/model/events';
import type { Task } from '../../src/engine/model/task';
import type { Call } from '../fake/runtime';
import type { World } from '../fake/world';

/** What a move, a model or an invariant sees of the simulation. */
export interface Sim {
  /** Which tests fail on each version of the files. */
  readonly suite: (files: number) => string[];
  /** The situations that it has met, so that a test can tell that an invariant had something to judge. */
  readonly seen: Set<string>;
  readonly world: World;
  /** The chance that a call or a notice goes astray. */
  loss: number;
  /** Faults have stopped, and the models behave. */
  readonly calm: boolean;
  /** What the user has asked for and not yet been answered. */
  readonly clicks: Set<{ action: string; task: string }>;
  /** Each line that the user has written in their folder, with its file. */
  readonly typed: Map<string, string>;
  /** A user's action. Like a real user, the simulation does not wait for it. */
  click(action: string, task: string, work: () => unknown): void;
  tasks(): Task[];
  chance(probability: number): boolean;
  pick<T>(options: readonly T[]): T;
}

export interface Action {
  name: string;
  /** How often it is drawn, against the others. */
  weight: number;
  run(sim: Sim): void;
}

/** The moments at which an invariant can be asserted. */
export interface Watch {
  /** `task` has the whole of the event's commit applied. */
  onEvent?(event: TaskEvent, task: Task): void;
  /** A call is leaving for OpenCode. */
  onCall?(call: Call): void;
  /** A user's action has failed. */
  onError?(error: unknown): void;
  /** A runner has started after a crash. */
  onOpen?(): void;
  /** A timer has fired, and all that follows from it has happened. */
  afterStep?(): void;
  /** The faults have stopped, and everything has come to rest. */
  onSettled?(): void;
}

export interface Invariant {
  name: string;
  watch: (sim: Sim) => Watch;
}

export function isClicking({ clicks }: Sim, id: string, ...actions: string[]) {
  return [...clicks].some(({ action, task }) => task === id && actions.includes(action));
}
