import type { Change, Command, Edit } from './records';
import { writesByName } from './shell-syntax';

/** Each file's change from the first deed that touched it to the last, without those undone. */
export function netChanges(deeds: Edit[]): Change[] {
  const net = new Map<string, Change>();
  for (const { changes } of deeds.toSorted((a, b) => a.startedAt - b.startedAt)) {
    for (const change of changes) {
      const first = net.get(change.path) ?? change;
      net.set(change.path, { ...change, from: first.from });
    }
  }
  return [...net.values()]
    .filter(({ from, to }) => from !== to)
    .sort((a, b) => a.path.localeCompare(b.path));
}

export interface Byproducts {
  /** Files that a check created and nothing but checks has written, such as coverage. */
  leftBehind: Set<string>;
  /** Those, and older files that checks rewrite on every run. A formatter settles after one. */
  volatile: Set<string>;
}

export function byproducts(
  commands: Command[],
  edits: Edit[],
  isCheck: (run: Command) => boolean,
): Byproducts {
  const edited = new Set(edits.flatMap(({ changes }) => changes.map(({ path }) => path)));
  const lastWriter = new Map<string, 'check' | 'other'>();
  const leftBehind = new Set<string>();
  const volatile = new Set<string>();
  for (const run of commands) {
    const check = isCheck(run);
    for (const { path, from } of run.changes.filter((change) => !edited.has(change.path))) {
      const writer = check && !writesByName(run.command, path) ? 'check' : 'other';
      const created = from === null && !lastWriter.has(path);
      if (writer === 'other') {
        leftBehind.delete(path);
        volatile.delete(path);
      } else if (created || lastWriter.get(path) === 'check') {
        volatile.add(path);
        if (created) leftBehind.add(path);
      }
      lastWriter.set(path, writer);
    }
  }
  return { leftBehind, volatile };
}

const proseOrImage = /\.(md|markdown|rst|adoc|png|jpe?g|gif|webp|avif|ico|bmp|svg)$/i;
/** In capitals only: `bin/changelog` is a program. */
const customaryName = /(^|\/)(README|LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|CONTRIBUTING)$/;
/** Text files are prose, apart from those that builds read. */
const plainText = /(?<!(requirements|constraints)[^/]*|CMakeLists|conanfile|runtime|robots)\.txt$/i;

export function isProseOrImage(path: string): boolean {
  if (proseOrImage.test(path) || customaryName.test(path)) return true;
  return plainText.test(path) && !/(^|\/)requirements\//.test(path);
}
