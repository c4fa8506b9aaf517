import { minute, second } from '../../base/clock';
import { messageOf, refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import type { Ports } from '../../model/ports';
import type { TaskStore } from '../../tasks/loop/store';
import type { Schedule } from '../state/schedule';
import type { BranchRule } from '../state/trigger';
import type { Stores } from './run-launcher';

/** A branch that never comes to rest still gets its run after this long. */
const longestBurst = 10 * minute;
const betweenFetches = limits.minutesBetweenRuns * minute;
/** A timer may fire a little early, which must not cost another wake-up. */
const slack = 5 * second;

/** What has been seen of one schedule's branch, for one revision of the schedule. */
interface Watch {
  revision: number;
  /** A commit that has had no run. `resting` is set once a second look finds the same commit. */
  moved?: { tip: string; firstAt: number; resting: boolean };
  fetchedAt?: number;
  isFetching?: boolean;
  fetchProblem?: string;
}

/** Looks once a minute at the branches that schedules watch. */
export class BranchWatcher {
  private readonly watches = new Map<string, Watch>();
  private lookedAt?: number;

  constructor(
    private readonly ports: Ports,
    private readonly stores: Stores,
  ) {}

  /** Whether a branch's move awaits a second look. A new process would start that wait again. */
  get isWaitingForRest(): boolean {
    return [...this.watches.values()].some(({ moved }) => moved && !moved.resting);
  }

  /** Returns how long until the next look, if there is anything to watch. */
  look(now: number): number[] {
    const { schedules } = this.stores;
    const watching = schedules
      .summaries()
      .filter(({ phase, rule }) => phase === 'active' && rule.kind === 'branch')
      .map(({ id }) => id);
    for (const id of this.watches.keys()) if (!watching.includes(id)) this.watches.delete(id);
    if (watching.length === 0) return [];
    if (isRecent(this.lookedAt, now, minute)) return [(this.lookedAt ?? now) + minute - now];
    this.lookedAt = now;
    for (const id of watching) this.lookAt(schedules.get(id), now);
    return [minute];
  }

  /** The commit to make a run for, once a burst of them is over. */
  restingTipOf({ id, revision, tip }: Schedule): string | undefined {
    const watch = this.watches.get(id);
    const moved = watch?.revision === revision ? watch.moved : undefined;
    return moved?.resting && moved.tip !== tip ? moved.tip : undefined;
  }

  private lookAt(schedule: Schedule, now: number): void {
    const { id, revision, rule } = schedule;
    if (rule.kind !== 'branch') return;
    const { schedules, tasks } = this.stores;
    const known = this.watches.get(id);
    const watch = known?.revision === revision ? known : { revision };
    this.watches.set(id, watch);
    if (rule.fetch && !watch.isFetching && !isRecent(watch.fetchedAt, now, betweenFetches))
      void this.fetch(rule, watch, now);

    const found = findBranch(this.ports, rule.branch);
    const tip = found?.tip;
    const ours = found && isTaskwrightBranch(tasks, rule.branch, found);
    const problem = !tip
      ? missingBranchText(rule.branch)
      : ours
        ? ownBranchText(rule.branch)
        : watch.fetchProblem;
    if (problem !== schedule.watchProblem) schedules.emit(id, { type: 'watch-changed', problem });
    const earlier = watch.moved?.tip === schedule.tip ? undefined : watch.moved;
    watch.moved = undefined;
    if (!tip || tip === schedule.tip) return;
    if (!schedule.tip || ours) return schedules.emit(id, { type: 'tip-handled', tip });
    const firstAt = earlier?.firstAt ?? now;
    watch.moved = { tip, firstAt, resting: earlier?.tip === tip || now - firstAt >= longestBurst };
  }

  private async fetch({ branch }: BranchRule, watch: Watch, now: number): Promise<void> {
    if (!this.ports.settings.trusted()) return;
    Object.assign(watch, { fetchedAt: now, isFetching: true });
    const fetchProblem = await this.ports.remotes.fetch(branch).then(() => undefined, messageOf);
    Object.assign(watch, { fetchProblem, isFetching: false });
  }
}

/** Returns a branch's commit, or refuses a branch that cannot be watched. */
export function requireWatchable(ports: Ports, tasks: TaskStore, rule: BranchRule): string {
  const { branch, fetch } = rule;
  const found =
    findBranch(ports, branch) ?? refuseField('branch', missingBranchText(branch), 'no-branch');
  if (fetch && !found.isRemote)
    refuseField(
      'branch',
      `A fetch never moves the local "${branch}". Watch origin/${branch} instead.`,
      'local-branch',
    );
  if (isTaskwrightBranch(tasks, branch, found))
    refuseField('branch', ownBranchText(branch), 'own-branch');
  return found.tip;
}

function findBranch(
  { worktrees }: Ports,
  name: string,
): { tip: string; isRemote: boolean } | undefined {
  const local = worktrees.commitOf(`refs/heads/${name}`);
  const tip = local ?? worktrees.commitOf(`refs/remotes/${name}`);
  return tip === undefined ? undefined : { tip, isRemote: !local };
}

/** Whether Taskwright made a branch, or the branch that a remote-tracking one stands for. */
function isTaskwrightBranch(
  tasks: TaskStore,
  name: string,
  { isRemote }: { isRemote: boolean },
): boolean {
  const own = isRemote ? name.replace(/^[^/]*\//, '') : name;
  return tasks.summaries().some(({ branch }) => branch === own);
}

function ownBranchText(branch: string): string {
  return `Taskwright made "${branch}", and a branch that Taskwright made cannot trigger a schedule.`;
}

function missingBranchText(branch: string): string {
  return `This repository has no branch "${branch}".`;
}

/** A time in the future means that the clock was set back. */
function isRecent(at: number | undefined, now: number, period: number): boolean {
  return at !== undefined && now >= at && now - at < period - slack;
}
