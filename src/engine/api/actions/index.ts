// The table of all that a client can ask of a project. Clients import only its types.

import { Refusal } from '../../base/errors';
import type { ActionRow } from './declare';
import { projectActions, projectQueries } from './project';
import { resultActions, resultQueries } from './results';
import { scheduleActions, scheduleQueries } from './schedules';
import { taskActions, taskQueries } from './tasks';

export const actionTables = [taskActions, resultActions, scheduleActions, projectActions] as const;
export const queries = { ...taskQueries, ...resultQueries, ...scheduleQueries, ...projectQueries };

/** Each action's kind, with its row. */
export const actions = actionTables.flatMap((table) => Object.entries<ActionRow>(table));

export function actionRow(action: { kind: string }): ActionRow {
  const subject = 'task' in action ? 'task' : 'schedule' in action ? 'schedule' : 'project';
  const found = actions.find(([kind, row]) => kind === action.kind && row.subject === subject);
  if (found) return found[1];
  throw new Refusal('invalid', `There is no action "${action.kind}" on a ${subject}.`);
}
