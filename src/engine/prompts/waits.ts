// What a model is told when its turn is taken up after a provider's failure.

import { bullets, paragraphs, shorten } from '../base/prose';
import { principalOf } from '../model/queries';
import type { Conversation, Task } from '../model/task';

export const afterBrokenReply =
  'Your last reply broke off, because the connection to the provider was lost. Go on from where you were, and repeat no tool call that has a result.';

const mostListed = 30;

/** The caller of a subagent sees only that its call was aborted, and would have the work done again. */
export function afterCutHelpers(task: Task, principal: Conversation): string {
  const helpers = task.conversations
    .filter((each) => each.kind === 'helper' && principalOf(task, each).ref === principal.ref)
    .map(({ ref }) => ref);
  const byHelper = ({ conversation = '' }: { conversation?: string }): boolean =>
    helpers.includes(conversation);
  const done = [
    ...task.edits
      .filter(byHelper)
      .flatMap(({ changes }) => changes.map(({ path }) => `Edited ${path}`)),
    ...task.commands
      .filter(byHelper)
      .map(({ command, exit }) => `Ran ${shorten(command, 300)} (exit ${exit})`),
  ];
  return paragraphs(
    'Your subagent was stopped, because the connection to the provider was lost. Go on from where it was.',
    done.length > 0 &&
      `Your subagents have already done this. It stands, so do not have it repeated:\n${bullets(done.slice(-mostListed))}`,
  );
}
