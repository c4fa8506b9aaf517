// What `ProjectApi.subscribe` sends. All of it is plain JSON.

import type { MonthlyLimit } from '../usage/views/usage';
import type {
  Activity,
  CheckProgress,
  Listing,
  ProjectStatus,
  ScheduleRow,
  TaskRow,
} from './views';

export type ProjectChange =
  | { kind: 'listing'; listing: Listing }
  | { kind: 'status'; status: ProjectStatus }
  | TaskChange
  /** Without `row`, it is gone. */
  | { kind: 'schedule'; id: string; row?: ScheduleRow }
  /** All that a task is doing now. It is not stored, and comes at most four times a second. */
  | { kind: 'live'; task: string; activities: Activity[] }
  | { kind: 'check-progress'; progress: CheckProgress }
  | { kind: 'announcement'; announcement: Announcement };

/** Sent for anything that happens to a task. `parts` spares a view that shows only some of it. */
export interface TaskChange {
  kind: 'task';
  id: string;
  /** Absent when it is gone. */
  row?: TaskRow;
  /** For a run, since what its schedule allows depends on it. */
  schedule?: ScheduleRow;
  parts: { row: boolean; steps: boolean; asks: boolean };
}

/** What a user who has walked away would want to hear. */
export type Announcement = { title: string } & (
  | { kind: 'ready'; task: string; inWorktree: boolean }
  | { kind: 'needs-you'; task: string; ask: string; question: string }
  | { kind: 'interrupted'; task: string; reason: string }
  | { kind: 'start-failed'; schedule: string; reason: string }
  | { kind: 'day-skipped'; schedule: string; day: string; reason: string }
  | { kind: 'schedule-paused'; schedule: string; reason: string }
  | { kind: 'limit-near' | 'limit-reached'; limit: MonthlyLimit }
  | { kind: 'branch-failed'; schedule: string; task: string; reason: string }
);
