import * as z from 'zod';
import { summarizeSchedule } from '../../schedules/state/schedule';
import { scheduleViewOf } from '../../schedules/views/rows';
import { scheduleRow } from '../server/listing';
import { chosenId, everyone, onProject, onSchedule, query, text } from './declare';

export const scheduleActions = {
  /** Returns the schedule's id. */
  'create-schedule': onProject({
    input: { draft: z.unknown(), id: chosenId },
    run: ({ project, catalogIfRunning: catalog }, { draft, id }) =>
      project.scheduleActions.create(draft, { id, catalog }).id,
  }),
  edit: onSchedule({
    input: { draft: z.unknown(), revision: z.number() },
    run: ({ project, catalogIfRunning: catalog }, { schedule, draft, revision }) =>
      project.scheduleActions.edit(schedule, draft, { revision, catalog }),
  }),
  start: onSchedule({
    beginsWork: true,
    run: ({ project }, { schedule }) => project.scheduleActions.start(schedule),
  }),
  pause: onSchedule({
    run: ({ project }, { schedule }) => project.scheduleActions.pause(schedule),
  }),
  stop: onSchedule({ run: ({ project }, { schedule }) => project.scheduleActions.stop(schedule) }),
  'run-now': onSchedule({
    beginsWork: true,
    run: ({ project }, { schedule }) => project.scheduleActions.runNow(schedule),
  }),
  'check-run': onSchedule({
    run: ({ project }, { schedule }) => project.scheduleActions.checkRun(schedule),
  }),
  'end-run': onSchedule({
    run: ({ project }, { schedule }) => project.scheduleActions.endRun(schedule),
  }),
  /** `discard` names the runs whose changes may go too. Returns an empty list, because deleting a task returns a list. */
  delete: onSchedule({
    input: { discard: z.array(text).optional() },
    run: ({ project }, { schedule, discard }) =>
      project.scheduleActions.delete(schedule, discard).then(() => []),
  }),
};

export const scheduleQueries = {
  schedule: query({
    args: z.tuple([text]),
    openTo: everyone,
    run: (host, id) => {
      const schedule = host.project.schedules.get(id);
      const row = scheduleRow(host, summarizeSchedule(schedule));
      return scheduleViewOf(schedule, row, host.project.scheduleActions.unappliedRuns(id));
    },
  }),
};
