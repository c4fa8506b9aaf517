import { createHash } from 'node:crypto';
import { type Commit, formatVersion, NewerFormat } from '../../model/events';

const header = `taskwright journal ${formatVersion}\n`;

export function encodeCommit(commit: Commit<unknown>, isFirst: boolean): Buffer {
  const json = JSON.stringify(commit);
  return Buffer.from(`${isFirst ? header : ''}${checksum(json)} ${json}\n`);
}

/**
 * Reads a journal up to its last whole line. What follows is a write that never finished, and so
 * was never confirmed; `length` is where the next one goes. Damage anywhere else throws.
 */
export function decodeJournal<Event>(data: Buffer): { commits: Commit<Event>[]; length: number } {
  const length = data.lastIndexOf('\n') + 1;
  const [first, ...lines] = data.toString('utf8', 0, length).split('\n').slice(0, -1);
  if (first === undefined) return { commits: [], length: 0 };
  const version = Number(/^taskwright journal (\d+)$/.exec(first)?.[1]);
  if (version > formatVersion) throw new NewerFormat(version);
  if (version !== formatVersion) throw new Error('Line 1 is damaged.');
  const commits = lines.map((line, index) => {
    const json = line.slice(line.indexOf(' ') + 1);
    if (!line.startsWith(`${checksum(json)} `)) throw new Error(`Line ${index + 2} is damaged.`);
    // The checksum shows that this program wrote the line, so its shape can be trusted.
    return JSON.parse(json) as Commit<Event>;
  });
  return { commits, length: commits.length ? length : 0 };
}

function checksum(json: string): string {
  return createHash('sha256').update(json).digest('hex').slice(0, 8);
}
