// Finds processes by a mark in their environment, which survives `nohup`, `setsid` and the end of a parent.

import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { runProgramNow } from './programs';
import { isSharedProgram } from './shared-programs';

/** Holds a random mark in the environment of the OpenCode server, and so of all that it starts. */
export const serverVariable = 'TASKWRIGHT_SERVER';
/** Says who ran a command: a conversation, or the engine for a task. Where that is in doubt, it lists all who may have. */
export const ownerVariable = 'TASKWRIGHT_OWNER';
/** Names the store whose runner started a process, so that the next runner can end what a killed one left. */
export const storeVariable = 'TASKWRIGHT_STORE';
/** Is set in the sandbox, by an argument that anyone can read. From inside, the environments of the processes outside cannot be. */
export const sandboxVariable = 'TASKWRIGHT_SANDBOX';

export interface Marked {
  pid: number;
  parent: number;
  mark: string;
  command: string;
}

/** Windows shows no other process's environment, so nothing is found there. */
export function findMarked(
  variable: string,
  marks: string[],
  platform = process.platform,
): Marked[] {
  if (platform === 'win32' || marks.length === 0) return [];
  const found = platform === 'linux' ? fromProc(variable) : fromPs(variable);
  return found.filter(
    ({ pid, mark }) => pid !== process.pid && mark.split(',').every((each) => marks.includes(each)),
  );
}

/** Whether a task started this process: an agent's shell, or a check. Clearing the mark does not hide that. */
export function isInsideTask(): boolean {
  if (process.env[storeVariable] || process.env[serverVariable]) return true;
  if (process.platform === 'win32') return false;
  if (process.platform !== 'linux')
    return fromPs(storeVariable).some(({ pid }) => pid === process.ppid);
  for (let pid = process.ppid; pid > 1; pid = parentOf(pid))
    if (markOf(pid, storeVariable) || procFields(pid, 'cmdline').includes(sandboxVariable))
      return true;
  return false;
}

/** Searches again after each round, since a process may have forked meanwhile. */
export function endMarked(variable: string, marks: string[], platform = process.platform): void {
  for (let round = 0; round < 5; round++)
    if (signal(endable(variable, marks, platform), 'SIGKILL').length === 0) return;
}

/** Gives the processes two seconds to clean up first, and returns the ones that were running. */
export async function endMarkedGently(
  variable: string,
  marks: string[],
  platform = process.platform,
): Promise<Marked[]> {
  const running = (): Marked[] => endable(variable, marks, platform);
  const found = signal(running(), 'SIGTERM');
  if (found.length === 0) return found;
  for (let waits = 0; waits < 20 && running().length > 0; waits++) await sleep(100);
  endMarked(variable, marks, platform);
  return found;
}

function signal(processes: Marked[], name: NodeJS.Signals): Marked[] {
  for (const { pid } of processes) orGone(() => process.kill(pid, name));
  return processes;
}

function endable(variable: string, marks: string[], platform: NodeJS.Platform): Marked[] {
  const found = findMarked(variable, marks, platform);
  const isShared = ({ command, parent }: Marked): boolean =>
    isSharedProgram(command) || found.some((each) => each.pid === parent && isShared(each));
  return found.filter((each) => !isShared(each));
}

/** Leaves out the children of listed processes, which may come and go many times a second. */
export function topmost(processes: Marked[]): Marked[] {
  return processes.filter(({ parent }) => !processes.some(({ pid }) => pid === parent));
}

function fromProc(variable: string): Marked[] {
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter(Boolean)
    .flatMap((pid) => {
      const mark = markOf(pid, variable);
      if (!mark) return [];
      return {
        pid,
        parent: parentOf(pid),
        mark,
        command: procFields(pid, 'cmdline').join(' ').trim(),
      };
    });
}

function markOf(pid: number, variable: string): string | undefined {
  const entry = procFields(pid, 'environ').find((each) => each.startsWith(`${variable}=`));
  return entry?.slice(variable.length + 1);
}

function parentOf(pid: number): number {
  return Number(/^PPid:\s*(\d+)/m.exec(procFields(pid, 'status').join())?.[1]);
}

function procFields(pid: number, file: string): string[] {
  return orGone(() => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0')) ?? [];
}

/** With `e`, `ps` prints each environment after its command. */
function fromPs(variable: string): Marked[] {
  const list = (flags: string): Map<number, { parent: number; text: string }> => {
    const args = [flags, '-o', 'pid=', '-o', 'ppid=', '-o', 'command='];
    const rows = [
      ...runProgramNow('ps', args, { maxBuffer: Infinity }).matchAll(/^ *(\d+) +(\d+) (.*)$/gm),
    ];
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
