import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** Sent to a new supervisor on its standard input, so that no secret is on a command line. */
export interface Launch {
  binary: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  major: number;
  password: string;
  graceMs: number;
}

/** `server.json`, by which a later window finds the supervisor. */
export interface ServerRecord {
  pid: number;
  port: number;
  token: string;
  binary: string;
  major: number;
  password: string;
}

export const recordFile = 'server.json';
export const bridgeFile = 'bridge.json';

export type ToSupervisor =
  | { kind: 'hello'; token: string; graceMs: number }
  | { kind: 'interrupt-on-exit'; path: string }
  | { kind: 'stop' };

export type FromSupervisor =
  | { kind: 'welcome' }
  | { kind: 'ready'; url: string }
  | { kind: 'output'; line: string }
  | { kind: 'exited'; reason: string };

export function sendLine(socket: Socket, message: ToSupervisor | FromSupervisor): void {
  if (socket.writable) socket.write(`${JSON.stringify(message)}\n`);
}

/** A peer that sends anything but JSON lines is not ours, and is dropped. */
export function readLines<Message>(socket: Socket, onMessage: (message: Message) => void): void {
  socket.on('error', () => {});
  createInterface({ input: socket })
    .on('error', () => {})
    .on('line', (line) => {
      try {
        onMessage(JSON.parse(line) as Message);
      } catch {
        socket.destroy();
      }
    });
}
