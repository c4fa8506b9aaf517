import { count, dollars } from '../../base/prose';
import type { Budget, Task } from '../../model/task';
import { spent } from '../../usage/state/usage';

export function limitsReached(task: Task): string[] {
  const { budget } = task;
  const used = spent(task);
  const sentences: Record<keyof Budget, string> = {
    cost: `The task has cost an estimated ${dollars(used.cost)}; the limit is ${dollars(budget.cost)}.`,
    requests: `The task has made ${count(used.requests, 'model request')}; the limit is ${budget.requests}.`,
    minutes: `The task has worked for ${count(Math.floor(used.minutes), 'minute')}; the limit is ${budget.minutes}.`,
  };
  return (['cost', 'requests', 'minutes'] as const)
    .filter((kind) => budget[kind] > 0 && used[kind] >= budget[kind])
    .map((kind) => sentences[kind]);
}

/** Raises each limit that was reached by the amount that the task began with. */
export function extendedBudget(task: Task): Budget {
  const used = spent(task);
  const extend = (kind: keyof Budget): number => {
    const limit = task.budget[kind];
    return limit > 0 && used[kind] >= limit ? used[kind] + task.setup.budget[kind] : limit;
  };
  return {
    cost: extend('cost'),
    requests: extend('requests'),
    minutes: Math.ceil(extend('minutes')),
  };
}
