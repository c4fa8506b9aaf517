import path from 'node:path';
import { unionBy } from 'lodash-es';
import { describeDay, describeInstant } from '../base/dates';
import { bullets, dotted, duration, listed, paragraphs, sentences } from '../base/prose';
import { escapesIn, netChanges } from '../evidence/changes';
import { checkLine } from '../evidence/checks';
import { evidenceOf } from '../evidence/evidence';
import { describeHeadMove } from '../evidence/head-moves';
import { type TaskWithPlaybook, worksApart } from '../model/playbook';
import {
  isAcceptedWithBlockers,
  isDone,
  openDecisions,
  principalOf,
  resultOf,
} from '../model/queries';
import { shownStepStates, stateOf } from '../model/state';
import type { Decision, Risk, Task } from '../model/task';
import type { Change } from '../model/trees';
import { isUntracked } from '../results/state/omissions';
import { changedPartsOf, proofKindOf, proofOf } from '../results/state/proof';
import { closingOf } from '../results/state/rounds';
import {
  applicable,
  candidates,
  findWorktree,
  hasChangedFolder,
  mergeChecksOf,
} from '../results/state/worktrees';
import { recoveryText } from '../results/views/operations';
import { pullRequestSection } from '../results/views/following';
import { landedSection, leftOutSection } from '../results/views/landing';
import { appliedVerdict, branchSection, mergeSection } from '../results/views/rechecks';
import { earlierRoundSections, latestRoundSection } from '../results/views/rounds';
import { worktreeNotes } from '../results/views/worktree-notes';
import { usageOf } from '../usage/state/usage';
import { usageSummary } from '../usage/views/usage';
import { strayLine } from './asks';
import {
  checkChangeList,
  checkList,
  checkNotes,
  checkWarnings,
  failingChecks,
  fromTheStart,
  type Linking,
} from './checks';
import { code, plain, quoted, section, withCodeSpans } from './markdown';
import { noCodeChanged, noTestShows, notProven, partsLine, proofParagraph } from './proof';
import { sandboxNotes } from './sandbox';
import { remarkOn, stepLabels, taskStateLabels, worktreeLines } from './status';
import { unattendedSection } from './unattended';

/** The engine writes all of this from its own records. Only the quotes are a model's. */
export function reportOf({ task, playbook }: TaskWithPlaybook, linking: Linking = {}): string {
  const report = paragraphs(
    `# ${plain(task.title)}`,
    escapeWarning(task),
    verdict(task),
    task.recovery && `**Note:** ${plain(recoveryText(task.recovery))}`,
    ...(playbook.caveats?.(task) ?? []).map((caveat) => `**Note:** ${withCodeSpans(caveat)}`),
    handOverLine(task),
    runLine(task),
    ...openDecisions(task).map((decision) => question(task, decision, linking)),
    outcomeOf(
      { task, playbook },
      linking,
      paragraphs(playbook.outcome?.(task), leftOutSection(task), pullRequestSection(task)),
    ),
    candidates(task).length > 0
      ? section('Worktrees', bullets(worktreeLines(task).map(plain)))
      : worktreeLines(task).map(plain).join(),
    usageLine(task),
  );
  return `${report}\n`;
}

