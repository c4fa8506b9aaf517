// Proposes a branch's name and a commit's message, as the repository's own people would write them.

import { countBy, deburr, lowerFirst, maxBy, upperFirst } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { oneLine, paragraphs, shorten } from '../../base/prose';
import { isProseOrImage } from '../../evidence/changes';
import { isTestSource } from '../../evidence/commands';
import { evidenceOf } from '../../evidence/evidence';
import type { Task } from '../../model/task';
import type { Branch, Conventions } from '../state/result';
import { withoutMentions } from './pull-request';

const conventional =
  /^(feat|fix|docs|test|refactor|perf|chore|build|ci|style|revert)(\([^)]*\))?!?: /i;
/** As in "parser: handle tabs". */
const scoped = /^[\w./-]+: /;
/** As in "[Fix] handle tabs". */
const tagged = /^\[[^\]]+\]:? /;
const longestSubject = 72;
const longestName = 40;

/** The kinds of change, each with the words in a title that suggest it. The first match counts. */
const kinds: [kind: string, words: RegExp, branchFolders: string[]][] = [
  [
    'fix',
    /\b(fix\w*|bug|crash\w*|wrong|broken|error|fail\w*|incorrect\w*)\b/i,
    ['fix', 'bugfix', 'bug'],
  ],
  ['docs', /\b(docs?|document\w*|readme)\b/i, ['docs', 'doc']],
  ['refactor', /\b(refactor\w*|rename|simplify|clean)\b/i, ['refactor']],
  ['chore', /\b(upgrade|bump|dependenc\w+)\b/i, ['chore']],
  ['feat', /^/, ['feat', 'feature']],
];

/** `own` is the task's own branch, if a later round is being added to it. */
export function proposeCommit(
  task: Task,
  conventions: Conventions,
  own?: Branch,
): { name: string; message: string } {
  const [kind = '', , folders = []] =
    kinds.find(([, words]) => words.test(task.setup.playbook === 'debug' ? 'fix' : task.title)) ??
    [];
  const comments = task.rounds
    .slice(own?.rounds)
    .flatMap((round) => (round.kind === 'changes' ? round.comments : []));
  const later = comments.length > 0 ? 'Address the review' : 'Bring up to date';
  const subject = styleSubject(own ? later : task.title.replace(/…$/, ''), {
    kind,
    scope: scopeOf(task),
    conventions,
  });
  const replies = task.closing?.comments?.filter(({ outcome }) => outcome === 'done') ?? [];
  const account = own
    ? replies.map(({ reply }) => `- ${oneLine(reply)}`).join('\n')
    : task.closing?.summary;
  const wantsBody =
    conventions.commits.length === 0 ||
    fractionOf(conventions.commits, ({ hasBody }) => hasBody) >= 0.25;
  return {
    name: own?.name ?? proposeBranchName(task, folders, conventions),
    message: paragraphs(
      subject,
      wantsBody && account && wrapLines(withoutMentions(stripAnsi(account).trim())),
    ),
  };
}

function styleSubject(
  title: string,
  { kind, scope, conventions }: { kind: string; scope?: string; conventions: Conventions },
): string {
  const subjects = conventions.commits.map(({ subject }) => subject);
  const mostly = (holds: (subject: string) => boolean): boolean =>
    fractionOf(subjects, holds) > 0.5;
  const prefix = prefixFor(subjects, { kind, scope });
  if (conventional.test(title) || tagged.test(title)) return title;
  // "fix: fix the total" says it twice.
  const words = (
    /^\W?fix\W+$/i.test(prefix) ? title.replace(/^fix(es)? (the )?/i, '') : title
  ).replace(/\.$/, '');
  const isLower = mostly((each) =>
    /^\p{Ll}/u.test(each.replace(conventional, '').replace(scoped, '').replace(tagged, '')),
  );
  // A first word such as "API" or "parseDate" is a name.
  const cased = /^\S+\p{Lu}|^\S*[_.(/]/u.test(words)
    ? words
    : (isLower ? lowerFirst : upperFirst)(words);
  return (
    shorten(prefix + cased, longestSubject) + (mostly((each) => each.endsWith('.')) ? '.' : '')
  );
}

function prefixFor(subjects: string[], { kind, scope }: { kind: string; scope?: string }): string {
  const mostly = (form: RegExp): boolean => fractionOf(subjects, (each) => form.test(each)) > 0.5;
  if (mostly(conventional)) return `${kind}: `;
  if (mostly(scoped) && scope) return `${scope}: `;
  if (!mostly(tagged)) return '';
  const meaning = new RegExp(`^\\[(${kind}${kind === 'feat' ? '|new|add' : ''})`, 'i');
  return (
    subjects.map((each) => tagged.exec(each)?.[0]).find((tag) => tag && meaning.test(tag)) ??
    `[${upperFirst(kind)}] `
  );
}

/** The name of the first source file that the task changed. */
function scopeOf(task: Task): string | undefined {
  const paths = evidenceOf(task).changes.map(({ path }) => path);
  const main = paths.find((path) => !isTestSource(path) && !isProseOrImage(path)) ?? paths[0];
  return main
    ?.replace(/(\/index)?\.[^./]*$/, '')
    .split('/')
    .at(-1);
}

function proposeBranchName(task: Task, kindFolders: string[], { branches }: Conventions): string {
  const people = branches.filter(
    (name) =>
      !/^(main|master|develop|trunk|gh-pages|(dependabot|renovate|release)\b.*)$/.test(name),
  );
  const folders = countBy(
    people.filter((name) => name.includes('/')),
    (name) => name.split('/')[0],
  );
  const isByKind = Object.keys(folders).some((name) =>
    kinds.some(([, , known]) => known.includes(name)),
  );
  const usual = maxBy(Object.keys(folders), (name) => folders[name]);
  const byKind = kindFolders.find((name) => name in folders) ?? kindFolders[0];
  const folder = isByKind
    ? byKind
    : fractionOf(people, (name) => name.startsWith(`${usual}/`)) > 0.5
      ? usual
      : undefined;

  const separator = fractionOf(people, (name) => name.includes('_')) > 0.5 ? '_' : '-';
  const words = (
    deburr(task.title)
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  )
    .filter((word, index) => !/^(the|an?)$/.test(word) && !(index === 0 && word === folder))
    .filter(
      (_, index, all) =>
        index === 0 || all.slice(0, index + 1).join(separator).length <= longestName,
    );
  const name = `${folder ? `${folder}/` : ''}${words.join(separator) || task.id}`;
  let free = name;
  for (let number = 2; branches.includes(free); number++) free = `${name}${separator}${number}`;
  return free;
}

function wrapLines(text: string): string {
  return text.replace(/(?=[^\n]{73})([^\n]{1,72}) /g, '$1\n');
}

function fractionOf<Item>(items: Item[], holds: (item: Item) => boolean): number {
  return items.length > 0 ? items.filter(holds).length / items.length : 0;
}
