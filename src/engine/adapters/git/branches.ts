import pLimit from 'p-limit';
import { limits } from '../../base/limits';
import { shorten } from '../../base/prose';
import type { Branches, BranchUpdate, NewCommits, Scratch } from '../../model/git-ports';
import type { Conventions } from '../../results/state/result';
import { askGit, git, splitOnNul, type User } from './git';
import type { ObjectStore } from './objects';
import { ScratchCheckout } from './scratch';
import type { GitWorktrees } from './worktrees';

/** The id is fixed, so that the next commit removes what a killed runner left. */
const checkoutId = 'commit';

/** Makes branches in a checkout of its own. The user's files, index and HEAD are never touched. */
export class GitBranches implements Branches {
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly directory: string,
    private readonly parts: { worktrees: GitWorktrees; objects: ObjectStore; user(): User },
  ) {}

  async conventions(): Promise<Conventions> {
    const log = await this.ask(
      'log',
      '-50',
      '--no-merges',
      '--no-show-signature',
      '-z',
      '--format=%s%n%b',
    );
    return {
      commits: splitOnNul(log ?? '').map((entry) => {
        const [subject = '', ...body] = entry.trim().split('\n');
        return { subject, hasBody: body.length > 0 };
      }),
      branches: [
        ...new Set([...(await this.namesIn('heads')), ...(await this.namesIn('remotes'))]),
      ],
    };
  }

  tipOf(name: string): Promise<string | undefined> {
    return this.ask('show-ref', '--verify', '--hash', `refs/heads/${name}`);
  }

  async problemWithName(name: string): Promise<string | undefined> {
    const isValid = (await this.ask('check-ref-format', `refs/heads/${name}`)) !== undefined;
    if (!isValid || /^(-|HEAD$|@$|refs\/)/.test(name))
      return `Git does not allow a branch named "${shorten(name, 60)}". Leave out spaces, "..", and any of ~ ^ : ? * [ \\.`;
    // Some file systems cannot tell names apart by their case.
    const wanted = name.toLowerCase();
    const clashes = (other: string): boolean =>
      `${wanted}/`.startsWith(`${other.toLowerCase()}/`) ||
      other.toLowerCase().startsWith(`${wanted}/`);
    const local = (await this.namesIn('heads')).find(clashes);
    const taken = local ?? (await this.namesIn('remotes')).find(clashes);
    const why =
      taken?.length === name.length
        ? 'Taskwright never overwrites a branch'
        : "git does not allow one branch's name to be a path prefix of another's";
    return (
      taken &&
      `There is a branch "${taken}" ${local ? '' : 'on a remote '}already, and ${why}. Choose another name.`
    );
  }

  async checkoutOf(name: string): Promise<string | undefined> {
    const ref = `refs/heads/${name}`;
    // The pattern also matches the branches below a folder of this name.
    const rows = await this.ask('for-each-ref', '--format=%(refname) %(worktreepath)%00', ref);
    const row = rows?.split(/\0\n?/).find((each) => each.startsWith(`${ref} `));
    return row?.slice(ref.length + 1) || undefined;
  }

  async hasMark(name: string, mark: string): Promise<boolean> {
    return (await this.reflogOf(name)).some(({ action }) => action.startsWith(mark));
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.ask('merge-base', '--is-ancestor', commit, tip)) !== undefined;
  }

  async mergeBase(base: string, ...tips: string[]): Promise<string> {
    return (await git(['merge-base', base, ...tips], { cwd: this.directory })).trim();
  }

  async move(name: string, from: string | undefined, to: string): Promise<void> {
    const reason = ['--create-reflog', '-m', 'taskwright: follow the pull request'];
    await git(['update-ref', ...reason, `refs/heads/${name}`, to, from ?? ''], {
      cwd: this.directory,
    });
  }

  async commitsBetween(from: string, to: string): Promise<NewCommits | undefined> {
    const range = [`${from}..${to}`, '--'];
    const all = await this.ask('rev-list', '--count', ...range);
    const options = [`-${limits.commitsTold}`, '--no-show-signature', '--format=%h %s'];
    const log = await this.ask('log', ...options, ...range);
    return all === undefined ? undefined : { lines: log ? log.split('\n') : [], all: Number(all) };
  }

  toCommitIn<T>(commit: string, work: (scratch: Scratch) => Promise<T>): Promise<T> {
    const { worktrees, objects } = this.parts;
    const around = {
      original: this.directory,
      objects,
      user: this.parts.user(),
      copyIgnored: () => worktrees.copyIgnored(checkoutId, { always: [], keepsSetUp: true }),
    };
    return this.inTurn(async () => {
      try {
        await worktrees.createLinked(checkoutId, commit);
        return await work(new ScratchCheckout(worktrees.folderOf(checkoutId), commit, around));
      } finally {
        await worktrees.remove(checkoutId);
      }
    });
  }

  takeBack({ name, before, mark }: BranchUpdate): Promise<boolean> {
    const ref = `refs/heads/${name}`;
    return this.inTurn(async () => {
      // A killed runner has left its checkout on the branch.
      await this.parts.worktrees.remove(checkoutId);
      const log = await this.reflogOf(name);
      const { tip = '', action = '' } = log[0] ?? {};
      if (tip === before || !log.some((entry) => entry.action.includes(mark))) return true;
      if (!action.startsWith(mark) || (await this.checkoutOf(name))) return false;
      await git(['update-ref', ...(before ? [ref, before] : ['-d', ref]), tip], {
        cwd: this.directory,
      });
      return true;
    });
  }

  /** The latest entry comes first. */
  private async reflogOf(name: string): Promise<{ tip: string; action: string }[]> {
    const log = await this.ask('reflog', 'show', '--format=%H %gs', `refs/heads/${name}`, '--');
    return (log?.split('\n') ?? []).map((entry) => {
      const [tip = '', ...words] = entry.split(' ');
      return { tip, action: words.join(' ') };
    });
  }

  private async namesIn(kind: 'heads' | 'remotes'): Promise<string[]> {
    const format = `--format=%(refname:lstrip=${kind === 'heads' ? 2 : 3})`;
    const names = await this.ask('for-each-ref', '--sort=-committerdate', format, `refs/${kind}`);
    return names?.split('\n').filter((name) => name && name !== 'HEAD') ?? [];
  }

  private ask(...args: string[]): Promise<string | undefined> {
    return askGit(args, this.directory);
  }
}
