import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import type { Followable, TranscriptEntry } from '../../../model/runtime';
import { startProgram } from '../../programs';
import { requestMs, type Site } from '../adapter';
import { orGone } from '../faults';
import { Client } from './client';
import { transcriptOf } from './messages';

/** Long enough for a run to read all its conversations through one server. */
const lingerMs = 2000;

/**
 * The user's own conversations, which are in their database and not in ours. They are read through a
 * short-lived private server: unlike the background service, such a server resumes nothing.
 */
export class History {
  private server?: { child: ChildProcess; client: Promise<Client> };
  private readers = 0;
  private linger?: NodeJS.Timeout;

  constructor(private readonly site: Site) {}

  list(project: string): Promise<Followable[]> {
    return this.read(async (client) => {
      const { data } = await client.call(({ session }) =>
        session.list({ project, parentID: null, limit: 1000 }),
      );
      return data.map(({ id, title = 'Untitled', time }) => ({
        id,
        title,
        updatedAt: time.updated,
      }));
    });
  }

  transcript(id: string): Promise<TranscriptEntry[] | undefined> {
    return this.read((client) => orGone(client.messages(id).then(transcriptOf)));
  }

  private async read<T>(reader: (client: Client) => Promise<T>): Promise<T> {
    clearTimeout(this.linger);
    this.readers++;
    try {
      return await reader(await (this.server ??= this.start()).client);
    } finally {
      if (--this.readers === 0) this.linger = setTimeout(() => this.stop(), lingerMs);
    }
  }

  private start(): NonNullable<History['server']> {
    const { binary, directory: cwd, env } = this.site;
    const password = randomUUID();
    const child = startProgram(
      binary,
      ['serve', '--stdio', '--hostname', '127.0.0.1', '--port', '0'],
      {
        cwd,
        env: { ...env, OPENCODE_PASSWORD: password },
        stdio: ['pipe', 'pipe', 'ignore'],
      },
    );
    const listening = new Promise<string>((resolve, reject) => {
      const fail = (): void => reject(new Error('OpenCode could not open your own conversations.'));
      setTimeout(fail, requestMs).unref();
      child.once('error', reject).once('exit', fail);
      if (child.stdout) createInterface({ input: child.stdout }).once('line', resolve);
    });
    const client = listening.then(
      (line) => new Client({ url: (JSON.parse(line) as { url: string }).url, password }),
    );
    return { child, client };
  }

  /** The server exits when its input closes, and so also with this process. */
  private stop(): void {
    this.server?.child.stdin?.destroy();
    this.server = undefined;
  }
}
