import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../log';
import { messageOf } from '../refusal';
import type { Adapter } from './generation';
import type { Notice } from './runtime';

const reconnectMs = 500;

/** Follows the server's events until `signal`, reconnecting when they end or fall silent. */
export async function followEvents(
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
