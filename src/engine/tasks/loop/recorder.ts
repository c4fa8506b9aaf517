import path from 'node:path';
import { isEqual, pick } from 'lodash-es';
import { messageOf } from '../../base/errors';
import { kindOf } from '../../evidence/commands';
import { posixOf } from '../../evidence/powershell';
import { trimmed, withRelativeNames } from '../../evidence/runs';
import { checkersBehind } from '../../evidence/scripts';
import type { CommandOutcome, FolderState } from '../../model/evidence';
import { roleOf } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import { assignedStepOf, conversationOf, principalOf, resultOf } from '../../model/queries';
import type { Action, EndedAction, PastAction } from '../../model/runtime';
import type { Task } from '../../model/task';
import type { Change } from '../../model/trees';
import { playbookOf } from '../../playbooks';
import { examine } from './alterations';
import { readerIn, withCompleteness } from './check-job';
import { asBaseline } from './proof/models-baseline';
import { Scans } from './scans';
import type { Slots } from './slots';
import { changesAroundSaves, type Save } from './saves';
import type { TaskStore } from './store';
import { type Actor, mayWriteAnywhere, namesItsFiles, type Underway } from './underway';
import { destructionBy, laterWork } from './user-work';

/** A conversation within its task. */
export interface TaskConversation {
  task: string;
  ref: string;
}

