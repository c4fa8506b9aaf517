import fs from 'node:fs';
import path from 'node:path';
import stripAnsi from 'strip-ansi';
import { messageOf } from '../../base/errors';
import { tail } from '../../base/limits';
import type { BranchUpdate, NewCommit, NewTip, Scratch } from '../../model/git-ports';
import { pathsOf } from '../../model/trees';
import { relocatedVariables } from '../relocation';
import { withoutSecrets } from '../secrets';
import { namesIn } from '../system';
import {
  git,
  gitList,
  type GitOptions,
  joinWithNul,
  nameOf,
  repositoryOf,
  splitOnNul,
  type User,
} from './git';
import { submodulesOf } from './listing';
import type { ObjectStore } from './objects';
import { writeFiles } from './writing';

/** A checkout that exists for one commit. */
export class ScratchCheckout implements Scratch {
  private readonly root: string;

  constructor(
    readonly directory: string,
    /** The commit whose files the checkout has, unless a commit or a hook may have changed them. */
    private checkedOut: string | undefined,
    private readonly around: {
      original: string;
      objects: ObjectStore;
      user: User;
      copyIgnored(): Promise<unknown>;
    },
  ) {
    this.root = repositoryOf(directory) ?? directory;
  }

  async switchTo(commit: string): Promise<void> {
    if (commit === this.checkedOut) return;
    await this.git('update-ref', '--no-deref', 'HEAD', commit);
    await this.git('read-tree', '--reset', '-u', commit);
    await this.git('clean', '-fdq');
    fs.mkdirSync(this.directory, { recursive: true });
    this.checkedOut = commit;
  }

  async filesAt(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    return gitList(['--literal-pathspecs', 'ls-files', '-z', '--', ...paths], {
      cwd: this.directory,
    });
  }

  async uncommittable(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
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

  commit(branch: BranchUpdate, commits: NewCommit[], signal: AbortSignal): Promise<NewTip> {
    return this.commitAll(branch, commits, signal).catch((error: unknown) => {
      throw new Error(tail(stripAnsi(withoutSecrets(messageOf(error), this.around.user.env))));
    });
  }

  private async commitAll(
    branch: BranchUpdate,
    commits: NewCommit[],
    signal: AbortSignal,
  ): Promise<NewTip> {
    const { name, before = '', mark } = branch;
    const ref = `refs/heads/${name}`;
    const { user } = this.around;
    // This fails if somebody has just made or moved the branch.
    await this.git('update-ref', '--create-reflog', '-m', mark, ref, 'HEAD', before);
    // Hooks may look at the branch's name, so the commits are made on the branch itself.
    await this.git('symbolic-ref', 'HEAD', ref);
    const hooks = await this.prepareHooks(signal);
    const env = { ...relocatedVariables(this.directory, user.env), GIT_REFLOG_ACTION: mark };
    const options = { cwd: this.directory, env, user, signal };
    let tree = await this.git('rev-parse', 'HEAD^{tree}');
    this.checkedOut = undefined;
    let isAltered = false;
    for (const commit of commits) {
      const staged = await this.stage(commit, options);
      // Git's own conversions, as of line endings, can make a change vanish.
      if (staged === tree && !commit.merges) continue;
      const args = ['commit', '--quiet', '--cleanup=whitespace', '--file=-'];
      await git(['-c', `core.hooksPath=${hooks}`, ...args], { ...options, input: commit.message });
      tree = await this.git('rev-parse', 'HEAD^{tree}');
      isAltered ||= tree !== staged;
    }
    return { tip: await this.git('rev-parse', ref), isAltered };
  }

  /** Returns the tree that the index then holds. */
  private async stage({ changes, merges }: NewCommit, options: GitOptions): Promise<string> {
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
    return this.git('write-tree');
  }

  /** Returns the folder of hooks. The tools that they call are copies, so that no hook can change the user's own. */
  private async prepareHooks(signal: AbortSignal): Promise<string> {
    const cwd = repositoryOf(this.around.original) ?? this.around.original;
    const where = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
    const hooks = (await git(where, { cwd, user: this.around.user })).trim();
    if (namesIn(hooks).some((name) => !name.endsWith('.sample'))) await this.around.copyIgnored();
    signal.throwIfAborted();
    return hooks;
  }

  private async git(...args: string[]): Promise<string> {
    return (await git(args, { cwd: this.root })).trim();
  }
}
