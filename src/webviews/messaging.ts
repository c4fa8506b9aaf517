import * as vscode from 'vscode';
import * as z from 'zod';
import { blindModelsMean } from '../engine/api/text';
import type { TaskView } from '../engine/api/views';
import { unlinked } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { attachingCalls, discardPasted } from './attaching';
import type { PageContext } from './panels';
import { callsWith } from './protocol';

/** Without `step`, the coordinator. */
export interface Recipient {
  step?: string;
  name: string;
}

type Context = PageContext<{ task: string }>;
export type MessagingCalls = ReturnType<typeof messagingCalls>;

export function recipientsOf({ can, steps }: TaskView): Recipient[] {
  const workers = steps.filter((step) => step.can.includes('message'));
  return [
    ...(can.includes('message') ? [{ name: 'The coordinator' }] : []),
    ...workers.map(({ key, title }) => ({ step: key, name: title })),
  ];
}

export function messagingCalls(workspace: Workspace) {
  const call = callsWith<Pick<Context, 'params'>>();
  const message = z.object({
    text: z.string(),
    step: z.string().optional(),
    attachments: z.array(z.string()),
  });
  return {
    ...attachingCalls<Pick<Context, 'params'>>(({ params }) => workspace.folderOf(params.task)),
    send: call(message, async (written, { params: { task } }) => {
      const { imageWarning } = await workspace.act({ kind: 'message', task, ...written });
      if (imageWarning)
        void vscode.window.showWarningMessage(unlinked(`${imageWarning} ${blindModelsMean}`));
      await discardPasted(written.attachments);
      return true;
    }),
  };
}
