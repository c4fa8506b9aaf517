import fs from 'node:fs';
import os from 'node:os';
import { escapeRegExp } from 'lodash-es';
import stripAnsi from 'strip-ansi';
import { messageOf, Refusal } from '../../base/errors';
import type { BaseChoice, Remotes } from '../../model/git-ports';
import type { Destination, Leak } from '../../results/state/result';
import { scanForSecrets } from '../secret-scanner';
import { withoutSecrets } from '../secrets';
import { Destinations, outgoingRange } from './destinations';
import { askGit, git, gitList, repositoryOf, type User } from './git';
import { withoutCredentials } from './hosts';
import { leaksIn } from './outgoing';

const absolutePath = /(?<![\w.:/~-])(?:(?:file:\/\/)?\/([\w.-]+)\/|[A-Z]:[\\/])[^\s`'")\]]*/g;
/** Folders at the root that are the same on every machine, and those that hold people's own on some. */
const commonRoots = /^(usr|bin|sbin|etc|dev|lib|proc|sys)$/;
const personalRoots = /^(home|Users|root|tmp|private|var|mnt|Volumes|workspaces?)$/;

/** Where GitHub and GitLab look for a repository's template, the likeliest first. */
const templates = {
  github: [
    /^\.github\/pull_request_template(\.md|\.txt)?$/i,
    /^(docs\/)?pull_request_template(\.md|\.txt)?$/i,
  ],
  gitlab: [/^\.gitlab\/merge_request_templates\/default\.md$/i],
};

/** Fetches and pushes with the user's git. */
export class GitRemotes implements Remotes {
  private readonly destinations: Destinations;

  constructor(
    private readonly directory: string,
    private readonly user: () => User,
  ) {
    this.destinations = new Destinations(directory, user);
  }

  destinationOf(branch: string, base: BaseChoice): Promise<Destination> {
    return this.destinations.of(branch, base);
  }

  async fetch(branch: string): Promise<string> {
    const remote = await this.destinations.remoteIn(branch);
    if (!remote) throw new Refusal('not-found', `No remote has ${branch} to fetch.`);
    // A symbolic name, such as origin/HEAD, stands for another.
    const ref =
      (await this.ask('symbolic-ref', `refs/remotes/${branch}`)) ?? `refs/remotes/${branch}`;
    const source = ref.replace(`refs/remotes/${remote}/`, 'refs/heads/');
    const only = ['--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--recurse-submodules=no'];
    const args = ['fetch', '--quiet', '--refmap=', ...only, '--', remote, `+${source}:${ref}`];
    const user = this.user();
    // Nobody waits for a fetch, so it opens no dialog. A program in GIT_ASKPASS often knows the password without one.
    const env = {
      GIT_ASKPASS: user.env.GIT_ASKPASS ?? '',
      SSH_ASKPASS_REQUIRE: user.env.SSH_ASKPASS_REQUIRE ?? 'never',
      GCM_INTERACTIVE: 'never',
    };
    await git(args, { cwd: this.directory, user, env }).catch((error: unknown) => {
      throw new Refusal('not-allowed', this.hideSecrets(messageOf(error)));
    });
    return (await git(['rev-parse', '--verify', ref], { cwd: this.directory })).trim();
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
      const said = this.hideSecrets(messageOf(error));
      throw new Refusal('not-allowed', `Nothing was pushed.\n\n${said}`, { reason: 'push-failed' });
    });
    await this.ask('branch', `--set-upstream-to=refs/remotes/${remote}/${branch}`, '--', branch);
  }

  leaksIn(branch: string, { remote, baseRemote = remote }: Destination): Promise<Leak[]> {
    return leaksIn(this.directory, outgoingRange(branch, [remote, baseRemote]), this.user().env);
  }

  async secretsIn(text: string): Promise<string[]> {
    return (await scanForSecrets(text)).map((secret) => secret.text);
  }

  async templateAt(commit: string, { program }: Destination): Promise<string | undefined> {
    const list = ['ls-tree', '--full-tree', '--name-only', '-z', commit, '--'];
    const folders = ['.', '.github/', 'docs/', '.gitlab/merge_request_templates/'];
    const files = await gitList([...list, ...folders], { cwd: this.directory });
    const { github, gitlab } = templates;
    const [file] = (program === 'glab' ? [...gitlab, ...github] : [...github, ...gitlab]).flatMap(
      (pattern) => files.filter((name) => pattern.test(name)),
    );
    return file && this.ask('cat-file', 'blob', `${commit}:${file}`);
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
      .replace(ownFolder, (_, slash) => (slash ? '' : '.'))
      .replace(absolutePath, (found, root: string | undefined) =>
        isLocal(found, root) ? '[local path]' : found,
      );
  }

  private hideSecrets(text: string): string {
    return withoutCredentials(withoutSecrets(stripAnsi(text), this.user().env));
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return askGit(args, this.directory);
  }
}
