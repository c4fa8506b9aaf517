import { evidenceOf } from '../engine/evidence/evidence';
import { summarize } from '../engine/loop/summaries';
import type { Score } from '../engine/model/playbook';
import {
  coordinatorOf,
  findStep,
  isOver,
  nameOf,
  resultOf,
  survivorsOf,
  uncleanedWorkers,
  unconfirmedOperation,
} from '../engine/model/queries';
import { type ShownStepState, shownStepStates, stateOf } from '../engine/model/state';
import type { Cleanup, Task } from '../engine/model/task';
import { playbookOf } from '../engine/playbooks';
import { type Ask, asksOf } from '../engine/reports/asks';
import { quoted } from '../engine/reports/markdown';
import { outcomeOf } from '../engine/reports/report';
import { stepLabels, worktreeName, worktreeStatus } from '../engine/reports/status';
import { type Look, stepLooks } from '../providers/icons';
import { abilitiesOf, dotted, lookOf, statusOf } from '../providers/rows';
import { type Html, toHtml } from './html';
import type { PageAction } from './navigation';
import { type CommandView, commandView, type StepView, stepView } from './step-model';
import { technicalOf } from './technical-details';

export interface StepNode {
  key: string;
  title: string;
  state: ShownStepState;
  label: string;
  look: Look;
  dependsOn: string[];
}

export interface OverviewModel {
  title: string;
  status: string;
  look: Look;
  counts: string;
  goal: string;
  notes: string;
  origin?: string;
  warnings: string[];
  asks: Pick<Ask, 'id' | 'headline' | 'asker' | 'status' | 'given'>[];
  actions: PageAction[];
  briefing?: Task['briefing'] & { outdated: boolean };
  updateRequested: boolean;
  steps: StepNode[];
  /** What stands in for an empty plan. */
  withoutSteps: string;
  selected?: StepView;
  /** What the playbook has to show, by section. */
  outcome?: Html;
  scores: Score[];
  worktrees: { id: string; name: string; status: string; reviewable: boolean; waiting: boolean }[];
  result?: Html;
  commands: CommandView[];
  cleanups: Cleanup[];
  technical: [name: string, value: string][];
}

export function overviewOf(
  task: Task,
  { owned, files, selected }: { owned: boolean; files: string; selected?: string },
): OverviewModel {
  const playbook = playbookOf(task);
  const outcome = playbook.outcome?.(task);
  const summary = summarize(task);
  const states = shownStepStates(task);
  const step = findStep(task, selected);
  const result = latestResult(task);
  return {
    title: task.title,
    status: statusOf(summary),
    look: lookOf(summary),
    counts: countsOf(task, [...states.values()]),
    goal: task.goal,
    notes: task.notes,
    origin: task.origin?.kind === 'follow-up' ? task.origin.title : undefined,
    warnings: warningsOf(task, owned),
    asks: asksOf(task).map(({ id, headline, asker, status, given }) => ({
      id,
      headline,
      asker,
      status,
      given,
    })),
    actions: actionsOf(task, owned),
    briefing: task.briefing && {
      ...task.briefing,
      outdated: (task.planChangedAt ?? 0) > task.briefing.at,
    },
    updateRequested: task.updateRequested && !isOver(task),
    steps: task.steps.map(({ key, title, dependsOn }) => {
      const state = states.get(key) ?? 'waiting';
      return {
        key,
        title,
        dependsOn,
        state,
        label: stepLabels[state],
        look: stepLooks[state],
      };
    }),
    withoutSteps: withoutSteps(task),
    selected: step && stepView(task, step, files),
    outcome: outcome ? toHtml(outcome, files) : undefined,
    scores: playbook.scores?.(task) ?? [],
    worktrees: task.worktrees
      .filter(({ made, throwaway }) => made && !throwaway)
      .map((worktree) => ({
        id: worktree.id,
        name: worktreeName(task, worktree),
        status: worktreeStatus(worktree),
        reviewable: worktree.fate?.kind !== 'unneeded',
        waiting: owned && worktree.fate?.kind === 'kept',
      })),
    result: result ? toHtml(result, files, 2) : undefined,
    commands: task.commands.filter((command) => command.step === undefined).map(commandView),
    cleanups: task.cleanups,
    technical: technicalOf(task, step),
  };
}

