import fs from 'node:fs';
import path from 'node:path';
import type { GitFolders } from '../../model/sandbox';
import { decodeNames, encodeNames } from '../file-names';
import { runProgram, runProgramNow } from '../programs';

export interface GitOptions {
  cwd: string;
  /** Ends git. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  env?: Record<string, string>;
  input?: string | Buffer;
  /** For what is done in the user's name, with their hooks: their own environment, in place of ours. */
  user?: User;
}

export interface User {
  env: NodeJS.ProcessEnv;
  /** A hook or a signing program may wait for a terminal that is not there. */
  timeoutMs: number;
}

/** A hook or a terminal that started the editor may have left these pointing at some repository. */
const redirections = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;

/** A worktree lies deeper than the user's folder, so on Windows its paths can pass the limit of 260 characters. */
const settings = ['-c', 'core.fsmonitor=false', '-c', 'core.longpaths=true'];

/** Keeps git from fetching an object that a partial clone lacks. Git 2.45 added the first variable. */
export const offline = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '' };

/** For commits that are Taskwright's own plumbing, and that no branch will hold. */
export const ownIdentity = {
  GIT_AUTHOR_NAME: 'Taskwright',
  GIT_AUTHOR_EMAIL: '',
  GIT_COMMITTER_NAME: 'Taskwright',
  GIT_COMMITTER_EMAIL: '',
};

export class GitFailed extends Error {
  override readonly name = 'GitFailed';

  constructor(
    message: string,
    readonly status: unknown,
    readonly output: string,
  ) {
    super(message);
  }

  /** Git gives this the status of any fatal error. Its words are fixed by `LC_ALL`. */
  get outsideRepository(): boolean {
    return this.message.includes('not a git repository');
  }

  /** Whether git gave up because it was kept `offline`. */
  get lacksObject(): boolean {
    return this.message.includes('from promisor remote');
  }
}

function gitEnvironment(): NodeJS.ProcessEnv {
  return { ...withoutRedirections(process.env), GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' };
}

export function environmentOf({ env }: User): NodeJS.ProcessEnv {
  return { ...withoutRedirections(env), ELECTRON_RUN_AS_NODE: undefined, GIT_TERMINAL_PROMPT: '0' };
}

function withoutRedirections(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !redirections.test(name)));
}

export async function gitBytes(args: string[], options: GitOptions): Promise<Buffer> {
  const { cwd, input, user, signal } = options;
  const env = { ...(user ? environmentOf(user) : gitEnvironment()), ...options.env };
  const fail = (cause: string, status: unknown, output = ''): never => {
    const command = args.find((each) => /^[a-z-]{3,}$/.test(each)) ?? '';
    throw new GitFailed(`git ${command} failed: ${cause}`, status, output);
  };
  const { status, timedOut, stdout, stderr } = await runProgram('git', [...settings, ...args], {
    cwd,
    env,
    input: typeof input === 'string' ? encodeNames(input) : input,
    signal,
    timeoutMs: user?.timeoutMs,
  }).catch((error: unknown) => {
    signal?.throwIfAborted();
    const { code, message } = error as NodeJS.ErrnoException;
    return fail(code === 'ENOENT' ? `git is not installed, or ${cwd} is gone.` : message, code);
  });
  if (status === 0) return stdout;
  const cause = `${timedOut ? 'The command timed out.\n' : ''}${stderr.trim()}`;
  return fail(cause, status, decodeNames(stdout));
}

/** Returns git's trimmed output, or undefined if git fails. */
export async function askGit(args: string[], cwd: string): Promise<string | undefined> {
  return (await git(args, { cwd }).catch(() => undefined))?.trim();
}

export async function git(args: string[], options: GitOptions): Promise<string> {
  return decodeNames(await gitBytes(args, options));
}

/** Returns the entries that a command prints with `-z`. */
export async function gitList(args: string[], options: GitOptions): Promise<string[]> {
  return splitOnNul(await git(args, options));
}

export function joinWithNul(names: string[]): string {
  return names.map((name) => `${name}\0`).join('');
}

export function splitOnNul(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** `askGit` for a caller that cannot wait. */
export function askGitNow(args: string[], cwd: string): string | undefined {
  try {
    return runProgramNow('git', [...settings, ...args], { cwd, env: gitEnvironment() }).trim();
  } catch {
    return undefined;
  }
}

export function isTracked(file: string): boolean {
  return Boolean(askGitNow(['ls-files', '--', file], path.dirname(file)));
}

/** The top of the repository that a folder is part of. A repository that ignores the whole folder does not count. */
export function repositoryOf(directory: string): string | undefined {
  const ask = (...args: string[]): string | undefined => askGitNow(args, directory);
  if (fs.existsSync(path.join(directory, '.git'))) return directory;
  const up = ask('rev-parse', '--show-cdup');
  if (up === undefined || (up && ask('check-ignore', '.') !== undefined)) return undefined;
  return path.resolve(directory, up);
}

/** Returns undefined in a repository with no commit. */
export function headOf(cwd: string): Promise<string | undefined> {
  return askGit(['rev-parse', '--verify', 'HEAD'], cwd);
}

/** A file's path from a folder, as git writes it. */
export function nameOf(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, '/');
}

export async function gitFoldersOf(directory: string): Promise<GitFolders | undefined> {
  const top = repositoryOf(directory);
  const folders = ['--path-format=absolute', '--git-dir', '--git-common-dir'];
  const [own, common] = (top && (await askGit(['rev-parse', ...folders], top)))?.split('\n') ?? [];
  return top && own && common ? { top, own, common } : undefined;
}
