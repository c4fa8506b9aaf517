// What became of a result in a landing, in words.

import { count, listed, paragraphs, sentences } from '../../base/prose';
import type { Task } from '../../model/task';
import { fence, section, withCodeSpans } from '../../reports/markdown';
import type { Clash, Landed, LeftOut, Rivals } from '../state/landing';
import { recheckLine } from './rechecks';
import type { LandingView } from './types';

/** The outcome of a task that no landing has checked. */
export function uncheckedOutcome(
  outcome: Pick<LandingView, 'isLanded' | 'cause' | 'text'>,
): LandingView {
  return { caveats: [], clashesWith: [], checks: [], ...outcome };
}

export function landingOf({ landingStatus: status, phase }: Task): LandingView | undefined {
  if (!status || status.kind === 'waiting') return undefined;
  const isClash = status.kind === 'left-out' && status.clash.kind !== 'refused';
  return { ...landingViewOf(status), canFix: isClash && phase.kind === 'ready' };
}

export function landingViewOf(status: Landed | LeftOut): LandingView {
  if (status.kind === 'landed')
    return {
      isLanded: true,
      branch: status.branch,
      text: landedText(status),
      caveats: caveatsOf(status),
      clashesWith: [],
      checks: status.checks,
    };
  const { clash } = status;
  return {
    isLanded: false,
    cause: clash.kind,
    text: clashText(clash),
    caveats: [],
    clashesWith: clash.kind === 'refused' ? [] : clash.rivals.tasks.map(({ id }) => id),
    excerpt: clash.kind === 'refused' ? undefined : clash.excerpt,
    checks: [],
  };
}

function landedText(status: Landed): string {
  const { branch, others } = status;
  const where = branch ? `on the branch ${branch}` : 'in your folder';
  const company = others > 0 ? `, with ${count(others, 'other result')}` : '';
  return sentences(`It landed ${where}${company}.`, ...caveatsOf(status));
}

function caveatsOf({ checks, isAltered }: Landed): string[] {
  return [
    checks.length === 0 &&
      'No check has run on the merged files, because none of the tasks has a check.',
    isAltered === true && 'A commit hook changed files after the checks had run.',
  ].filter((caveat) => caveat !== false);
}

/** Backticks mark a command or a name. */
function clashText(clash: Clash): string {
  if (clash.kind === 'refused') return clash.message;
  const rivals = rivalsText(clash.rivals);
  if (clash.kind === 'conflict')
    return `This result conflicts with ${rivals} in ${listed(clash.paths, 5)}.`;
  const { command, tests, isUnrun } = clash;
  const names = listed(
    tests.map((name) => `\`${name}\``),
    3,
  );
  const what = !command
    ? "the worktree's set-up command fails"
    : isUnrun
      ? `\`${command}\` no longer runs ${names}`
      : `\`${command}\` fails${names && `, in ${names}`}`;
  return `This result does not work with ${rivals}: together, ${what}.`;
}

function rivalsText({ tasks, start, isOneOf }: Rivals): string {
  const names = [
    ...tasks.map(({ title }) => `“${title}”`),
    ...(start ? ['what you have changed or landed since it began'] : []),
  ];
  return `${isOneOf ? 'one of ' : ''}${listed(names, 5)}`;
}

/** For a row. */
export function leftOutRemark({ clash }: LeftOut): string {
  const causes = { conflict: ', with a conflict', check: ', with a failing check', refused: '' };
  return `Left out of a landing${causes[clash.kind]}`;
}

export function landedSection({ landingStatus: status }: Task): string {
  if (status?.kind !== 'landed') return '';
  const lines = [landedText(status), ...status.checks.map(recheckLine)];
  return section('Landed', paragraphs(...lines.map(withCodeSpans)));
}

export function leftOutSection({ landingStatus: status }: Task): string {
  if (status?.kind !== 'left-out') return '';
  const { text, excerpt } = landingViewOf(status);
  return section(
    'Left out of a landing',
    paragraphs(withCodeSpans(text), excerpt && fence(excerpt)),
  );
}
