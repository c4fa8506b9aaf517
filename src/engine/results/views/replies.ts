// What Taskwright posts in reply to a comment on a pull request.

import { oneLine, paragraphs, sentences } from '../../base/prose';
import { withCodeSpans } from '../../reports/markdown';
import type { OwedReply } from '../state/following';
import { replyMark } from '../state/pull-request';
import type { Comment } from '../state/result';
import { inert, withoutCommands } from './inert-text';
import type { Censor } from './types';

/** One line that begins with Taskwright's own words, since bots look for a command at the start of a line. */
export function replyText({ outcome, reply }: OwedReply, censor: Censor, tip: string): string {
  const verdicts = {
    done: `Taskwright changed this in ${tip.slice(0, 7)}:`,
    answered: 'Taskwright answers:',
    declined: 'Taskwright left this as it is:',
  };
  return `${verdicts[outcome]} ${withoutCommands(inert(oneLine(censor.redact(reply))))}`;
}

/** A reply that has no thread to stand in links to what it answers. */
export function replyMarkdown({ id, host }: Comment, text: string): string {
  const { url = '', thread } = host?.kind === 'review' ? host : {};
  const link = !thread && /^https?:\/\/[\w./#:-]+$/.test(url) && `(In reply to ${url})`;
  return paragraphs(sentences(withCodeSpans(text), link), replyMark(id));
}
