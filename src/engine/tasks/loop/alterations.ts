import { sortBy } from 'lodash-es';
import { alterationIn, definesTests, mayAlterChecks } from '../../evidence/alterations';
import { netChanges } from '../../evidence/changes';
import { changesDependencies } from '../../evidence/dependencies';
import { addsInlineTests } from '../../evidence/proof/inline-tests';
import type { TaskEvent } from '../../model/events';
import type { Alteration } from '../../model/evidence';
import { isSourceCode, namesDependencies } from '../../model/file-kinds';
import type { Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Change, Version } from '../../model/trees';
import { activitiesIn } from '../../results/state/rounds';
import { candidates } from '../../results/state/worktrees';

/** Past this many in one action, a changed file of the checks is taken to alter them unread, and other code not to. */
const mostRead = 1000;

/** Reads the files that an action has changed, and says what each change does to the checks and the dependencies. */
export async function examine(
  ports: Ports,
  task: Task,
  directory: string,
  changes: Change[],
): Promise<{ changes: Change[]; alterations: TaskEvent[] }> {
  const apart = candidates(task).find((each) => each.directory === directory)?.directory;
  if (changes.length === 0 || (directory !== task.directory && !apart))
    return { changes, alterations: [] };
  const commands = [...usersChecks(task), ...(task.testCommand ? [task.testCommand] : [])];
  const scope = { commands, manifest: ports.readFile(directory, 'package.json') };
  const suspects = sortBy(
    changes.filter(({ path }) => mayAlterChecks(path, scope) || namesDependencies(path)),
    ({ path }) => !definesTests(path, scope),
  );
  const originals = new Map(
    netChanges(Object.values(activitiesIn(task, directory)).flat()).map(({ path, from }) => [
      path,
      from,
    ]),
  );
  const read = suspects
    .slice(0, mostRead)
    .flatMap(({ path, from, to }) => [from, to, originals.get(path) ?? null]);
  const contents = await ports.trees.read(read);
  const textOf = (version: Version): string | undefined => contents.get(version)?.toString();
  const alterationOf = ({ path, from, to }: Change): Alteration | undefined => {
    const isUnread = [from, to].some((version) => version !== null && !contents.has(version));
    const found = isUnread
      ? from !== null && from !== to && definesTests(path, scope) && { hunks: '' }
      : alterationIn(path, textOf(from), textOf(to), scope);
    return found ? { path, to, ...found, ...(apart && { directory: apart }) } : undefined;
  };

  const examined = new Map<Change, Change>();
  const alterations: TaskEvent[] = [];
  for (const change of suspects) {
    const { path, from, to } = change;
    const original = originals.get(path);
    const own = alterationOf(change);
    const net = original === undefined ? own : alterationOf({ ...change, from: original });
    examined.set(change, {
      ...change,
      ...(own && own.kind !== 'rows' && { altersChecks: true }),
      ...(changesDependencies(path, textOf(from), textOf(to)) && { altersDependencies: true }),
      ...(isSourceCode(path) &&
        addsInlineTests(textOf(from), textOf(to)) && { addsInlineTests: true }),
    });
    if (net || task.alterations.some((each) => each.path === path && each.directory === apart))
      alterations.push({ type: 'alteration-seen', path, directory: apart, alteration: net });
  }
  return { changes: changes.map((change) => examined.get(change) ?? change), alterations };
}
