import { resolve } from 'node:path';
import { intersectionBy, uniqBy } from 'lodash-es';
import { Queues } from '../../base/queues';
import { evidenceOf } from '../../evidence/evidence';
import type { IgnoredExchange } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import { findStep, isOver } from '../../model/queries';
import type { Task } from '../../model/task';
import {
  type Change,
  type Conflict,
  hasConflictMarkers,
  isStoredChange,
  type Merge,
  pathsOf,
  setAsideName,
  unfinishedName,
  withTheirSide,
  laneLabels,
  type StoredChange,
} from '../../model/trees';
import { examine } from '../../tasks/loop/alterations';
import type { Recorder } from '../../tasks/loop/recorder';
import type { TaskStore } from '../../tasks/loop/store';
import { changeWorktree, dropConflicting, leaveLane } from '../rules/lanes';
import { isAbandoned, lanesToMerge } from '../state/lanes';
import { mergeOmissions } from '../state/omissions';
import { changesBetween } from '../state/result';
import { markOf } from '../state/rounds';
import type { Worktree, WorktreeBase } from '../state/worktree';
import { findWorktree } from '../state/worktrees';
import { writeLacking } from './changes';
import { noteOmissions } from './omissions';

/** A lane's work since its base, set against the task's own worktree. */
interface Offer extends Merge {
  base: WorktreeBase;
  /** The snapshot of the lane. */
  work: string;
  /** The lane's changes, before any merge. */
  own: Change[];
  /** The snapshot of the task's worktree, if the merge needed one. */
  onto?: string;
}

/**
 * Moves work between lanes and their task's own worktree, with no model. The files to write are put
 * in the journal first, as a worktree's `incoming`, so a move that is cut short is finished later.
 */
export class LaneMerger {
  private readonly queues = new Queues();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  /** Merges the work of a step that is about to complete. Returns the conflicts, which are then in the lane for the step to settle. */
  mergeCompleted(taskId: string, id: string): Promise<Conflict[]> {
    return this.inTurn(taskId, async () => {
      const open = this.unsettledIn(this.worktree(taskId, id));
      if (open.length > 0) return open;
      const offer = await this.offerOf(taskId, id);
      if (offer?.conflicts.length) await this.handBack(taskId, id, offer);
      else await this.take(taskId, id, offer);
      return offer?.conflicts ?? [];
    });
  }

  /** Does all that `hasLaneWork` asks for. */
  settle(taskId: string): Promise<void> {
    return this.inTurn(taskId, async () => {
      for (const { id } of lanesToMerge(this.tasks.get(taskId)))
        await this.mergeUnfinished(taskId, id);
      for (const { id, tenant } of this.tasks.get(taskId).worktrees)
        if (tenant?.isBehind) await this.catchUp(taskId, id);
    });
  }

  /** The edits of a step that failed or was cut stay, as they do in one worktree, unless they conflict. */
  private async mergeUnfinished(taskId: string, id: string): Promise<void> {
    const open = this.unsettledIn(this.worktree(taskId, id));
    const offer = await this.offerOf(taskId, id);
    const conflicts = [...open, ...(offer?.conflicts ?? [])];
    const contested = conflicts.flatMap(({ path: file }) => [file, setAsideName(file)]);
    const task = this.tasks.get(taskId);
    const isTaken = conflicts.length === 0 || isAbandoned(task, this.worktree(taskId, id));
    // A coordinator that gives a step up wants none of it. A user who stops a task may want all.
    const unfinished = isOver(task)
      ? ownVersions(await this.asLastEdited(conflicts, offer), (file) => unfinishedName(file, id))
      : [];
    const changes = offer?.changes.filter((change) => !contested.includes(change.path)) ?? [];
    if (isTaken)
      await this.take(taskId, id, offer && { ...offer, changes: [...changes, ...unfinished] });
    this.tasks.commit(taskId, (tx) => {
      const { tenant, directory } = this.worktree(taskId, id);
      if (!tenant || findStep(tx.task, tenant.step)?.status === 'running') return;
      if (!isTaken) return changeWorktree(tx, id, { tenant: { ...tenant, isParked: true } });
      if (conflicts.length > 0)
        dropConflicting(tx, tenant.step, {
          dropped: pathsOf(conflicts),
          unfinished: pathsOf(unfinished),
        });
      leaveLane(tx, directory);
    });
  }

