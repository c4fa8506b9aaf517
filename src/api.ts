import type * as vscode from 'vscode';
import { stateOf, type StepState, stepStates, type TaskState } from './engine/model/state';
import type { Task as TaskRecord } from './engine/model/task';
import { withPlaybook } from './engine/playbooks';
import { reportOf } from './engine/reports/report';
import type { Draft } from './engine/rules/drafts';
import { previewSchedule, type RuleInput } from './engine/rules/schedule-terms';
import type { Workspace } from './providers/workspace';

export interface TaskSummary {
  id: string;
  title: string;
  state: TaskState;
  /** Set when the user accepted the result although it was not verified. */
  acceptedWithBlockers?: true;
}

export interface Task extends TaskSummary {
  steps: { key: string; title: string; state: StepState }[];
}

/** A public contract: later releases may only add optional fields and new calls. */
export interface TaskwrightApi {
  /** `folder` is a workspace folder's URI as text, and defaults to the first. */
  createTask(draft: Draft & { folder?: string }): Promise<Task>;
  startTask(id: string): Promise<void>;
  pauseTask(id: string): Promise<void>;
  resumeTask(id: string): Promise<void>;
  stopTask(id: string): Promise<void>;
  getTask(id: string): Promise<Task>;
  listTasks(): Promise<TaskSummary[]>;
  getReport(id: string): Promise<string>;
  /** ISO instants, strictly after `after`. Monday is weekday 1. */
  previewSchedule(rule: RuleInput, after: string, count: number): string[];
  onDidChange: vscode.Event<void>;
}

export function createApi(workspace: Workspace): TaskwrightApi {
  const read = async (id: string): Promise<TaskRecord> => {
    await workspace.folderOf(id).local.opened;
    return workspace.task(id);
  };
  return {
    createTask: async (draft) =>
      publicTask(await workspace.create(draft, { folder: draft?.folder })),
    startTask: async (id) => (await workspace.actionsFor(id)).start(id),
    pauseTask: async (id) => (await workspace.actionsFor(id)).pause(id),
    resumeTask: async (id) => (await workspace.actionsFor(id)).resume(id),
    stopTask: async (id) => (await workspace.actionsFor(id)).stop(id),
    getTask: async (id) => publicTask(await read(id)),
    getReport: async (id) => reportOf(withPlaybook(await read(id))),
    async listTasks() {
      await Promise.all(workspace.folders.map(({ local }) => local.opened));
      const summaries = workspace.summaries().sort((a, b) => a.createdAt - b.createdAt);
      return summaries.map(({ id, title, state, remark }) => ({
        id,
        title,
        state,
        ...acceptance(state === 'ready' && remark !== undefined),
      }));
    },
    previewSchedule,
    onDidChange: workspace.onDidChange,
  };
}

function publicTask(task: TaskRecord): Task {
  const states = stepStates(task);
  return {
    id: task.id,
    title: task.title,
    state: stateOf(task),
    ...acceptance(task.phase.kind === 'ready' && task.phase.accepted.length > 0),
    steps: task.steps.map(({ key, title }) => ({
      key,
      title,
      state: states.get(key) ?? 'waiting',
    })),
  };
}

function acceptance(withBlockers: boolean): Pick<TaskSummary, 'acceptedWithBlockers'> {
  return withBlockers ? { acceptedWithBlockers: true } : {};
}
