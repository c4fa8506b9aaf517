import * as z from 'zod';
import { commitCaveats, inclusionText, uncheckedText } from '../engine/api/text';
import type { CommitPreview, Inclusion } from '../engine/api/views';
import { invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({
  task: z.string(),
  worktree: z.string().optional(),
  thenPush: z.boolean().optional(),
});
export type CommitParams = z.infer<typeof params>;

export interface CommitModel {
  title: string;
  taskTitle: string;
}

export interface CommitProposal extends Pick<
  CommitPreview,
  'name' | 'message' | 'exists' | 'start' | 'agentCommits' | 'inclusion'
> {
  caveats: string[];
  choices: {
    inclusion: Inclusion;
    label: string;
    detail: string;
    files: string[];
    needsMessage: boolean;
    unchecked?: string;
  }[];
  canCheck: boolean;
}

const call = callsWith<PageContext<CommitParams>>();
export type CommitCalls = ReturnType<typeof commitCalls>;

export function commitPage(workspace: Workspace): Page<CommitParams, CommitModel, CommitCalls> {
  return {
    name: 'commit',
    params,
    key: ({ task, worktree }) => `${task} ${worktree}`,
    async model({ task }) {
      const { title } = await workspace.task(task);
      return { title: `Commit: ${title}`, taskTitle: title };
    },
    calls: commitCalls(workspace),
  };
}

function commitCalls(workspace: Workspace) {
  const request = z.object({
    name: z.string(),
    message: z.string(),
    inclusion: z.enum(['none', 'shared', 'all']).optional(),
    keepsCommits: z.boolean(),
    check: z.boolean(),
  });
  return {
    // It takes a checkout, so the page asks for it once and not with every change.
    propose: call(
      z.object({ name: z.string().optional(), keepsCommits: z.boolean().optional() }),
      async (wanted, { params: { task, worktree } }): Promise<CommitProposal> => {
        const preview = await workspace
          .folderOf(task)
          .project.previewCommit(task, { worktree, ...wanted });
        const { setup } = await workspace.task(task);
        const choices = preview.choices.map(({ inclusion, files, needsMessage, unchecked }) => {
          const [label, detail] = inclusionText(inclusion, preview);
          return {
            inclusion,
            label,
            detail,
            files,
            needsMessage,
            unchecked: unchecked.length ? uncheckedText(unchecked) : undefined,
          };
        });
        const canCheck = [...(setup.checks ?? []), ...setup.requiredChecks].length > 0;
        return { ...preview, caveats: commitCaveats(preview), choices, canCheck };
      },
    ),
    commit: call(request, async ({ check, ...wanted }, page) => {
      const { task, worktree, thenPush } = page.params;
      await workspace.act({ kind: 'commit', task, worktree, ...wanted });
      page.close();
      await invoke('openOverview', { task });
      if (check) await invoke('checkBranch', { task });
      if (thenPush) await invoke('createPullRequest', { task });
    }),
  };
}
