import { createHash } from 'node:crypto';
import { Refusal, WriteFailed } from '../../base/errors';
import { type Commit, formatVersion, NewerFormat } from '../../model/events';
import type { Journals, Ports } from '../../model/ports';
import type { ScheduleEvent } from '../../model/schedule';
import type { Disk } from './disk';
import { fromFormat1, toFormat1 } from './format-1';

const header = `taskwright journal ${formatVersion}\n`;
const extension = '.journal';

/** How the events of one kind are spelled on disk. */
interface Spelling<Event, Stored> {
  read(commits: Commit<Stored>[]): Commit<Event>[];
  write(event: Event): Stored;
}

export function journalsOn(disk: Disk): Ports['journals'] {
  return {
    tasks: journalsIn(disk, 'tasks', { read: fromFormat1, write: toFormat1 }),
    schedules: journalsIn<ScheduleEvent, ScheduleEvent>(disk, 'schedules', {
      read: (commits) => commits,
      write: (event) => event,
    }),
  };
}

function journalsIn<Event, Stored>(
  disk: Disk,
  folder: string,
  spelling: Spelling<Event, Stored>,
): Journals<Event> {
  const fileOf = (id: string): string => `${folder}/${id}${extension}`;
  return {
    fileOf,
    list() {
      const files = [...disk.list(folder)].filter(([name]) => name.endsWith(extension));
      return new Map(files.map(([name, size]) => [name.slice(0, -extension.length), size]));
    },
    read(id) {
      const { commits, length } = decodeJournal<Stored>(disk.read(fileOf(id)));
      return { commits: spelling.read(commits), length };
    },
    append(id, length, { at, events }) {
      const data = encodeCommit(
        { at, events: events.map((event) => spelling.write(event)) },
        length === 0,
      );
      try {
        disk.writeAt(fileOf(id), length, data);
      } catch (error) {
        throw error instanceof Refusal ? error : new WriteFailed(error);
      }
      return length + data.length;
    },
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
