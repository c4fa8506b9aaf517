import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../../base/errors';
import type { Fence, FenceRequest, GitFolders, Sandbox, SandboxLack } from '../../model/sandbox';
import { moveInto } from '../relocation';
import { listFolder, readJson, realPath, writeJson } from '../system';
import { createFolder, prepareCaches, programsInCaches, tryToCreate } from './caches';
import { looksLikeFile, mayHideRefusal, Refusals } from './refusals';
import { covers, type Places, rulesFor } from './rules';
import { testSandbox } from './self-test';
import { systemSandbox, type SystemSandbox } from './systems';
import { variablesForTools } from './tool-settings';

export interface SandboxOptions {
  /** The user's folder. */
  directory: string;
  /** The stores of all folders, and the store of this one. */
  stores: string;
  root: string;
  /** What commands get. It is read each time, since a client can replace it. */
  env: NodeJS.ProcessEnv;
  /** The PATH of the client that is asking, which may be newer than that of `env`. */
  callersPath?(): string | undefined;
  gitFolders(): Promise<GitFolders | undefined>;
  platform?: NodeJS.Platform;
}

/** The operating system's sandbox, for the commands of one folder's tasks. */
export class CommandSandbox implements Sandbox {
  private tested?: Promise<SystemSandbox | SandboxLack>;
  private git?: GitFolders;
  private caches?: { env: string; folders: string[] };
  private readonly allowedFile: string;

  constructor(private readonly options: SandboxOptions) {
    this.allowedFile = path.join(options.root, 'allowed-writes.json');
  }

  async lack({ again = false } = {}): Promise<SandboxLack | undefined> {
    if (again && this.tested && 'cause' in (await this.tested)) this.tested = undefined;
    const found = await this.system();
    return 'cause' in found ? found : undefined;
  }

  async fence({ workFolders, allowWrite, isSetUp = false }: FenceRequest): Promise<Fence> {
    const system = await this.system();
    if ('cause' in system) throw new Refusal('not-allowed', system.cause);
    this.git ??= await this.options.gitFolders();
    const { env, stores } = this.options;
    const home = realPath(env.HOME || os.homedir());
    const temporary = env.TMPDIR || '/tmp';
    const allowed = allowWrite.map((each) => this.resolve(each, home));
    // Only what exists can be made writable. A missing file is created once the user is asked about it.
    for (const [index, each] of allowed.entries())
      if (!fs.existsSync(each) && !looksLikeFile(allowWrite[index] ?? '')) tryToCreate(each);
    const checkouts = workFolders.map((folder) => this.checkoutAt(folder, home, isSetUp));
    const rules = rulesFor({
      home,
      temporary: [temporary, '/tmp', '/var/tmp', ...besideTemporary(temporary)],
      opened: [...this.cachesIn(home), ...allowed],
      guarded: [
        stores,
        ...programsInCaches(home, env),
        ...checkouts.flatMap(({ guarded }) => guarded),
      ],
      work: checkouts.flatMap(({ work }) => work),
    });
    const refusals = new Refusals(rules, home);
    const checkout = checkouts[0]?.work[0] ?? '';
    return {
      launcher: {
        prefix: system.prefix(rules),
        env: variablesForTools({ home, temporary, checkout }, env),
      },
      refusalOf: (file) => refusals.of(file),
      refusalsIn: (output, folder) => refusals.in(output, folder, system.sign),
      mayExplain: (output) => mayHideRefusal(output, system.sign),
    };
  }

  create(paths: string[]): void {
    for (const each of paths.filter((one) => !fs.existsSync(one))) {
      if (each.endsWith(path.sep)) createFolder(each);
      else fs.writeFileSync(each, '', { flag: 'a' });
    }
  }

  alwaysAllowed(): string[] {
    return readJson<string[]>(this.allowedFile) ?? [];
  }

  keepAlwaysAllowed(paths: string[]): void {
    writeJson(this.allowedFile, paths);
  }

  private system(): Promise<SystemSandbox | SandboxLack> {
    const test = async (): Promise<SystemSandbox | SandboxLack> => {
      const { platform = process.platform, env, root } = this.options;
      const folders = [env.PATH, this.options.callersPath?.()].filter(Boolean);
      const system = systemSandbox(platform, folders.join(path.delimiter));
      return 'cause' in system ? system : ((await testSandbox(system, root)) ?? system);
    };
    return (this.tested ??= test().catch((error: unknown) => {
      this.tested = undefined;
      throw error;
    }));
  }

  private resolve(typed: string, home: string): string {
    const expanded = typed.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home);
    return path.resolve(this.options.directory, expanded.replace(/\/\*{1,2}$/, ''));
  }

  /** A cache may be created later, so missing ones stay on the list. */
  private cachesIn(home: string): string[] {
    const { env } = this.options;
    if (this.caches?.env !== JSON.stringify(env))
      this.caches = { env: JSON.stringify(env), folders: prepareCaches(home, env) };
    return this.caches.folders;
  }

  /** Git runs hooks and the programs that its config names later, outside the sandbox. */
  private checkoutAt(
    folder: string,
    home: string,
    isSetUp: boolean,
  ): Pick<Places, 'work' | 'guarded'> {
    const { git } = this;
    const { directory } = this.options;
    const repository = git ? [git.own, git.common] : [];
    // A folder in a home that is kept in git must not open that whole home.
    const top = git && !covers(git.top, home) ? git.top : directory;
    const worktree = folder === directory ? undefined : (moveInto(folder)?.to ?? folder);
    const own = worktree ? path.join(worktree, '.git') : (git?.common ?? '');
    // bubblewrap protects only what exists.
    if (fs.existsSync(own)) tryToCreate(path.join(own, 'hooks'));
    if (!worktree) return { work: [top, ...repository], guarded: repository.flatMap(settingsIn) };
    return {
      work: [worktree, own],
      guarded: [top, ...repository, ...(isSetUp ? [] : settingsIn(own))],
    };
  }
}

/** Those of a repository, and of the submodules that it keeps. A submodule's name may have slashes. */
function settingsIn(gitFolder: string): string[] {
  const below = (folder: string): string[] =>
    fs.existsSync(path.join(folder, 'HEAD'))
      ? settingsIn(folder)
      : listFolder(folder, '.').flatMap((name) => below(path.join(folder, name)));
  return [
    ...['hooks', 'config', 'config.worktree'].map((name) => path.join(gitFolder, name)),
    ...below(path.join(gitFolder, 'modules')),
  ];
}

/** macOS keeps each user's caches for compilers in a folder beside their temporary one. */
function besideTemporary(temporary: string): string[] {
  return /^(\/private)?\/var\/folders\//.test(temporary) ? [path.join(temporary, '..', 'C')] : [];
}
