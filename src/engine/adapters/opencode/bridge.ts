import { createHash, randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import * as z from 'zod';
import { messageOf, WriteFailed } from '../../base/errors';
import { limits } from '../../base/limits';
import { replaceFile } from '../renaming';
import {
  type BridgeAddress,
  type BridgeMessage,
  type BridgeReply,
  holdStatus,
} from './plugin/bridge-client';

export const bridgeFile = 'bridge.json';

const at = z.object({ id: z.string().max(200), directory: z.string() });
const command = z.object({
  kind: z.literal('command'),
  call: z.string(),
  command: z.string(),
  folder: z.string(),
  shell: z.literal('powershell').optional(),
});
const edit = z.object({
  kind: z.literal('edit'),
  call: z.string(),
  paths: z.array(z.string()).optional(),
  denied: z.literal(true).optional(),
});
const exit = z.union([z.number(), z.enum(['timed-out', 'interrupted', 'denied', 'not-started'])]);

const messageSchema: z.ZodType<BridgeMessage> = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('tool'),
    at,
    id: z.uuid(),
    tool: z.string(),
    args: z.unknown(),
    afterFailure: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('model'), at, brokenOff: z.string().max(200).optional() }),
  z.object({ kind: z.literal('summarised'), at }),
  z.object({ kind: z.literal('shell'), directory: z.string(), callers: z.array(at.shape.id) }),
  z.object({ kind: z.literal('started'), at, action: z.union([command, edit]) }),
  z.object({
    kind: z.literal('ended'),
    at,
    action: z.union([command.extend({ exit, output: z.string() }), edit]),
    outputFile: z.string().optional(),
  }),
]);

/** The loopback endpoint that the plugin calls. Its address and token are in a file for the user alone. */
export class Bridge {
  private readonly token = randomUUID();
  private readonly server = http.createServer((request, response) => {
    if (!this.isAuthorised(request))
      return void response.writeHead(401, { Connection: 'close' }).end();
    this.answer(request).then(
      (reply) => response.end(JSON.stringify(reply)),
      (error: unknown) =>
        error instanceof WriteFailed
          ? response.writeHead(holdStatus).end()
          : response.end(JSON.stringify({ ok: false, text: `${messageOf(error)} Call again.` })),
    );
  });

  static async open(file: string, handle: Bridge['handle']): Promise<Bridge> {
    const bridge = new Bridge(file, handle);
    await once(bridge.server.listen(0, '127.0.0.1'), 'listening');
    const { port } = bridge.server.address() as AddressInfo;
    const address: BridgeAddress = { url: `http://127.0.0.1:${port}`, token: bridge.token };
    await replaceFile(file, JSON.stringify(address), { mode: 0o600 });
    return bridge;
  }

  private constructor(
    private readonly file: string,
    private readonly handle: (message: BridgeMessage) => Promise<BridgeReply>,
  ) {
    // A connection that closed just as the plugin reused it would lose a command's snapshot.
    this.server.keepAliveTimeout = 0;
  }

  close(): void {
    this.server.close().closeAllConnections();
    if (fs.existsSync(this.file) && fs.readFileSync(this.file, 'utf8').includes(this.token))
      fs.rmSync(this.file);
  }

  private isAuthorised({ headers }: http.IncomingMessage): boolean {
    const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
    return timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${this.token}`));
  }

  private async answer(request: http.IncomingMessage): Promise<BridgeReply> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of request as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size <= limits.toolCallBytes) chunks.push(chunk);
    }
    if (size > limits.toolCallBytes) {
      return {
        ok: false,
        text: 'A tool call can be at most 1 MB, and nothing was done. Send less at a time.',
      };
    }
    const message = messageSchema.safeParse(parseJson(Buffer.concat(chunks).toString()));
    return message.success
      ? this.handle(message.data)
      : { ok: false, text: 'The call was malformed, and nothing was done.' };
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