const offers: [ability: string, action: PageAction][] = [
  ['start', { command: 'startTask', label: 'Start', icon: 'play' }],
  ['resume', { command: 'resumeTask', label: 'Resume', icon: 'debug-continue' }],
  ['resend', { command: 'checkStatus', label: 'Check Status', icon: 'search' }],
  ['resend', { command: 'refreshAndResend', label: 'Refresh and Resend', icon: 'refresh' }],
  ['retry-halt', { command: 'retryStop', label: 'Retry', icon: 'refresh' }],
  ['read', { command: 'openReport', label: 'Report', icon: 'output' }],
  ['changed', { command: 'reviewChanges', label: 'Review Changes', icon: 'diff-multiple' }],
  ['pause', { command: 'pauseTask', label: 'Pause', icon: 'debug-pause' }],
  ['stop', { command: 'stopTask', label: 'Stop', icon: 'debug-stop' }],
  ['message', { command: 'sendMessage', label: 'Send Message', icon: 'comment' }],
  ['message', { command: 'requestUpdate', label: 'Request Update', icon: 'megaphone' }],
  ['edit', { command: 'editTask', label: 'Edit', icon: 'edit' }],
  ['follow-up', { command: 'createFollowUp', label: 'Create Follow-up', icon: 'add' }],
  ['pending-clean-up', { command: 'cleanUp', label: 'Retry Clean-up', icon: 'refresh' }],
  ['read', { command: 'openConversation', label: 'Conversation', icon: 'comment-discussion' }],
];

export function actionsOf(task: Task, owned: boolean): PageAction[] {
  const can = abilitiesOf(summarize(task), owned);
  if (task.worktrees.length === 0 && evidenceOf(task).changes.length) can.push('changed');
  if (owned && task.cleanups.length && uncleanedWorkers(task).length) can.push('pending-clean-up');
  return offers.filter(([ability]) => can.includes(ability)).map(([, action]) => action);
}

function withoutSteps(task: Task): string {
  if (task.phase.kind === 'prepared')
    return 'The coordinator plans the steps once you start the task.';
  return isOver(task) ? 'This task had no steps.' : 'No steps yet.';
}

function countsOf(task: Task, states: ShownStepState[]): string {
  const counts = Object.entries(stepLabels).map(([state, label]) => {
    const amount = states.filter((each) => each === state).length;
    return amount > 0 && `${amount} ${label.toLowerCase()}`;
  });
  const activity = coordinatorOf(task)?.inTurn ? 'coordinator working' : 'coordinator idle';
  return dotted(...counts, stateOf(task) === 'working' && activity);
}

function warningsOf(task: Task, owned: boolean): string[] {
  const unconfirmed = unconfirmedOperation(task);
  const survivors = survivorsOf(task).map(({ title }) => title);
  const retries = task.conversations.flatMap((each) => {
    if (!each.retry) return [];
    const { attempt, reason, nextAt } = each.retry;
    return `The provider failed for ${nameOf(task, each)}: ${reason}. Retry ${attempt} is at ${new Date(nextAt).toLocaleTimeString()}.`;
  });
  return [
    !owned &&
      'Read-only: another window runs the tasks of this folder. Use Take Over in the Tasks view to control them here.',
    unconfirmed &&
      `OpenCode did not confirm the last ${unconfirmed.name}, so it may or may not have arrived. Check Status only looks. Refresh and Resend looks, and sends it again if it is missing.`,
    survivors.length > 0 && `Some subagents may still be running: ${survivors.join(', ')}.`,
    task.phase.kind === 'interrupted' &&
      `${task.phase.reason}. Nothing goes on until you resume it.`,
    !isOver(task) &&
      task.conversations.some(({ kind, gone }) => kind === 'coordinator' && gone) &&
      "OpenCode no longer has this task's earlier conversations, as after an upgrade. The work goes on with a fresh coordinator, which is given the plan and the results so far.",
    ...retries,
  ].flatMap((warning) => warning || []);
}

function latestResult(task: Task): string | undefined {
  if (task.closing || isOver(task)) return outcomeOf(task);
  const settled = task.steps.flatMap((step) => resultOf(step) ?? []);
  const latest = settled.sort((a, b) => a.at - b.at).at(-1);
  return latest && quoted(latest.summary);
}
