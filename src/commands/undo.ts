import * as vscode from 'vscode';
import { count, listed, paragraphs, undoCaveats } from '../engine/api/text';
import { showChanges } from '../providers/changes';
import { withoutIcons } from '../providers/messages';
import { type Commands, onTask, type Services } from './registry';
import { onceSaved } from './results';

const keepSome = 'Choose Files to Keep…';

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
      const { changes, uncertain } = preview;
      await showChanges(folder, `${verb}: ${title}`, changes);
      const files = listed(changes.map(({ path }) => path));
      const detail = `${count(changes.length, 'file')} will change as shown: ${files}. ${uncertain.length > 0 ? 'What you saved in the editor stays' : 'Your own edits stay'}. ${afterwards}`;
      const choice = await vscode.window.showWarningMessage(
        `${verb} “${title}”?`,
        { modal: true, detail: paragraphs(detail, ...undoCaveats(preview)) },
        ...(uncertain.length > 0 ? [verb, keepSome] : [verb]),
      );
      const keep = choice === keepSome ? await chooseKept(uncertain) : choice && [];
      if (keep)
        await workspace.act(kind === 'undo' ? { kind, task: id, keep } : { kind, task: id });
    });

  return {
    undoTask: takeBack('undo', 'Undo', 'Redo Task brings its work back.'),
    redoTask: takeBack('redo', 'Redo', 'You can undo it again.'),
  };
}

/** Nothing, if the user cancels. */
async function chooseKept(uncertain: string[]): Promise<string[] | undefined> {
  const picked = await vscode.window.showQuickPick(
    uncertain.map((path) => ({ label: withoutIcons(path), path, picked: true })),
    {
      canPickMany: true,
      title: 'Files to keep',
      placeHolder: 'Undo leaves the ticked files as they are',
    },
  );
  return picked?.map(({ path }) => path);
}
