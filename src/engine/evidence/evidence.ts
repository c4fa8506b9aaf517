import path from 'node:path';
import type { CheckName, Command, Edit, Evidence } from '../model/evidence';
import type { NamedCheck, Task } from '../model/task';
import { netChanges } from './changes';
import { plainForm, writesByName } from './shell-syntax';

/** Every view of a task asks for this, and a task never changes in place. */
const known = new WeakMap<Task, Evidence>();

/** `named` are checks that a model names now, and that the record does not hold yet. */
export function evidenceOf(
  task: Task,
  directory = task.directory,
  named: NamedCheck[] = [],
): Evidence {
  if (directory !== task.directory || named.length > 0) return gather(task, directory, named);
  const evidence = known.get(task) ?? gather(task, directory, named);
  known.set(task, evidence);
  return evidence;
}

function gather(task: Task, directory: string, named: NamedCheck[]): Evidence {
  const here = (activity: { directory: string }): boolean => activity.directory === directory;
  const commands = task.commands.filter(here).sort((a, b) => a.startedAt - b.startedAt);
  const edits = task.edits.filter(here);
  const activities = [...commands, ...edits];
  const workers = new Set(task.conversations.filter(here).map(({ ref }) => ref));
  const reported = task.steps
    .filter(({ conversation }) => workers.has(conversation ?? ''))
    .flatMap(({ results }) => results.flatMap(({ checks }) => checks));
  const required = requiredIn(task, directory).map((text) => {
    const { command, cd = '.' } = plainForm(text);
    return { command, folder: relativeFolder(directory, cd) };
  });

  const resolve = (text: string): CheckName => resolveCheck(text, commands, directory);
  const checks = [
    ...reported,
    ...required,
    ...(task.closing?.checks ?? []),
    ...named.map(({ command }) => resolve(command)),
  ];
  const checkCommands = new Set(checks.map(({ command }) => command));
  const { leftBehind, volatile } = byproducts(commands, edits, (run) =>
    checkCommands.has(checkNameOf(run).command),
  );
  const all = netChanges(activities);
  const runsOf = (name: CheckName): Command[] =>
    commands.filter((run) => sameCheck(checkNameOf(run), name));

  return {
    commands,
    reported,
    required,
    changes: all.filter((change) => !leftBehind.has(change.path)),
    leftBehind: all.map((change) => change.path).filter((file) => leftBehind.has(file)),
    volatile,
    resolve,
    runsOf,
    lastRunOf: (name) => runsOf(name).findLast(({ exit }) => exit !== 'denied'),
    changedBetween: (from, to = Infinity) =>
      activities
        .filter(({ startedAt }) => startedAt >= from && startedAt < to)
        .flatMap(({ changes }) => changes.map((change) => change.path))
        .filter((file) => !volatile.has(file)),
  };
}

export function sameCheck(a: CheckName, b: CheckName): boolean {
  return a.command === b.command && a.folder === b.folder;
}

export function isOutside({ folder }: CheckName): boolean {
  return /^\.\.(\/|$)/.test(folder) || path.isAbsolute(folder);
}

const names = new WeakMap<Command, CheckName>();

export function checkNameOf(run: Command): CheckName {
  let name = names.get(run);
  if (!name) {
    const { command, cd = '.' } = plainForm(run.command);
    name = { command, folder: relativeFolder(run.directory, path.resolve(run.folder, cd)) };
    names.set(run, name);
  }
  return name;
}

function relativeFolder(directory: string, folder: string): string {
  return path.relative(directory, path.resolve(directory, folder)).replaceAll(path.sep, '/');
}

/** Where steps have worktrees that the user may apply, the results to check are in those. */
function requiredIn({ setup, worktrees, directory }: Task, here: string): string[] {
  const ofSteps = worktrees.filter(({ step, throwaway }) => step && !throwaway);
  const places = ofSteps.length ? ofSteps.map((each) => each.directory) : [directory];
  return places.includes(here) ? setup.requiredChecks : [];
}

function resolveCheck(text: string, commands: Command[], directory: string): CheckName {
  const { command, cd } = plainForm(text);
  const lastRun = commands
    .map(checkNameOf)
    .findLast((name) => name.command === command && !isOutside(name));
  if (cd === undefined) return lastRun ?? { command, folder: '' };
  const verbatim = commands.findLast((run) => run.command.trim() === text.trim());
  return verbatim ? checkNameOf(verbatim) : { command, folder: relativeFolder(directory, cd) };
}

function byproducts(
  commands: Command[],
  edits: Edit[],
  isCheck: (run: Command) => boolean,
): { leftBehind: Set<string>; volatile: Set<string> } {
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
