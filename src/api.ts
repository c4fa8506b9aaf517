import type * as vscode from 'vscode';
import type { Draft, RuleInput } from './engine/api/drafts';
import type { ProofKind, StepState, TaskRow, TaskState } from './engine/api/views';
import type { Workspace } from './providers/workspace';

export interface TaskSummary {
  id: string;
  title: string;
  state: TaskState;
  /** Whether the task waits for the user: for an answer, for Resume, or for a merge by hand. */
  needsYou: boolean;
  /** The URI of the task's workspace folder, as text. */
  folder: string;
  /** Set when the user accepted the result although it was not verified. */
  acceptedWithBlockers?: true;
  /** Set once the task is Ready. */
  proof?: ProofKind;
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

export function createApi(
  workspace: Workspace,
  previewSchedule: TaskwrightApi['previewSchedule'],
): TaskwrightApi {
  const listed = (): Promise<unknown> =>
    Promise.all(workspace.folders.map((folder) => folder.requireListing()));
  const control = (kind: 'start' | 'pause' | 'resume' | 'stop') => async (task: string) => {
    await listed();
    await workspace.act({ kind, task });
  };
  const getTask = async (id: string): Promise<Task> => {
    await listed();
    const task = await workspace.task(id);
    return {
      ...summaryOf(task, workspace),
      steps: task.steps.map(({ key, title, state }) => ({ key, title, state })),
    };
  };
  return {
    createTask: async (draft) =>
      getTask(await workspace.folder(draft?.folder).project.act({ kind: 'create-task', draft })),
    startTask: control('start'),
    pauseTask: control('pause'),
    resumeTask: control('resume'),
    stopTask: control('stop'),
    getTask,
    async getReport(id) {
      await listed();
      return (await workspace.folderOf(id).project.document(id)).markdown;
    },
    async listTasks() {
      await listed();
      return workspace
        .taskRows()
        .sort((a, b) => a.createdAt - b.createdAt)
        .map((row) => summaryOf(row, workspace));
    },
    previewSchedule,
    onDidChange: (listener) =>
      workspace.onDidChange(({ kind }) => {
        if (!['schedule', 'live', 'announcement', 'zone', 'repository'].includes(kind)) listener();
      }),
  };
}

function summaryOf(row: TaskRow, workspace: Workspace): TaskSummary {
  const { id, title, state, needsYou, acceptedWithBlockers, proof } = row;
  return {
    id,
    title,
    state,
    needsYou,
    folder: workspace.folderOf(id).key,
    ...(acceptedWithBlockers && { acceptedWithBlockers }),
    ...(proof && { proof }),
  };
}
