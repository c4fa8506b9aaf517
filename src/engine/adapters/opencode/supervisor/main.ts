// A process of its own. It owns the OpenCode server, outlives a window that reloads, and cleans up
// after one that never comes back.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import writeFileAtomic from 'write-file-atomic';
import { OwnedServer } from './owned-server';
import {
  type FromSupervisor,
  type Launch,
  readLines,
  recordFile,
  sendLine,
  type ServerRecord,
  type ToSupervisor,
} from './protocol';

async function supervise(root: string): Promise<void> {
  const launch = (await json(process.stdin)) as Launch;
  const token = randomUUID();
  const windows = new Set<net.Socket>();
  /** What a window must hear, however late it comes. */
  const milestones: FromSupervisor[] = [{ kind: 'welcome' }];
  let { graceMs } = launch;
  let grace = setTimeout(stop, Math.max(graceMs, 30_000));

  const control = net.createServer((socket) => {
    readLines<ToSupervisor>(socket, (message) => {
      if (message.kind === 'hello' && message.token === token) welcome(socket, message.graceMs);
      else if (!windows.has(socket)) socket.destroy();
      else if (message.kind === 'interrupt-on-exit') server.interruptOnExit(message.path);
      else if (message.kind === 'stop') stop();
    });
  });
  await once(control.listen(0, '127.0.0.1'), 'listening');

  const server = await OwnedServer.start(launch, (message) => {
    if (message.kind !== 'output') milestones.push(message);
    for (const socket of windows) sendLine(socket, message);
  });
  const { port } = control.address() as net.AddressInfo;
  const { binary, major, password } = launch;
  const record: ServerRecord = { pid: process.pid, port, token, binary, major, password };
  await writeFileAtomic(path.join(root, recordFile), JSON.stringify(record), { mode: 0o600 });
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', stop);
  process.stdout.on('error', () => {}).write('listening\n');

  await server.gone;
  // A server that failed at once has not told the window that started it yet.
  if (windows.size === 0 && !milestones.some(({ kind }) => kind === 'ready')) {
    await once(control, 'welcomed', { signal: AbortSignal.timeout(5000) }).catch(() => {});
  }
  const file = path.join(root, recordFile);
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8').includes(token)) fs.rmSync(file);
  await Promise.all(
    [...windows].map((socket) => new Promise<void>((resolve) => socket.end(resolve))),
  );

  function welcome(socket: net.Socket, wantedGraceMs: number): void {
    if (server.stopping) return void socket.destroy();
    clearTimeout(grace);
    graceMs = wantedGraceMs;
    windows.add(socket);
    for (const message of milestones) sendLine(socket, message);
    control.emit('welcomed');
    socket.once('close', () => {
      windows.delete(socket);
      if (windows.size === 0) grace = setTimeout(stop, graceMs);
    });
  }

  function stop(): void {
    void server.stop();
  }
}

supervise(process.argv[2] ?? '.').then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(error);
    process.exit(1);
  },
);
