import assert from 'node:assert/strict';
import fs from 'node:fs';
import { range } from 'lodash-es';
import { cast, decision, finish, shell, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { gatedCommand } from '../../support/opencode';
import { oneStep, useResults } from '../../support/results';

describe('Many tasks at once', () => {
  const t = useResults();
  const startAll = async (count: number, script = oneStep(write('new.js', '1\n')), draft = {}) => {
    const ids = [];
    for (const number of range(count))
      ids.push(
        await t.h.start(script, {
          workIn: 'worktree',
          goal: `Do ${number}.`,
          checks: ['true'],
          ...draft,
        }),
      );
    return ids;
  };

  it('are queued past the limit, say so, and hold no worktree meanwhile', async () => {
    t.h.settings.mostTasks = () => 2;
    const gate = gatedCommand(t.h);
    const ids = await startAll(5, oneStep(shell(gate.command), write('new.js', '1\n')));
    await gate.begun(2);
    const views = await Promise.all(ids.map((id) => t.h.api.task(id)));
    assert.deepEqual(
      views.map(({ status, directory }) => [status.startsWith('Queued'), fs.existsSync(directory)]),
      [
        [false, true],
        [false, true],
        [true, false],
        [true, false],
        [true, false],
      ],
    );
    await t.act({ kind: 'pause', task: ids[2] });
    await t.act({ kind: 'stop', task: ids[3] });
    gate.open();
    for (const id of [ids[0], ids[1], ids[4]]) await t.isReady(id);
    assert.equal((await t.rested(ids[2])).status, 'Paused');
  });

  it('do not wait for one that waits for the user', async () => {
    t.h.settings.mostTasks = () => 1;
    const ids = await startAll(3, cast({ coordinator: [finish(decision('Which currency?'))] }));
    for (const id of ids) assert.equal((await t.rested(id)).state, 'needs-decision');
  });

  it('do not queue a recheck behind a task that waits for it to arrive', async () => {
    t.h.settings.mostTasks = () => 1;
    const kept = await t.ready(oneStep(write('kept.js', '1\n')), { checks: ['true'] });
    t.sh('echo 1 > mine.js');
    const gate = gatedCommand(t.h);
    const script = oneStep(shell(gate.command), write('new.js', '1\n'));
    const [arriving] = await startAll(1, script, { whenReady: 'apply' });
    await gate.begun();
    const applying = t.act({ kind: 'recheck-and-apply', task: kept, worktree: kept });
    await until(() => t.h.task(kept).rounds.length > 0);
    gate.open();
    await t.isReady(arriving);
    assert.equal((await applying).kind, 'applied');
  });

  it('run a bounded number of checks and set-ups, each with its whole time limit', async () => {
    const alone = `mkdir '${t.h.sandbox.root}/running' && sleep 0.4 && rmdir '${t.h.sandbox.root}/running'`;
    t.h.settings.mostChecks = () => 1;
    t.h.settings.checkTimeoutMs = () => 1400;
    t.h.settings.worktreeSetUp = () => ({ copy: [], command: alone });
    const ids = await startAll(4, undefined, { checks: [alone] });
    await until(async () =>
      (await t.h.api.list()).tasks.some(({ status }) => status === 'Queued behind other checks'),
    );
    for (const id of ids) await t.isReady(id);
    const exits = ids.flatMap((id) => t.h.task(id).commands.map(({ exit }) => exit));
    assert.deepEqual([...new Set(exits)], [0]);
  });
});
