// What `ProjectApi.subscribe` sends. All of it is plain JSON.

import type { ScheduleAnnouncement } from '../schedules/views/announcements';
import type { LimitAnnouncement } from '../usage/views/usage';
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
  /** Without `row`, the schedule was deleted. */
  | { kind: 'schedule'; id: string; row?: ScheduleRow }
  /** All that a task is doing now. This is not stored, and is sent at most four times a second. */
  | { kind: 'live'; task: string; activities: Activity[] }
  | { kind: 'check-progress'; progress: CheckProgress }
  | { kind: 'announcement'; announcement: Announcement };

/** Sent for anything that happens to a task. `parts` spares a view that shows only some of it. */
export interface TaskChange {
  kind: 'task';
  id: string;
  /** Absent when the task was deleted. */
  row?: TaskRow;
  /** Sent for a schedule's run, since the run decides what the schedule allows. */
  schedule?: ScheduleRow;
  parts: { row: boolean; steps: boolean; asks: boolean };
}

/** What a user who has walked away would want to hear. */
export type Announcement = TaskAnnouncement | ScheduleAnnouncement | LimitAnnouncement;

export type TaskAnnouncement = { task: string; title: string } & (
  | { kind: 'ready'; inWorktree: boolean }
  | { kind: 'needs-you'; ask: string; question: string }
  | { kind: 'interrupted'; reason: string }
  | { kind: 'pull-request'; address: string; news: string }
);
