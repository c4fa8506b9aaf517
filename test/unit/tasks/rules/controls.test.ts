import assert from 'node:assert/strict';
import { edit, sendMessage } from '../../../../src/engine/tasks/rules/controls';
import type { Rule } from '../../../../src/engine/tasks/rules/transaction';
import { assertRefused, PaperTask } from '../../../support/paper-task';
import { reportFor } from '../../../support/tasks';

const ways: Record<string, Rule> = {
  'an edit of the goal': (tx) => edit(tx, { title: 'VAT', goal: 'Add VAT too.', notes: '' }, 1),
  'a message': (tx) => sendMessage(tx, 'Add VAT too.'),
};

describe('what the user says', () => {
  for (const [way, rule] of Object.entries(ways)) {
    for (const when of ['the closing turn', 'Checking']) {
      it(`reopens the work as ${way} during ${when}`, async () => {
        const t = new PaperTask({ requiredChecks: ['ci'] });
        if (when === 'Checking') t.required = { meanwhile: () => t.commit(rule) };
        else t.commit(rule);
        assertRefused(await t.finish(), /user spoke[^]*Add VAT too/);
        assert.deepEqual([t.state, t.task.retryCounts.refusals], ['working', 0]);
        t.required = {};
        await t.finish();
        assert.equal(t.state, 'ready');
      });
    }
  }

  it('is said not to have been heard when the user then accepts the result as it is', async () => {
    const t = new PaperTask({ requiredChecks: ['ci'] });
    t.required = { exit: 127 };
    await t.finish();
    t.commit(ways['an edit of the goal']);
    t.choose('Accept as it is');
    assert.match(reportFor(t.task), /you last said or edited never reached the coordinator/);
  });
});
