import { intersection } from 'lodash-es';
import type { LimitFunction } from 'p-limit';
import { failureOf, isRefusal, messageOf, Refusal, WriteFailed } from '../../../base/errors';
import { count, listed } from '../../../base/prose';
import { isProseOrImage, netChanges } from '../../../evidence/changes';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import { isStoredChange } from '../../../model/trees';
import type { CheckRunner } from '../../../tasks/loop/check-runner';
import type { TaskStore } from '../../../tasks/loop/store';
import { changeLanding, joinLanding, leaveLanding } from '../../rules/landing';
import type { Clash, Fate, Landed, Landing } from '../../state/landing';
import { isTidied } from '../../state/worktrees';
import { changedManifests } from '../applier';
import { proposalFor, reflogMark } from '../branch';
import type { CommitFiles } from '../commit-files';
import { requireNoWriter, requireSettledFolder } from '../folder-guards';
import type { FolderWriter } from '../folder-writer';
import type { SetUp } from '../set-up';
import {
  type Candidate,
  candidateForBranch,
  candidateForFolder,
  type Layer,
  stack,
} from './candidates';
import { Judge } from './judge';
import { sift, type Sifted } from './sift';

/** The folder may move on while the results are being checked. */
const mostAttempts = 3;

export interface LanderParts {
  runner: CheckRunner;
  setUp: SetUp;
  writer: FolderWriter;
  commitFiles: CommitFiles;
  turns: Record<'folder' | 'recheck', LimitFunction>;
}

/** One try at a landing. `refused` are the tasks whose results could not be read. */
interface Attempt {
  lead: string;
  landing: Landing;
  signal: AbortSignal;
  candidates: Candidate[];
  refused: Fate[];
}

