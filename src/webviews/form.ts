import * as vscode from 'vscode';
import * as z from 'zod';
import { parseFields } from '../engine/base/schemas';
import { systemZone } from '../engine/model/calendar';
import type { Defaults } from '../engine/model/ports';
import { type RoleName, withCoordinator } from '../engine/model/profiles';
import type { Terms } from '../engine/model/schedule';
import type { Wording } from '../engine/model/task';
import { playbookNamed, playbooks } from '../engine/playbooks';
import { onlyWhileOpen } from '../engine/reports/schedule';
import { draftSchema, needsGit, parseWording, profilesSchema } from '../engine/rules/drafts';
import { pickBrief, saveAsBrief } from '../providers/brief-dialogs';
import type { Workspace } from '../providers/workspace';
import { catalogOf, pickModel } from './catalog-calls';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';
import { nextRuns, pickSources, pickZone } from './schedule-calls';

const params = z.object({
  /** The id that the new task or schedule will have, which makes creating twice harmless. */
  id: z.string().regex(/^[0-9a-z]{12}$/),
  /** With this, `id` is one that exists. */
  editing: z.enum(['task', 'schedule']).optional(),
  folder: z.string().optional(),
  notes: z.string().optional(),
  followsUp: z.string().optional(),
});
export type FormParams = z.infer<typeof params>;

export interface FormModel {
  title: string;
  folders: { key: string; name: string; defaults: Defaults }[];
  playbooks: {
    id: string;
    name: string;
    purpose: string;
    roles: RoleName[];
    prominent: string[];
  }[];
  folder: string;
  initial: Wording & Partial<Terms>;
  /** `revision` is the one that is stored now, and `obstacle` says why it can only be read. */
  editing?: { kind: 'task' | 'schedule'; revision: number; obstacle?: string; active?: boolean };
  viewerZone: string;
  scheduleHint: string;
}

const call = callsWith<PageContext<FormParams>>();

export type FormCalls = ReturnType<typeof formCalls>;

export function formPage(workspace: Workspace): Page<FormParams, FormModel, FormCalls> {
  return {
    name: 'form',
    params,
    key: ({ id }) => id,
    model: (shown) => ({
      ...subjectOf(workspace, shown),
      folders: workspace.folders.map(({ key, name, local }) => ({
        key,
        name,
        defaults: local.project.ports.settings.defaults(),
      })),
      playbooks: playbooks.map(({ id, name, purpose, roles }) => ({
        id,
        name,
        purpose,
        roles: withCoordinator(roles),
        prominent: roles.filter((role) => role.prominent).map((role) => role.name),
      })),
      viewerZone: systemZone(),
      scheduleHint: onlyWhileOpen,
    }),
    watch: ({ id }, refresh) =>
      vscode.Disposable.from(
        workspace.watchTask(id, refresh),
        workspace.onDidChangeSchedule(refresh),
        vscode.workspace.onDidChangeConfiguration(refresh),
      ),
    calls: formCalls(workspace),
  };
}

const readOnlyBecause = {
  paused: undefined,
  active: 'This schedule is active. Pause it to save changes.',
  stopped: 'This schedule is stopped, and cannot be changed.',
};

function subjectOf(
  workspace: Workspace,
  { id, editing: kind, folder, notes = '', followsUp }: FormParams,
): Pick<FormModel, 'title' | 'folder' | 'initial' | 'editing'> {
  if (kind === 'task') {
    const { title, goal, notes, revision } = workspace.task(id);
    return {
      title: 'Edit Task',
      folder: workspace.folderOf(id).key,
      initial: { title, goal, notes },
      editing: { kind, revision },
    };
  }
  if (kind === 'schedule') {
    const { title, goal, notes, rule, sources, setup, revision, phase } = workspace.schedule(id);
    const obstacle = readOnlyBecause[phase];
    return {
      title: obstacle ? 'Schedule' : 'Edit Schedule',
      folder: workspace.folderOfSchedule(id).key,
      initial: { title, goal, notes, rule, sources, setup },
      editing: { kind, revision, obstacle, active: phase === 'active' },
    };
  }
  return {
    title: followsUp ? 'Create Follow-up' : 'Create Task',
    folder: workspace.folder(folder).key,
    initial: { title: '', goal: '', notes },
  };
}

function formCalls(workspace: Workspace) {
  const inFolder = z.object({ folder: z.string(), draft: z.unknown() });
  return {
    catalog: call(z.string(), (folder) => catalogOf(workspace.folder(folder))),
    pickModel: call(
      z.object({ folder: z.string(), title: z.string(), required: z.boolean().optional() }),
      ({ folder, title, required }) => pickModel(workspace.folder(folder), title, required),
    ),
    advice: call(
      z.object({ playbook: z.string(), profiles: profilesSchema }),
      ({ playbook, profiles }) => playbookNamed(playbook).advice?.(profiles),
    ),
    worktreeObstacle: call(z.string(), (folder) =>
      workspace.folder(folder).local.project.ports.worktrees.hasGit() ? undefined : needsGit,
    ),
    pickBrief: call(z.undefined(), () => pickBrief(workspace.briefs)),
    saveAsBrief: call(
      z.object({ draft: z.unknown(), imported: z.boolean().optional() }),
      ({ draft, imported }) => {
        const chosen = parseFields(draftSchema, draft);
        return saveAsBrief(workspace.briefs, parseWording(draft).title, { ...chosen, imported });
      },
    ),
    nextRuns: call(z.unknown(), nextRuns),
    pickZone: call(z.undefined(), pickZone),
    pickSources: call(
      z.object({
        folder: z.string(),
        chosen: z.array(z.object({ id: z.string(), title: z.string() })),
      }),
      ({ folder, chosen }) => pickSources(workspace.folder(folder), chosen),
    ),

    create: call(inFolder, async ({ folder, draft }, page) => {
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
      await leaveForTree(page);
      await vscode.commands.executeCommand('taskwright.openOverview', { task: id });
    }),

    createSchedule: call(inFolder, async ({ folder, draft }, page) => {
      const { local } = workspace.folder(folder);
      await local.opened;
      local.project.scheduleActions.create(draft, {
        id: page.params.id,
        catalog: local.catalogIfRunning,
      });
      await leaveForTree(page);
    }),

    pauseSchedule: call(z.undefined(), async (_, page) => {
      await vscode.commands.executeCommand('taskwright.pauseSchedule', {
        schedule: page.params.id,
      });
    }),

    save: call(
      z.object({ draft: z.unknown(), revision: z.number() }),
      async ({ draft, revision }, page) => {
        const { id, editing } = page.params;
        if (editing === 'schedule') {
          const { local } = workspace.folderOfSchedule(id);
          local.project.scheduleActions.edit(id, draft, {
            revision,
            catalog: local.catalogIfRunning,
          });
        } else {
          await (await workspace.actionsFor(id)).edit(id, draft, revision);
        }
        page.close();
      },
    ),
  };
}

/** A filter could hide what was just created. */
async function leaveForTree(page: { close(): void }): Promise<void> {
  page.close();
  await vscode.commands.executeCommand('taskwright.clearFilter');
  await vscode.commands.executeCommand('taskwright.tasks.focus');
}
