import { netChanges } from '../engine/evidence/changes';
import { exitText } from '../engine/evidence/checks';
import { Dossier } from '../engine/evidence/dossier';
import type { Command } from '../engine/evidence/records';
import { uncleanedWorkers } from '../engine/project/cleaner';
import { count, duration, paragraphs } from '../engine/prose';
import { stepStateLabels } from '../engine/reports/labels';
import { quoted } from '../engine/reports/markdown';
import {
  changeList,
  checkList,
  outcomeOf,
  riskLines,
  section,
  usageText,
} from '../engine/reports/report';
import type { Profile } from '../engine/runtime/runtime';
import { survivorsOf } from '../engine/tasks/halts';
import { type Ask, asksOf } from '../engine/tasks/inbox';
import {
  coordinatorOf,
  findStep,
  isOver,
  nameOf,
  profileFor,
  resultOf,
  unconfirmedOperation,
} from '../engine/tasks/queries';
import { type StepState, stateOf, stepStates } from '../engine/tasks/state';
import { summarize } from '../engine/tasks/summary';
import type { Cleanup, Conversation, Step, Task } from '../engine/tasks/task';
import { type Look, stepLooks } from '../providers/icons';
import { abilitiesOf, dotted, lookOf, statusOf } from '../providers/rows';
import { type Html, toHtml } from './html';
import type { PageAction } from './navigation';

export interface StepNode {
  key: string;
  title: string;
  state: StepState;
  label: string;
  look: Look;
  dependsOn: string[];
}

export interface CommandView {
  command: string;
  passed: boolean;
  facts: string;
  output: string;
}

export interface StepView {
  key: string;
  facts: string;
  instructions: string;
  result: Html;
  replacedBy?: string;
  commands: CommandView[];
  hasConversation: boolean;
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
  asks: Pick<Ask, 'id' | 'headline' | 'asker' | 'standing' | 'given'>[];
  actions: PageAction[];
  briefing?: Task['briefing'] & { outdated: boolean };
  updateRequested: boolean;
  steps: StepNode[];
  /** What stands in for an empty plan. */
  withoutSteps: string;
  selected?: StepView;
  result?: Html;
  commands: CommandView[];
  cleanups: Cleanup[];
  technical: [name: string, value: string][];
}

export function overviewOf(task: Task, owned: boolean, selected?: string): OverviewModel {
  const summary = summarize(task);
  const states = stepStates(task);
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
    asks: asksOf(task).map(({ id, headline, asker, standing, given }) => ({
      id,
      headline,
      asker,
      standing,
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
        label: stepStateLabels[state],
        look: stepLooks[state],
      };
    }),
    withoutSteps: withoutSteps(task),
    selected: step && stepView(task, step),
    result: result ? toHtml(result, task.directory, 2) : undefined,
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
  if (new Dossier(task).changes.length) can.push('changed');
  if (owned && task.cleanups.length && uncleanedWorkers(task).length) can.push('pending-clean-up');
  return offers.filter(([ability]) => can.includes(ability)).map(([, action]) => action);
}

function withoutSteps(task: Task): string {
  if (task.phase.kind === 'prepared')
    return 'The coordinator plans the steps once you start the task.';
  return isOver(task) ? 'This task had no steps.' : 'No steps yet.';
}

function countsOf(task: Task, states: StepState[]): string {
  const counts = Object.keys(stepStateLabels).map((state) => {
    const amount = states.filter((each) => each === state).length;
    return amount > 0 && `${amount} ${state}`;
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
    ...retries,
  ].flatMap((warning) => warning || []);
}

function latestResult(task: Task): string | undefined {
  if (task.closing || isOver(task)) return outcomeOf(task);
  const settled = task.steps.flatMap((step) => resultOf(step) ?? []);
  const latest = settled.sort((a, b) => a.at - b.at).at(-1);
  return latest && quoted(latest.summary);
}

function stepView(task: Task, step: Step): StepView {
  const deeds = [...task.commands, ...task.edits].filter((deed) => deed.step === step.key);
  const results = step.results.toReversed().map((result, index) => {
    const title = result.late
      ? 'Late report, after it was retired'
      : index > 0
        ? 'Earlier result'
        : 'Result';
    return section(
      `${title}: ${result.outcome.replace('-', ' ')}`,
      paragraphs(
        quoted(result.summary),
        result.checks.length > 0 && `Checks when it reported:\n\n${checkList(result.checks)}`,
        result.risk.length > 0 && riskLines(result.risk),
      ),
    );
  });
  return {
    key: step.key,
    facts: dotted(
      step.role,
      step.writes ? 'may change files' : 'read-only',
      step.checkpoint && 'checkpoint',
    ),
    instructions: step.instructions,
    result: toHtml(
      paragraphs(...results, section('Files changed', changeList(netChanges(deeds)))),
      task.directory,
      3,
    ),
    replacedBy: step.replacedBy,
    commands: task.commands.filter((command) => command.step === step.key).map(commandView),
    hasConversation: step.conversation !== undefined,
  };
}

function commandView(run: Command): CommandView {
  const { command, folder, directory, snapshots, output, durationMs, conversation } = run;
  const snapshot = snapshots ? `snapshot ${snapshots.after.slice(0, 7)}` : 'snapshot unknown';
  return {
    command,
    output,
    passed: run.exit === 0,
    facts: dotted(
      exitText(run),
      duration(durationMs),
      folder !== directory && `in ${folder}`,
      snapshot,
      !conversation && 'run by Taskwright',
    ),
  };
}

function technicalOf(task: Task, step: Step | undefined): OverviewModel['technical'] {
  const { budget, setup } = task;
  const limits = [
    budget.cost && `$${budget.cost.toFixed(2)}`,
    budget.requests && count(budget.requests, 'request'),
    budget.minutes && count(budget.minutes, 'minute'),
  ];
  const roles = new Set([
    'coordinator',
    ...Object.keys(setup.profiles),
    ...task.steps.map(({ role }) => role),
  ]);
  const conversationsOf = (role: string): Conversation[] =>
    task.conversations.filter(
      (each) => (each.kind === 'worker' ? findStep(task, each.step)?.role : each.kind) === role,
    );
  const rows: [string, string | undefined][] = [
    ['Task id', task.id],
    ['Folder', task.directory],
    ['Task conversations', setup.delegation],
    ['Required checks', setup.requiredChecks.join('\n')],
    ['Budget', dotted(...limits.map((limit) => limit || undefined)) || 'no limit'],
    ['Used so far', usageText(task)],
    ["Coordinator's conversation", coordinatorOf(task)?.id],
    ['Selected step', step?.key],
    [
      "Its worker's conversation",
      task.conversations.find(({ ref }) => ref === step?.conversation)?.id,
    ],
    ...[...roles].map((role): [string, string] => {
      const used = new Set(
        conversationsOf(role).flatMap(({ replies }) =>
          Object.values(replies)
            .filter((reply) => !reply.compaction)
            .map((reply) => profileText(reply.profile)),
        ),
      );
      return [
        `Role: ${role}`,
        `Requested: ${profileText(profileFor(task, role))}\nUsed: ${[...used].join('; ') || 'nothing yet'}`,
      ];
    }),
  ];
  return rows.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function profileText({ agent, model, variant }: Profile): string {
  return dotted(agent ?? 'default agent', model ?? 'default model', variant);
}
