import os from 'node:os';

type Cleanup = () => Promise<void> | void;

const pending: Cleanup[] = [];
const controller = new AbortController();

/** Aborts on Ctrl+C, before any cleanup runs. */
export const interrupted = controller.signal;

/**
 * Returns `cleanup` as a function that runs at most once. If nobody has called it by the time of
 * a Ctrl+C, it runs then, the latest first, and the process exits.
 */
export function cleanUpOnInterrupt(cleanup: Cleanup): () => Promise<void> {
  let running: Promise<void> | undefined;
  const once = () => {
    running ??= Promise.resolve()
      .then(cleanup)
      .finally(() => {
        if (pending.includes(once)) pending.splice(pending.indexOf(once), 1);
      });
    return running;
  };
  pending.push(once);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    if (!process.listeners(signal).includes(onSignal)) process.on(signal, onSignal);
  }
  return once;
}

function onSignal(signal: NodeJS.Signals) {
  // npm passes the terminal's signal on, so one Ctrl+C arrives more than once.
  if (interrupted.aborted) return;
  controller.abort();
  void drain().then(() => process.exit(128 + os.constants.signals[signal]));
}

async function drain() {
  for (let cleanup = pending.pop(); cleanup; cleanup = pending.pop()) {
    try {
      await cleanup();
    } catch (error) {
      console.error(error);
    }
  }
}
