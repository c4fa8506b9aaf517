import assert from 'node:assert/strict';
import { report } from '../../../dev/model/moves';
import { Daily, endless, hour, runScript } from '../../support/daily';
import { notAllowed } from '../../support/refusals';

async function withRunUnderway() {
  const daily = await new Daily().press('start');
  daily.world.server.script = endless;
  await daily.at('01-01T09:00');
  assert.equal(daily.world.server.busy().length, 1);
  return daily;
}

const sends = ({ world }: Daily) => world.calls.filter(({ name }) => name === 'send').length;

describe("A schedule's controls", () => {
  it('leaves a new schedule paused, with no timer', async () => {
    const daily = new Daily();
    const { clock } = daily.world;
    await clock.pass(hour);
    const before = clock.wakeUps;
    await clock.pass(48 * hour);
    assert.deepEqual([daily.schedule.phase, daily.history, clock.wakeUps], ['paused', [], before]);
  });

  it("does not use up the day's run with Run Now, and passes its summary on", async () => {
    const daily = await new Daily().press('start');
    daily.world.server.script = runScript([report()], { summary: 'Three commits, all sound.' });
    await daily.press('runNow');
    assert.doesNotMatch(daily.lastRun.messages[0].text, /previous-run/);
    await daily.at('01-01T09:00');
    assert.deepEqual(daily.history, ['manual ready', '01-01 ready']);
    assert.match(daily.lastRun.messages[0].text, /<previous-run .*\nThree commits, all sound\./);
  });

  it('refuses Run Now while a run is pending, a double click included', async () => {
    const daily = new Daily();
    const first = daily.actions.runNow(daily.id);
    await assert.rejects(daily.press('runNow'), notAllowed('run-pending'));
    await daily.world.finish(first);
    assert.equal(daily.history.length, 1);
  });

  for (const [when, failingCall, history] of [
    ['at once', 1, []],
    ['once its task is made', 2, ['manual stopped']],
  ] as const) {
    it(`neither retries nor leaves pending a Run Now that fails ${when}`, async () => {
      const daily = await new Daily().press('start');
      const { network, calls, clock } = daily.world;
      network.carry = () => (calls.length === failingCall ? 'request-lost' : 'delivered');
      await assert.rejects(daily.press('runNow'), /No answer came/);
      await clock.pass(hour);
      assert.equal(sends(daily), 0);
      await daily.at('01-01T09:00');
      assert.deepEqual(daily.history, [...history, '01-01 ready']);
    });
  }

  it('interrupts the run and the timer on Pause, and resumes both on Start', async () => {
    const daily = await withRunUnderway();
    await daily.press('pause');
    assert.deepEqual(daily.world.server.busy(), []);
    await daily.at('01-02T09:00');
    assert.deepEqual([daily.lastRun.phase.kind, daily.history], ['paused', ['01-01 pending']]);
    await daily.press('start');
    assert.deepEqual([daily.lastRun.phase.kind, daily.schedule.phase], ['working', 'active']);
  });

  it('ends up paused when Pause comes while Start is resuming the run', async () => {
    const daily = await (await withRunUnderway()).press('pause');
    const starting = daily.actions.start(daily.id);
    await daily.press('pause');
    await starting;
    assert.deepEqual([daily.lastRun.phase.kind, daily.world.server.busy()], ['paused', []]);
  });

  for (const control of ['pause', 'stop', 'endRun'] as const) {
    for (const kind of ['daily', 'manual']) {
      it(`sends nothing after ${control} of a ${kind} run that waits for OpenCode`, async () => {
        const daily = new Daily();
        const { world, actions, id } = daily;
        world.clock.sleep(10 * hour);
        const begun = kind === 'daily' ? actions.start(id) : actions.runNow(id);
        await world.until(() => daily.history.length);
        await daily.press(control);
        await begun;
        await world.clock.pass(hour);
        assert.deepEqual([sends(daily), world.reported], [0, []]);
      });
    }
  }

  it('makes Stop final', async () => {
    const daily = await (await withRunUnderway()).press('stop');
    assert.deepEqual(daily.world.server.busy(), []);
    for (const control of ['start', 'runNow', 'pause'] as const)
      await assert.rejects(daily.press(control), notAllowed('wrong-state'));
    assert.throws(() => daily.edit({}), notAllowed('wrong-state'));
    await assert.rejects(daily.world.actions.resume(daily.lastRun.id), notAllowed('wrong-state'));
    await daily.at('01-02T09:00');
    assert.deepEqual(daily.history, ['01-01 stopped']);
  });

  it('confirms a start with Check Run, and sends nothing again', async () => {
    const daily = new Daily();
    const { world } = daily;
    world.server.script = () => new Promise(() => {});
    world.network.carry = ({ name }) => (name === 'send' ? 'reply-lost' : 'delivered');
    await daily.press('runNow');
    assert.equal(daily.lastRun.messages[0].delivery, 'unconfirmed');
    await assert.rejects(daily.press('pause'), notAllowed('unconfirmed'));
    assert.equal(daily.schedule.phase, 'paused');
    await daily.press('checkRun');
    assert.deepEqual([daily.lastRun.messages[0].delivery, sends(daily)], ['accepted', 1]);
  });

  it('edits an active schedule, and a run that could not start takes the edit', async () => {
    const daily = await new Daily().press('start');
    daily.world.server.startFailure = 'The port is taken.';
    await daily.at('01-01T09:00');
    daily.edit({ goal: 'Review the issues.' });
    assert.throws(() => daily.actions.edit(daily.id, daily.draft, { revision: 1 }), {
      code: 'conflict',
    });
    daily.world.server.startFailure = undefined;
    await daily.at('01-01T09:30');
    assert.deepEqual([daily.history, daily.lastRun.goal], [['01-01 ready'], 'Review the issues.']);
  });

  it('deletes a paused schedule with its runs, and refuses an active one', async () => {
    const daily = await withRunUnderway();
    await assert.rejects(daily.press('delete'), notAllowed('still-active'));
    await daily.press('pause');
    await daily.press('delete');
    assert.deepEqual(
      [[...daily.world.disk.files.keys()], daily.world.reported],
      [['usage/ledger.journal'], []],
    );
  });

  it('keeps the last 30 results and their tasks', async () => {
    const daily = await new Daily().press('start');
    await daily.at('01-03T09:00');
    for (let count = 0; count < 29; count++) await daily.press('runNow');
    assert.deepEqual(daily.history.slice(0, 2), ['01-01..01-02 missed 2', '01-03 ready']);
    await daily.at('01-04T09:00');
    assert.deepEqual(daily.history, [...Array(29).fill('manual ready'), '01-04 ready']);
    assert.equal(daily.world.disk.list('tasks').size, 30);
  });
});
