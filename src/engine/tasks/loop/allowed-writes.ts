// The paths outside the sandbox that the user has allowed, in answer to a task's question.

import path from 'node:path';
import { partition, union } from 'lodash-es';
import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import type { Ports } from '../../model/ports';

/** Makes ready what the user has just allowed for a task, and with `always` keeps it for every task. */
export function allowWrites(
  { sandbox }: Ports,
  paths: string[],
  { always }: { always: boolean },
): void {
  const kept = union(sandbox.alwaysAllowed(), always ? paths : []);
  if (kept.length > limits.allowedPaths)
    throw new Refusal(
      'invalid',
      `At most ${limits.allowedPaths} paths can be always allowed. Remove one with "taskwright sandbox --forget", or allow this one for the task.`,
    );
  sandbox.create(paths);
  if (always) sandbox.keepAlwaysAllowed(kept);
}

export function forgetAllowedWrite({ sandbox }: Ports, typed: string): void {
  const [named, others] = partition(
    sandbox.alwaysAllowed(),
    (each) => path.relative(each, typed) === '',
  );
  if (named.length === 0)
    throw new Refusal('not-found', `${typed} is not among the paths that you have always allowed.`);
  sandbox.keepAlwaysAllowed(others);
}
