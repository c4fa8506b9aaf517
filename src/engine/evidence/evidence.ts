import path from 'node:path';
import { difference, partition, sortBy, uniqBy } from 'lodash-es';
import type { Check, CheckName, Command, Dialect, Edit } from '../model/evidence';
import type { Evidence } from '../model/playbook';
import type { NamedCheck, Task } from '../model/task';
import { type Change, pathsOf } from '../model/trees';
import { laneAt, lanesOf } from '../results/state/lanes';
import { activitiesIn, isWork } from '../results/state/rounds';
import { candidates } from '../results/state/worktrees';
import { netChanges } from './changes';
import { type CommandKind, isTestSource, kindOf } from './commands';
import { posixOf } from './powershell';
import { mayBeCrowdedOut, verdictOf } from './runs';
import { maskIn, plainForm, withoutWrapper, writesByName } from './shell-syntax';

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
  const workers = new Set(task.conversations.filter(here).map(({ ref }) => ref));
  const reported = task.steps
    .filter(({ conversation }) => workers.has(conversation ?? ''))
    .flatMap(({ results }) => results.flatMap(({ checks }) => checks));
  const configured = configuredIn(task, directory);
  const resolve = (text: string): CheckName => resolveCheck(text, commands, directory);

  const listed = [
    ...reported,
    ...Object.values(configured).flat(),
    ...(task.closing?.checks ?? []),
    ...named.map(({ command }) => resolve(command)),
  ];
  const listedCommands = new Set(listed.map(({ command }) => command));
  const isCheck = (run: Command): boolean => {
    const { names, kind } = factsOf(run);
    return (
      !run.conversation ||
      kind === 'check' ||
      (kind === 'other' && names.some(({ command }) => listedCommands.has(command)))
    );
  };
  // What changed while a check ran beside another's command is the other's doing, if anyone's.
  const accountable = commands.filter((run) => run.meanwhile !== 'commands' || !isCheck(run));
  const { leftBehind, makers, rewrittenByChecks } = byproducts(accountable, edits, isCheck);
  const volatile = new Set(makers.keys());
  const isByproductOf = ({ command }: CheckName, file: string): boolean =>
    rewrittenByChecks.has(file) || (makers.get(file)?.has(command) ?? false);
  const runsOf = (name: CheckName): Command[] =>
    commands.filter((run) => isEvidence(run) && runIsOf(run, name));

  const onCurrentBase = new Set(Object.values(activitiesIn(task, directory)).flat());
  const current = [...accountable, ...edits].filter((each) => onCurrentBase.has(each));
  // What the engine's runs write before any model does, such as a fresh build, belongs to the starting files.
  const firstWrite = Math.min(
    ...current
      .filter((each) => isWork(each) && each.changes.length > 0)
      .map(({ startedAt }) => startedAt),
  );
  const [opening, activities] = partition(
    current,
    (each) => !isWork(each) && each.startedAt < firstWrite,
  );
  const all = netChanges(activities);
  const changes = all.filter((change) => !leftBehind.has(change.path));
  const usual = Object.values(configured).flat();

  // A change that began in the same millisecond as a run may have come first.
  const isBaseline = (run: Command): boolean =>
    onCurrentBase.has(run) &&
    run.snapshots !== undefined &&
    typeof run.exit === 'number' &&
    !run.meanwhile &&
    netChanges(activities.filter((each) => each.startedAt <= run.startedAt)).every((change) =>
      isByproductOf(checkNameOf(run), change.path),
    );

  const trials = task.commands
    .slice(task.worktrees.find(here)?.state.base?.after?.commands)
    .filter(({ trial, isOutdated }) => trial?.of === directory && !isOutdated);
  const isTrialBaseline = (run: Command, name: CheckName): boolean =>
    run.trial?.files === 'starting' &&
    typeof run.exit === 'number' &&
    isEvidence(run) &&
    runIsOf(run, name);

  return {
    task,
    directory,
    commands,
    trials,
    alterations: task.alterations.filter(
      (each) => (each.directory ?? task.directory) === directory,
    ),
    reported,
    seen: uniqueChecks(
      [...commands, ...(directory === task.directory ? failuresLeftInLanes(task) : [])]
        .filter((run) => run.conversation && isEvidence(run) && factsOf(run).kind === 'check')
        .map(
          (run) => factsOf(run).names.find((name) => hasCheck(listed, name)) ?? checkNameOf(run),
        ),
    ).filter((name) => !isOutside(name)),
    ...configured,
    changes,
    leftBehind: difference(pathsOf(netChanges([...opening, ...activities])), pathsOf(changes)),
    touched: pathsOf(all).filter(
      (file) => !leftBehind.has(file) || !usual.some((name) => isByproductOf(name, file)),
    ),
    volatile,
    rewrittenByChecks,
    isByproductOf,
    resolve,
    runsOf,
    lastRunOf: (name) => runsOf(name).at(-1),
    baselineOf: (name) =>
      trials.findLast((run) => isTrialBaseline(run, name) && !mayBeCrowdedOut(run)) ??
      runsOf(name).findLast((run) => isBaseline(run) && !mayBeCrowdedOut(run)) ??
      (laneAt(task, directory) && evidenceOf(task).baselineOf(name)),
    changedBetween: (from, to = Infinity) =>
      sortBy(activities, 'startedAt')
        .filter(({ startedAt }) => startedAt >= from && startedAt < to)
        .flatMap(({ changes }) => changes)
        .filter((change) => !volatile.has(change.path)),
  };
}

