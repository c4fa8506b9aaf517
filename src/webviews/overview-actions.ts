// What the overview offers for a task: one main button, and the rest in a menu.
import type { Ability, TaskView } from '../engine/api/views';
import { branchCard } from './branch-card';
import { buttons, type PageAction, pageAction } from './navigation';
import { resultCards } from './result-cards';

const offers: [ability: Ability, action: PageAction][] = [
  ['start', pageAction('startTask', 'Start', 'play')],
  ['resume', pageAction('resumeTask', 'Resume', 'debug-continue')],
  ['resend', pageAction('checkStatus', 'Check Status', 'search')],
  ['resend', pageAction('refreshAndResend', 'Refresh and Resend', 'refresh')],
  ['retry-halt', pageAction('retryStop', 'Retry', 'refresh')],
  ['cancel-landing', pageAction('cancelLanding', 'Cancel Landing', 'close')],
  ['allow', buttons.allow],
  ['mark-reviewed', pageAction('markReviewed', 'Mark as Reviewed', 'check')],
  ['pause', pageAction('pauseTask', 'Pause', 'debug-pause')],
  ['stop', pageAction('stopTask', 'Stop', 'debug-stop')],
  ['message', pageAction('requestUpdate', 'Request Update', 'megaphone')],
  ['review', buttons.review],
  ['read', pageAction('openReport', 'Report', 'output')],
  ['read', pageAction('openConversation', 'Conversation', 'comment-discussion')],
  ['edit', pageAction('editTask', 'Edit', 'edit')],
  ['follow-up', buttons.followUp],
  ['clean-up', pageAction('cleanUp', 'Retry Clean-up', 'refresh')],
];

/** With those of its result, unless it has several, which then have their own. */
export function actionsOf(task: TaskView): PageAction[] {
  const cards = resultCards(task);
  const worthShowing: Partial<Record<Ability, boolean>> = {
    review: cards.length === 0 && task.changedFiles > 0,
    'clean-up': task.cleanups.length > 0 && task.uncleanedWorkers > 0,
  };
  return [
    ...(cards.length === 1 ? cards.flatMap(({ actions }) => actions) : []),
    ...(branchCard(task)?.actions ?? []),
    ...offers
      .filter(([ability]) => task.can.includes(ability) && worthShowing[ability] !== false)
      .map(([, action]) => action),
  ];
}

/** What the user most likely wants next. Nothing while a question or a merge, with its own buttons, comes first. */
export function mainActionOf(task: TaskView): PageAction | undefined {
  const { can, size, branch, merging, openAsks } = task;
  const isLanded = task.landing?.isLanded === true;
  const wanted = [
    ...['startTask', 'resumeTask', 'checkStatus', 'retryStop'],
    ...(openAsks > 0 || merging
      ? []
      : [
          'pauseTask',
          'cancelLanding',
          task.comments.length > 0 && 'requestChanges',
          can.includes('mark-reviewed') && size?.files !== 0 && 'reviewChanges',
          (branch?.isUnpushed || branch?.isBehind) && 'pushBranch',
          task.isCommitted && !branch?.pullRequest && 'createPullRequest',
          !isLanded && !branch?.pullRequest && 'commitToBranch',
          !isLanded && !branch && 'applyChanges',
          'allowAndContinue',
          'openReport',
        ]),
  ];
  const actions = actionsOf(task);
  return wanted.flatMap((command) => actions.find((each) => each.command === command) ?? [])[0];
}
