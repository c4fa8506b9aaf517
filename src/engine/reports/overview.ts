import { uniqBy } from 'lodash-es';
import { dotted, duration, listed, paragraphs } from '../base/prose';
import { changesBy } from '../evidence/changes';
import { trialLabels } from '../evidence/checks';
import { exitText, summaryOf, summaryText, verdictOf } from '../evidence/runs';
import type { Command } from '../model/evidence';
import { roleOf, type Score, type TaskWithPlaybook } from '../model/playbook';
import {
  coordinatorOf,
  findStep,
  isOver,
  profileFor,
  resultOf,
  survivorsOf,
  unconfirmedOperation,
} from '../model/queries';
import type { Profile } from '../model/runtime';
import { type ShownStepState, shownStepStates, stateOf } from '../model/state';
import type { Briefing, Step, Task } from '../model/task';
import { recoveryText } from '../results/views/operations';
import { mergeVerdict } from '../results/views/rechecks';
import { budgetText } from '../usage/views/usage';
import { checkList } from './checks';
import { fence, plain, quoted, section } from './markdown';
import { changeList, outcomeOf, riskLines, usageText } from './report';
import { remarkOn, stepLabels, withFailingMerge } from './status';
import { type Lane, type Meter, metersOf, timelineOf } from './timeline';
import { waitCauses, waitText } from './waits';

/** What there is to say about a task beyond its state and its plan. */
export interface Overview {
  /** Such as "2 completed · 1 running". */
  counts: string;
  warnings: string[];
  briefing?: Briefing & { at: number; outdated: boolean };
  updateRequested: boolean;
  /** What stands in for an empty plan. */
  withoutSteps: string;
  selected?: StepDetails;
  /** Markdown: what the playbook has to show, by section. */
  outcome?: string;
  scores: Score[];
  timeline: Lane[];
  budget: Meter[];
  /** Markdown. */
  result?: string;
  /** Those that ran outside the steps. */
  commands: CommandView[];
  technical: [name: string, value: string][];
}

export interface StepDetails {
  key: string;
  facts: string;
  instructions: string;
  /** Markdown. */
  result: string;
  replacedBy?: string;
  commands: CommandView[];
  hasConversation: boolean;
}

export interface CommandView {
  command: string;
  passed: boolean;
  facts: string;
  output: string;
}

export interface RunView extends Omit<CommandView, 'output'> {
  /** The number by which its output is asked for. */
  number: number;
  isLatestOfCheck: boolean;
}

export function overviewOf(subject: TaskWithPlaybook, selected?: string): Overview {
  const { task, playbook } = subject;
  const step = findStep(task, selected);
  // At Ready the report says where things stand.
  const briefing = task.phase.kind === 'ready' ? undefined : task.briefing;
  return {
    counts: countsOf(task, [...shownStepStates(task).values()]),
    warnings: [
      ...(playbook.caveats?.(task) ?? []).map((each) => each.replaceAll('`', '')),
      ...warningsOf(task),
    ],
    briefing: briefing && {
      ...briefing,
      outdated: (task.planChangedAt ?? 0) > briefing.at,
    },
    updateRequested: task.updateRequested && !isOver(task),
    withoutSteps: withoutSteps(task),
    selected: step && detailsOf(subject, step),
    outcome: playbook.outcome?.(task),
    scores: playbook.scores?.(task) ?? [],
    result: latestResult(subject),
    timeline: timelineOf(task),
    budget: metersOf(task),
    commands: task.commands.filter((command) => command.step === undefined).map(commandView),
    technical: technicalOf(subject, step),
  };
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
  const coordinator = coordinatorOf(task);
  const activity = coordinator?.inTurn
    ? !waitText(coordinator) && 'coordinator working'
    : 'coordinator idle';
  return dotted(
    ...counts,
    task.phase.kind === 'working' && stateOf(task) !== 'needs-decision' && activity,
  );
}

function warningsOf(task: Task): string[] {
  const unconfirmed = unconfirmedOperation(task);
  const survivors = survivorsOf(task).map(({ title }) => title);
  const processes = (task.processes ?? []).map(({ pid, command }) => `${command} (process ${pid})`);
  return [
    task.recovery && recoveryText(task.recovery),
    remarkOn(task) === withFailingMerge && mergeVerdict(task),
    unconfirmed &&
      `OpenCode did not confirm the last ${unconfirmed.name}, so it may or may not have arrived. Check Status only checks whether it arrived. Refresh and Resend also sends it again if it is missing.`,
    survivors.length > 0 && `Some subagents may still be running: ${survivors.join(', ')}.`,
    processes.length > 0 &&
      `Still running, until the task is Ready or stopped: ${listed(processes)}.`,
    task.phase.kind === 'interrupted' &&
      `${task.phase.reason}. The task waits until you resume it.`,
    !isOver(task) &&
      task.conversations.some(({ kind, gone }) => kind === 'coordinator' && gone) &&
      "OpenCode no longer has this task's earlier conversations, as after an upgrade. The work continues with a fresh coordinator, which is given the plan and the results so far.",
    ...waitCauses(task),
  ].flatMap((warning) => warning || []);
}

