import type { EditorWindow } from '../../dev/editor/window';
import { waitFor } from '../../dev/wait';

/** Holds back the extension's replies to its pages, as a slow connection does. */
export async function holdReplies({ page }: EditorWindow, matching = /./) {
  const hold = await page.evaluateHandle((pattern) => {
    const post = Reflect.get(MessagePort.prototype, 'postMessage');
    const held: (() => void)[] = [];
    MessagePort.prototype.postMessage = function (...args) {
      const deliver = post.bind(this, ...args);
      const message = args[0]?.args?.message;
      if (message?.kind === 'reply' && pattern.test(JSON.stringify(message))) held.push(deliver);
      else deliver();
    };
    return { held, post };
  }, matching);
  return {
    /** Waits for the oldest reply, and lets it through. */
    async deliverOne() {
      await waitFor('a reply', () => hold.evaluate(({ held }) => held.length > 0));
      await hold.evaluate(({ held }) => held.shift()?.());
    },
    release: () =>
      hold.evaluate(({ held, post }) => {
        MessagePort.prototype.postMessage = post;
        for (const deliver of held.splice(0)) deliver();
      }),
  };
}
