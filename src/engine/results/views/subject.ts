// What a commit's first line says, before it is put in the repository's style.

import { fits, oneLine } from '../../base/prose';
import { isProseOrImage } from '../../evidence/changes';
import { isTestSource } from '../../evidence/commands';
import { evidenceOf } from '../../evidence/evidence';
import { closedIssueOf, isUsersGoal } from '../../model/issue';
import type { Task } from '../../model/task';
import { firstSentenceOf, titleFrom } from '../../model/title';
import type { Branch } from '../state/result';
import { closingOf } from '../state/rounds';
import { inert } from './inert-text';
import type { Censor } from './types';

export const conventional =
  /^(feat|fix|docs|test|refactor|perf|chore|build|ci|style|revert)(\([^)]*\))?(!?): /i;

export interface Subject {
  /** A type of Conventional Commits. */
  kind: string;
  /** The scope and the mark of a breaking change, as in "(cart)!". */
  marks?: string;
  words: string;
}

const longestSubject = 72;
const clauseStart =
  /[,;:] | [–—-] | \(| (?=(and|but|so|because|when|where|which|while|if|instead) )/g;

/** The kinds of change, each with the words in a title that suggest it. The first match counts. */
const kindsByWords: [kind: string, words: RegExp][] = [
  ['fix', /\b(fix\w*|bug|crash\w*|wrong|broken|error|fail\w*|incorrect\w*)\b/i],
  ['docs', /\b(docs?|document\w*|readme)\b/i],
  ['refactor', /\b(refactor\w*|rename|simplify|clean)\b/i],
  ['chore', /\b(upgrade|bump|dependenc\w+)\b/i],
  ['feat', /^(add|implement|support|introduce)\b(?!.*\btests?\b)/i],
];

/** The coordinator's subject, or else one from the title. `own` is the branch that a later round is added to. */
export function subjectOf(task: Task, redact: Censor['redact'], own?: Branch): Subject {
  const given = task.rounds
    .map((_, index) => index + 1)
    .filter((round) => !own || round > own.rounds);
  const subjects = [...(own ? [] : [0]), ...given].flatMap(
    (round) => closingOf(task, round)?.subject ?? [],
  );
  const [ofModel] = subjects.filter((each) => !own || each !== closingOf(task, 0)?.subject);
  const text = ofModel
    ? inert(redact(unquoted(ofModel)))
    : own
      ? laterText(task, own)
      : titleText(task, redact);
  const [prefix = '', kind, scope = '', breaks = ''] = conventional.exec(text) ?? [];
  return {
    kind: kind?.toLowerCase() ?? kindOf(task, text),
    marks: scope + breaks,
    words: wholeClauses(
      text.slice(prefix.length),
      longestSubject - (prefix.length || 'fix: '.length),
    ),
  };
}

function unquoted(text: string): string {
  return oneLine(text).replace(/^(["'`])([^"'`]*)\1$/, '$2');
}

function laterText({ rounds }: Task, own: Branch): string {
  const comments = rounds
    .slice(own.rounds)
    .flatMap((round) => (round.kind === 'changes' ? round.comments : []));
  if (comments.length === 0) return 'Bring up to date';
  return comments.every(({ host }) => host?.kind === 'check')
    ? 'Make the checks pass'
    : 'Address the review';
}

/** A title that was cut to fit a row is taken whole from where it came. */
function titleText(task: Task, redact: Censor['redact']): string {
  const { title, goal } = task;
  const issue = closedIssueOf(task);
  const source = issue?.text.split('\n', 1)[0];
  if (source?.startsWith(title.replace(/…$/, ''))) return inert(redact(source));
  const text = redact(title === titleFrom(goal) ? firstSentenceOf(goal) : title.replace(/…$/, ''));
  return isUsersGoal(task) ? text : inert(text);
}

/** Release tools raise the minor version for a `feat`, so a change is called one only if its words say so. */
function kindOf(task: Task, text: string): string {
  if (task.setup.playbook === 'debug') return 'fix';
  const [byWords] = [text, task.title].flatMap(
    (each) => kindsByWords.find(([, words]) => words.test(each))?.[0] ?? [],
  );
  if (byWords) return byWords;
  const code = evidenceOf(task).changes.filter(({ path }) => !isProseOrImage(path));
  if (code.length === 0) return 'docs';
  if (code.every(({ path }) => isTestSource(path))) return 'test';
  return task.closing?.proof?.kind === 'reviewed' ? 'chore' : 'fix';
}

/** A subject that is too long loses its last clauses. With no such place to cut, it stays whole. */
function wholeClauses(text: string, most: number): string {
  if (fits(text, most)) return text;
  const isBalanced = (head: string): boolean => /^([^("`]|\([^()]*\)|"[^"]*"|`[^`]*`)*$/.test(head);
  const heads = [...text.matchAll(clauseStart)]
    .map(({ index }) => text.slice(0, index))
    .filter((head) => head.length >= most / 3 && isBalanced(head));
  return heads.findLast((head) => fits(head, most)) ?? heads[0] ?? text;
}
