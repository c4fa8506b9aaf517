import fs from 'node:fs';
import path from 'node:path';
import { union } from 'lodash-es';
import { limits } from '../../../base/limits';
import type {
  CopyRequest,
  IgnoredExchange,
  IgnoredFile,
  SetUpRecord,
  Start,
  Worktrees,
} from '../../../model/git-ports';
import type { AgentCommit } from '../../../results/state/result';
import type { LeftOut } from '../../../results/state/worktree';
import { originFile } from '../../relocation';
import { renameNow } from '../../renaming';
import { namesIn } from '../../system';
import { agentCommitsIn } from '../agent-commits';
import { askGit, askGitNow, git, joinWithNul, nameOf, repositoryOf } from '../git';
import { listIgnored, rootsMatching } from '../listing';
import { treeWith } from '../tree-editing';
import type { TreeStore } from '../tree-store';
import { treeOf, usesWorktrees, wholeSnapshot } from '../trees';
import { writeFiles } from '../writing';
import { exchangeIgnored, forgetExchanges } from './exchange';
import { checkOutTree, filesInTree, makeRoomFor, turnLinksInward } from './filling';
import { IgnoredFiles, type Surroundings } from './ignored-files';
import { copyLarge, untouchedLargeCopies } from './large-files';
import { outwardLinks } from './outward-links';
import {
  commitAll,
  copyIndex,
  fetchedSubmoduleFiles,
  makeOwnRepository,
  mirrorCheckout,
} from './own-repository';
import { Place } from './place';
import { Pool } from './pool';
import { isWithin } from './survey';
import { removeAll } from './walk';

/** The worktrees of one project. Each is taken from a pool, and filled from a snapshot or a commit. */
export class GitWorktrees implements Worktrees {
  readonly pool: Pool;
  /** The untracked files that the last snapshot of the user's checkout found too large to store. */
  private large?: string[];

  constructor(
    private readonly directory: string,
    /** The project's store. */
    private readonly store: string,
    private readonly trees: TreeStore,
  ) {
    this.pool = new Pool(path.join(store, 'spare-worktrees'), () => path.basename(this.original()));
  }

  hasGit(): boolean {
    return repositoryOf(this.directory) !== undefined;
  }

  isUsual(): boolean {
    return usesWorktrees(this.directory);
  }