/** Carries out the landing that a task holds. After a kill it begins again, and what had passed is not run again. */
export class Lander {
  /** By landing: runs work with the identity and keys of whoever asked for it, while this runner lives. */
  readonly callers = new Map<string, (work: () => Promise<void>) => Promise<void>>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: LanderParts,
  ) {}

  async advance(lead: string, signal: AbortSignal): Promise<void> {
    // A write that a kill cut short is finished or rolled back first.
    await this.tasks.until(lead, ({ operation }) => !operation, signal);
    const { landing } = this.tasks.get(lead);
    if (!landing || signal.aborted) return;
    const members = landing.tasks.filter((id) => this.tasks.summary(id));
    if (!landing.fates) {
      await this.takeBackBranch(landing);
      const asCaller = this.callers.get(landing.id) ?? ((work) => work());
      if (!landing.isCancelled) await asCaller(() => this.decide(lead, landing, members, signal));
    }
    if (signal.aborted) return;
    const { fates = [] } = this.tasks.get(lead).landing ?? {};
    for (const id of members.toReversed()) {
      const fate = fates.find(({ task }) => task === id);
      this.tasks.commit(id, (tx) => leaveLanding(tx, lead, fate));
      this.tasks.remark(id, undefined);
    }
    this.callers.delete(landing.id);
  }

  /** Ends with the fates in the journal, unless it is aborted. */
  private async decide(
    lead: string,
    landing: Landing,
    members: string[],
    signal: AbortSignal,
  ): Promise<void> {
    for (const id of members) this.tasks.commit(id, (tx) => joinLanding(tx, lead));
    for (const id of members) await this.tasks.until(id, isTidied, signal);
    try {
      const attempt = { lead, landing: { ...landing, tasks: members }, signal };
      if (landing.branch) await this.toBranch(attempt, landing.branch);
      // Applying another result meanwhile would make the checks worthless.
      else await this.parts.turns.recheck(() => this.toFolder(attempt));
    } catch (error) {
      if (error instanceof WriteFailed || this.tasks.get(lead).operation) throw error;
      if (signal.aborted || this.tasks.get(lead).landing?.fates) return;
      await this.takeBackBranch(landing);
      const fates = members.map((id) => refusedFate(id, `Nothing was landed. ${messageOf(error)}`));
      this.tasks.commit(lead, (tx) => changeLanding(tx, { fates }));
    }
  }

  private async toFolder(given: Omit<Attempt, 'candidates' | 'refused'>): Promise<void> {
    const { worktrees } = this.ports;
    const attempt = await this.gather(given, (task) => candidateForFolder(this.ports, task));
    for (let attempts = 0; attempts < mostAttempts; attempts++) {
      attempt.signal.throwIfAborted();
      const start = await this.parts.turns.folder(async () => {
        await requireSettledFolder(this.ports, this.tasks);
        return worktrees.snapshotOriginal();
      });
      const sifted = await this.sift(attempt, start, worktrees.commitOf('HEAD'));
      if (await this.parts.turns.folder(() => this.write(attempt, start, sifted))) return;
    }
    throw new Refusal(
      'conflict',
      `Your folder changed during each of ${mostAttempts} runs of the checks. Try again when nothing is writing in it.`,
    );
  }

  /** Returns false, and writes nothing, if the folder has changed in a way that the checks could depend on. */
  private async write(attempt: Attempt, start: string, sifted: Sifted): Promise<boolean> {
    const { trees, worktrees } = this.ports;
    if (sifted.layers.length === 0) {
      this.tasks.commit(attempt.lead, (tx) =>
        changeLanding(tx, { fates: leftOutFates(attempt, sifted) }),
      );
      return true;
    }
    await requireSettledFolder(this.ports, this.tasks);
    requireNoWriter(this.ports, this.tasks);
    const now = await worktrees.snapshotOriginal();
    if ((await trees.diff(start, now)).some(({ path }) => !isProseOrImage(path))) return false;
    const passing = sifted.layers.map(({ candidate }) => candidate);
    const { layers } =
      now === start ? sifted : await stack(this.ports, { start: now, below: [] }, passing);
    if (layers.length < passing.length) return false;

    const fates = leftOutFates(attempt, sifted);
    for (const { candidate, changes } of layers) {
      const { task, worktree, result } = candidate;
      const manifests = await changedManifests(this.ports, changes);
      const applied = {
        worktree: worktree?.id ?? '',
        result,
        changes,
        ...(manifests.length > 0 && { manifests }),
      };
      fates.push({ task: task.id, status: landed(sifted), applied });
    }
    const history = layers.flatMap(({ changes }) => changes);
    const changes = netChanges([{ startedAt: 0, changes: history }]).filter(isStoredChange);
    return this.parts.writer.write(attempt.lead, { kind: 'land', fates }, changes).then(
      () => true,
      (error: unknown) => {
        if (failureOf(error).reason !== 'file-changed') throw error;
        return false;
      },
    );
  }

  private async toBranch(
    given: Omit<Attempt, 'candidates' | 'refused'>,
    { name, before }: NonNullable<Landing['branch']>,
  ): Promise<void> {
    const { branches, worktrees } = this.ports;
    const commit = before ?? worktrees.commitOf('HEAD') ?? '';
    const attempt = await branches.toCommitIn(commit, (scratch) =>
      this.gather(given, (task) =>
        candidateForBranch(this.ports, task, name, (paths) => scratch.uncommittable(paths)),
      ),
    );
    const sifted = await this.sift(attempt, await this.parts.commitFiles.of(commit), commit);
    const adding = sifted.layers.filter(({ changes }) => !before || changes.length > 0);
    const commits = await this.commitsOf(adding);
    if (commits.length > 0) this.showProgress(attempt, 'Committing');
    const { tip, isAltered } =
      commits.length === 0
        ? { tip: commit, isAltered: false }
        : await branches.toCommitIn(commit, (scratch) => {
            attempt.signal.throwIfAborted();
            return scratch.commit(
              { name, before, mark: reflogMark(attempt.landing) },
              commits,
              attempt.signal,
            );
          });
    attempt.signal.throwIfAborted();
    const status = { ...landed(sifted), branch: name, ...(isAltered && { isAltered }) };
    const fates = [
      ...leftOutFates(
        attempt,
        withUncommittedNamed(sifted),
        (before ?? commits.length > 0) ? name : undefined,
      ),
      ...sifted.layers.map(({ candidate: { task, changes } }) => ({
        task: task.id,
        status: { ...status, onBranch: { tip, changes } },
      })),
    ];
    this.tasks.commit(attempt.lead, (tx) => changeLanding(tx, { fates }));
  }

  private async commitsOf(
    layers: Layer[],
  ): Promise<(Pick<Layer, 'changes'> & { message: string })[]> {
    const conventions = await this.ports.branches.conventions();
    return Promise.all(
      layers.map(async ({ candidate: { task }, changes }) => {
        const { message } = await proposalFor(this.ports, task, conventions);
        return { changes, message };
      }),
    );
  }

  private async takeBackBranch(landing: Landing): Promise<void> {
    if (landing.branch)
      await this.ports.branches.takeBack({ ...landing.branch, mark: reflogMark(landing) });
  }

  private async gather(
    given: Omit<Attempt, 'candidates' | 'refused'>,
    candidateOf: (task: Task) => Promise<Candidate>,
  ): Promise<Attempt> {
    const attempt: Attempt = { ...given, candidates: [], refused: [] };
    this.showProgress(attempt, `Merging ${count(given.landing.tasks.length, 'result')}`);
    for (const id of given.landing.tasks) {
      try {
        attempt.candidates.push(await candidateOf(this.tasks.get(id)));
      } catch (error) {
        if (!isRefusal(error)) throw error;
        attempt.refused.push(refusedFate(id, messageOf(error)));
      }
    }
    return attempt;
  }

  private sift(attempt: Attempt, start: string, commit: string | undefined): Promise<Sifted> {
    const { lead, signal, candidates } = attempt;
    const all = candidates.length;
    const onRun = (command: string, results: number): void =>
      this.showProgress(
        attempt,
        `Running ${command} with ${results === all ? count(all, 'result') : `${results || 'none'} of ${count(all, 'result')}`}`,
      );
    const site = { start, commit, lead: this.tasks.get(lead), signal, onRun };
    return sift(this.ports, new Judge(this.ports, this.parts, site), start, candidates);
  }

  private showProgress({ landing, signal }: Attempt, progress: string): void {
    for (const id of signal.aborted ? [] : landing.tasks)
      this.tasks.remark(id, { text: 'Landing', warning: false, progress });
  }
}

