import { cloneDeepWith, pick, range, uniqBy } from 'lodash-es';
import { bullets, paragraphs } from '../../base/prose';
import type { ChangedPart } from '../../model/proof';
import { findStep, resultOf } from '../../model/queries';
import type { CheckChange, Closing, Task } from '../../model/task';
import { checkChangeList, checkList, fromTheStart } from '../../reports/checks';
import { quoted, section, withCodeSpans } from '../../reports/markdown';
import { noTestShows, notProven, partsLine, proofParagraph } from '../../reports/proof';
import { riskLines } from '../../reports/report';
import { closingOf } from '../state/rounds';
import { isVerified } from '../state/worktrees';
import { branchChecks } from './rechecks';
import { branchNotes } from './worktree-notes';

/** GitHub takes 65,536 characters. */
const mostBodyCharacters = 60_000;
/** The word joiner, which is invisible and allows no line break. */
const joiner = '\u2060';

/**
 * A text that mentions nobody, refers to no issue and closes none, even where a host copies it into a
 * commit. It reads the same.
 */
export function withoutMentions(text: string): string {
  return text
    .replace(
      /(?<![a-z\d])@(?=[\w-])|#(?=\d|x[\da-f])|&(?=commat;|num;)|\bGH-(?=\d)/gi,
      `$&${joiner}`,
    )
    .replace(
      /\b(clos|fix|resolv|implement)(\w*[\s:*_]+(issues?\s+)?[<[(]?http)/gi,
      `$1${joiner}$2`,
    );
}

/** `anonymous` takes out secrets and local paths. `tip` is where the branch is now. */
export function pullRequestBody(
  whole: Task,
  redact: (text: string) => string,
  tip: string,
): string {
  const { goal, steps, phase, branch } = whole;
  const closing = closingFor(whole);
  const commands = whole.commands.map((run) => ({
    ...pick(run, 'command', 'step', 'conversation', 'shell'),
  }));
  // Texts are cleaned before Markdown escapes them, while a path still looks like one.
  const clean = (value: unknown): unknown =>
    typeof value === 'string' ? withoutMentions(redact(value)) : undefined;
  const task = {
    ...whole,
    ...(cloneDeepWith({ goal, closing, steps, phase, branch, commands }, clean) as Partial<Task>),
  };
  const worktree = whole.worktrees.find(({ id }) => id === branch?.worktree);
  const step = findStep(whole, worktree?.purpose.step);
  const ofStep = step && task.steps[whole.steps.indexOf(step)];
  const { summary = '', checks = [], risk } = (ofStep ? resultOf(ofStep) : task.closing) ?? {};
  const proof = (ofStep ? resultOf(ofStep) : task.closing)?.proof ?? { kind: 'none' };
  // The branch may lack the latest rounds.
  const controls = whole.rounds[branch?.rounds ?? Infinity]?.previousParts ?? whole.controls;
  const control = controls.find(({ directory }) => directory === (worktree ?? whole).directory);
  const parts = cloneDeepWith(
    (proof.kind === 'tested' && control?.parts) || [],
    clean,
  ) as ChangedPart[];
  const isKnown = ({ status }: (typeof checks)[number]): boolean =>
    status === 'known' || status === 'accepted';

  const body = paragraphs(
    !isVerified(whole, worktree) && '**This work is not verified.**',
    task.phase.kind === 'ready' &&
      section('Open blockers', bullets(task.phase.accepted.map(withCodeSpans))),
    ...(task.closing?.caveats ?? []).map((caveat) => `**Note:** ${withCodeSpans(caveat)}`),
    ...(worktree ? branchNotes(worktree) : []).map(
      (note) => `**Note:** ${withoutMentions(redact(note))}`,
    ),
    proof.kind === 'reviewed' && `**${noTestShows}.**`,
    section('Goal', quoted(task.goal.slice(0, mostBodyCharacters / 4))),
    section('Summary', summary && quoted(summary.slice(0, mostBodyCharacters / 4))),
    section(
      `Proof: ${proof.kind}`,
      paragraphs(proofParagraph(proof, checks), partsLine(parts)) || 'No test shows a change.',
    ),
    section('Not proven', notProven(task, proof, checks, parts)),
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
    section(
      'Changes to the checks',
      checkChangeList(task, (ofStep ? resultOf(ofStep) : task.closing)?.checkChanges),
    ),
  );
  return `${body.length > mostBodyCharacters ? `${body.slice(0, mostBodyCharacters)}\n\n(Cut short.)` : body}\n`;
}

/** The closing of the branch's last round. Earlier changes to the checks are added, since Apply resets them. */
function closingFor(task: Task): Closing | undefined {
  const upToBranch = range((task.branch?.rounds ?? task.rounds.length) + 1).flatMap(
    (round) => closingOf(task, round) ?? [],
  );
  const onBranch = ({ subject }: CheckChange): boolean =>
    task.branch?.changes.some(({ path }) => path === subject) ?? false;
  const [last, ...earlier] = upToBranch.reverse();
  const all = [
    ...(last?.checkChanges ?? []),
    ...earlier.flatMap(({ checkChanges = [] }) => checkChanges.filter(onBranch)),
  ];
  return (
    last && {
      ...last,
      checks: fromTheStart(task, last.checks),
      checkChanges: uniqBy(all, 'subject'),
    }
  );
}