/** A check that a step left failing in its lane must be accounted for on the merged files too. */
function failuresLeftInLanes(task: Task): Command[] {
  const lanes = new Set(lanesOf(task).map(({ directory }) => directory));
  const runs = task.commands.filter((run) => lanes.has(run.directory) && isEvidence(run));
  const latest = uniqBy(runs.toReversed(), (run) => JSON.stringify([run.step, checkNameOf(run)]));
  return latest.filter(
    (run) =>
      verdictOf(run) === 'failed' &&
      !task.edits.some(({ step, startedAt }) => step === run.step && startedAt > run.startedAt),
  );
}

export function sameCheck(a: CheckName, b: CheckName): boolean {
  return a.command === b.command && a.folder === b.folder;
}

export function hasCheck(names: CheckName[], name: CheckName): boolean {
  return names.some((each) => sameCheck(each, name));
}

export function latestRunOf({ commands }: Task, { latest }: Check): Command | undefined {
  return latest && commands[latest.run];
}

/** The first of each. */
export function uniqueChecks<Name extends CheckName>(names: Name[]): Name[] {
  return uniqBy(names, ({ command, folder }) => `${folder}\0${command}`);
}

export function isOutside({ folder }: CheckName): boolean {
  return /^\.\.(\/|$)/.test(folder) || path.isAbsolute(folder);
}

export function runIsOf(run: Command, name: CheckName): boolean {
  return hasCheck(factsOf(run).names, name);
}

/** Whether a run is the engine's, or plainly a test, lint, type or build run whose exit status counts. */
export function isPlainCheck(run: Command): boolean {
  return isEvidence(run) && (!run.conversation || factsOf(run).kind === 'check');
}

/** Whether the task set out to write in this folder, says that it has, and has changed no file. */
export function wroteNothing({ task, directory, touched }: Evidence): boolean {
  const places = [directory, ...lanesOf(task).map((lane) => lane.directory)];
  const workers = task.conversations.filter((each) => places.includes(each.directory));
  return (
    touched.length + task.rounds.length === 0 &&
    directory === task.directory &&
    task.steps.some(
      ({ writes, status, conversation }) =>
        writes && status === 'completed' && workers.some(({ ref }) => ref === conversation),
    )
  );
}

export function checkNameOf(run: Command): CheckName {
  return factsOf(run).names[0];
}

/** The name of a command that is run in the working folder itself. */
export function nameIn(directory: string, text: string, shell?: Dialect): CheckName {
  const { command, cd = '.' } = plainForm(text, shell);
  return { command, folder: relativeFolder(directory, cd) };
}

/** A command that a model names is in the language of the shell that it works with. */
export function dialectIn(commands: Command[]): Dialect | undefined {
  return commands.findLast(({ conversation, snapshots }) => conversation && snapshots)?.shell;
}

interface Facts {
  /** What ran, and what the model asked for if that may differ. */
  names: [CheckName, ...CheckName[]];
  kind: CommandKind;
  masked: boolean;
}

const facts = new WeakMap<Command, Facts>();

function factsOf(run: Command): Facts {
  const known = facts.get(run);
  if (known) return known;
  const { command, cd = '.' } = plainForm(run.command, run.shell);
  const folder = relativeFolder(run.directory, path.resolve(run.folder, cd));
  const posix = posixOf({ command, shell: run.shell });
  const kind = kindOf(posix);
  const asked =
    run.conversation && kind === 'other' ? withoutWrapper(command, !!run.results) : undefined;
  const wrapsCheck = asked !== undefined && kindOf(asked) === 'check';
  const found: Facts = {
    names: [{ command, folder }, ...(asked ? [{ command: asked, folder }] : [])],
    kind: kind === 'other' && (run.results || wrapsCheck) ? 'check' : kind,
    // The engine runs the user's checks with pipefail, and what they write is their own affair.
    masked: run.conversation !== undefined && maskIn(posix) !== undefined,
  };
  facts.set(run, found);
  return found;
}

