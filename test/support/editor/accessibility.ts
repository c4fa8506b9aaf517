import axe from 'axe-core';
import type { FrameLocator } from 'playwright-core';

/** One line for each element of a webview that breaks an axe rule. Compare the result with []. */
export async function accessibilityViolations(webview: FrameLocator): Promise<string[]> {
  const body = await webview.locator('body').elementHandle();
  const frame = await body.ownerFrame();
  if (!frame) throw new Error('The webview closed before it could be checked.');
  // Evaluated, because the content security policy would block a script tag.
  await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate<axe.AxeResults>('axe.run(document)');
  return violations.flatMap(({ id, help, nodes }) =>
    nodes.map(({ target }) => `${id}: ${help} (${target.join(' ')})`),
  );
}
