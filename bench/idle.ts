import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { finish } from '../dev/model/moves';
import { runnersIn } from '../dev/runners';
import { until } from '../dev/wait';
import { findMarked, storeVariable } from '../src/engine/adapters/process-marks';
import { storeFolder } from '../src/engine/api/client';
import { storeMark } from '../src/engine/runner/store-files';
import { type Figure, type Options, spread } from './figure';
import { startStage } from './stage';

const minutes = 3;

/** Watches a real runner from outside, through Linux's /proc, while a schedule that has run waits for its hour. */
export async function idle({ generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation, { latencyMs: 0 });
  stage.model.script = () => finish();
  const { folder, home } = stage.sandbox;
  try {
    const { project } = stage.attach();
    const rule = { time: `${(new Date().getUTCHours() + 12) % 24}:00`, zone: 'UTC' };
    const schedule = await project.act({ kind: 'create-schedule', draft: { goal: 'Look.', rule } });
    await project.act({ kind: 'start', schedule });
    await project.act({ kind: 'run-now', schedule });
    await until(async () => !(await project.schedule(schedule)).pending);
    await project.close();
    // Node tidies its heap a few times after it has started.
    await sleep(60_000);

    const [pid] = runnersIn(home);
    const read = (field: string) =>
      Number(
        new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(
          fs.readFileSync(`/proc/${pid}/status`, 'utf8'),
        )?.[1],
      );
    let wakeUps = 0;
    let mostKb = 0;
    for (
      let second = 0, switches = read('voluntary_ctxt_switches');
      second < minutes * 60;
      second++
    ) {
      await sleep(1000);
      const now = read('voluntary_ctxt_switches');
      if (now !== switches) wakeUps += 1;
      switches = now;
      mostKb = Math.max(mostKb, read('VmRSS'));
    }
    const started = findMarked(storeVariable, [storeMark(storeFolder(home, folder))]);
    return [
      {
        measure: 'Idle with an active schedule',
        unit: 'wake-ups a minute',
        value: spread(wakeUps / minutes),
        atMost: 1,
      },
      {
        measure: '  resident memory',
        unit: 'MB',
        value: spread((mostKb * 1024) / 1e6),
        atMost: 80,
      },
      { measure: '  OpenCode', unit: 'processes', value: spread(started.length), atMost: 0 },
    ];
  } finally {
    await stage.dispose();
  }
}
