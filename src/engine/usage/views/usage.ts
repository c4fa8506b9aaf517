import { groupBy, orderBy } from 'lodash-es';
import { titleWithRun } from '../../base/dates';
import { count, dollars, dotted } from '../../base/prose';
import type { Budget } from '../../model/task';
import { totalOf, type Usage, type UsageLine } from '../state/usage';

export const usageGroupings = ['day', 'model', 'task', 'schedule'] as const;
export type UsageGrouping = (typeof usageGroupings)[number];

export interface UsageGroup extends Usage {
  /** The day, the model, or the id. */
  key: string;
  name: string;
  deleted?: true;
}

/** Days are in date order. The other groups have the highest cost first. */
export function groupUsage(
  lines: UsageLine[],
  by: UsageGrouping,
  viewerZone?: string,
): UsageGroup[] {
  const named = lines.flatMap((line) => {
    if (by === 'task')
      return { key: line.task, name: titleWithRun(line, viewerZone), deleted: line.deleted, line };
    if (by !== 'schedule') return { key: line[by], name: line[by], line };
    return line.schedule ? { key: line.schedule.id, name: line.schedule.title, line } : [];
  });
  const groups = Object.values(groupBy(named, ({ key }) => `=${key}`)).flatMap((all) => {
    const last = all.at(-1);
    const total = totalOf(all.map(({ line }) => line));
    return last ? { key: last.key, name: last.name, deleted: last.deleted, ...total } : [];
  });
  return by === 'day'
    ? orderBy(groups, 'key')
    : orderBy(groups, ['cost', 'tokens'], ['desc', 'desc']);
}

export function costText({ cost, unpriced }: Usage): string {
  if (unpriced === 0) return dollars(cost);
  return cost > 0 ? `${dollars(cost)} + unknown` : 'unknown';
}

export function budgetText({ cost, requests, minutes }: Budget): string {
  const limits = dotted(
    cost > 0 && dollars(cost),
    requests > 0 && count(requests, 'request'),
    minutes > 0 && count(minutes, 'minute'),
  );
  return limits || 'no limit';
}

/** The text that follows a number of tokens. */
export function cachedText({ cached }: Usage): string {
  return cached ? ` (${cached.toLocaleString('en')} read from cache)` : '';
}

export function usageSummary(usage: Usage): string {
  return dotted(
    `Cost (estimate): ${costText(usage)}`,
    count(usage.tokens, 'token') + cachedText(usage),
    count(usage.requests, 'model request'),
  );
}

/** A chart is of tokens where some cost is unknown, since its bars would otherwise be too short. */
export function chartMeasure(total: Usage): 'cost' | 'tokens' {
  return total.unpriced > 0 ? 'tokens' : 'cost';
}

export function describeMonth(month: string): string {
  return new Date(`${month}-01`).toLocaleDateString('en', {
    month: 'long',
    year: 'numeric',
    timeZone: 'UTC',
  });
}

/** How this month stands against the folder's limit. */
export interface MonthlyLimit {
  dollars: number;
  spent: number;
  /** Requests whose cost is unknown, and so not in `spent`. */
  unpriced?: number;
  state: 'within' | 'near' | 'reached' | 'lifted';
}

export interface LimitAnnouncement {
  kind: 'limit-near' | 'limit-reached';
  title: string;
  limit: MonthlyLimit;
}

export function limitText({ dollars: limit, spent, unpriced, state }: MonthlyLimit): string {
  const consequence = {
    within: '',
    near: ' At 100%, no new work starts.',
    reached: ' No new work starts until you lift or raise the limit.',
    lifted: ' You have lifted the limit for this month.',
  };
  const ofLimit = `the folder's limit of ${dollars(limit)}`;
  if (unpriced && spent === 0)
    return `This month's cost is unknown, and does not count against ${ofLimit}.${consequence[state]}`;
  const rest = unpriced ? ` That leaves out ${count(unpriced, 'request')} of unknown cost.` : '';
  return `This month has cost an estimated ${dollars(spent)}, ${Math.floor((100 * spent) / limit + 1e-6)}% of ${ofLimit}.${rest}${consequence[state]}`;
}

export interface UsageReport {
  /** The time zone of the days and months. */
  zone: string;
  /** The present month, as "yyyy-MM". */
  month: string;
  limit?: MonthlyLimit;
  /** All lines ever recorded, oldest first. */
  lines: UsageLine[];
}
