import assert from 'node:assert/strict';
import { type Harness, startHarness } from '../dev/harness';
import { cast, finish, replan, report, shell, step } from '../dev/model/moves';
import type { ModelRequest } from '../src/demo/scripted-model';
import { waitFor } from '../dev/wait';
import { startBaseline } from './baseline';
import { type Figure, type Options, quantile, repeat, spread } from './figure';
import { chain, lanes, type Node } from './graphs';

interface Run {
  seconds: number;
  requests: ModelRequest[];
}

/** Taskwright and the baseline take turns, each on a server that one short run has warmed up. */
export async function races({ runs, generation }: Options): Promise<Figure[]> {
  const harness = await startHarness({ generation, latencyMs: 300 });
  const baseline = await startBaseline(harness);
  try {
    const race = (graph: Node[], times = runs) =>
      repeat(times, async () => ({
        ours: await runTask(harness, graph),
        theirs: await baseline.run(graph),
      }));
    await race(chain(2), 1);
    const [long, wide] = [await race(chain(20)), await race(lanes())];
    const compare = (results: typeof long, pick: (run: Run) => number) => ({
      value: spread(...results.map(({ ours }) => pick(ours))),
      against: spread(...results.map(({ theirs }) => pick(theirs))),
    });
    const coordinating = ({ requests }: Run) =>
      requests.filter(({ role }) => role === 'coordinator').length;
    return [
      {
        measure: 'Chain of 20: wall time',
        unit: 's',
        ...compare(long, (run) => run.seconds),
        atMost: 0.8,
      },
      {
        measure: '4 lanes of 4: wall time',
        unit: 's',
        ...compare(wide, (run) => run.seconds),
        atMost: 0.55,
      },
      {
        measure: 'Chain of 20: model requests',
        unit: 'requests',
        ...compare(long, (run) => run.requests.length),
        atMost: 0.8,
      },
      {
        measure: 'Coordinator, 20 steps',
        unit: 'requests',
        value: spread(...long.map(({ ours }) => coordinating(ours))),
        atMost: 6,
      },
      {
        measure: 'Coordinator, 200 steps',
        unit: 'requests',
        value: spread(coordinating(await runTask(harness, chain(200)))),
        atMost: 6,
      },
      {
        measure: 'Report to next prompt, 95th percentile',
        unit: 'ms',
        value: spread(...long.map(({ ours }) => quantile(ours.handOffs, 0.95))),
        atMost: 50,
      },
    ];
  } finally {
    await baseline.stop();
    await harness.dispose();
  }
}

async function runTask(harness: Harness, graph: Node[]) {
  const add = graph.map(({ key, dependsOn, writes }) => step(key, { dependsOn, writes }));
  const script = cast({
    coordinator: [replan({ add, briefing: { summary: 'Planned.' } }), finish()],
    ...Object.fromEntries(graph.map(({ key, command }) => [key, [shell(command), report()]])),
  });
  const watch = watchHandOffs(harness);
  const began = performance.now();
  const id = await harness.start(script);
  await waitFor('Ready', () => harness.task(id).phase.kind === 'ready', 600_000, 15);
  const seconds = (performance.now() - began) / 1000;
  const { commands } = await harness.reach(id, 'ready');
  assert.deepEqual(
    commands.map(({ exit }) => exit),
    graph.map(() => 0),
  );
  // The last prompt is the coordinator's.
  return { seconds, requests: [...harness.model.requests], handOffs: watch.stop().slice(0, -1) };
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
