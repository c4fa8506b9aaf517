// Makes the processes of the release that had no runner let go of a store. Only this file knows
// their ways: a window that owns the store, and a supervisor that owns its OpenCode.

import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { readJson } from './disk';
import { withFileLock } from './file-lock';

/** That release refuses a store with this in it, asks to be updated, and changes nothing. */
export const signpost = 'moved.journal';

export async function evictFormerRelease(root: string): Promise<void> {
  fs.mkdirSync(path.join(root, 'tasks'), { recursive: true });
  await writeFileAtomic(path.join(root, 'tasks', signpost), 'taskwright journal 2\n');

  const owner = path.join(root, 'owner');
  await withFileLock(owner, async () => {
    const socket = fs.existsSync(owner) && fs.readFileSync(owner, 'utf8');
    if (socket) await tell(net.connect(socket), 'release', 3000);
    // A window looks for its name here before each write, so one that did not answer is shut out too.
    fs.writeFileSync(owner, '');
  });

  const record = readJson<{ port: number; token: string }>(path.join(root, 'server.json'));
  if (!record) return;
  const messages = [{ kind: 'hello', token: record.token, graceMs: 0 }, { kind: 'stop' }];
  const lines = messages.map((message) => `${JSON.stringify(message)}\n`).join('');
  await tell(net.connect(record.port, '127.0.0.1'), lines, 15_000);
}

/** Both hang up once they have done as they are told. */
function tell(socket: net.Socket, text: string, patienceMs: number): Promise<void> {
  return new Promise((resolve) => {
    socket.on('error', () => {}).once('close', () => resolve());
    socket.setTimeout(patienceMs, () => socket.destroy());
    socket.resume().write(text);
  });
}
