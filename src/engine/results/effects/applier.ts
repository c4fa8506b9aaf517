import { isProseOrImage } from '../../evidence/changes';
import { changesDependencies } from '../../evidence/dependencies';
import type { DeletedWork } from '../../model/evidence';
import { namesDependencies } from '../../model/file-kinds';
import type { Ports } from '../../model/ports';
import { isOver } from '../../model/queries';
import type { Task } from '../../model/task';
import { type Change, type Merge, pathsOf } from '../../model/trees';
import type { TaskStore } from '../../tasks/loop/store';
import { unagreedDeletionsBy } from '../../tasks/loop/user-work';
import { obstacleTo, requireAllowed } from '../../tasks/rules/allowed';
import { refuseConflicts, refuseNothingWaiting } from '../rules/applying';
import type { ApplyFacts } from '../state/operation';
import { needsUser } from '../state/result';
import {
  type Merging,
  startingWorkOf,
  type Waiting,
  type Working,
  type WorktreeIn,
} from '../state/worktree';
import { applicable, restingWorktree } from '../state/worktrees';
import type { ApplyPreview } from '../views/types';
import { changesIn, ignoredWork, mergeIntoFolder, workIn } from './changes';
import { requireNoWriter, requireSettledFolder } from './folder-guards';
import type { FolderWriter } from './folder-writer';

/** What applying a worktree's work would do to the user's folder as it is now. */
export interface ApplyPlan extends Merge {
  worktree: WorktreeIn<Waiting | Merging | Working>;
  /** The snapshot of the work. */
  result: string;
  folderMoved: boolean;
  /** The user's changes since the worktree was made, if they could change what the checks say of the work. */
  unchecked: string[];
  worktreeMoved: boolean;
}

/** No message names more. */
const mostUnchecked = 30;

/** Brings a worktree's work into the user's folder. Calls that write must not overlap. */
export class Applier {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly writer: FolderWriter,
  ) {}

  async plan(taskId: string, id: string): Promise<ApplyPlan> {
    const { trees, worktrees } = this.ports;
    const task = this.tasks.get(taskId);
    requireAllowed(task, 'apply');
    const worktree =
      [restingWorktree(task), ...applicable(task)].find((each) => each?.id === id) ??
      refuseNothingWaiting();
    const { state } = worktree;
    const { base } = state;
    const checked = state.kind === 'working' ? undefined : state.result;
    const [work, folder] = await Promise.all([
      workIn(this.ports, worktree),
      worktrees.snapshotOriginal(),
      requireSettledFolder(this.ports, this.tasks),
    ]);
    const result = work?.result ?? checked ?? refuseNothingWaiting();
    const { changes, conflicts } = await mergeIntoFolder(this.ports, base, result, folder);
    // A follow-up's checks have seen the earlier task's work, which the folder may have been given since.
    const folderMoved = folder !== base.copied && startingWorkOf(base)?.result !== folder;
    const bearsOnChecks = (change: Change): boolean => !isProseOrImage(change.path);
    const since =
      folderMoved && changes.some(bearsOnChecks) ? await trees.diff(base.copied, folder) : [];
    return {
      worktree,
      result,
      changes,
      conflicts,
      folderMoved,
      unchecked: pathsOf(since.filter(bearsOnChecks)).slice(0, mostUnchecked),
      worktreeMoved: checked !== undefined && result !== checked,
    };
  }

  async preview(taskId: string, id: string): Promise<ApplyPreview> {
    const plan = await this.plan(taskId, id);
    const { worktree, changes, conflicts, unchecked, worktreeMoved } = plan;
    const task = this.tasks.get(taskId);
    return {
      paths: pathsOf(changes),
      conflicts,
      canUpdate: !obstacleTo(task, 'update') && !needsUser(conflicts),
      folderMoved: unchecked.length > 0,
      worktreeMoved,
      goesOn: !isOver(task),
      ignored: isOver(task) ? await ignoredWork(this.ports, id, worktree.state.base) : [],
      deletes: pathsOf(await this.deletionsBy(task, plan)),
      manifests: await changedManifests(this.ports, changes),
    };
  }

  /** The user's uncommitted lines that the plan deletes, and that they have not agreed to. */
  deletionsBy(task: Task, { changes }: ApplyPlan): Promise<DeletedWork[]> {
    return unagreedDeletionsBy(this.ports, task, changes);
  }

  async apply(taskId: string, id: string): Promise<void> {
    await this.carryOut(taskId, await this.plan(taskId, id));
  }

  async carryOut(
    taskId: string,
    plan: ApplyPlan,
    { unattended }: Pick<ApplyFacts, 'unattended'> = {},
  ): Promise<void> {
    const { worktree, result, changes, conflicts, unchecked } = plan;
    const { id, state } = worktree;
    requireNoWriter(this.ports, this.tasks);
    refuseConflicts(
      'conflicts',
      conflicts,
      (files) =>
        `Nothing was applied. Your folder and the task conflict in ${files}. ${state.kind === 'working' ? 'Let the task finish, or stop it and resolve that by hand.' : 'Let the task resolve that, or resolve it by hand.'}`,
    );
    const manifests = await changedManifests(this.ports, changes);
    const facts: ApplyFacts = {
      unattended,
      unchecked: unchecked.length > 0 ? unchecked : undefined,
      manifests: manifests.length > 0 ? manifests : undefined,
      ...(state.kind === 'working' && {
        work: await changesIn(this.ports.trees, { ...state.base, result }),
        deletes: (await this.deletionsBy(this.tasks.get(taskId), plan)).map(({ path, to }) => ({
          path,
          to,
        })),
      }),
    };
    await this.writer.write(taskId, { kind: 'apply', worktree: id, result, ...facts }, changes);
  }

  /** Applies what fits, and leaves the conflicts in the folder for the user to settle. */
  async applyWithConflicts(taskId: string, id: string): Promise<void> {
    const plan = await this.plan(taskId, id);
    const { worktree, result, changes, conflicts } = plan;
    if (conflicts.length === 0 || worktree.state.kind === 'working')
      return this.carryOut(taskId, plan);
    requireNoWriter(this.ports, this.tasks);
    refuseConflicts(
      'in-the-way',
      conflicts.filter(({ kind }) => kind === 'in-the-way'),
      (files) =>
        `Nothing was applied. Files that git ignores are in the way of ${files}. Move them first.`,
    );
    await this.writer.write(
      taskId,
      { kind: 'merge-by-hand', worktree: worktree.id, result, conflicts },
      changes,
    );
  }
}

/** The manifests and lock files in which dependencies change. */
export async function changedManifests({ trees }: Ports, changes: Change[]): Promise<string[]> {
  const suspects = changes.filter(({ path }) => namesDependencies(path));
  const contents = await trees.read(suspects.flatMap(({ from, to }) => [from, to]));
  return pathsOf(
    suspects.filter(({ path, from, to }) =>
      changesDependencies(path, contents.get(from)?.toString(), contents.get(to)?.toString()),
    ),
  );
}
