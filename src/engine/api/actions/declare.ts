// How a row of the table is written. A row is all that the API, the runner and the clients' types
// know about an action or a query.

import * as z from 'zod';
import type { ProjectHost } from '../../project/host';

/** A client that is not the user: the shell of a task's `agent`, or an MCP client. */
export type Outsider = 'agent' | 'mcp';

interface Access {
  /** Who may call the row besides the user. By default nobody may. */
  openTo?: readonly Outsider[];
  /** Work that the row begins gets the caller's environment variables. */
  beginsWork?: boolean;
}

/** For a query that changes nothing and starts nothing. */
export const everyone: readonly Outsider[] = ['agent', 'mcp'];

export interface Row<Args extends unknown[] = unknown[], Result = unknown> extends Access {
  /** Checks only the shape. The rules check drafts and texts, so that they can name the field. */
  args: z.ZodType<Args>;
  run(host: ProjectHost, ...args: Args): Result;
}

/** A row that `ProjectApi.act` reaches. Its key in the table is the action's `kind`. */
export interface ActionRow<Input = unknown, Result = unknown> extends Row<[Input], Result> {
  /** Tells apart the kinds that a task and a schedule both have, such as `start`. */
  subject: 'task' | 'schedule' | 'project';
}

export const text = z.string();
/** The id that a client chooses for what it creates. It becomes a file's name. */
export const chosenId = text.regex(/^[0-9a-z]{12}$/).optional();

export const query = <Args extends unknown[], Result>(row: Row<Args, Result>): Row<Args, Result> =>
  row;

export const onTask = actionOn('task', { task: text });
export const onSchedule = actionOn('schedule', { schedule: text });
export const onProject = actionOn('project', { kind: text });

type Fields = z.ZodRawShape;
type InputOf<Shape extends Fields> = z.output<z.ZodObject<Shape>>;

/** `input` has the action's fields, apart from its kind and the id of its subject. */
type DeclareAction<Id extends Fields> = <Result, Shape extends Fields = Id>(
  row: Access & { input?: Shape; run: (host: ProjectHost, input: InputOf<Id & Shape>) => Result },
) => ActionRow<InputOf<Id & Shape>, Result>;

function actionOn<Id extends Fields>(subject: ActionRow['subject'], id: Id): DeclareAction<Id> {
  return ({ input, ...row }) => {
    const args = z.tuple([z.object({ kind: text, ...id, ...input })]);
    return { ...row, subject, args: args as never };
  };
}
