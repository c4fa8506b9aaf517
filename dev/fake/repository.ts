import { range } from 'lodash-es';
import pLimit from 'p-limit';
import { Refusal } from '../../src/engine/base/errors';
import type {
  Branches,
  Remotes,
  Scratch,
  Start,
  Worktrees,
} from '../../src/engine/model/git-ports';
import type { Checkout, GitOperation } from '../../src/engine/model/ports';
import { type FakeFolders, firstTexts, projectFolder, type Texts } from './folders';
import { FakeHost } from './host';
import type { FakeObjects, Hazards } from './trees';

/** The user's repository and its remote. They outlive a runner. */
export class FakeRepository {
  /** By full name. A commit of the user's is `c` and a number, and holds the first files. */
  readonly refs: Record<string, string> = { 'refs/heads/main': 'c0' };
  /** The commits that tasks have made. */
  readonly commits = new Map<string, { parent: string; texts: Texts }>();
  /** By branch: the last update that Taskwright made to it. */
  readonly marks = new Map<string, string>();
  /** By branch: its tip on the remote. */
  readonly pushed = new Map<string, string>();
  readonly host = new FakeHost(this.pushed);
  operation?: GitOperation;

  constructor(
    private readonly folders: FakeFolders,
    private readonly objects: FakeObjects,
  ) {}

  /** One runner's ports. */
  ports(hazards: Hazards) {
    return {
      checkout: this.checkout(),
      worktrees: this.worktrees(hazards),
      branches: this.branches(hazards),
      remotes: this.remotes(hazards),
      codeHost: this.host.port(hazards),
    };
  }

  private checkout(): Checkout {
    return {
      exists: () => true,
      problemWith: () => Promise.resolve(undefined),
      operationIn: () => Promise.resolve(this.operation),
      uncommitted: () => Promise.resolve(undefined),
      committed: () => Promise.resolve(new Map()),
      committedFolders: () => Promise.resolve([]),
      stashes: () => Promise.resolve([]),
      putBack: () => Promise.resolve(),
      heads: () => Promise.resolve({ tips: {} }),
      goBack: () => Promise.resolve(),
      ignored: () => Promise.resolve([]),
    };
  }

  private worktrees(hazards: Hazards): Worktrees {
    const { folders, refs } = this;
    const fill = async (id: string, { files, commit = '' }: Start) => {
      await Promise.resolve(hazards.beforeChange());
      const committed = this.commits.get(commit)?.texts ?? firstTexts();
      folders.fill(folderOf(id), files ? folders.textsOf(files) : committed);
    };
    return {
      hasGit: () => true,
      isUsual: () => true,
      isInOriginal: (file) => file.startsWith(`${projectFolder}/`),
      folderOf,
      fromTop: (file) => file,
      snapshotOriginal: () => Promise.resolve(folders.snapshotOf()),
      commitOf: (name) =>
        /^c\d+$/.test(name)
          ? name
          : (refs[name] ?? refs[`refs/heads/${name === 'HEAD' ? 'main' : name}`]),
      create: fill,
      reset: fill,
      copyIgnored: () => hazards.wait(50).then(() => []),
      lastSetUp: () => undefined,
      noteSetUp: () => Promise.resolve(),
      passOnIgnored: () => Promise.resolve(),
      noLongerTracked: () => Promise.resolve([]),
      outwardLinks: () => Promise.resolve([]),
      include: () => Promise.resolve(),
      commits: () => Promise.resolve([]),
      snapshot: (id) => Promise.resolve(folders.snapshotOf(folderOf(id))),
      ignoredSince: () => Promise.resolve([]),
      remove: () => Promise.resolve(),
    };
  }

  private branches(hazards: Hazards): Branches {
    const { refs, commits, marks } = this;
    const inTurn = pLimit(1);
    const contains = (tip: string | undefined, commit: string): boolean =>
      tip !== undefined && (tip === commit || contains(commits.get(tip)?.parent, commit));
    return {
      conventions: () => Promise.resolve({ commits: [], branches: [] }),
      tipOf: (name) => Promise.resolve(refs[refOf(name)]),
      problemWithName: (name) => Promise.resolve(refs[refOf(name)] && 'That name is taken.'),
      checkoutOf: () => Promise.resolve(undefined),
      hasMark: (name) => Promise.resolve(marks.has(name)),
      contains: (tip, commit) => Promise.resolve(contains(tip, commit)),
      mergeBase(base, tip) {
        let common = tip;
        while (commits.has(common) && !contains(base, common)) common = commits.get(common)!.parent;
        return Promise.resolve(common);
      },
      move(name, _from, to) {
        hazards.beforeChange();
        refs[refOf(name)] = to;
        return Promise.resolve();
      },
      commitsBetween(from, to) {
        const lines = range(Number(to.slice(1)), Number(from.slice(1)), -1).map(
          (n) => `c${n} Work`,
        );
        return Promise.resolve({ lines, all: lines.length });
      },
      toCommitIn: (commit, work) => inTurn(() => work(this.scratchAt(commit, hazards))),
      async takeBack({ name, before, mark }) {
        await hazards.wait(5);
        if (marks.get(name) !== mark) return true;
        hazards.beforeChange();
        if (before) refs[refOf(name)] = before;
        else delete refs[refOf(name)];
        return true;
      },
    };
  }

  private scratchAt(start: string, hazards: Hazards): Scratch {
    const { folders, objects, refs, commits, marks } = this;
    const directory = folderOf('commit');
    let head = start;
    const switchTo = (commit: string) => {
      folders.fill(directory, commits.get((head = commit))?.texts ?? firstTexts());
      return Promise.resolve();
    };
    return {
      directory,
      switchTo,
      filesAt: () => Promise.resolve([]),
      uncommittable: () => Promise.resolve([]),
      async commit({ name, before, mark }, wanted, signal) {
        if (refs[refOf(name)] !== before) throw new Error('The branch has just been moved.');
        hazards.beforeChange();
        marks.set(name, mark);
        refs[refOf(name)] = head;
        for (const { changes } of wanted) {
          await hazards.wait(200);
          signal.throwIfAborted();
          if (hazards.fails()) throw new Error('A hook has failed.');
          hazards.beforeChange();
          const texts = folders.textsIn(directory);
          for (const change of changes) objects.put(texts, change);
          const commit = `made-${commits.size}`;
          commits.set(commit, { parent: head, texts: new Map(texts) });
          refs[refOf(name)] = head = commit;
        }
        return { tip: head, isAltered: false };
      },
    };
  }

  private remotes(hazards: Hazards): Remotes {
    return {
      destinationOf: () =>
        Promise.resolve({
          remote: 'origin',
          url: 'https://host.example/shop',
          commits: [],
          program: 'gh',
        }),
      fetch: (name) =>
        Promise.resolve(
          this.pushed.get(name.replace('origin/', '')) ?? this.refs['refs/heads/main'],
        ),
      push: async (branch, tip) => {
        await hazards.wait(100);
        if (hazards.fails()) throw new Refusal('not-allowed', 'The remote has refused the push.');
        hazards.beforeChange();
        this.pushed.set(branch, tip);
      },
      leaksIn: () => Promise.resolve([]),
      secretsIn: () => Promise.resolve([]),
      templateAt: () => Promise.resolve(undefined),
      redact: (text) => text,
    };
  }
}

const folderOf = (id: string) => `/worktrees/${id}`;
const refOf = (branch: string) => `refs/heads/${branch}`;
