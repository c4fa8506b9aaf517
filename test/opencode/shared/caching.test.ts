import assert from 'node:assert/strict';
import type { Harness } from '../../../dev/harness';
import {
  cast,
  finish,
  fixCart,
  isGoalVerifier,
  ownStep,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import { totalOf } from '../../../src/engine/usage/state/usage';
import { generations, useSharedOpenCode } from '../../support/opencode';
import { quickCheck, useResultsOn } from '../../support/results';

for (const generation of generations) {
  describe(`a provider's cache, on OpenCode ${generation}`, () => {
    let h: Harness;
    useSharedOpenCode({ generation }, (harness) => (h = harness));
    let task: string;
    const requestsOf = (role: string) => h.model.requests.filter((each) => each.role === role);
    after(() => (h.model.cachedTokens = 0));

    before(async () => {
      h.model.cachedTokens = 1000;
      const script = cast({
        coordinator: [shell('ls'), plan(step('a')), finish()],
        a: [shell('ls'), fixCart, report()],
      });
      task = (await h.run(script, { checks: ['npm test'] })).id;
    });

    it('finds each request to begin with the whole of the one before it', () => {
      assertGrowing(requestsOf('coordinator'), 3);
      assertGrowing(requestsOf('worker'), 3);
    });

    it('shows in the usage and the report', async () => {
      assert.equal(totalOf((await h.api.usage()).lines).cached, 4000);
      assert.match((await h.api.document(task)).markdown, /tokens \(4,000 read from cache\)/);
    });
  });

  describe(`a conversation's tools and system text, on OpenCode ${generation}`, () => {
    const t = useResultsOn(generation);
    const requestsOf = (role: string) => t.h.model.requests.filter((each) => each.role === role);
    const closing = [shell(quickCheck), finish()];

    it("stay the same through the coordinator's own steps and a review", async () => {
      const comments = [{ comment: 1, outcome: 'done', reply: 'It is there.' }];
      const task = await t.ready(
        cast({
          coordinator: [
            shell('ls'),
            plan(ownStep('look', { writes: false })),
            report(),
            [fixCart, finish()],
            plan(ownStep('notes')),
            [write('NOTES.md', 'Fixed.\n'), finish({ comments })],
          ],
        }),
      );
      await t.act({ kind: 'revise', task, note: 'Add notes.' });
      await t.isReady(task);
      assertGrowing(requestsOf('coordinator'), 6);
    });

    it("stay the same when a worker goes on, and the user's uncommitted files change", async () => {
      const userEdits = () => (t.sh('echo more > later.md'), report());
      t.sh('echo mine > mine.md');
      await t.ready(
        cast({
          coordinator: [plan(step('a'), step('b', { continues: 'a' })), closing],
          a: [shell('ls'), userEdits],
          b: ['', '', fixCart, report()],
        }),
        { workIn: 'folder' },
      );
      const own = requestsOf('worker').filter((each) => !isGoalVerifier(each.step));
      assertGrowing(own, 4);
      assertGrowing(requestsOf('coordinator'), 2);
    });

    it('say the goal once, and again only after each summary', async () => {
      const overflow = {
        status: 400,
        code: 'context_length_exceeded',
        message: "This model's maximum context length is 200000 tokens.",
      };
      const ls = shell('ls');
      const moves = [ls, overflow, 'First summary.', ls, fixCart, overflow, 'Second summary.'];
      const script = [
        ...moves.map((move) => (typeof move === 'string' ? `## Objective\n- ${move}` : move)),
        ls,
        closing,
      ];
      await t.ready(() => script.shift() ?? 'Done.', { goal: 'Mend the till' });
      const { requests } = t.h.model;
      // OpenCode 2 escapes the tags of a text that arrives as an update.
      const goals = requests.map(({ body }) => body.match(/goal(>|&gt;)\\nMend the till/g)?.length);
      assert.deepEqual([goals[0], goals[1], goals[3]], [1, 1, 1]);
      assertGrowing(requests.slice(3, 6), 3);
      assert.match(requests[8].body, /are doing one of its steps yourself[^]*Mend the till/);
    });
  });
}

/** A provider's cache, and the signatures of Anthropic's thinking blocks, hold only for an unchanged beginning. */
function assertGrowing(requests: ModelRequest[], expected: number) {
  const bodies = requests.map(({ body }) => JSON.parse(body));
  assert.equal(bodies.length, expected);
  for (const [index, later] of bodies.slice(1).entries()) {
    const { tools, messages } = bodies[index];
    assert.equal(JSON.stringify(later.tools), JSON.stringify(tools));
    assert.deepEqual(later.messages.slice(0, messages.length), messages);
  }
}
