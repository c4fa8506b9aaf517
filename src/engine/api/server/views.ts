// Turns the engine's records into what `ProjectApi` returns.

import { upperFirst } from 'lodash-es';
import { dotted } from '../../base/prose';
import { evidenceOf } from '../../evidence/evidence';
import {
  addressOf,
  coordinatorOf,
  isArriving,
  uncleanedWorkers,
  unconfirmedOperation,
  usersChecks,
} from '../../model/queries';
import { isOverIn, shownStepStates, stepStates } from '../../model/state';
import type { Task } from '../../model/task';
import { denialText } from '../../model/unattended';
import { standingOf } from '../../playbooks';
import { asksOf, inboxOf } from '../../reports/asks';
import { sentMessagesOf } from '../../reports/messages';
import { noTestShows } from '../../reports/proof';
import { followUpNotes } from '../../reports/report';
import { taskStateLabels, worktreeName, worktreeStatus } from '../../reports/status';
import { waitCauses } from '../../reports/waits';
import { obstacleToRound } from '../../results/rules/following';
import { proofOf, unneededParts } from '../../results/state/proof';
import { isUnpushed, offeredMoves } from '../../results/state/following';
import { currentBranch } from '../../results/state/rounds';
import { isUnapplied, wasApplied } from '../../results/state/worktree';
import {
  applicable,
  isVerified,
  mergeChecksOf,
  offeredWorktrees,
  restingWorktree,
  withResult,
  worktreeInMerge,
} from '../../results/state/worktrees';
import { pullRequestViewOf } from '../../results/views/following';
import { landingOf } from '../../results/views/landing';
import { allowedStepActions, obstacleTo, refusalsOf, whyNoRetry } from '../../tasks/rules/allowed';
import { isAtRest } from '../../tasks/rules/observations';
import { abilitiesOf, type TaskSummary } from '../../tasks/rules/summaries';
import type { BranchView, PullRequestView, TaskRow, TaskView } from '../views';

export function taskRowOf(summary: TaskSummary): TaskRow {
  const {
    id,
    title,
    createdAt,
    state,
    remark,
    schedule,
    size,
    proof,
    pullRequest,
    branch = summary.landedOn,
  } = summary;
  const [completed, unretired, all] = summary.steps;
  // A narrow row has room for one state, and by now the pull request's is the news.
  const onHost = state === 'ready' && !remark ? pullRequest : undefined;
  const unapplied = summary.actions.includes('apply') && isOverIn(state);
  return {
    id,
    title,
    createdAt,
    state,
    status: dotted(
      proof === 'reviewed' && noTestShows,
      onHost ? upperFirst(onHost.status) : (remark?.text ?? taskStateLabels[state]),
      remark?.progress,
      summary.isUnpushed && 'not pushed',
      branch ? `on ${branch}` : unapplied && 'not applied',
      !onHost && pullRequest?.status,
      proof === 'tested' && 'tested',
    ),
    progress: remark?.progress,
    proof: state === 'ready' ? (proof ?? 'none') : undefined,
    needsYou: summary.needsYou ?? false,
    warning: remark?.warning ?? onHost?.isBlocked ?? false,
    acceptedWithBlockers: summary.acceptedWithBlockers ?? false,
    unapplied,
    isOnBranch: branch === undefined ? undefined : true,
    size,
    stepCounts: { completed, unretired, all },
    openAsks: summary.asks ?? 0,
    schedule,
    run: summary.run,
    isFinishing: isOverIn(state) ? summary.live : undefined,
    isFollowing: summary.pullRequest?.watch === 'followed' || undefined,
    can: abilitiesOf(summary),
  };
}

export function taskViewOf(task: Task, row: TaskRow & Pick<TaskView, 'folder'>): TaskView {
  const { goal, notes, revision, setup, origin, directory, cleanups, quotes, attachments } = task;
  const states = stepStates(task);
  const shownStates = shownStepStates(task);
  return {
    ...row,
    goal,
    notes,
    revision,
    setup,
    follows: origin?.kind === 'follow-up' ? { task: origin.task, title: origin.title } : undefined,
    directory,
    quotes,
    attachments,
    messages: sentMessagesOf(task),
    steps: task.steps.map((step) => {
      const { key, title, role, writes, dependsOn, conversation } = step;
      return {
        ...{ key, title, role, writes, dependsOn, conversation },
        state: states.get(key) ?? 'waiting',
        shownState: shownStates.get(key) ?? 'waiting',
        can: allowedStepActions(task, step),
        whyNoRetry: whyNoRetry(task, step),
      };
    }),
    asks: asksOf(task),
    inbox: inboxOf(task),
    denials: task.denials.map((each) => ({
      id: each.id,
      text: denialText(each),
      isAllowed: each.isAllowed ?? false,
    })),
    assumptions: task.assumptions.map(({ question }) => question),
    waitCauses: waitCauses(task),
    sandbox: task.sandbox,
    worktrees: offeredWorktrees(task).map((worktree) => ({
      id: worktree.id,
      name: worktreeName(task, worktree),
      status: worktreeStatus(task, worktree),
      directory: worktree.directory,
      step: worktree.purpose.step,
      verified: isVerified(task, worktree),
      reviewable: worktree.state.kind !== 'unneeded' || wasApplied(worktree),
      unapplied: isUnapplied(worktree),
      applicable: [restingWorktree(task), ...applicable(task)].some(
        (each) => each?.id === worktree.id,
      ),
      hasResult: withResult(task).includes(worktree),
      proof: proofOf(task, worktree).kind,
      standing: standingOf(task, worktree),
    })),
    unneededParts: (offeredWorktrees(task).length > 0
      ? offeredWorktrees(task)
      : [undefined]
    ).flatMap((worktree) =>
      unneededParts(task, worktree).map(({ path, version, lines }) => ({
        path,
        version,
        lines,
        worktree: worktree?.id,
      })),
    ),
    changedFiles: evidenceOf(task).changes.length,
    comments: task.comments,
    wasRevised: task.rounds.some(({ kind }) => kind === 'changes'),
    merging: worktreeInMerge(task)?.state.merge.conflicts,
    mergeChecks: mergeChecksOf(task),
    operation: task.operation?.kind,
    recovery: task.recovery,
    branch: branchViewOf(task),
    pullRequest: followedViewOf(task),
    landing: landingOf(task),
    isCommitted: currentBranch(task) !== undefined,
    coordinator: coordinatorOf(task)?.ref,
    conversations: task.conversations.filter(addressOf).map(({ ref }) => ref),
    unconfirmed: unconfirmedOperation(task)?.name,
    uncleanedWorkers: uncleanedWorkers(task).length,
    cleanups,
    followUpNotes: followUpNotes(task),
    refusals: refusalsOf(task),
    atRest: isAtRest(task),
  };
}

function branchViewOf(task: Task): BranchView | undefined {
  if (!task.branch) return undefined;
  const { name, worktree, unchecked, checks, pullRequest } = task.branch;
  const wantsCheck = unchecked.length > 0 && !checks && usersChecks(task).length > 0;
  const isBehind = !currentBranch(task);
  const needsCommit = isBehind && !obstacleTo(task, 'commit');
  const lags = { isBehind, needsCommit, isUnpushed: isUnpushed(task) };
  return { name, worktree, unchecked, checks, pullRequest, wantsCheck, ...lags };
}

function followedViewOf(task: Task): PullRequestView | undefined {
  const view = pullRequestViewOf(task);
  return (
    view && { ...view, moves: obstacleToRound(task) || isArriving(task) ? [] : offeredMoves(task) }
  );
}
