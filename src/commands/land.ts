import { partition, sortBy } from 'lodash-es';
import * as vscode from 'vscode';
import { Refusal } from '../engine/api/errors';
import { count, listed, paragraphs } from '../engine/api/text';
import type { LandingOutcome, TaskRow } from '../engine/api/views';
import type { Folder } from '../providers/folder';
import {
  confirm,
  inform,
  invoke,
  pickOne,
  unlinked,
  withNotification,
} from '../providers/messages';
import { isToReview, type Target } from '../providers/rows';
import { type Commands, onTask, type Services } from './registry';
import { onceSaved } from './results';

export function landCommands({ workspace }: Services): Commands {
  /** The selected rows, or else all of To review. A landing has one folder, so the user chooses between several. */
  async function choose(
    target: Target,
    ability: 'apply' | 'commit',
  ): Promise<[Folder, TaskRow[]] | undefined> {
    const selected = target.tasks ?? (target.task ? [target.task] : undefined);
    const isMeant = (row: TaskRow): boolean =>
      row.can.includes(ability) && (selected ? selected.includes(row.id) : isToReview(row));
    const groups = workspace.folders
      .map((folder): [Folder, TaskRow[]] => [
        folder,
        sortBy([...folder.tasks.values()].filter(isMeant), 'createdAt'),
      ])
      .filter(([, rows]) => rows.length > 0);
    if (groups.length === 0) throw new Refusal('not-allowed', 'No result waits to be landed.');
    return groups.length === 1
      ? groups[0]
      : pickOne(groups, 'Land the results of which folder?', ([{ name }, rows]) => [
          name,
          count(rows.length, 'result'),
        ]);
  }

  async function land(folder: Folder, rows: TaskRow[], branch?: string): Promise<void> {
    const tasks = rows.map(({ id }) => id);
    const inLanding = (): TaskRow | undefined =>
      tasks.map((id) => folder.tasks.get(id)).find((row) => row?.can.includes('cancel-landing'));
    const outcome = await withNotification(
      `Landing ${count(tasks.length, 'result')}`,
      (progress) => {
        const watching = workspace.onDidChange(() =>
          progress.report({ message: unlinked(inLanding()?.progress ?? '') }),
        );
        return folder.project
          .act({ kind: 'land', tasks, branch })
          .finally(() => void watching.dispose());
      },
      () => invoke('cancelLanding', { task: inLanding()?.id }),
    );
    if (!outcome.some(({ cause }) => cause === 'cancelled')) void tell(outcome, branch);
  }

  return {
    async land(target) {
      const [folder, rows = []] = (await choose(target, 'apply')) ?? [];
      if (!folder) return;
      const changes = (): Promise<{ path: string }[][]> =>
        Promise.all(rows.map(({ id }) => folder.project.changes(id).catch(() => [])));
      if (!(await onceSaved(folder, changes, (all) => all.flat().map(({ path }) => path)))) return;
      const detail = paragraphs(
        listed(rows.map(({ title }) => `“${title}”`)),
        'The results are merged, oldest first, and checked together. Those that pass are applied to your folder, and each can be undone alone. Nothing is staged or committed.',
      );
      if (await confirm(`Land ${count(rows.length, 'result')}?`, detail, 'Land'))
        await land(folder, rows);
    },

    async landOnBranch(target) {
      const [folder, rows = []] = (await choose(target, 'commit')) ?? [];
      const name =
        folder &&
        (await vscode.window.showInputBox({
          title: `Land ${count(rows.length, 'result')} on a Branch`,
          prompt:
            'The branch gets a commit for each result that passes. Your checkout stays as it is.',
          placeHolder: 'The name of the branch',
          validateInput: (text) => (text.trim() ? undefined : 'Give the branch a name.'),
        }));
      if (folder && name) await land(folder, rows, name);
    },

    cancelLanding: onTask(workspace, 'cancel-landing', (task) =>
      workspace.act({ kind: 'cancel-landing', task }),
    ),
  };
}

async function tell(outcome: LandingOutcome, branch: string | undefined): Promise<void> {
  const [landed, leftOut] = partition(outcome, 'isLanded');
  const caveats = landed[0]?.caveats.join(' ') ?? '';
  const summary =
    `${landed.length} of ${count(outcome.length, 'result')} landed ${branch ? `on ${branch}` : 'in your folder'}. ${caveats}`.trim();
  const [first] = leftOut;
  if (!first) return inform(summary);
  const others =
    leftOut.length > 1
      ? ` The “To review” list marks the ${count(leftOut.length - 1, 'other')}.`
      : '';
  const message = unlinked(`${summary} “${first.title}” was left out. ${first.text}${others}`);
  const choice = await vscode.window.showWarningMessage(
    message,
    ...(first.canFix ? [{ title: 'Update and Fix', command: 'updateTask' }] : []),
    { title: 'Open Overview', command: 'openOverview' },
  );
  if (choice) await invoke(choice.command, { task: first.task });
}
