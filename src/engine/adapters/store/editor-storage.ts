// Release 0.1.0 kept a folder's store in the editor's own storage. A window owned it, and that
// window's OpenCode server worked in its worktrees. The store may be moved only when both are gone.

import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { replaceFile } from '../renaming';
import { readFile, readJson } from '../system';
import { withFileLock } from './file-lock';

/** Release 0.1.0 refuses a store with this journal in it, asks to be updated, and changes nothing. */
export const signpost = 'moved.journal';

/** Closes a store to release 0.1.0 for good. Returns false, and changes nothing, while that release uses it. */
export function claimEditorStore(root: string): Promise<boolean> {
  const file = path.join(root, 'tasks', signpost);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  // A window takes the same lock to become the owner.
  return withFileLock(path.join(root, 'owner'), async () => {
    if (fs.existsSync(file)) return true;
    const window = readFile(root, 'owner');
    if (window && (await isListening({ path: window }))) return false;
    const server = readJson<{ port: number }>(path.join(root, 'server.json'));
    if (server && (await isListening({ host: '127.0.0.1', port: server.port }))) return false;
    await replaceFile(file, 'taskwright journal 2\n');
    return true;
  });
}

/** Both files outlast a crash, so only an open socket shows that their process lives. Nothing is sent. */
async function isListening(address: net.NetConnectOpts): Promise<boolean> {
  const socket = net.connect(address);
  const connected = await once(socket, 'connect').then(
    () => true,
    () => false,
  );
  socket.destroy();
  return connected;
}
