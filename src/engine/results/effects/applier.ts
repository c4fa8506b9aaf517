import type { Ports } from '../../model/ports';
import { type Merge, pathsOf } from '../../model/trees';
import type { TaskStore } from '../../tasks/loop/store';
import { obstacleTo, requireAllowed } from '../../tasks/rules/allowed';
import { refuseConflicts, refuseNothingWaiting } from '../rules/applying';
import { needsUser } from '../state/result';
import { type Merging, startingWorkOf, type Waiting, type WorktreeIn } from '../state/worktree';
import { applicable } from '../state/worktrees';
import type { ApplyPreview } from '../views/types';
import { ignoredWork, mergeWork, workIn } from './changes';
import { requireNoWriter, requireSettledFolder } from './folder-guards';
import type { FolderWriter } from './folder-writer';

/** What applying a worktree's work would do to the user's folder as it is now. */
export interface ApplyPlan extends Merge {
  worktree: WorktreeIn<Waiting | Merging>;
  /** The snapshot of the work. */
  result: string;
  folderMoved: boolean;
  worktreeMoved: boolean;
}

/** Brings a worktree's work into the user's folder. Calls that write must not overlap. */
export class Applier {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly writer: FolderWriter,
  ) {}

  async plan(taskId: string, id: string): Promise<ApplyPlan> {
    const { trees, worktrees, directory } = this.ports;
    const task = this.tasks.get(taskId);
    requireAllowed(task, 'apply');
    const worktree = applicable(task).find((each) => each.id === id) ?? refuseNothingWaiting();
    const { base, result: checked } = worktree.state;
    const [work, folder] = await Promise.all([
      workIn(this.ports, worktree),
      worktrees.snapshotOriginal(),
      requireSettledFolder(this.ports, this.tasks),
    ]);
    const result = work?.result ?? checked;
    const { changes, conflicts } = await mergeWork(trees, base, result, folder);
    const contested = new Set(pathsOf(conflicts));
    for (const path of trees.obstacles(directory, changes).filter((each) => !contested.has(each)))
      conflicts.push({ path, kind: 'in-the-way', base: null, ours: null, theirs: null });
    // A follow-up's checks have seen the earlier task's work, which the folder may have been given since.
    const hasEarlierWork = startingWorkOf(base)?.result === folder;
    return {
      worktree,
      result,
      changes,
      conflicts,
      folderMoved: folder !== base.copied && !hasEarlierWork,
      worktreeMoved: result !== checked,
    };
  }

  async preview(taskId: string, id: string): Promise<ApplyPreview> {
    const { worktree, changes, conflicts, folderMoved, worktreeMoved } = await this.plan(
      taskId,
      id,
    );
    return {
      paths: pathsOf(changes),
      conflicts,
      canUpdate: !obstacleTo(this.tasks.get(taskId), 'update') && !needsUser(conflicts),
      folderMoved,
      worktreeMoved,
      ignored: await ignoredWork(this.ports, id, worktree.state.base),
    };
  }

  async apply(taskId: string, id: string): Promise<void> {
    await this.carryOut(taskId, await this.plan(taskId, id));
  }

  async carryOut(
    taskId: string,
    { worktree, result, changes, conflicts }: ApplyPlan,
  ): Promise<void> {
    requireNoWriter(this.ports, this.tasks);
    refuseConflicts(
      'conflicts',
      conflicts,
      (files) =>
        `Nothing was applied. Your folder and the task conflict in ${files}. Let the task resolve that, or resolve it by hand.`,
    );
    await this.writer.write(taskId, { kind: 'apply', worktree: worktree.id, result }, changes);
  }

  /** Applies what fits, and leaves the conflicts in the folder for the user to settle. */
  async applyWithConflicts(taskId: string, id: string): Promise<void> {
    const plan = await this.plan(taskId, id);
    const { worktree, result, changes, conflicts } = plan;
    if (conflicts.length === 0) return this.carryOut(taskId, plan);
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
