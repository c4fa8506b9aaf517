import { difference, intersection, uniq } from 'lodash-es';
import type { Edit } from '../model/evidence';
import type { Step, Task } from '../model/task';
import type { Change } from '../model/trees';
import { inTestFolder } from './commands';

/** Each file's change from the first activity that touched it to the last, without those undone. */
export function netChanges(activities: Pick<Edit, 'startedAt' | 'changes'>[]): Change[] {
  const net = new Map<string, Change>();
  for (const { changes } of activities.toSorted((a, b) => a.startedAt - b.startedAt)) {
    for (const change of changes) {
      const first = net.get(change.path) ?? change;
      net.set(change.path, {
        path: change.path,
        from: first.from,
        to: change.to,
        ...(change.escaped && { escaped: true }),
      });
    }
  }
  return [...net.values()]
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => a.path.localeCompare(b.path));
}

export function changesBy({ commands, edits }: Task, { key }: Step): Change[] {
  return netChanges([...commands, ...edits].filter(({ step }) => step === key));
}

/** The files that changed during a command which does not name them. In a shared folder, another program may have written those. */
export function uncertainFiles({ commands }: Task): string[] {
  return uniq(
    commands.flatMap(({ command, changes }) =>
      changes.map(({ path }) => path).filter((file) => !command.includes(file.replace(/.*\//, ''))),
    ),
  );
}

const proseOrImage = /\.(md|markdown|rst|adoc|png|jpe?g|gif|webp|avif|ico|bmp|svg)$/i;
/** In capitals only: `bin/changelog` is a program. */
const customaryName = /(^|\/)(README|LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|CONTRIBUTING)$/;
/** Text files are prose, apart from those that builds read. */
const plainText = /(?<!(requirements|constraints)[^/]*|CMakeLists|conanfile|runtime|robots)\.txt$/i;

export function isProseOrImage(path: string): boolean {
  if (inTestFolder(path)) return false;
  if (proseOrImage.test(path) || customaryName.test(path)) return true;
  return plainText.test(path) && !/(^|\/)requirements\//.test(path);
}

/** Whether a file still has any of a change, judging by its lines. The user may have edited it since. */
export function stillHolds(now: string, before: string, after: string): boolean {
  const [lines, was, became] = [linesOf(now), linesOf(before), linesOf(after)];
  const [added, removed] = [difference(became, was), difference(was, became)];
  if (added.length > 0) return intersection(added, lines).length > 0;
  return removed.length > 0 ? difference(removed, lines).length > 0 : now !== before;
}

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** What went from a worktree into the user's own checkout. */
export function escapesIn({ edits }: Task): string[] {
  return netChanges(edits)
    .filter(({ escaped }) => escaped)
    .map(({ path }) => path);
}
