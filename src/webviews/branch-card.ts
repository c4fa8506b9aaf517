// A task's branch and its pull request, as the overview shows them.

import {
  dotted,
  hostMoveLabels,
  recheckLine,
  stillInFolder,
  uncheckedText,
} from '../engine/api/text';
import type { HostMove, PullRequestView, TaskView } from '../engine/api/views';
import { buttons, type PageAction, pageAction } from './navigation';

export const hostMoveCommands: Record<HostMove, string> = {
  update: 'updateBranch',
  checks: 'fixChecks',
  review: 'addressReview',
  comments: 'addressComments',
};

const moveIcons: Record<HostMove, string> = {
  update: 'sync',
  checks: 'beaker',
  review: 'comment-discussion',
  comments: 'comment',
};

export interface BranchCard {
  name: string;
  lines: string[];
  pullRequest?: Pick<PullRequestView, 'address' | 'status' | 'failing' | 'comments'>;
  /** What the host calls for. These are on the card, and the other actions are among the page's own. */
  moves: PageAction[];
  actions: PageAction[];
}

export function branchCard({ branch, pullRequest, can, setup }: TaskView): BranchCard | undefined {
  if (!branch) return undefined;
  const { name, needsCommit, isUnpushed, unchecked, checks, wantsCheck } = branch;
  const lines = [
    needsCommit && 'Taskwright has not added the latest round to the branch.',
    isUnpushed && "The branch's latest commit is not pushed.",
    setup.workIn === 'folder' && !pullRequest && stillInFolder,
    unchecked.length > 0 && !checks && uncheckedText(unchecked),
    ...(checks ?? []).map((check) => `On its own files: ${recheckLine(check)}`),
    ...(pullRequest?.notes ?? []),
  ];
  const canPush = can.includes('pull-request');
  const actions = [
    canPush &&
      (pullRequest?.isOpen ? buttons.push : pullRequest?.state !== 'merged' && buttons.pullRequest),
    canPush && wantsCheck && pageAction('checkBranch', 'Run the Checks on It', 'beaker'),
    can.includes('sync') && pageAction('refreshPullRequest', 'Refresh Pull Request', 'refresh'),
    (can.includes('follow') || pullRequest?.isHeld === true) &&
      pageAction('followPullRequest', 'Follow Pull Request…', 'eye'),
    can.includes('unfollow') && pageAction('stopFollowing', 'Stop Following', 'eye-closed'),
  ];
  return {
    name,
    pullRequest: pullRequest && {
      ...pullRequest,
      status: dotted(pullRequest.status, pullRequest.isFollowed && 'followed'),
    },
    lines: lines.filter((line) => line !== false),
    moves: (pullRequest?.moves ?? []).map((move) =>
      pageAction(hostMoveCommands[move], hostMoveLabels[move], moveIcons[move]),
    ),
    actions: actions.filter((action) => action !== false),
  };
}
