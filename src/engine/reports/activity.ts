// What a task is doing this moment, in words.
import { minute } from '../base/clock';
import { dotted, shorten, stopwatch } from '../base/prose';
import type { Todo, ToolUse } from '../model/runtime';
import type { Usage } from '../usage/state/usage';
import { costText } from '../usage/views/usage';

export interface Activity {
  /** Without a step it is the coordinator, or Taskwright running the user's checks. */
  who: 'step' | 'coordinator' | 'checks';
  step?: string;
  conversation?: string;
  /** Such as "Running npm test". */
  doing: string;
  /** When that began, where its time is worth showing. */
  since?: number;
  /** Its last sign of life, to ten seconds. Absent while it waits for the user. */
  heardAt?: number;
  /** The last lines of a running command. */
  output: string[];
  todos: Todo[];
  soFar?: { since: number; usage: Usage };
}

const longSilence = 2 * minute;

export function isSilent({ heardAt }: Activity, now: number): boolean {
  return heardAt !== undefined && now - heardAt >= longSilence;
}

/** `room` is for what it is doing, so that the time after it stays in sight. */
export function activityText(activity: Activity, now: number, room = 200): string {
  const { since, heardAt = now } = activity;
  const doing = shorten(activity.doing, room);
  if (isSilent(activity, now))
    return dotted(`Silent for ${Math.floor((now - heardAt) / minute)} min`, doing);
  return dotted(doing, since !== undefined && stopwatch(now - since));
}

export function soFarText({ soFar }: Activity, now: number): string | undefined {
  return soFar && `${stopwatch(now - soFar.since)} and ${costText(soFar.usage)} so far`;
}

const verbs: Record<ToolUse['does'], [running: string, over: string]> = {
  run: ['Running', 'Ran'],
  edit: ['Editing', 'Edited'],
  read: ['Reading', 'Read'],
  search: ['Searching for', 'Searched for'],
  fetch: ['Fetching', 'Fetched'],
  delegate: ['Delegating', 'Delegated'],
  plan: ['Updating its to-do list', 'Updated its to-do list'],
  other: ['Using', 'Used'],
};

const ownTools = new Map<string, [running: string, over: string]>([
  ['taskwright_plan', ['Planning', 'Sent the plan']],
  ['taskwright_report', ['Reporting', 'Reported']],
  ['taskwright_finish', ['Closing', 'Asked to finish']],
  ['taskwright_check', ['Running the checks', 'Ran the checks']],
  ['taskwright_inspect', ['Reading the plan', 'Read the plan']],
  ['taskwright_briefing', ['Writing a briefing', 'Wrote a briefing']],
  ['taskwright_interrupt', ['Stopping a worker', 'Stopped a worker']],
  ['taskwright_prepare', ['Preparing a follow-up', 'Prepared a follow-up']],
  ['question', ['Asking you', 'Asked you']],
]);

/** Such as "Editing" and "src/cart.js". */
export function describeUse(use: ToolUse, directory: string): { verb: string; subject: string } {
  const own = ownTools.get(use.tool);
  const [running, over] = own ?? verbs[use.does];
  const subject = use.does === 'other' && !own ? use.tool : fromFolder(use.subject, directory);
  return { verb: use.status === 'running' || use.status === 'failed' ? running : over, subject };
}

/** With each full path inside `directory` made relative. */
export function fromFolder(text: string, directory: string): string {
  return text === directory
    ? '.'
    : text
        .replaceAll(`file://${encodeURI(directory)}/`, '')
        .replaceAll(`${directory}/`, '')
        .replaceAll(`${directory}\\`, '');
}
