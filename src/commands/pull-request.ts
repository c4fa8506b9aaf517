import { followingMeans, hostMoves } from '../engine/api/text';
import type { HostMove } from '../engine/api/views';
import { confirm, inform } from '../providers/messages';
import { hostMoveCommands } from '../webviews/branch-card';
import { type Commands, onTask, type Services, withProgress } from './registry';

export function pullRequestCommands({ workspace, pages }: Services): Commands {
  const openPage = async (task: string): Promise<void> => {
    await workspace.taskAllowing(task, 'pull-request');
    pages.pull.open({ task });
  };
  const sync = (move?: HostMove): Commands[string] =>
    onTask(workspace, 'sync', async (task) => {
      const outcome = await withProgress(() => workspace.act({ kind: 'sync', task, move }));
      const { pullRequest } = await workspace.task(task);
      if (outcome === 'nothing' && move)
        inform(
          `The pull request needs no work of that kind. Its status: ${pullRequest?.status ?? ''}.`,
        );
    });

  return {
    createPullRequest: onTask(workspace, 'pull-request', openPage),
    pushBranch: onTask(workspace, 'push', openPage),
    refreshPullRequest: sync(),
    ...Object.fromEntries(hostMoves.map((move) => [hostMoveCommands[move], sync(move)])),

    followPullRequest: onTask(workspace, 'follow', async (task) => {
      const { title } = await workspace.task(task);
      if (!(await confirm(`Follow the pull request of “${title}”?`, followingMeans, 'Follow')))
        return;
      await workspace.act({ kind: 'follow', task, follows: true });
      await withProgress(() => workspace.act({ kind: 'sync', task }));
    }),

    stopFollowing: onTask(workspace, 'unfollow', (task) =>
      workspace.act({ kind: 'follow', task, follows: false }),
    ),
  };
}
