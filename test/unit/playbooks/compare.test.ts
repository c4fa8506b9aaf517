import assert from 'node:assert/strict';
import { plan, replan, report, step } from '../../../dev/model/moves';

import { isVerified } from '../../../src/engine/results/state/worktrees';
import { compare } from '../../../src/engine/playbooks/compare';
import { blind } from '../../../src/engine/playbooks/compare/judging';
import { worktreeFailed } from '../../../src/engine/tasks/rules/observations';
import { assertRefused, PaperTask } from '../../support/paper-task';
import { invalidField } from '../../support/refusals';

const profiles = { 'model-a': { model: 'acme/orca-2' }, 'model-b': { model: 'zeta/lynx' } };
const artifact = { criteria: ['It works'], instructions: 'Fix it.' };

describe('a comparison', () => {
  let paper: PaperTask;
  const coordinate = (move) => paper.call('coordinator', move);
  const end = async (who: string, more = {}) => {
    const reply = await paper.call(who, report(more));
    if (reply.ok) paper.endTurn(who);
    return reply;
  };
  const judge = (who: string, verdict: string, x: number, y: number, criterion = 1) =>
    end(who, { artifact: { verdict, scores: [{ criterion, x, y, observation: 'Seen.' }] } });
  const contest = async (more = {}) => {
    await coordinate(replan({ artifact }));
    await end('model-a');
    await end('model-b', more);
  };
  beforeEach(() => (paper = new PaperTask({ playbook: 'compare', profiles })));

  it('needs two models that differ by more than their thinking level', () => {
    const draft = (b?: object) => ({
      playbook: 'compare',
      profiles: { 'model-a': profiles['model-a'], 'model-b': b ?? {} },
    });
    assert.throws(() => new PaperTask(draft()), invalidField('playbook'));
    assert.throws(
      () => new PaperTask(draft({ model: 'acme/orca-2', variant: 'high' })),
      invalidField('playbook'),
    );
  });

  it("gives the judge the coordinator's model, and warns when that is a contestant", () => {
    const { setup } = new PaperTask({
      playbook: 'compare',
      profiles: { ...profiles, coordinator: { model: 'zeta/lynx' } },
    }).task;
    assert.match(compare.advice!(setup.profiles).warning!, /also zeta\/lynx, and may be biased/);
    assert.deepEqual(compare.advice!({ ...profiles, judge: { model: 'acme/other' } }), {});
  });

  it('refuses Ready without a contest, steps of its own, later criteria and a dropped round', async () => {
    assertRefused(await paper.finish(), /Nothing has been compared/);
    assertRefused(
      await coordinate(plan(step('x', { role: 'model-a' }))),
      /Taskwright makes the steps/,
    );
    await coordinate(replan({ artifact }));
    assertRefused(
      await coordinate(replan({ artifact: { ...artifact, criteria: ['It is short'] } })),
      /already fixed/,
    );
    assertRefused(await coordinate(replan({ retire: [{ key: 'judge-2' }] })), /cannot be retired/);
  });

  it('refuses a verdict that contradicts its scores, skips a criterion or leaves the scale', async () => {
    await contest();
    assertRefused(await judge('judge-1', 'X', 3, 8), /contradicts your scores/);
    assertRefused(await judge('judge-1', 'Y', 5, 5), /contradicts your scores/);
    assertRefused(await judge('judge-1', 'equivalent', 3, 8), /contradicts your scores/);
    assertRefused(await judge('judge-1', 'X', 8, 3, 2), /exactly one entry for each criterion/);
    assertRefused(await judge('judge-1', 'X', 11, 3), /10/);
  });

  it('names the winner by both orders, and labels observations that differ', async () => {
    await contest();
    const say = (who: string, verdict: string, x: number, observation: string) =>
      end(who, { artifact: { verdict, scores: [{ criterion: 1, x, y: 10 - x, observation }] } });
    const winners = () =>
      ['model-a', 'model-b'].map((key) => compare.standing!(paper.task, key)!.isWinner);
    await say('judge-1', 'Y', 2, 'Y is whole.');
    assert.deepEqual(winners(), [false, false]);
    await say('judge-2', 'X', 8, 'Y is cut short.');
    assert.deepEqual(winners(), [false, true]);
    assert.ok(
      compare.outcome!(paper.task).includes(
        '- With Model A shown first: Model B is whole.\n- With Model B shown first: Model A is cut short.',
      ),
    );
  });

  it('does not let a judge read the plan', async () => {
    await contest();
    assert.equal((await paper.call('judge-1', { tool: 'taskwright_inspect', args: {} })).ok, false);
  });

  const scores = { X: [8, 3], Y: [3, 8], equivalent: [5, 5], inconclusive: [5, 5] } as const;
  for (const [first, second, verdict] of [
    ['X', 'Y', /\*\*Model A\*\* .* did better/],
    ['Y', 'X', /\*\*Model B\*\* .* did better/],
    ['equivalent', 'equivalent', /\*\*Equivalent/],
    ['Y', 'Y', /Inconclusive.* disagree/],
    ['X', 'equivalent', /Inconclusive.* disagree/],
    ['inconclusive', 'inconclusive', /Inconclusive.* could not tell/],
  ] as const) {
    it(`sums up ${first}, then ${second}`, async () => {
      await contest();
      await judge('judge-1', first, ...scores[first]);
      await judge('judge-2', second, ...scores[second]);
      assert.match(compare.outcome!(paper.task), verdict);
    });
  }

  it('asks the user when a worktree cannot be set up, and counts no model as failed', async () => {
    await coordinate(replan({ artifact }));
    paper.commit((tx) => worktreeFailed(tx, paper.task.worktrees[0], 'npm ci failed.'));
    paper.choose('Try again');
    assert.ok((await coordinate(replan({ retry: [{ key: 'model-a' }] }))).ok);
    assert.ok((await end('model-a')).ok);
  });

  it('calls only a result verified whose own checks passed', async () => {
    paper = new PaperTask({ playbook: 'compare', profiles, requiredChecks: ['test'] });
    await coordinate(replan({ artifact }));
    for (const [exit, { purpose }] of paper.task.worktrees.entries()) {
      paper.required = { exit };
      await end(purpose.step!);
    }
    for (const round of ['judge-1', 'judge-2']) await judge(round, 'equivalent', 5, 5);
    await paper.finish({ checks: [] });
    const { task } = paper;
    assert.deepEqual(
      task.worktrees.map((each) => isVerified(task, each)),
      [true, false],
    );
  });

  it('reports a contestant that failed, and gives it no second try', async () => {
    await contest({ outcome: 'failed', summary: 'I got lost.' });
    assertRefused(await coordinate(replan({ retry: [{ key: 'model-b' }] })), /second try/);
    await coordinate(replan({ retire: ['model-b', 'judge-1', 'judge-2'].map((key) => ({ key })) }));
    await paper.finish();
    assert.equal(paper.state, 'ready');
    assert.match(compare.outcome!(paper.task), /Model B failed[^]*Model B failed:\*\* I got lost/);
  });

  for (const [text, seen] of [
    ['By acme/orca-2 in /w/a/src/x.js', 'By [hidden] in ./src/x.js'],
    ['// ORCA 2 wrote orca_2.js for Zeta', '// [hidden] wrote [hidden].js for [hidden]'],
    ['Co-Authored-By: Claude', 'Co-Authored-By: [hidden]'],
    ['The orcas took 2 lynxes', 'The orcas took 2 lynxes'],
  ]) {
    it(`blinds "${text}"`, () =>
      assert.equal(blind(text, ['acme/orca-2', 'zeta/lynx'], ['/w/a']), seen));
  }
});
