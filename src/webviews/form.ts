import * as vscode from 'vscode';
import * as z from 'zod';
import {
  briefSchema,
  draftSchema,
  issueDraft,
  needsGit,
  parseFields,
  parseWording,
  playbooks,
  previewTrigger,
  profilesSchema,
  type Terms,
  whyCannotFail,
  type Wording,
} from '../engine/api/drafts';
import { Refusal } from '../engine/api/errors';
import type { OnProject, ResultOf } from '../engine/api/project';
import { describeRuns, shorten, whenSchedulesFire } from '../engine/api/text';
import { pickBrief, saveAsBrief } from '../providers/brief-dialogs';
import { invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { attachingCalls, discardPasted } from './attaching';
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
  goal: z.string().optional(),
  title: z.string().optional(),
  notes: z.string().optional(),
  quotes: draftSchema.shape.quotes,
  attachments: z.array(z.string()).optional(),
  followsUp: z.string().optional(),
  /** Which of that task's results, if it has several. */
  worktree: z.string().optional(),
});
export type FormParams = z.infer<typeof params>;

export interface FormModel {
  title: string;
  folders: FolderChoices[];
  folder: string;
  initial: Wording & Partial<Terms> & Pick<FormParams, 'quotes' | 'attachments'>;
  isFollowUp?: boolean;
  /** `revision` is the one that is stored now, and `obstacle` says why it can only be read. */
  editing?: { kind: 'task' | 'schedule'; revision: number; obstacle?: string };
  /** For a follow-up: the title of the task whose unapplied work it can start from. */
  unappliedOf?: string;
  scheduleHint: string;
}

export interface TriggerPreview {
  when: string;
  next: string[];
  note?: string;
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
  {
    id,
    editing: kind,
    folder,
    followsUp,
    goal = '',
    title = '',
    notes = '',
    quotes,
    attachments,
  }: FormParams,
): Promise<Omit<FormModel, 'folders' | 'scheduleHint'>> {
  const isThere = workspace.folders.some(
    ({ tasks, schedules }) => tasks.has(id) || schedules.has(id),
  );
  if (kind && !isThere) {
    const obstacle = `This ${kind} has been deleted. Your text is still here, to copy.`;
    const editing = { kind, revision: 0, obstacle };
    return {
      title: 'Deleted',
      folder: workspace.folder().key,
      initial: { title, goal, notes },
      editing,
    };
  }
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
    isFollowUp: followsUp !== undefined,
    initial: { title, goal, notes, quotes, attachments },
  };
}

function formCalls(workspace: Workspace) {
  const inFolder = z.object({ folder: z.string(), draft: z.unknown() });
  /** With `remember`, its checks are offered again next time. */
  const creation = inFolder.extend({ remember: z.boolean(), start: z.boolean() });

  async function create<Action extends Extract<OnProject, { draft: unknown }>>(
    { folder, remember }: z.infer<typeof creation>,
    action: Action,
    page: { close(): void },
  ): Promise<ResultOf<Action>> {
    const { project } = workspace.folder(folder);
    const made = await project.act(action);
    const { checks, attachments } = parseFields(
      draftSchema.pick({ checks: true, attachments: true }),
      action.draft,
    );
    if (checks && remember) await project.act({ kind: 'remember-checks', checks });
    await discardPasted(attachments);
    await leaveForTree(page);
    return made;
  }

  return {
    ...attachingCalls<PageContext<FormParams>>((_, folder) => workspace.folder(folder)),
    readIssue: call(z.string(), async (address) =>
      issueDraft(await workspace.machine.readIssue(address)),
    ),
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
    sandbox: call(z.string(), (folder) => workspace.folder(folder).project.sandbox()),
    forgetWrite: call(z.object({ folder: z.string(), path: z.string() }), ({ folder, path }) =>
      workspace.folder(folder).project.act({ kind: 'forget-write', path }),
    ),
    checkWarnings: call(z.array(z.string()), (commands) =>
      commands.flatMap((command) => {
        const why = whyCannotFail(command.slice(0, 2000));
        return why ? `“${shorten(command, 80)}” cannot be relied on to fail: ${why}.` : [];
      }),
    ),
    pickBrief: call(z.string(), (folder) => pickBrief(workspace, workspace.folder(folder))),
    saveAsBrief: call(
      inFolder.extend({
        ...briefSchema.pick({ imported: true, inputs: true }).shape,
        keepsChecks: z.boolean().optional(),
      }),
      ({ folder, draft, imported, inputs, keepsChecks }) => {
        const { title, ...chosen } = parseFields(draftSchema, draft);
        if (chosen.attachments?.length || chosen.quotes?.length)
          throw new Refusal(
            'invalid',
            'A brief cannot hold attachments or quoted text. Remove those first.',
          );
        const source = { ...chosen, ...(title && { title }), imported, inputs };
        const checks = keepsChecks ? chosen.checks : undefined;
        return saveAsBrief(
          workspace,
          workspace.folder(folder),
          parseWording(draft).title,
          source,
          checks,
        );
      },
    ),
    previewTrigger: call(z.unknown(), async (typed, { params }): Promise<TriggerPreview> => {
      const past = params.editing === 'schedule' ? await workspace.schedule(params.id) : undefined;
      const { rule, when, next, note } = previewTrigger(typed, Date.now(), past);
      return { when, note, next: describeRuns(next, rule.zone, workspace.zone.name) };
    }),
    pickZone: call(z.undefined(), pickZone),
    pickSources: call(
      z.object({
        folder: z.string(),
        chosen: z.array(z.object({ id: z.string(), title: z.string() })),
      }),
      ({ folder, chosen }) => pickSources(workspace.folder(folder), chosen),
    ),

    create: call(creation, async (wanted, page) => {
      const { id, followsUp, worktree } = page.params;
      const earlier = workspace.taskRows().find((row) => row.id === followsUp);
      const follows = earlier && { task: earlier.id, title: earlier.title, worktree };
      const task = await create(
        wanted,
        { kind: 'create-task', draft: wanted.draft, id, follows },
        page,
      );
      await invoke('openOverview', { task });
      if (wanted.start) await invoke('startTask', { task });
    }),
    createFromList: call(creation, async (wanted, page) => {
      const tasks = await create(
        wanted,
        { kind: 'create-tasks', draft: wanted.draft, id: page.params.id },
        page,
      );
      if (wanted.start) await invoke('startTask', { tasks });
    }),
    createSchedule: call(creation, async (wanted, page) => {
      const schedule = await create(
        wanted,
        { kind: 'create-schedule', draft: wanted.draft, id: page.params.id },
        page,
      );
      if (wanted.start) await invoke('startSchedule', { schedule });
    }),
    save: call(
      z.object({ draft: z.unknown(), revision: z.number() }),
      async ({ draft, revision }, page) => {
        const { id, editing } = page.params;
        await workspace.act(
          editing === 'schedule'
            ? { kind: 'edit', schedule: id, draft, revision }
            : { kind: 'edit', task: id, draft, revision },
        );
        page.close();
      },
    ),
  };
}

/** A filter could hide what was just created. */
async function leaveForTree(page: { close(): void }): Promise<void> {
  page.close();
  await invoke('clearFilter');
  await invoke('tasks.focus');
}
