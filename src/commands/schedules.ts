import { refuseWith } from '../engine/api/errors';
import { bullets, count, describeEntry, paragraphs } from '../engine/api/text';
import type { ScheduleAction, ScheduleView } from '../engine/api/views';
import { confirm, inform } from '../providers/messages';
import { scheduleStatus } from '../providers/schedule-rows';
import { pickSchedule } from './pickers';
import { type Commands, type Services, withProgress } from './registry';

const interruptsRun =
  "The schedule's pending run is stopped, with all its conversations and commands. Changes to your files stay.";

export function scheduleCommands({ workspace, pages }: Services): Commands {
  const on =
    (action: ScheduleAction, run: (schedule: ScheduleView) => unknown): Commands[string] =>
    async (target) => {
      const id = target.schedule ?? (await pickSchedule(workspace, action));
      if (id === undefined) return;
      const schedule = await workspace.schedule(id);
      refuseWith(schedule.refusals[action]);
      await withProgress(async () => await run(schedule));
    };

  return {
    startSchedule: on('start', ({ id }) => workspace.act({ kind: 'start', schedule: id })),
    pauseSchedule: on('pause', ({ id }) => workspace.act({ kind: 'pause', schedule: id })),
    runNow: on('run-now', ({ id }) => workspace.act({ kind: 'run-now', schedule: id })),
    async openSchedule({ schedule }) {
      const id = schedule ?? (await pickSchedule(workspace));
      if (id !== undefined) pages.form.open({ id, editing: 'schedule' });
    },
    editSchedule: on('edit', ({ id }) => pages.form.open({ id, editing: 'schedule' })),

    stopSchedule: on('stop', async (schedule) => {
      const detail = `The schedule never runs again, and cannot be restarted. Its history stays. ${schedule.pending ? interruptsRun : ''}`;
      if (await confirm(`Stop the schedule “${schedule.title}”?`, detail, 'Stop'))
        await workspace.act({ kind: 'stop', schedule: schedule.id });
    }),

    endRun: on('end-run', async ({ id, title }) => {
      const detail = `${interruptsRun} The schedule is kept.`;
      if (await confirm(`End the pending run of “${title}”?`, detail, 'End Run'))
        await workspace.act({ kind: 'end-run', schedule: id });
    }),

    checkRun: on('check-run', async ({ id, title }) => {
      await workspace.act({ kind: 'check-run', schedule: id });
      const folder = workspace.folderOfSchedule(id);
      const row = folder.schedules.get(id);
      if (row) inform(`“${title}”: ${scheduleStatus(folder, row).text}. Nothing was sent.`);
    }),

    deleteSchedule: on('delete', async (schedule) => {
      const runs = schedule.history.filter(({ kind }) => kind === 'run');
      const detail = `The schedule's history and the reports of ${count(runs.length, 'run')} are removed. ${schedule.pending ? interruptsRun : 'Changes to your files stay.'}`;
      const { id, title, rule, unappliedRuns: unapplied } = schedule;
      const names = unapplied.map((run) => describeEntry(run, rule.zone, workspace.zone.name).when);
      const loss =
        unapplied.length > 0 &&
        `The changes of ${count(unapplied.length, 'run')} are not applied, and would be permanently discarded:\n${bullets(names)}`;
      const button = loss ? 'Discard Them and Delete' : 'Delete';
      const discard = unapplied.map(({ task }) => task);
      if (await confirm(`Delete the schedule “${title}”?`, paragraphs(loss, detail), button))
        await workspace.act({ kind: 'delete', schedule: id, discard });
    }),
  };
}
