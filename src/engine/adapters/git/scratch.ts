import fs from 'node:fs';
import path from 'node:path';
import stripAnsi from 'strip-ansi';
import { messageOf, Refusal } from '../../base/errors';
import { tail } from '../../base/limits';
import type { NewCommit, Scratch } from '../../model/repository';
import { withoutSecrets } from '../secrets';
import { namesIn } from '../system';
import { askGit, git, nameOf, repositoryOf, splitOnNul, type User } from './git';
import { submodulesOf } from './linking';
import type { ObjectStore } from './objects';
import { writeChanges } from './writing';

/** Where hooks find their tools. A fresh checkout has none of it. */
const toolFolder = /(^|\/)(node_modules|\.?venv|vendor)\/$/;

const madeByUs = 'Taskwright: about to commit';

/** A runner that was killed in a hook has left a checkout on a branch that got no commit. */
export async function dropUnfinishedBranch(cwd: string): Promise<void> {
  const ref = fs.existsSync(cwd) && (await askGit(['symbolic-ref', 'HEAD'], cwd));
  if (ref && (await askGit(['reflog', 'show', '--format=%gs', ref, '--'], cwd)) === madeByUs)
    await askGit(['update-ref', '-d', ref], cwd);
}

/** A checkout that exists for one commit. */
export class ScratchCheckout implements Scratch {
  private readonly root: string;

  constructor(
    readonly directory: string,
    private readonly around: { original: string; objects: ObjectStore; user: User },
  ) {
    this.root = repositoryOf(directory) ?? directory;
  }

  async switchTo(commit: string): Promise<void> {
    await this.git('update-ref', '--no-deref', 'HEAD', commit);
    await this.git('read-tree', '--reset', '-u', commit);
    fs.mkdirSync(this.directory, { recursive: true });
  }

  async uncommittable(paths: string[]): Promise<string[]> {
    const submodules = await submodulesOf(this.root);
    const nameFor = (file: string): string => nameOf(this.root, path.resolve(this.directory, file));
    const inside = paths
      .map(nameFor)
      .filter((name) => !/^\.\.\/|(^|\/)\.git\//.test(name))
      .filter((name) => !submodules.some((each) => name.startsWith(`${each}/`)));
    const input = inside.map((name) => `./${name}\0`).join('');
    const ignored = await git(['check-ignore', '-z', '--stdin'], { cwd: this.root, input }).catch(
      () => '',
    );
    const fine = new Set(inside);
    for (const name of splitOnNul(ignored)) fine.delete(name.slice(2));
    return paths.filter((file) => !fine.has(nameFor(file)));
  }

  async commit(
    { name, isNew }: { name: string; isNew: boolean },
    commits: NewCommit[],
  ): Promise<string> {
    const ref = `refs/heads/${name}`;
    const before = await this.git('rev-parse', 'HEAD');
    // With an old value that does not hold, as when somebody has just made the branch, this fails.
    await this.git(
      'update-ref',
      '--create-reflog',
      '-m',
      madeByUs,
      ref,
      before,
      isNew ? '' : before,
    );
    try {
      // Hooks may look at the branch's name.
      await this.git('symbolic-ref', 'HEAD', ref);
      const hooks = await this.lendHooks();
      for (const commit of commits) await this.add(commit, hooks);
    } catch (error) {
      await this.git('update-ref', '--no-deref', 'HEAD', before);
      await this.git('update-ref', ...(isNew ? ['-d', ref] : [ref, before]));
      const output = tail(stripAnsi(withoutSecrets(messageOf(error), this.around.user.env)));
      throw new Refusal('not-allowed', `Nothing was committed, and nothing is lost.\n\n${output}`);
    }
    const tip = await this.git('rev-parse', ref);
    // A hook may have left the files otherwise than it committed them.
    await this.switchTo(tip);
    await this.git('clean', '-fdq');
    return tip;
  }

  private async add({ message, changes, merges }: NewCommit, hooks: string): Promise<void> {
    const { directory: cwd } = this;
    const { objects, user } = this.around;
    if (merges) {
      await git(['merge', '--quiet', '--no-ff', '--no-commit', '--strategy=ours', merges], {
        cwd,
        user,
      });
      await this.git('read-tree', '--reset', '-u', merges);
    }
    await writeChanges(objects, cwd, changes);
    const input = changes.map((change) => `${change.path}\0`).join('');
    const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await git(['-c', 'core.safecrlf=false', ...update], { cwd, input, user });
    // Git's own conversions, as of line endings, can make a change vanish.
    if (!merges && !(await this.git('diff', '--cached', '--name-only'))) return;
    const commit = ['commit', '--quiet', '--cleanup=whitespace', '--file=-'];
    await git(['-c', `core.hooksPath=${hooks}`, ...commit], { cwd, input: message, user });
  }

  /** Returns the user's folder of hooks, which may be one that git ignores. The tools that they call are linked in. */
  private async lendHooks(): Promise<string> {
    const cwd = repositoryOf(this.around.original) ?? this.around.original;
    const where = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
    const hooks = (await git(where, { cwd, user: this.around.user })).trim();
    if (namesIn(hooks).every((name) => name.endsWith('.sample'))) return hooks;
    const list = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
    for (const folder of splitOnNul(await git(list, { cwd })).filter((each) =>
      toolFolder.test(each),
    )) {
      const [theirs, ours] = [path.join(cwd, folder), path.join(this.root, folder)];
      // A link in the folder's own place would not be ignored.
      if (fs.mkdirSync(ours, { recursive: true }) === undefined) continue;
      for (const name of namesIn(theirs))
        fs.symlinkSync(path.join(theirs, name), path.join(ours, name), 'junction');
    }
    return hooks;
  }

  private async git(...args: string[]): Promise<string> {
    return (await git(args, { cwd: this.root })).trim();
  }
}
