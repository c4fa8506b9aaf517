import * as vscode from 'vscode';
import type { Look } from './icons';
import { causes } from './messages';
import { type Row, themeIcon } from './rows';
import { openCodePathOf } from './settings';
import type { Folder } from './folder';
import type { Workspace } from './workspace';

interface Problem {
  /** Menus choose the remedy buttons by this. */
  code: string;
  title: string;
  detail: string;
  look?: Look;
  file?: string;
}

/** Rows above the tasks that say what stands in the way. */
export function problemRows(workspace: Workspace): Row[] {
  return workspace.folders.flatMap((folder) =>
    problemsOf(folder).map(
      ({ code, title, detail, file, look = { icon: 'error', tone: 'bad' } }) => ({
        id: `problem ${folder.key} ${code} ${file ?? ''}`,
        folder: folder.key,
        item: () => ({
          label: title,
          description: workspace.folders.length > 1 ? folder.name : undefined,
          tooltip: detail,
          iconPath: themeIcon(look),
          contextValue: ` problem ${code} `,
          command: {
            command: 'taskwright.explainProblem',
            title: 'Explain',
            arguments: [{ code, title, detail, folder: folder.key }],
          },
        }),
      }),
    ),
  );
}

function problemsOf({ status, tasks, schedules, loading, uri }: Folder): Problem[] {
  const { newerFormat, openCode, unreadable } = status;
  if (newerFormat)
    return [{ code: 'newer-format', title: 'Saved by a newer Taskwright', detail: newerFormat }];
  const problems: Problem[] = [];
  if (loading && tasks.size + schedules.size === 0) {
    problems.push({
      code: 'loading',
      title: 'Loading tasks…',
      detail:
        'This window has not loaded the tasks yet. After an update, they are first moved to the new storage.',
      look: { icon: 'loading~spin', tone: 'active' },
    });
  }
  if (!vscode.workspace.isTrusted) {
    // An empty view has a welcome text that says the same.
    if (tasks.size > 0)
      problems.push({
        code: 'untrusted',
        title: causes.untrusted.title,
        detail: 'Tasks can be created and read, but not started.',
      });
  } else if (openCode.kind === 'unavailable' && openCode.code !== 'untrusted') {
    const named = openCode.code === 'not-installed' && openCodePathOf(uri).trim();
    problems.push({
      code: openCode.code,
      title: named ? `No OpenCode at ${named}` : causes[openCode.code].title,
      detail: openCode.message,
    });
  } else if (openCode.kind === 'starting') {
    const detail =
      'The first start can take a minute or two, while OpenCode installs its plugin package.';
    problems.push({
      code: 'starting',
      title: 'Starting OpenCode…',
      detail,
      look: { icon: 'loading~spin', tone: 'active' },
    });
  }
  for (const { file, cause } of unreadable) {
    problems.push({
      code: 'unreadable',
      title: 'Unreadable task',
      file,
      detail: `${cause} Its file is kept at ${file}`,
    });
  }
  return problems;
}