/** Records each command and edit with the snapshots around it, and so what it changed. */
export class Recorder {
  private readonly underway = new Set<Underway>();
  private readonly scans = new Scans();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly slots: Slots,
  ) {}

  /** The file is somebody else's change, even in the middle of a task's command. */
  othersWrote(file: string): void {
    for (const { others } of this.underway) others.add(file);
  }

  /** Keeps a file's version before or after a save in the editor, for the commands that are running. */
  async userSaves(file: string, moment: keyof Save): Promise<void> {
    const { trees, worktrees } = this.ports;
    this.scans.doubt(file);
    for (const entry of [...this.underway]) {
      const directory = this.directoryOf(entry);
      const isHere =
        directory === this.ports.directory
          ? worktrees.isInOriginal(file)
          : file.startsWith(directory + path.sep);
      entry.others.add(file);
      if (!isHere || namesItsFiles(entry)) continue;
      const name = path.relative(directory, file).replaceAll(path.sep, '/');
      const version = (await trees.current(directory, [name])).get(name) ?? null;
      const saves = entry.saves.get(name) ?? [];
      const last = saves.at(-1);
      if (moment === 'after' && last && last.after === undefined) last.after = version;
      else entry.saves.set(name, [...saves, { [moment]: version }]);
    }
  }

  async started(actor: Actor, action: Action): Promise<void> {
    const announced = this.entryFor(actor, action);
    if (announced && isEqual(announced.action, action)) this.forget(announced);
    const isModelsCheck =
      actor.ref && action.kind === 'command' && kindOf(posixOf(action)) === 'check';
    const entry: Underway = {
      ...actor,
      step: this.currentStepOf(actor),
      action,
      startedAt: this.ports.clock.now(),
      others: new Set(),
      saves: new Map(),
      beside: [],
      company: isModelsCheck ? this.slots.watch(`${actor.task} ${actor.ref}`) : undefined,
    };
    const directory = this.directoryOf(actor);
    for (const other of this.underway) {
      if (
        (other.ref === actor.ref && other.task === actor.task) ||
        this.directoryOf(other) !== directory
      )
        continue;
      entry.beside.push(other);
      other.beside.push(entry);
    }
    const alone = ![...this.underway].some((other) => other.task === actor.task);
    this.underway.add(entry);
    entry.before = await this.snapshotFor(entry, 'before');
    const task = this.tasks.get(actor.task);
    if (alone && directory === this.ports.directory && entry.before !== task.snapshot)
      this.tasks.emit(task.id, ...(await laterWork(this.ports, task)));
    this.remember(actor.task, directory, entry.before);
  }

  async ended(actor: Actor, action: EndedAction): Promise<void> {
    const entry = this.entryFor(actor, action);
    // An end that was held up can come after the transcript's. A reused id is left to `readBack`.
    if (!entry && this.recordedCalls(actor).includes(action.call)) return;
    await this.end(entry ?? this.unwatched(actor, action, this.ports.clock.now()), action, true);
  }

  /** Adds what the transcript has and the record lacks. None of it is evidence. */
  async readBack(place: TaskConversation, actions: PastAction[], idle: boolean): Promise<void> {
    const before = this.underwayIn([place.ref]);
    await Promise.allSettled(before.flatMap(({ ending }) => ending ?? []));
    const recorded = this.recordedCalls(place);
    for (const action of actions) {
      const index = recorded.indexOf(action.call);
      if (index >= 0) recorded.splice(index, 1);
      else
        await this.end(
          this.entryFor(place, action) ?? this.unwatched(place, action, action.startedAt),
          action,
          false,
          action.endedAt,
        );
    }
    if (idle && !conversationOf(this.tasks.get(place.task), place.ref).inTurn)
      await this.abandon(before);
  }

  underwayIn(conversations: string[]): Underway[] {
    return [...this.underway].filter(({ ref = '' }) => conversations.includes(ref));
  }

  /** Closes what will never be seen to end. */
  async abandon(entries = [...this.underway].filter(({ ref }) => ref)): Promise<void> {
    for (const entry of entries.filter((each) => this.underway.has(each))) {
      const { action } = entry;
      await this.end(
        entry,
        action.kind === 'edit' ? action : { ...action, exit: 'interrupted', output: '' },
        false,
      );
    }
  }

  isEditing({ task, ref }: TaskConversation): boolean {
    return [...this.underway].some(
      (each) => each.task === task && each.ref === ref && namesItsFiles(each),
    );
  }

  /** The conversations that are running a command for the task, and `undefined` for the engine. */
  commandRunners(task: string): (string | undefined)[] {
    return [...this.underway]
      .filter((each) => each.task === task && each.action.kind === 'command')
      .map(({ ref }) => ref);
  }

  running(task: string, directory: string): FolderState['running'] {
    return [...this.underway].flatMap(({ action, ...actor }) =>
      actor.task === task &&
      actor.ref &&
      action.kind === 'command' &&
      this.directoryOf(actor) === directory
        ? [{ conversation: actor.ref, command: action.command }]
        : [],
    );
  }

  /** Compares the folder with the last `depth` snapshots that a check may have run on. Older ones count as stale. */
  async folderState(task: Task, directory: string, depth: number): Promise<FolderState> {
    const { trees } = this.ports;
    const snapshot = await this.snapshot(task, directory);
    const unrecorded = await this.unrecordedChanges(task.id, directory, snapshot);
    const ranOn = task.commands
      .filter(
        (run) =>
          run.directory === directory && (!run.conversation || kindOf(posixOf(run)) !== 'look'),
      )
      .flatMap((run) => run.snapshots?.before ?? []);
    const verifiedOn = task.steps
      .filter((step) => roleOf(playbookOf(task), step)?.verifies)
      .flatMap((step) => resultOf(step)?.snapshot ?? []);
    const differences: FolderState['differences'] = {};
    for (const earlier of [...new Set(ranOn.reverse())].slice(0, depth).concat(verifiedOn)) {
      differences[earlier] = (await trees.diff(earlier, snapshot)).map((change) => change.path);
    }
    return { snapshot, differences, running: this.running(task.id, directory), unrecorded };
  }

  private async unrecordedChanges(task: string, directory: string, now: string): Promise<Change[]> {
    const entries = [...this.underway].filter(
      (each) =>
        each.task === task && each.ref && each.before && this.directoryOf(each) === directory,
    );
    const changes = entries.map(async (entry) => {
      const { own } = await this.changesBy(entry, now, true);
      return own.map((change) => this.withFlags(change, entry));
    });
    return (await Promise.all(changes)).flat();
  }

  private recordedCalls({ task, ref }: Actor): string[] {
    const { commands, edits } = this.tasks.get(task);
    return [...commands, ...edits]
      .filter(({ conversation }) => conversation === ref)
      .map(({ call }) => call);
  }

  private entryFor({ task, ref }: Actor, { call }: Action): Underway | undefined {
    return [...this.underway].find(
      (each) => each.task === task && each.ref === ref && each.action.call === call,
    );
  }

  private unwatched(actor: Actor, action: Action, startedAt: number): Underway {
    const step = this.lastStepOf(actor);
    const entry = {
      ...actor,
      step,
      action,
      startedAt,
      others: new Set<string>(),
      saves: new Map<string, Save[]>(),
      beside: [],
    };
    this.underway.add(entry);
    return entry;
  }

  private end(
    entry: Underway,
    action: EndedAction,
    watched: boolean,
    endedAt = this.ports.clock.now(),
  ): Promise<void> {
    entry.company?.end();
    return (entry.ending ??= this.record(entry, action, watched, endedAt).finally(() =>
      this.forget(entry),
    ));
  }

  private forget(entry: Underway): void {
    entry.company?.end();
    this.underway.delete(entry);
  }

  private async record(
    entry: Underway,
    action: EndedAction,
    watched: boolean,
    endedAt: number,
  ): Promise<void> {
    const { ref, step, before, startedAt } = entry;
    const directory = this.directoryOf(entry);
    const neverRan =
      action.kind === 'edit'
        ? action.denied
        : action.exit === 'denied' || action.exit === 'not-started';
    const after = neverRan ? undefined : await this.snapshotFor(entry, 'after');
    const { own, all, isAlone } = await this.changesBy(entry, after, watched);
    const shared = entry.beside.some(
      (other) =>
        mayWriteAnywhere(other) &&
        all.some((change) => ref !== undefined || !this.leavesToCheck(other, change)),
    );
    Object.assign(entry, { changed: own.map((change) => change.path), beside: [] });
    const { changes, alterations } = await examine(
      this.ports,
      this.tasks.get(entry.task),
      directory,
      own.map((change) => this.withFlags(change, entry)),
    );
    const destruction =
      directory === this.ports.directory
        ? await destructionBy(this.ports, this.tasks.get(entry.task), {
            action,
            saved: [...entry.saves.keys()],
            changes: ref ? changes : [],
          })
        : [];
    const task = this.tasks.get(entry.task);
    const activity = {
      call: action.call,
      conversation: ref,
      step,
      directory,
      startedAt,
      changes,
      unseen: neverRan ? undefined : entry.unseen,
    };
    if (action.kind === 'edit') {
      for (const change of changes) this.othersWrote(path.join(directory, change.path));
      this.tasks.emit(
        task.id,
        { type: 'files-edited', edit: { ...activity, ...pick(action, 'denied', 'refusedWrites') } },
        ...alterations,
        ...destruction,
      );
    } else {
      const { command, folder, shell } = action;
      const snapshots = watched && before && after ? { before, after } : undefined;
      const ran = {
        command,
        folder,
        shell,
        ...trimmed(ref ? this.asModelsRun(entry, action) : action, task.commands),
        durationMs: endedAt - startedAt,
        snapshots,
        programs:
          kindOf(posixOf(action)) === 'check'
            ? checkersBehind(posixOf(action), this.ports.readFile(folder, 'package.json'))
            : undefined,
        meanwhile: shared ? ('commands' as const) : isAlone ? undefined : ('edits' as const),
      };
      const run = await asBaseline(this.ports, task, { ...activity, ...ran });
      this.tasks.emit(
        task.id,
        { type: 'command-ran', command: run },
        ...alterations,
        ...destruction,
      );
    }
    // After an unwatched edit, the rest of the difference may belong to actions not yet read back.
    if (before || action.kind === 'command') this.remember(task.id, directory, after);
  }

  /** Adds to a model's run what the engine notes of its own. */
  private asModelsRun(entry: Underway, action: EndedAction & { kind: 'command' }): CommandOutcome {
    const outcome = withCompleteness(posixOf(action), action, readerIn(this.ports, action.folder));
    const { exit, output, results, findings, errors, isIncomplete, refusedWrites } = outcome;
    const run = { exit, output, results, findings, errors, isIncomplete, refusedWrites };
    return {
      ...withRelativeNames(run, this.directoryOf(entry)),
      wasCrowded: entry.company?.turn.wasCrowded || undefined,
    };
  }

  /** Where the start was missed, everything since the last known snapshot is put down to the task. */
  private async changesBy(
    entry: Underway,
    after: string | undefined,
    watched: boolean,
  ): Promise<{ own: Change[]; all: Change[]; isAlone: boolean }> {
    const directory = this.directoryOf(entry);
    const task = this.tasks.get(entry.task);
    const before = entry.before ?? (directory === task.directory ? task.snapshot : undefined);
    if (!before || !after) return { own: [], all: [], isAlone: true };
    const changes = await this.ports.trees.diff(before, after);
    const fullPaths = ({ action }: Underway): string[] =>
      action.kind === 'edit'
        ? (action.paths ?? []).map((file) => path.resolve(directory, file))
        : [];
    const own = fullPaths(entry);
    // An edit that failed stays under way until it is read back, so it must not hide its author's next try.
    const elsewhere = [...this.underway].filter(({ ref }) => ref !== entry.ref);
    const others = new Set([...entry.others, ...elsewhere.flatMap(fullPaths)]);
    const isOwn = (file: string): boolean =>
      own.length ? own.includes(file) && (watched || !entry.others.has(file)) : !others.has(file);
    const isChecks = (change: Change): boolean =>
      this.leavesToCheck(entry, change) &&
      entry.beside.some(
        ({ ref, changed, startedAt }) =>
          !ref && (changed?.includes(change.path) ?? startedAt <= entry.startedAt),
      );
    // The engine's own checks are given no part in a file that the user saved.
    const aroundSaves = entry.ref
      ? await changesAroundSaves(this.ports.trees, entry.saves, { directory, before, after })
      : [];
    const alone = changes.filter(
      (change) => isOwn(path.join(directory, change.path)) && !isChecks(change),
    );
    return {
      own: [...alone, ...aroundSaves],
      all: changes,
      isAlone: alone.length === changes.length,
    };
  }

  /** A model may explore while a check runs. A new file, or any change beside a mere look, is the check's. */
  private leavesToCheck({ task, ref, action }: Underway, { from }: Change): boolean {
    const state = this.tasks.find(task);
    if (!state || !ref || action.kind === 'edit' || action.command.includes('>')) return false;
    return (
      kindOf(posixOf(action)) === 'look' || (from === null && conversationOf(state, ref).readOnly)
    );
  }

  async noteFirstSnapshot(task: Task): Promise<void> {
    const snapshot = await this.snapshot(task, task.directory).catch((error: unknown) =>
      this.warn(error),
    );
    this.remember(task.id, task.directory, snapshot);
  }

  private remember(id: string, directory: string, snapshot: string | undefined): void {
    const task = this.tasks.get(id);
    if (snapshot && directory === task.directory && snapshot !== task.snapshot) {
      this.tasks.emit(id, { type: 'snapshot-taken', snapshot });
    }
  }

  /** A coordinator's turn can outlast its own step. */
  private currentStepOf({ task, ref, step }: Actor): string | undefined {
    if (ref === undefined) return step;
    const state = this.tasks.get(task);
    return assignedStepOf(state, principalOf(state, conversationOf(state, ref)))?.key;
  }

  /** For an action that is only heard of later. */
  private lastStepOf({ task, ref, step }: Actor): string | undefined {
    const state = this.tasks.get(task);
    return ref === undefined ? step : principalOf(state, conversationOf(state, ref)).step;
  }

  private directoryOf({ task, ref, directory }: Actor): string {
    const state = this.tasks.get(task);
    return ref === undefined
      ? (directory ?? state.directory)
      : conversationOf(state, ref).directory;
  }

  /** A file that one of the task's tools writes counts from then on, wherever it is. */
  private snapshot(task: Task, directory: string, since?: string): Promise<string> {
    const done = task.edits
      .filter((edit) => edit.directory === directory)
      .flatMap(({ changes }) => changes.map((change) => change.path));
    const begun = [...this.underway]
      .filter((each) => each.task === task.id && this.directoryOf(each) === directory)
      .flatMap(({ action }) => (action.kind === 'edit' ? (action.paths ?? []) : []));
    return this.ports.trees.take(
      directory,
      [...done, ...begun].map((file) => path.resolve(directory, file)),
      since,
    );
  }

  private snapshotFor(entry: Underway, moment: 'before' | 'after'): Promise<string | undefined> {
    const [task, directory] = [this.tasks.get(entry.task), this.directoryOf(entry)];
    // A command always gets a scan. Otherwise a file that a background process had written would count as its output.
    const mayReuse = namesItsFiles(entry) && entry.ref && (moment === 'before' || entry.before);
    const earlier = mayReuse ? this.scans.of(task, directory) : undefined;
    const take = (since?: string): Promise<string> => this.snapshot(task, directory, since);
    const snapshot = earlier?.then(take, () => take()) ?? take();
    if (moment === 'before' && !namesItsFiles(entry)) this.scans.doubt(directory);
    else if (!earlier && this.isQuietAround(entry)) this.scans.note(task, directory, snapshot);
    return snapshot.catch((error: unknown) => {
      entry.unseen = messageOf(error);
      return this.warn(error);
    });
  }

  /** Whether an action is in a worktree where nothing else is writing files that it does not name. */
  private isQuietAround(entry: Underway): boolean {
    const directory = this.directoryOf(entry);
    return (
      directory !== this.ports.directory &&
      [...this.underway].every(
        (other) => other === entry || namesItsFiles(other) || this.directoryOf(other) !== directory,
      )
    );
  }

  private warn(error: unknown): undefined {
    this.ports.log.warn(`Could not take a snapshot: ${messageOf(error)}`);
    return undefined;
  }

  private withFlags(change: Change, entry: Underway): Change {
    const { before, startedAt } = entry;
    const directory = this.directoryOf(entry);
    const { worktrees, trees, directory: original } = this.ports;
    const file = path.resolve(directory, change.path);
    const escaped =
      directory !== original && change.path.startsWith('../') && worktrees.isInOriginal(file);
    // A file that a tool names is in both snapshots, so its time, which can lag the clock, need not be asked.
    const isNamed = namesItsFiles(entry) && before !== undefined;
    const untouched = !isNamed && !(change.from && change.to) && trees.isOlder(file, startedAt);
    return { ...change, ...(escaped && { escaped }), ...(untouched && { untouched }) };
  }
}