  /** A step may have gone on with a file since it was handed the conflict. */
  private async asLastEdited(conflicts: Conflict[], offer: Offer | undefined): Promise<Conflict[]> {
    const { trees } = this.ports;
    const edits = intersectionBy(offer?.own ?? [], conflicts, 'path');
    const contents = await trees.read(edits.map(({ to }) => to));
    return conflicts.map((conflict) => {
      const { to = null } = edits.find(({ path }) => path === conflict.path) ?? {};
      const text = contents.get(to)?.toString('latin1');
      if (conflict.kind !== 'lines' || text === undefined) return conflict;
      const own = Buffer.from(withTheirSide(text, laneLabels), 'latin1');
      return { ...conflict, theirs: trees.store(own, to) };
    });
  }

  /** Returns nothing if the lane holds no new work. */
  private async offerOf(taskId: string, id: string): Promise<Offer | undefined> {
    const { trees, worktrees } = this.ports;
    const lane = this.worktree(taskId, id);
    const { base } = lane.state;
    if (!base || lane.tenant?.isBehind) return undefined;
    await noteOmissions(this.ports, this.tasks, taskId, lane);
    const work = await worktrees.snapshot(id, base.prepared);
    if (!work || work === base.prepared) return undefined;
    const task = this.tasks.get(taskId);
    const { leftBehind } = evidenceOf(task, lane.directory);
    const changes = (await trees.diff(base.prepared, work)).filter(
      (change) => !leftBehind.includes(change.path),
    );
    const ours = await trees.current(task.directory, pathsOf(changes));
    if (changes.every((change) => ours.get(change.path) === change.from))
      return { base, work, own: changes, changes: changes.filter(isStoredChange), conflicts: [] };
    const onto = await this.snapshotOfTask(taskId);
    const around = { base: base.prepared, ours: onto };
    const merge = await trees.merge(changes, ours, { around, userRules: true, labels: laneLabels });
    return { base, work, own: changes, onto, ...merge };
  }

  /** Without an offer, the step may still have changed ignored files. */
  private async take(taskId: string, id: string, offer: Offer | undefined): Promise<void> {
    const task = this.tasks.get(taskId);
    const { directory } = task;
    await passOnIgnored(this.ports, task, { lane: id, giver: 'lane' });
    if (!offer) return;
    const { base, work, changes } = offer;
    const examined = await examine(this.ports, task, directory, changes);
    this.tasks.commit(taskId, (tx) => {
      const [lane, own] = [this.worktree(taskId, id), this.worktree(taskId, taskId)];
      const edit = { call: tx.newId(), directory, startedAt: tx.now, carried: true } as const;
      tx.emit({ type: 'files-edited', edit: { ...edit, changes: examined.changes } });
      for (const event of examined.alterations) tx.emit(event);
      changeWorktree(tx, taskId, {
        incoming: changes,
        omissions: mergeOmissions(own.omissions, lane.omissions),
      });
      changeWorktree(tx, id, { state: rebased(lane, { ...base, copied: work, prepared: work }) });
    });
    await this.writeIncoming(taskId);
  }

  /** The lane gets the task's files with its own work merged in, so that it has both versions of each conflict. */
  private async handBack(taskId: string, id: string, offer: Offer): Promise<void> {
    const { base, work, onto = work, changes, conflicts } = offer;
    const unmarkable = conflicts.filter(({ kind, ours }) => kind === 'whole' && ours);
    const setAside = ownVersions(unmarkable, setAsideName);
    const own = await this.ports.trees.diff(onto, work);
    const incoming = changesBetween(own, [...changes, ...setAside]).filter(isStoredChange);
    await this.giveLane(taskId, id, {
      base: { ...base, copied: onto, prepared: onto },
      incoming,
      conflicts,
    });
  }

