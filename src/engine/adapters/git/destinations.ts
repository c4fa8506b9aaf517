import which from 'which';
import { Refusal, refuseField } from '../../base/errors';
import { listed, shorten } from '../../base/prose';
import type { BaseChoice } from '../../model/git-ports';
import type { Destination } from '../../results/state/result';
import { runProgram } from '../programs';
import { askGit, environmentOf, git, type User } from './git';
import { comparePageOf, type Host, hostOf, withoutCredentials } from './hosts';

const programs = [
  { name: 'gh', kind: 'github', variable: 'GH_HOST' },
  { name: 'glab', kind: 'gitlab', variable: 'GITLAB_HOST' },
] as const;

/** Works out where a branch is pushed, and where its pull request goes. Nothing here uses the network. */
export class Destinations {
  constructor(
    private readonly directory: string,
    private readonly user: () => User,
  ) {}

  async of(branch: string, choice: BaseChoice): Promise<Destination> {
    const remote = await this.pushRemoteOf(branch, choice.began);
    const own = await this.hostOf(remote);
    const { remote: target, base } = await this.baseFor(remote, own, choice);
    const host = target === remote ? own : await this.hostOf(target);
    const fork = host?.path === own?.path ? undefined : own?.path;
    const format = ['--reverse', '--no-show-signature', '--format=%H %s'];
    const log = await this.ask('log', ...format, ...outgoingRange(branch, [remote, target]));
    return {
      remote,
      baseRemote: target,
      base,
      url: withoutCredentials((await this.ask('remote', 'get-url', '--push', remote)) ?? ''),
      commits: (log ? log.split('\n') : []).map((line) => {
        const [id = '', ...words] = line.split(' ');
        return { id, subject: words.join(' ') };
      }),
      repository: host && `${host.hostname}/${host.path}`,
      fork,
      program: host && this.programFor(host),
      comparePage: host && comparePageOf(host, { branch, base, fork }),
    };
  }

  async pushRemoteOf(branch: string, began?: string): Promise<string> {
    const remotes = await this.remotes();
    const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
    const configured = await Promise.all(keys.map((key) => this.ask('config', key)));
    const ofBase = began && (await this.ask('config', `branch.${began}.remote`));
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

  /** Splits a name such as origin/main. */
  async remoteIn(name: string): Promise<string | undefined> {
    return (await this.remotes())
      .sort((a, b) => b.length - a.length)
      .find((each) => name.startsWith(`${each}/`));
  }

  private async baseFor(
    pushRemote: string,
    own: Host | undefined,
    { began = 'HEAD', chosen }: BaseChoice,
  ): Promise<{ remote: string; base?: string }> {
    const wanted = chosen ?? began;
    const named = await this.remoteIn(wanted);
    const name = named ? wanted.slice(named.length + 1) : wanted;
    const meant = named ?? (await this.usualTarget(began));
    const isBeside = own && meant && (await this.hostOf(meant))?.hostname === own.hostname;
    const remote = isBeside ? meant : pushRemote;
    const base = await this.branchOn(remote, name);
    if (chosen === undefined)
      return { remote, base: base ?? (await this.branchOn(remote, 'HEAD')) };
    return base
      ? { remote, base }
      : refuseField(
          'base',
          `Your repository has no branch "${shorten(name, 60)}" on ${remote}. Check the name, or run: git fetch ${remote}`,
        );
  }

  /** The repository that `gh` or `glab` was told to use, or else the one that the starting branch follows. */
  private async usualTarget(began: string): Promise<string | undefined> {
    const defaults = await this.ask('config', '--get-regexp', '^remote\\..*\\.(gh|glab)-resolved$');
    const [, remote] = /^remote\.(.+)\.\w+-resolved base$/m.exec(defaults ?? '') ?? [];
    return remote ?? this.ask('config', `branch.${began}.remote`);
  }

  private async branchOn(remote: string, name: string): Promise<string | undefined> {
    const prefix = `refs/remotes/${remote}/`;
    const ref = await this.ask('rev-parse', '--verify', '--symbolic-full-name', prefix + name);
    return ref?.startsWith(prefix) ? ref.slice(prefix.length) : undefined;
  }

  private async hostOf(remote: string): Promise<Host | undefined> {
    const address = (await this.ask('remote', 'get-url', remote)) ?? '';
    const host = await hostOf(address, (name) => this.resolveAlias(name));
    if (host?.kind !== 'unknown') return host;
    for (const program of programs)
      if (await this.isSignedIn(program, host.hostname)) return { ...host, kind: program.kind };
    return host;
  }

  /** Asks the SSH command that git would use. As an alias of git's, that runs in git's own shell on every system. */
  private async resolveAlias(name: string): Promise<string | undefined> {
    if (!/^\w[\w.-]*$/.test(name)) return undefined;
    const user = this.user();
    const ssh = user.env.GIT_SSH_COMMAND ?? (await this.ask('config', 'core.sshCommand')) ?? 'ssh';
    const args = ['-c', `alias.ssh-settings=!${ssh}`, 'ssh-settings', '-G', name];
    const settings = await git(args, { cwd: this.directory, user }).catch(() => '');
    return /^hostname (\S+)/m.exec(settings)?.[1];
  }

  /** A company's own GitHub or GitLab may have any name, and is known by the user's login to it. */
  private async isSignedIn(
    { name, variable }: (typeof programs)[number],
    hostname: string,
  ): Promise<boolean> {
    const user = this.user();
    if (user.env[variable]?.replace(/^https?:\/\/|\/$/g, '') === hostname) return true;
    const env = { ...environmentOf(user), GLAB_CHECK_UPDATE: 'false', USER: undefined };
    const args = ['config', 'get', 'user', `--host=${hostname}`];
    const asked = await runProgram(name, args, { env, timeoutMs: user.timeoutMs }).catch(() => {});
    return asked?.status === 0 && asked.stdout.toString().trim() !== '';
  }

  private programFor(host: Host): Destination['program'] {
    const { name } = programs.find(({ kind }) => kind === host.kind) ?? {};
    const { PATH, Path } = this.user().env;
    return name && which.sync(name, { path: PATH ?? Path, nothrow: true }) ? name : undefined;
  }

  private async remotes(): Promise<string[]> {
    return (await this.ask('remote'))?.split('\n').filter(Boolean) ?? [];
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return askGit(args, this.directory);
  }
}

/** Selects the commits of a branch that none of some remotes is known to have. */
export function outgoingRange(branch: string, remotes: string[]): string[] {
  return [`refs/heads/${branch}`, '--not', ...remotes.map((each) => `--remotes=${each}`), '--'];
}
