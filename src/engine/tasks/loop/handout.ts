import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import { uniq } from 'lodash-es';
import { limits } from '../../base/limits';
import { evidenceOf } from '../../evidence/evidence';
import { proposeChecks } from '../../evidence/proposals';
import { ancestors } from '../../model/graph';
import { isNamedAsReviewer, roleOf, type TaskWithPlaybook } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import { addressOf, findStep, resultOf } from '../../model/queries';
import type { Conversation, Step, Task } from '../../model/task';
import type { Change } from '../../model/trees';
import type { Handout } from '../../prompts/handout';

/** A reviewer seldom needs more of a long file than its diff, and pays for it in every request. */
const longestBesideDiff = 8000;

/**
 * Gathers the diff and files for the first message to a worker that has a duty or reviews. The journal
 * does not keep them. To respect the user's rules for reading, a handout has only the files that
 * OpenCode has let the same agent read, their diffs, and the diffs of files that a model created.
 */
export async function handoutFor(
  ports: Ports,
  { task, playbook }: TaskWithPlaybook,
  to: Conversation,
): Promise<Handout | undefined> {
  const step = findStep(task, to.step);
  const role = roleOf(playbook, step);
  if (!step || role?.sealed || to.directory !== task.directory) return undefined;
  if (!role?.duty && !isNamedAsReviewer(step)) return undefined;

  const read = await filesRead(ports, task, to);
  const edited = new Set(task.edits.flatMap(({ changes }) => changes.map((change) => change.path)));
  const { changes } = evidenceOf(task);
  const shown = changes
    .filter(({ path: file, from }) => read.includes(file) || (from === null && edited.has(file)))
    .slice(0, limits.handoutFiles);
  const said = JSON.stringify([
    step.instructions,
    role?.context?.(task, step),
    earlierResults(task, step),
  ]);
  const named = read.filter((file) => said.includes(file)).slice(0, limits.handoutFiles);

  const ifFitting = characterBudget(limits.handoutCharacters);
  const handout: Handout = { changes: [], files: [] };
  for (const change of changes) {
    const diff = shown.includes(change) ? ifFitting(await diffOf(ports, change)) : undefined;
    handout.changes.push({ path: change.path, diff });
  }
  for (const file of await readTextFiles(ports, task, named)) {
    const hasDiff = handout.changes.some(
      ({ path: changed, diff }) => changed === file.path && diff,
    );
    if (hasDiff && !step.writes && file.text.length > longestBesideDiff) continue;
    if (ifFitting(file.text) !== undefined) handout.files.push(file);
  }
  return role?.surveysChecks ? { ...handout, survey: surveyOf(ports, task) } : handout;
}

function surveyOf(ports: Ports, { directory }: Task): Handout['survey'] {
  return {
    names: ports.listFolder(directory, '.').filter((name) => name !== '.git'),
    checks: proposeChecks((name) => ports.readFile(directory, name)).map(({ command }) => command),
  };
}

/** Returns a filter that lets texts through while they fit. No text gets more than half. */
function characterBudget(characters: number): (text: string | undefined) => string | undefined {
  let left = characters;
  return (text) => {
    if (text === undefined || text.length > Math.min(left, characters / 2)) return undefined;
    left -= text.length;
    return text;
  };
}

function earlierResults({ steps }: Task, { key }: Step): unknown[] {
  const earlier = ancestors(steps, key);
  return steps
    .filter((step) => earlier.has(step.key))
    .map(resultOf)
    .map((result) => [result?.summary, result?.artifact]);
}

async function filesRead({ runtime }: Ports, task: Task, to: Conversation): Promise<string[]> {
  const { directory, profile } = to;
  const readers = task.conversations
    .filter(({ kind, ref, gone }) => kind !== 'helper' && ref !== to.ref && !gone)
    .filter((each) => each.profile.agent === profile.agent && each.directory === directory)
    .flatMap((each) => addressOf(each) ?? [])
    .slice(-limits.handoutFiles);
  const entries = (
    await Promise.all(readers.map((at) => runtime.transcript(at).catch(() => [])))
  ).flat();
  const files = entries.flatMap((entry) =>
    entry.kind === 'tool' && entry.does === 'read' && entry.status === 'completed'
      ? path.relative(directory, path.resolve(directory, entry.subject)).replaceAll(path.sep, '/')
      : [],
  );
  return uniq(files).filter((file) => file !== '' && !file.startsWith('../'));
}

async function diffOf({ trees }: Ports, change: Change): Promise<string | undefined> {
  const diff = (await trees.patch([change])).bytes.toString();
  return diff === '' || diff.includes('\nGIT binary patch\n') ? undefined : diff;
}

async function readTextFiles(
  { trees }: Ports,
  task: Task,
  paths: string[],
): Promise<Handout['files']> {
  if (paths.length === 0) return [];
  const versions = await trees.versionsIn(await trees.take(task.directory), paths);
  const contents = await trees.read([...versions.values()]);
  return [...versions].flatMap(([file, version]) => {
    const bytes = contents.get(version);
    return bytes && isUtf8(bytes) ? { path: file, text: bytes.toString() } : [];
  });
}
