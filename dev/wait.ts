import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns that. `what` completes "waiting for…". */
export async function waitFor<T>(
  what: string | (() => string),
  probe: () => T | Promise<T>,
  timeoutMs = 45_000,
  interval = 50,
) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline)
      throw new Error(
        `Gave up after ${timeoutMs} ms waiting for ${typeof what === 'string' ? what : what()}`,
      );
    await sleep(interval);
  }
}

/** For a probe that is cheap, and whose own text says enough. */
export function until<T>(
  probe: () => T | Promise<T>,
  what: string | (() => string) = String(probe),
) {
  return waitFor(what, probe, undefined, 15);
}