/** A run of the engine's that was cut is simply made again. */
function isEvidence(run: Command): boolean {
  const { exit, conversation } = run;
  return (
    !run.isOutdated &&
    exit !== 'denied' &&
    exit !== 'not-started' &&
    (exit !== 'interrupted' || conversation !== undefined) &&
    !factsOf(run).masked
  );
}

function resolveCheck(text: string, commands: Command[], directory: string): CheckName {
  const shell = dialectIn(commands);
  const { command, cd } = plainForm(text, shell);
  const lastRun = commands
    .filter(({ exit }) => exit !== 'not-started')
    .flatMap((run) => factsOf(run).names)
    .findLast((name) => name.command === command && !isOutside(name));
  if (cd === undefined) return lastRun ?? { command, folder: '' };
  const verbatim = commands.findLast((run) => run.command.trim() === text.trim());
  return verbatim ? checkNameOf(verbatim) : nameIn(directory, text, shell);
}

function relativeFolder(directory: string, folder: string): string {
  return path.relative(directory, path.resolve(directory, folder)).replaceAll(path.sep, '/');
}

/** Where steps have worktrees that the user may apply, the results to check are in those. */
function configuredIn(
  task: Task,
  here: string,
): Pick<Evidence, 'required' | 'project' | 'expected'> {
  const { setup, directory, testCommand } = task;
  const ofSteps = candidates(task);
  const places = ofSteps.length ? ofSteps.map((each) => each.directory) : [directory];
  if (laneAt(task, here)) places.push(here);
  const namesOf = (texts: string[] = []): CheckName[] =>
    places.includes(here) ? texts.map((text) => nameIn(here, text)) : [];
  const required = namesOf(setup.requiredChecks);
  const unlessRequired = (names: CheckName[]): CheckName[] =>
    names.filter((name) => !hasCheck(required, name));
  return {
    required,
    project: unlessRequired(namesOf(setup.checks)),
    expected: unlessRequired(namesOf(!setup.checks && testCommand ? [testCommand] : [])),
  };
}

interface Byproducts {
  /** Files that a check created and nothing but checks has written. */
  leftBehind: Set<string>;
  /** By file, for those and for older files that checks keep rewriting: the commands that write it. */
  makers: Map<string, Set<string>>;
  rewrittenByChecks: Set<string>;
}

function byproducts(
  commands: Command[],
  edits: Edit[],
  isCheck: (run: Command) => boolean,
): Byproducts {
  const found: Byproducts = {
    leftBehind: new Set(),
    makers: new Map(),
    rewrittenByChecks: new Set(),
  };
  const edited = new Set(edits.flatMap(({ changes }) => pathsOf(changes)));
  const work = [...edits, ...commands.filter((run) => !isCheck(run))].filter(
    ({ changes }) => changes.length > 0,
  );
  /** By file: the check that wrote it last, or nothing if something else did. */
  const lastWriter = new Map<string, Command | undefined>();

  for (const run of commands) {
    for (const { path: file, from } of run.changes.filter((change) => !edited.has(change.path))) {
      const earlier = lastWriter.get(file);
      const created = from === null && !lastWriter.has(file);
      const byCheck = isCheck(run) && !isTestSource(file) && !writesByName(run.command, file);
      lastWriter.set(file, byCheck ? run : undefined);
      if (!byCheck) {
        for (const kept of [found.leftBehind, found.makers, found.rewrittenByChecks])
          kept.delete(file);
      } else if (created || earlier) {
        const names = factsOf(run).names.map(({ command }) => command);
        found.makers.set(file, new Set([...(found.makers.get(file) ?? []), ...names]));
        if (created) found.leftBehind.add(file);
        const unprompted =
          earlier &&
          !run.meanwhile &&
          earlier.command === run.command &&
          !work.some(({ startedAt }) => startedAt > earlier.startedAt && startedAt < run.startedAt);
        if (unprompted) found.rewrittenByChecks.add(file);
      }
    }
  }
  return found;
}

/** Each change to the files that a task has changed in its working folder, oldest first. */
export function changeHistoryOf(task: Task): Change[] {
  const changed = new Set(pathsOf(evidenceOf(task).changes));
  return sortBy([...task.commands, ...task.edits], 'startedAt')
    .filter(({ directory }) => directory === task.directory)
    .flatMap(({ changes }) =>
      changes.filter(({ path, untouched }) => changed.has(path) && !untouched),
    );
}
