import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export interface GitOptions {
  cwd: string;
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
}

function gitEnvironment(): NodeJS.ProcessEnv {
  return { ...undirected(process.env), GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C' };
}

export function environmentOf({ env }: User): NodeJS.ProcessEnv {
  return { ...undirected(env), ELECTRON_RUN_AS_NODE: undefined, GIT_TERMINAL_PROMPT: '0' };
}

function undirected(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !redirections.test(name)));
}

export function gitBytes(args: string[], { cwd, env, input, user }: GitOptions): Promise<Buffer> {
  const environment = { ...(user ? environmentOf(user) : gitEnvironment()), ...env };
  const options = { cwd, env: environment, timeout: user?.timeoutMs, windowsHide: true };
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      ['-c', 'core.fsmonitor=false', ...args],
      { ...options, encoding: 'buffer', maxBuffer: Infinity },
      (error, stdout, stderr) => {
        if (!error) return resolve(stdout);
        const cause =
          error.code === 'ENOENT'
            ? `git is not installed, or ${cwd} is gone.`
            : `${error.killed ? 'It did not end in time.\n' : ''}${stderr.toString().trim()}`;
        reject(
          new GitFailed(
            `git ${args.find((each) => /^[a-z-]{3,}$/.test(each)) ?? ''} failed: ${cause}`,
            error.code,
            stdout.toString(),
          ),
        );
      },
    );
    // A git that fails early closes its input, and its own message is the better one.
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Nothing, if git says no. */
export async function askGit(args: string[], cwd: string): Promise<string | undefined> {
  return (await git(args, { cwd }).catch(() => undefined))?.trim();
}

export async function git(args: string[], options: GitOptions): Promise<string> {
  return (await gitBytes(args, options)).toString();
}

export function splitOnNul(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** The same, for a caller that cannot wait. */
export function askGitNow(args: string[], cwd: string): string | undefined {
  try {
    const options = { cwd, env: gitEnvironment(), windowsHide: true };
    return execFileSync('git', args, { ...options, stdio: 'pipe' })
      .toString()
      .trim();
  } catch {
    return undefined;
  }
}

/** The top of the repository that a folder is part of. One that ignores it as a whole does not count. */
export function repositoryOf(directory: string): string | undefined {
  const ask = (...args: string[]): string | undefined => askGitNow(args, directory);
  if (fs.existsSync(path.join(directory, '.git'))) return directory;
  const up = ask('rev-parse', '--show-cdup');
  if (up === undefined || (up && ask('check-ignore', '.') !== undefined)) return undefined;
  return path.resolve(directory, up);
}

/** Nothing, where there is no commit. */
export function headOf(cwd: string): Promise<string | undefined> {
  return askGit(['rev-parse', '--verify', 'HEAD'], cwd);
}

/** A file's path from a folder, as git writes it. */
export function nameOf(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, '/');
}
