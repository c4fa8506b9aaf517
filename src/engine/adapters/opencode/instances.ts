/**
 * OpenCode keeps an instance for each folder that it has been asked about, with that folder's MCP and
 * language servers. This ends the ones that are idle when there are too many.
 */
export class Instances {
  /** Least recently used first. */
  private readonly live = new Set<string>();
  private readonly ending = new Map<string, Promise<unknown>>();

  constructor(
    private readonly host: {
      most(): number;
      isBusy(directory: string): boolean;
      end(directory: string): Promise<void>;
    },
  ) {}

  /** Call this before a request about a folder. To end an instance would cut the request short. */
  async use(directory: string): Promise<void> {
    await this.ending.get(directory);
    this.live.delete(directory);
    const idle = [...this.live].filter((each) => !this.host.isBusy(each));
    const excess = Math.max(0, this.live.size + 1 - this.host.most());
    this.live.add(directory);
    // An instance that cannot be ended goes with the server.
    for (const each of idle.slice(0, excess)) this.release(each).catch(() => {});
  }

  /** A request to end an instance that is not there would start one. */
  async release(directory: string): Promise<void> {
    if (!this.live.delete(directory)) return void (await this.ending.get(directory));
    const ended = this.host.end(directory);
    this.ending.set(
      directory,
      ended.catch(() => {}).finally(() => this.ending.delete(directory)),
    );
    await ended;
  }

  serverEnded(): void {
    this.live.clear();
  }
}
