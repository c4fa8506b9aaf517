import { uniq } from 'lodash-es';
import { Refusal, refuseField } from '../../../base/errors';
import { limits } from '../../../base/limits';
import type { Ports } from '../../../model/ports';
import { requireTrust } from '../../../tasks/loop/repository';
import type { TaskStore } from '../../../tasks/loop/store';
import type { TaskLoop } from '../../../tasks/loop/task-loop';
import { requireAllowed } from '../../../tasks/rules/allowed';
import { cancelLanding, joinLanding } from '../../rules/landing';
import type { Landing } from '../../state/landing';
import { landingOf, uncheckedOutcome } from '../../views/landing';
import type { LandingOutcome } from '../../views/types';
import { anyReflogMark } from '../branch';
import { requireSettledFolder } from '../folder-guards';
import type { Results } from '../results';
import { unfitAmong } from './unfit';

/** Begins a landing and waits for it, or cancels one. */
export class LandingActions {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly engine: () => TaskLoop & { results: Results },
  ) {}

  /** The landing goes on if the caller leaves. A result that is there already counts as landed. */
  async land(given: string[], branchName?: string): Promise<LandingOutcome> {
    const { driver, results, recovered } = this.engine();
    const ids = uniq(given);
    if (ids.length === 0 || ids.length > limits.landedResults)
      refuseField(
        'tasks',
        `A landing takes from 1 to ${limits.landedResults} results, and was given ${ids.length}.`,
      );
    requireTrust(this.ports);
    await recovered;
    for (const id of ids) await driver.tried(this.tasks.get(id).id);
    const problem = await this.ports.checkout.problemWith(this.ports.directory);
    if (problem)
      throw new Refusal('not-allowed', `Nothing was landed. ${problem}`, {
        reason: 'folder-unusable',
      });
    const branch = branchName === undefined ? undefined : await this.branchNamed(branchName.trim());
    if (!branch) await requireSettledFolder(this.ports, this.tasks);

    const unfit = await unfitAmong(
      this.ports,
      results.commitFiles,
      ids.map((id) => this.tasks.get(id)),
      branch,
    );
    const members = ids.filter((id) => !unfit.has(id));
    const [lead] = members;
    if (lead) {
      const landing = { id: lead + this.ports.newId(), tasks: members, branch };
      results.lander.callers.set(
        landing.id,
        this.ports.bindToCaller((work) => work()),
      );
      this.tasks.emit(lead, { type: 'landing-changed', landing });
      for (const id of members) this.tasks.commit(id, (tx) => joinLanding(tx, lead));
      await this.tasks.until(lead, (task) => task.landing?.id !== landing.id, results.closed);
      if (results.closed.aborted)
        throw new Refusal(
          'runner-lost',
          'The runner is stopping. The landing continues when the runner next starts.',
        );
    }
    const outcome = ids.map((id) => {
      const task = this.tasks.get(id);
      return { task: id, title: task.title, ...(unfit.get(id) ?? landingOf(task) ?? cancelled) };
    });
    for (const id of members) await driver.tried(id);
    return outcome;
  }

  /** `id` is any task of the landing. */
  async cancel(id: string): Promise<void> {
    const { closed } = this.engine().results;
    const task = this.tasks.get(id);
    requireAllowed(task, 'cancel-landing');
    const lead = task.landingStatus?.kind === 'waiting' ? task.landingStatus.lead : id;
    this.tasks.commit(lead, cancelLanding);
    await this.tasks.until(lead, ({ landing }) => !landing, closed);
  }

  /** A branch that an earlier landing made is added to. No other is touched. */
  private async branchNamed(name: string): Promise<Landing['branch']> {
    const { branches, worktrees } = this.ports;
    if (!name) refuseField('branch', 'Give the branch a name.');
    if (!worktrees.commitOf('HEAD'))
      refuseField(
        'branch',
        'A branch needs a commit to start from, and this repository has none yet.',
      );
    const isOwn =
      this.tasks.summaries().some(({ landingBranches }) => landingBranches?.includes(name)) &&
      (await branches.hasMark(name, anyReflogMark));
    const before = isOwn ? await branches.tipOf(name) : undefined;
    const checkout = before && (await branches.checkoutOf(name));
    const problem = checkout
      ? `"${name}" is checked out in ${checkout}, and Taskwright leaves your checkouts alone. Choose another name.`
      : !before && (await branches.problemWithName(name));
    return problem ? refuseField('branch', problem) : { name, before };
  }
}

const cancelled = uncheckedOutcome({
  isLanded: false,
  cause: 'cancelled',
  text: 'The landing was cancelled.',
});
