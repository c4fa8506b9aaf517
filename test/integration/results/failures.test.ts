import assert from 'node:assert/strict';
import { fixCart, shell } from '../../../dev/model/moves';
import { WriteFailed } from '../../../src/engine/base/errors';
import { gatedCommand } from '../../support/opencode';
import { oneStep, useResults } from '../../support/results';

describe('A result, when something fails', () => {
  const t = useResults();

  it('is kept when the journal cannot record that it was discarded', async () => {
    const task = await t.ready(oneStep(fixCart));
    await t.h.reopen({
      adaptPorts(ports) {
        ports.journals.tasks.append = () => {
          throw new WriteFailed('The disk is full.');
        };
        return ports;
      },
    });
    await assert.rejects(t.act({ kind: 'discard', task, worktree: task }), {
      code: 'write-failed',
    });
    await t.h.reopen();
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(t.sh('git status --short'), ' M src/cart.js\n');
  });

  it('can be applied after a crash in the middle of a step', async () => {
    const gate = gatedCommand(t.h);
    const waiting = shell(gate.command);
    const task = await t.h.start(oneStep(fixCart, waiting), { workIn: 'worktree' });
    await gate.begun();
    t.h.crash();
    await t.h.open();
    assert.equal((await t.rested(task)).state, 'interrupted');
    await t.act({ kind: 'stop', task });
    await t.rested(task);
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(t.sh('git status --short'), ' M src/cart.js\n');
  });
});
