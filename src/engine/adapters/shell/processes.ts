// Finds processes by a mark in their environment, which survives `nohup`, `setsid` and the end of a parent.

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

/** Holds a random mark in the environment of the OpenCode server, and so of all that it starts. */
export const serverVariable = 'TASKWRIGHT_SERVER';
/** Says who ran a command: a conversation, or the engine for a task. */
export const ownerVariable = 'TASKWRIGHT_OWNER';

export interface Marked {
  pid: number;
  parent: number;
  mark: string;
  command: string;
}

/** Windows shows no other process's environment, so there it finds nothing. */
export function findMarked(
  variable: string,
  marks: string[],
  platform = process.platform,
): Marked[] {
  if (platform === 'win32' || marks.length === 0) return [];
  const found = platform === 'linux' ? fromProc(variable) : fromPs(variable);
  return found.filter(({ pid, mark }) => pid !== process.pid && marks.includes(mark));
}

/** Returns those that it found at first. It looks again, since one may have forked meanwhile. */
export function endMarked(variable: string, marks: string[]): Marked[] {
  const first = findMarked(variable, marks);
  for (let left = first, round = 0; left.length > 0 && round < 5; round++) {
    for (const { pid } of left) orGone(() => process.kill(pid, 'SIGKILL'));
    left = findMarked(variable, marks);
  }
  return first;
}

/** Without those that another of them started, which may come and go many times a second. */
export function topmost(processes: Marked[]): Marked[] {
  return processes.filter(({ parent }) => !processes.some(({ pid }) => pid === parent));
}

function fromProc(variable: string): Marked[] {
  const fields = (pid: number, file: string): string[] =>
    orGone(() => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0')) ?? [];
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter(Boolean)
    .flatMap((pid) => {
      const entry = fields(pid, 'environ').find((each) => each.startsWith(`${variable}=`));
      if (!entry) return [];
      const command = fields(pid, 'cmdline').join(' ').trim();
      const parent = Number(/^PPid:\s*(\d+)/m.exec(fields(pid, 'status').join())?.[1]);
      return { pid, parent, mark: entry.slice(variable.length + 1), command };
    });
}

/** With `e`, `ps` prints each environment after its command. */
function fromPs(variable: string): Marked[] {
  const list = (flags: string): Map<number, { parent: number; text: string }> => {
    const { stdout } = spawnSync('ps', [flags, '-o', 'pid=', '-o', 'ppid=', '-o', 'command='], {
      encoding: 'utf8',
      maxBuffer: Infinity,
    });
    const rows = [...stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)];
    return new Map(
      rows.map(([, pid, parent, text = '']) => [Number(pid), { parent: Number(parent), text }]),
    );
  };
  const commands = list('axww');
  return [...list('axeww')].flatMap(([pid, { parent, text }]) => {
    const command = commands.get(pid)?.text ?? text;
    const mark = new RegExp(String.raw` ${variable}=(\S+)`).exec(text.slice(command.length))?.[1];
    return mark ? { pid, parent, mark, command } : [];
  });
}

/** A process can end at any moment, or belong to another user. */
function orGone<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
