import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import getPort from 'get-port';
import stripAnsi from 'strip-ansi';
import { Unavailable } from '../../base/errors';
import type { Log } from '../../model/ports';
import { endMarked, serverVariable } from '../process-marks';
import { startProgram } from '../programs';
import { authorization } from './adapter';

export interface Launch {
  binary: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
  password: string;
}

const waitMs = 5000;

/** The OpenCode server's process, and what it starts. */
export class ServerProcess {
  /** The server's address, once it listens. */
  readonly ready: Promise<string>;
  /** Resolves when the server and all that it started have ended. */
  readonly gone: Promise<void>;
  private readonly child: ChildProcess;
  private readonly interrupts = new Set<string>();
  private url?: string;
  private stopped?: Promise<void>;

  static async start(launch: Launch, log: Log): Promise<ServerProcess> {
    return new ServerProcess(launch, await getPort({ host: '127.0.0.1' }), log);
  }

  private constructor(
    readonly launch: Launch,
    port: number,
    log: Log,
  ) {
    const mark = randomUUID();
    // The input stays open: the server ends when that closes, which covers our own sudden death.
    const child = (this.child = startProgram(
      launch.binary,
      [...launch.args, '--hostname', '127.0.0.1', '--port', String(port)],
      { cwd: launch.cwd, env: { ...launch.env, [serverVariable]: mark } },
    ));
    const url = `http://127.0.0.1:${port}`;
    let lastLines: string[] = [];
    // Shell commands run in process groups of their own, and would survive the server.
    child.once('exit', () => endMarked(serverVariable, [mark]));
    this.gone = new Promise((resolve) => {
      child.once('close', () => resolve()).once('exit', () => setTimeout(resolve, 500));
      child.once('error', (error) => resolve(void lastLines.push(error.message)));
    });
    this.ready = new Promise((resolve, reject) => {
      for (const input of [child.stdout, child.stderr].flatMap((stream) => stream ?? [])) {
        createInterface({ input }).on('line', (raw) => {
          const line = stripAnsi(raw).replaceAll(launch.password, '…');
          lastLines = [...lastLines.slice(-9), line];
          log.info(`OpenCode: ${line}`);
          // Requests that arrive before this line are never answered.
          if (input === child.stdout && line.includes(url)) resolve((this.url = url));
        });
      }
      void this.gone.then(() => {
        const status = child.signalCode ?? `exit code ${child.exitCode}`;
        const message = `OpenCode failed to start. It ended with ${status}.\n${lastLines.join('\n')}`;
        reject(new Unavailable('failed-to-start', message.trim()));
      });
    });
  }

  interruptOnExit(path: string): void {
    this.interrupts.add(path);
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.end());
  }

  /** Interrupts first, because a shell command would outlive a server that is merely killed. */
  private async end(): Promise<void> {
    const request = {
      method: 'POST',
      headers: authorization(this.launch),
      signal: AbortSignal.timeout(waitMs),
    };
    if (this.url)
      await Promise.allSettled(
        [...this.interrupts].map((path) => fetch(`${this.url}${path}`, request)),
      );
    this.child.stdin?.destroy();
    if (process.platform === 'win32')
      startProgram('taskkill', ['/pid', String(this.child.pid), '/t', '/f']);
    else this.child.kill('SIGTERM');
    const insist = setTimeout(() => this.child.kill('SIGKILL'), waitMs);
    await this.gone;
    clearTimeout(insist);
  }
}
