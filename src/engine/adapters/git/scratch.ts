import fs from 'node:fs';
import path from 'node:path';
import stripAnsi from 'strip-ansi';
import { messageOf } from '../../base/errors';
import { tail } from '../../base/limits';
import type { BranchUpdate, NewCommit, Scratch } from '../../model/git-ports';
import { pathsOf } from '../../model/trees';
import { withoutSecrets } from '../secrets';
import { namesIn } from '../system';
import {
  git,
  type GitOptions,
  joinWithNul,
  nameOf,
  repositoryOf,
  splitOnNul,
  type User,
} from './git';
import { submodulesOf } from './linking';
import type { ObjectStore } from './objects';
import { writeFiles } from './writing';

/** The folders in which hooks find their tools. A fresh checkout has none of them. */
const toolFolder = /(^|\/)(node_modules|\.?venv|vendor)\/$/;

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
    const input = joinWithNul(inside.map((name) => `./${name}`));
    const ignored = await git(['check-ignore', '-z', '--stdin'], { cwd: this.root, input }).catch(
      () => '',
    );
    const fine = new Set(inside);
    for (const name of splitOnNul(ignored)) fine.delete(name.slice(2));
    return paths.filter((file) => !fine.has(nameFor(file)));
  }

  async commit(branch: BranchUpdate, commits: NewCommit[], signal: AbortSignal): Promise<string> {
    const { name, before = '', mark } = branch;
    const ref = `refs/heads/${name}`;
    const { user } = this.around;
    // This fails if somebody has just made or moved the branch.
    await this.git('update-ref', '--create-reflog', '-m', mark, ref, 'HEAD', before);
    // Hooks may look at the branch's name, so the commits are made on the branch itself.
    await this.git('symbolic-ref', 'HEAD', ref);
    const hooks = await this.lendHooks();
    const options = { cwd: this.directory, env: { GIT_REFLOG_ACTION: mark }, user, signal };
    for (const commit of commits)
      await this.add(commit, hooks, options).catch((error: unknown) => {
        throw new Error(tail(stripAnsi(withoutSecrets(messageOf(error), user.env))));
      });
    const tip = await this.git('rev-parse', ref);
    // A hook may have left the files otherwise than it committed them.
    await this.switchTo(tip);
    await this.git('clean', '-fdq');
    return tip;
  }

  private async add(
    { message, changes, merges }: NewCommit,
    hooks: string,
    options: GitOptions,
  ): Promise<void> {
    if (merges) {
      await git(['merge', '--quiet', '--no-ff', '--no-commit', '--strategy=ours', merges], options);
      await this.git('read-tree', '--reset', '-u', merges);
    }
    await writeFiles(this.around.objects, { directory: this.directory, top: this.root }, changes);
    const update = ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'];
    await git(['-c', 'core.safecrlf=false', ...update], {
      ...options,
      input: joinWithNul(pathsOf(changes)),
    });
    // Git's own conversions, as of line endings, can make a change vanish.
    if (!merges && !(await this.git('diff-index', '--cached', '--name-only', 'HEAD'))) return;
    const commit = ['commit', '--quiet', '--cleanup=whitespace', '--file=-'];
    await git(['-c', `core.hooksPath=${hooks}`, ...commit], { ...options, input: message });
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
