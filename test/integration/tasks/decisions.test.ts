import assert from 'node:assert/strict';
import type { FakeHarness } from '../../../dev/fake-harness';
import { briefing, cast, decision, finish, plan, report, step } from '../../../dev/model/moves';
import { stateOf, stepStates } from '../../../src/engine/model/state';
import { useFakeHarness } from '../../support/fake-harness';
import { optionLabelled } from '../../support/tasks';

describe('A decision', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  it("holds only dependent work for a worker's decision, and keeps it across a restart", async () => {
    const steps = [step('a'), step('after', { dependsOn: ['a'] }), step('beside')];
    const { id, decisions } = await h.run(
      cast({
        coordinator: [plan(...steps)],
        a: [report(decision('Which currency?'))],
        worker: [report()],
      }),
    );
    assert.deepEqual([...stepStates(h.task(id)).values()], ['blocked', 'waiting', 'completed']);
    await h.local.close();
    await h.open();
    assert.equal(stateOf(h.task(id)), 'needs-decision');
    h.model.script = ({ role, prompts, repliesThisTurn }) => {
      if (role === 'worker') return report();
      if (prompts.at(-1)?.includes('Nothing is left to run')) return finish();
      return repliesThisTurn ? 'Noted.' : briefing('Going on.');
    };
    await h.actions.decide(id, decisions[0]?.id ?? '', optionLabelled(decisions[0], 'Dollars'));
    await h.reach(id, 'ready');
    const prompts = h.model.requests.findLast((request) => request.step === 'a')?.prompts;
    assert.deepEqual(
      prompts?.map((prompt) => prompt.includes('Their choice: Dollars')),
      [false, true],
    );
  });

  it("takes the coordinator's question to the user, and the answer back", async () => {
    const task = await h.run(
      cast({ coordinator: [finish(decision('Which currency?')), finish()] }),
    );
    assert.deepEqual([stateOf(task), h.model.requests.length], ['needs-decision', 1]);
    await h.actions.decide(
      task.id,
      task.decisions[0]?.id ?? '',
      optionLabelled(task.decisions[0], 'Euros'),
    );
    await h.reach(task.id, 'ready');
    assert.match(h.model.requests[1]?.prompts[1] ?? '', /Their choice: Euros/);
  });
});
