import { altersChecks, hunksOf, mayAlterChecks } from '../../evidence/alterations';
import { netChanges } from '../../evidence/changes';
import type { TaskEvent } from '../../model/events';
import type { Alteration } from '../../model/evidence';
import type { Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import type { Change } from '../../model/trees';
import { activitiesIn } from '../../results/state/rounds';

/** Past this many in one action, a changed file of the checks is taken to alter them unread. */
const mostRead = 50;

/** Reads the tests and configuration that an action has touched, and says which changes alter the checks. */
export async function examine(
  ports: Ports,
  task: Task,
  directory: string,
  changes: Change[],
): Promise<{ changes: Change[]; alterations: TaskEvent[] }> {
  if (changes.length === 0 || directory !== task.directory) return { changes, alterations: [] };
  const commands = [...usersChecks(task), ...(task.testCommand ? [task.testCommand] : [])];
  const scope = { commands, manifest: ports.readFile(directory, 'package.json') };
  const suspects = changes.filter(({ path }) => mayAlterChecks(path, scope));
  const originals = new Map(
    netChanges(Object.values(activitiesIn(task)).flat()).map(({ path, from }) => [path, from]),
  );
  const read = suspects
    .slice(0, mostRead)
    .flatMap(({ path, from, to }) => [from, to, originals.get(path) ?? null]);
  const contents = await ports.trees.read(read);
  const alterationOf = ({ path, from, to }: Change): Alteration | undefined => {
    if (from === to) return undefined;
    if ([from, to].some((version) => version !== null && !contents.has(version)))
      return from === null ? undefined : { path, to, hunks: '' };
    const [before, after] = [from, to].map((version) => contents.get(version)?.toString());
    return altersChecks(path, before, after, scope)
      ? { path, to, hunks: hunksOf(before, after) }
      : undefined;
  };

  const altering = new Set<Change>();
  const alterations: TaskEvent[] = [];
  for (const change of suspects) {
    const { path } = change;
    const original = originals.get(path);
    const own = alterationOf(change);
    const net = original === undefined ? own : alterationOf({ ...change, from: original });
    if (own) altering.add(change);
    if (net || task.alterations.some((each) => each.path === path))
      alterations.push({ type: 'alteration-seen', path, alteration: net });
  }
  return {
    changes: changes.map((change) =>
      altering.has(change) ? { ...change, altersChecks: true } : change,
    ),
    alterations,
  };
}
