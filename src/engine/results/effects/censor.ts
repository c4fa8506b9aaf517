// Every text that goes into a commit or to a host passes through here.

import { difference, escapeRegExp, union } from 'lodash-es';
import { hiding } from '../../base/prose';
import type { Ports } from '../../model/ports';
import { usersChecks } from '../../model/queries';
import type { Task } from '../../model/task';
import { pathsOf } from '../../model/trees';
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
  // A name such as "notes" is also a word.
  const alone = difference([...files].map(nameOf), pathsOf(task.branch?.changes ?? []).map(nameOf));
  const named = [...files, ...alone].filter((file) => /[./]/.test(file) && scanned.includes(file));
  const names = new RegExp(
    String.raw`(?<![\w.-])(${named.map(escapeRegExp).join('|')})(?![\w-]|\.\w)`,
    'g',
  );
  const redact = (text: string): string => {
    const local = ports.remotes.redact(hideValues(hiding(secrets, text)), folders);
    return named.length > 0 ? local.replace(names, '[a local file]') : local;
  };
  return write({ isPrivate, redact });
}

/** The files that the task knows of, and that neither the repository nor its branch has. */
async function privateFilesOf({ checkout, directory }: Ports, task: Task): Promise<Set<string>> {
  const { uncommitted, branch, worktrees, deletedIgnored, edits, commands } = task;
  const omitted = worktrees.flatMap(({ omissions }) => Object.values({ ...omissions }).flat());
  // Before the first commit, all that the task changed is about to be on the branch.
  const own = pathsOf(branch?.changes ?? [...edits, ...commands].flatMap(({ changes }) => changes));
  const local = difference(union(uncommitted?.paths, uncommitted?.absent, branch?.unchecked), own);
  const suspects = union(local, omitted, deletedIgnored);
  const known = await checkout.committed(directory, branch?.tip ?? uncommitted?.commit, suspects);
  return new Set(difference(suspects, [...known.keys()], pathsOf(branch?.changes ?? [])));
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
