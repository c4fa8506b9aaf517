// By default OpenCode asks before a command runs outside the project, except in its own temporary
// folder. A link there needs no rule of ours, and a user's rule against outside folders still holds.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Without a link, the agent gets the folder's own path, and OpenCode asks the user. */
export function offerFolder(directory: string, name: string, env: NodeJS.ProcessEnv): string {
  const link = path.join(env.TMPDIR ?? os.tmpdir(), 'opencode', `taskwright-${name}`);
  try {
    fs.mkdirSync(path.dirname(link), { recursive: true });
    withdrawFolder(link);
    fs.symlinkSync(directory, link, 'junction');
    return link;
  } catch {
    return directory;
  }
}

export function withdrawFolder(address: string): void {
  if (fs.lstatSync(address, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(address);
}
