import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';

import { createInterface } from 'node:readline';
import stripAnsi from 'strip-ansi';
import spawn from 'cross-spawn';
import getPort from 'get-port';
import { endMarked, serverVariable } from '../../shell/processes';
import { authorization } from '../adapter';
import type { FromSupervisor, Launch } from './protocol';

const waitMs = 5000;

/** The OpenCode process, and what it starts. */
export class OwnedServer {
  /** Resolves when nothing of it is left. */
  readonly gone: Promise<void>;
  stopping = false;
  private readonly child: ChildProcess;
  private readonly mark = randomUUID();
  private readonly interrupts = new Set<string>();
  private url?: string;

  static async start(
    launch: Launch,
    tell: (message: FromSupervisor) => void,
  ): Promise<OwnedServer> {
    return new OwnedServer(launch, await getPort({ host: '127.0.0.1' }), tell);
  }

  private constructor(
    private readonly launch: Launch,
    port: number,
    tell: (message: FromSupervisor) => void,
  ) {
    // Its input stays open: the server ends when that closes, which covers our own sudden death.
    this.child = spawn(
      launch.binary,
      [...launch.args, '--hostname', '127.0.0.1', '--port', String(port)],
      {
        cwd: launch.cwd,
        env: { ...launch.env, [serverVariable]: this.mark },
        windowsHide: true,
      },
    );
    const url = `http://127.0.0.1:${port}`;
    let lastLines: string[] = [];
    for (const input of [this.child.stdout, this.child.stderr].flatMap((stream) => stream ?? [])) {
      createInterface({ input }).on('line', (raw) => {
        const line = stripAnsi(raw).replaceAll(launch.password, '…');
        lastLines = [...lastLines.slice(-9), line];
        tell({ kind: 'output', line });
        // Requests that arrive before this line are never answered.
        if (!this.url && input === this.child.stdout && line.includes(url)) {
          this.url = url;
          tell({ kind: 'ready', url });
        }
      });
    }
    // Shell commands run in process groups of their own, and would survive the server.
    this.child.once('exit', () => endMarked(serverVariable, [this.mark]));
    const closed = new Promise((resolve) => {
      this.child.once('close', resolve).once('exit', () => setTimeout(resolve, 500));
      this.child.once('error', (error) => resolve(lastLines.push(error.message)));
    });
    this.gone = closed.then(() => {
      const status = this.child.signalCode ?? `exit code ${this.child.exitCode}`;
      tell({ kind: 'exited', reason: `It ended with ${status}.\n${lastLines.join('\n')}`.trim() });
    });
  }

  interruptOnExit(path: string): void {
    this.interrupts.add(path);
  }

  /** Interrupts first, because a shell command would outlive a server that is merely killed. */
  async stop(): Promise<void> {
    if (this.stopping) return;
    this.stopping = true;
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
      spawn('taskkill', ['/pid', String(this.child.pid), '/t', '/f']);
    else this.child.kill('SIGTERM');
    setTimeout(() => this.child.kill('SIGKILL'), waitMs);
  }
}
