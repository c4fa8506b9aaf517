/**
 * OpenCode 1 loads a folder's models, agents and tools during the first turn there. If an abort lands
 * meanwhile, it keeps that failure for every later turn, until the folder's instance is disposed of.
 */
export class SpoiledInstances {
  private readonly loaded = new Set<string>();
  private readonly spoiled = new Set<string>();
  private readonly renewals = new Map<string, Promise<void>>();

  constructor(
    private readonly server: {
      isBusy(directory: string): Promise<boolean>;
      dispose(directory: string): Promise<void>;
    },
  ) {}

  noteModelRequest(directory: string): void {
    this.loaded.add(directory);
  }

  noteAbort(directory: string): void {
    if (!this.loaded.has(directory)) this.spoiled.add(directory);
  }

  noteFailure(directory: string): void {
    this.spoiled.add(directory);
  }

  noteDisposal(directory: string): void {
    this.loaded.delete(directory);
    this.spoiled.delete(directory);
  }

  /** Call this before a turn begins. Disposing would cut other turns short, and if any runs, the instance works. */
  async renewIfSpoiled(directory: string): Promise<void> {
    if (this.spoiled.has(directory) && !this.renewals.has(directory))
      this.renewals.set(
        directory,
        this.renew(directory).finally(() => this.renewals.delete(directory)),
      );
    await this.renewals.get(directory);
  }

  private async renew(directory: string): Promise<void> {
    if (!(await this.server.isBusy(directory))) await this.server.dispose(directory);
    this.spoiled.delete(directory);
  }
}
