// The user's review of a result, and the round that it leads to.

import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { evidenceOf } from '../../evidence/evidence';
import { profileFor } from '../../model/queries';
import type { Reopening, Task } from '../../model/task';
import type { Change } from '../../model/trees';
import * as prompts from '../../prompts/rounds';
import { goOnAfter } from '../../prompts/worker';
import { requireAllowed } from '../../tasks/rules/allowed';
import { tellCoordinator } from '../../tasks/rules/coordinator';
import type { Transaction } from '../../tasks/rules/transaction';
import { allowDenials, denialsMeant } from '../../tasks/rules/unattended';
import type { Branch, Comment } from '../state/result';
import {
  isClosed,
  isGivenUp,
  type Updating,
  type Worktree,
  type WorktreeIn,
  type WorktreeState,
} from '../state/worktree';
import { candidates, isToReview } from '../state/worktrees';
import { yieldToUser } from './arrival';

export function markReviewed(tx: Transaction): void {
  if (tx.task.review === 'due' || isToReview(tx.task))
    tx.emit({ type: 'review-changed', review: 'done' });
}

export function putComment(tx: Transaction, comment: Comment): void {
  requireAllowed(tx.task, 'revise');
  const { comments } = tx.task;
  if (comments.length >= limits.comments && !comments.some(({ id }) => id === comment.id))
    throw new Refusal(
      'invalid',
      `A round can have at most ${limits.comments} comments. Send those that you have first.`,
    );
  tx.emit({ type: 'comment-changed', id: comment.id, comment });
}

export function deleteComment(tx: Transaction, id: string): void {
  if (!tx.task.comments.some((each) => each.id === id))
    throw new Refusal('not-found', 'That comment has been sent or deleted already.');
  tx.emit({ type: 'comment-changed', id });
}

export interface ReviewedResult {
  worktree?: Worktree;
  /** The result as it is now, and so as the user has seen it. */
  reviewed: Change[];
  footing?: Footing;
}

/** How a round's work is put on a branch, in place of the user's folder. */
export interface Footing {
  /** The name of the branch, for people and models. */
  name: string;
  worktree: WorktreeIn<Updating>;
  /** The task's own branch, once it has taken in what others have pushed. */
  branch?: Branch;
}

export function requireSomethingToSend(
  { comments }: Task,
  worktree: Worktree | undefined,
  note: string,
): void {
  if (!note.trim() && !comments.some((each) => each.worktree === worktree?.id))
    throw new Refusal(
      'invalid',
      'Nothing was sent. Say what to change, or comment on a line first.',
      { reason: 'nothing-to-send' },
    );
}

/** Sends the unsent comments, and opens the task again. */
export function requestChanges(
  tx: Transaction,
  { note, ...result }: ReviewedResult & { note: string },
): void {
  const { worktree } = result;
  requireAllowed(tx.task, 'revise');
  requireSomethingToSend(tx.task, worktree, note);
  const unsent = tx.task.comments.filter((each) => each.worktree === worktree?.id);
  const comments = note.trim() ? [...unsent, { id: tx.newId(), text: note.trim() }] : unsent;
  for (const { id } of unsent) tx.emit({ type: 'comment-changed', id });
  sendComments(tx, { comments }, result);
}

/** Opens a round that must reply to each comment. */
export function sendComments(
  tx: Transaction,
  round: { comments: Comment[]; forHost?: true },
  { worktree, reviewed, footing }: ReviewedResult,
): void {
  beginRound(tx, { kind: 'changes', worktree: worktree?.id, reviewed, ...round }, footing);

  const key = worktree?.purpose.step;
  // No click is behind a round that following opens, so its message is sent again without one.
  const about = round.forHost ? {} : ({ action: 'message' } as const);
  if (key === undefined)
    return tellCoordinator(
      tx,
      prompts.changesRequested(tx, !footing && wasApplied(worktree)),
      about,
    );
  const followUp = { text: prompts.reviseOwnResult(tx.task), byUser: true };
  tx.emit({ type: 'step-reopened', key, followUp });
  tx.addNews(prompts.changesPassedOn(tx.task, key), false);
}

/** Allows what was denied while the task ran unattended, and opens the task again. Unsent comments stay unsent. */
export function allowAndContinue(
  tx: Transaction,
  { ids, worktree, reviewed, footing }: ReviewedResult & { ids?: string[] },
): void {
  requireAllowed(tx.task, 'allow');
  const denials = denialsMeant(tx.task, ids);
  const news = allowDenials(tx, denials);
  const allowed = denials.map(({ id }) => id);
  beginRound(
    tx,
    { kind: 'changes', worktree: worktree?.id, comments: [], reviewed, allowed },
    footing,
  );

  const key = worktree?.purpose.step;
  if (key === undefined)
    return tellCoordinator(
      tx,
      prompts.goOnWithAllowed(tx, news, !footing && wasApplied(worktree)),
      {
        action: 'message',
      },
    );
  tx.emit({ type: 'step-reopened', key, followUp: { text: goOnAfter(news), byUser: true } });
  tx.addNews(prompts.allowedPassedOn(key), false);
}

function wasApplied(worktree: Worktree | undefined): boolean {
  return worktree !== undefined && isClosed(worktree) && worktree.appliedRounds.length > 0;
}

/** Takes a task from Ready back to work, with its worktree and a fresh budget of corrections. */
export function beginRound(tx: Transaction, round: Reopening, footing?: Footing): void {
  yieldToUser(tx);
  tx.emit({ type: 'round-begun', round: footing ? { ...round, onto: footing.name } : round });
  tx.beginWork();
  for (const worktree of tx.task.worktrees) {
    // The coordinator needs its own folder too.
    if (worktree.id !== round.worktree && worktree.purpose.kind !== 'task') continue;
    const { base } = worktree.state;
    const state: WorktreeState =
      base && !isGivenUp(worktree) ? { kind: 'working', base } : { kind: 'planned' };
    tx.emit({ type: 'worktree-changed', worktree: { ...worktree, state } });
  }
  if (footing) tx.emit({ type: 'worktree-changed', worktree: footing.worktree });
  if (footing?.branch) tx.emit({ type: 'branch-changed', branch: footing.branch });

  const { profiles } = tx.task.setup;
  const reviser = tx.playbook.revision?.role;
  if (reviser && !Object.hasOwn(profiles, reviser.name)) {
    const profile = profileFor(tx.task, reviser.standIn ?? 'worker');
    tx.emit({ type: 'profiles-changed', profiles: { ...profiles, [reviser.name]: profile } });
  }
}

/** Whether a scheduled run is filed without telling the user. The model must say that it found nothing, and the engine must agree. */
export function isQuiet(task: Task): boolean {
  const { origin, closing, rounds, commands, edits } = task;
  if (origin?.kind !== 'run' || !origin.day || origin.failedChecks || rounds.length > 0)
    return false;
  const apart = candidates(task);
  const wroteApart = [...commands, ...edits].some(
    ({ directory, changes }) =>
      changes.length > 0 && apart.some((each) => each.directory === directory),
  );
  return (
    closing?.foundNothing === true &&
    !wroteApart &&
    evidenceOf(task).changes.length === 0 &&
    !closing.risk?.length &&
    closing.checks.every(({ status }) => status === 'passed' || status === 'skipped')
  );
}
