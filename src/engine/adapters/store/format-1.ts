// Format 1 knows a decision's options only by their labels, and has older names for a few fields.
// This is the only file that knows so. Everything that format 2 added is optional or a new event.

import type { Commit, TaskEvent } from '../../model/events';
import type { AskedRequest, DecisionOption, DecisionSpec, RetryCounts } from '../../model/task';

type Event<Type extends TaskEvent['type']> = Extract<TaskEvent, { type: Type }>;
type Respelled = 'request-closed' | 'decision-raised' | 'decision-closed' | 'retries-counted';
type StoredOption = Omit<DecisionOption, 'id'>;

type Stored =
  | Exclude<TaskEvent, Event<Respelled>>
  | { type: 'request-closed'; id: string; standing: AskedRequest['status'] }
  | {
      type: 'decision-raised';
      decision: Omit<DecisionSpec, 'options'> & { options: StoredOption[] };
    }
  | {
      type: 'decision-closed';
      id: string;
      standing: { kind: 'open' | 'withdrawn' } | { kind: 'settled'; choice: string; at: number };
    }
  | { type: 'patience-changed'; patience: RetryCounts };

export function fromFormat1(stored: Commit<unknown>[]): Commit<TaskEvent>[] {
  const commits = stored as Commit<Stored>[];
  const offered = new Map<string, DecisionOption[]>();

  function read(event: Stored, commit: Stored[]): TaskEvent {
    switch (event.type) {
      case 'request-closed':
        return { type: event.type, id: event.id, status: event.standing };
      case 'patience-changed':
        return { type: 'retries-counted', retryCounts: event.patience };
      case 'decision-raised': {
        const { decision } = event;
        const isApproval = commit.some(
          (each) => each.type === 'charter-set' && each.charter.approval === decision.id,
        );
        const options = withIds(decision.options, isApproval);
        offered.set(decision.id, options);
        return { type: event.type, decision: { ...decision, options } };
      }
      case 'decision-closed': {
        const { type, id, standing } = event;
        if (standing.kind !== 'settled') return { type, id, status: standing };
        const { kind, choice: label, at } = standing;
        const option = offered.get(id)?.find((each) => each.label === label)?.id ?? '';
        return { type, id, status: { kind, option, label, at } };
      }
      default:
        return event;
    }
  }

  return commits.map(({ at, events }) => ({
    at,
    events: events.map((each) => read(each, events)),
  }));
}

/** An approval has its yes first. */
function withIds(options: StoredOption[], isApproval: boolean): DecisionOption[] {
  if (isApproval)
    return options.map((option, index) => ({ ...option, id: index === 0 ? 'approve' : 'decline' }));
  return options.map((option, index) => ({ ...option, id: option.effect ?? String(index + 1) }));
}
