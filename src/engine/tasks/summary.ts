import { wasDiscarded, worktreesToMake, worktreesToTidy } from './worktree';
import { survivorsOf } from './halts';
import {
  coordinatorOf,
  isUndelivered,
  isUnderway,
  openDecisions,
  openRequests,
  unconfirmedOperation,
} from './queries';
import { allowedActions, isStranded, stateOf, type TaskAction, type TaskState } from './state';
import type { Task } from './task';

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

export interface Remark {
  text: string;
  warning: boolean;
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

export function isLive(task: Task): boolean {
  return (
    isUnderway(task) ||
    task.halts.some(isUndelivered) ||
    worktreesToTidy(task).length > 0 ||
    task.conversations.some(({ inTurn }) => inTurn)
  );
}

function hasChanges({ commands, edits, worktrees }: Task): boolean {
  return (
    [edits, commands].some((deeds) => deeds.some(({ changes }) => changes.length)) ||
    worktrees.some(({ made, throwaway, removed }) => made && !throwaway && !removed)
  );
}

function remarkOn(task: Task): Remark | undefined {
  const warn = (text: string): Remark => ({ text, warning: true });
  const say = (text: string): Remark => ({ text, warning: false });
  const { phase } = task;
  const unconfirmed = unconfirmedOperation(task);
  if (task.deleted) return warn('Deleted, clean-up pending');
  if (unconfirmed) return warn(`Unconfirmed ${unconfirmed.name}`);
  if (survivorsOf(task).length) return warn('Some subagents may still be running');
  if (allowedActions(task).includes('resume') && coordinatorOf(task)?.gone)
    return warn('OpenCode no longer has its conversations');
  if (phase.kind === 'interrupted') return warn(phase.reason);
  if (phase.kind === 'ready' && phase.accepted.length) return warn('Accepted with open blockers');
  if (task.halts.some(isUndelivered) && phase.kind === 'paused') return say('Pausing…');
  if (task.halts.some(isUndelivered) && phase.kind === 'stopped') return say('Stopping…');
  if (wasDiscarded(task)) return say('Changes discarded');
  if (stateOf(task) !== 'working') return undefined;
  if (openRequests(task).length || openDecisions(task).length) return warn('Needs you');
  if (worktreesToMake(task).length) return say('Setting up a worktree');
  if (isStranded(task)) return warn('Coordinator idle');
  if (task.conversations.some(({ retry }) => retry)) return warn('Provider retrying');
  return task.steps.length === 0 && coordinatorOf(task)?.inTurn ? say('Planning') : undefined;
}
