// What was answered in the user's place, for the report of an unattended task.

import { numbered, paragraphs, shorten } from '../base/prose';
import { findStep } from '../model/queries';
import type { Task } from '../model/task';
import { type Assumption, denialText } from '../model/unattended';
import { closingOf } from '../results/state/rounds';
import { code, labelled, plain, section, withCodeSpans } from './markdown';

const assumedLine = /\bAssumed:\**\s*(.+)/gi;

export function unattendedSection(task: Task): string {
  const denials = task.denials.map(
    (each) => `${code(denialText(each))}${each.isAllowed ? ', which you have allowed since' : ''}`,
  );
  return section(
    'While nobody was here',
    paragraphs(
      denials.length > 0 && `**Denied, because your rules ask first**\n\n${numbered(denials)}`,
      labelled('Assumed', assumptionLines(task)),
    ),
  );
}

/** A model may also assume something without asking first, and says so in its summary. */
function assumptionLines(task: Task): string[] {
  if (!task.setup.unattended) return [];
  const asked = task.assumptions.map((assumption) => {
    const summary = summaryAfter(task, assumption);
    const said = summary && (assumedIn(summary).join(' ') || shorten(summary, 400));
    const answer = said
      ? `The model says: ${withCodeSpans(said)}`
      : 'The model has not yet said what it assumed.';
    return { summary, line: `“${plain(assumption.question)}” ${answer}` };
  });
  const summaries = [
    ...task.steps.flatMap(({ results }) => results.map(({ summary }) => summary)),
    task.closing?.summary ?? '',
  ];
  const told = asked.flatMap(({ summary = '' }) => assumedIn(summary));
  const unasked = new Set(summaries.flatMap(assumedIn).filter((each) => !told.includes(each)));
  return [...asked.map(({ line }) => line), ...[...unasked].map(withCodeSpans)];
}

/** The first account that the asker gave after its question. */
function summaryAfter(task: Task, { step, round, at }: Assumption): string | undefined {
  const result = findStep(task, step)?.results.find(
    (each) => each.at >= at && each.outcome !== 'interrupted',
  );
  return step === undefined ? closingOf(task, round)?.summary : result?.summary;
}

function assumedIn(summary: string): string[] {
  return [...summary.matchAll(assumedLine)].map(([, said = '']) => shorten(said, 400));
}
