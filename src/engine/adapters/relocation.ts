// A path that leads into the user's checkout must lead into the worktree instead, or a check there
// would test the user's code, and an install would change the user's dependencies.

import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

/** The top of one checkout, and the top of the checkout that takes its place. */
export interface Move {
  from: string;
  to: string;
}

/** This file lies two levels above a worktree's top, and holds the top of the user's checkout. */
export const originFile = 'origin';

/** Returns a function that rewrites the paths in a text. */
export function relocator({ from, to }: Move): (text: string) => string {
  const windows = /^([a-z]:|\\)\\/i.test(from);
  const spellingsOf = (folder: string): string[] => [
    folder,
    JSON.stringify(folder).slice(1, -1),
    // Git, Python and most tools from Unix write `C:/app`, and Git Bash writes `/c/app`.
    ...(windows ? [withSlashes(folder), withSlashes(folder).replace(/^(\w):/, asMount)] : []),
    pathToFileURL(folder, { windows }).pathname,
  ];
  // Windows ignores case, and VS Code writes the drive's letter small.
  const folded = (text: string): string => (windows ? text.toLowerCase() : text);
  const [before, after] = [spellingsOf(from).map(folded), spellingsOf(to)];
  // Taskwright's home may lie inside the checkout, and a path into the worktree is right already.
  // One path may begin with the other, so the longer is tried first.
  const choices = [...after, ...before]
    .sort((a, b) => b.length - a.length)
    .map((each) => each.replace(/[^\w/]/g, '\\$&'));
  // After `://` comes the name of a host, which may be that of a short path such as /app.
  const source = `(?<![\\w.-]|:/)(${choices.join('|')})(?![\\w.@+~-])`;
  const pattern = new RegExp(source, windows ? 'gi' : 'g');
  return (text) =>
    text.replace(pattern, (found: string, _path, at: number) => {
      const spelling = before.indexOf(folded(found));
      if (spelling < 0) return found;
      const isAddress = text.startsWith('file://', at - 'file://'.length) && found.startsWith('/');
      return after.at(isAddress ? -1 : spelling) ?? found;
    });
}

function withSlashes(folder: string): string {
  return folder.replaceAll('\\', '/');
}

function asMount(_drive: string, letter: string): string {
  return `/${letter.toLowerCase()}`;
}

/** The move into the worktree that a folder is part of, if it is part of one. */
export function moveInto(directory: string): Move | undefined {
  const above = path.dirname(directory);
  if (above === directory) return undefined;
  const record = path.join(path.dirname(above), originFile);
  return path.basename(above) === 'files' && fs.existsSync(record)
    ? { from: fs.readFileSync(record, 'utf8'), to: directory }
    : moveInto(above);
}

/** The variables that a command in `directory` needs other values for, such as those of an activated virtual environment. */
export function relocatedVariables(
  directory: string,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  const move = moveInto(directory);
  if (!move) return {};
  const relocate = relocator(move);
  const variables: Record<string, string> = {};
  for (const [name, value = ''] of Object.entries(env))
    if (!/^(HOME$|XDG_|TASKWRIGHT_|OPENCODE_)/.test(name) && relocate(value) !== value)
      variables[name] = relocate(value);
  const sources = editableSources(env.VIRTUAL_ENV ?? env.CONDA_PREFIX, relocate);
  if (sources.length > 0)
    variables.PYTHONPATH = [...sources, variables.PYTHONPATH ?? env.PYTHONPATH]
      .filter(Boolean)
      .join(path.delimiter);
  return variables;
}

/** An agent may run a command in another worktree than its own, as on the starting files. */
export function placeOfCommand(directory: string, cwd: string | undefined): string {
  const real = cwd && fs.existsSync(cwd) ? fs.realpathSync(cwd) : directory;
  return moveInto(real) ? real : directory;
}

/** A Python environment outside the checkout is not copied, so its editable installs are overruled instead. */
function editableSources(prefix: string | undefined, relocate: (text: string) => string): string[] {
  if (!prefix || relocate(prefix) !== prefix) return [];
  const filesIn = (folder: string): string[] =>
    fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : [];
  return [path.join(prefix, 'Lib'), ...filesIn(path.join(prefix, 'lib'))]
    .flatMap((folder) => filesIn(path.join(folder, 'site-packages')))
    .filter((file) => file.endsWith('.pth') && fs.existsSync(file))
    .flatMap((file) => fs.readFileSync(file, 'utf8').split(/\r?\n/))
    .filter((line) => path.isAbsolute(line) && relocate(line) !== line)
    .map(relocate);
}
