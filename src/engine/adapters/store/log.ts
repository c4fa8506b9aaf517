import fs from 'node:fs';
import { renameNow } from '../renaming';

const mostBytes = 1024 * 1024;
const olderFiles = 2;

/** Writes at once, so that the last lines survive a kill. A full log becomes `.1`, and that `.2`. */
export function appendToLog(file: string, level: string, message: string): void {
  try {
    if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) >= mostBytes) rotate(file);
    fs.appendFileSync(file, `${new Date().toISOString()} [${level}] ${message}\n`, { mode: 0o600 });
  } catch {
    // On a full disk there is nowhere to say so, and the work matters more than its log.
  }
}

function rotate(file: string): void {
  try {
    for (let age = olderFiles; age > 0; age--) {
      const newer = age === 1 ? file : `${file}.${age - 1}`;
      if (fs.existsSync(newer)) renameNow(newer, `${file}.${age}`, 0);
    }
  } catch {
    // On Windows a viewer may hold a log open for hours. No line waits for that, and the next one tries again.
  }
}
