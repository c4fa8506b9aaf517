// What the models are told in a task that has nobody to ask.

import { bullets, paragraphs } from '../base/prose';
import { type Denial, denialText } from '../model/unattended';

export const nobodyIsHere = 'Nobody is here. Take the safest reading, and say which you took.';

const assumedLine = 'Put it in your summary, on a line that begins with "Assumed:".';

export const unattendedRule = `The task runs unattended. Whatever needs a permission is denied, and nobody answers questions. Where you would ask, take the safest reading. ${assumedLine} Finish what you can, and say what a denial left undone.`;

export const questionDeclined = `${nobodyIsHere} ${assumedLine}`;

export const decisionDeclined = `Your question was not passed on. ${questionDeclined} Go on with the work. Only if no reading is safe, ask the same question again, and the task waits for the user.`;

export const permissionDeclined =
  "Denied: this needs the user's permission, and the task runs unattended. Do not try it again, and do not get the same effect with another command. If the goal can be met without that effect, do so. Otherwise finish the rest, close as you would have, and say in your summary what is left undone. Taskwright then offers the user Allow and Continue.";

export function denialsAllowed(denials: Denial[]): string {
  return paragraphs(
    'These were denied while the task ran unattended. The user now allows them, exactly as they are written here:',
    bullets(denials.map(denialText)),
    'Do what was left undone for lack of them.',
  );
}
