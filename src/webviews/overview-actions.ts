// What the overview offers for a task: one main button, and the rest in a menu.
import type { Ability, TaskView } from '../engine/api/views';
import type { PageAction } from './navigation';
import { branchCard, resultCards } from './result-cards';

const offers: [ability: Ability, action: PageAction][] = [
  ['start', { command: 'startTask', label: 'Start', icon: 'play' }],
  ['resume', { command: 'resumeTask', label: 'Resume', icon: 'debug-continue' }],
  ['resend', { command: 'checkStatus', label: 'Check Status', icon: 'search' }],
  ['resend', { command: 'refreshAndResend', label: 'Refresh and Resend', icon: 'refresh' }],
  ['retry-halt', { command: 'retryStop', label: 'Retry', icon: 'refresh' }],
  ['mark-reviewed', { command: 'markReviewed', label: 'Mark as Reviewed', icon: 'check' }],
  ['pause', { command: 'pauseTask', label: 'Pause', icon: 'debug-pause' }],
  ['skip-baseline', { command: 'skipBaseline', label: 'Skip Baseline', icon: 'debug-step-over' }],
  ['stop', { command: 'stopTask', label: 'Stop', icon: 'debug-stop' }],
  ['message', { command: 'requestUpdate', label: 'Request Update', icon: 'megaphone' }],
  ['review', { command: 'reviewChanges', label: 'Review Changes', icon: 'diff-multiple' }],
  ['read', { command: 'openReport', label: 'Report', icon: 'output' }],
  ['read', { command: 'openConversation', label: 'Conversation', icon: 'comment-discussion' }],
  ['edit', { command: 'editTask', label: 'Edit', icon: 'edit' }],
  ['follow-up', { command: 'createFollowUp', label: 'Create Follow-up', icon: 'add' }],
  ['clean-up', { command: 'cleanUp', label: 'Retry Clean-up', icon: 'refresh' }],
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
  const wanted = [
    ...['startTask', 'resumeTask', 'checkStatus', 'retryStop'],
    ...(openAsks > 0 || merging
      ? []
      : [
          'pauseTask',
          task.comments.length > 0 && 'requestChanges',
          can.includes('mark-reviewed') && size?.files !== 0 && 'reviewChanges',
          branch && !branch.isBehind && !branch.pullRequest && 'createPullRequest',
          'commitToBranch',
          !branch && 'applyChanges',
          'openReport',
        ]),
  ];
  const actions = actionsOf(task);
  return wanted.flatMap((command) => actions.find((each) => each.command === command) ?? [])[0];
}