function landed({ layers, checks }: Sifted): Landed {
  return { kind: 'landed', others: layers.length - 1, checks };
}

/** An update takes a result onto the folder's files, so it cannot help one that needs what no commit has. */
function withUncommittedNamed(sifted: Sifted): Sifted {
  const clashes = [...sifted.clashes].map(([candidate, clash]): [Candidate, Clash] => {
    const ofStart = clash.kind === 'conflict' && clash.rivals.start ? clash.paths : [];
    const shared = intersection(ofStart, candidate.task.uncommitted?.paths);
    const message = `This result depends on your uncommitted work in ${listed(shared, 5)}. Commit that first.`;
    return [candidate, shared.length > 0 ? { kind: 'refused', message } : clash];
  });
  return { ...sifted, clashes: new Map(clashes) };
}

function leftOutFates({ refused }: Attempt, { clashes }: Sifted, branch?: string): Fate[] {
  return [
    ...refused,
    ...[...clashes].map(([{ task }, clash]) => leftOutFate(task.id, clash, branch)),
  ];
}

function leftOutFate(task: string, clash: Clash, branch?: string): Fate {
  return { task, status: { kind: 'left-out', clash, branch } };
}

function refusedFate(task: string, message: string): Fate {
  return leftOutFate(task, { kind: 'refused', message });
}