  private async catchUp(taskId: string, id: string): Promise<void> {
    const { trees, worktrees } = this.ports;
    const { base } = this.worktree(taskId, id).state;
    const [onto, now] = await Promise.all([
      this.snapshotOfTask(taskId),
      worktrees.snapshot(id, base?.prepared),
    ]);
    if (!base || !now)
      return this.tasks.commit(taskId, (tx) => {
        const step = this.worktree(taskId, id).tenant?.step;
        changeWorktree(tx, id, { state: { kind: 'planned' }, tenant: step ? { step } : undefined });
      });
    const task = this.tasks.get(taskId);
    await passOnIgnored(this.ports, task, { lane: id, giver: 'task' });
    await this.giveLane(taskId, id, {
      base: { ...base, copied: onto, prepared: onto, after: markOf(task) },
      incoming: (await trees.diff(now, onto)).filter(isStoredChange),
    });
  }

  private async giveLane(
    taskId: string,
    id: string,
    given: { base: WorktreeBase; incoming: StoredChange[]; conflicts?: Conflict[] },
  ): Promise<void> {
    const { base, incoming, conflicts } = given;
    this.tasks.commit(taskId, (tx) => {
      const lane = this.worktree(taskId, id);
      const tenant = lane.tenant && { step: lane.tenant.step, conflicts };
      changeWorktree(tx, id, { state: rebased(lane, base), incoming, tenant });
    });
    await this.writeIncoming(taskId);
  }

  private async writeIncoming(taskId: string): Promise<void> {
    for (const { id, directory, incoming, omissions } of this.tasks.get(taskId).worktrees) {
      if (!incoming) continue;
      // A step that is reading here at the same time must not be given the credit.
      for (const change of incoming) this.recorder.othersWrote(resolve(directory, change.path));
      await writeLacking(this.ports.trees, directory, incoming);
      await this.ports.worktrees.include(id, omissions?.included);
      this.tasks.commit(taskId, (tx) => changeWorktree(tx, id, { incoming: undefined }));
    }
  }

  private unsettledIn({ directory, tenant }: Worktree): Conflict[] {
    const read = (file: string): string | undefined => this.ports.readFile(directory, file);
    return (tenant?.conflicts ?? []).filter(({ path: file, kind }) =>
      kind === 'lines'
        ? hasConflictMarkers(read(file) ?? '', laneLabels)
        : read(setAsideName(file)) !== undefined,
    );
  }

  private async snapshotOfTask(id: string): Promise<string> {
    const snapshot = await this.ports.worktrees.snapshot(
      id,
      this.worktree(id, id).state.base?.prepared,
    );
    if (!snapshot) throw new Error("The task's worktree is gone.");
    return snapshot;
  }

  /** A task's own worktree has the task's id. */
  private worktree(taskId: string, id: string): Worktree {
    const worktree = findWorktree(this.tasks.get(taskId), id);
    if (!worktree) throw new Error(`Task ${taskId} has no worktree ${id}.`);
    return worktree;
  }

  private inTurn<T>(taskId: string, work: () => Promise<T>): Promise<T> {
    return this.queues.inTurn(taskId, () => this.writeIncoming(taskId).then(work));
  }
}

/** What a command installs or generates is in no snapshot. Where none has run, the search for it is spared. */
export async function passOnIgnored(
  { worktrees }: Ports,
  task: Task,
  { lane, giver }: Pick<IgnoredExchange, 'lane' | 'giver'>,
): Promise<void> {
  const { directory, state } = findWorktree(task, lane) ?? {};
  const hasRun = task.commands.some(
    (each) =>
      each.conversation &&
      (giver === 'task' || (each.directory === directory && state?.kind === 'working')),
  );
  const except = task.worktrees.flatMap(({ omissions }) => omissions?.included ?? []);
  if (hasRun) await worktrees.passOnIgnored({ lane, task: task.id, giver, except });
}

/** The changes that write a step's own side of each conflict under another name. */
function ownVersions(conflicts: Conflict[], nameFor: (file: string) => string): StoredChange[] {
  return uniqBy(conflicts.toReversed(), 'path')
    .map(({ path: file, theirs }): Change => ({ path: nameFor(file), from: null, to: theirs }))
    .filter(isStoredChange)
    .filter(({ to }) => to !== null);
}

function rebased({ state }: Worktree, base: WorktreeBase): Worktree['state'] {
  return state.kind === 'working'
    ? { ...state, base: { ...base, leftOut: state.base.leftOut } }
    : state;
}
