import fs from 'node:fs';
import v8 from 'node:v8';
import vm from 'node:vm';
import { type Harness, startHarness } from '../dev/harness';
import { packListing } from '../src/engine/api/client';
import { listingOf } from '../src/engine/api/server/listing';
import { type Figure, type Options, quantile, repeat, spread } from './figure';
import { storeTasks } from './stored-tasks';

export async function store({ runs }: Options): Promise<Figure[]> {
  const [small, large] = [await filled(100), await filled(1000)];
  try {
    const costs = await repeat(runs, async () => [await eventCost(small), await eventCost(large)]);
    return [
      {
        measure: 'One event at 1,000 tasks, against 100',
        unit: 'ms',
        value: spread(...costs.map((pair) => pair[1])),
        against: spread(...costs.map((pair) => pair[0])),
        atMost: 1.5,
      },
      {
        measure: 'workspaceState at 1,000 tasks',
        unit: 'KB',
        value: spread(
          Buffer.byteLength(JSON.stringify(packListing(listingOf(large.local)))) / 1000,
        ),
        atMost: 400,
      },
      {
        measure: 'Engine heap at 1,000 tasks',
        unit: 'MB',
        value: spread(await heapOf(large)),
        atMost: 50,
      },
    ];
  } finally {
    await Promise.all([small.dispose(), large.dispose()]);
  }
}

async function filled(count: number) {
  const harness = await startHarness();
  await harness.local.close();
  await storeTasks(harness.local.root, count);
  await (await harness.open()).close();
  await harness.open();
  return harness;
}

/** An edit that changes a task's row, flushed to disk, with all that the engine then does. */
async function eventCost({ actions }: Harness) {
  const { id } = actions.create({ goal: 'A task to edit.' });
  const times = await repeat(200, async (index) => {
    const began = performance.now();
    await actions.edit(id, { goal: `Edit ${index}.` }, index + 1);
    return performance.now() - began;
  });
  await actions.cleaner.delete(id, false);
  return quantile(times, 0.5);
}

/** What the engine holds on to after it has rebuilt every row and opened every task. */
async function heapOf(harness: Harness) {
  v8.setFlagsFromString('--expose-gc');
  const used = () => {
    vm.runInNewContext('gc()');
    return process.memoryUsage().heapUsed;
  };
  await harness.local.close();
  fs.rmSync(harness.checkpointFile);
  const before = used();
  const { tasks } = (await harness.open()).project;
  for (const { id } of tasks.summaries()) tasks.get(id);
  return (used() - before) / 1e6;
}
