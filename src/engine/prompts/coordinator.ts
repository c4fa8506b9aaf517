import { bullets, count, listed, paragraphs, sentences } from '../base/prose';
import { checkLine, checkText } from '../evidence/checks';
import type { Check } from '../model/evidence';
import { doesSmallJobs, type Playbook, type TaskWithPlaybook } from '../model/playbook';
import {
  approvalOf,
  awaitsPlanApproval,
  coordinatorOf,
  hasWorkLeftToRun,
  isCharterBeforeUser,
  isDone,
  isStuck,
  openDecisions,
  ownStepOf,
  planDecision,
  resultOf,
  usersChecks,
} from '../model/queries';
import type { Decision, Said, Step, Task } from '../model/task';
import { checksSection, type Outlook, statusLine } from './checks';
import { quietRule } from './run';
import { sandboxRule } from './sandbox';
import { artifactFormat, artifactText, excerpt, goalSection, planOutline } from './sections';
import { unattendedRule } from './unattended';
import { uncommittedWarning } from './user-work';
import { inOneReply } from './worker';

export interface Situation extends TaskWithPlaybook {
  outlook(): Outlook;
}

function firstPlan(subject: TaskWithPlaybook): string {
  const plan = 'taskwright_plan once, with all the steps that you foresee';
  if (doesSmallJobs(subject))
    return `If one person would do the job in one sitting, do it yourself, with no plan. Otherwise call ${plan}.`;
  return `Do not edit files yourself. Unless reading answers the goal, call ${plan}. A small job is one step.`;
}

const aboutSteps =
  'Taskwright runs independent steps in parallel, so give each its own files, named by relative paths. It wakes you when you are needed: do not poll, or start subagents for steps.';

function closing(subject: TaskWithPlaybook): string {
  return sentences(
    'When the goal is met, call taskwright_finish, with untested if no test can show the change.',
    doesSmallJobs(subject) && inOneReply,
    'A risk, or a change to an existing test or check other than adding to it, needs a last step with role "verifier".',
  );
}

function keepGoing({ setup }: Task): string {
  const whenToAsk = setup.unattended
    ? 'if no reading is safe, the sandbox refuses a write that the goal needs, or proof is unavailable'
    : 'about scope, consent, a denied action or unavailable proof';
  return sentences(
    `The user has walked away, so act instead of announcing. Ask them only ${whenToAsk}, with taskwright_finish. Do not publish, destroy anything or go beyond the goal.`,
    setup.unattended && unattendedRule,
  );
}

const inWorktree =
  "Your folder is a copy of the user's. Work only there, and make no branches or stashes.";

const planFirst =
  'The user wants to see the plan first. Call taskwright_plan as usual: Taskwright shows them the steps, and starts none that writes until they approve. Do not ask for that approval yourself.';

export function kickoff(subject: Situation, message: string): string {
  const { task } = subject;
  return paragraphs(
    groundRules(subject, firstPlan(subject)),
    task.steps.length + task.decisions.length > 0 && handover(subject),
    message,
  );
}

/** For a coordinator that is first needed once the playbook's fixed steps are under way. */
export function lateKickoff(subject: Situation, message: string): string {
  return paragraphs(
    groundRules(subject, 'Taskwright has made the first plan, and taskwright_plan changes it.'),
    '## The work so far',
    planOutline(subject.task),
    wake(subject, message),
  );
}

function groundRules(subject: Situation, howToBegin: string): string {
  const { task } = subject;
  return paragraphs(
    'You are the coordinator of a Taskwright task.',
    goalSection(task),
    task.origin?.kind === 'run' && task.origin.text,
    quietRule(task),
    `${howToBegin} ${aboutSteps}`,
    awaitsPlanApproval(task) && planFirst,
    checksSection(task),
    closing(subject),
    playbookSection(subject.playbook),
    sentences(
      task.setup.workIn === 'worktree' && inWorktree,
      doesSmallJobs(subject) && sandboxRule,
    ),
    uncommittedWarning(task),
    keepGoing(task),
  );
}

function playbookSection({ name, guidance, charter }: Playbook): string | undefined {
  return (
    guidance &&
    paragraphs(
      `## The ${name} playbook`,
      'Taskwright enforces this playbook. Where it differs from the above, it holds.',
      guidance,
      charter && artifactFormat('taskwright_plan', charter.schema),
    )
  );
}

