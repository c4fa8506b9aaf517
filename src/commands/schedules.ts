import * as vscode from 'vscode';
import { Refusal } from '../engine/base/errors';
import { count } from '../engine/base/prose';
import type { ScheduleActions } from '../engine/loop/schedule-actions';
import { pendingRun, runsOf, type Schedule } from '../engine/model/schedule';
import { requireAllowedOnSchedule, type ScheduleAction } from '../engine/rules/triggers';
import { confirm, unlinked, withoutIcons } from '../providers/messages';
import { scheduleStatus } from '../providers/schedule-rows';
import type { Workspace } from '../providers/workspace';
import type { Commands, Services } from './registry';

const interruptsRun =
  'Its pending run is stopped, with all its conversations and commands. Changes to your files stay.';

export function scheduleCommands({ workspace, pages }: Services): Commands {
  const on =
    (
      action: ScheduleAction,
      run: (schedule: Schedule, actions: ScheduleActions) => unknown,
    ): Commands[string] =>
    async (target) => {
      const id = target.schedule ?? (await pickSchedule(workspace, action));
      if (id === undefined) return;
      const { local } = workspace.folderOfSchedule(id);
      await local.opened;
      const schedule = workspace.schedule(id);
      requireAllowedOnSchedule(schedule, action);
      await vscode.window.withProgress(
        { location: { viewId: 'taskwright.tasks' } },
        async () => await run(schedule, local.project.scheduleActions),
      );
    };

  return {
    startSchedule: on('start', ({ id }, actions) => actions.start(id)),
    pauseSchedule: on('pause', ({ id }, actions) => actions.pause(id)),
    runNow: on('run-now', ({ id }, actions) => actions.runNow(id)),
    async openSchedule({ schedule }) {
      const id = schedule ?? (await pickSchedule(workspace, 'open'));
      if (id !== undefined) pages.form.open({ id, editing: 'schedule' });
    },
    editSchedule: on('edit', ({ id }) => pages.form.open({ id, editing: 'schedule' })),

    stopSchedule: on('stop', async (schedule, actions) => {
      const detail = `It never runs again, and cannot be restarted. Its history stays. ${pendingRun(schedule) ? interruptsRun : ''}`;
      if (await confirm(`Stop the schedule “${schedule.title}”?`, detail, 'Stop'))
        await actions.stop(schedule.id);
    }),

    endRun: on('end-run', async ({ id, title }, actions) => {
      if (
        await confirm(
          `End the pending run of “${title}”?`,
          `${interruptsRun} The schedule carries on.`,
          'End Run',
        )
      )
        await actions.endRun(id);
    }),

    checkRun: on('check-run', async ({ id, title }, actions) => {
      await actions.checkRun(id);
      const folder = workspace.folderOfSchedule(id);
      const summary = folder.local.project.schedules.summary(id);
      if (summary)
        void vscode.window.showInformationMessage(
          unlinked(`“${title}”: ${scheduleStatus(folder, summary).text}. Nothing was sent.`),
        );
    }),

    deleteSchedule: on('delete', async (schedule, actions) => {
      const detail = `Its history and the reports of ${count(runsOf(schedule).length, 'run')} are removed. ${pendingRun(schedule) ? interruptsRun : 'Changes to your files stay.'}`;
      if (await confirm(`Delete the schedule “${schedule.title}”?`, detail, 'Delete'))
        await actions.delete(schedule.id);
    }),
  };
}

async function pickSchedule(
  workspace: Workspace,
  action: ScheduleAction | 'open',
): Promise<string | undefined> {
  const items = workspace.schedules().flatMap((schedule) => {
    const { id, title } = schedule;
    const { text, abilities } = scheduleStatus(workspace.folderOfSchedule(id), schedule);
    return abilities.includes(`schedule-${action}`)
      ? { id, label: withoutIcons(title), description: text }
      : [];
  });
  if (items.length === 0)
    throw new Refusal('not-allowed', 'There is no schedule that this applies to.');
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Choose a schedule' }))?.id;
}
