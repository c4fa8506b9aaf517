import { sleep } from '../base/clock';
import type { Ports } from '../model/ports';
import type { ScheduleStore } from '../schedules/effects/store';
import type { TaskStore } from '../tasks/loop/store';

const journalsAtOnce = 20;

/** Goals are too long for the rows, so they are read from the journals when someone first searches. */
export class GoalSearch {
  /** Each goal in lower case, by the id of its task or schedule. */
  private readonly goals = new Map<string, string>();

  constructor(
    private readonly ports: Ports,
    private readonly stores: (TaskStore | ScheduleStore)[],
  ) {
    for (const store of stores) store.changed.on(({ id }) => this.goals.delete(id));
  }

  async idsWith(text: string): Promise<string[]> {
    const wanted = text.toLowerCase();
    const found: string[] = [];
    let read = 0;
    for (const store of this.stores) {
      for (const { id } of store.summaries()) {
        // Running tasks must not wait for a thousand journals.
        if (!this.goals.has(id) && ++read % journalsAtOnce === 0) await sleep(this.ports.clock, 0);
        const goal = this.goals.get(id) ?? store.find(id)?.goal.toLowerCase() ?? '';
        this.goals.set(id, goal);
        if (goal.includes(wanted)) found.push(id);
      }
    }
    return found;
  }
}
