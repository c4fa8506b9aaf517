import { Refusal } from '../engine/api/errors';
import { exportBriefs, importBriefs, saveAsBrief } from '../providers/brief-dialogs';
import { type Commands, onFolder, onTask, type Services } from './registry';

export function defaultsCommands({ workspace, pages }: Services): Commands {
  return {
    editDefaults: ({ folder }) => pages.defaults.open({ folder: workspace.folder(folder).key }),
    showUsage: onFolder(workspace, ({ key }) => pages.usage.open({ folder: key })),
    importBriefs: () => importBriefs(workspace.briefs),
    exportBriefs: () => exportBriefs(workspace.briefs),
    saveAsBrief: onTask(workspace, 'brief', async (id) => {
      const { title, goal, notes, setup, can } = await workspace.task(id);
      if (!can.includes('brief'))
        throw new Refusal('not-allowed', 'A schedule cannot be saved as a brief.');
      return saveAsBrief(workspace, workspace.folderOf(id), title, {
        title,
        goal,
        notes,
        ...setup,
      });
    }),
  };
}
