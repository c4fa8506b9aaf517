import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Harness } from '../../../dev/harness';
import {
  cast,
  check,
  finish,
  fixCart,
  type Line,
  ownStep,
  plan,
  replan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import type { Move } from '../../../src/demo/scripted-model';
import { changesBy } from '../../../src/engine/evidence/changes';
import { generations, useSharedOpenCode } from '../../support/opencode';

const heldBack = /Nothing was recorded, because an earlier call in this reply failed/;

for (const generation of generations) {
  describe(`A small job, on OpenCode ${generation}`, () => {
    let h: Harness;
    const config = { permission: { edit: { 'README.md': 'deny' } } };
    useSharedOpenCode({ generation, config }, (harness) => (h = harness));

    const run = (coordinator: Line[], draft = {}) =>
      h.run(cast({ coordinator, worker: [report()] }), { checks: ['npm test'], ...draft });
    const offered = (tool: string) => h.model.requests.map(({ tools }) => tools.includes(tool));

    it('takes one request, with its edit, check, report and close in one reply', async () => {
      const task = await run([[fixCart, check, report(), finish()]]);
      assert.equal(task.phase.kind, 'ready');
      assert.deepEqual(offered('edit'), [true]);
      assert.deepEqual([offered('todowrite'), offered('question')], [[false], [false]]);
      assert.equal(task.conversations.length, 1);
      assert.deepEqual(
        changesBy(task, task.steps[0]).map(({ path }) => path),
        ['src/cart.js'],
      );
      assert.deepEqual(
        task.commands.filter(({ trial }) => !trial).map(({ exit }) => exit),
        [0],
      );
      assert.doesNotMatch((await h.api.document(task.id)).markdown, /outside any step/);
    });

    it('edits nothing while another step is open, and never more than the user allows', async () => {
      const readme = fs.readFileSync(h.file('README.md'), 'utf8');
      const coordinator = [
        plan(step('a')),
        write('early.js', ''),
        replan({ retire: [{ key: 'a' }] }),
        write('README.md', 'Mine.'),
        [fixCart, finish()],
      ];
      const script = cast({ coordinator, a: [report({ outcome: 'failed' })] });
      const task = await h.run(script, { checks: ['npm test'] });
      assert.equal(task.phase.kind, 'ready');
      assert.match(h.results('coordinator')[1], /files change only in a step that writes/);
      assert.equal(fs.readFileSync(h.file('README.md'), 'utf8'), readme);
      assert.ok(!fs.existsSync(h.file('early.js')));
    });

    it('edits nothing in the rest of a turn that has retired its step', async () => {
      await run([
        plan(ownStep('fix')),
        replan({ retire: [{ key: 'fix' }] }),
        write('late.js', ''),
        finish(),
      ]);
      assert.match(h.results('coordinator').at(-1)!, /files change only in a step that writes/);
      assert.ok(!fs.existsSync(h.file('late.js')));
    });

    it('still may not stash in a worktree', async () => {
      const task = await run(
        [plan(ownStep('fix')), fixCart, shell('git stash'), [shell('npm test'), finish()]],
        { workIn: 'worktree' },
      );
      assert.equal(task.phase.kind, 'ready');
      assert.equal(task.commands.find(({ command }) => command === 'git stash')?.exit, 'denied');
      const heard = h.model.requests.at(-1)!.prompts.join('\n');
      assert.equal(heard.match(/it starts now/g)?.length, 1);
    });

    it("works with the workers' model, and then goes back to its own", async () => {
      await run([plan(ownStep('fix')), [fixCart, report()], finish()], {
        profiles: { worker: { model: 'scripted/m2' } },
      });
      assert.deepEqual(
        h.model.requests.map(({ model }) => model),
        ['m1', 'm2', 'm1'],
      );
      assert.match(h.model.requests[0].prompts[0], /Do not edit files yourself/);
    });

    const failures: Record<string, Move & object> = {
      'an edit that misses': { ...fixCart, args: { ...fixCart.args, oldString: 'not there' } },
      'an edit without its arguments': { tool: 'edit', args: {} },
      'a tool that does not exist': { tool: 'change', args: {} },
      'a command that fails': shell('sleep 0.3; exit 3'),
      'a command that is vetoed or has no folder': shell('ls', { background: true, workdir: 'no' }),
      'a new failure of a check': [write('test/new.test.js', 'throw new Error("No.");'), check],
      'a report that is refused': report({ summary: '' }),
    };
    for (const [name, failing] of Object.entries(failures)) {
      it(`holds back a close that was sent with ${name}`, async () => {
        const task = await run(
          [
            plan(ownStep('fix')),
            [failing, finish({ summary: 'Early.' })].flat() as Move,
            [shell('rm -f test/new.test.js'), finish({ summary: 'Late.' })],
          ],
          { checks: name.includes('check') ? ['npm test'] : [] },
        );
        assert.match(h.results('coordinator').at(-1)!, heldBack);
        assert.deepEqual(
          task.steps[0].results.map(({ summary }) => summary),
          ['Late.'],
        );
      });
    }

    it("runs a worker's edit, command and report in their order too", async () => {
      const slow = shell('sleep 0.5 && npm test');
      const task = await h.run(
        cast({ coordinator: [plan(step('a')), finish()], a: [[fixCart, slow, report()]] }),
        { checks: ['npm test'] },
      );
      assert.equal(task.phase.kind, 'ready');
      assert.equal(h.model.requests.length, 3);
      assert.equal(task.commands.find((each) => each.step === 'a')?.exit, 0);
    });
  });
}
