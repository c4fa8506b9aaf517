import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { sumBy } from 'lodash-es';
import { cast, finish, fixCart, ownStep, plan } from '../dev/model/moves';
import { runnersIn } from '../dev/runners';
import { type Figure, type Options, repeat, spread } from './figure';
import { startStage, taskwright } from './stage';

/** `taskwright run --list`, with nothing running at the start. Each item is a small fix. */
export async function longList({ runs, generation }: Options): Promise<Figure[]> {
  const rounds = await repeat(runs, async () => ({
    short: await runList(generation, 5),
    long: await runList(generation, 50),
    half: await runList(generation, 25),
  }));
  const compare = (key: 'megabytes' | 'seconds') => ({
    value: spread(...rounds.map(({ long }) => long[key])),
    against: spread(...rounds.map(({ short }) => short[key])),
  });
  return [
    {
      measure: 'Peak memory of a list of 50, against 5',
      unit: 'MB',
      ...compare('megabytes'),
      atMost: 1.2,
    },
    { measure: '  wall time', unit: 's', ...compare('seconds') },
    {
      measure: 'Peak memory of a list of 50, against 25',
      unit: 'MB',
      value: spread(...rounds.map(({ long }) => long.megabytes)),
      against: spread(...rounds.map(({ half }) => half.megabytes)),
      atMost: 1.1,
    },
  ];
}

async function runList(generation: 1 | 2, length: number) {
  const stage = await startStage(generation);
  let megabytes = 0;
  const sampling = setInterval(() => {
    megabytes = Math.max(megabytes, megabytesBelow(runnersIn(stage.sandbox.home)));
  }, 250);
  try {
    const items = Array.from({ length }, (_, index) => `- Fix total ${index}.`).join('\n');
    const command = [...taskwright, 'run', '--list', '--json', '--check', 'node -e 0', '--', items];
    const script = cast({ coordinator: [plan(ownStep('fix')), [fixCart, finish()]] });
    const { seconds } = await stage.timed(script, async () =>
      assert.equal(JSON.parse(await stage.command(command)).length, length),
    );
    return { seconds, megabytes };
  } finally {
    clearInterval(sampling);
    await stage.dispose();
  }
}

/** The resident memory of some processes and all their descendants. */
function megabytesBelow(roots: number[]) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set(roots);
  for (const member of family)
    for (const [pid, parent] of rows) if (parent === member) family.add(pid);
  // Until a new child has begun its own program, it is listed with the memory that it shares with its parent.
  const sizes = new Map(rows.map(([pid, , kilobytes]) => [pid, kilobytes]));
  const isOwn = ([pid, parent, kilobytes]: number[]) =>
    family.has(pid) && Math.abs(kilobytes / (sizes.get(parent) ?? 0) - 1) > 0.02;
  return sumBy(rows.filter(isOwn), ([, , kilobytes]) => kilobytes / 1000);
}
