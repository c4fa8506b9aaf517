import type { Locator } from 'playwright-core';

/** When a page's script asked for its model, and when the first frame with its present subject was done. */
export async function timesDrawn(main: Locator) {
  const [asked, drawn] = await main.evaluate(() =>
    ['asked', 'drawn'].map(
      (name) => performance.timeOrigin + performance.getEntriesByName(name).at(-1)!.startTime,
    ),
  );
  return { asked, drawn };
}

/** Runs in a page: from a click until the first frame that shows its result is done. */
export async function timeClick(
  root: Element,
  { target, result }: { target: string; result: string },
) {
  const began = performance.now();
  root.querySelector<HTMLElement>(target)!.click();
  do await new Promise(requestAnimationFrame);
  while (!root.querySelector(result));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - began;
}
