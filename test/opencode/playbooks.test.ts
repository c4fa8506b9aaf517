import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../dev/harness';
import { sampleScript } from '../../dev/model/sample-script';
import { judgement } from '../../dev/model/samples/compare';
import type { ModelRequest } from '../../src/demo/scripted-model';
import { until } from '../../dev/wait';
import { openDecisions, stepOf } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { unapplied } from '../../src/engine/results/state/worktrees';
import { playbookOf } from '../../src/engine/playbooks';
import { mainlyOn, shareHarness } from '../support/opencode';
import { optionLabelled } from '../support/tasks';

const outcomeOf = (task: Task) => playbookOf(task).outcome?.(task) ?? '';
const isJudge = ({ prompts }: ModelRequest) => prompts[0].startsWith('Two anonymous attempts');
const contest = {
  playbook: 'compare',
  profiles: {
    'model-a': { model: 'scripted/m2' },
    'model-b': { model: 'scripted/m1' },
    judge: { model: 'scripted/m3' },
  },
};

for (const generation of mainlyOn(1)) {
  describe(`Playbooks, on OpenCode ${generation}`, () => {
    let harness: Harness;
    shareHarness({ generation }, (shared) => (harness = shared));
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
        /saw fail and then pass[^]*\*\*deferred\*\*[^]*Tests: `npm test`/,
      );
      const conversations = task.steps.map(({ conversation }) => conversation);
      assert.equal(stepOf(task, 'resolve').conversation, stepOf(task, 'implement').conversation);
      assert.equal(new Set(conversations).size, 5);
      assert.equal(status(), ' M src/cart.js\n?? test/quantity.test.js\n');
    });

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

    it('compares: the same instructions, a folder each, and a judge that sees no names', async () => {
      fs.writeFileSync(harness.file('draft.txt'), 'Not committed.');
      const { id } = await harness.run(sampleScript, contest);
      await until(() => unapplied(harness.task(id)).length === 2);
      const task = harness.task(id);
      const [a, b] = task.worktrees;
      assert.match(
        outcomeOf(task),
        /\*\*Model B\*\* \(`scripted\/m1`\) did better, in both orders/,
      );
      assert.match(
        outcomeOf(task),
        /Model A: `scripted\/m2` \| Model B[^]*Checks\*\* \| failed: `npm test`.* \| passed: `npm test`[^]*`NOTES.md` \| `src\/cart.js`/i,
      );
      assert.match(outcomeOf(task), /Cost[^|]*\| \$[\d.]+[^|]* \| \$[\d.]+/);
      assert.doesNotMatch(outcomeOf(task), /(Checks|Files changed)\W+None/);
      assert.equal(status(a.directory), '?? NOTES.md\n');
      assert.equal(status(b.directory), ' M src/cart.js\n');
      assert.ok([a, b].every(({ directory }) => fs.existsSync(`${directory}/draft.txt`)));
      assert.equal(status(), '?? draft.txt\n');

      const { requests } = harness.model;
      const openings = requests.filter(({ role, replies }) => role === 'worker' && replies === 0);
      const [first, second] = openings.filter((request) => !isJudge(request));
      assert.deepEqual([first.model, second.model].sort(), ['m1', 'm2']);
      assert.deepEqual(first.prompts, second.prompts);
      assert.equal(openings.filter(isJudge).length, 2);
      for (const { body, prompts } of requests.filter(isJudge)) {
        assert.doesNotMatch(body, new RegExp(`\\bm[12]\\b|model[- ][ab]\\b|${a.id}|${b.id}`, 'i'));
        assert.doesNotMatch(prompts.join(), /scripted/i);
      }

      await harness.api.act({ kind: 'apply', task: id, worktree: b.id });
      await harness.api.act({ kind: 'discard', task: id, worktree: a.id });
      assert.equal(status(), ' M src/cart.js\n?? draft.txt\n');
      for (const { directory } of [a, b])
        await until(() => !fs.existsSync(path.dirname(directory)));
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
}
