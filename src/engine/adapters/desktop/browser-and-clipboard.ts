// The user's browser and clipboard, from a terminal. Neither is there on every machine.
// This file is a bundle of its own, because few commands need its libraries.

import clipboard from 'clipboardy';
import open from 'open';

export async function openInBrowser(address: string): Promise<void> {
  // An editor's terminal sets this to reach the browser on the user's side of a remote window.
  const name = process.env.BROWSER;
  await open(address, name ? { app: { name } } : {}).catch(() => {});
}

/** Returns whether the text is on the clipboard. */
export function copy(text: string): Promise<boolean> {
  return clipboard.write(text).then(
    () => true,
    () => false,
  );
}
