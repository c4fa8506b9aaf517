import pWaitFor from 'p-wait-for';

/** Polls until `probe` gives something truthy, and returns that. `what` completes "waiting for…". */
export async function waitFor<T>(
  what: string | (() => string),
  probe: () => T | Promise<T>,
  timeoutMs = 45_000,
  interval = 50,
) {
  const fallback = () => {
    throw new Error(
      `Gave up after ${timeoutMs} ms waiting for ${typeof what === 'string' ? what : what()}`,
    );
  };
  let value: T;
  await pWaitFor(async () => Boolean((value = await probe())), {
    interval,
    timeout: { milliseconds: timeoutMs, fallback },
  });
  return value!;
}

/** For a probe that is cheap, and whose own text says enough. */
export function until<T>(
  probe: () => T | Promise<T>,
  what: string | (() => string) = String(probe),
) {
  return waitFor(what, probe, undefined, 15);
}
