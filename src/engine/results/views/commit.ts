// Proposes a branch's name and a commit's message, as the repository's own people would write them.

import { countBy, deburr, lowerFirst, maxBy, upperFirst } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { oneLine, paragraphs } from '../../base/prose';
import { isProseOrImage } from '../../evidence/changes';
import { isTestSource } from '../../evidence/commands';
import { evidenceOf } from '../../evidence/evidence';
import type { Task } from '../../model/task';
import type { Branch, Conventions } from '../state/result';
import { inert } from './inert-text';
import { conventional, type Subject, subjectOf } from './subject';
import type { Censor } from './types';

/** As in "parser: handle tabs". */
const scoped = /^[\w./-]+: /;
/** As in "[Fix] handle tabs". */
const tagged = /^\[[^\]]+\]:? /;
const longestName = 40;

/** By kind of change: what people call the folder of such branches. */
const branchFolders: Record<string, string[] | undefined> = {
  fix: ['fix', 'bugfix', 'bug'],
  docs: ['docs', 'doc'],
  refactor: ['refactor'],
  chore: ['chore'],
  feat: ['feat', 'feature'],
};

/** `own` is the task's own branch, if a later round is being added to it. */
export function proposeCommit(
  task: Task,
  conventions: Conventions,
  redact: Censor['redact'],
  own?: Branch,
): { name: string; message: string } {
  const subject = subjectOf(task, redact, own);
  const folders = branchFolders[subject.kind] ?? [subject.kind];
  const replies = task.closing?.comments?.filter(({ outcome }) => outcome === 'done') ?? [];
  const account = own
    ? replies.map(({ reply }) => `- ${oneLine(reply)}`).join('\n')
    : task.closing?.summary;
  const wantsBody =
    conventions.commits.length === 0 ||
    fractionOf(conventions.commits, ({ hasBody }) => hasBody) >= 0.25;
  return {
    name: proposeBranchName({ ...task, title: redact(task.title) }, folders, conventions),
    message: paragraphs(
      styleSubject(subject, scopeOf(task), conventions),
      wantsBody && account && wrapLines(inert(redact(stripAnsi(account).trim()))),
    ),
  };
}

function styleSubject(
  { kind, marks = '', words: title }: Subject,
  scope: string | undefined,
  conventions: Conventions,
): string {
  const subjects = conventions.commits.map(({ subject }) => subject);
  const mostly = (holds: (subject: string) => boolean): boolean =>
    fractionOf(subjects, holds) > 0.5;
  const prefix = prefixFor(subjects, { kind, marks, scope });
  if (tagged.test(title)) return title;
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
  return prefix + cased + (mostly((each) => each.endsWith('.')) ? '.' : '');
}

function prefixFor(
  subjects: string[],
  { kind, marks, scope }: { kind: string; marks: string; scope?: string },
): string {
  const mostly = (form: RegExp): boolean => fractionOf(subjects, (each) => form.test(each)) > 0.5;
  if (mostly(conventional)) return `${kind}${marks}: `;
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
    Object.values(branchFolders).flat().includes(name),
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
