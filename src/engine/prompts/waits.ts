// What a model is told when its turn is taken up after a provider's failure.

import { bullets, paragraphs, shorten } from '../base/prose';
import { mayChangeThings } from '../evidence/commands';
import { posixOf } from '../evidence/powershell';
import { principalOf } from '../model/queries';
import type { Conversation, Task } from '../model/task';
import { pathsOf } from '../model/trees';

export const afterBrokenReply =
  'Your last reply broke off, because the connection to the provider was lost. Go on from where you were, and repeat no tool call that has a result.';

const mostListed = 30;

/** The caller of a subagent sees only that its call was aborted, and would have the work done again. */
export function afterCutHelpers(task: Task, principal: Conversation): string {
  const helpers = task.conversations
    .filter((each) => each.kind === 'helper' && principalOf(task, each).ref === principal.ref)
    .map(({ ref }) => ref);
  const done = describeWorkOf(task, helpers);
  return paragraphs(
    'Your subagent was stopped, because its provider stopped answering. Give the rest of its work to a subagent. If this has now happened twice, do the rest yourself instead.',
    done.length > 0
      ? `Your subagents have already done this. It stands, so do not have it repeated:\n${bullets(done)}`
      : 'Your subagents have changed nothing so far, so nothing can be done twice.',
  );
}

/** A line for each thing that some conversations did, and that may do harm if it is done twice. */
export function describeWorkOf(task: Task, conversations: string[]): string[] {
  const isTheirs = ({ conversation = '' }: { conversation?: string }): boolean =>
    conversations.includes(conversation);
  const edits = task.edits.filter((edit) => isTheirs(edit) && !edit.denied);
  const edited = pathsOf(edits.flatMap(({ changes }) => changes)).map((file) => `Edited ${file}`);
  const ran = task.commands
    .filter((run) => isTheirs(run) && (run.changes.length > 0 || mayChangeThings(posixOf(run))))
    .filter(({ exit }) => exit !== 'denied' && exit !== 'not-started')
    .map(({ command, exit }) => {
      const ending =
        typeof exit === 'number' ? `exit ${exit}` : 'cut short, so it may be half done';
      return `Ran ${shorten(command, 300)} (${ending})`;
    });
  // The call of an MCP tool is recorded as an edit.
  const others = edits.filter(({ changes }) => changes.length === 0).length;
  return [
    ...latestOf(edited, 'files'),
    ...latestOf(ran, 'commands'),
    ...(others > 0
      ? [`Other tool calls, which changed no file but may have acted elsewhere: ${others}`]
      : []),
  ];
}

function latestOf(lines: string[], what: string): string[] {
  const omitted = lines.length - mostListed;
  return omitted > 0
    ? [`Earlier ${what} that are not listed: ${omitted}`, ...lines.slice(omitted)]
    : lines;
}
