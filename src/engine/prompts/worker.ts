import { bullets, paragraphs, sentences } from '../base/prose';
import { checkLine } from '../evidence/checks';
import { type Role, roleOf, type TaskWithPlaybook } from '../model/playbook';
import { coordinatorOf, isBriefed, isDone, resultOf, stepOf, usersChecks } from '../model/queries';
import type { Conversation, Decision, Said, Step, Task } from '../model/task';
import { type Conflict, laneLabels, setAsideName } from '../model/trees';
import { testRule } from './proof';
import { reviewSection } from './rounds';
import { sandboxRule } from './sandbox';
import { artifactFormat, artifactText, excerpt, goalSection } from './sections';
import { unattendedRule } from './unattended';
import { uncommittedWarning } from './user-work';

export const inOneReply =
  'Your last edits, their check and that call can go in one reply: they run in order, and if one fails the call is held back.';

function reporting({ writes }: Step, { setup }: Task): string {
  const conduct = sentences(
    'Do the work instead of announcing it. Stay within your step. Do not publish, push, or destroy anything unless your instructions say so.',
    sandboxRule,
    setup.unattended && unattendedRule,
  );
  return `## Reporting

Nobody reads your messages. End with taskwright_report.${writes ? ` ${inOneReply}` : ''}

- "completed": the summary is all that later steps will know, so name the files and the findings.
- "failed" if you tried and could not do it, or "blocked" if something outside the step prevents it, such as a denied action. Say exactly what.
- "needs-decision" only for a choice of scope or product that is the user's to make.

${conduct}`;
}

export const readOnlyRule =
  'This step is read-only. Do not change files, with the shell or in any other way.';

const roomForSummaries = 100_000;

export function assignment({ task, playbook }: TaskWithPlaybook, step: Step): string {
  const role = roleOf(playbook, step);
  if (step.byCoordinator) return ownAssignment(task, step, role);
  return paragraphs(
    role?.sealed ? step.instructions : placeInTask(task, step, role?.duty),
    role?.context?.(task, step),
    !role?.sealed && reviewSection(task),
    !role?.worktree && uncommittedWarning(task),
    checksForWorker(task, step, role),
    reporting(step, task),
    artifactRule(role),
    step.followUp?.text,
  );
}

/** The coordinator knows the goal, the rules and what it meant by the step. */
function ownAssignment(task: Task, step: Step, role: Role | undefined): string {
  const isLast = !role?.artifact && task.steps.every((each) => each === step || isDone(each));
  return paragraphs(
    `Your step is "${step.key}" (${step.title}), and it starts now. Do it yourself.`,
    `<instructions>\n${step.instructions}\n</instructions>`,
    !step.writes && readOnlyRule,
    role?.duty,
    resultsFor(task, step),
    role?.context?.(task, step),
    sentences(
      isLast
        ? 'It is the last step, so end it with taskwright_finish, which counts as its report.'
        : 'End it with taskwright_report, whose summary is all that later workers will know.',
      step.writes && inOneReply,
      isLast &&
        'If the step fails, or more steps are needed, such as a verifier for a risk, end it with taskwright_report instead.',
    ),
    artifactRule(role),
    step.followUp?.text,
  );
}

export function artifactRule(role: Role | undefined): string | undefined {
  return (
    role?.artifact &&
    `"completed" needs an artifact. ${artifactFormat('taskwright_report', role.artifact.schema)}`
  );
}

function checksForWorker(task: Task, step: Step, role: Role | undefined): string {
  const engines = usersChecks(task).length > 0 && !role?.sealed && role?.worktree !== 'throwaway';
  return paragraphs(
    '## Checks',
    // A verifier is told how they stand.
    engines &&
      !role?.verifies &&
      `To run the project's checks, call taskwright_check${step.writes ? ', after any edits,' : ''} instead of using the shell. It says which failures are new. These checks need no mention in your report:\n${bullets(usersChecks(task))}`,
    step.writes && role?.worktree !== 'throwaway' && testRule(task),
    `Run any ${engines && !role?.verifies ? 'other ' : ''}test, build or linter bare (no "| tail", "|| true" or "; echo"), and name it under checks. Taskwright records every run, so hiding a failure gains nothing. Leave a failure that was there before your work, unless your step is to fix it. If it was in a run of your own, give knownFailure. Never skip, delete or loosen a test or a check to get a pass.`,
  );
}

