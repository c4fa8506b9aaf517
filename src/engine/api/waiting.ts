// Which rows wait for the user, so that every list of several folders agrees.

import type { TaskRow } from './views';

export function waitsToBeApplied({ can, unapplied, isOnBranch }: TaskRow): boolean {
  return unapplied && !isOnBranch && can.includes('mark-reviewed');
}

/** A result that is already in the user's folder or on a branch does not count, even if it is not marked as reviewed. */
export function isWaiting(row: TaskRow): boolean {
  return row.needsYou || waitsToBeApplied(row);
}

/** Those that need the user, then the results that wait, and then the others. Each group has the latest first. */
export function waitingFirst(a: TaskRow, b: TaskRow): number {
  const rankOf = (row: TaskRow): number => (row.needsYou ? 0 : waitsToBeApplied(row) ? 1 : 2);
  return rankOf(a) - rankOf(b) || b.createdAt - a.createdAt;
}
