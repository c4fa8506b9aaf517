// Which paths a command may write.

import fs from 'node:fs';
import path from 'node:path';
import { sortBy, uniqBy } from 'lodash-es';
import { isAtOrBelow } from '../../base/paths';
import { realPath } from '../system';

/** A `read-only` path can be opened by the user's `allowWrite`, and a `protected` one cannot. */
export type Access = 'writable' | 'read-only' | 'protected';

/** A rule holds for all that is below its path. Of several that hold, the last one counts. */
export interface Rule {
  path: string;
  access: Access;
}

export interface Places {
  home: string;
  temporary: string[];
  /** The caches, and what `allowWrite` adds. */
  opened: string[];
  /** What stays read-only even inside an opened or a temporary folder. */
  guarded: string[];
  /** Where the command works. This may lie in a guarded folder, as a worktree does in Taskwright's. */
  work: string[];
}

export function rulesFor({ home, temporary, opened, guarded, work }: Places): Rule[] {
  const rules = (access: Access, paths: string[]): Rule[] =>
    paths
      .filter((each) => access === 'protected' || fs.existsSync(each))
      .map((each) => ({ path: realPath(each), access }));
  const protections = rules('protected', guarded);
  // A checkout can be the home itself, whose caches must stay writable.
  const isGuarded = (rule: Rule): boolean =>
    protections.some((each) => covers(each.path, rule.path) && !covers(each.path, home));
  const byPriority = [
    ...rules('writable', work),
    ...protections,
    ...rules('writable', [...opened, ...temporary]).filter((rule) => !isGuarded(rule)),
    // A home may lie in the temporary folder.
    ...rules('read-only', [home]),
  ];
  return sortBy(uniqBy(byPriority, 'path'), (rule) => rule.path.length);
}

export function accessTo(rules: Rule[], file: string): Access {
  return rules.findLast((rule) => covers(rule.path, file))?.access ?? 'read-only';
}

export function covers(folder: string, file: string): boolean {
  return folder === path.sep || isAtOrBelow(folder, file);
}
