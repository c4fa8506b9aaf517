import { count, listed, paragraphs } from '../engine/api/text';
import { showChanges } from '../providers/changes';
import { confirm } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';
import { onceSaved } from './results';

export function undoCommands({ workspace }: Services): Commands {
  const takeBack = (kind: 'undo' | 'redo', verb: string, afterwards: string): Commands[string] =>
    onTask(workspace, kind, async (id) => {
      const { title } = await workspace.taskAllowing(id, kind);
      const folder = workspace.folderOf(id);
      const preview = await onceSaved(
        folder,
        () => folder.project.previewUndo(id),
        ({ changes }) => changes.map(({ path }) => path),
      );
      if (!preview) return;
      const { changes, left } = preview;
      await showChanges(folder, `${verb}: ${title}`, changes);
      const files = listed(changes.map(({ path }) => path));
      const detail = `${count(changes.length, 'file')} will change as shown: ${files}. Your own edits stay. ${afterwards}`;
      const warning =
        left.length > 0 && `These stay as they are, since no copy was kept: ${listed(left)}.`;
      if (await confirm(`${verb} “${title}”?`, paragraphs(detail, warning), verb))
        await workspace.act({ kind, task: id });
    });

  return {
    undoTask: takeBack('undo', 'Undo', 'Redo Task brings its work back.'),
    redoTask: takeBack('redo', 'Redo', 'You can undo it again.'),
  };
}
