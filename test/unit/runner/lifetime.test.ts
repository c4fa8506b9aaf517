import assert from 'node:assert/strict';
import { FakeClock } from '../../../dev/fake/clock';
import { minute, second } from '../../../src/engine/base/clock';
import { type Circumstances, type Ending, Lifetime } from '../../../src/engine/runner/lifetime';

const day = 24 * 60 * minute;
const gone = { installed: () => false };

function runnerIn(given: Partial<Circumstances>) {
  const clock = new FakeClock();
  const began = clock.now();
  const calm = { clients: 0, working: false, scheduled: false, outdated: false, grown: false };
  const now: Circumstances = { ...calm, installed: () => true, ...given };
  let ended: [Ending, number] | undefined;
  const lifetime = new Lifetime(
    clock,
    () => now,
    (reason) => (ended ??= [reason, clock.now() - began]),
  );
  lifetime.review();
  return { now, lifetime, pass: (ms: number) => clock.pass(ms).then(() => ended) };
}

describe('A runner', () => {
  const cases: [string, Partial<Circumstances>, [Ending, number]?][] = [
    ['exits with nothing to do', {}, ['idle', 5 * second]],
    ['stays for a client', { clients: 1, grown: true, graceMs: 0, ...gone }],
    ['stays for work', { working: true, outdated: true, grown: true }],
    ['stays for a schedule', { scheduled: true }],
    [
      'leaves a schedule to a fresh process once it has grown',
      { scheduled: true, grown: true },
      ['grown', 5 * second],
    ],
    [
      'gives way to a newer build as soon as it is quiet',
      { clients: 2, outdated: true },
      ['outdated', 0],
    ],
    [
      'cuts work after the grace period, if there is one',
      { working: true, graceMs: minute },
      ['editor-closed', minute],
    ],
    [
      'gives up its schedules after an uninstall',
      { scheduled: true, ...gone },
      ['uninstalled', 15 * minute],
    ],
    [
      'gives work longer after an uninstall',
      { working: true, ...gone },
      ['abandoned', 120 * minute],
    ],
  ];
  for (const [behaviour, given, expected] of cases)
    it(behaviour, async () => assert.deepEqual(await runnerIn(given).pass(day), expected));

  it('begins the grace period again after a reload', async () => {
    const { now, lifetime, pass } = runnerIn({ working: true, graceMs: minute });
    await pass(50 * second);
    for (now.clients of [1, 0]) lifetime.review();
    assert.deepEqual(await pass(day), ['editor-closed', 110 * second]);
  });

  it('looks again before it ends, so that a reinstall keeps it', async () => {
    const { now, pass } = runnerIn({ scheduled: true, ...gone });
    now.installed = () => true;
    assert.equal(await pass(day), undefined);
  });
});
