// A task's later rounds and its branch, for the report.

import { listed, paragraphs } from '../../base/prose';
import { placeOf } from '../../model/proof';
import type { Round, Task } from '../../model/task';
import { denialText } from '../../model/unattended';
import { code, fence, plain, quoted, section, withCodeSpans } from '../../reports/markdown';
import type { Comment, CommentReply } from '../state/result';
import { closingOf } from '../state/rounds';

const outcomes: Record<CommentReply['outcome'], string> = {
  done: 'Done',
  answered: 'Answered',
  declined: 'Declined',
};

/** The replies to a review are what the user comes back for, so they are not left to the end. */
export function latestRoundSection(task: Task): string {
  const round = task.rounds.at(-1);
  return round ? roundSection(task, round, task.rounds.length) : '';
}

/** The earlier rounds, latest first, and then the task's first result. */
export function earlierRoundSections(task: Task): string {
  const first = task.rounds[0]?.previous?.summary;
  const earlier = task.rounds.slice(0, -1);
  return paragraphs(
    ...earlier.map((round, index) => roundSection(task, round, index + 1)).reverse(),
    first && section('Round 1: the first result', quoted(first)),
  );
}

function roundSection(task: Task, round: Round, number: number): string {
  const closing = closingOf(task, number);
  const isPast = number < task.rounds.length;
  const account =
    isPast && closing && closing.summary !== round.previous?.summary && quoted(closing.summary);
  if (round.kind === 'update')
    return section(
      `Round ${number + 1}: updated from ${round.onto ? plain(round.onto) : 'your folder'}`,
      paragraphs(updateLine(round), account),
    );
  if (round.allowed)
    return section(
      `Round ${number + 1}: after you allowed what was denied`,
      paragraphs(allowedLine(task, round.allowed), account),
    );
  const comments = round.comments.map((comment, index) =>
    commentBlock(
      comment,
      closing?.comments?.find((each) => each.comment === index + 1),
    ),
  );
  const cause = round.forHost ? 'for the pull request' : 'your review';
  return section(`Round ${number + 1}: ${cause}`, paragraphs(...comments, account));
}

function allowedLine({ denials }: Task, ids: string[]): string {
  const allowed = denials.filter(({ id }) => ids.includes(id));
  return `You allowed ${listed(allowed.map((each) => code(denialText(each))))}.`;
}

function updateLine({ conflicts }: Extract<Round, { kind: 'update' }>): string {
  if (!conflicts) return 'The merge has not been made.';
  return conflicts.length > 0
    ? `The merge had conflicts in ${listed(conflicts.map(({ path }) => code(path)))}, for a step to resolve.`
    : 'The merge was clean, and the checks ran again.';
}

function commentBlock(comment: Comment, reply: CommentReply | undefined): string {
  const { text, place, host } = comment;
  return paragraphs(
    `**${headingOf(comment)}**`,
    place && fence(place.code.split('\n').slice(0, 6).join('\n')),
    host?.kind === 'check' ? fence(text.split('\n').slice(-15).join('\n')) : quoted(text),
    reply
      ? `**${outcomes[reply.outcome]}**, says the coordinator: ${withCodeSpans(reply.reply)}`
      : 'This comment has no reply yet.',
  );
}

function headingOf({ place, host }: Comment): string {
  if (host?.kind === 'check') return `The check ${code(host.name)} failed`;
  const where = place ? placeOf(place) : host?.path;
  if (!host) return where ? `On ${code(where)}` : 'Your note';
  return `From ${plain(listed(host.authors))}${where ? `, on ${code(where)}` : ''}`;
}
