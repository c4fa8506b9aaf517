import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { Unavailable } from '../../../base/errors';
import type { Log } from '../../../model/ports';
import {
  type FromSupervisor,
  type Launch,
  readLines,
  recordFile,
  sendLine,
  type ServerRecord,
} from './protocol';

const welcomeMs = 10_000;

/** A window's line to the supervisor. While it is open, the server stays up. */
export class SupervisorLink {
  /** The server's address, once it listens. */
  readonly ready: Promise<string>;
  readonly closed: Promise<void>;
  private readonly welcomed: Promise<boolean>;

  static async launch(
    script: string,
    root: string,
    launch: Launch,
    log: Log,
  ): Promise<SupervisorLink> {
    const child = spawn(process.execPath, [script, root], {
      cwd: root,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '', NODE_USE_ENV_PROXY: '' },
      windowsHide: true,
    });
    child.stdin.on('error', () => {}).end(JSON.stringify(launch));
    await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
    child.stdout.destroy();
    child.unref();
    const link = await SupervisorLink.attach(root, launch.graceMs, log);
    if (!link)
      throw new Unavailable('failed-to-start', "Taskwright's supervisor process did not start.");
    return link;
  }

  /** The record can outlive its supervisor, so only an answer to its token counts. */
  static async attach(
    root: string,
    graceMs: number,
    log: Log,
  ): Promise<SupervisorLink | undefined> {
    const text = await fs.readFile(path.join(root, recordFile), 'utf8').catch(() => undefined);
    if (!text) return undefined;
    const link = new SupervisorLink(JSON.parse(text) as ServerRecord, graceMs, log);
    return (await link.welcomed) ? link : undefined;
  }

  private readonly socket: net.Socket;

  private constructor(
    readonly record: ServerRecord,
    graceMs: number,
    log: Log,
  ) {
    const socket = net.connect(record.port, '127.0.0.1');
    socket.setNoDelay().setTimeout(welcomeMs, () => socket.destroy());
    this.socket = socket;
    let reason = 'Its supervisor ended.';
    readLines<FromSupervisor>(socket, (message) => {
      if (message.kind === 'output') log.info(`OpenCode: ${message.line}`);
      else if (message.kind === 'exited') reason = message.reason;
      else if (message.kind === 'ready') socket.emit('server-ready', message.url);
      else socket.setTimeout(0).emit('welcome');
    });
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    this.welcomed = new Promise((resolve) =>
      socket.once('welcome', () => resolve(true)).once('close', () => resolve(false)),
    );
    this.ready = new Promise((resolve, reject) => {
      socket.once('server-ready', resolve);
      socket.once('close', () =>
        reject(new Unavailable('failed-to-start', `OpenCode failed to start. ${reason}`)),
      );
    });
    this.ready.catch(() => {});
    sendLine(socket, { kind: 'hello', token: record.token, graceMs });
  }

  interruptOnExit(requestPath: string): void {
    sendLine(this.socket, { kind: 'interrupt-on-exit', path: requestPath });
  }

  async stop(): Promise<void> {
    sendLine(this.socket, { kind: 'stop' });
    await this.closed;
  }

  /** Leaves the server running for the grace period. */
  detach(): void {
    this.socket.destroySoon();
  }
}
