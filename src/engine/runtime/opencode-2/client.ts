import { OpenCode, type OpenCodeClient, type SessionMessageInfo } from '@opencode/client';
import { messageOf } from '../../refusal';
import { failure } from '../failures';
import { authorization, type Endpoint, fetchWithin, requestMs } from '../generation';

const largestPage = 200;

/** OpenCode 2's client, with its failures sorted into the port's. */
export class Client {
  readonly api: OpenCodeClient;

  constructor(endpoint: Endpoint, send = fetchWithin(requestMs)) {
    this.api = OpenCode.make({
      baseUrl: endpoint.url,
      headers: authorization(endpoint),
      async fetch(input, init) {
        const response = await send(input, init).catch((error: unknown) => {
          throw failure(undefined, messageOf(error));
        });
        if (!response.ok) throw failure(response.status, await response.text());
        return response;
      },
    });
  }

  /** The client wraps whatever its `fetch` throws. */
  call<T>(request: (api: OpenCodeClient) => Promise<T>): Promise<T> {
    return request(this.api).catch((error: unknown) => {
      throw error instanceof Error && error.cause instanceof Error ? error.cause : error;
    });
  }

  /** Oldest first. */
  async messages(sessionID: string): Promise<SessionMessageInfo[]> {
    const messages: SessionMessageInfo[] = [];
    for (let from: { order: 'asc' } | { cursor: string } = { order: 'asc' }; ;) {
      const { data, cursor } = await this.call(({ message }) =>
        message.list({ sessionID, limit: largestPage, ...from }),
      );
      messages.push(...data);
      if (data.length < largestPage || !cursor.next) return messages;
      from = { cursor: cursor.next };
    }
  }
}
