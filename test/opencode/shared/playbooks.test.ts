import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../../dev/harness';
import { sampleScript } from '../../../dev/model/sample-script';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import { until } from '../../../dev/wait';
import type { Task } from '../../../src/engine/model/task';
import { unapplied } from '../../../src/engine/results/state/worktrees';
import { playbookOf } from '../../../src/engine/playbooks';
import { mainlyOn, useSharedOpenCode } from '../../support/opencode';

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

// The playbooks' other cases are in test/integration/playbooks. This one reads the requests that OpenCode sends.
for (const generation of mainlyOn(1)) {
  describe(`Playbooks, on OpenCode ${generation}`, () => {
    let harness: Harness;
    useSharedOpenCode({ generation }, (shared) => (harness = shared));
    const status = (cwd = harness.sandbox.folder) =>
      execFileSync('git', ['status', '--porcelain'], { cwd, env: harness.sandbox.env }).toString();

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
  });
}
