import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { withFileLock } from '../adapters/store/file-lock';
import { readJson, writeJson } from '../adapters/system';
import { runnerFile } from '../api/client';
import { Refusal } from '../base/errors';
import { type Build, reach, type RunnerRecord } from './store-files';

/** macOS takes no longer path for a socket. */
const longestSocket = 103;

/**
 * A runner's sole right to a store: it listens on a socket, and has written that into the store.
 * The system closes the socket when it dies, so there is no heartbeat to keep up and no time-out
 * that a sleeping laptop could trip.
 */
export class Claim {
  /** Nothing, if another runner has the store. */
  static take(root: string, build: Build): Promise<Claim | undefined> {
    const file = path.join(root, runnerFile);
    return withFileLock(file, async () => {
      const other = await reach(root);
      if (other) return void other.socket.destroy();
      const record = { pid: process.pid, socket: socketFor(root), token: randomUUID(), build };
      // Clients that come before the runner is ready wait their turn.
      const waiting: net.Socket[] = [];
      const server = net.createServer((socket) => waiting.push(socket.on('error', () => {})));
      await once(server.listen(record.socket), 'listening');
      writeJson(file, record);
      return new Claim(file, record, server, waiting);
    });
  }

  private constructor(
    private readonly file: string,
    readonly record: RunnerRecord,
    private readonly server: net.Server,
    private readonly waiting: net.Socket[],
  ) {}

  get isHeld(): boolean {
    return readJson<RunnerRecord>(this.file)?.token === this.record.token;
  }

  onClient(serve: (socket: net.Socket) => void): void {
    this.server.removeAllListeners('connection').on('connection', serve);
    for (const socket of this.waiting.splice(0)) if (!socket.destroyed) serve(socket);
  }

  /** If its socket was deleted, another runner may have taken its place. Every write asks first. */
  guard(): void {
    if (!this.isHeld)
      throw new Refusal('runner-lost', 'Another runner has taken this folder. Try again.');
  }

  release(): void {
    if (!this.isHeld) return;
    fs.rmSync(this.file);
    this.server.close();
    if (process.platform !== 'win32')
      fs.rmSync(path.dirname(this.record.socket), { recursive: true, force: true });
  }
}

/**
 * In a folder that only the user can enter. That is in the store if the path is short enough, since a
 * sandboxed editor may have a temporary folder of its own.
 */
function socketFor(root: string): string {
  if (process.platform === 'win32') return String.raw`\\.\pipe\taskwright-${randomUUID()}`;
  for (const name of fs.readdirSync(root).filter((each) => each.startsWith('ipc-')))
    fs.rmSync(path.join(root, name), { recursive: true, force: true });
  const fits = Buffer.byteLength(path.join(root, 'ipc-XXXXXX', 's')) <= longestSocket;
  const prefix = fits ? path.join(root, 'ipc-') : path.join(os.tmpdir(), 'taskwright-ipc-');
  return path.join(fs.mkdtempSync(prefix), 's');
}
