import { max } from 'lodash-es';
import { minute } from '../../base/clock';
import type { RunTime } from '../../base/dates';
import {
  isAcceptedWithBlockers,
  isHeld,
  isOver,
  openDecisions,
  openRequests,
  runTimeOf,
  survivorsOf,
  unconfirmedOperation,
} from '../../model/queries';
import type { ProofKind } from '../../model/proof';
import { isLive, isOverIn, isStranded, stateOf, type TaskState } from '../../model/state';
import type { Task } from '../../model/task';
import type { Size } from '../../model/trees';
import { type Remark, remarkOn } from '../../reports/status';
import { landedBranchOf } from '../../results/state/landing';
import { proofKindOf } from '../../results/state/proof';
import {
  hasEnded,
  isFollowed,
  isUnpushed,
  openPullRequestOf,
  pullRequestOf,
} from '../../results/state/following';
import { currentBranch } from '../../results/state/rounds';
import { isRemoved } from '../../results/state/worktree';
import { isToReview, offeredWorktrees, worktreeInMerge } from '../../results/state/worktrees';
import { blockerOf, pullRequestStatus } from '../../results/views/following';
import { allowedActions, type TaskAction } from './allowed';

/** All that a task's row needs. Keep it small: `workspaceState` holds a thousand of these. */
export interface TaskSummary {
  id: string;
  title: string;
  state: TaskState;
  createdAt: number;
  /** Completed steps, steps that were not taken out of the plan, and all steps. */
  steps: [done: number, live: number, all: number];
  actions: TaskAction[];
  /** What to say in place of the state's name. */
  remark?: Remark;
  asks?: number;
  needsYou?: true;
  acceptedWithBlockers?: true;
  /** The task has changed files, or has a worktree that the user may have edited. */
  changed?: true;
  size?: Size;
  /** Absent for `none`. */
  proof?: Exclude<ProofKind, 'none'>;
  /** The branch that has the task's latest result. */
  branch?: string;
  /** The branch that a landing has put the result on. */
  landedOn?: string;
  landingBranches?: string[];
  /** The branch has a commit that is not pushed, after an earlier one was. */
  isUnpushed?: true;
  /** Without `watch` the host is not asked: the pull request has ended, or an earlier release opened it. */
  pullRequest?: { status: string; isOpen: boolean; isBlocked?: true; watch?: 'followed' | 'shown' };
  /** The schedule that started the task. */
  schedule?: string;
  run?: RunTime;
  /** An MCP client created the task. */
  handedOver?: true;
  /** The midnight in UTC after the task's last model request. */
  usedBefore?: number;
  /** The engine has work to do for the task, so its journal is loaded at start. */
  live?: true;
}

export function summarize(task: Task): TaskSummary {
  const { id, title, createdAt, steps } = task;
  const live = steps.filter(
    ({ status, dropped }) => status !== 'retired' || dropped === 'unfinished',
  );
  const proof = stateOf(task) === 'ready' ? proofKindOf(task) : 'none';
  const done = live.filter(({ status }) => status === 'completed');
  return {
    id,
    title,
    createdAt,
    state: stateOf(task),
    steps: [done.length, live.length, steps.length],
    actions: allowedActions(task),
    remark: remarkOn(task),
    asks: openAskCount(task) || undefined,
    needsYou: needsUser(task) || undefined,
    acceptedWithBlockers: isAcceptedWithBlockers(task) || undefined,
    changed: hasChanges(task) || undefined,
    proof: proof === 'none' ? undefined : proof,
    size: isToReview(task) ? task.size : undefined,
    branch: currentBranch(task)?.name,
    landedOn: landedBranchOf(task),
    landingBranches: task.landingBranches?.map(({ name }) => name),
    isUnpushed: isUnpushed(task) || undefined,
    pullRequest: pullRequestSummary(task),
    schedule: task.origin?.kind === 'run' ? task.origin.schedule : undefined,
    run: runTimeOf(task),
    handedOver: task.origin?.kind === 'mcp' || undefined,
    usedBefore: usedBefore(task),
    live: isLive(task) || undefined,
  };
}

function openAskCount(task: Task): number {
  return openDecisions(task).length + openRequests(task).length;
}

function needsUser(task: Task): boolean {
  const { origin, phase } = task;
  return (
    (phase.kind === 'prepared' && origin?.kind === 'mcp' && !origin.starts) ||
    openAskCount(task) > 0 ||
    isHeld(task) ||
    isStranded(task) ||
    unconfirmedOperation(task) !== undefined ||
    survivorsOf(task).length > 0 ||
    worktreeInMerge(task) !== undefined ||
    (isOver(task) && openPullRequestOf(task)?.hold !== undefined)
  );
}

function pullRequestSummary(task: Task): TaskSummary['pullRequest'] {
  const pullRequest = pullRequestOf(task);
  if (!pullRequest) return undefined;
  const isOpen = !hasEnded(task);
  const isWatched = isOpen && pullRequest === task.pullRequest;
  const watch = isFollowed(task) ? 'followed' : isWatched ? 'shown' : undefined;
  const isBlocked = blockerOf(pullRequest) ? true : undefined;
  return { status: pullRequestStatus(pullRequest), isOpen, isBlocked, watch };
}

function usedBefore({ conversations }: Task): number | undefined {
  const day = 24 * 60 * minute;
  const last = max(
    conversations.flatMap(({ replies }) => Object.values(replies).map(({ at }) => at)),
  );
  return last && (Math.floor(last / day) + 1) * day;
}

function hasChanges(task: Task): boolean {
  const { commands, edits } = task;
  return (
    [edits, commands].some((activities) => activities.some(({ changes }) => changes.length)) ||
    offeredWorktrees(task).some((each) => !isRemoved(each))
  );
}

/** What a client may offer for a task: the actions that it allows, and what there is to look at. */
export type Ability =
  | TaskAction
  | 'push'
  | 'follow'
  | 'unfollow'
  | 'view'
  | 'read'
  | 'review'
  | 'brief'
  | 'follow-up'
  | 'clean-up';

export function abilitiesOf(summary: TaskSummary): Ability[] {
  const { state, actions, asks, changed, schedule, pullRequest } = summary;
  const over = isOverIn(state);
  const looking: Ability[] = ['view'];
  if (state !== 'prepared') looking.push('read');
  if (changed) looking.push('review');
  if (!schedule) looking.push('brief');

  // A run is deleted with its schedule, or by falling out of its history.
  const acting: Ability[] = actions.filter((action) => !schedule || action !== 'delete');
  if (pullRequest?.isOpen && actions.includes('pull-request')) acting.push('push');
  if (pullRequest?.isOpen) acting.push(pullRequest.watch === 'followed' ? 'unfollow' : 'follow');
  if (asks) acting.push('answer');
  if (over) acting.push('follow-up');
  if (over && actions.includes('delete')) acting.push('clean-up');
  return [...looking, ...acting];
}
