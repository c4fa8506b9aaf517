import type { Clock } from '../clock';
import type { Snapshots } from '../evidence/snapshots';
import type { RunUserCommand } from '../evidence/user-commands';
import type { Log } from '../log';
import type { Runtime } from '../runtime/runtime';
import type { CheckpointSlot } from '../store/checkpoint';
import type { Disk } from '../store/disk';
import type { Defaults } from '../tasks/draft';
import type { Worktrees } from '../worktrees/git-worktrees';

/** Everything that the engine takes from outside. The simulation replaces all of it. */
export interface Ports {
  /** The workspace folder's real path. */
  directory: string;
  clock: Clock;
  /** Twelve letters and digits. */
  newId(): string;
  disk: Disk;
  checkpoint: CheckpointSlot;
  runtime: Runtime;
  snapshots: Snapshots;
  worktrees: Worktrees;
  runUserCommand: RunUserCommand;
  settings: Settings;
  log: Log;
  /** Tells the user of a failure that no action of theirs is waiting on. */
  report: (error: unknown) => void;
}

/** Read when needed, so that a change applies at once. */
export interface Settings {
  defaults(): Defaults;
  mostWorkers(): number;
  checkTimeoutMs(): number;
  /** The ignored files to copy into a new worktree, and the command that then sets it up. */
  worktreeSetUp(): { copy: string[]; command: string };
  trusted(): boolean;
}
