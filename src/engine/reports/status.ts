import { count } from '../base/prose';
import { nameIn } from '../evidence/evidence';
import { verdictOf } from '../evidence/runs';
import {
  arrivalDecision,
  coordinatorOf,
  findStep,
  isAcceptedWithBlockers,
  isArriving,
  isHalting,
  isHeld,
  isOver,
  isUndelivered,
  openDecisions,
  openDenials,
  openRequests,
  survivorsOf,
  unconfirmedOperation,
  usersChecks,
} from '../model/queries';
import { isStranded, type ShownStepState, stateOf, type TaskState } from '../model/state';
import type { Task } from '../model/task';
import type { WhenReady } from '../results/state/arrival';
import { operationNames } from '../results/state/operation';
import { arrivesAt, openPullRequestOf, pullRequestOf } from '../results/state/following';
import { worktreeInUpdate } from '../results/state/rounds';
import type { Worktree } from '../results/state/worktree';
import {
  applicable,
  appliedWorktree,
  isToReview,
  mergeChecksOf,
  offeredWorktrees,
  wasDiscarded,
  worktreeInMerge,
  worktreesToMake,
} from '../results/state/worktrees';
import { leftOutRemark } from '../results/views/landing';
import { waitText } from './waits';

export const taskStateLabels: Record<TaskState, string> = {
  prepared: 'Prepared',
  working: 'Working',
  checking: 'Checking',
  'needs-decision': 'Needs your decision',
  ready: 'Ready',
  paused: 'Paused',
  interrupted: 'Interrupted',
  stopped: 'Stopped',
};

export const stepLabels: Record<ShownStepState, string> = {
  waiting: 'Waiting',
  queued: 'Queued',
  running: 'Running',
  completed: 'Completed',
  failed: 'Failed',
  blocked: 'Blocked',
  interrupted: 'Interrupted',
  'needs-you': 'Needs you',
  retired: 'Retired',
  skipped: 'Skipped',
  unfinished: 'Not finished',
};

export interface Remark {
  text: string;
  warning: boolean;
  /** The report says the same in full sentences, so its headline leaves the remark out. */
  isExplained?: true;
  /** What the engine is doing for the task now. */
  progress?: string;
}

export const withFailingMerge: Remark = {
  text: 'Merged by hand, and a check fails',
  warning: true,
};

const arriving: Record<WhenReady, string> = {
  apply: 'Applying its result',
  keep: 'Checking',
  branch: 'Committing its result',
  'pull-request': 'Opening a pull request',
};

function arrivalText(task: Task): string {
  const destination = arrivesAt(task);
  const isPushing = destination === 'pull-request' && openPullRequestOf(task);
  return isPushing ? 'Pushing to its pull request' : arriving[destination];
}

