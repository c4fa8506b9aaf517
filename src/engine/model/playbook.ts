import { isEqual } from 'lodash-es';
import type * as z from 'zod';
import type { Alteration, Check, CheckName, Command, FolderState } from './evidence';
import type { PlaybookDefinition } from './playbook-definition';
import { awaitsPlanApproval, profileFor } from './queries';
import type { Option } from './runtime';
import type { Setup, Step, StepSpec, Task } from './task';
import type { Change } from './trees';

/**
 * One kind of task. It guides the coordinator and narrows what passes; it never widens permissions.
 * All its functions are pure. A gate returns what is wrong, in words that a model can act on.
 */
export interface Playbook {
  id: string;
  name: string;
  /** One line for the form. */
  purpose: string;
  /** What it was made from, if it is a repository's. */
  definition?: PlaybookDefinition;
  roles: Role[];
  /** Whether the coordinator may make up roles of its own, and do a writing step itself. */
  freeRoles?: true;
  /** For the coordinator. */
  guidance?: string;
  charter?: Charter<unknown>;
  /** The steps that need no planning. It is asked at the start, and when the user approves the charter as it is. */
  fixedSteps?(task: Task): StepSpec[];
  /** What to tell the user about the models that they chose. An error refuses the task. */
  advice?(profiles: Setup['profiles']): { error?: string; warning?: string };
  /** Who changes a result once it has been Ready, where its own roles do not fit, and how the coordinator goes on. */
  revision?: { role: Role; guidance: string };
  /** Whether the task's own folder should be as it was. */
  changesNothing?(task: Task): boolean;
  planProblems?(after: Task, before: Task): string[];
  closingProblems?(input: GateInput): string[];
  /** Markdown for the overview and the report. */
  outcome?(task: Task): string;
  scores?(task: Task): Score[];
  /** How the result of this step compares with the task's other results. */
  standing?(task: Task, step: string): Standing | undefined;
  /** What a reader of the result must not miss. Backticks mark code. */
  caveats?(task: Task): string[];
}

export interface Role<Value = unknown> {
  name: string;
  /** For its worker. */
  duty?: string;
  /** Whose agent and model it takes when none was chosen for it. Without this, the worker's. */
  standIn?: string | null;
  /** Its model is asked for in the main form. */
  prominent?: true;
  /** Fixed for all its steps. One that may not write cannot report while it has changed files. */
  writes?: boolean;
  /** Roles that must have had their turn. */
  after?: string[];
  /** It has a conversation of its own, or goes on in that of another role. */
  conversation?: 'fresh' | { continues: string };
  /** It is the independent look at the final files that a risk calls for. */
  verifies?: true;
  /** The role looks for checks that the task lacks, so it is told what the project's files suggest. */
  surveysChecks?: true;
  /** It works in a worktree of its own, which is then thrown away or kept for the user. */
  worktree?: 'throwaway' | 'kept';
  /** It is told nothing but its instructions and `context`, and cannot read the plan. */
  sealed?: true;
  /** Added to its assignment. */
  context?(task: Task, step: Step): string;
  /** Why there is nothing for it to do, if so. */
  skip?(task: Task): string | undefined;
  artifact?: Artifact<Value>;
}

/** What a role must hand in to complete its step. */
export interface Artifact<Value> {
  schema: z.ZodType<Value>;
  problems?(value: Value, input: GateInput & { step: Step }): string[];
  /** Commands that count as reported checks. */
  checks?(value: Value): string[];
  /** With this, only the user's answer completes the step. */
  decision?(value: Value): { question: string; why: string; options: Option[] };
  /** Markdown, in which the model's text stays text. */
  render(value: Value, task: Task): string;
}

/** What the coordinator must fix before the work, as the `artifact` of `taskwright_plan`. */
export interface Charter<Value> {
  schema: z.ZodType<Value>;
  /** Refuses by throwing. `approval` is put to the user, and `steps` join the plan. */
  adopt(value: Value, task: Task): { approval?: Approval; steps?: StepSpec[] };
}

