/** By then OpenCode has let go of the folder, and of any that ended with it. */
const delayMs = 300;

let planned: NodeJS.Timeout | undefined;

/**
 * Each folder leaves garbage in OpenCode, whose runtime lets the heap double before it collects. A long
 * list of tasks would so need twice the memory of a short one. Call this when a folder is released.
 */
export function collectGarbageSoon(): void {
  const { Bun } = globalThis as { Bun?: { gc(isSynchronous: boolean): void } };
  planned ??= setTimeout(() => {
    Bun?.gc(true);
    planned = undefined;
  }, delayMs).unref();
}
