// What the models are told when a task that was Ready is opened again.

import { bullets, listed, paragraphs } from '../base/prose';
import type { TaskWithPlaybook } from '../model/playbook';
import type { Task } from '../model/task';
import { type Conflict, conflictLabels } from '../model/trees';
import type { Comment } from '../results/state/result';
import { openComments } from '../results/state/rounds';

function commentSection(task: Task): string {
  return paragraphs(...openComments(task).map((each, index) => commentText(each, index + 1)));
}

function commentText({ text, place }: Comment, number: number): string {
  if (!place) return `<comment number="${number}">\n${text}\n</comment>`;
  const [first, last] = place.lines;
  const lines = first === last ? `line ${first}` : `lines ${first} to ${last}`;
  const side = place.side === 'before' ? ', as it was before the task' : '';
  return `<comment number="${number}">\nOn ${place.path}, ${lines}${side}:\n<code>\n${place.code}\n</code>\n${text}\n</comment>`;
}

export const replyRule =
  'Pass comments to taskwright_finish, one for each: {"comment": its number, "outcome": "done", "answered" or "declined", "reply": one sentence for the user}.';

const wholeResult =
  'The summary and risk are again for the whole result, and not for this round alone.';

const freshCopy =
  "They had applied it, so your folder is a fresh copy of theirs, with the task's work in it.";

const addSteps =
  'Add steps under new keys with taskwright_plan; one is usually enough, planned as before.';

export function goOnWithAllowed(
  { playbook }: TaskWithPlaybook,
  news: string,
  wasApplied: boolean,
): string {
  return paragraphs(
    'The user has seen the result, and the task is open again.',
    wasApplied && freshCopy,
    news,
    playbook.revision?.guidance ?? addSteps,
    `Give a worker the exact words of what is allowed. The task must then earn Ready again. ${wholeResult}`,
  );
}

export function allowedPassedOn(key: string): string {
  return `The user has allowed what "${key}" was denied, so that step goes on. Do not change the plan. When it has reported, close again.`;
}

export function changesRequested(
  { task, playbook }: TaskWithPlaybook,
  wasApplied: boolean,
): string {
  return paragraphs(
    'The user has reviewed the result and asks for changes, so the task is open again.',
    wasApplied && freshCopy,
    commentSection(task),
    playbook.revision?.guidance ?? addSteps,
    'Every worker is shown these comments. A comment that only asks a question needs no step, and one that asks for new behaviour needs a test.',
    `The task must then earn Ready again. ${replyRule} ${wholeResult}`,
  );
}

/** For the coordinator, when the round goes straight to the step whose result it is about. */
export function changesPassedOn(task: Task, key: string): string {
  return paragraphs(
    `The user asks for changes to the result of "${key}", so the task is open again. Taskwright has passed them to that step, and nothing is judged again. Do not change the plan.`,
    commentSection(task),
    `When it has reported, close again. ${replyRule}`,
  );
}

export function reviewSection(task: Task): string | false {
  return (
    openComments(task).length > 0 &&
    paragraphs(
      "The user has reviewed the task's earlier result, and made these comments:",
      commentSection(task),
    )
  );
}

export function reviseOwnResult(task: Task): string {
  return paragraphs(
    reviewSection(task),
    'Make these changes in your folder, and say in your summary what became of each. End with taskwright_report.',
  );
}

export const updating =
  "The task is open again: the user's own files have changed, and Taskwright merges its work onto them.";

export function updated({ playbook }: TaskWithPlaybook, conflicts: Conflict[]): string {
  if (conflicts.length === 0)
    return `The merge was clean, and the checks run again on the result. ${wholeResult}`;
  const files = listed(
    conflicts.map(({ path }) => path),
    30,
  );
  return paragraphs(
    `The merge left conflicts in ${files}, and Taskwright has a step settle them. Then close again. ${wholeResult}`,
    playbook.revision?.guidance,
  );
}

export function settleConflicts(conflicts: Conflict[]): string {
  const { ours, theirs } = conflictLabels;
  return paragraphs(
    "The user changed their own files after this task's work was done, and the two have now been merged in your folder. Settle these conflicts:",
    bullets(conflicts.map((each) => `${each.path}: ${whatClashes(each)}`)),
    `In a marked block, the lines after "<<<<<<< ${ours}" are the user's, and those before ">>>>>>> ${theirs}" are the task's. Write what keeps the purpose of both, and remove the markers. Change nothing else, and do not use git to merge: no merge is in progress there. If the two cannot both hold, report "needs-decision".`,
  );
}

function whatClashes({ kind, ours, theirs }: Conflict): string {
  if (kind === 'lines') return 'has conflict markers.';
  if (ours === null)
    return "the user deleted or moved it, and the task changed it. The task's version is there.";
  return theirs === null
    ? "the task deleted or moved it, and the user changed it. The user's version is there."
    : "both changed it, and it is not text. The user's version is there.";
}

export const revise =
  'You change finished work at the request of the user. Do what they ask and no more, and keep its tests passing.';

/** `verifier` is the playbook's role that must have seen the last change. */
export function revisionGuidance(verifier: string): string {
  return `The playbook's earlier steps are not repeated. Add a step with the role "reviser" for any change that is still to be made, and after the last change a new "${verifier}" step. Use new keys.`;
}
