import { execFile, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { promisify } from 'node:util';
import { codeServerProgram } from '../install/code-server.mjs';
import { cleanUpOnInterrupt } from '../interrupt';
import { waitFor } from '../wait';
import { endProcess, isRunning, sendSignal } from './processes';
import type { Profile } from './profile';

export interface CodeServerOptions {
  profile: Profile;
  /** The whole environment, which the extension host inherits. */
  env: NodeJS.ProcessEnv;
  vsix?: string;
  /** Without one there is no login, which is for tests only. */
  password?: string;
  /** Used if it is free. The browser keeps `workspaceState` by port. */
  preferredPort?: number;
  workspaceTrust?: boolean;
}

export interface CodeServer {
  origin: string;
  /** The address of a window on a folder or a .code-workspace file; with null, on nothing. */
  url(target: string | null): string;
  output(): string;
  /** The pids of the extension hosts that are running, oldest first. */
  extensionHosts(): number[];
  exited: Promise<void>;
  /** Ends the server and its extension hosts. Runners go on. */
  stop(): Promise<void>;
}

const flags = [
  '--disable-getting-started-override',
  '--disable-proxy',
  '--disable-telemetry',
  '--disable-update-check',
  '--ignore-last-opened',
];

export async function startCodeServer(options: CodeServerOptions): Promise<CodeServer> {
  const { profile, vsix, password, workspaceTrust } = options;
  const { node, entry } = codeServerProgram();
  const env = serverEnvironment(options.env);
  const config = path.join(profile.root, 'code-server.yaml');
  const auth = password ? { auth: 'password', password } : { auth: 'none' };
  fs.writeFileSync(config, JSON.stringify(auth), { mode: 0o600 });
  const args = [entry, '--config', config, ...profile.args];
  if (vsix)
    await promisify(execFile)(node, [...args, '--install-extension', vsix, '--force'], { env });

  const address = `127.0.0.1:${await freePort(options.preferredPort)}`;
  args.push('--bind-addr', address, ...flags);
  if (!workspaceTrust) args.push('--disable-workspace-trust');
  // A process group of its own, so that one signal reaches every extension host and watcher.
  const child = spawn(node, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => (output += text));
  }
  const exited = new Promise<void>((resolve) => child.once('exit', () => resolve()));
  const stop = cleanUpOnInterrupt(async () => {
    if (child.pid === undefined) return;
    await endProcess(child.pid, [config]);
    if (process.platform !== 'win32') sendSignal(-child.pid, 'SIGKILL');
  });

  try {
    await waitFor(
      'code-server to listen',
      () => {
        if (child.exitCode !== null || child.signalCode) throw new Error('code-server exited.');
        return output.includes('HTTP server listening');
      },
      60_000,
    );
  } catch (cause) {
    await stop();
    throw new Error(`code-server did not start. It printed:\n${output}`, { cause });
  }

  const origin = `http://${address}`;
  return {
    origin,
    url: (target) => `${origin}/?${windowQuery(target)}`,
    output: () => output,
    extensionHosts: () =>
      [...output.matchAll(/<(\d+)> Launched Extension Host Process/g)]
        .map((match) => Number(match[1]))
        .filter((pid) => isRunning(pid, ['--type=extensionHost'])),
    exited,
    stop,
  };
}

function windowQuery(target: string | null) {
  if (target === null) return 'ew=true';
  const kind = target.endsWith('.code-workspace') ? 'workspace' : 'folder';
  return `${kind}=${encodeURIComponent(target).replaceAll('%2F', '/')}`;
}

function serverEnvironment(env: NodeJS.ProcessEnv) {
  // These would override the address and the password, or hand over to another editor.
  const overriding = /^(PORT|PASSWORD|HASHED_PASSWORD|LOG_LEVEL|CODE_SERVER_\w+|VSCODE_\w+)$/;
  const kept = Object.entries(env).filter(([name]) => !overriding.test(name));
  return { ...Object.fromEntries(kept), EXTENSIONS_GALLERY: '{}' };
}

async function freePort(preferred?: number) {
  // Below the ephemeral range, where no outgoing connection can take it before the server binds.
  const pick = () => randomInt(20_000, 32_768);
  let port = preferred ?? pick();
  while (!(await isFree(port))) port = pick();
  return port;
}

function isFree(port: number) {
  return new Promise<boolean>((resolve, reject) => {
    const probe = net.createServer();
    probe.once('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(false) : reject(error),
    );
    probe.listen(port, '127.0.0.1', () => probe.close(() => resolve(true)));
  });
}
