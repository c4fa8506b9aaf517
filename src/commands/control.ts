import type { TaskControl } from '../engine/api/project';
import { paragraphs } from '../engine/api/text';
import type { Ability } from '../engine/api/views';
import { confirm, inform } from '../providers/messages';
import { named, titlesOf } from './pickers';
import { type Commands, onTask, onTasks, type Services, withProgress } from './registry';

export function controlCommands({ workspace }: Services): Commands {
  const control = (ability: Ability, kind: TaskControl): Commands[string] =>
    onTask(workspace, ability, (task) => withProgress(() => workspace.act({ kind, task })));

  return {
    pauseTask: control('pause', 'pause'),
    resumeTask: control('resume', 'resume'),
    retryStop: control('retry-halt', 'retry-halt'),
    requestUpdate: control('message', 'request-update'),
    refreshAndResend: control('resend', 'resend'),
    stopTask: onTasks(workspace, 'stop', async (ids) => {
      const tasks = await Promise.all(ids.map((id) => workspace.taskAllowing(id, 'stop')));
      const detail =
        'Conversations and commands are interrupted, and unfinished steps are cancelled. Changes to your files stay. A stopped task cannot be resumed.';
      if (await confirm(`Stop ${named(tasks)}?`, paragraphs(titlesOf(tasks), detail), 'Stop'))
        await Promise.all(ids.map((task) => workspace.act({ kind: 'stop', task })));
    }),

    checkStatus: onTask(workspace, 'resend', async (task) => {
      await withProgress(() => workspace.act({ kind: 'check-status', task }));
      const { unconfirmed } = await workspace.task(task);
      inform(
        unconfirmed
          ? `OpenCode has no record of the ${unconfirmed}. Nothing was sent; Refresh and Resend sends it again.`
          : "No request is waiting for OpenCode's confirmation any more.",
      );
    }),
  };
}