/** The part of the report that the overview also shows. */
export function outcomeOf(
  { task, playbook }: TaskWithPlaybook,
  linking: Linking,
  onlyInReport?: string,
): string {
  const { phase } = task;
  const closing = closingOf(task);
  const { changes: own, leftBehind } = evidenceOf(task);
  const applied = task.worktrees.flatMap(({ purpose, appliedRounds }) =>
    purpose.step ? [] : appliedRounds.flatMap(({ work }) => work),
  );
  const { omissions } = findWorktree(task, task.id) ?? {};
  const { copies = [], links = [], included = [] } = omissions ?? {};
  const seen = netChanges([{ startedAt: 0, changes: [...applied, ...own] }]).filter(
    ({ path: file }) => ![...copies, ...links].includes(file) && !isUntracked(omissions, file),
  );
  // No snapshot around a command shows an ignored file.
  const changes = unionBy<ListedChange>(
    seen,
    included.map((file) => ({ path: file, from: null })),
    'path',
  );
  // Results that lie apart have their own checks and files, and "None" would belie those.
  const saysNone = closing && !worksApart(playbook);
  const verified = phase.kind === 'ready' && phase.accepted.length === 0;
  // A coordinator that asks gives its account with the question, where it is already shown.
  const asked = openDecisions(task).some(
    ({ id, asker }) => asker.kind === 'coordinator' && id !== task.charter?.approval,
  );
  const proof = proofOf(task);
  const parts = changedPartsOf(task);
  const [lead = '', ...details] = closing?.summary.trim().split(/\n\s*\n/) ?? [];
  return paragraphs(
    // After a merge by hand, the task's own proof is about other files than the user has.
    mergeSection(task),
    verified &&
      closing &&
      paragraphs(
        quoted(lead),
        proofParagraph(proof, closing.checks, linking),
        partsLine(parts),
        closing.proof?.kind === 'none' &&
          changes.length > 0 &&
          !worksApart(playbook) &&
          noCodeChanged,
        section('Not proven', notProven(task, proof, closing.checks, parts)),
      ),
    phase.kind === 'ready' &&
      !verified &&
      section('Open blockers', bullets(phase.accepted.map(withCodeSpans))),
    ...[...folderWarnings(task), ...worktreeNotes(task), ...sandboxNotes(task)].map(
      (note) => `**Note:** ${note}`,
    ),
    unattendedSection(task),
    latestRoundSection(task),
    !verified &&
      closing &&
      !asked &&
      section("The coordinator's account, not verified", quoted(closing.summary)),
    (changes.length > 0 || saysNone) &&
      section('Files changed', changeList(changes) || (isFullySeen(task) ? 'None.' : 'Not known.')),
    ...fileNotes(task),
    leftBehind.length > 0 && `Left behind by checks: ${listed(leftBehind.map(code), 5)}`,
    leftoverLine(task),
    closing?.risk && (changes.length > 0 || closing.risk.length > 0) && riskLines(closing.risk),
    section('Changes to the checks', checkChangeList(task, closing?.checkChanges)),
    verified && details.length > 0 && section('Details', quoted(details.join('\n\n'))),
    onlyInReport,
    closing &&
      (saysNone || closing.checks.length > 0) &&
      section(
        verified
          ? mergeChecksOf(task)
            ? 'Checks before your merge'
            : 'Checks'
          : 'Checks when the task last tried to finish',
        paragraphs(
          checkList(fromTheStart(task, closing.checks), linking) || 'None.',
          checkNotes(task),
        ),
      ),
    !verified && section('Steps', stepList(task)),
    closing?.next.trim() && section('Next', quoted(closing.next)),
    landedSection(task),
    branchSection(task),
    earlierRoundSections(task),
  );
}

/** What a task that follows this one should know of it. */
export function followUpNotes(task: Task): string {
  const { title, goal, closing, phase } = task;
  const follows = `This follows the task "${title}".`;
  if (phase.kind !== 'ready')
    return paragraphs(
      follows,
      `It was stopped unfinished. Its goal was: ${goal}`,
      ...worktreeLines(task),
    );
  const blockers = phase.accepted.length > 0;
  const stillFailing =
    closing?.checks.filter(({ status }) => status === 'known' || status === 'accepted') ?? [];
  return paragraphs(
    follows,
    blockers && `It was accepted with these blockers still open:\n${bullets(phase.accepted)}`,
    closing &&
      (blockers ? `Its own summary, which is unverified: ${closing.summary}` : closing.summary),
    stillFailing.length > 0 &&
      `These checks still failed:\n${bullets(stillFailing.map(checkLine))}`,
    ...worktreeLines(task),
    closing?.next && `Its suggested next step: ${closing.next}`,
  );
}

function escapeWarning(task: Task): string | undefined {
  const files = escapesIn(task).map((file) => code(path.resolve(task.directory, file)));
  return files.length
    ? `**This task changed your own checkout, outside its worktree:** ${listed(files, 5)}`
    : undefined;
}

function folderWarnings({ headMove, deletedIgnored }: Task): string[] {
  const deleted = `One of the task's commands deleted files that git ignores, and Taskwright has no copy of them: ${listed(deletedIgnored.map(code), 10)}.`;
  return [
    ...(headMove ? describeHeadMove(headMove).map(withCodeSpans) : []),
    ...(deletedIgnored.length > 0 ? [deleted] : []),
  ];
}

function leftoverLine({ leftovers = [] }: Task): string | false {
  return (
    leftovers.length > 0 &&
    `Processes that were still running at the end, and were stopped: ${listed(leftovers.map(code), 5)}`
  );
}

function isFullySeen({ commands, edits }: Task): boolean {
  return ![...commands, ...edits].some(({ unseen }) => unseen);
}

