// OpenCode replaces a long conversation's first messages with a summary. This says again what the
// model must not lose. It is sent only from then on, so until then nothing is said twice.

import { paragraphs } from '../base/prose';
import { doesSmallJobs, roleOf, type TaskWithPlaybook } from '../model/playbook';
import { assignedStepOf } from '../model/queries';
import type { Conversation } from '../model/task';
import { reviewSection } from './rounds';
import { sandboxRule } from './sandbox';
import { goalSection } from './sections';
import { unattendedRule } from './unattended';
import { uncommittedWarning } from './user-work';
import { artifactRule, readOnlyRule } from './worker';

export function lastingFor(subject: TaskWithPlaybook, to: Conversation): string {
  return paragraphs(
    'This is how your work stood when the conversation was summarised. A later message outranks it.',
    standingOf(subject, to),
  );
}

function standingOf(subject: TaskWithPlaybook, to: Conversation): string {
  const { task, playbook } = subject;
  const step = assignedStepOf(task, to);
  if (!step) {
    return paragraphs(
      `You coordinate a Taskwright task. ${doesSmallJobs(subject) ? 'Make a small change yourself, and plan larger work' : 'Files change only in the steps that you plan'} with taskwright_plan. taskwright_inspect shows the plan. Close with taskwright_finish, which is also the way to ask the user.`,
      goalSection(task),
      playbook.guidance,
      task.setup.unattended && unattendedRule,
      uncommittedWarning(task),
      reviewSection(task),
    );
  }
  const role = roleOf(playbook, step);
  return paragraphs(
    step.byCoordinator
      ? 'You coordinate a Taskwright task, and are doing one of its steps yourself. End it with taskwright_report or, if the goal is then met, with taskwright_finish.'
      : 'You work on one step of a Taskwright task. Nobody reads your messages: end the step by calling taskwright_report.',
    !step.writes && readOnlyRule,
    sandboxRule,
    task.setup.unattended && unattendedRule,
    role?.duty,
    role?.context?.(task, step),
    !role?.worktree && uncommittedWarning(task),
    `<instructions>\n${step.instructions}\n</instructions>`,
    !role?.sealed && paragraphs('The goal of the whole task:', goalSection(task)),
    reviewSection(task),
    artifactRule(role),
  );
}
