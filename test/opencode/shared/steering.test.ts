import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Harness } from '../../../dev/harness';
import { cast, finish, fixCart, plan, report, shell, step } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { repository } from '../../../dev/paths.mjs';
import type { Activity } from '../../../src/engine/api/views';
import { gatedCommand, generations, useSharedOpenCode } from '../../support/opencode';

const picture = path.join(repository, 'media', 'icon.png');
const reads = (...input: string[]) => ({ modalities: { input, output: ['text'] } });
const config = {
  provider: { scripted: { models: { m1: reads('text', 'image'), m2: reads('text') } } },
};

for (const generation of generations) {
  describe(`handing over, watching and steering, on OpenCode ${generation}`, () => {
    let h: Harness;
    useSharedOpenCode({ generation, config }, (harness) => (h = harness));
    const lastOf = (who: string) =>
      h.model.requests.findLast(({ step, role }) => (step ?? role) === who)!;
    const images = (who: string) => lastOf(who).body.split('data:image/png;base64').length - 1;
    const doing = (id: string, holds: (activity: Activity) => unknown) =>
      until(
        () => h.project.live.shown.get(id)?.find(holds),
        () => JSON.stringify(h.project.live.shown.get(id)),
      );

    it('shows attachments to the coordinator and the workers, even once the originals are gone', async () => {
      const [log, long] = ['build.log', 'long.log'].map((name) => path.join(h.sandbox.root, name));
      fs.writeFileSync(log, 'The linker gave up.\n');
      fs.writeFileSync(long, 'Far too much.\n'.repeat(10_000));
      h.model.script = cast({
        coordinator: [plan(step('a'), step('b', { attachments: ['build.log'] })), finish()],
        worker: [report()],
      });
      const { id, attachments } = h.actions.create({
        goal: 'Fix it.',
        attachments: [picture, log, long],
      });
      fs.rmSync(log);
      assert.equal((await h.api.previewStart(id)).imageWarning, undefined);
      await h.actions.start(id);
      await h.reach(id, 'ready');
      assert.deepEqual(['coordinator', 'a', 'b'].map(images), [1, 1, 0]);
      for (const who of ['coordinator', 'a', 'b'])
        assert.match(lastOf(who).body, /The linker gave up/);
      assert.doesNotMatch(lastOf('a').body, /Far too much/);
      assert.ok(
        lastOf('a').prompts[0].includes(
          `not included: read it if you need it): ${attachments[2].file}`,
        ),
      );

      await until(() => h.project.tasks.live().length === 0);
      await h.api.act({ kind: 'delete', task: id, withConversations: false });
      assert.equal(fs.existsSync(attachments[0].file), false);
    });

    it('says before the start that a model cannot read images', async () => {
      const { id } = h.actions.create({
        goal: 'Fix it.',
        attachments: [picture],
        profiles: { worker: { model: 'scripted/m2' } },
      });
      assert.equal(
        (await h.api.previewStart(id)).imageWarning,
        'The task has an image attached, and scripted/m2 cannot read images.',
      );
    });

    it("shows a command's last lines while it runs, and takes a message to the next request", async () => {
      const gate = gatedCommand(h);
      const command = `echo sk"-"abcdefghij0123456789abc; echo second; ${gate.command}`;
      const todos = {
        tool: 'todowrite',
        args: { todos: [{ content: 'Look', status: 'in_progress', priority: 'low' }] },
      };
      const known = { checks: [{ command: 'npm test' }] };
      const id = await h.start(
        cast({
          coordinator: [plan(step('a')), 'Noted.', shell('npm test'), finish(known)],
          a: [todos, shell(command), fixCart, report()],
        }),
      );
      const activity = await doing(id, ({ output }) => output.length === 2);
      assert.deepEqual(
        [activity.step, activity.doing, activity.output],
        ['a', `Running ${command}`, ['[hidden]', 'second']],
      );
      // OpenCode 2 has no such tool.
      assert.deepEqual(
        activity.todos,
        generation === 1 ? [{ text: 'Look', status: 'active' }] : [],
      );
      await doing(id, ({ soFar }) => soFar?.usage.cost);
      const worker = activity.conversation!;
      const running = (await h.api.transcript(id, worker, 1)).lines.at(-1);
      assert.deepEqual(running?.kind === 'tool' && [running.status, running.output], [
        'running',
        '[hidden]\nsecond\n',
      ]);

      await h.api.act({
        kind: 'message',
        task: id,
        step: 'a',
        text: 'Mind the quantity.',
        attachments: [picture],
      });
      await until(() => lastOf('coordinator').prompts.at(-1)?.includes('Mind the quantity.'));
      assert.equal((await h.api.task(id)).messages[0].status, 'waiting');
      gate.open();
      await h.reach(id, 'ready');
      const next = h.model.requests.find(({ step, replies }) => step === 'a' && replies === 2)!;
      assert.match(next.prompts.at(-1)!, /Mind the quantity\./);
      assert.equal(images('a'), 1);
      assert.equal((await h.api.task(id)).messages[0].status, 'delivered');

      const { lines } = await h.api.transcript(id, worker);
      const shown = lines.map((line) =>
        line.kind === 'tool' ? [line.verb, line.exit] : [line.kind],
      );
      assert.deepEqual(shown.toSpliced(1, 1), [
        ['prompt'],
        ['Ran', 0],
        ['said'],
        ['Edited', undefined],
        ['Reported', undefined],
      ]);
      const edit = lines.find((line) => line.kind === 'tool' && line.does === 'edit');
      assert.ok(edit?.kind === 'tool' && edit.subject === 'src/cart.js');
      assert.match(edit.diff ?? '', /^@@[^]*^-.*item\.price, 0[^]*^\+.*item\.quantity/m);
    });

    it('does not take a report that crossed a message', async () => {
      let answer: (() => void) | undefined;
      const slow = () =>
        new Promise<ReturnType<typeof report>>(
          (resolve) => (answer = () => resolve(report({ summary: 'Early.' }))),
        );
      const id = await h.start(
        cast({
          coordinator: [plan(step('a')), 'Noted.', finish()],
          a: [slow, report({ summary: 'Heard.' })],
        }),
      );
      await until(() => answer);
      await h.api.act({ kind: 'message', task: id, step: 'a', text: 'Wait.' });
      answer?.();
      const { steps } = await h.reach(id, 'ready');
      assert.deepEqual(
        steps[0].results.map(({ summary }) => summary),
        ['Heard.'],
      );
    });
  });
}
