import { createHook } from 'node:async_hooks';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startHarness } from '../dev/harness';
import { recordFile } from '../src/engine/adapters/opencode/supervisor/protocol';
import { type Figure, spread } from './figure';

const minutes = 3;

/** Counts every timer of this process that fires, in real time, while a schedule waits for its hour. */
export async function idle(): Promise<Figure[]> {
  const timers = new Set<number>();
  let fired = 0;
  const hook = createHook({
    init: (id, type) => void (type === 'Timeout' && timers.add(id)),
    before: (id) => void (timers.has(id) && fired++),
  }).enable();
  const harness = await startHarness();
  try {
    // The scripted model's server has a timer of its own.
    await harness.model.close();
    const { scheduleActions } = harness.project;
    const time = `${(new Date().getUTCHours() + 12) % 24}:00`;
    await scheduleActions.start(
      scheduleActions.create({ goal: 'Look.', rule: { time, zone: 'UTC' } }).id,
    );
    await sleep(10_000);
    fired = 0;
    await sleep(minutes * 60_000);
    const started = fs.existsSync(path.join(harness.local.root, recordFile));
    return [
      // One of the timers was this wait.
      {
        measure: 'Idle with an active schedule',
        unit: 'wake-ups a minute',
        value: spread((fired - 1) / minutes),
        atMost: 1,
      },
      {
        measure: 'OpenCode while idle',
        unit: 'processes',
        value: spread(Number(started)),
        atMost: 0,
      },
    ];
  } finally {
    hook.disable();
    await harness.dispose();
  }
}
