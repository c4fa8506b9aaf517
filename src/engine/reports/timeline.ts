// Where a task's time and money went.
import { groupBy } from 'lodash-es';
import { count, dollars } from '../base/prose';
import { kindOf } from '../evidence/commands';
import { verdictOf } from '../evidence/runs';
import type { Budget, Span, Task } from '../model/task';
import { spent, totalOf, type Usage, usageOf, usageOfReply } from '../usage/state/usage';
import { costText } from '../usage/views/usage';

export interface Lane {
  kind: 'coordinator' | 'step' | 'check' | 'user';
  name: string;
  step?: string;
  bars: Bar[];
  cost?: string;
}

/** Without `to` it goes on. */
export interface Bar {
  from: number;
  to?: number;
  failed?: boolean;
}

export interface Meter {
  name: string;
  used: number;
  limit: number;
  text: string;
}

export function timelineOf(task: Task): Lane[] {
  const spans = groupBy(task.spans, ({ kind, id }) => (kind === 'step' ? `=${id}` : kind));
  const usage = usageByStep(task);
  const cost = (key?: string): string | undefined => {
    const used = usage.get(key);
    return used && costText(totalOf(used));
  };
  const bars = (list: Span[] = []): Bar[] => list.map(({ from, to }) => ({ from, to }));
  const steps = task.steps.map(({ key, title, results }): Lane => {
    const failures = results.filter(({ outcome }) => outcome === 'failed').map(({ at }) => at);
    const own = bars(spans[`=${key}`]).map((bar) => ({
      ...bar,
      failed: failures.some((at) => at === bar.to),
    }));
    return { kind: 'step', name: title, step: key, bars: own, cost: cost(key) };
  });
  const lanes: Lane[] = [
    { kind: 'coordinator', name: 'Coordinator', bars: bars(spans.coordinator), cost: cost() },
    ...steps.sort((a, b) => (a.bars[0]?.from ?? 0) - (b.bars[0]?.from ?? 0)),
    ...checkLanes(task),
    {
      kind: 'user',
      name: 'Waiting for you',
      bars: bars([...(spans.ask ?? []), ...(spans.held ?? [])]),
    },
  ];
  return lanes.filter((lane) => lane.bars.length > 0);
}

function checkLanes({ commands }: Task): Lane[] {
  const runs = commands.filter(
    ({ reused, conversation, command }) =>
      !reused && (!conversation || kindOf(command) === 'check'),
  );
  return Object.values(groupBy(runs, ({ command }) => `=${command}`)).map((same) => ({
    kind: 'check',
    name: same[0]?.command ?? '',
    bars: same.map((run) => ({
      from: run.startedAt,
      to: run.startedAt + run.durationMs,
      failed: verdictOf(run) !== 'passed',
    })),
  }));
}

/** With their subagents' requests. The coordinator's have no key. */
export function usageByStep({ conversations }: Task): Map<string | undefined, Usage[]> {
  const byStep = new Map<string | undefined, Usage[]>();
  for (const reply of conversations.flatMap(({ replies }) => Object.values(replies))) {
    const earlier = byStep.get(reply.step) ?? [];
    earlier.push(usageOfReply(reply));
    byStep.set(reply.step, earlier);
  }
  return byStep;
}

/** One for each limit that it has. */
export function metersOf(task: Task): Meter[] {
  const { budget } = task;
  const used = spent(task);
  const cost = costText(usageOf(task.conversations));
  const texts: Record<keyof Budget, [name: string, text: string]> = {
    cost: ['Cost', `${cost} of ${dollars(budget.cost)}`],
    requests: ['Requests', `${used.requests} of ${budget.requests}`],
    minutes: ['Working time', `${Math.floor(used.minutes)} of ${count(budget.minutes, 'minute')}`],
  };
  return (['cost', 'requests', 'minutes'] as const)
    .filter((kind) => budget[kind] > 0)
    .map((kind) => ({
      name: texts[kind][0],
      text: texts[kind][1],
      used: used[kind],
      limit: budget[kind],
    }));
}
