import type { Bar, Lane } from '../../engine/api/views';

export interface Scale {
  from: number;
  to: number;
  /** From 0 to 1. */
  place: (time: number) => number;
  /** Some long pause takes less room than its time. */
  isSqueezed: boolean;
}

/** A night of waiting would leave no room for the work, so no pause is wider than this share of it. */
const widestPause = 0.2;

export function scaleOf(lanes: Lane[], now: number): Scale {
  const closed = (bars: Bar[]): [number, number][] =>
    bars.map(({ from, to = now }) => [from, Math.max(from, to)]);
  const all = closed(lanes.flatMap(({ bars }) => bars));
  const from = all.reduce((first, [start]) => Math.min(first, start), Infinity);
  const to = all.reduce((last, [, end]) => Math.max(last, end), from + 1);
  const work = closed(lanes.flatMap(({ kind, bars }) => (kind === 'user' ? [] : bars)));

  const pauses: [number, number][] = [];
  let reached = from;
  for (const [start, end] of [...work.sort(([a], [b]) => a - b), [to, to] as const]) {
    if (start > reached) pauses.push([reached, start]);
    reached = Math.max(reached, end);
  }
  const worked = pauses.reduce((rest, [start, end]) => rest - (end - start), to - from);
  const most = Math.max(worked * widestPause, 1000);
  const long = pauses.filter(([start, end]) => end - start > most);
  const squeezed = (time: number): number =>
    long.reduce((length, [start, end]) => {
      const inside = Math.max(0, Math.min(time, end) - start);
      return length - inside * (1 - most / (end - start));
    }, time - from);
  return { from, to, isSqueezed: long.length > 0, place: (time) => squeezed(time) / squeezed(to) };
}
