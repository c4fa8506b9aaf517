import * as vscode from 'vscode';
import * as z from 'zod';
import {
  draftSchema,
  needsGit,
  parseFields,
  previewTrigger,
  parseWording,
  playbooks,
  profilesSchema,
  type Terms,
  whyCannotFail,
  type Wording,
} from '../engine/api/drafts';
import type { OnProject } from '../engine/api/project';
import { describeRuns, whenSchedulesFire, shorten } from '../engine/api/text';
import { pickBrief, saveAsBrief } from '../providers/brief-dialogs';
import type { Workspace } from '../providers/workspace';
import { choicesIn, type FolderChoices } from './form-choices';
import type { Page, PageContext } from './panels';
import { pickModel, pickSources, pickZone } from './pickers';
import { callsWith } from './protocol';

const params = z.object({
  /** The id that the new task or schedule will have, which makes creating twice harmless. */
  id: z.string().regex(/^[0-9a-z]{12}$/),
  /** With this, `id` is one that exists. */
  editing: z.enum(['task', 'schedule']).optional(),
  folder: z.string().optional(),
  notes: z.string().optional(),
  followsUp: z.string().optional(),
  /** Which of that task's results, if it has several. */
  worktree: z.string().optional(),
});
export type FormParams = z.infer<typeof params>;

export interface FormModel {
  title: string;
  folders: FolderChoices[];
  folder: string;
  initial: Wording & Partial<Terms>;
  /** `revision` is the one that is stored now, and `obstacle` says why it can only be read. */
  editing?: { kind: 'task' | 'schedule'; revision: number; obstacle?: string };
  /** For a follow-up: the title of the task whose unapplied work it can start from. */
  unappliedOf?: string;
  scheduleHint: string;
}

export interface TriggerPreview {
  when: string;
  next: string[];
}

const call = callsWith<PageContext<FormParams>>();

export type FormCalls = ReturnType<typeof formCalls>;

export function formPage(workspace: Workspace): Page<FormParams, FormModel, FormCalls> {
  return {
    name: 'form',
    params,
    key: ({ id }) => id,
    async model(shown) {
      const subject = await subjectOf(workspace, shown);
      return {
        ...subject,
        folders: workspace.folders.map((folder) =>
          choicesIn(workspace, folder, subject.initial.setup),
        ),
        scheduleHint: whenSchedulesFire,
      };
    },
    watch: ({ id }, refresh) =>
      vscode.Disposable.from(
        workspace.watch(id, refresh),
        workspace.onDidChange(({ kind }) => kind === 'repository' && refresh()),
        vscode.workspace.onDidChangeConfiguration(refresh),
      ),
    calls: formCalls(workspace),
  };
}

async function subjectOf(
  workspace: Workspace,
  { id, editing: kind, folder, notes = '', followsUp }: FormParams,
): Promise<Pick<FormModel, 'title' | 'folder' | 'initial' | 'editing' | 'unappliedOf'>> {
  if (kind === 'task') {
    const { title, goal, notes, setup, revision } = await workspace.task(id);
    return {
      title: 'Edit Task',
      folder: workspace.folderOf(id).key,
      initial: { title, goal, notes, setup },
      editing: { kind, revision },
    };
  }
  if (kind === 'schedule') {
    const { title, goal, notes, rule, options, sources, setup, revision, refusals } =
      await workspace.schedule(id);
    const obstacle = refusals.edit && 'This schedule is stopped, and cannot be changed.';
    return {
      title: obstacle ? 'Schedule' : 'Edit Schedule',
      folder: workspace.folderOfSchedule(id).key,
      initial: { title, goal, notes, rule, options, sources, setup },
      editing: { kind, revision, obstacle },
    };
  }
  return {
    title: followsUp ? 'Create Follow-up' : 'Create Task',
    unappliedOf: workspace.taskRows().find((row) => row.id === followsUp && row.unapplied)?.title,
    folder: workspace.folder(folder).key,
    initial: { title: '', goal: '', notes },
  };
}

