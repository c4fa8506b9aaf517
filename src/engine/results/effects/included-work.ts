import { messageOf } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Task } from '../../model/task';
import type { TaskStore } from '../../tasks/loop/store';
import { appliedWithFollowUp } from '../rules/applying';
import { isRemoved, type Worktree } from '../state/worktree';
import { findWorktree } from '../state/worktrees';
import type { WorktreeMaker } from './worktree-maker';

/** A follow-up's result holds the earlier task's work, which enters and leaves the folder with it. */
export class IncludedWork {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly maker: WorktreeMaker,
    private readonly closed: AbortSignal,
  ) {}

  markApplied({ state }: Worktree): void {
    const includes = state.kind === 'applied' && state.base?.includes;
    if (includes && this.tasks.summary(includes.task))
      this.tasks.commit(includes.task, (tx) => appliedWithFollowUp(tx, includes));
  }

  /** After an Undo, the earlier task waits for review again, unless it was applied by itself. */
  async offerAgain(undone: Worktree): Promise<void> {
    const includes = undone.state.kind === 'applied' && undone.state.base?.includes;
    const earlier = includes && this.tasks.find(includes.task);
    const worktree = earlier && findWorktree(earlier, includes.worktree);
    if (!worktree || worktree.state.kind !== 'applied') return;
    const { base, changes, result } = worktree.state;
    if (!base || changes.length > 0 || result !== includes.result) return;
    const isGone = (task: Task): boolean => isRemoved(findWorktree(task, worktree.id) ?? worktree);
    await this.tasks.until(earlier.id, isGone, this.closed);
    try {
      this.closed.throwIfAborted();
      const files = (await this.ports.trees.diff(base.prepared, result)).length;
      const restored = await this.maker.restore(earlier.id, worktree, { base, result, files });
      this.tasks.commit(earlier.id, (tx) => {
        tx.emit({ type: 'worktree-changed', worktree: restored });
        tx.emit({ type: 'review-changed', review: 'due' });
      });
    } catch (error) {
      this.ports.report(
        `The work of "${earlier.title}" was removed from your folder too, and its worktree could not be made again. Redo the follow-up to bring it back. ${messageOf(error)}`,
      );
    }
    await this.offerAgain(worktree);
  }
}
