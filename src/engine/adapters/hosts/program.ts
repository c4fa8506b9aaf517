// Calls a host's API through the user's own `gh` or `glab`, and so with their login.

import stripAnsi from 'strip-ansi';
import * as z from 'zod';
import { minute, second } from '../../base/clock';
import { duration, shorten } from '../../base/prose';
import { runProgram } from '../programs';
import { withoutSecrets } from '../secrets';

export interface Caller {
  directory: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  signal: AbortSignal;
}

/** With this few requests left, the rest are left to the user's other tools. */
const reservedRequests = 50;

const quietly = {
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_PROMPT_DISABLED: '1',
  GLAB_CHECK_UPDATE: 'false',
  NO_COLOR: '1',
  // Each of these would change what the program prints.
  GH_FORCE_TTY: undefined,
  CLICOLOR_FORCE: undefined,
  GH_DEBUG: undefined,
};

const graphqlReply = z.object({
  data: z.record(z.string(), z.unknown()).nullish(),
  errors: z.array(z.object({ message: z.string() })).default([]),
});

interface Response {
  status: number;
  headers: Map<string, string>;
  body: string;
}

/** One program's way to one host. It sends nothing while the host's rate limit says to wait. */
export class HostProgram {
  private waitUntil = 0;

  constructor(
    private readonly name: 'gh' | 'glab',
    readonly hostname: string,
    private readonly caller: () => Caller,
  ) {}

  /** Returns the data that the host could give, and its complaints about the rest. */
  async queryInPart(
    query: string,
    variables: object,
  ): Promise<{ data: Record<string, unknown>; complaints: string }> {
    const options = ['--method=POST', '--header=Content-Type: application/json', '--input=-'];
    const { body } = await this.request(
      ['graphql', ...options],
      JSON.stringify({ query, variables }),
    );
    const { data, errors } = this.parse(graphqlReply, jsonIn(body));
    const complaints = errors.map(({ message }) => message).join(' ');
    return data ? { data, complaints } : this.fail(complaints);
  }

  async query<T>(query: string, variables: object, schema: z.ZodType<T>): Promise<T> {
    const { data, complaints } = await this.queryInPart(query, variables);
    return complaints ? this.fail(complaints) : this.parse(schema, data);
  }

  async get(path: string, ...options: string[]): Promise<string> {
    const { body, complaint } = await this.request([path, ...options]);
    if (complaint) throw new Error(`${this.name} failed: ${this.tidy(complaint)}`);
    return body;
  }

  parse<T>(schema: z.ZodType<T>, reply: unknown): T {
    const { data, error } = schema.safeParse(reply);
    if (!error) return data;
    throw new Error(
      `${this.hostname} gave an answer that Taskwright cannot read. ${shorten(z.prettifyError(error), 200)}`,
    );
  }

  fail(complaint: string): never {
    const remedy = /\b401\b/.test(complaint)
      ? ` Sign in with: ${this.name} auth login --hostname ${this.hostname}`
      : '';
    throw new Error(`${this.hostname} answered: ${this.tidy(complaint)}${remedy}`);
  }

  async run(
    args: string[],
    input?: string,
  ): Promise<{ status: number | null; stdout: string; stderr: string }> {
    const { directory: cwd, env, signal, timeoutMs: wanted } = this.caller();
    const timeoutMs = Math.min(wanted, minute);
    const options = { cwd, env: { ...env, ...quietly }, input, signal, timeoutMs };
    const { status, timedOut, stdout, stderr } = await runProgram(this.name, args, options).catch(
      (error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
        throw new Error(`Reaching ${this.hostname} needs ${this.name}, which is not on PATH.`);
      },
    );
    if (timedOut) throw new Error(`${this.hostname} did not answer in ${duration(timeoutMs)}.`);
    return { status, stdout: stdout.toString(), stderr };
  }

  /** What the program said, as one short sentence that ends where ours begins. */
  tidy(words: string): string {
    const text = shorten(withoutSecrets(stripAnsi(words), this.caller().env), 400);
    return (text || 'Nothing').replace(/(?<![.!?…])$/, '.');
  }

  /** A program may fail although the host has answered, as it does when a query has errors. */
  private async request(
    args: string[],
    input?: string,
  ): Promise<{ body: string; complaint?: string }> {
    this.requireRoom();
    const command = ['api', `--hostname=${this.hostname}`, '--include', ...args];
    const { status, stdout, stderr } = await this.run(command, input);
    const response = responseIn(stdout);
    if (!response) throw new Error(`${this.name} failed: ${this.tidy(stderr)}`);
    this.waitUntil = endOfWait(response);
    if (response.status < 300)
      return { body: response.body, complaint: status === 0 ? undefined : stderr };
    this.requireRoom();
    return this.fail(stderr || `HTTP ${response.status}`);
  }

  private requireRoom(): void {
    if (this.waitUntil > Date.now())
      throw new Error(
        `The rate limit of ${this.hostname} is used up, so it is not asked again before ${new Date(this.waitUntil).toISOString().slice(11, 16)} UTC.`,
      );
  }
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function responseIn(output: string): Response | undefined {
  const [head = '', status] = /^HTTP\/\S+ (\d{3})[^]*?\r?\n\r?\n/.exec(output) ?? [];
  if (!status) return undefined;
  const headers = [...head.matchAll(/^([\w-]+): *(.*?)\r?$/gm)].map(
    ([, name = '', value = '']) => [name.toLowerCase().replace(/^x-/, ''), value] as const,
  );
  return { status: Number(status), headers: new Map(headers), body: output.slice(head.length) };
}

/** GitHub and GitLab have the same headers for this, but for an `X-`. */
function endOfWait({ status, headers }: Response): number {
  const seconds = Number(headers.get('retry-after'));
  if (seconds > 0) return Date.now() + seconds * second;
  if (Number(headers.get('ratelimit-remaining')) <= reservedRequests)
    return Number(headers.get('ratelimit-reset') ?? 0) * second;
  return status === 429 ? Date.now() + minute : 0;
}
