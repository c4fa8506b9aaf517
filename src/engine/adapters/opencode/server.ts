import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { minute, second } from '../../base/clock';
import { messageOf, Unavailable } from '../../base/errors';
import { Signal } from '../../base/signal';
import type { Log } from '../../model/ports';
import type { Catalog, Notice } from '../../model/runtime';
import type { Adapter } from './adapter';
import { type Connection, launchServer, type ServerOptions } from './connection';

export type ServerStatus =
  { kind: 'stopped' | 'starting' | 'running' } | { kind: 'unavailable'; error: Unavailable };

export interface LifetimeOptions extends ServerOptions {
  /** Whether stopping the server would cut something short. */
  needed(): boolean;
  /** Runs before a server is started. */
  prepare(): Promise<void>;
  idleMs?: number;
  /** Heartbeats come every 10 or 15 seconds. */
  silenceMs?: number;
}

/** A project's OpenCode server: started on first need, stopped when idle. */
export class Server {
  readonly notices = new Signal<Notice>();
  readonly statusChanged = new Signal();
  status: ServerStatus = { kind: 'stopped' };
  /** Kept after the server stops, for checks that must not start it. */
  lastCatalog?: Catalog;
  private current?: { connection: Connection; events: AbortController; idle: NodeJS.Timeout };
  /** Starting and stopping happen one after another. */
  private readonly inTurn = pLimit(1);
  private starting?: Promise<Connection>;
  private readonly closing = new AbortController();

  constructor(private readonly options: LifetimeOptions) {}

  get password(): string | undefined {
    return this.current?.connection.endpoint.password;
  }

  connection(): Promise<Connection> {
    this.current?.idle.refresh();
    if (this.current) return Promise.resolve(this.current.connection);
    return (this.starting ??= this.inTurn(() => this.start()).finally(
      () => (this.starting = undefined),
    ));
  }

  async stopUnlessNeeded(): Promise<boolean> {
    if (this.options.needed()) return false;
    await this.stop();
    return true;
  }

  stop(): Promise<void> {
    return this.inTurn(async () => this.drop()?.process.stop());
  }

  /** Ends it as a crash would, so that the engine puts on record what that cuts. */
  async abandon(): Promise<void> {
    await this.current?.connection.process.stop();
  }

  /** Stops it for good, whatever it is doing. */
  close(): Promise<void> {
    this.closing.abort(new Error('The runner is stopping.'));
    return this.stop();
  }

  private async start(): Promise<Connection> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    this.setStatus({ kind: 'starting' });
    try {
      await this.options.prepare();
      return this.adopt(await launchServer(this.options, signal));
    } catch (cause) {
      const error =
        cause instanceof Unavailable ? cause : new Unavailable('failed-to-start', messageOf(cause));
      this.options.log.error(error.message);
      this.setStatus({ kind: 'unavailable', error });
      throw error;
    }
  }

  private adopt(connection: Connection): Connection {
    const { log, idleMs = 5 * minute, silenceMs = 40 * second } = this.options;
    const events = new AbortController();
    const idle = setTimeout(
      () => (this.options.needed() ? idle.refresh() : void this.stop()),
      idleMs,
    );
    this.current = { connection, events, idle };
    this.lastCatalog = connection.catalog;
    void followEvents(connection.adapter, (notice) => this.notices.fire(notice), {
      signal: events.signal,
      silenceMs,
      log,
    });
    void connection.process.gone.then(() => {
      if (this.current?.connection !== connection) return;
      log.warn('The OpenCode server has ended.');
      this.drop();
      this.notices.fire({ kind: 'server-lost' });
    });
    this.setStatus({ kind: 'running' });
    return connection;
  }

  private drop(): Connection | undefined {
    const { current } = this;
    this.current = undefined;
    current?.events.abort();
    clearTimeout(current?.idle);
    this.setStatus({ kind: 'stopped' });
    return current?.connection;
  }

  private setStatus(status: ServerStatus): void {
    this.status = status;
    this.statusChanged.fire();
  }
}

const reconnectMs = 500;

/** Follows the server's events until `signal`, reconnecting when they end or fall silent. */
async function followEvents(
  adapter: Adapter,
  onNotice: (notice: Notice) => void,
  { signal, silenceMs, log }: { signal: AbortSignal; silenceMs: number; log: Log },
): Promise<void> {
  while (!signal.aborted) {
    const attempt = new AbortController();
    const end = (): void => attempt.abort();
    const watchdog = setTimeout(() => {
      log.warn("OpenCode's event stream went silent. Reconnecting.");
      end();
    }, silenceMs);
    signal.addEventListener('abort', end);
    try {
      for await (const notice of adapter.listen(watchedFetch(watchdog), attempt.signal))
        onNotice(notice);
    } catch (error) {
      if (!attempt.signal.aborted) log.warn(`OpenCode's event stream broke: ${messageOf(error)}`);
    }
    clearTimeout(watchdog);
    signal.removeEventListener('abort', end);
    await sleep(reconnectMs, undefined, { signal }).catch(() => {});
  }
}

/** Watches bytes instead of events, because a heartbeat can be a comment that clients swallow. */
function watchedFetch(watchdog: NodeJS.Timeout): typeof fetch {
  return async (input, init) => {
    const response = await fetch(input, init);
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        watchdog.refresh();
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(watched), response);
  };
}
