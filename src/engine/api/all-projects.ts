// Every folder that has tasks, as a client sees them. They are read from the stores, so no runner is started.

import type { Usage } from '../usage/state/usage';
import type { TaskRow } from './views';

export interface AllProjects {
  /** The folders that have tasks. Those that need the user come first, and so do such tasks in each. */
  list(): Promise<ProjectRows[]>;
  schedules(): { id: string; title: string; status: string; directory: string }[];
  /** The folders in which something waits for the user, each with only that. */
  waiting(): Promise<WaitingProject[]>;
  /** The tasks or schedules whose id has this start, each with its folder. A task's shell finds none. */
  find(kind: 'tasks' | 'schedules', start: string): { id: string; directory: string }[];
  /** Records that the user has come back, and returns when they left. A look soon after another belongs to the same visit. */
  noteVisit(now: number): number;
  /** What waits now, and what has happened after `since`. */
  whileAway(since: number): Promise<AwayReport>;
}

export interface ProjectFacts {
  /** The folder's real path. */
  directory: string;
  /** The folder has been moved or deleted, so nothing can be done with its tasks. */
  isMissing: boolean;
  /** Says why some of its tasks, or all, could not be read. */
  problem?: string;
}

export interface ProjectRows extends ProjectFacts {
  tasks: TaskRow[];
}

/** A schedule that starts no more runs until the user acts. */
export interface StalledSchedule {
  id: string;
  title: string;
  /** Says why, in Markdown. */
  detail: string;
}

export interface WaitingProject extends ProjectRows {
  stalled: StalledSchedule[];
}

export interface AwayReport {
  /** Only the folders that have something to tell. */
  projects: AwayProject[];
  usage: Usage;
}

export interface AwayProject extends ProjectFacts {
  tasks: AwayTask[];
  stalled: StalledSchedule[];
  usage: Usage;
}

/** `show` is for a need that only the whole task explains. */
export type AwayMove = 'start' | 'resume' | 'answer' | 'show' | 'review' | 'land';

export interface AwayTask extends TaskRow {
  section: 'needs-you' | 'ready' | 'landed' | 'working';
  /** Markdown: what it waits for, how it is proven, or where it has landed. */
  detail: string;
  /** What the user can do about it now, the likeliest first. */
  moves: AwayMove[];
  /** What it has cost in this time. */
  usage: Usage;
}
