import type { Socket } from 'node:net';
import { Writable } from 'node:stream';
import {
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  NullLogger,
  type ResponseMessage,
  SocketMessageReader,
  StreamMessageWriter,
} from 'vscode-jsonrpc/node';
import { limits } from '../base/limits';
import { tooLarge } from './protocol';

const mostBacklogBytes = 1024 * 1024;

/** The runner's end of a socket. No client can make it wait, or hold more than a few messages. */
export class Line {
  readonly rpc: MessageConnection;
  private readonly writer: StreamMessageWriter;
  private refused = false;

  constructor(readonly socket: Socket) {
    // The library would queue messages where they cannot be counted, until the socket took them.
    const outlet = new Writable({
      write: (chunk: Buffer, _, done) => {
        if (socket.writable) socket.write(chunk);
        // A client that reads no answers is not asked for more questions.
        if (this.isBehind) socket.pause();
        done();
      },
    });
    this.writer = new StreamMessageWriter(outlet);
    const reader = new SocketMessageReader(socket);
    reader.partialMessageTimeout = 0;

    let unfinishedBytes = 0;
    socket.on('drain', () => socket.resume());
    socket.on('data', ({ length }: Buffer) => {
      unfinishedBytes += length;
      if (unfinishedBytes > limits.clientMessageBytes) this.refuse(tooLarge);
    });
    const refuseMalformed = (): void => this.refuse('That is not a JSON-RPC message.');
    reader.onError(refuseMalformed);
    this.rpc = createMessageConnection(
      reader,
      this.writer,
      { ...NullLogger, error: refuseMalformed },
      {
        messageStrategy: {
          handleMessage: (message, next) => {
            unfinishedBytes = 0;
            return this.refused ? undefined : next(message);
          },
        },
      },
    );
    socket.once('close', () => this.rpc.dispose());
  }

  get isBehind(): boolean {
    return this.socket.writableLength > mostBacklogBytes;
  }

  /** Gives the client a second to read what has been sent, and to hang up. */
  async end(): Promise<void> {
    if (this.socket.destroyed) return;
    setTimeout(() => this.socket.destroy(), 1000);
    await new Promise((resolve) => this.socket.once('close', resolve));
  }

  /** After a broken message there is no telling where the next one begins. */
  private refuse(message: string): void {
    if (this.refused) return;
    this.refused = true;
    this.socket.removeAllListeners('data');
    const error = { code: ErrorCodes.InvalidRequest, message };
    const response: ResponseMessage = { jsonrpc: '2.0', id: null, error };
    void this.writer.write(response).then(() => this.end());
  }
}
