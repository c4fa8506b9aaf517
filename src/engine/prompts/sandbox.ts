// What the models are told about writes that the sandbox has refused.

import { partition, uniq } from 'lodash-es';
import { listed } from '../base/prose';
import type { RefusedWrite } from '../model/sandbox';

const howToAsk = "run `touch` on that file's absolute path, and you are told how to ask for it.";

export const sandboxRule =
  'If a write that you need outside your folder fails, `touch` that path to learn how to ask for it.';

/** Returns lines. */
export function writesRefused(refusals: RefusedWrite[]): string[] {
  const named = (some: RefusedWrite[]): string => listed(uniq(some.map(({ path }) => path)), 5);
  const [open, shut] = partition(refusals, 'needs');
  return [
    `Taskwright's sandbox refused a write to ${named(refusals)}.`,
    'Only your working folder, the temporary folder and the caches of package managers can be written. Do not try to get around that.',
    shut.length > 0 &&
      `Nobody can allow ${named(shut)}. The user's checkout and branches, git's hooks and config, and Taskwright's own files are protected. To set a git option, use "git -c".`,
    open.length > 0 &&
      'Write somewhere else if that does as well. If the task cannot do without the write, end with outcome "blocked" (the coordinator: "needs-decision") and name the path. The user is then asked to allow it.',
  ].filter((line) => line !== false);
}

export const writeMayBeRefused = `This error may come from Taskwright's sandbox. Only your working folder, the temporary folder and the caches of package managers can be written, and a file cannot be renamed from one of these to another, only copied. If the task cannot do without a write elsewhere, ${howToAsk}`;

export function writesSettled(paths: string[], isAllowed: boolean): string {
  return isAllowed
    ? `The user now allows writes to ${listed(paths)}. Do again what the sandbox refused.`
    : `The user does not allow writes to ${listed(paths)}. Do without them if you can, and do not ask again. Otherwise say what is left undone.`;
}
