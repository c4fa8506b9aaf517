// Apart from disk.ts, so that a client does not load its library.
import { lock } from 'proper-lockfile';

/** Keeps other processes out of a short piece of work on a file. */
export async function withFileLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  const release = await lock(file, {
    realpath: false,
    stale: 5000,
    retries: { retries: 150, factor: 1, minTimeout: 100 },
    // The default throws from a timer, which would take the whole process down.
    onCompromised: () => {},
  });
  try {
    return await work();
  } finally {
    await release();
  }
}
