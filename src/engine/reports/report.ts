import { bullets, count, dollars, duration, listed, paragraphs } from '../base/prose';
import { historyLabels, statusLabels } from '../evidence/checks';
import { evidenceOf } from '../evidence/evidence';
import type { Change, Check } from '../model/evidence';
import type { TaskWithPlaybook } from '../model/playbook';
import { isAcceptedWithBlockers, isDone, openDecisions, resultOf, usageOf } from '../model/queries';
import { shownStepStates, stateOf } from '../model/state';
import type { Decision, Risk, Task } from '../model/task';
import { unapplied } from '../model/worktrees';
import { code, plain, quoted, section, withCodeSpans } from './markdown';
import { describeDay } from './schedule';
import { remarkOn, stepLabels, taskStateLabels, worktreeLines } from './status';

/** The engine writes all of this from its own records. Only the quotes are a model's. */
export function reportOf({ task, playbook }: TaskWithPlaybook): string {
  const report = paragraphs(
    `# ${plain(task.title)}`,
    verdict(task),
    runLine(task),
    ...openDecisions(task).map(question),
    outcomeOf(task, playbook.outcome?.(task)),
    section('Worktrees', bullets(worktreeLines(task).map(plain))),
    usageLine(task),
  );
  return `${report}\n`;
}

/** The part of the report that the overview also shows. */
export function outcomeOf(task: Task, ofPlaybook?: string): string {
  const { closing, phase } = task;
  const { changes, leftBehind } = evidenceOf(task);
  const verified = phase.kind === 'ready' && phase.accepted.length === 0;
  // A coordinator that asks gives its account with the question, where it is already shown.
  const asked = openDecisions(task).some(
    ({ id, asker }) => asker.kind === 'coordinator' && id !== task.charter?.approval,
  );
  return paragraphs(
    phase.kind === 'ready' &&
      !verified &&
      section('Open blockers', bullets(phase.accepted.map(withCodeSpans))),
    closing &&
      !asked &&
      (verified
        ? quoted(closing.summary)
        : section("The coordinator's account, not verified", quoted(closing.summary))),
    ofPlaybook,
    !verified && section('Steps', stepList(task)),
    closing &&
      section(
        verified ? 'Checks' : 'Checks when it last tried to close',
        checkList(closing.checks) || 'None.',
      ),
    (changes.length > 0 || closing) && section('Files changed', changeList(changes) || 'None.'),
    leftBehind.length > 0 && `Left behind by checks: ${listed(leftBehind.map(code), 5)}`,
    closing?.risk && (changes.length > 0 || closing.risk.length > 0) && riskLines(closing.risk),
    closing?.next.trim() && section('Next', quoted(closing.next)),
  );
}

/** What a task that follows this one should know of it. */
export function followUpNotes(task: Task): string {
  const { title, goal, closing, phase } = task;
  return paragraphs(
    `This follows the task "${title}".`,
    phase.kind === 'ready' ? closing?.summary : `It was stopped unfinished. Its goal was: ${goal}`,
    ...worktreeLines(task),
    phase.kind === 'ready' && closing?.next && `Its suggested next step: ${closing.next}`,
  );
}

function verdict(task: Task): string {
  const remark = remarkOn(task);
  const label = `**${taskStateLabels[stateOf(task)]}**`;
  if (remark && isAcceptedWithBlockers(task)) return `**${remark.text}**`;
  if (remark) return `${label} · ${remark.text}`;
  if (task.phase.kind === 'prepared') return `${label} · Nothing has been started.`;
  if (task.phase.kind !== 'ready') return label;
  const passed = task.closing?.checks.filter(({ status }) => status === 'passed').length ?? 0;
  const checks = passed
    ? `${count(passed, 'check')} seen to pass on the final files.`
    : 'No check was needed.';
  return `${label} · ${checks}${unapplied(task).length ? ' The work is not applied to your folder yet.' : ''}`;
}

function runLine({ origin }: Task): string | undefined {
  if (origin?.kind !== 'run') return undefined;
  const which = origin.day
    ? `The scheduled run for ${describeDay(origin.day)}.`
    : 'A manual run of a schedule.';
  return [which, ...origin.notices.map(plain)].join(' ');
}

function question({ question: text, why, options }: Decision): string {
  const offered = options.map(
    ({ label, description }) =>
      `**${plain(label)}**${description ? `: ${plain(description)}` : ''}`,
  );
  return section('Your decision', paragraphs(plain(text), quoted(why), bullets(offered)));
}

function stepList(task: Task): string {
  const states = shownStepStates(task);
  return bullets(
    task.steps.map((step) => {
      const why = isDone(step) || step.status === 'running' ? undefined : resultOf(step)?.summary;
      return `${stepLabels[states.get(step.key) ?? 'waiting']}: ${plain(step.title)}${why ? ` (${plain(why.slice(0, 400))})` : ''}`;
    }),
  );
}

function usageLine(task: Task): string | undefined {
  if (task.phase.kind === 'prepared') return undefined;
  return `---\n\n${usageText(task)}`;
}

export function usageText(task: Task): string {
  const { cost, tokens, requests } = usageOf(task.conversations);
  return [
    `Cost (estimate): ${dollars(cost)}`,
    count(tokens, 'token'),
    count(requests, 'model request'),
    `${duration(task.workedMs)} of work`,
  ].join(' · ');
}

const mostFilesListed = 50;

export function checkList(checks: Check[]): string {
  return bullets(
    checks.map(({ command, folder, status, detail, required, history }) => {
      const notes = [
        required && 'required',
        detail && plain(detail),
        history && historyLabels[history],
      ];
      const head = `**${statusLabels[status]}** ${code(command)}${folder ? ` in ${code(folder)}` : ''}`;
      return [head, ...notes].filter(Boolean).join(' · ');
    }),
  );
}

export function changeList(changes: Change[]): string {
  const lines = changes.slice(0, mostFilesListed).map(({ path, from, to }) => {
    return code(path) + (from === null ? ' (new)' : to === null ? ' (deleted)' : '');
  });
  const rest = changes.length - lines.length;
  return bullets(rest > 0 ? [...lines, `and ${rest} more`] : lines);
}

export function riskLines(risk: Risk[]): string {
  return (
    paragraphs(...risk.map(({ item, reason }) => `Risk: item ${item} (${plain(reason)})`)) ||
    'Risk: none'
  );
}
