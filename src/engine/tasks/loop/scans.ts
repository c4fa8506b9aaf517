import path from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Task } from '../../model/task';

interface Scan extends Pick<Task, 'worktrees'> {
  snapshot: Promise<string>;
  messages: number;
}

/**
 * Remembers the last full scan of each worktree, until a command or the engine writes there. An edit
 * is credited only with the files that it names, so its snapshots need not look at any other.
 */
export class Scans {
  private readonly latest = new LRUCache<string, Scan>({ max: 100 });

  note({ worktrees, messages }: Task, directory: string, snapshot: Promise<string>): void {
    this.latest.set(directory, { snapshot, worktrees, messages: messages.length });
  }

  /** Call this when something else may write a file, or anywhere in a worktree. */
  doubt(place: string): void {
    for (const directory of [...this.latest.keys()])
      if ((place + path.sep).startsWith(directory + path.sep)) this.latest.delete(directory);
  }

  /**
   * The engine records each of its own writes in `worktrees`. A new message begins a turn, and the
   * user may have edited the worktree before it.
   */
  of({ worktrees, messages }: Task, directory: string): Promise<string> | undefined {
    const scan = this.latest.get(directory);
    const holds = scan?.worktrees === worktrees && scan.messages === messages.length;
    return holds ? scan.snapshot : undefined;
  }
}
