// What the stand-ins for GitHub and GitLab share: a real bare repository, and what people do around it.

import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { defaultFieldResolver, getNamedType, graphql, type GraphQLSchema } from 'graphql';
import { git, type Sandbox } from '../sandbox';

/** The account that `gh` and `glab` are signed in to. */
export const user = 'sample';

export interface Note {
  id: string;
  author: string;
  body: string;
}

export interface Thread {
  id: string;
  path: string;
  line: number;
  /** The commit that the line counts in. */
  head: string;
  isResolved: boolean;
  notes: Note[];
}

export interface Pull {
  number: number;
  branch: string;
  base: string;
  title: string;
  body: string;
  isDraft: boolean;
  state: 'open' | 'merged' | 'closed';
  threads: Thread[];
  reviews: (Note & { verdict: 'approve' | 'request-changes' })[];
  remarks: Note[];
}

export interface Job {
  id: number;
  name: string;
  commit: string;
  status: 'running' | 'passed' | 'failed';
  log: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body: unknown;
}

/** Gives the sample a bare repository beside it as its origin, and returns that. */
export function addOrigin(sandbox: Sandbox) {
  const bare = path.join(sandbox.root, 'origin.git');
  git(sandbox, 'clone', '--bare', '.', bare);
  git(sandbox, 'remote', 'add', 'origin', bare);
  git(sandbox, 'fetch', 'origin');
  return bare;
}

/** A name that begins with "writer" has write access, as the user has. One that ends in "bot" is a bot's. */
export const canWrite = (name: string) => name === user || name.startsWith('writer');
export const isBot = (name: string) => name.endsWith('bot');

export class Forge {
  readonly pulls: Pull[] = [];
  readonly jobs: Job[] = [];
  /** Each request's GraphQL operation, or else its path. */
  readonly requests: string[] = [];
  readonly bare: string;
  /** The most nodes that a page of a list has. */
  pageSize = 100;
  /** Refuses to create a pull request. */
  refusing = false;
  /** May answer a request in the host's place, or leave it unanswered with "hang". */
  intercept: (request: string) => Reply | 'hang' | undefined = () => undefined;
  private server?: http.Server;
  private lastId = 100;

  /** The sample's origin becomes an SSH address on `hostname`, which leads to the bare repository. */
  constructor(
    readonly sandbox: Sandbox,
    readonly hostname: string,
    private readonly program: string,
  ) {
    this.bare = addOrigin(sandbox);
    const ssh = path.join(sandbox.root, 'ssh');
    const serve = `for last; do :; done\ncase "$last" in git-*) exec \${last%% *} '${this.bare}';; esac`;
    fs.writeFileSync(ssh, `#!/bin/sh\n${serve}\n`, { mode: 0o700 });
    git(sandbox, 'config', 'core.sshCommand', `'${ssh}'`);
    git(sandbox, 'remote', 'set-url', 'origin', `git@${hostname}:acme/cart.git`);
    fs.mkdirSync(this.bin);
    fs.symlinkSync(program, path.join(this.bin, path.basename(program)));
  }

  /** To add to an environment, for the host's program to be found. */
  env(PATH: string) {
    return {
      PATH: `${this.bin}${path.delimiter}${PATH}`,
      GH_NO_UPDATE_NOTIFIER: '1',
      GH_TELEMETRY: 'false',
    };
  }

  /** The editor takes its environment from there. */
  addToLoginShell() {
    const { env } = this.sandbox;
    const lines = Object.entries(this.env(env.PATH)).map(
      ([name, value]) => `export ${name}='${value}'\n`,
    );
    fs.writeFileSync(path.join(env.HOME, '.profile'), lines.join(''));
  }

  inOrigin(command: string) {
    return git(this.sandbox, '-C', this.bare, ...command.split(' '));
  }

  tipOf(branch: string) {
    return this.inOrigin(`rev-parse refs/heads/${branch}`).trim();
  }

  conflicts({ base, branch }: Pull) {
    try {
      return !this.inOrigin(`merge-tree --write-tree ${base} ${branch}`);
    } catch {
      return true;
    }
  }

  /** Returns undefined if the branch has an open pull request already. */
  create(wanted: Pick<Pull, 'branch' | 'base' | 'title' | 'body' | 'isDraft'>) {
    if (this.openFor(wanted.branch)) return undefined;
    const number = 7 + this.pulls.length;
    this.pulls.push({ ...wanted, number, state: 'open', threads: [], reviews: [], remarks: [] });
    return this.pulls.at(-1);
  }

