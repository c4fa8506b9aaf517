import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { FakeHarness } from '../../../dev/fake-harness';
import { cast, check, fixCart, report, shell } from '../../../dev/model/moves';
import { sampleScript } from '../../../dev/model/sample-script';
import { judgement } from '../../../dev/model/samples/compare';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import { until } from '../../../dev/wait';
import { openDecisions, stepOf } from '../../../src/engine/model/queries';
import type { Task } from '../../../src/engine/model/task';
import { playbookOf } from '../../../src/engine/playbooks';
import { useFakeHarness } from '../../support/fake-harness';
import { optionLabelled } from '../../support/tasks';

const outcomeOf = (task: Task) => playbookOf(task).outcome?.(task) ?? '';
const isJudge = ({ prompts }: ModelRequest) => prompts[0].startsWith('Two anonymous attempts');
const contest = {
  playbook: 'compare',
  profiles: {
    'model-a': { model: 'scripted/m2' },
    'model-b': { model: 'scripted/m1' },
  },
};

describe('A playbook', () => {
  let harness: FakeHarness;
  useFakeHarness((fresh) => (harness = fresh));

  const status = (cwd = harness.sandbox.folder) =>
    execFileSync('git', ['status', '--porcelain'], { cwd, env: harness.sandbox.env }).toString();

  const choose = async (id: string, choice: string) => {
    const [open] = openDecisions(harness.task(id));
    await harness.actions.decide(id, open.id, optionLabelled(open, choice));
    return harness.reach(id, 'ready');
  };

  it('debugs: red, fix, green, two reviews, a resolution and a validation', async () => {
    const task = await harness.run(sampleScript, { playbook: 'debug' });
    assert.equal(task.phase.kind, 'ready');
    assert.match(
      outcomeOf(task),
      /Regression test:\*\* `node test\/quantity[^]*\*\*deferred\*\*[^]*Tests: `npm test`/,
    );
    const conversations = task.steps.map(({ conversation }) => conversation);
    assert.equal(stepOf(task, 'resolve').conversation, stepOf(task, 'implement').conversation);
    assert.equal(new Set(conversations).size, 5);
    assert.equal(status(), ' M src/cart.js\n?? test/quantity.test.js\n');
  });

  for (const [what, fix, artifact, isTaken] of [
    ['with an empty artifact', [fixCart], {}, true],
    ["that names the project's check", [fixCart], { regressionTest: 'npm test' }, true],
    ['but not if the code is unchanged', [], {}, false],
  ] as const) {
    it(`takes the control run as the red test of a fix in Debug, ${what}`, async () => {
      const implement = [[...fix, check], report({ artifact }), report({ outcome: 'failed' })];
      const diagnosis = { reproduction: 'npm test', cause: 'No quantity.', rejected: [] };
      const script = cast({
        diagnose: [shell('npm test'), report({ artifact: diagnosis })],
        implement,
      });
      const id = await harness.start(script, { playbook: 'debug', checks: ['npm test'] });
      const step = () => stepOf(harness.task(id), 'implement');
      await until(() => step().results.length > 0);
      assert.equal(step().status, isTaken ? 'completed' : 'failed');
    });
  }

  it("explores: a prototype is thrown away, and only the user's answer decides", async () => {
    const { id, worktrees, commands } = await harness.run(sampleScript, { playbook: 'explore' });
    assert.deepEqual(
      commands.map(({ directory, exit }) => [directory, exit]),
      [[worktrees[0].directory, 0]],
    );
    await harness.actions.sendMessage(id, 'I choose "In the total".');
    assert.equal(stepOf(await harness.reach(id, 'needs-decision'), 'decide').status, 'blocked');
    assert.match(outcomeOf(await choose(id, 'In each item')), /You chose \*\*In each item/);
    await until(() => !fs.existsSync(worktrees[0].directory));
    assert.equal(status(), '');
  });

  it('delivers: nothing is written before the approval, and each criterion has evidence', async () => {
    const { id } = await harness.run(sampleScript, { playbook: 'deliver' });
    assert.equal(status(), '');
    assert.match(
      outcomeOf(await choose(id, 'Approve')),
      /approved by you[^]*1\. .*met[^]*2\. .*met/,
    );
    assert.equal(status(), ' M src/cart.js\n');
  });

  it('calls a comparison inconclusive when the judge always prefers the first', async () => {
    const task = await harness.run(
      (request) => (isJudge(request) ? judgement('X') : sampleScript(request)),
      contest,
    );
    assert.match(
      outcomeOf(task),
      /Inconclusive\.\*\* The two orders disagree: Model A with A first, and Model B/,
    );
  });
});
