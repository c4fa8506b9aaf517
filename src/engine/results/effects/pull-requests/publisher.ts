// What follows a push: the replies to people's comments, and the proof in the body. Both are safe to repeat.

import { digestOf } from '../../../base/digest';
import type { HostReport } from '../../../model/code-host';
import type { Ports } from '../../../model/ports';
import type { TaskStore } from '../../../tasks/loop/store';
import { notePullRequest } from '../../rules/following';
import { hasReply } from '../../rules/host-news';
import {
  isFollowed,
  isPublished,
  openPullRequestOf,
  owedReplies,
  pullRequestOf,
} from '../../state/following';
import { withBlocks } from '../../views/body-blocks';
import { proofBlocks } from '../../views/pull-request';
import { replyMarkdown, replyText } from '../../views/replies';
import { forOutside } from '../censor';

/** A reply that the host refuses holds up no other. The first such error is thrown at the end. */
export async function postReplies(
  ports: Ports,
  tasks: TaskStore,
  id: string,
  report: HostReport,
): Promise<void> {
  const task = tasks.get(id);
  const { address = '', pushedRounds = 0 } = openPullRequestOf(task) ?? {};
  const errors: unknown[] = [];
  for (const owed of owedReplies(task, pushedRounds)) {
    const { id: comment, host } = owed.comment;
    const thread = host?.kind === 'review' ? host.thread : undefined;
    const isGone = thread !== undefined && !report.comments.some((each) => each.thread === thread);
    try {
      // A runner may have been killed after the reply had left.
      if (!isGone && !hasReply(report, comment)) {
        const tip = task.branch?.pushed ?? report.head;
        const text = await forOutside(ports, task, (censor) => replyText(owed, censor, tip));
        await ports.codeHost.reply(address, thread, replyMarkdown(owed.comment, text));
      }
      tasks.commit(id, (tx) =>
        notePullRequest(tx, { replied: [...(pullRequestOf(tx.task)?.replied ?? []), comment] }),
      );
    } catch (error) {
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
}

/** Without following, the body is written only for a push that the user made. */
export async function updateBody(
  ports: Ports,
  tasks: TaskStore,
  id: string,
  { head }: HostReport,
): Promise<void> {
  const task = tasks.get(id);
  const pullRequest = openPullRequestOf(task);
  const isOwnPush =
    head === task.branch?.pushed && pullRequest?.pushedRounds === task.rounds.length;
  if (!pullRequest || !isPublished(task) || !(isOwnPush || isFollowed(task))) return;
  const blocks = await forOutside(ports, task, (censor) => proofBlocks(task, censor, head));
  const described = digestOf(JSON.stringify(blocks));
  if (described === pullRequest.described) return;
  await ports.codeHost.editBody(pullRequest.address, (body) => withBlocks(body, blocks));
  tasks.commit(id, (tx) => notePullRequest(tx, { described }));
}
