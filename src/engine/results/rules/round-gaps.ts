// What Ready needs of a round, beyond what it always needs.

import { listed } from '../../base/prose';
import type { GateInput } from '../../model/playbook';
import type { Claim } from '../../model/task';
import { replyRule } from '../../prompts/rounds';
import { type Gap, missing } from '../../tasks/rules/check-gaps';
import { hasWorkedIn, openComments } from '../state/rounds';

export function roundGaps(
  { task, folderState: { unresolved = [] } }: GateInput,
  claim: Claim,
): Gap[] {
  const round = task.rounds.at(-1);
  const replies = claim.comments ?? [];
  const numbers = openComments(task).map((_, index) => index + 1);
  const unanswered = numbers.filter((number) => !replies.some(({ comment }) => comment === number));
  const claimsWork = replies.some(
    ({ comment, outcome }) => outcome === 'done' && numbers.includes(comment),
  );
  const gaps: Gap[] = [];
  if (unresolved.length > 0)
    gaps.push(
      missing(`Conflict markers are still in ${listed(unresolved)}.`, 'Have a step settle them.'),
    );
  if (unanswered.length > 0)
    gaps.push(
      missing(`The user has no reply to these comments: ${unanswered.join(', ')}.`, replyRule),
    );
  if (claimsWork && round && !hasWorkedIn(task, round))
    gaps.push(
      missing(
        'A comment is called done, and no file has changed since the review.',
        'Have a step make the change, or give the outcome "answered" or "declined" with your reason.',
      ),
    );
  return gaps;
}
