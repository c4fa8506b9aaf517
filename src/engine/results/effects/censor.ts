// Every text that goes into a commit or to a host passes through here.

import { difference, union, uniq } from 'lodash-es';
import { hiding } from '../../base/prose';
import type { Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
import { nameHider } from '../views/private-names';
import type { Censor } from '../views/types';
import { valueHider } from '../views/variables';

/**
 * Returns what `write` makes with a censor for the task. It is called twice, since the scanner must
 * see the texts before Markdown escapes them.
 */
export async function forOutside<Text>(
  ports: Ports,
  task: Task,
  write: (censor: Censor) => Text,
): Promise<Text> {
  const files = await privateFilesOf(ports, task);
  const isPrivate = (file: string): boolean => files.has(file);
  const texts = new Set<string>();
  write({ isPrivate, redact: (text) => (texts.add(text), text) });
  const scanned = [...texts].join('\n');
  const secrets = await ports.remotes.secretsIn(scanned);

  const hideValues = valueHider(commandLinesOf(task), scanned);
  const folders = [task.directory, ...task.worktrees.map(({ directory }) => directory)];
  const hideNames = nameHider(await privateNamesIn(ports, task, files, scanned));
  const redact = (text: string): string =>
    hideNames(ports.remotes.redact(hideValues(hiding(secrets, text)), folders));
  return write({ isPrivate, redact });
}

/** The files that the task knows of, and that neither the repository nor its branch has. */
async function privateFilesOf({ checkout, directory }: Ports, task: Task): Promise<Set<string>> {
  const { uncommitted, branch, worktrees, deletedIgnored } = task;
  const omitted = worktrees.flatMap(({ omissions }) => Object.values({ ...omissions }).flat());
  const own = ownFilesOf(task);
  const local = difference(union(uncommitted?.paths, uncommitted?.absent, branch?.unchecked), own);
  const suspects = union(local, omitted, deletedIgnored);
  const known = await checkout.committed(directory, branch?.tip ?? uncommitted?.commit, suspects);
  return new Set(difference(suspects, [...known.keys()], pathsOf(branch?.changes ?? [])));
}

/** The private files' paths and names, and the folders that hold only such files, as far as a text has them. */
async function privateNamesIn(
  { checkout, directory }: Ports,
  task: Task,
  files: Set<string>,
  text: string,
): Promise<string[]> {
  const { branch, uncommitted } = task;
  const own = ownFilesOf(task);
  const alone = difference([...files].map(nameOf), pathsOf(branch?.changes ?? []).map(nameOf));
  const folders = difference(uniq([...files].flatMap(foldersOf)), own.flatMap(foldersOf)).filter(
    (folder) => !folder.startsWith('..') && text.includes(`${folder}/`),
  );
  const commit = branch?.tip ?? uncommitted?.commit;
  const known =
    commit && folders.length > 0 ? await checkout.committedFolders(directory, commit, folders) : [];
  return [...files, ...alone, ...difference(folders, known).map((folder) => `${folder}/`)].filter(
    (name) => text.includes(name),
  );
}

/** Before the first commit, all that the task changed is about to be on the branch. */
function ownFilesOf({ branch, edits, commands }: Task): string[] {
  return pathsOf(branch?.changes ?? [...edits, ...commands].flatMap(({ changes }) => changes));
}

function foldersOf(file: string): string[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}

function nameOf(file: string): string {
  return file.slice(file.lastIndexOf('/') + 1);
}

function commandLinesOf(task: Task): string[] {
  const closings = [task.closing, ...task.rounds.map(({ previous }) => previous)];
  const reports = [...closings, ...task.steps.flatMap(({ results }) => results)];
  return [
    ...usersChecks(task),
    ...task.checkEdits.flatMap(({ removed }) => removed),
    ...[...task.commands, ...reports.flatMap((each) => each?.checks ?? [])].map(
      ({ command }) => command,
    ),
  ];
}
