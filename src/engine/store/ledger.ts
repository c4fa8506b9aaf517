import { messageOf, Refusal } from '../refusal';
import { Signal } from '../signal';
import type { Disk } from './disk';
import { type Commit, decodeJournal, encodeCommit, NewerFormat } from './journal';

export interface Kind<State, Event, Summary> {
  folder: string;
  noun: string;
  replay(commits: Commit<Event>[]): State;
  summarize(state: State): Summary;
}

/** By id: the journal's length when the summary was made, and the summary. */
export type Rows<Summary> = Record<string, [length: number, summary: Summary]>;

export interface Unreadable {
  id: string;
  file: string;
  cause: string;
}

export class WriteFailed extends Error {
  override readonly name = 'WriteFailed';

  constructor(cause: unknown) {
    super(`Taskwright could not save, so nothing was changed or sent. ${messageOf(cause)}`, {
      cause,
    });
  }
}

const mostCached = 20;
const extension = '.journal';

/** A folder of journals, one for each task or schedule. Summaries stay in memory; states are read on demand. */
export class Ledger<State, Event, Summary> {
  readonly changed = new Signal<{ id: string; events: Event[]; summaryChanged: boolean }>();
  readonly unreadable = new Map<string, Unreadable>();
  private readonly rows = new Map<string, [number, Summary]>();
  private readonly cache = new Map<string, State>();

  constructor(
    private readonly disk: Disk,
    private readonly kind: Kind<State, Event, Summary>,
    /** States that are in use are never dropped from memory. */
    private readonly isPinned: (summary: Summary) => boolean,
  ) {}

  /** Takes each summary from the checkpoint if its journal has not moved, and rebuilds the others. */
  load(checkpoint: Rows<Summary> = this.checkpoint()): void {
    const known = new Map(Object.entries(checkpoint));
    this.rows.clear();
    this.cache.clear();
    this.unreadable.clear();
    for (const [name, size] of this.disk.list(this.kind.folder)) {
      if (!name.endsWith(extension)) continue;
      const id = name.slice(0, -extension.length);
      const row = known.get(id);
      if (row?.[0] === size) this.rows.set(id, row);
      else this.read(id);
    }
  }

  checkpoint(): Rows<Summary> {
    return Object.fromEntries(this.rows);
  }

  summaries(): Summary[] {
    return [...this.rows.values()].map(([, summary]) => summary);
  }

  summary(id: string): Summary | undefined {
    return this.rows.get(id)?.[1];
  }

  find(id: string): State | undefined {
    if (!this.rows.has(id)) return undefined;
    const state = this.cache.get(id) ?? this.read(id);
    if (!state) this.changed.fire({ id, events: [], summaryChanged: true });
    return state;
  }

  get(id: string): State {
    const state = this.find(id);
    if (state) return state;
    const cause = this.unreadable.get(id)?.cause;
    const { noun } = this.kind;
    throw new Refusal(
      cause ? `This ${noun} is unreadable. ${cause}` : `There is no ${noun} with the id "${id}".`,
    );
  }

  /** `state` is what the commit leads to. It takes effect only once the commit is on disk. */
  append(id: string, commit: Commit<Event>, state: State): void {
    const [length = 0, before] = this.rows.get(id) ?? [];
    const data = encodeCommit(commit, length === 0);
    try {
      this.disk.writeAt(this.fileOf(id), length, data);
    } catch (error) {
      throw error instanceof Refusal ? error : new WriteFailed(error);
    }
    const summary = this.keep(id, length + data.length, state);
    const summaryChanged = JSON.stringify(summary) !== JSON.stringify(before);
    this.changed.fire({ id, events: commit.events, summaryChanged });
  }

  remove(id: string): void {
    this.disk.remove(this.fileOf(id));
    this.rows.delete(id);
    this.cache.delete(id);
    this.changed.fire({ id, events: [], summaryChanged: true });
  }

  private read(id: string): State | undefined {
    try {
      const { commits, length } = decodeJournal<Event>(this.disk.read(this.fileOf(id)));
      if (commits.length === 0) return undefined;
      const state = this.kind.replay(commits);
      this.keep(id, length, state);
      return state;
    } catch (error) {
      if (error instanceof NewerFormat) throw error;
      this.rows.delete(id);
      this.unreadable.set(id, { id, file: this.fileOf(id), cause: messageOf(error) });
      return undefined;
    }
  }

  private keep(id: string, length: number, state: State): Summary {
    const summary = this.kind.summarize(state);
    this.rows.set(id, [length, summary]);
    this.cache.delete(id);
    this.cache.set(id, state);
    const droppable = [...this.cache.keys()].filter((each) => {
      const cached = this.summary(each);
      return !cached || !this.isPinned(cached);
    });
    for (const oldest of droppable.slice(0, -mostCached)) this.cache.delete(oldest);
    return summary;
  }

  private fileOf(id: string): string {
    return `${this.kind.folder}/${id}${extension}`;
  }
}
