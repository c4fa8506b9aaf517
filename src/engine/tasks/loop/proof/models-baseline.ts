import path from 'node:path';
import { isAtOrBelow } from '../../../base/paths';
import { isCode, isTestFile } from '../../../evidence/proof/changed-code';
import { withRelativeNames } from '../../../evidence/runs';
import { plainForm } from '../../../evidence/shell-syntax';
import type { Command } from '../../../model/evidence';
import { isSourceCode, isToolOutput } from '../../../model/file-kinds';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';

/** Turns a model's run in the worktree with the starting files into a baseline, provided that no model has changed the files there. */
export async function asBaseline(
  { trees }: Ports,
  { startingFiles, directory: of }: Task,
  run: Command,
): Promise<Command> {
  if (!startingFiles || !run.snapshots || run.changes.length > 0) return run;
  const { directory, address, snapshot, ...doubts } = startingFiles;
  const { command, cd = '.' } = plainForm(run.command, run.shell);
  const folder = path.resolve(run.folder, cd);
  const top = [directory, address].find((each) => isAtOrBelow(posix(each), posix(folder)));
  if (!top) return run;
  const changes = await trees.diff(snapshot, await trees.take(directory));
  const isEdit = ({ path: file, from }: (typeof changes)[number]): boolean =>
    from !== null ? isCode(file) || isTestFile(file) : isSourceCode(file) && !isToolOutput(file);
  if (changes.some(isEdit)) return run;
  return {
    ...withRelativeNames(withRelativeNames(run, directory), address),
    command,
    directory,
    folder: path.join(directory, path.relative(top, folder)),
    trial: { files: 'starting', of, ...doubts },
  };
}

function posix(file: string): string {
  return file.replaceAll(path.sep, '/');
}