  commitOf(revision: string): string | undefined {
    const args = ['rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`];
    return this.hasGit() ? askGitNow(args, this.directory) : undefined;
  }

  folderOf(id: string): string {
    return path.join(this.placeOf(id).root, path.relative(this.original(), this.directory));
  }

  fromTop(file: string): string {
    return nameOf(this.directory, path.join(this.original(), file));
  }

  isInOriginal(file: string): boolean {
    return isWithin(this.original(), file) && !isWithin(this.store, file);
  }

  /** Untracked files that are too large to store are left out. */
  async snapshotOriginal(): Promise<string> {
    const selection = { mostBytes: limits.storedFileBytes, allTracked: true };
    const { id, large } = await this.trees.take(this.original(), selection);
    this.large = large;
    return wholeSnapshot(id);
  }

  async create(id: string, { files, commit, included }: Start): Promise<void> {
    const { objects } = this.trees;
    const original = this.original();
    const tree = files && treeOf(files);
    const { place, contents, ignored } = await this.lease(
      id,
      commit,
      tree
        ? filesInTree(tree, objects.withLent())
        : filesInTree(commit ?? 'HEAD', { cwd: original }),
    );
    const { root } = place;
    const index = place.file('git-index');
    if (tree) this.trees.seed(root, await checkOutTree(place, tree, objects));
    await makeOwnRepository(original, root, { commit, checksOut: !tree, index, ignored });
    turnLinksInward(root, original, contents);
    if (tree && !this.large) await this.snapshotOriginal();
    await copyLarge(place, this.surroundings(), tree ? (this.large ?? []) : []);
    if (tree) await commitAll(root, untouchedLargeCopies(place));
    if (fs.existsSync(path.join(root, '.git', 'index')))
      copyIndex(path.join(root, '.git', 'index'), index);
    fs.mkdirSync(this.folderOf(id), { recursive: true });
    await this.include(id, included);
    await this.ignoredFilesOf(id).copy('first');
  }

  /** Makes a worktree that shares the user's branches, for a commit that they have asked for. No agent works in it. */
  async createLinked(id: string, commit: string): Promise<void> {
    const original = this.original();
    const { place, ignored } = await this.lease(id, commit, filesInTree(commit, { cwd: original }));
    const { root } = place;
    // Git links only a folder that is empty.
    const [aside, index] = [place.file('aside'), place.file('git-index')];
    renameNow(root, aside);
    await git(['worktree', 'add', '--detach', '--no-checkout', root, commit], { cwd: original });
    const link = fs.readFileSync(path.join(root, '.git'), 'utf8');
    const ownIndex = path.resolve(root, link.replace('gitdir:', '').trim(), 'index');
    fs.writeFileSync(path.join(aside, '.git'), link);
    await removeAll(root);
    renameNow(aside, root);

    if (fs.existsSync(index)) copyIndex(index, ownIndex);
    await mirrorCheckout(original, root, true);
    copyIndex(ownIndex, index);
    // A hook may add all files, so a copy that this commit does not ignore must not be here.
    await git(['clean', '-fdq'], { cwd: root });
    place.note({ ignored: await ignoredAlsoIn(root, original, ignored) });
    fs.mkdirSync(this.folderOf(id), { recursive: true });
  }

  async reset(id: string, start: Start & { files: string }): Promise<void> {
    const place = this.placeOf(id);
    if (!place.exists) return this.create(id, start);
    const { objects } = this.trees;
    const [cwd, tree] = [place.root, treeOf(start.files)];
    const changes = await this.trees.diff(await this.treeIn(place, tree), tree);
    await writeFiles(objects, { directory: this.folderOf(id), top: cwd }, this.fromFolder(changes));
    const contents = await filesInTree(tree, objects.withLent());
    place.checkedOut = new Set(contents.keys());
    place.note({ isUsed: true });
    turnLinksInward(cwd, this.original(), contents);
    if (start.commit) await git(['update-ref', '--no-deref', 'HEAD', start.commit], { cwd });
    await commitAll(cwd, untouchedLargeCopies(place));
    await this.include(id, start.included);
    this.noteOrigin(place, start.commit, await this.ignoredInOriginal());
  }

  async copyIgnored(id: string, { always, keepsSetUp, signal }: CopyRequest): Promise<LeftOut[]> {
    const files = this.ignoredFilesOf(id);
    if (keepsSetUp && this.lastSetUp(id)) files.keepSetUp();
    else await files.dropSetUp();
    const { ignored: roots = [], largeLeftOut = [] } = this.placeOf(id).facts ?? {};
    const wanted = await rootsMatching(this.directory, always, roots);
    const leftOut = [
      ...largeLeftOut,
      ...(await files.copy('first', { wanted, signal })),
      ...(await files.copy('rest', { wanted, signal })),
    ];
    return this.fromFolder(leftOut);
  }

  lastSetUp(id: string): SetUpRecord | undefined {
    const { setUp } = this.placeOf(id).facts ?? {};
    return setUp?.isDamaged ? undefined : setUp;
  }

  noteSetUp(id: string, record: SetUpRecord): Promise<void> {
    return this.ignoredFilesOf(id).noteSetUp(record);
  }

  passOnIgnored(exchange: IgnoredExchange): Promise<void> {
    const places = { lane: this.placeOf(exchange.lane), task: this.placeOf(exchange.task) };
    return exchangeIgnored(places, exchange, this.surroundings());
  }

  async snapshot(id: string, base?: string): Promise<string | undefined> {
    const place = this.placeOf(id);
    if (!place.exists) return undefined;
    const tree = await this.treeIn(place, base && treeOf(base));
    const links = base ? await outwardLinks(this.trees, treeOf(base), tree) : [];
    const restored = new Map(links.map((link) => [link.path, link.from]));
    return wholeSnapshot(await treeWith(this.trees.objects, tree, restored));
  }

  async outwardLinks(id: string, base: string): Promise<string[]> {
    const tree = await this.treeIn(this.placeOf(id), treeOf(base));
    const links = await outwardLinks(this.trees, treeOf(base), tree);
    return this.fromFolder(links).map((link) => link.path);
  }

  async ignoredSince(id: string, time: number): Promise<IgnoredFile[]> {
    if (!this.placeOf(id).exists) return [];
    return this.fromFolder(await this.ignoredFilesOf(id).writtenSince(time));
  }

  async noLongerTracked(id: string): Promise<string[]> {
    const roots = this.placeOf(id).exists ? await this.ignoredFilesOf(id).onceTracked() : [];
    return this.fromFolder(roots.map((root) => ({ path: root }))).map((root) => root.path);
  }

  async include(id: string, paths: string[] = []): Promise<void> {
    if (paths.length === 0) return;
    const options = { cwd: this.folderOf(id), input: joinWithNul(paths) };
    await git(['update-index', '--add', '--remove', '-z', '--stdin'], options);
  }

  async commits(id: string, start: string | undefined): Promise<AgentCommit[]> {
    const { root, exists } = this.placeOf(id);
    const commits = exists ? await agentCommitsIn(root, start, this.trees.objects) : [];
    return commits.map((each) => ({ ...each, changes: this.fromFolder(each.changes) }));
  }

  async remove(id: string): Promise<void> {
    const place = this.placeOf(id);
    if (!fs.existsSync(place.folder)) return;
    const { root } = place;
    const isLinked = !fs.existsSync(path.join(root, '.git', 'HEAD'));
    for (const folder of [root, this.folderOf(id)]) this.trees.forget(folder);
    await removeAll(place.file('aside'));
    this.pool.takeBack(place);
    // `worktree prune` would also touch the user's own worktrees.
    if (isLinked) await askGit(['worktree', 'remove', '--force', root], this.directory);
  }

  /** Puts a worktree from the pool, or else an empty one, in the place of whatever an earlier attempt left. */
  private async lease(
    id: string,
    commit: string | undefined,
    listing: Promise<Map<string, string>>,
  ): Promise<{ place: Place; contents: Map<string, string>; ignored: string[] }> {
    const place = this.placeOf(id);
    const [contents, ignored] = await Promise.all([
      listing,
      this.ignoredInOriginal(),
      this.remove(id).then(() => this.pool.lend(place)),
    ]);
    fs.mkdirSync(place.root, { recursive: true });
    makeRoomFor(place, contents);
    await this.ignoredFilesOf(id).dropOutdated(ignored);
    this.noteOrigin(place, commit, ignored);
    forgetExchanges(place);
    return { place, contents, ignored: union(ignored, place.facts?.setUp?.roots) };
  }

  private noteOrigin(place: Place, commit: string | undefined, ignored: string[]): void {
    fs.writeFileSync(place.file(originFile), this.original());
    place.note({ commit, ignored });
  }

  private async ignoredInOriginal(): Promise<string[]> {
    await this.trees.objects.ready();
    return listIgnored(this.original(), this.trees.repository);
  }

  private async treeIn(place: Place, keeping: string | undefined): Promise<string> {
    const without = [
      ...untouchedLargeCopies(place),
      ...(await fetchedSubmoduleFiles(this.original(), place.root)),
    ];
    return (await this.trees.take(place.root, { keeping, without })).id;
  }

  private fromFolder<Item extends { path: string }>(items: Item[]): Item[] {
    const top = this.original();
    return items.map((item) => ({
      ...item,
      path: nameOf(this.directory, path.join(top, item.path)),
    }));
  }

  private ignoredFilesOf(id: string): IgnoredFiles {
    return new IgnoredFiles(this.placeOf(id), this.surroundings());
  }

  private surroundings(): Surroundings {
    const { store, trees } = this;
    return { original: this.original(), store, emptyRepository: trees.repository };
  }

  private placeOf(id: string): Place {
    return new Place(path.join(this.store, 'worktrees', id), path.basename(this.original()));
  }

  private original(): string {
    return repositoryOf(this.directory) ?? this.directory;
  }
}

/** Those of the user's ignored files and folders that the checkout at `root` ignores too. */
async function ignoredAlsoIn(root: string, original: string, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const asked = names.map((name) =>
    fs.statSync(path.join(original, name), { throwIfNoEntry: false })?.isDirectory()
      ? `./${name}/`
      : `./${name}`,
  );
  const options = { cwd: root, input: joinWithNul(asked) };
  const answer = await git(['check-ignore', '-z', '--stdin'], options).catch(() => '');
  const ignored = new Set(answer.split('\0'));
  return names.filter((_, index) => ignored.has(asked[index] ?? ''));
}

/**
 * The worktrees under `home` that were made from this repository before it was moved. Tasks are
 * stored by their folder's path, so nothing else leads to that work.
 */
export function worktreesLeftBehind(directory: string, home: string): string[] {
  const foldersIn = (...parts: string[]): string[] =>
    namesIn(path.join(...parts)).map((name) => path.join(...parts, name));
  return foldersIn(home, 'projects')
    .flatMap((store) => foldersIn(store, 'worktrees'))
    .map((folder) => new Place(folder, ''))
    .filter(({ origin }) => origin !== undefined && !fs.existsSync(origin))
    .filter(({ facts }) => facts?.commit && askGitNow(['cat-file', '-t', facts.commit], directory))
    .map(({ root }) => root);
}
