import { minute } from '../../base/clock';
import type { Ports } from '../../model/ports';
import type { TaskStore } from './store';

/**
 * A `shared` check takes one of the slots, and so does a `set-up` command. A `light` one is a few tests
 * beside its task's own check, and takes none. One that runs `alone` has no other check beside it, and
 * a `spare` one is also aborted as soon as anything else wants to run.
 */
export type Manner = 'shared' | 'set-up' | 'light' | 'alone' | 'spare';

export interface Turn {
  readonly signal: AbortSignal;
  /** Another check has run at the same time. */
  readonly wasCrowded: boolean;
}

interface Entry extends Turn {
  /** A model's command is only watched, since the engine cannot hold it back. */
  manner: Manner | 'watched';
  wasCrowded: boolean;
  owner?: string;
  waitsForModels?: boolean;
  begin(): void;
  giveWay(): void;
}

/** A model's command may be waiting for a permission, so nothing waits for it longer. */
const longestWaitForModels = minute;

/** Decides which checks and set-up commands run at once, and knows which have run side by side. */
export class Slots {
  private readonly running = new Set<Entry>();
  private readonly waiting = new Set<Entry>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  /** An abort ends the wait, and `work` then runs without a slot, so it must heed its turn's signal. */
  async use<T>(
    { task, signal, manner }: { task?: string; signal: AbortSignal; manner: Manner },
    work: (turn: Turn) => Promise<T>,
  ): Promise<T> {
    const entry = this.entryFor(manner, signal);
    await this.waitForTurn(entry, task);
    try {
      return await work(entry);
    } finally {
      this.leave(entry);
    }
  }

  /** Notes a check that a model runs, until `end` is called. Those of one `owner` do not crowd each other. */
  watch(owner: string): { turn: Turn; end(): void } {
    const entry = Object.assign(this.entryFor('watched', new AbortController().signal), { owner });
    this.enter(entry);
    return { turn: entry, end: () => this.leave(entry) };
  }

  private entryFor(manner: Entry['manner'], signal: AbortSignal): Entry {
    const way = new AbortController();
    if (manner !== 'spare')
      for (const each of this.running) if (each.manner === 'spare') each.giveWay();
    return {
      manner,
      signal: AbortSignal.any([signal, way.signal]),
      wasCrowded: false,
      waitsForModels: true,
      begin() {},
      giveWay: () => way.abort(),
    };
  }

  private async waitForTurn(entry: Entry, task: string | undefined): Promise<void> {
    const begun = new Promise<void>((resolve) => (entry.begin = resolve));
    const giveUp = (): void => entry.begin();
    this.waiting.add(entry);
    this.admit();
    if (this.running.has(entry) || entry.signal.aborted) return void this.waiting.delete(entry);
    if (task) this.tasks.remark(task, { text: 'Queued behind other checks', warning: false });
    const cancel = this.ports.clock.after(longestWaitForModels, () => {
      entry.waitsForModels = false;
      this.admit();
    });
    entry.signal.addEventListener('abort', giveUp);
    await begun;
    entry.signal.removeEventListener('abort', giveUp);
    cancel();
    this.waiting.delete(entry);
    if (task) this.tasks.remark(task, undefined);
  }

  private admit(): void {
    for (const entry of this.waiting) if (this.mayBegin(entry)) this.enter(entry);
  }

  private mayBegin({ manner, waitsForModels }: Entry): boolean {
    const count = (entries: Set<Entry>, ...manners: Entry['manner'][]): number =>
      [...entries].filter((each) => manners.includes(each.manner)).length;
    const { running, waiting } = this;
    const hasSlot = count(running, 'shared', 'set-up', 'alone') < this.ports.settings.mostChecks();
    if (manner === 'spare') return running.size === 0 && count(waiting, 'spare') === waiting.size;
    if (manner === 'set-up') return hasSlot;
    if (count(running, 'alone', 'spare') > 0) return false;
    if (manner === 'alone')
      return (
        hasSlot &&
        count(running, 'shared', 'light') === 0 &&
        !(waitsForModels && count(running, 'watched') > 0)
      );
    return count(waiting, 'alone') === 0 && (manner === 'light' || hasSlot);
  }

  private enter(entry: Entry): void {
    for (const other of this.running) {
      const isApart =
        [entry, other].some(({ manner }) => manner === 'set-up') ||
        (entry.owner && entry.owner === other.owner);
      if (!isApart) entry.wasCrowded = other.wasCrowded = true;
    }
    this.waiting.delete(entry);
    this.running.add(entry);
    entry.begin();
  }

  private leave(entry: Entry): void {
    this.running.delete(entry);
    this.admit();
  }
}
