import fs from 'node:fs';
import os from 'node:os';
import { escapeRegExp } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import which from 'which';
import { messageOf, Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import type { Remotes } from '../../model/git-ports';
import type { Destination } from '../../results/state/result';
import { runProgram } from '../programs';
import { withoutSecrets } from '../secrets';
import { askGit, environmentOf, git, repositoryOf, type User } from './git';
import { comparePageOf, type Host, hostOf, withoutCredentials } from './hosts';

/** Beyond the providers' keys: what hosts and clouds issue, and keys in PEM. */
const issuedSecret =
  /\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{15,}|AKIA[A-Z\d]{16}|xox[a-z]-[\w-]{10,}|npm_\w{30,})|-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*-----|$)/g;
const absolutePath = /(?<![\w.:/~-])(?:(?:file:\/\/)?\/([\w.-]+)\/|[A-Z]:[\\/])[^\s`'")\]]*/g;
/** Folders at the root that are the same on every machine, and those that hold people's own on some. */
const commonRoots = /^(usr|bin|sbin|etc|dev|lib|proc|sys)$/;
const personalRoots = /^(home|Users|root|tmp|private|var|mnt|Volumes|workspaces?)$/;

/** Pushes with the user's git, and opens pull requests with their `gh` or `glab`. */
export class GitRemotes implements Remotes {
  constructor(
    private readonly directory: string,
    private readonly user: () => User,
  ) {}

  async destinationOf(branch: string, wanted: string | undefined): Promise<Destination> {
    const remote = await this.remoteFor(branch, wanted);
    const base = await this.baseOn(remote, wanted);
    const range = [`refs/heads/${branch}`, '--not', `--remotes=${remote}`, '--'];
    const log = await this.ask(
      'log',
      '--reverse',
      '--no-show-signature',
      '--format=%H %s',
      ...range,
    );
    const host = await this.hostOf(remote);
    return {
      remote,
      base,
      url: withoutCredentials((await this.ask('remote', 'get-url', '--push', remote)) ?? ''),
      commits: (log ? log.split('\n') : []).map((line) => {
        const [id = '', ...words] = line.split(' ');
        return { id, subject: words.join(' ') };
      }),
      program: host?.programs.find((name) =>
        which.sync(name, { path: this.user().env.PATH, nothrow: true }),
      ),
      comparePage: host && comparePageOf(host, branch, base),
    };
  }

  async fetch(branch: string): Promise<void> {
    const remote = (await this.remotes())
      .sort((a, b) => b.length - a.length)
      .find((each) => branch.startsWith(`${each}/`));
    if (!remote) throw new Refusal('not-found', `No remote has ${branch} to fetch.`);
    // A symbolic name, such as origin/HEAD, stands for another.
    const ref =
      (await this.ask('symbolic-ref', `refs/remotes/${branch}`)) ?? `refs/remotes/${branch}`;
    const source = ref.replace(`refs/remotes/${remote}/`, 'refs/heads/');
    const only = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--recurse-submodules=no'];
    const args = ['fetch', '--quiet', '--refmap=', ...only, '--', remote, `+${source}:${ref}`];
    await git(args, { cwd: this.directory, user: this.user() }).catch((error: unknown) => {
      throw new Refusal('not-allowed', this.hideSecrets(messageOf(error)));
    });
  }

  async push(
    branch: string,
    tip: string,
    { remote }: Destination,
    signal: AbortSignal,
  ): Promise<void> {
    const user = this.user();
    const ref = `refs/heads/${branch}`;
    const args = [
      'push',
      '--no-follow-tags',
      '--recurse-submodules=no',
      '--',
      remote,
      `${tip}:${ref}`,
    ];
    await git(args, { cwd: this.directory, user, signal }).catch((error: unknown) => {
      throw new Refusal(
        'not-allowed',
        `Nothing was pushed.\n\n${this.hideSecrets(messageOf(error))}`,
      );
    });
    await this.ask('branch', `--set-upstream-to=refs/remotes/${remote}/${branch}`, '--', branch);
  }

  async propose(
    branch: string,
    { remote, base, program }: Destination,
    { title, body }: { title: string; body: string },
  ): Promise<string> {
    // With several remotes, `gh` looks for the branch in the one that the others are forks of.
    const owner =
      (await this.remotes()).length > 1 && (await this.hostOf(remote))?.path.split('/')[0];
    const args =
      program === 'gh'
        ? ['pr', 'create', `--head=${owner ? `${owner}:` : ''}${branch}`, '--body-file=-']
        : ['mr', 'create', `--source-branch=${branch}`, `--description=${body}`, '--yes'];
    const target = base ? [`--${program === 'gh' ? 'base' : 'target-branch'}=${base}`] : [];
    const user = this.user();
    const { status, stdout, stderr } = await runProgram(
      program ?? '',
      [...args, ...target, `--title=${title}`],
      { cwd: this.directory, env: environmentOf(user), timeoutMs: user.timeoutMs, input: body },
    );
    const output = stdout.toString() + stderr;
    // The output also names a pull request that exists already.
    const [address] = /https?:\/\/\S+\/(pull|merge_requests)\/\d+/.exec(output) ?? [];
    if (address && (status === 0 || /already exists/.test(output))) return address;
    throw new Error(`${program} did not create it: ${this.hideSecrets(output).trim()}`);
  }

  redact(text: string, folders: string[]): string {
    const roots = [...folders, this.directory, repositoryOf(this.directory) ?? this.directory];
    const spellings = roots
      .flatMap((root) => [root, encodeURI(root)])
      .sort((a, b) => b.length - a.length);
    const ownFolder = new RegExp(
      String.raw`(?<![\w.-])(?:file://)?(?:${spellings.map(escapeRegExp).join('|')})(?:([\\/])|(?![\w-]|\.\w))`,
      'g',
    );
    const home = this.user().env.HOME ?? os.homedir();
    // An address such as /api/users is no path.
    const isLocal = (found: string, root: string | undefined): boolean =>
      root === undefined ||
      found.includes(home) ||
      personalRoots.test(root) ||
      (!commonRoots.test(root) && fs.existsSync(`/${root}`));
    return this.hideSecrets(text)
      .replace(issuedSecret, '[hidden]')
      .replace(ownFolder, (_, slash) => (slash ? '' : '.'))
      .replace(absolutePath, (found, root: string | undefined) =>
        isLocal(found, root) ? '[local path]' : found,
      );
  }

  private async remoteFor(branch: string, base: string | undefined): Promise<string> {
    const remotes = await this.remotes();
    const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
    const configured = await Promise.all(keys.map((key) => this.ask('config', key)));
    const ofBase = base && (await this.ask('config', `branch.${base}.remote`));
    const only = remotes.length === 1 ? remotes[0] : undefined;
    const remote = [...configured, 'origin', ofBase, only].find(
      (each) => each && remotes.includes(each),
    );
    if (remote) return remote;
    throw new Refusal(
      'not-allowed',
      remotes.length
        ? `Nothing was pushed. Say which of ${listed(remotes)} to push to, with: git config remote.pushDefault <name>`
        : 'Nothing was pushed, because this repository has no remote. Add one with: git remote add origin <url>',
    );
  }

  /** The wanted branch if the remote has it, and else the remote's own default. */
  private async baseOn(remote: string, wanted = 'HEAD'): Promise<string | undefined> {
    const prefix = `refs/remotes/${remote}/`;
    for (const name of [wanted.replace(`${remote}/`, ''), 'HEAD']) {
      const ref = await this.ask('rev-parse', '--verify', '--symbolic-full-name', prefix + name);
      if (ref?.startsWith(prefix)) return ref.slice(prefix.length);
    }
    return undefined;
  }

  private async hostOf(remote: string): Promise<Host | undefined> {
    return hostOf((await this.ask('remote', 'get-url', remote)) ?? '');
  }

  private async remotes(): Promise<string[]> {
    return (await this.ask('remote'))?.split('\n').filter(Boolean) ?? [];
  }

  private hideSecrets(text: string): string {
    return withoutCredentials(withoutSecrets(stripAnsi(text), this.user().env));
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return askGit(args, this.directory);
  }
}
