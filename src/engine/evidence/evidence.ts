import path from 'node:path';
import type { Change, Check, Command, Edit } from '../model/evidence';
import type { NamedCheck, Task } from '../model/task';
import { netChanges } from './changes';
import { plainForm, writesByName } from './shell-syntax';

export type CheckName = Pick<Check, 'command' | 'folder'>;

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

/** What a task did in one working folder, sorted into checks, changes and by-products. */
export class Evidence {
  /** Oldest first. */
  readonly commands: Command[];
  /** The checks that steps have reported, with the latest report of each last. */
  readonly reported: Check[];
  readonly required: CheckName[];
  readonly changes: Change[];
  readonly leftBehind: string[];
  readonly volatile: Set<string>;
  private readonly activities: Edit[];

  constructor(
    task: Task,
    readonly directory = task.directory,
    named: NamedCheck[] = [],
  ) {
    const here = (activity: { directory: string }): boolean => activity.directory === directory;
    this.commands = task.commands.filter(here).sort((a, b) => a.startedAt - b.startedAt);
    this.activities = [...this.commands, ...task.edits.filter(here)];
    const workers = new Set(task.conversations.filter(here).map(({ ref }) => ref));
    this.reported = task.steps
      .filter(({ conversation }) => workers.has(conversation ?? ''))
      .flatMap(({ results }) => results.flatMap(({ checks }) => checks));
    this.required = requiredIn(task, directory).map((text) => {
      const { command, cd = '.' } = plainForm(text);
      return { command, folder: relativeFolder(directory, cd) };
    });

    const checks = [...this.reported, ...this.required, ...(task.closing?.checks ?? [])];
    const commands = new Set(
      [...checks, ...named.map((each) => this.resolve(each.command))].map((each) => each.command),
    );
    const isCheck = (run: Command): boolean => commands.has(checkNameOf(run).command);
    const { leftBehind, volatile } = byproducts(this.commands, task.edits.filter(here), isCheck);
    const all = netChanges(this.activities);
    this.volatile = volatile;
    this.changes = all.filter((change) => !leftBehind.has(change.path));
    this.leftBehind = all.map((change) => change.path).filter((file) => leftBehind.has(file));
  }

  /** A command that names no folder means the one where it last ran. */
  resolve(text: string): CheckName {
    const { command, cd } = plainForm(text);
    const lastRun = this.commands
      .map(checkNameOf)
      .findLast((name) => name.command === command && !isOutside(name));
    if (cd === undefined) return lastRun ?? { command, folder: '' };
    const verbatim = this.commands.findLast((run) => run.command.trim() === text.trim());
    return verbatim
      ? checkNameOf(verbatim)
      : { command, folder: relativeFolder(this.directory, cd) };
  }

  runsOf(name: CheckName): Command[] {
    return this.commands.filter((run) => sameCheck(checkNameOf(run), name));
  }

  /** A denied command never ran, so it says nothing about the check. */
  lastRunOf(name: CheckName): Command | undefined {
    return this.runsOf(name).findLast(({ exit }) => exit !== 'denied');
  }

  /** The files that the task itself changed in a stretch of time, by-products aside. */
  changedBetween(from: number, to = Infinity): string[] {
    return this.activities
      .filter(({ startedAt }) => startedAt >= from && startedAt < to)
      .flatMap(({ changes }) => changes.map((change) => change.path))
      .filter((file) => !this.volatile.has(file));
  }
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
