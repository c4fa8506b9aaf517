import * as vscode from 'vscode';
import * as z from 'zod';
import type { Setup, Wording } from '../engine/tasks/task';
import type { Workspace } from '../providers/workspace';
import { catalogOf, pickModel } from './catalog-calls';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({
  /** The id that the new task will have, which makes creating twice harmless. */
  id: z.string().regex(/^[0-9a-z]{12}$/),
  /** With this, `id` is a task that exists. */
  editing: z.boolean().optional(),
  folder: z.string().optional(),
  notes: z.string().optional(),
  followsUp: z.string().optional(),
});
export type FormParams = z.infer<typeof params>;

export interface FormModel {
  title: string;
  folders: { key: string; name: string; defaults: Setup }[];
  folder: string;
  initial: Wording;
  /** When editing: the task's revision now. */
  revision?: number;
}

const call = callsWith<PageContext<FormParams>>();

export type FormCalls = ReturnType<typeof formCalls>;

export function formPage(workspace: Workspace): Page<FormParams, FormModel, FormCalls> {
  return {
    name: 'form',
    params,
    key: ({ id }) => id,
    model({ id, editing, folder, notes = '', followsUp }) {
      const task = editing ? workspace.task(id) : undefined;
      return {
        title: task ? 'Edit Task' : followsUp ? 'Create Follow-up' : 'Create Task',
        folders: workspace.folders.map(({ key, name, local }) => ({
          key,
          name,
          defaults: local.project.ports.settings.defaults(),
        })),
        folder: workspace.folder(folder).key,
        initial: task
          ? { title: task.title, goal: task.goal, notes: task.notes }
          : { title: '', goal: '', notes },
        revision: task?.revision,
      };
    },
    watch: ({ id }, refresh) =>
      vscode.Disposable.from(
        workspace.watchTask(id, refresh),
        vscode.workspace.onDidChangeConfiguration(refresh),
      ),
    calls: formCalls(workspace),
  };
}

function formCalls(workspace: Workspace) {
  return {
    catalog: call(z.string(), (folder) => catalogOf(workspace.folder(folder))),
    pickModel: call(z.object({ folder: z.string(), title: z.string() }), ({ folder, title }) =>
      pickModel(workspace.folder(folder), title),
    ),

    create: call(
      z.object({ folder: z.string(), draft: z.unknown() }),
      async ({ folder, draft }, page) => {
        const { id, followsUp } = page.params;
        const earlier =
          followsUp !== undefined && workspace.findFolderOf(followsUp)
            ? workspace.task(followsUp)
            : undefined;
        await workspace.create(draft, {
          id,
          folder,
          origin: earlier && { kind: 'follow-up', task: earlier.id, title: earlier.title },
        });
        page.close();
        await vscode.commands.executeCommand('taskwright.tasks.focus');
        await vscode.commands.executeCommand('taskwright.openOverview', { task: id });
      },
    ),

    save: call(
      z.object({ wording: z.unknown(), revision: z.number() }),
      async ({ wording, revision }, page) => {
        const { id } = page.params;
        await (await workspace.actionsFor(id)).edit(id, wording, revision);
        page.close();
      },
    ),
  };
}
