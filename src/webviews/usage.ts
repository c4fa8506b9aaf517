import * as vscode from 'vscode';
import * as z from 'zod';
import {
  describeMonth,
  groupUsage,
  totalOf,
  usageCsv,
  type UsageGroup,
  type UsageGrouping,
  usageGroupings,
} from '../engine/api/text';
import type { Usage, UsageLine, UsageReport } from '../engine/api/views';
import { inform, invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

/** `month` is empty for all time, and absent for the present one. */
const params = z.object({ folder: z.string(), month: z.string().optional() });
export type UsageParams = z.infer<typeof params>;

export interface UsageModel extends Pick<UsageReport, 'zone' | 'limit' | 'month'> {
  title: string;
  months: { value: string; label: string }[];
  total: Usage;
  groups: Record<UsageGrouping, UsageGroup[]>;
}

const call = callsWith<PageContext<UsageParams>>();
export type UsageCalls = ReturnType<typeof usageCalls>;

export function usagePage(workspace: Workspace): Page<UsageParams, UsageModel, UsageCalls> {
  return {
    name: 'usage',
    params,
    key: ({ folder }) => folder,
    async model(shown) {
      const { report, month, lines } = await usageIn(workspace, shown);
      const months = new Set([report.month, ...report.lines.map(({ day }) => day.slice(0, 7))]);
      const { name } = workspace.folder(shown.folder);
      return {
        title: workspace.folders.length > 1 ? `Usage: ${name}` : 'Usage',
        zone: report.zone,
        limit: report.limit,
        month,
        months: [
          ...[...months]
            .sort()
            .reverse()
            .map((value) => ({ value, label: describeMonth(value) })),
          { value: '', label: 'All time' },
        ],
        total: totalOf(lines),
        groups: Object.fromEntries(
          usageGroupings.map((by) => [by, groupUsage(lines, by, workspace.zone.name)]),
        ) as UsageModel['groups'],
      };
    },
    watch: (_, refresh) =>
      vscode.Disposable.from(
        workspace.onDidChange(
          (change) => (change.kind !== 'task' || change.parts.row) && refresh(),
        ),
        vscode.workspace.onDidChangeConfiguration(refresh),
      ),
    calls: usageCalls(workspace),
  };
}

async function usageIn(
  workspace: Workspace,
  shown: UsageParams,
): Promise<{ report: UsageReport; month: string; lines: UsageLine[] }> {
  const report = await workspace.folder(shown.folder).project.usage();
  const { month = report.month } = shown;
  return { report, month, lines: report.lines.filter(({ day }) => day.startsWith(month)) };
}

function usageCalls(workspace: Workspace) {
  return {
    showMonth: call(z.string().regex(/^(\d{4}-\d\d)?$/), (month, page) =>
      page.navigate({ ...page.params, month }),
    ),
    openTask: call(z.string(), (task) => invoke('openOverview', { task })),
    setLimit: call(z.undefined(), () =>
      vscode.commands.executeCommand(
        'workbench.action.openWorkspaceSettings',
        'taskwright.monthlyLimit',
      ),
    ),
    lift: call(z.undefined(), async (_, page) => {
      await workspace.folder(page.params.folder).project.act({ kind: 'lift-limit' });
      await page.refresh();
    }),
    exportCsv: call(z.undefined(), async (_, { params: shown }) => {
      const { month, lines } = await usageIn(workspace, shown);
      const defaultUri = vscode.Uri.joinPath(
        workspace.folder(shown.folder).uri,
        `usage-${month || 'all'}.csv`,
      );
      const target = await vscode.window.showSaveDialog({ defaultUri, filters: { CSV: ['csv'] } });
      if (!target) return;
      await vscode.workspace.fs.writeFile(target, Buffer.from(usageCsv(lines)));
      inform(`Exported the usage to ${vscode.workspace.asRelativePath(target)}.`);
    }),
  };
}
