import { createHash } from 'node:crypto';
import { Refusal, WriteFailed } from '../../base/errors';
import { type Commit, formatVersion, NewerFormat, type TaskEvent } from '../../model/events';
import type { Journals, Ports } from '../../model/ports';
import type { ScheduleEvent } from '../../schedules/state/schedule';
import type { UsageEvent } from '../../usage/state/usage';
import type { Disk } from './disk';
import { fromFormat1 } from './format-1';
import { fromFormat2 } from './format-2';

const header = `taskwright journal ${formatVersion}\n`;
const extension = '.journal';

export function journalsOn(disk: Disk): Ports['journals'] {
  return {
    tasks: journalsIn(disk, 'tasks', (commits, version) =>
      fromFormat2(version === 1 ? fromFormat1(commits) : (commits as Commit<TaskEvent>[])),
    ),
    schedules: journalsIn(disk, 'schedules', (commits) => commits as Commit<ScheduleEvent>[]),
    usage: journalsIn(disk, 'usage', (commits) => commits as Commit<UsageEvent>[]),
  };
}

/** A journal of an older format is read as it is, and rewritten whole when something is next added to it. */
function journalsIn<Event>(
  disk: Disk,
  folder: string,
  upgrade: (commits: Commit<unknown>[], version: number) => Commit<Event>[],
): Journals<Event> {
  const fileOf = (id: string): string => `${folder}/${id}${extension}`;
  const older = new Set<string>();

  function read(id: string): { commits: Commit<Event>[]; length: number } {
    const { commits, length, version } = decodeJournal<Event>(disk.read(fileOf(id)));
    if (version === formatVersion) older.delete(id);
    else older.add(id);
    return { commits: older.has(id) ? upgrade(commits, version) : commits, length };
  }

  function write(id: string, length: number, commit: Commit<Event>): number {
    if (length === 0 || !older.has(id)) {
      const data = encodeCommit(commit, length === 0);
      disk.writeAt(fileOf(id), length, data);
      return length + data.length;
    }
    return rewrite(id, [...read(id).commits, commit]);
  }

  function rewrite(id: string, commits: Commit<Event>[]): number {
    const whole = Buffer.concat(commits.map((each, index) => encodeCommit(each, index === 0)));
    disk.replace(fileOf(id), whole);
    return whole.length;
  }

  function writing(id: string, work: () => number): number {
    try {
      const length = work();
      older.delete(id);
      return length;
    } catch (error) {
      throw error instanceof Refusal ? error : new WriteFailed(error);
    }
  }

  return {
    fileOf,
    read,
    list() {
      const files = [...disk.list(folder)].filter(([name]) => name.endsWith(extension));
      return new Map(files.map(([name, size]) => [name.slice(0, -extension.length), size]));
    },
    append: (id, length, commit) => writing(id, () => write(id, length, commit)),
    replace: (id, commit) => writing(id, () => rewrite(id, [commit])),
    remove: (id) => disk.remove(fileOf(id)),
  };
}

export function encodeCommit(commit: Commit<unknown>, isFirst: boolean): Buffer {
  const json = JSON.stringify(commit);
  return Buffer.from(`${isFirst ? header : ''}${checksum(json)} ${json}\n`);
}

/**
 * Reads a journal up to its last whole line. What follows is a write that never finished, and so
 * was never confirmed; `length` is where the next one goes. Damage anywhere else throws.
 */
export function decodeJournal<Event>(data: Buffer): {
  commits: Commit<Event>[];
  length: number;
  version: number;
} {
  const length = data.lastIndexOf('\n') + 1;
  const [first, ...lines] = data.toString('utf8', 0, length).split('\n').slice(0, -1);
  if (first === undefined) return { commits: [], length: 0, version: formatVersion };
  const version = Number(/^taskwright journal (\d+)$/.exec(first)?.[1]);
  if (version > formatVersion) throw new NewerFormat(version);
  if (!(version >= 1)) throw new Error('Line 1 is damaged.');
  const commits = lines.map((line, index) => {
    const json = line.slice(line.indexOf(' ') + 1);
    if (!line.startsWith(`${checksum(json)} `)) throw new Error(`Line ${index + 2} is damaged.`);
    // The checksum shows that this program wrote the line, so its shape can be trusted.
    return JSON.parse(json) as Commit<Event>;
  });
  return { commits, length: commits.length ? length : 0, version };
}

function checksum(json: string): string {
  return createHash('sha256').update(json).digest('hex').slice(0, 8);
}
