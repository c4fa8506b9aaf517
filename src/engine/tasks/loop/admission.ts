import { sortBy } from 'lodash-es';
import type { Ports } from '../../model/ports';
import { isArriving, isUnderway } from '../../model/queries';
import type { Task } from '../../model/task';
import { isAtRest } from '../rules/observations';
import type { TaskStore } from './store';

/** Bounds how many tasks work in worktrees at once. Each costs a copy of the project and an instance of OpenCode. */
export class Admission {
  private admitted = new Set<string>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  /** Gives free places to the tasks that wait, and queues the others. A task that has begun goes first. */
  review(): void {
    const wanting = this.tasks.live().filter(wantsPlace);
    // A recheck holds up all other arrivals, whose tasks keep their places, so it must not wait for one.
    const isIn = ({ id, rounds }: Task): boolean =>
      this.admitted.has(id) || rounds.at(-1)?.kind === 'update';
    const inLine = sortBy(
      wanting,
      (task) => !isIn(task),
      ({ worktrees }) => worktrees.every(({ state }) => state.kind === 'planned'),
    );
    const staying = wanting.filter(isIn).length;
    const places = Math.max(staying, this.ports.settings.mostTasks());
    this.admitted = new Set(inLine.slice(0, places).map(({ id }) => id));
  }

  isQueued(task: Task): boolean {
    return isUnderway(task) && wantsPlace(task) && !this.admitted.has(task.id);
  }
}

function wantsPlace(task: Task): boolean {
  return (
    task.setup.workIn === 'worktree' && (isUnderway(task) || isArriving(task)) && !isAtRest(task)
  );
}