function handover({ task, playbook }: Situation): string {
  return paragraphs(
    '## The work so far',
    'You take over from an earlier coordinator. Keep its plan and go on from here.',
    playbook.outcome?.(task),
    planOutline(task),
    ...task.steps.filter(resultOf).slice(-40).map(stepNews),
    ...task.messages
      .filter(({ action, asksForUpdate }) => action === 'message' && !asksForUpdate)
      .slice(-20)
      .map(({ text, said }) => (said ? wordsOf(said) : text)),
    ...task.decisions.map(
      (each) => each.status.kind === 'settled' && decided(each, choiceText(each.status)),
    ),
  );
}

function wordsOf({ step, text }: Said): string {
  return step ? stepMessaged(step, text) : userMessage(text);
}

export function planAccepted(subject: Situation): string {
  const { task } = subject;
  const open = task.steps.filter((step) => !isDone(step)).length;
  const awaitsApproval = isCharterBeforeUser(task);
  // With a request that waits for approval, "accepted" would read as the user's answer.
  const accepted =
    open > 0
      ? `The plan is accepted, with ${count(open, 'step')} to go.`
      : `That is recorded. The plan has no step to run${awaitsApproval ? ' until the user, who is now asked, approves your request' : ''}.`;
  if (openDecisions(task).some((each) => each === planDecision(task)))
    return `${accepted} The user is now asked to approve it. Its steps start when they do. End your turn; you are woken when you are needed.`;
  // Its turn ends here, so it reads this only when it is next woken.
  if (coordinatorOf(task)?.finished) return accepted;
  return paragraphs(
    accepted,
    hasWorkLeftToRun(task) && !ownStepOf(task)
      ? 'Steps start by themselves. Deal with any message that you have not answered, and then end your turn. You are woken when you are needed.'
      : whatNow(subject),
  );
}

export function stepNews(step: Step): string {
  const result = resultOf(step);
  const outcome =
    result?.outcome === 'needs-decision' ? "waits for the user's decision" : result?.outcome;
  return [
    `Step "${step.key}": ${outcome ?? step.status}.`,
    excerpt(result?.summary ?? '', 2000, step.key),
    excerpt(artifactText(result?.artifact), 4000, step.key),
    bullets(result?.checks.map(checkLine) ?? []),
    bullets(result?.risk.map(({ item, reason }) => `Risk: item ${item} (${reason})`) ?? []),
  ]
    .filter(Boolean)
    .join('\n');
}

const mostRoutineNews = 30;

export function wake(subject: Situation, message: string): string {
  const { task } = subject;
  const routine = task.news.filter(({ urgent }) => !urgent);
  const dropped = new Set(routine.slice(0, -mostRoutineNews));
  return paragraphs(
    dropped.size > 0 &&
      `${count(dropped.size, 'earlier step')} completed; taskwright_inspect has their results.`,
    ...task.news.filter((news) => !dropped.has(news)).map(({ text }) => text),
    message || whatNow(subject),
  );
}

export function whatNow(subject: Situation): string {
  const { task, playbook } = subject;
  const own = ownStepOf(task);
  if (own) return `Go on with your step "${own.key}".`;
  const asking = openDecisions(task).map(({ asker }) =>
    asker.kind === 'step' ? asker.key : undefined,
  );
  const stuck = task.steps
    .filter((step) => isStuck(step) && !asking.includes(step.key))
    .map(({ key }) => `"${key}"`);
  if (stuck.length) {
    return `These steps cannot go on by themselves: ${listed(stuck, 40)}. With taskwright_plan, retry each (its worker goes on, with your note), or retire it and add a replacement. If only the user can unblock one, ask with taskwright_finish.`;
  }
  if (asking.length) {
    return 'A question is waiting for the user, and only they can answer it. End your turn.';
  }
  if (awaitsPlanApproval(task) && planDecision(task)?.status.kind === 'settled')
    return `The user has not approved the plan, so no step that writes will start. Change it as they say with taskwright_plan: retire the steps that no longer fit, and add others under new keys. They are then asked again. If they have not said what to change, ask them with taskwright_finish.\n\nThe plan now:\n${planOutline(task)}`;
  if (hasWorkLeftToRun(task)) {
    return 'Other steps are still under way. Change the plan if this news calls for it, and end your turn.';
  }
  if (approvalOf(task)?.granted === false)
    return 'The user has turned down your request. Send a new one that meets what they said, as the artifact of taskwright_plan. If they have not said what to change, ask them first.';
  if (task.steps.length === 0)
    return `There is no plan yet. ${firstPlan(subject)} If nothing needs to change, call taskwright_finish.`;
  const outcome = playbook.outcome?.(task);
  return paragraphs(
    outcome && `<taskwright-record>\n${outcome}\n</taskwright-record>`,
    `Nothing is left to run. If the goal is not met yet, ${doesSmallJobs(subject) ? 'make a small change yourself, or ' : ''}add steps.`,
    toClose(subject.outlook()),
  );
}

