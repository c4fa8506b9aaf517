import { difference, differenceBy, isEqual } from 'lodash-es';
import { kindOf } from '../../evidence/commands';
import { headMoveAfter } from '../../evidence/head-moves';
import type { Ports, Stash } from '../../model/ports';
import type { Action } from '../../model/runtime';
import type { Heads } from '../../model/task';
import * as prompts from '../../prompts/user-work';
import type { TaskConversation } from './recorder';
import type { TaskStore } from './store';

interface Sight {
  stashes: Stash[];
  heads: Heads;
  ignored: string[];
}

/** Watches what a command in the user's folder can harm and no snapshot holds: the stash, branches and ignored files. */
export class FolderWatch {
  private readonly before = new Map<string, Sight>();
  private readonly stashedByTasks = new Set<string>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  async started(ref: string, action: Action): Promise<void> {
    if (
      action.kind === 'command' &&
      (kindOf(action.command) !== 'look' || /\bbranch\b/.test(action.command))
    )
      this.before.set(ref + action.call, await this.look());
  }

  /** Returns what to tell the model. */
  async ended({ task, ref }: TaskConversation, action: Action): Promise<string[]> {
    const before = this.before.get(ref + action.call);
    this.before.delete(ref + action.call);
    if (!before || action.kind !== 'command') return [];
    const after = await this.look();
    const warnings = [await this.putBackStashes(before.stashes, after.stashes)];
    // What changes while a test or a build runs is the user's own doing, or that run's own output.
    if (kindOf(action.command) !== 'check')
      warnings.push(
        await this.noteHeads(task, before.heads, after.heads),
        this.noteIgnored(task, difference(before.ignored, after.ignored)),
      );
    return warnings.filter((warning) => warning !== false);
  }

  private async look(): Promise<Sight> {
    const { checkout, directory } = this.ports;
    const [stashes, heads, ignored] = await Promise.all([
      checkout.stashes(directory),
      checkout.heads(directory),
      checkout.ignored(directory),
    ]);
    return { stashes, heads, ignored };
  }

  private async putBackStashes(before: Stash[], after: Stash[]): Promise<string | false> {
    const { checkout, directory } = this.ports;
    for (const { commit } of differenceBy(after, before, 'commit')) this.stashedByTasks.add(commit);
    const removed = differenceBy(before, after, 'commit').filter(
      ({ commit }) => !this.stashedByTasks.has(commit),
    );
    for (const stash of removed.toReversed()) await checkout.putBack(directory, stash);
    return removed.length > 0 && prompts.stashWarning;
  }

  private async noteHeads(task: string, before: Heads, after: Heads): Promise<string | false> {
    if (isEqual(before, after)) return false;
    const move = headMoveAfter(this.tasks.get(task).headMove, before, after);
    for (const branch of move?.branches ?? [])
      branch.isForward =
        !!branch.to && (await this.ports.branches.contains(branch.to, branch.from));
    this.tasks.emit(task, { type: 'head-moved', move });
    return move !== undefined && move.from.branch !== move.to.branch && prompts.branchWarning(move);
  }

  private noteIgnored(task: string, unlisted: string[]): string | false {
    const { checkout, directory } = this.ports;
    const paths = unlisted.filter((file) => !checkout.exists(`${directory}/${file}`));
    if (paths.length > 0) this.tasks.emit(task, { type: 'ignored-deleted', paths });
    return paths.length > 0 && prompts.ignoredWarning(paths);
  }
}