  openFor(branch: string) {
    return this.pulls.find((each) => each.branch === branch && each.state === 'open');
  }

  /** A new run of a check on a branch's tip takes the place of the last. */
  run(branch: string, name: string, status: Job['status'], log = '') {
    const commit = this.tipOf(branch);
    const earlier = this.jobs.findIndex((job) => job.commit === commit && job.name === name);
    if (earlier >= 0) this.jobs.splice(earlier, 1);
    this.jobs.push({ id: ++this.lastId, name, commit, status, log });
  }

  note(author: string, body: string): Note {
    return { id: String(++this.lastId), author, body };
  }

  comment(pull: Pull, author: string, place: string, body: string) {
    const [file, line] = place.split(':');
    const thread = {
      id: `T${++this.lastId}`,
      path: file,
      line: Number(line),
      head: this.tipOf(pull.branch),
      isResolved: false,
      notes: [this.note(author, body)],
    };
    pull.threads.push(thread);
    return thread;
  }

  review(pull: Pull, author: string, verdict: 'approve' | 'request-changes', body = '') {
    pull.reviews.push({ ...this.note(author, body), verdict });
  }

  /** Someone runs a script in a clone of their own, and pushes what it has changed. */
  push(branch: string, script: string, message: string) {
    const clone = fs.mkdtempSync(path.join(this.sandbox.root, 'clone-'));
    git(this.sandbox, 'clone', '--quiet', '--branch', branch, this.bare, clone);
    const run = (...args: string[]) =>
      git(
        this.sandbox,
        '-C',
        clone,
        '-c',
        'user.name=Writer',
        '-c',
        'user.email=writer@example.invalid',
        ...args,
      );
    run('-c', `alias.script=!${script}`, 'script');
    run('add', '--all');
    run('commit', '--quiet', '--allow-empty', '-m', message);
    run('push', '--quiet', '--force', 'origin', branch);
    return this.tipOf(branch);
  }

  /** A query that the host's schema does not allow fails, and so does a reply that does not fit it. */
  async answer(schema: GraphQLSchema, rootValue: object, request: string): Promise<Reply> {
    const { query: source, variables: variableValues } = JSON.parse(request);
    const body = await graphql({
      schema,
      source,
      variableValues,
      rootValue,
      fieldResolver: (parent, args, context, info) => {
        const value = defaultFieldResolver(parent, args, context, info);
        const isList =
          Array.isArray(value) && getNamedType(info.returnType).name.endsWith('Connection');
        return isList ? this.pageOf(value, args) : value;
      },
    });
    return { body };
  }

  /** `where` is a socket's path, or 0 for any free port of the loopback. */
  async listen(where: string | 0, route: (url: URL, body: string) => Reply | Promise<Reply>) {
    const server = (this.server = http.createServer((request, response) => {
      void text(request).then(async (body) => {
        const url = new URL(request.url ?? '', `https://${this.hostname}`);
        const name = /^\{.*?"query":"\s*(?:query|mutation) (\w+)/.exec(body)?.[1] ?? url.pathname;
        this.requests.push(name);
        const reply = this.intercept(name) ?? (await route(url, body));
        if (reply === 'hang') return;
        const isText = typeof reply.body === 'string';
        const type = { 'content-type': isText ? 'text/plain' : 'application/json' };
        response.writeHead(reply.status ?? 200, { ...type, ...reply.headers });
        response.end(isText ? reply.body : JSON.stringify(reply.body));
      });
    }));
    await once(where === 0 ? server.listen(0, '127.0.0.1') : server.listen(where), 'listening');
    return server.address();
  }

  close() {
    this.server?.closeAllConnections();
    this.server?.close();
  }

  private get bin() {
    return path.join(this.sandbox.root, `${path.basename(this.program)}-bin`);
  }

  private pageOf(
    all: unknown[],
    { first = 100, last, after }: { first?: number; last?: number; after?: string },
  ) {
    const start = last ? Math.max(0, all.length - last) : Number(after ?? 0);
    const end = last ? all.length : Math.min(all.length, start + Math.min(first, this.pageSize));
    const pageInfo = { hasNextPage: end < all.length, endCursor: String(end) };
    return { nodes: all.slice(start, end), totalCount: all.length, pageInfo };
  }
}
