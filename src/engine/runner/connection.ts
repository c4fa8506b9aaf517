// A client's socket to one runner.

import type { Socket } from 'node:net';
import {
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  ResponseError,
  SocketMessageReader,
  SocketMessageWriter,
} from 'vscode-jsonrpc/node';
import { systemClock } from '../adapters/system-clock';
import type { RunnerStatus } from '../api/runner';
import { AwakeTimer, second } from '../base/clock';
import { errorOf, type Failure, Refusal } from '../base/errors';
import { type Goodbye, messages } from './protocol';
import { reach, type RunnerRecord } from './store-files';

/** The runner went away before it answered. */
export const unanswered = Symbol('unanswered');

const patienceMs = 20 * second;
const askEveryMs = 2 * second;

/** Returns nothing if the store has no runner. */
export async function dial(root: string): Promise<Connection | undefined> {
  const reached = await reach(root);
  return reached && new Connection(reached.socket, reached.record);
}

/** Returns nothing if the store has no runner. */
export async function statusOfRunner(root: string): Promise<RunnerStatus | undefined> {
  const connection = await dial(root);
  if (!connection) return undefined;
  const { rpc, token } = connection;
  const status = await connection.answerOf(() => rpc.sendRequest(messages.status, { token }));
  connection.close();
  return status === unanswered ? undefined : status;
}

/** Waits for the store's runner to end, and returns whether there was one. */
export async function stopRunner(root: string): Promise<boolean> {
  const connection = await dial(root);
  if (!connection) return false;
  const { rpc, token, closed } = connection;
  await connection.answerOf(() => rpc.sendRequest(messages.stop, { token }));
  await connection.answerOf(() => closed);
  // One that was handing over has started its successor.
  if ((await closed)?.reason === 'replaced') await stopRunner(root);
  return true;
}

export class Connection {
  readonly rpc: MessageConnection;
  readonly token: string;
  /** Without a goodbye, the runner has died, or the client has given up on it. */
  readonly closed: Promise<Goodbye | undefined>;

  constructor(
    private readonly socket: Socket,
    private readonly record: RunnerRecord,
  ) {
    this.token = record.token;
    const rpc = (this.rpc = createMessageConnection(
      new SocketMessageReader(socket),
      new SocketMessageWriter(socket),
    ));
    this.closed = new Promise((resolve) => {
      rpc.onNotification(messages.goodbye, (goodbye) => {
        resolve(goodbye);
        socket.destroy();
      });
      socket.once('close', () => resolve(undefined));
    });
    void this.closed.then(() => rpc.dispose());
    rpc.listen();
  }

  close(): void {
    this.socket.destroy();
  }

  /** A call may rightly take minutes, so the deadline is for a sign of life from the runner. */
  async answerOf<T>(ask: () => Promise<T>): Promise<T | typeof unanswered> {
    const answered = new AbortController();
    try {
      return await Promise.race([ask(), this.whenFrozen(answered.signal)]);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const cutOff: number[] = [ErrorCodes.PendingResponseRejected, ErrorCodes.MessageWriteError];
      if (!(error instanceof ResponseError) || cutOff.includes(error.code)) return unanswered;
      throw error.data ? errorOf(error.data as Failure) : error;
    } finally {
      answered.abort();
    }
  }

  private whenFrozen(answered: AbortSignal): Promise<never> {
    return new Promise((_resolve, reject) => {
      let timer: AwakeTimer | undefined;
      const after = (ms: number, action: () => void): void => {
        timer?.cancel();
        if (!answered.aborted) timer = new AwakeTimer(systemClock, ms, action);
      };
      const askForStatus = async (): Promise<void> => {
        after(patienceMs - askEveryMs, () => {
          reject(this.frozen());
          this.close();
        });
        await this.rpc.sendRequest(messages.status, { token: this.token });
        askSoon();
      };
      const askSoon = (): void => after(askEveryMs, () => void askForStatus().catch(() => {}));
      answered.addEventListener('abort', () => timer?.cancel());
      askSoon();
    });
  }

  private frozen(): Refusal {
    const { pid } = this.record;
    const remedy =
      process.platform === 'win32'
        ? `End it with "taskkill /f /pid ${pid}".`
        : `If it was suspended, resume it with "kill -CONT ${pid}". Otherwise end it with "kill -9 ${pid}".`;
    return new Refusal(
      'runner-lost',
      `Taskwright's runner, process ${pid}, has not answered for ${patienceMs / second} seconds. ${remedy} Ending it loses nothing that it has saved. If you asked for a change, check whether it was made before you try again.`,
      { reason: 'runner-frozen' },
    );
  }
}