export interface Approval {
  question: string;
  why: string;
  approve: Option;
  decline: Option;
}

/** What a task did in one working folder, sorted into checks, changes and by-products. */
export interface Evidence {
  task: Task;
  /** Oldest first. */
  commands: Command[];
  /** The checks that steps have reported, with the latest report of each last. */
  reported: Check[];
  /** Commands of the models' that are plainly checks, whether or not anyone named them. */
  seen: CheckName[];
  required: CheckName[];
  project: CheckName[];
  /** The project's test command, where the user chose no checks. */
  expected: CheckName[];
  /** The working folder. */
  directory: string;
  changes: Change[];
  alterations: Alteration[];
  /** The runs that were made for this folder in a worktree apart, since it got its starting files. */
  trials: Command[];
  /** Files that a check created and nothing but checks has written, such as coverage. */
  leftBehind: string[];
  /** The files that the project's checks must judge: the changes, and what any other check left behind. */
  touched: string[];
  /** The `leftBehind` files, and older ones that checks rewrite on every run, unlike a formatter. */
  volatile: Set<string>;
  /** The files that a check rewrites although nothing else has changed. They make no check stale. */
  rewrittenByChecks: Set<string>;
  /** Whether a change to a file leaves a check valid. */
  isByproductOf(name: CheckName, file: string): boolean;
  /** A command that names no folder means the one where it last ran. */
  resolve(text: string): CheckName;
  /** Only those that are evidence: they began, and nothing hid their exit status. */
  runsOf(name: CheckName): Command[];
  lastRunOf(name: CheckName): Command | undefined;
  /** Its latest run on the files that the task began with. */
  baselineOf(name: CheckName): Command | undefined;
  /** What the task itself changed in a stretch of time, by-products aside. */
  changedBetween(from: number, to?: number): Change[];
}

/** What the engine has seen of one working folder. */
export interface GateInput {
  task: Task;
  evidence: Evidence;
  folderState: FolderState;
}

export interface Score {
  criterion: string;
  /** From 0 to 10. */
  bars: { name: string; score: number }[];
}

/** The rules know no playbook by name. Whoever calls them hands in the task's own. */
export interface TaskWithPlaybook {
  task: Task;
  playbook: Playbook;
}

/** The engine can start one under any playbook. */
export const verifier: Role = {
  name: 'verifier',
  duty: 'You verify the work of others. Trust nothing that you have not seen for yourself. Report "completed" only if it holds, and otherwise "failed" with what is wrong.',
  writes: false,
  conversation: 'fresh',
  verifies: true,
};

/** Whether the coordinator may edit with no plan. It leaves that to workers if the user chose another agent or model for them. */
export function doesSmallJobs({ task, playbook }: TaskWithPlaybook): boolean {
  return (
    playbook.freeRoles === true &&
    !awaitsPlanApproval(task) &&
    isEqual(profileFor(task, 'worker'), profileFor(task, 'coordinator'))
  );
}

/** The coordinator may invent roles, so a step that judges the work of others is known by its role's name. */
export function isNamedAsReviewer({ role }: Pick<StepSpec, 'role'>): boolean {
  return /verif|(?<!p)review/.test(role);
}

export function roleOf(
  { roles, revision }: Playbook,
  step: Pick<StepSpec, 'role' | 'byEngine'> | undefined,
): Role | undefined {
  if (step?.byEngine) return verifier;
  return [...roles, ...(revision ? [revision.role] : [])].find(({ name }) => name === step?.role);
}

/** Its results are those of steps with worktrees of their own. */
export function worksApart({ roles }: Playbook): boolean {
  return roles.some(({ worktree }) => worktree === 'kept');
}

export interface Standing {
  isWinner: boolean;
  /** Its model and the verdict on it, as plain text. */
  verdict: string;
  /** Its proof and its checks, as plain text. */
  checks: string;
}