function resultsFor(task: Task, step: Step): string | false {
  const roomForEach = Math.max(200, Math.floor(roomForSummaries / step.dependsOn.length));
  const results = step.dependsOn.map((key) => {
    const { summary, artifact, checks = [] } = resultOf(stepOf(task, key)) ?? {};
    const text = paragraphs(summary, artifactText(artifact), bullets(checks.map(checkLine)));
    return `<result step="${key}">\n${excerpt(text, roomForEach, key)}\n</result>`;
  });
  return results.length > 0 && paragraphs('The steps that yours depends on reported:', ...results);
}

function placeInTask(task: Task, step: Step, duty: string | undefined): string {
  // Where a playbook's fixed steps come first, no coordinator has passed on why the run began.
  const coordinator = coordinatorOf(task);
  const isFirst = step.dependsOn.length === 0 && coordinator && !isBriefed(task, coordinator);
  return paragraphs(
    `You are a worker on one step of a Taskwright task. Your step is "${step.key}" (${step.title}), and your role is ${step.role}.`,
    `<instructions>\n${step.instructions}\n</instructions>`,
    !step.writes && readOnlyRule,
    duty,
    'For context, this is the goal of the whole task. Do only your own part of it.',
    goalSection(task),
    isFirst && task.origin?.kind === 'run' && task.origin.text,
    resultsFor(task, step),
  );
}

/** The instructions of a step that the coordinator opened by editing. The user sees them too. */
export const ownWork = 'The coordinator makes this change itself, with no worker.';

export const ownStepQueued =
  'Nothing was changed yet, because other tasks are using the folder or all the workers. You are told when to make your edits.';

export function editOutsideStep({ kind }: Conversation): string {
  const remedy =
    kind === 'coordinator' ? ' Add one with taskwright_plan, if none covers this.' : '';
  return `Permission denied: files change only in a step that writes.${remedy}`;
}

export function reminder({ byCoordinator }: Step): string {
  const end = byCoordinator
    ? 'taskwright_finish if the goal is met, and otherwise taskwright_report'
    : 'taskwright_report';
  return `Your turn ended without a report, so your step is not done. Finish the work if any is left, then call ${end}. If you end without it again, the step fails.`;
}

export function messageToWorker({ by, text }: Said): string {
  return `A message from the ${by}, about your step:\n\n${text}\n\nWhere it differs from your instructions, follow it. Go on with your step, and end with taskwright_report.`;
}

export function reportOvertaken(messages: string[]): string {
  return paragraphs(
    'The report was not recorded, because you wrote it before you had read this.',
    ...messages,
    'Act on it, and then send your call again. If your work already meets it, just send it again.',
  );
}

export function retryNote(by: Said['by'], note: string | undefined): string {
  return paragraphs(
    `The ${by} asks you to go on with your step. Earlier work may be half done, so check the state of things before you repeat anything.`,
    note,
    'End with taskwright_report.',
  );
}

export function decisionAnswer({ question }: Decision, choice: string): string {
  return goOnAfter(`The user has decided.\nQuestion: ${question}\nTheir choice: ${choice}`);
}

export function goOnAfter(news: string): string {
  return `${news}\n\nWhere that differs from your instructions, follow it. Go on with your step, and end it as you were told to.`;
}

export function laneConflicts(conflicts: Conflict[]): string {
  const { ours, theirs } = laneLabels;
  return paragraphs(
    'The report was not recorded. Other steps changed the same files while you worked, and their work has now been merged into your folder. Settle these conflicts:',
    bullets(conflicts.map((each) => `${each.path}: ${whatClashes(each)}`)),
    conflicts.some(({ kind }) => kind === 'lines') &&
      `In a marked block, the lines after "<<<<<<< ${ours}" are theirs, and those before ">>>>>>> ${theirs}" are yours. Read the file again, write what keeps the purpose of both, and remove the markers.`,
    'Do not use git to merge: no merge is in progress. Then call taskwright_report again.',
  );
}

function whatClashes({ path, kind, ours, theirs }: Conflict): string {
  if (kind === 'lines') return 'has conflict markers.';
  if (ours === null) return 'they deleted or moved it, and you changed it. Your version is there.';
  return theirs === null
    ? 'you deleted or moved it, and they changed it. Their version is there.'
    : `both changed it, and it is not text. Their version is there, and yours is ${setAsideName(path)}, which you must delete or move into its place.`;
}