function toClose({ checks, isTested, needs }: Outlook): string {
  const close =
    'call taskwright_finish with outcome, summary, subject, risk and next. The checks above need not be listed, except with knownFailure or skipped.';
  return paragraphs(
    checks.length > 0 && `The checks now:\n${bullets(checks.map(statusLine))}`,
    isTested && 'A test fails without the change and passes with it.',
    needs.length > 0
      ? `Ready still needs:\n${bullets(needs)}\n\nThen ${close}`
      : `Ready needs nothing more, so run nothing again. If the goal is met, ${close}`,
  );
}

export function approvedAndLaidOut(task: Task, approval: Decision): string {
  return `The user said yes to "${approval.question}", and Taskwright added steps for it. The plan then was:\n${planOutline(task)}`;
}

export function waived(checks: Check[]): string {
  return `The user accepts that these fail, so they no longer stand in the way. Do not fix them or ask again:\n${bullets(checks.map(checkText))}`;
}

export function checksChanged(task: Task): string {
  return `The user has changed the task's checks. They are now:\n${bullets(usersChecks(task)) || 'None.'}`;
}

export function nudge(subject: Situation): string {
  return `Your turn ended, but nothing is running and the task is not closed. Continue: act, instead of saying what you will do. ${whatNow(subject)}`;
}

export function resumed(
  subject: Situation,
  why = 'The task was interrupted, and the user has resumed it.',
): string {
  const { task } = subject;
  const cut = task.steps.filter(
    (step) => step.status === 'blocked' && resultOf(step)?.outcome === 'interrupted',
  );
  return paragraphs(
    `${why} The plan stands as it was.`,
    cut.length > 0 &&
      `These steps were interrupted part-way, so their edits and commands may be half done:\n${bullets(cut.map(({ key }) => key))}`,
    whatNow(subject),
  );
}

export function tryAgain(subject: Situation, blockers: string[]): string {
  return paragraphs(
    `The user chose to try again. This stood in the way:\n${bullets(blockers)}`,
    whatNow(subject),
  );
}

export function choiceText({ label, note }: { label: string; note?: string }): string {
  return note ? `${label}\nThey add:\n${note}` : label;
}

export function decided({ asker, question }: Decision, choice: string): string {
  const blockers =
    asker.kind === 'engine' ? `\nThis stood in the way:\n${bullets(asker.blockers)}` : '';
  const passedOn =
    asker.kind === 'step' ? `\nTaskwright passes this on to the step "${asker.key}".` : '';
  return `The user has decided.\nQuestion: ${question}${blockers}\nTheir choice: ${choice}${passedOn}`;
}

export function userMessage(text: string): string {
  return `The user says:\n\n${text}\n\nAct on it, changing the plan if need be. They read your reply only if you put it in taskwright_briefing.`;
}

export function approvedWithNote(note: string): string {
  return `The user has approved the plan, and its steps are starting. Every worker is given this note of theirs:\n\n${note}\n\nChange the plan only if the note calls for that.`;
}

export function stepMessaged(key: string, text: string): string {
  return `The user has written to the worker of the step "${key}", which gets this from Taskwright:\n\n${text}\n\nDo not pass it on to that step. It outranks your instructions there.`;
}

export function stepRetried(key: string, note: string | undefined): string {
  return paragraphs(
    `The user has retried the step "${key}", so you need not.`,
    note && `They told its worker:\n${note}`,
  );
}

export function stepSkipped({ key, title }: Step): string {
  return `The user has skipped the step "${key}" (${title}). It is retired, and the steps that waited for it go on without it. Any edits that it made stay. Do not plan that work again, and say in your summary that it was left out.`;
}

export function spokenMeanwhile(words: string[]): string {
  return paragraphs(
    'The task is not Ready: the user spoke while you were working.',
    ...words,
    'If that calls for more work, plan it. If the result already meets it, call taskwright_finish again.',
  );
}

export const updateRequest =
  'The user asks for an update. Call taskwright_briefing, then go on as you were. This is not a request to stop.';

export function edited(task: Task): string {
  return paragraphs(
    'The user has edited the task. Adjust the plan to what it now says.',
    goalSection(task),
  );
}
