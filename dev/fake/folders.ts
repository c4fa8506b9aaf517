import type { CommandOutcome, Exit } from '../../src/engine/model/evidence';
import type { Address } from '../../src/engine/model/runtime';
import type { Workspace } from './workspace';

export const projectFolder = '/project';

export const versionIn = (snapshot?: string | null) => Number(snapshot?.replace('files-', ''));

/**
 * All the files of a working folder are one number, which every edit raises.
 * The shell knows `sleep N` and `exit N`.
 */
export class FakeFolders implements Workspace {
  readonly commands: { command: string; exit: Exit; files: number }[] = [];
  /** How a command ends on the files of a version. */
  outcomeOf: (command: string, files: number) => CommandOutcome = (command) => ({
    exit: Number(/^exit (\d+)/.exec(command)?.[1] ?? 0),
    output: '',
  });
  private readonly versions = new Map<string, number>();

  constructor(private readonly wait: (ms: number) => Promise<void>) {}

  fileOf(directory: string) {
    return `${directory}/code.js`;
  }

  read(directory: string) {
    return this.snapshotOf(directory);
  }

  async run(command: string, { directory }: Address, signal: AbortSignal) {
    const files = this.versionOf(directory);
    const outcome = this.outcomeOf(command, files);
    await this.wait(Number(/^sleep (\d+)/.exec(command)?.[1] ?? 0) * 1000);
    if (!signal.aborted) this.commands.push({ command, exit: outcome.exit, files });
    return outcome;
  }

  versionOf(directory = projectFolder) {
    return this.versions.get(directory) ?? 0;
  }

  snapshotOf(directory = projectFolder) {
    return `files-${this.versionOf(directory)}`;
  }

  edit(directory = projectFolder) {
    this.versions.set(directory, this.versionOf(directory) + 1);
  }

  fill(directory: string, snapshot: string) {
    this.versions.set(directory, versionIn(snapshot));
    return snapshot;
  }
}
