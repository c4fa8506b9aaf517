// What git's side of a store needs once the store has moved.

import path from 'node:path';
import { askGit } from '../adapters/git/git';
import { ObjectStore } from '../adapters/git/objects';
import { copyGroups, Place } from '../adapters/git/worktrees/place';
import type { GitRepairs } from '../adapters/store/move';
import { namesIn, realPath } from '../adapters/system';

export const gitRepairs: GitRepairs = {
  openSnapshots: (folder) => new ObjectStore(folder).ready(),
  relinkWorktree: (folder) => askGit(['worktree', 'repair'], folder),
};

/** Rewrites the ignored files that hold their worktree's old path, such as a virtual environment's scripts. */
export function repointWorktrees(root: string): void {
  const folder = path.join(realPath(root), 'worktrees');
  for (const id of namesIn(folder)) {
    const place = new Place(path.join(folder, id), '');
    for (const copies of place.facts ? copyGroups.map((group) => place.copies(group)) : []) {
      copies.followMove();
      copies.save();
    }
  }
}
