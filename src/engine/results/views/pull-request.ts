import { cloneDeepWith, pick, range, uniqBy } from 'lodash-es';
import { bullets, count, paragraphs } from '../../base/prose';
import { closedIssueOf, isUsersGoal } from '../../model/issue';
import type { ChangedPart } from '../../model/proof';
import { findStep, resultOf } from '../../model/queries';
import type { CheckChange, Closing, Task } from '../../model/task';
import { checkChangeList, checkList, fromTheStart } from '../../reports/checks';
import { quoted, section, withCodeSpans } from '../../reports/markdown';
import { noTestShows, notProven, partsLine, proofParagraph } from '../../reports/proof';
import { riskLines } from '../../reports/report';
import { closingOf } from '../state/rounds';
import type { Worktree } from '../state/worktree';
import { findWorktree, isVerified } from '../state/worktrees';
import { block, type Blocks } from './body-blocks';
import { inert, withoutMentions } from './inert-text';
import { branchChecks } from './rechecks';
import type { Censor } from './types';

/** GitHub takes 65,536 characters. The goal, the summary and the template each get a part of that, and the proof three. */
const partOfBody = 10_000;
const closingWords =
  /\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?):? +(?:[\w.-]+\/[\w./-]+)?#\d+/gi;
const summaryHeading = /^#+ +(summary|description|overview|what)\b.*\n(\s*<!--[^]*?-->)?/im;

/** `tip` is where the branch is now. */
export function pullRequestBody(
  task: Task,
  censor: Censor,
  { tip, template = '' }: { tip: string; template?: string },
): string {
  const { notes, proof } = proofBlocks(task, censor, tip);
  const goal = (isUsersGoal(task) ? withoutMentions : inert)(censor.redact(task.goal));
  const summary = inert(censor.redact(accountOf(task)?.summary ?? ''));
  const issue = closedIssueOf(task)?.source;
  // A goal may be cut short or escaped where it is quoted, so what it closes is said again.
  const closes = [...(goal.match(closingWords) ?? []), ...(issue ? [`Closes ${issue}`] : [])];
  const account = paragraphs(
    section('Goal', quoted(goal.slice(0, partOfBody))),
    section('Summary', summary && quoted(summary.slice(0, partOfBody))),
    ...new Set(closes),
  );
  const filled = withAccount(
    template.replaceAll('\r\n', '\n').slice(0, partOfBody).trim(),
    account,
  );
  return `${paragraphs(block('notes', notes), filled, block('proof', proof))}\n`;
}

/** The goal and the summary go where a template asks for a description, and else above it. */
function withAccount(template: string, account: string): string {
  const heading = summaryHeading.exec(template);
  if (!heading) return paragraphs(account, template);
  const end = heading.index + heading[0].length;
  const lowered = account.replace(/^## (.+)$/gm, '**$1**');
  return paragraphs(template.slice(0, end).trimEnd(), lowered, template.slice(end).trim());
}

export function proofBlocks(whole: Task, censor: Censor, tip: string): Blocks {
  const { steps, phase, branch } = whole;
  const commands = whole.commands.map((run) =>
    pick(run, 'command', 'step', 'conversation', 'shell'),
  );
  const worktree = findWorktree(whole, branch?.worktree);
  // The branch may lack the latest rounds.
  const controls = whole.rounds[branch?.rounds ?? Infinity]?.previousParts ?? whole.controls;
  const tried = controls.find(
    ({ directory }) => directory === (worktree ?? whole).directory,
  )?.parts;
  // Texts are cleaned before Markdown escapes them, while a path still looks like one.
  const cleaned = <Value>(value: Value): Value =>
    cloneDeepWith(value, (each) =>
      typeof each === 'string' ? inert(censor.redact(each)) : undefined,
    ) as Value;
  const task = { ...whole, ...(cleaned({ steps, phase, commands }) as Partial<Task>) };
  const account = accountOf(whole);
  const { checks = [], risk, proof = { kind: 'none' } } = cleaned(account) ?? {};
  const checkChanges = account?.checkChanges?.filter(({ subject }) => !censor.isPrivate(subject));
  const parts: ChangedPart[] = cleaned((proof.kind === 'tested' && tried) || []);
  const isKnown = ({ status }: (typeof checks)[number]): boolean =>
    status === 'known' || status === 'accepted';
  const [unchecked = [], rechecks] = [branch?.unchecked, cleaned(branch?.checks)];
  const named = unchecked.filter((file) => !censor.isPrivate(file));

  const notes = paragraphs(
    !isVerified(whole, worktree) && '**This work is not verified.**',
    task.phase.kind === 'ready' &&
      section('Open blockers', bullets(task.phase.accepted.map(withCodeSpans))),
    ...cleaned(closingFor(whole)?.caveats ?? []).map((each) => `**Note:** ${withCodeSpans(each)}`),
    omissionNote(worktree),
    proof.kind === 'reviewed' && `**${noTestShows}.**`,
  );
  const shown = paragraphs(
    section(
      `Proof: ${proof.kind}`,
      paragraphs(proofParagraph(proof, checks), partsLine(parts)) || 'No test shows a change.',
    ),
    section('Not proven', notProven(task, proof, checks, parts)),
    section(
      'Checks',
      paragraphs(
        checkList(checks.filter((check) => !isKnown(check))) ||
          (checks.length === 0 && 'No check was run.'),
        named.length < unchecked.length &&
          `The checks ran with ${count(unchecked.length - named.length, 'local file')} that the branch does not have.`,
        branchChecks({ unchecked: cleaned(named), checks: rechecks }),
        branch?.tip !== tip && 'The branch has later commits, which Taskwright has not checked.',
      ),
    ),
    section('Known failures', checkList(checks.filter(isKnown))),
    risk && section('Risk', riskLines(risk)),
    section('Changes to the checks', checkChangeList(task, cleaned(checkChanges))),
  );
  return { notes: cutShort(notes, partOfBody / 4), proof: cutShort(shown, 3 * partOfBody) };
}

function cutShort(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}\n\n(Cut short.)` : text;
}

function omissionNote(worktree: Worktree | undefined): string | false {
  const { included = [], ignored = [], links = [] } = worktree?.omissions ?? {};
  const files = included.length + ignored.length + links.length;
  return (
    files > 0 &&
    `**Note:** The task also made ${count(files, 'file')} that git ignores or cannot store. The checks ran with those files, but the branch does not have them.`
  );
}

/** What the branch's result says of itself: the report of its step, if it has a worktree of its own. */
function accountOf(task: Task): Omit<Closing, 'next'> | undefined {
  const step = findStep(task, findWorktree(task, task.branch?.worktree)?.purpose.step);
  return step ? resultOf(step) : closingFor(task);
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
