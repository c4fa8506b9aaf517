import { type Harness, startHarness } from '../dev/harness';
import { type Figure, type Options, quantile, repeat, spread } from './figure';
import { chain } from './graphs';
import { draft, scriptFor } from './races';
import { latencyMs } from './stage';

/** The engine runs in this process, since neither end of a hand-off can be seen from outside. */
export async function handOffs({ runs, generation }: Options): Promise<Figure[]> {
  const harness = await startHarness({ generation, latencyMs });
  try {
    await harness.run(scriptFor(chain(2)), draft);
    const percentiles = await repeat(runs, async () => {
      const watch = watchHandOffs(harness);
      await harness.run(scriptFor(chain(20)), draft);
      // The last prompt is the coordinator's.
      return quantile(watch.stop().slice(0, -1), 0.95);
    });
    return [
      {
        measure: 'Report to next prompt, 95th percentile',
        unit: 'ms',
        value: spread(...percentiles),
        atMost: 30,
      },
    ];
  } finally {
    await harness.dispose();
  }
}

/** From each step's result being on disk to the next request that carries a prompt. */
function watchHandOffs({ project }: Harness) {
  const { fetch } = globalThis;
  const times: number[] = [];
  let settled: number | undefined;
  const unsubscribe = project.tasks.changed.on(({ events }) => {
    if (events.some(({ type }) => type === 'step-settled')) settled = performance.now();
  });
  globalThis.fetch = (input, init) => {
    if (
      settled &&
      /\/prompt(_async)?\b/.test(input instanceof Request ? input.url : String(input))
    ) {
      times.push(performance.now() - settled);
      settled = undefined;
    }
    return fetch(input, init);
  };
  return {
    stop() {
      unsubscribe();
      globalThis.fetch = fetch;
      return times;
    },
  };
}