function fileNotes(task: Task): string[] {
  const { lost = [], unreadable = [] } = task.closing ?? {};
  const { changes } = evidenceOf(task);
  const readers = task.conversations
    .filter((each) => principalOf(task, each).kind === 'coordinator')
    .map(({ ref }) => ref);
  const byCoordinator = netChanges(
    [...task.commands, ...task.edits].filter(
      ({ conversation = '', step }) => readers.includes(conversation) && step === undefined,
    ),
  )
    .map((change) => change.path)
    .filter((file) => changes.some((change) => change.path === file));
  const notes: [string, string[]][] = [
    [
      'Your uncommitted work that the task removed, which Undo Task brings back',
      hasChangedFolder(task) ? task.destroyed.map((change) => change.path) : [],
    ],
    ['No longer in your folder', lost],
    ['Changed by the coordinator outside any step', byCoordinator],
    ['Left out, since they cannot be read', unreadable],
  ];
  return notes.flatMap(([what, files]) =>
    files.length ? `${what}: ${listed(files.map(code), 5)}` : [],
  );
}

function verdict(task: Task): string {
  const remark = remarkOn(task);
  const state = stateOf(task);
  const proof = state === 'ready' ? proofKindOf(task) : 'none';
  const label = dotted(
    proof === 'reviewed' && `**${noTestShows}**`,
    `**${taskStateLabels[state]}**`,
    proof === 'tested' && 'tested',
  );
  if (remark && isAcceptedWithBlockers(task)) return `**${remark.text}**`;
  if (remark && !remark.isExplained) return dotted(label, plain(remark.text));
  if (task.phase.kind === 'prepared') return dotted(label, 'Nothing has been started.');
  if (state !== 'ready') return label;
  const notes = sentences(
    ...(candidates(task).length > 0 ? ['Each result has its own checks.'] : checkWarnings(task)),
    applicable(task).length > 0 && 'The work is not applied to your folder yet.',
  );
  return dotted(label, appliedVerdict(task) ?? notes);
}

function handOverLine({ origin }: Task): string | false {
  return (
    origin?.kind === 'mcp' &&
    `This task was handed over through MCP${origin.client ? `, by ${code(origin.client)}` : ''}. An agent wrote its goal.`
  );
}

function runLine({ origin }: Task): string | undefined {
  if (origin?.kind !== 'run') return undefined;
  const { day, due, move, failedChecks, notices } = origin;
  const when = due ? describeInstant(due.at, due.zone) : day && describeDay(day);
  const [from, to] = [move?.from, move?.to].map((commit) => code(commit?.slice(0, 7) ?? ''));
  const which = when ? `The scheduled run for ${plain(when)}.` : 'A manual run of a schedule.';
  return sentences(
    move ? `The run for the move of ${code(move.branch)} from ${from} to ${to}.` : which,
    failedChecks && `It was started because ${listed(failedChecks.map(code))} did not pass.`,
    ...notices.map(plain),
  );
}

function question(
  task: Task,
  { question: text, why, options, checks = [], strayChanges }: Decision,
  linking: Linking,
): string {
  const offered = options.map(
    ({ label, description }) =>
      `**${plain(label)}**${description ? `: ${plain(description)}` : ''}`,
  );
  return section(
    'Your decision',
    paragraphs(
      plain(text),
      strayLine(strayChanges),
      quoted(why),
      failingChecks(task, checks, linking),
      bullets(offered),
    ),
  );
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

/** The time is what has passed from Start, with waits and checks, and not only what the models took. */
export function usageText(task: Task): string {
  const { ms, since } = task.elapsed;
  const time =
    since === undefined
      ? `took ${duration(ms)}`
      : `${duration(ms + task.updatedAt - since)} so far`;
  return dotted(usageSummary(usageOf(task.conversations)), time);
}

const mostFilesListed = 50;

type ListedChange = Pick<Change, 'path' | 'from'> & Partial<Change>;

export function changeList(changes: ListedChange[]): string {
  const lines = changes.slice(0, mostFilesListed).map(({ path: file, from, to }) => {
    return code(file) + (from === null ? ' (new)' : to === null ? ' (deleted)' : '');
  });
  const rest = changes.length - lines.length;
  return bullets(rest > 0 ? [...lines, `and ${rest} more`] : lines);
}

export function riskLines(risk: Risk[]): string {
  const source = (byEngine?: true): string =>
    byEngine ? 'set by Taskwright' : "the model's own claim";
  const lines = risk.map(({ item, reason, byEngine }) =>
    dotted(`Risk: item ${item} (${plain(reason)})`, source(byEngine)),
  );
  return paragraphs(...lines) || dotted('Risk: none', source());
}
