import { messageOf, Refusal } from '../../base/errors';
import { Signal } from '../../base/signal';
import { type Commit, NewerFormat } from '../../model/events';
import type { Journals } from '../../model/ports';

/** By id: the journal's length when the summary was made, and the summary. */
export type Rows<Summary> = Record<string, [length: number, summary: Summary]>;

interface JournalKind<State, Event, Summary> {
  noun: string;
  replay(commits: Commit<Event>[]): State;
  summarize(state: State): Summary;
}

export interface Unreadable {
  id: string;
  file: string;
  cause: string;
}

const mostCached = 20;

/** A folder of journals, one for each task or schedule. Summaries stay in memory; states are read on demand. */
export class JournalStore<State, Event, Summary> {
  readonly changed = new Signal<{ id: string; events: Event[]; summaryChanged: boolean }>();
  readonly unreadable = new Map<string, Unreadable>();
  private readonly rows = new Map<string, [number, Summary]>();
  private readonly cache = new Map<string, State>();

  constructor(
    private readonly journals: Journals<Event>,
    private readonly kind: JournalKind<State, Event, Summary>,
    /** States that are in use are never dropped from memory. */
    private readonly isPinned: (summary: Summary) => boolean,
  ) {}

  /** Takes each summary from the checkpoint if its journal has not moved, and rebuilds the others. */
  load(checkpoint: Rows<Summary> = this.checkpoint()): void {
    const known = new Map(Object.entries(checkpoint));
    this.rows.clear();
    this.cache.clear();
    this.unreadable.clear();
    for (const [id, size] of this.journals.list()) {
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
    throw cause
      ? new Refusal('unreadable', `This ${noun} is unreadable. ${cause}`)
      : new Refusal('not-found', `There is no ${noun} with the id "${id}".`);
  }

  /** `state` is the state after the commit, and takes effect only once the commit is on disk. */
  append(id: string, commit: Commit<Event>, state: State): void {
    const [length = 0, before] = this.rows.get(id) ?? [];
    const summary = this.keep(id, this.journals.append(id, length, commit), state);
    const summaryChanged = JSON.stringify(summary) !== JSON.stringify(before);
    this.changed.fire({ id, events: commit.events, summaryChanged });
  }

  /** Replaces a journal longer than `mostBytes` with one commit, which must restate its state. */
  protected shorten(id: string, mostBytes: number, commit: Commit<Event>): void {
    const [length = 0] = this.rows.get(id) ?? [];
    const state = this.get(id);
    if (length > mostBytes) this.keep(id, this.journals.replace(id, commit), state);
  }

  remove(id: string): void {
    this.journals.remove(id);
    this.rows.delete(id);
    this.cache.delete(id);
    this.changed.fire({ id, events: [], summaryChanged: true });
  }

  private read(id: string): State | undefined {
    try {
      const { commits, length } = this.journals.read(id);
      if (commits.length === 0) return undefined;
      const state = this.kind.replay(commits);
      this.keep(id, length, state);
      return state;
    } catch (error) {
      if (error instanceof NewerFormat) throw error;
      this.rows.delete(id);
      this.unreadable.set(id, { id, file: this.journals.fileOf(id), cause: messageOf(error) });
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
}
