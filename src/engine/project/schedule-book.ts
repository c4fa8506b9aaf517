import {
  applyToSchedule,
  replaySchedule,
  type Schedule,
  type ScheduleEvent,
  type ScheduleSummary,
  summarizeSchedule,
  type Terms,
} from '../schedules/schedule';
import { Ledger } from '../store/ledger';
import type { Ports } from './ports';

/** A project's schedules. */
export class ScheduleBook extends Ledger<Schedule, ScheduleEvent, ScheduleSummary> {
  constructor(private readonly ports: Ports) {
    const kind = {
      folder: 'schedules',
      noun: 'schedule',
      replay: replaySchedule,
      summarize: summarizeSchedule,
    };
    super(ports.disk, kind, ({ phase }) => phase === 'active');
  }

  /** Creating the same id again returns the schedule that is there. */
  create(id: string, terms: Terms): Schedule {
    if (this.summary(id) || this.unreadable.has(id)) return this.get(id);
    const commit = {
      at: this.ports.clock.now(),
      events: [{ type: 'created' as const, id, terms }],
    };
    this.append(id, commit, replaySchedule([commit]));
    return this.get(id);
  }

  emit(id: string, ...events: ScheduleEvent[]): void {
    if (events.length)
      this.append(
        id,
        { at: this.ports.clock.now(), events },
        applyToSchedule(this.get(id), events),
      );
  }
}
