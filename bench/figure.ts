export interface Options {
  runs: number;
  generation: 1 | 2;
}

export interface Spread {
  median: number;
  min: number;
  max: number;
}

/** One row of the result. With `against`, the target applies to the ratio of the medians. */
export interface Figure {
  measure: string;
  unit: string;
  value: Spread;
  against?: Spread;
  /** The model's and the commands' time on the critical path, which no orchestrator can beat. */
  limit?: number;
  atMost?: number;
}

export function quantile(samples: number[], share: number) {
  const sorted = samples.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

export function spread(...samples: number[]): Spread {
  return { median: quantile(samples, 0.5), min: Math.min(...samples), max: Math.max(...samples) };
}

export async function repeat<T>(runs: number, run: (index: number) => T | Promise<T>) {
  const results: T[] = [];
  for (let index = 0; index < runs; index++) results.push(await run(index));
  return results;
}

/** Returns milliseconds. */
export async function timed(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
