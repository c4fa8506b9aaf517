import * as vscode from 'vscode';
import * as z from 'zod';
import { isRefusal, messageOf } from '../engine/api/errors';
import { isOverIn, stepLabels } from '../engine/api/text';
import type {
  Activity,
  Ask,
  Overview,
  ShownStepState,
  StepAction,
  StepDetails,
  TaskView,
} from '../engine/api/views';
import { type Look, stepLooks } from '../providers/icons';
import { invoke } from '../providers/messages';
import { lookOf } from '../providers/rows';
import type { Workspace } from '../providers/workspace';
import { answerCalls, type ShownAsk, shownAsk } from './answer';
import { branchCard, type BranchCard } from './branch-card';
import { type Html, toHtml } from './html';
import { messagingCalls, type Recipient, recipientsOf } from './messaging';
import { type PageAction, runOffered } from './navigation';
import { actionsOf, mainActionOf } from './overview-actions';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';
import {
  type Attention,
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
  can: StepAction[];
  whyNoRetry?: string;
}

export type SelectedStep = Omit<StepDetails, 'result'> & { result: Html };

export interface OverviewModel
  extends
    Omit<Overview, 'selected' | 'outcome' | 'result'>,
    Pick<
      TaskView,
      'title' | 'status' | 'notes' | 'cleanups' | 'quotes' | 'attachments' | 'messages'
    > {
  /** Absent where the title says it all. */
  goal?: string;
  /** The task that it follows, which may have been deleted since. */
  follows?: { title: string; exists: boolean };
  isOver: boolean;
  live: Activity[];
  recipients: Recipient[];
  look: Look;
  asks: ShownAsk[];
  answers: Pick<Ask, 'id' | 'headline' | 'asker' | 'given'>[];
  main?: PageAction;
  menu: PageAction[];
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
    isPreview: true,
    async model({ task: id, step }) {
      const { project } = workspace.folderOf(id);
      const task = await project.task(id);
      // A plan of one step needs no graph to choose from.
      const only = task.steps.length === 1 ? task.steps[0]?.key : undefined;
      const overview = await project.overview(id, step ?? only);
      return modelOf(workspace, task, overview);
    },
    // The task that it follows may be deleted.
    watch: ({ task }, refresh) =>
      vscode.Disposable.from(
        workspace.watch(task, refresh),
        workspace.onDidChange((change) => change.kind === 'task' && !change.row && refresh()),
      ),
    stream: ({ task }, outlet) => workspace.watchLive(task, (live) => outlet.push({ live })),
    calls: overviewCalls(workspace),
  };
}

function overviewCalls(workspace: Workspace) {
  return {
    ...answerCalls(workspace),
    ...messagingCalls(workspace),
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
      ({ command, ...target }, { params: { task } }) => invoke(command, { ...target, task }),
    ),
    // It reads the whole folder, so the page is drawn first.
    fit: call(z.string(), async (worktree, { params: { task } }) => {
      const { project } = workspace.folderOf(task);
      return project.previewApply(task, worktree).then(fitOf, (error: unknown): Attention => {
        if (!isRefusal(error)) throw error;
        return { text: messageOf(error), files: [], actions: [], isTemporary: true };
      });
    }),
    onStep: call(
      z.object({
        command: z.enum(['openConversation', 'retryStep', 'skipStep']),
        step: z.string().optional(),
      }),
      ({ command, step }, { params: { task } }) => invoke(command, { task, step }),
    ),
    openOrigin: call(z.undefined(), async (_, { params: { task } }) => {
      const { follows } = await workspace.task(task);
      if (follows) await invoke('openOverview', { task: follows.task });
    }),
  };
}

function modelOf(workspace: Workspace, task: TaskView, overview: Overview): OverviewModel {
  const {
    id,
    title,
    status,
    state,
    goal,
    notes,
    follows,
    cleanups,
    quotes,
    attachments,
    messages,
  } = task;
  const { selected, outcome, result } = overview;
  const files = workspace.filesOf(task);
  const main = mainActionOf(task);
  const isOver = isOverIn(state);
  return {
    ...overview,
    ...{ title, status, notes, cleanups, quotes, attachments, messages, main },
    goal: goal.trim().replace(/[.。]$/, '') === title.replace(/[.。]$/, '') ? undefined : goal,
    follows: follows && {
      title: follows.title,
      exists: workspace.findFolderOf(follows.task) !== undefined,
    },
    isOver,
    look: lookOf(task),
    live: workspace.folderOf(id).live.get(id) ?? [],
    recipients: recipientsOf(task),
    asks: task.asks.filter((ask) => ask.status === 'open').map((ask) => shownAsk(ask, files)),
    answers: task.asks.flatMap(({ id, headline, asker, given }) =>
      given ? { id, headline, asker, given } : [],
    ),
    menu: actionsOf(task).filter(({ command }) => command !== main?.command),
    results: resultCards(task),
    branch: branchCard(task),
    steps: task.steps.map(({ key, title, dependsOn, can, whyNoRetry, shownState: state }) => ({
      can,
      whyNoRetry,
      key,
      title,
      dependsOn,
      state,
      label: stepLabels[state],
      look: stepLooks[state],
    })),
    selected: selected && { ...selected, result: toHtml(selected.result, files, 3) },
    outcome: outcome ? toHtml(outcome, files) : undefined,
    result: result ? toHtml(result, files, isOver ? 1 : 2) : undefined,
  };
}
