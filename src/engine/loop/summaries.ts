import { isLive, openDecisions, openRequests } from '../model/queries';
import { stateOf, type TaskState } from '../model/state';
import type { Task } from '../model/task';
import { type Remark, remarkOn } from '../reports/status';
import { allowedActions, type TaskAction } from '../rules/allowed';

/** All that a task's row needs. A thousand of these live in `workspaceState`, so it stays small. */
export interface TaskSummary {
  id: string;
  title: string;
  state: TaskState;
  createdAt: number;
  /** Completed steps, steps that are not retired, and all steps. */
  steps: [done: number, live: number, all: number];
  actions: TaskAction[];
  /** What to say in place of the state's name. */
  remark?: Remark;
  asks?: number;
  /** It has changed files, or has a worktree in which the user may have. */
  changed?: true;
  /** The schedule that it is a run of. */
  schedule?: string;
  /** The engine has work to do for it, so it is loaded at start. */
  live?: true;
  deleted?: true;
}

export function summarize(task: Task): TaskSummary {
  const { id, title, createdAt, steps } = task;
  const live = steps.filter(({ status }) => status !== 'retired');
  const done = live.filter(({ status }) => status === 'completed');
  return {
    id,
    title,
    createdAt,
    state: stateOf(task),
    steps: [done.length, live.length, steps.length],
    actions: allowedActions(task),
    remark: remarkOn(task),
    asks: openDecisions(task).length + openRequests(task).length || undefined,
    changed: hasChanges(task) || undefined,
    schedule: task.origin?.kind === 'run' ? task.origin.schedule : undefined,
    live: isLive(task) || undefined,
    deleted: task.deleted || undefined,
  };
}

function hasChanges({ commands, edits, worktrees }: Task): boolean {
  return (
    [edits, commands].some((activities) => activities.some(({ changes }) => changes.length)) ||
    worktrees.some(({ made, throwaway, removed }) => made && !throwaway && !removed)
  );
}
