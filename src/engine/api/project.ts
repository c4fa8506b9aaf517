import { customAlphabet } from 'nanoid';
import type { Cancel } from '../base/signal';
import type { actionTables, queries } from './actions';
import type { ActionRow, Row } from './actions/declare';
import type { OpenCodeFacts } from './actions/project';
import type { ProjectChange } from './changes';

export type * from './changes';

/**
 * One folder's tasks and schedules, as every client sees them. Its queries and actions are the rows
 * in `actions/`. Arguments, results and changes are plain JSON. A call that fails rejects with an
 * error that `failureOf` reads a stable code from.
 */
export interface ProjectApi extends Omit<Queries, 'openCode'> {
  /** A row's type cannot say that its result depends on its argument. */
  openCode<Topic extends keyof OpenCodeFacts>(topic: Topic): Promise<OpenCodeFacts[Topic]>;
  /** Resolves once the action is saved and has been tried, and its changes have been sent. */
  act<A extends UserAction>(action: A): Promise<ResultOf<A>>;
  /** The first change is the whole listing, so that a client can keep a copy from changes alone. */
  subscribe(listener: (change: ProjectChange) => void): Cancel;
  /** Closing only disconnects the client. The work goes on. */
  close(): Promise<void>;
}

type Queries = {
  [Name in keyof typeof queries]: (typeof queries)[Name] extends Row<infer Args, infer Result>
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** Each row of a table, as the action that a client sends and the result that it gets. */
type CallsIn<Table> = Table extends unknown
  ? {
      [Kind in keyof Table]: Table[Kind] extends ActionRow<infer Input, infer Result>
        ? { action: { kind: Kind } & Input; result: Awaited<Result> }
        : never;
    }[keyof Table]
  : never;
type Call = CallsIn<(typeof actionTables)[number]>;
type Action = Call['action'];

/** The kinds of action that need nothing but an id. A client may choose among them at run time. */
type KindsWithOnly<Id, Each = Action> = Each extends Id & { kind: infer Kind }
  ? Id & { kind: Kind } extends Each
    ? Kind
    : never
  : never;
type On<Id> = Extract<Action, Id> | ({ kind: KindsWithOnly<Id> } & Id);

export type TaskControl = KindsWithOnly<{ task: string }>;
export type OnTask = On<{ task: string }>;
export type OnSchedule = On<{ schedule: string }>;
export type OnProject = Exclude<Action, OnTask | OnSchedule>;
/** Drafts are as the user typed them. The engine checks them, and names the field at fault. */
export type UserAction = OnTask | OnSchedule | OnProject;
export type ResultOf<A extends UserAction> = Extract<Call, { action: Pick<A, 'kind'> }>['result'];

/** A client that chooses the id of what it creates can send that twice without harm. */
export const newId = customAlphabet('0123456789abcdefghijklmnopqrstuvwxyz', 12);