function formCalls(workspace: Workspace) {
  const inFolder = z.object({ folder: z.string(), draft: z.unknown() });
  /** With `remember`, its checks are offered again next time. */
  const creation = inFolder.extend({ remember: z.boolean() });
  async function create(
    folder: string,
    action: Extract<OnProject, { draft: unknown }>,
    remember: boolean,
  ): Promise<void> {
    const { project } = workspace.folder(folder);
    await project.act(action);
    const { checks } = parseFields(draftSchema.pick({ checks: true }), action.draft);
    if (checks && remember) await project.act({ kind: 'remember-checks', checks });
  }
  return {
    catalog: call(z.string(), (folder) => workspace.folder(folder).project.openCode('catalog')),
    pickModel: call(
      z.object({ folder: z.string(), title: z.string(), required: z.boolean().optional() }),
      ({ folder, title, required }) => pickModel(workspace.folder(folder), title, required),
    ),
    advice: call(
      z.object({ playbook: z.string(), profiles: profilesSchema }),
      ({ playbook, profiles }) => playbooks.find(({ id }) => id === playbook)?.advice?.(profiles),
    ),
    worktreeObstacle: call(z.string(), async (folder) =>
      (await workspace.folder(folder).project.canUseWorktrees()) ? undefined : needsGit,
    ),
    checkChoices: call(z.string(), (folder) => workspace.folder(folder).project.checkChoices()),
    checkWarnings: call(z.array(z.string()), (commands) =>
      commands.flatMap((command) => {
        const why = whyCannotFail(command.slice(0, 2000));
        return why ? `“${shorten(command, 80)}” cannot be relied on to fail: ${why}.` : [];
      }),
    ),
    pickBrief: call(z.string(), (folder) => pickBrief(workspace, workspace.folder(folder))),
    saveAsBrief: call(
      inFolder.extend({ imported: z.boolean().optional() }),
      ({ folder, draft, imported }) => {
        const { title, ...chosen } = parseFields(draftSchema, draft);
        const source = { ...chosen, ...(title && { title }), imported };
        return saveAsBrief(workspace, workspace.folder(folder), parseWording(draft).title, source);
      },
    ),
    previewTrigger: call(z.unknown(), async (typed, { params }): Promise<TriggerPreview> => {
      const past = params.editing === 'schedule' ? await workspace.schedule(params.id) : undefined;
      const { rule, when, next } = previewTrigger(typed, Date.now(), past);
      return { when, next: describeRuns(next, rule.zone, workspace.zone.name) };
    }),
    pickZone: call(z.undefined(), pickZone),
    pickSources: call(
      z.object({
        folder: z.string(),
        chosen: z.array(z.object({ id: z.string(), title: z.string() })),
      }),
      ({ folder, chosen }) => pickSources(workspace.folder(folder), chosen),
    ),

    create: call(creation, async ({ folder, draft, remember }, page) => {
      const { id, followsUp, worktree } = page.params;
      const earlier = workspace.taskRows().find((row) => row.id === followsUp);
      const follows = earlier && { task: earlier.id, title: earlier.title, worktree };
      await create(folder, { kind: 'create-task', draft, id, follows }, remember);
      await leaveForTree(page);
      await vscode.commands.executeCommand('taskwright.openOverview', { task: id });
    }),

    createSchedule: call(creation, async ({ folder, draft, remember }, page) => {
      await create(folder, { kind: 'create-schedule', draft, id: page.params.id }, remember);
      await leaveForTree(page);
    }),

    save: call(
      z.object({ draft: z.unknown(), revision: z.number() }),
      async ({ draft, revision }, page) => {
        const { id, editing } = page.params;
        const subject = editing === 'schedule' ? { schedule: id } : { task: id };
        await workspace.act({ kind: 'edit', ...subject, draft, revision });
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
