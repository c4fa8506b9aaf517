/** A collection holds OpenCode up for a tenth of a second. */
const foldersPerCollection = 4;
/** By then the new folder's first request has left, and OpenCode is waiting for a model. */
const delayMs = 300;

let folders = 0;

/**
 * Each folder leaves garbage in OpenCode, whose runtime lets the heap double before it collects. A long
 * list of tasks would so need twice the memory of a short one. Call this when a folder is set up.
 */
export function collectGarbageSoon(): void {
  const { Bun } = globalThis as { Bun?: { gc(isSynchronous: boolean): void } };
  if (++folders % foldersPerCollection === 0) setTimeout(() => Bun?.gc(true), delayMs).unref();
}
