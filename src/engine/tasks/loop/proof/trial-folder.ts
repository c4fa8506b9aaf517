import { isEqual } from 'lodash-es';
import type { Ports } from '../../../model/ports';
import { isStoredChange, pathsOf } from '../../../model/trees';
import type { Versions } from './trial-plan';

export interface TrialRequest {
  /** The same id is used again, so that its next use removes what a killed runner left. */
  id: string;
  task: string;
  /** The task's working folder, whose commit the worktree stands on. */
  of: string;
  /** A snapshot of the files. */
  files: string;
  /** Whether the worktree also gets what the task has done to ignored files, as by an install. */
  inherits: boolean;
  signal: AbortSignal;
}

export interface TrialWorktrees {
  /** Returns the working folder of a worktree that is set up to run checks in. */
  makeForTrial(request: TrialRequest): Promise<string>;
}

/** The endings that tell the worktrees apart that are made for one working folder. */
export const trialIds = { own: '-t', starting: '-b', forModels: '-s' };

/** A worktree in which the engine swaps a task's files between runs. */
export class TrialFolder {
  private laid?: Versions;

  private constructor(
    private readonly ports: Ports,
    readonly directory: string,
  ) {}

  static async make(
    ports: Ports,
    worktrees: TrialWorktrees,
    request: TrialRequest,
    first: Versions,
  ): Promise<TrialFolder> {
    const files = await ports.trees.withChanges(request.files, first);
    const folder = new TrialFolder(ports, await worktrees.makeForTrial({ ...request, files }));
    await folder.lay(first);
    return folder;
  }

  /**
   * The first time, each file is written even if it is right already. A build's cache was copied from
   * other files, and goes by their times.
   */
  async lay(versions: Versions): Promise<void> {
    const { trees } = this.ports;
    if (isEqual(versions, this.laid)) return;
    const now = await trees.current(this.directory, pathsOf(versions));
    const changes = versions
      .map(({ path, to }) => ({ path, from: now.get(path) ?? null, to }))
      .filter(({ from, to }) => from !== to || (!this.laid && to !== null));
    await trees.write(this.directory, changes.filter(isStoredChange));
    this.laid = versions;
  }
}
