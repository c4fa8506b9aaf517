import { paragraphs } from '../base/prose';
import { roleOf, type TaskWithPlaybook } from '../model/playbook';
import { resultOf, stepOf } from '../model/queries';
import type { Decision, Step, Task } from '../model/task';
import { artifactFormat, artifactText, excerpt, goalSection } from './sections';

const reporting = `## Reporting

Nobody reads your messages. When you are done, call taskwright_report, on its own, as your last action:

- "completed" when the step is done. The summary is all that later steps will know, so name the files and the findings.
- "failed" when you tried and could not do it, or "blocked" when something outside the step prevents it, such as a denied action. Say exactly what.
- "needs-decision" only for a choice of scope or product that is the user's to make. Pass the question and its options. Look up technical facts yourself.

Under checks, name the tests, builds or linters that you ran, exactly as you ran them. Taskwright records every command and its exit status, so run them bare (no "| tail", "|| true" or "; echo"), after your last edit and after any formatter. Each check that you name must pass before the whole task can close.

Do the work instead of announcing it. Stay within your step. Do not publish, push, or do anything destructive unless your instructions say so.`;

const roomForSummaries = 100_000;

export function assignment({ task, playbook }: TaskWithPlaybook, step: Step): string {
  const role = roleOf(playbook, step);
  return paragraphs(
    role?.sealed ? step.instructions : placeInTask(task, step, role?.duty),
    role?.context?.(task, step),
    reporting,
    role?.artifact &&
      `"completed" needs an artifact. ${artifactFormat('taskwright_report', role.artifact.schema)}`,
    step.followUp?.text,
  );
}

function placeInTask(task: Task, step: Step, duty: string | undefined): string {
  const roomForEach = Math.max(200, Math.floor(roomForSummaries / step.dependsOn.length));
  const results = step.dependsOn.map((key) => {
    const { summary, artifact } = resultOf(stepOf(task, key)) ?? {};
    const text = paragraphs(summary, artifactText(artifact));
    return `<result step="${key}">\n${excerpt(text, roomForEach, key)}\n</result>`;
  });
  return paragraphs(
    `You are a worker on one step of a Taskwright task. Your step is "${step.key}" (${step.title}), and your role is ${step.role}.`,
    `<instructions>\n${step.instructions}\n</instructions>`,
    !step.writes &&
      'This step is read-only. Do not change files, with the shell or in any other way.',
    duty,
    'For context, this is the goal of the whole task. Other steps take care of the rest of it.',
    goalSection(task),
    results.length > 0 && paragraphs('The steps that yours depends on reported:', ...results),
  );
}

export const reminder =
  'Your turn ended without a report, so your step is not done. Finish the work if any is left, then call taskwright_report. If you end without it again, the step fails.';

export function retryNote(note: string | undefined): string {
  return paragraphs(
    'The coordinator asks you to go on with your step. Earlier work may be half done, so check the state of things before you repeat anything.',
    note,
    'End with taskwright_report.',
  );
}

export function decisionAnswer({ question }: Decision, choice: string): string {
  return `The user has decided.\nQuestion: ${question}\nTheir choice: ${choice}\n\nGo on with your step, and end with taskwright_report.`;
}
