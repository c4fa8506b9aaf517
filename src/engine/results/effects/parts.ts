import type { LimitFunction } from 'p-limit';
import type { Applier } from './applier';
import type { Committer } from './committer';
import type { Follower } from './pull-requests/follower';
import type { Pusher } from './pull-requests/pusher';
import type { WorktreeKeeper } from './worktree-keeper';

/** What a user's actions and a result's own arrival both work with. */
export interface ResultParts {
  readonly keeper: WorktreeKeeper;
  readonly applier: Applier;
  readonly committer: Committer;
  readonly pusher: Pusher;
  readonly follower: Follower;
  /** `folder` is for work that changes the folder or a worktree's state, and `recheck` lasts through a whole recheck. */
  readonly turns: Record<'folder' | 'recheck', LimitFunction>;
}