function latestResult(subject: TaskWithPlaybook): string | undefined {
  const { task } = subject;
  if (task.closing || isOver(task)) return outcomeOf(subject, { linked: true });
  const settled = task.steps
    .flatMap(({ title, results }) => results.map((result) => ({ ...result, title })))
    .filter(({ outcome, late }) => outcome !== 'interrupted' && !late);
  const latest = settled.sort((a, b) => a.at - b.at).at(-1);
  if (!latest) return undefined;
  const { title, outcome, summary } = latest;
  return paragraphs(`${plain(title)}: ${outcome.replace('-', ' ')}`, quoted(summary));
}

function detailsOf({ task, playbook }: TaskWithPlaybook, step: Step): StepDetails {
  const role = roleOf(playbook, step);
  const results = step.results.toReversed().map((result, index) => {
    const title = result.late
      ? 'Late report, after the step was retired'
      : index > 0
        ? 'Earlier result'
        : 'Result';
    return section(
      `${title}: ${result.outcome.replace('-', ' ')}`,
      paragraphs(
        quoted(result.summary),
        result.artifact !== undefined && role?.artifact?.render(result.artifact, task),
        result.checks.length > 0 &&
          `Checks when it reported:\n\n${checkList(result.checks, { linked: true })}`,
        result.risk.length > 0 && riskLines(result.risk),
      ),
    );
  });
  const prototype = role?.worktree === 'throwaway' && resultOf(step)?.patch;
  return {
    key: step.key,
    facts: dotted(
      step.role,
      step.writes ? 'may change files' : 'read-only',
      step.checkpoint && 'checkpoint',
      step.byCoordinator && "in the coordinator's conversation",
    ),
    instructions: step.instructions,
    result: paragraphs(
      ...results,
      section('Files changed', changeList(changesBy(task, step))),
      prototype && section('What it tried', fence(prototype)),
    ),
    replacedBy: step.replacedBy,
    commands: task.commands.filter((command) => command.step === step.key).map(commandView),
    hasConversation: step.conversation !== undefined,
  };
}

/** Every command that ran for the task, oldest first. */
export function runsOf(task: Task): RunView[] {
  const atClosing = task.closing?.checks.map(({ latest }) => latest?.run) ?? [];
  const ofChecks = task.commands.filter(
    ({ conversation, trial }, number) => (!conversation && !trial) || atClosing.includes(number),
  );
  const latest = uniqBy(ofChecks.toReversed(), ({ folder, command }) => `${folder} ${command}`);
  return task.commands.map((run, number) => {
    const { output, ...view } = commandView(run);
    return { ...view, number, isLatestOfCheck: latest.includes(run) };
  });
}

function commandView(run: Command): CommandView {
  const { command, folder, directory, snapshots, output, durationMs, conversation } = run;
  const snapshot = snapshots ? `snapshot ${snapshots.after.slice(0, 7)}` : 'snapshot unknown';
  return {
    command,
    output,
    passed: verdictOf(run) === 'passed',
    facts: dotted(
      run.results && summaryText(summaryOf(run)),
      exitText(run),
      run.trial && trialLabels[run.trial.files],
      run.reused && 'kept from an earlier run',
      duration(durationMs),
      folder !== directory && `in ${folder}`,
      snapshot,
      !conversation && 'run by Taskwright',
    ),
  };
}

function technicalOf(
  { task, playbook }: TaskWithPlaybook,
  step: Step | undefined,
): [name: string, value: string][] {
  const { budget, setup } = task;
  const roles = new Set([
    'coordinator',
    ...Object.keys(setup.profiles),
    ...task.steps.map(({ role }) => role),
  ]);
  const roleOfStep = new Map(task.steps.map(({ key, role }) => [key, role]));
  const replies = task.conversations
    .filter(({ kind }) => kind !== 'helper')
    .flatMap((conversation) => Object.values(conversation.replies))
    .filter(({ compaction }) => !compaction);
  const rows: [string, string | undefined][] = [
    ['Task id', task.id],
    ['Playbook', playbook.name],
    ['Folder', task.directory],
    ['Task conversations', setup.delegation],
    ['Project checks', setup.checks?.join('\n')],
    ['Required checks', setup.requiredChecks.join('\n')],
    ['Budget', budgetText(budget)],
    ['Used so far', usageText(task)],
    ["Coordinator's conversation", coordinatorOf(task)?.id],
    ['Selected step', step?.key],
    [
      "Its worker's conversation",
      task.conversations.find(({ ref }) => ref === step?.conversation)?.id,
    ],
    ...[...roles].map((role): [string, string] => {
      const used = new Set(
        replies
          .filter(({ step: key }) => (key ? roleOfStep.get(key) : 'coordinator') === role)
          .map(({ profile }) => profileText(profile)),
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
