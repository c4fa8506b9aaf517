import { cloneDeepWith } from 'lodash-es';
import { bullets, paragraphs } from '../base/prose';
import { findStep, resultOf } from '../model/queries';
import type { Task } from '../model/task';
import { checkChangeList, checkList } from './checks';
import { quoted, section, withCodeSpans } from './markdown';
import { riskLines } from './report';
import { branchChecks } from './rounds';

/** GitHub takes 65,536 characters. */
const longest = 60_000;
/** Unseen, and no place for a line to break. */
const joiner = '\u2060';

/**
 * A text that mentions nobody, refers to no issue and closes none, even where a host copies it into a
 * commit. It reads the same.
 */
export function inert(text: string): string {
  return text
    .replace(/@(?=[\w-])|#(?=\d|x[\da-f])|&(?=commat;|num;)|\bGH-(?=\d)/gi, `$&${joiner}`)
    .replace(
      /\b(clos|fix|resolv|implement)(\w*[\s:*_]+(issues?\s+)?[<[(]?http)/gi,
      `$1${joiner}$2`,
    );
}

/** `anonymous` takes out secrets and local paths. `tip` is where the branch is now. */
export function pullRequestBody(
  whole: Task,
  anonymous: (text: string) => string,
  tip: string,
): string {
  const { goal, closing, steps, phase } = whole;
  // Before it is escaped, while a path still looks like one.
  const clean = (value: unknown): unknown =>
    typeof value === 'string' ? inert(anonymous(value)) : undefined;
  const task = {
    ...whole,
    ...(cloneDeepWith(
      { goal, closing, steps, phase, branch: whole.branch },
      clean,
    ) as Partial<Task>),
  };
  const step = findStep(
    whole,
    whole.worktrees.find(({ id }) => id === whole.branch?.worktree)?.step,
  );
  const ofStep = step && task.steps[whole.steps.indexOf(step)];
  const { summary = '', checks = [], risk } = (ofStep ? resultOf(ofStep) : task.closing) ?? {};
  const isKnown = ({ status }: (typeof checks)[number]): boolean =>
    status === 'known' || status === 'accepted';

  const body = paragraphs(
    task.phase.kind !== 'ready' && '**The task was stopped, and this work is not verified.**',
    task.phase.kind === 'ready' &&
      section('Open blockers', bullets(task.phase.accepted.map(withCodeSpans))),
    ...(task.closing?.caveats ?? []).map((caveat) => `**Note:** ${withCodeSpans(caveat)}`),
    section('Goal', quoted(task.goal.slice(0, longest / 4))),
    section('Summary', summary && quoted(summary.slice(0, longest / 4))),
    section(
      'Checks',
      paragraphs(
        checkList(checks.filter((check) => !isKnown(check))) ||
          (checks.length === 0 && 'None was run.'),
        task.branch && branchChecks(task.branch),
        whole.branch?.tip !== tip &&
          'The branch has later commits, which Taskwright has not checked.',
      ),
    ),
    section('Known failures', checkList(checks.filter(isKnown))),
    risk && section('Risk', riskLines(risk)),
    section('Changes to the checks', checkChangeList(task)),
  );
  return `${body.length > longest ? `${body.slice(0, longest)}\n\n(Cut short.)` : body}\n`;
}
