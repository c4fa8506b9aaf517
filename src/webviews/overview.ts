import * as vscode from 'vscode';
import * as z from 'zod';
import { stepLabels } from '../engine/api/text';
import type {
  Ability,
  Ask,
  Overview,
  ShownStepState,
  StepDetails,
  TaskView,
} from '../engine/api/views';
import { type Look, stepLooks } from '../providers/icons';
import { lookOf } from '../providers/rows';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { follow, type PageAction, runOffered } from './navigation';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';
import {
  branchCard,
  type BranchCard,
  fitOf,
  type ResultCard,
  resultCards,
  resultCommands,
} from './result-cards';

const params = z.object({ task: z.string(), step: z.string().optional() });
export type OverviewParams = z.infer<typeof params>;

export interface StepNode {
  key: string;
  title: string;
  state: ShownStepState;
  label: string;
  look: Look;
  dependsOn: string[];
}

export type SelectedStep = Omit<StepDetails, 'result'> & { result: Html };

export interface OverviewModel
  extends
    Omit<Overview, 'selected' | 'outcome' | 'result'>,
    Pick<TaskView, 'title' | 'status' | 'goal' | 'notes' | 'follows' | 'cleanups'> {
  look: Look;
  asks: Pick<Ask, 'id' | 'headline' | 'asker' | 'status' | 'given'>[];
  actions: PageAction[];
  results: ResultCard[];
  branch?: BranchCard;
  steps: StepNode[];
  selected?: SelectedStep;
  outcome?: Html;
  result?: Html;
}

const call = callsWith<PageContext<OverviewParams>>();

export type OverviewCalls = ReturnType<typeof overviewCalls>;

export function overviewPage(
  workspace: Workspace,
): Page<OverviewParams, OverviewModel, OverviewCalls> {
  return {
    name: 'overview',
    params,
    key: ({ task }) => task,
    async model({ task: id, step }) {
      const { project } = workspace.folderOf(id);
      const [task, overview] = await Promise.all([project.task(id), project.overview(id, step)]);
      return modelOf(task, overview, workspace.filesOf(task));
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: overviewCalls(workspace),
  };
}

function overviewCalls(workspace: Workspace) {
  const run = async (command: string, target: object): Promise<void> => {
    await vscode.commands.executeCommand(`taskwright.${command}`, target);
  };
  return {
    select: call(z.string().optional(), (step, page) =>
      page.navigate({ task: page.params.task, step }),
    ),
    run: call(z.string(), async (command, { params: { task } }) =>
      runOffered(actionsOf(await workspace.task(task)), command, { task }),
    ),
    onResult: call(
      z.object({
        command: z.enum(resultCommands),
        worktree: z.string().optional(),
        file: z.string().optional(),
      }),
      ({ command, ...target }, { params: { task } }) => run(command, { ...target, task }),
    ),
    // It reads the whole folder, so the page is drawn first.
    fit: call(z.string(), async (worktree, { params: { task } }) => {
      const preview = await workspace.folderOf(task).project.previewApply(task, worktree);
      return fitOf(preview);
    }),
    answer: call(z.string(), (ask, { params: { task } }) => run('answer', { task, ask })),
    openStepConversation: call(z.undefined(), (_, page) => run('openConversation', page.params)),
    openOrigin: call(z.undefined(), async (_, { params: { task } }) => {
      const { follows } = await workspace.task(task);
      if (follows) await run('openOverview', { task: follows.task });
    }),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

function modelOf(task: TaskView, overview: Overview, files: string): OverviewModel {
  const { title, status, goal, notes, follows, cleanups } = task;
  const { selected, outcome, result } = overview;
  return {
    ...overview,
    title,
    status,
    goal,
    notes,
    follows,
    cleanups,
    look: lookOf(task),
    asks: task.asks.map(({ id, headline, asker, status, given }) => ({
      id,
      headline,
      asker,
      status,
      given,
    })),
    actions: actionsOf(task),
    results: resultCards(task),
    branch: branchCard(task),
    steps: task.steps.map(({ key, title, dependsOn, shownState: state }) => ({
      key,
      title,
      dependsOn,
      state,
      label: stepLabels[state],
      look: stepLooks[state],
    })),
    selected: selected && { ...selected, result: toHtml(selected.result, files, 3) },
    outcome: outcome ? toHtml(outcome, files) : undefined,
    result: result ? toHtml(result, files, 2) : undefined,
  };
}

const offers: [ability: Ability, action: PageAction][] = [
  ['start', { command: 'startTask', label: 'Start', icon: 'play' }],
  ['resume', { command: 'resumeTask', label: 'Resume', icon: 'debug-continue' }],
  ['skip-baseline', { command: 'skipBaseline', label: 'Skip Baseline', icon: 'debug-step-over' }],
  ['resend', { command: 'checkStatus', label: 'Check Status', icon: 'search' }],
  ['resend', { command: 'refreshAndResend', label: 'Refresh and Resend', icon: 'refresh' }],
  ['retry-halt', { command: 'retryStop', label: 'Retry', icon: 'refresh' }],
  ['read', { command: 'openReport', label: 'Report', icon: 'output' }],
  ['review', { command: 'reviewChanges', label: 'Review Changes', icon: 'diff-multiple' }],
  ['mark-reviewed', { command: 'markReviewed', label: 'Mark as Reviewed', icon: 'check' }],
  ['pause', { command: 'pauseTask', label: 'Pause', icon: 'debug-pause' }],
  ['stop', { command: 'stopTask', label: 'Stop', icon: 'debug-stop' }],
  ['message', { command: 'sendMessage', label: 'Send Message', icon: 'comment' }],
  ['message', { command: 'requestUpdate', label: 'Request Update', icon: 'megaphone' }],
  ['edit', { command: 'editTask', label: 'Edit', icon: 'edit' }],
  ['follow-up', { command: 'createFollowUp', label: 'Create Follow-up', icon: 'add' }],
  ['clean-up', { command: 'cleanUp', label: 'Retry Clean-up', icon: 'refresh' }],
  ['read', { command: 'openConversation', label: 'Conversation', icon: 'comment-discussion' }],
];

function actionsOf(task: TaskView): PageAction[] {
  const worthShowing: Partial<Record<Ability, boolean>> = {
    // A result has buttons of its own.
    review: resultCards(task).length === 0 && task.changedFiles > 0,
    'clean-up': task.cleanups.length > 0 && task.uncleanedWorkers > 0,
  };
  return offers
    .filter(([ability]) => task.can.includes(ability) && worthShowing[ability] !== false)
    .map(([, action]) => action);
}
