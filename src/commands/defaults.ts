import { Refusal } from '../engine/base/errors';
import { exportBriefs, importBriefs, saveAsBrief } from '../providers/brief-dialogs';
import { type Commands, onTask, type Services } from './registry';

export function defaultsCommands({ workspace, pages }: Services): Commands {
  return {
    editDefaults: ({ folder }) => pages.defaults.open({ folder: workspace.folder(folder).key }),
    importBriefs: () => importBriefs(workspace.briefs),
    exportBriefs: () => exportBriefs(workspace.briefs),
    saveAsBrief: onTask(workspace, 'brief', (id) => {
      const task = workspace.task(id);
      if (task.origin?.kind === 'run')
        throw new Refusal('not-allowed', 'A schedule cannot be saved as a brief.');
      return saveAsBrief(workspace.briefs, task.title, { ...task, ...task.setup });
    }),
  };
}
