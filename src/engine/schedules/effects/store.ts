import type { Ports } from '../../model/ports';
import { JournalStore } from '../../tasks/loop/journal-store';
import {
  applyToSchedule,
  replaySchedule,
  type Schedule,
  type ScheduleEvent,
  type ScheduleSummary,
  summarizeSchedule,
  type Terms,
} from '../state/schedule';

/** A schedule that runs every five minutes writes this much in about a week. */
const mostScheduleBytes = 2 ** 20;

/** A project's schedules. */
export class ScheduleStore extends JournalStore<Schedule, ScheduleEvent, ScheduleSummary> {
  constructor(private readonly ports: Ports) {
    const kind = {
      noun: 'schedule',
      replay: replaySchedule,
      summarize: summarizeSchedule,
    };
    super(ports.journals.schedules, kind, ({ phase }) => phase === 'active');
  }

  /** Creating the same id again returns the schedule that is there. */
  create(id: string, terms: Terms, ...more: ScheduleEvent[]): Schedule {
    if (this.summary(id) || this.unreadable.has(id)) return this.get(id);
    const commit = {
      at: this.ports.clock.now(),
      events: [{ type: 'created' as const, id, terms }, ...more],
    };
    this.append(id, commit, replaySchedule([commit]));
    return this.get(id);
  }

  emit(id: string, ...events: ScheduleEvent[]): void {
    if (events.length === 0) return;
    const [at, schedule] = [this.ports.clock.now(), this.get(id)];
    this.shorten(id, mostScheduleBytes, { at, events: [{ type: 'restated', schedule }] });
    this.append(id, { at, events }, applyToSchedule(schedule, [{ at, events }]));
  }
}