export function remarkOn(task: Task): Remark | undefined {
  const warn = (text: string): Remark => ({ text, warning: true });
  const say = (text: string): Remark => ({ text, warning: false });
  const explained = (remark: Remark): Remark => ({ ...remark, isExplained: true });
  const { phase } = task;
  const unconfirmed = unconfirmedOperation(task);
  if (task.deleted) return warn('Deleted, clean-up pending');
  if (unconfirmed) return warn(`Unconfirmed ${unconfirmed.name}`);
  if (survivorsOf(task).length) return warn('Some subagents may still be running');
  if (isHeld(task) && !isHalting(task) && coordinatorOf(task)?.gone)
    return warn('OpenCode no longer has its conversations');
  if (phase.kind === 'interrupted') return warn(phase.reason);
  const ofResult = remarkOnResult(task);
  if (ofResult) return ofResult;
  if (isArriving(task)) return arrivalDecision(task) ? undefined : say(arrivalText(task));
  if (task.queued) return say('Queued behind other tasks');
  if (worktreeInMerge(task)) return warn('Merging by hand');
  if (pullRequestOf(task)?.hold && isOver(task)) return warn('Following is held up');
  if (task.undone && isOver(task)) return say('Undone');
  if (task.destroyed.length > 0 && phase.kind === 'stopped' && task.setup.workIn === 'folder')
    return warn('Stopped, with work of yours removed');
  if (isAcceptedWithBlockers(task)) return warn('Accepted with open blockers');
  if (task.halts.some(isUndelivered) && phase.kind === 'paused') return say('Pausing…');
  if (task.halts.some(isUndelivered) && phase.kind === 'stopped') return say('Stopping…');
  if (phase.kind === 'paused' && task.processes?.length)
    return warn('Paused, with processes still running');
  if (wasDiscarded(task)) return say('Changes discarded');
  const taken = isOver(task) && findStep(task, appliedWorktree(task)?.purpose.step);
  if (taken && applicable(task).length === 0) return say(`${taken.title} applied`);
  if (phase.kind === 'ready' && task.closing?.caveats?.length)
    return explained(warn('Ready, with a serious finding left'));
  if (phase.kind === 'ready' && task.deletedIgnored.length > 0)
    return warn('Ready, with ignored files of yours deleted');
  if (phase.kind === 'ready' && openDenials(task).length > 0)
    return explained(warn('Ready, with something denied'));
  if (phase.kind === 'ready' && task.closing?.wroteNothing)
    return explained(warn('Ready, with nothing changed'));
  const stillFails = task.closing?.checks.some(
    ({ status }) => status === 'known' || status === 'accepted',
  );
  if (phase.kind === 'ready' && stillFails) return explained(say('Ready, with a failing check'));
  if (phase.kind !== 'working' || stateOf(task) === 'needs-decision') return undefined;
  if (openRequests(task).length || openDecisions(task).length) return warn('Needs you');
  if (worktreeInUpdate(task) && task.rounds.length > 0)
    return say(`Updating from ${task.rounds.at(-1)?.onto ?? 'your folder'}`);
  if (worktreesToMake(task).length) return say('Setting up a worktree');
  if (isStranded(task)) return warn('Coordinator idle');
  const waiting = task.conversations.map(waitText).find(Boolean);
  if (waiting) return say(waiting);
  if (usersChecks(task).some((check) => cannotRun(task, check)))
    return warn('A check cannot run here');
  return task.steps.length === 0 && coordinatorOf(task)?.inTurn ? say('Planning') : undefined;
}

function remarkOnResult(task: Task): Remark | undefined {
  const { operation, recovery, landingStatus } = task;
  const checks = mergeChecksOf(task);
  if (operation) return { text: `${operationNames[operation.kind]} under way`, warning: false };
  if (landingStatus?.kind === 'waiting') return { text: 'Landing', warning: false };
  if (landingStatus?.kind === 'left-out' && isToReview(task))
    return { text: leftOutRemark(landingStatus), warning: true, isExplained: true };
  if (recovery && recovery.outcome !== 'finished')
    return { text: `${operationNames[recovery.operation]} was interrupted`, warning: true };
  if (checks === 'due') return { text: 'Checking your merge', warning: false };
  return checks?.some(({ outcome }) => outcome === 'failed') ? withFailingMerge : undefined;
}

function cannotRun(task: Task, check: string): boolean {
  const { command } = nameIn(task.directory, check);
  const run = task.commands.findLast(
    (each) => !each.conversation && !each.trial && each.command === command,
  );
  return run !== undefined && verdictOf(run) === 'missing';
}

export function worktreeName(task: Task, { purpose }: Worktree): string {
  return findStep(task, purpose.step)?.title ?? 'Separate worktree';
}

export function worktreeStatus({ undone }: Task, { state, appliedRounds }: Worktree): string {
  const applied = undone ? 'applied to your folder, and then undone' : 'applied to your folder';
  const wasAppliedBefore = appliedRounds.length > 0;
  switch (state.kind) {
    case 'waiting':
      if (state.freed) return `${count(state.files, 'changed file')}, on its branch`;
      return state.files
        ? `${count(state.files, 'changed file')}, not applied to your folder`
        : 'only files that git ignores have changed';
    case 'merging':
      return 'being merged by hand';
    case 'applied':
      return state.edited && !undone ? `${applied}, with edits that no check has run on` : applied;
    case 'discarded':
      return wasAppliedBefore ? `${applied}, without its last round` : 'discarded';
    case 'unneeded':
      return wasAppliedBefore ? applied : 'nothing changed';
    default:
      return wasAppliedBefore ? `in use, and its earlier work is ${applied}` : 'in use';
  }
}

/** What became of each worktree that the user could apply. */
export function worktreeLines(task: Task): string[] {
  return offeredWorktrees(task).map(
    (worktree) => `${worktreeName(task, worktree)}: ${worktreeStatus(task, worktree)}`,
  );
}
