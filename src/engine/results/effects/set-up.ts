import { uniq } from 'lodash-es';
import pLimit from 'p-limit';
import { exitText } from '../../evidence/runs';
import { namesDependencies } from '../../model/file-kinds';
import type { Start } from '../../model/git-ports';
import type { Ports } from '../../model/ports';
import type { Setup } from '../../model/task';
import { isStoredChange } from '../../model/trees';
import { fenceFor } from '../../tasks/loop/confinement';
import { requireTrust, worktreeSetUpOf } from '../../tasks/loop/repository';
import type { Slots } from '../../tasks/loop/slots';
import { runFenced } from '../../tasks/loop/user-command';
import type { LeftOut } from '../state/worktree';

/** The id is fixed, so that its next use removes what a killed runner left. */
export const apartId = 'check';

/** A worktree that has just been given the snapshot `files`. */
export interface Filled {
  id: string;
  files: string;
  setup: Setup;
  signal: AbortSignal;
  task?: string;
}

export class SetUpFailed extends Error {
  /** `writes` are the paths that the user could allow, where the sandbox has refused the command. */
  constructor(
    message: string,
    readonly writes: string[],
  ) {
    super(message);
  }
}

/** Makes a worktree fit to run checks in, with copies of the user's ignored files and their set-up command. */
export class SetUp {
  private readonly apartInTurn = pLimit(1);

  constructor(
    private readonly ports: Ports,
    private readonly slots: Slots,
  ) {}

  /** Returns the ignored files that were left out. */
  async complete(filled: Filled): Promise<LeftOut[]> {
    return (await this.reuse(filled)) ? this.copy(filled) : this.copyAndRun(filled);
  }

  /**
   * Returns whether the command need not run, because there is none or its last run in this worktree
   * still holds. The files that git sees are then as that run left them.
   */
  async reuse({ id, files, setup }: Filled): Promise<boolean> {
    const { trees, worktrees } = this.ports;
    const command = this.commandOf(setup);
    const last = worktrees.lastSetUp(id);
    if (!command || last?.command !== command) return !command;
    try {
      const since = await trees.diff(last.before, files);
      if (since.some(({ path }) => namesDependencies(path))) return false;
      const written = (await trees.diff(last.before, last.after)).filter(isStoredChange);
      const now = await trees.current(
        worktrees.folderOf(id),
        written.map(({ path }) => path),
      );
      const lacking = written.filter(({ path, to }) => now.get(path) !== to);
      await trees.write(worktrees.folderOf(id), lacking);
      return true;
    } catch {
      // The snapshots of that run have been pruned, or the files that it wrote have changed.
      return false;
    }
  }

  /** For a worktree whose command need not run. */
  copy({ id, setup, signal }: Omit<Filled, 'files'>): Promise<LeftOut[]> {
    const always = worktreeSetUpOf(this.ports, setup).copy;
    const keepsSetUp = this.commandOf(setup) !== '';
    return this.ports.worktrees.copyIgnored(id, { always, keepsSetUp, signal });
  }

  async copyAndRun({ id, files, setup, signal, task }: Filled): Promise<LeftOut[]> {
    const { settings, worktrees } = this.ports;
    const { copy: always, source } = worktreeSetUpOf(this.ports, setup);
    const command = this.commandOf(setup);
    if (!settings.trusted())
      throw new Error('The set-up command runs only in a trusted workspace.');
    const leftOut = await worktrees.copyIgnored(id, { always, keepsSetUp: false, signal });
    const directory = worktrees.folderOf(id);
    const place = { workFolders: [directory], isSetUp: true };
    const fence = await fenceFor(this.ports, setup.sandbox, place);
    const timeoutMs = settings.checkTimeoutMs();
    const run = await this.slots.use({ task, signal, manner: 'set-up' }, () =>
      runFenced(this.ports, command, { directory, task, signal, timeoutMs, fence }),
    );
    if (run.exit !== 0)
      throw new SetUpFailed(
        `The worktree's set-up command \`${command}\` failed (${exitText(run)}). The command comes from ${source}. ${run.output.slice(-1500)}`.trim(),
        uniq(run.refusedWrites?.flatMap(({ needs }) => needs ?? [])),
      );
    const after = (await worktrees.snapshot(id)) ?? files;
    await worktrees.noteSetUp(id, { command, before: files, after });
    return leftOut;
  }

  /** Lends a worktree that belongs to no task, to one caller at a time. */
  inWorktreeApart<T>(
    { setup, start, signal }: { setup: Setup; start: Start; signal: AbortSignal },
    work: (directory: string) => Promise<T>,
  ): Promise<T> {
    const { worktrees } = this.ports;
    requireTrust(this.ports);
    return this.apartInTurn(async () => {
      try {
        await worktrees.create(apartId, start);
        const files = start.files ?? (await worktrees.snapshot(apartId)) ?? '';
        await this.complete({ id: apartId, files, setup, signal });
        return await work(worktrees.folderOf(apartId));
      } finally {
        await worktrees.remove(apartId);
      }
    });
  }

  private commandOf(setup: Setup): string {
    return worktreeSetUpOf(this.ports, setup).command.trim();
  }
}
