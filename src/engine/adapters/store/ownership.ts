import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { nanoid } from 'nanoid';
import { refuseReadOnly } from '../../base/errors';
import { Signal } from '../../base/signal';
import { withFileLock } from './disk';

const handoverDeadlineMs = 3000;

/**
 * Which window owns a project. The owner listens on a socket and writes its name into the store.
 * The system closes the socket when the owner dies, so there is no heartbeat to keep up and no
 * time-out that a sleeping laptop could trip.
 */
export class Ownership {
  readonly changed = new Signal();
  private listener?: { server: net.Server; name: string };
  private readonly sockets = new Set<net.Socket>();
  /** Our line to the owner, while another window is that. */
  private line?: net.Socket;
  private closed = false;
  private readonly file: string;

  constructor(
    root: string,
    private readonly onError: (error: unknown) => void,
  ) {
    fs.mkdirSync(root, { recursive: true, mode: 0o700 });
    this.file = path.join(root, 'owner');
  }

  get owned(): boolean {
    return this.listener !== undefined;
  }

  /** Owns the project if no live window does, and otherwise as soon as that one goes. */
  async acquire(): Promise<void> {
    await withFileLock(this.file, async () => {
      if (this.owned || this.line || this.closed) return;
      const line = await this.reachOwner();
      if (line) this.waitOn(line);
      else await this.listen();
    });
  }

  async takeOver(): Promise<void> {
    await withFileLock(this.file, async () => {
      if (this.owned) return;
      const { line } = this;
      this.line = undefined;
      // An owner that does not answer is fenced out by `guard` instead.
      line?.setTimeout(handoverDeadlineMs, () => line.destroy()).write('release');
      if (line) await once(line, 'close');
      await this.listen();
    });
  }

  /** Throws unless this window is still the owner on record. Every write asks first. */
  guard(): void {
    if (this.listener && this.listener.name === this.ownerOnRecord()) return;
    if (this.listener) setImmediate(() => this.release());
    refuseReadOnly();
  }

  close(): void {
    this.closed = true;
    this.line?.destroy();
    this.stopListening();
  }

  private ownerOnRecord(): string | undefined {
    return fs.existsSync(this.file) ? fs.readFileSync(this.file, 'utf8') : undefined;
  }

  private async reachOwner(): Promise<net.Socket | undefined> {
    const name = this.ownerOnRecord();
    if (!name) return undefined;
    const line = net.connect(name).on('error', () => {});
    return once(line, 'connect').then(
      () => line,
      () => undefined,
    );
  }

  private waitOn(line: net.Socket): void {
    this.line = line.resume().once('close', () => {
      if (this.line !== line) return;
      this.line = undefined;
      this.acquire().catch(this.onError);
    });
  }

  private async listen(): Promise<void> {
    const base = process.platform === 'win32' ? '\\\\.\\pipe' : os.tmpdir();
    const name = path.join(base, `taskwright-${nanoid(12)}.sock`);
    const server = net.createServer((socket) => {
      this.sockets.add(socket);
      socket.on('error', () => {}).once('close', () => this.sockets.delete(socket));
      socket.once('data', () => this.release());
    });
    await once(server.listen(name), 'listening');
    fs.writeFileSync(this.file, name);
    this.listener = { server, name };
    this.changed.fire();
  }

  private release(): void {
    if (!this.listener) return;
    this.stopListening();
    this.changed.fire();
    this.acquire().catch(this.onError);
  }

  private stopListening(): void {
    this.listener?.server.close();
    this.listener = undefined;
    for (const socket of this.sockets) socket.destroy();
  }
}
