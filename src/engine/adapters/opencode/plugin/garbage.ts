/** By then the new folder's first request has left, and OpenCode is waiting for a model. */
const delayMs = 500;
const toleratedGrowth = 1.1;

let heapAfterCollection = 0;

/**
 * Each folder leaves garbage in OpenCode, whose runtime lets the heap double before it collects. A long
 * list of tasks would so need twice the memory of a short one. Call this when a folder is set up.
 */
export function collectGarbageSoon(): void {
  const { Bun } = globalThis as { Bun?: { gc(isSynchronous: boolean): void } };
  setTimeout(() => {
    if (process.memoryUsage().heapUsed < heapAfterCollection * toleratedGrowth) return;
    Bun?.gc(true);
    heapAfterCollection = process.memoryUsage().heapUsed;
  }, delayMs).unref();
}
