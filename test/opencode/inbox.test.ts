import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Harness } from '../../dev/harness';
import { cast, finish, plan, report, shell, step, subagent } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { conversationOf, nameOf, openRequests } from '../../src/engine/model/queries';
import { mainlyOn, useOpenCode } from '../support/opencode';
import { invalidField } from '../support/refusals';

const config = {
  subagent_depth: 3,
  permission: { bash: { '*': 'allow', 'mkdir *': 'ask', 'touch *': 'ask' } },
  agent: { general: { permission: { question: 'allow', task: 'allow' } } },
};
const options = (...labels: string[]) =>
  labels.map((label) => ({ label, description: `About ${label}` }));

for (const generation of mainlyOn(2)) {
  describe(`Needs you on OpenCode ${generation}`, () => {
    let h: Harness;
    useOpenCode({ generation, config }, (harness) => (h = harness));

    async function nextRequest(id: string) {
      const { request, conversation } = await until(() => openRequests(h.task(id))[0]);
      return { request, asker: nameOf(h.task(id), conversationOf(h.task(id), conversation)) };
    }
    const oneStep = [plan(step('a')), finish()];

    for (const [choice, command, asks, runs] of [
      ['once', 'mkdir', 2, true],
      ['reject', 'mkdir', 2, false],
      // "Always" outlives the task, so it gets a command of its own.
      ['always', 'touch', 1, true],
    ] as const) {
      it(`delivers "${choice}" to a subagent that asks for permission`, async () => {
        const other = [shell(`${command} one.md`), shell(`${command} two.md`), 'Done.'];
        const id = await h.start(
          cast({ coordinator: oneStep, a: [subagent('Make them.'), report()], other }),
        );
        for (const name of ['one.md', 'two.md'].slice(0, asks)) {
          const { request, asker } = await nextRequest(id);
          assert.equal(asker, 'a subagent of the worker on "Step a"');
          assert.deepEqual(
            request.kind === 'permission' && [request.targets, request.always.patterns],
            [[`${command} ${name}`], [`${command} *`]],
          );
          assert.deepEqual(
            [h.project.tasks.summary(id)?.asks, fs.existsSync(h.file(name))],
            [1, false],
          );
          await h.api.act({
            kind: 'answer',
            task: id,
            ask: request.id,
            answer: { kind: 'permission', choice },
          });
        }
        const task = await h.reach(id, 'ready');
        assert.deepEqual([task.requests.length, fs.existsSync(h.file('two.md'))], [asks, runs]);
        const recorded = ['a', runs ? 0 : 'denied'];
        assert.deepEqual(
          task.commands.map((run) => [run.step, run.exit]),
          [recorded, recorded],
        );
      });
    }

    it("loses nothing of a nested subagent's questions, and answers them once", async () => {
      const questions = [
        { header: 'Currency', question: 'Which currency?', options: options('Euros', 'Dollars') },
        {
          header: 'Extras',
          question: 'Which extras?',
          options: options('Tax', 'Tips', '运费'),
          multiple: true,
        },
      ];
      const id = await h.start(
        cast({
          coordinator: oneStep,
          a: [subagent('Delegate.'), report()],
          other: [
            ({ prompts }) =>
              prompts[0]?.includes('Delegate.')
                ? subagent('Ask.')
                : { tool: 'question', args: { questions } },
            'Done.',
          ],
        }),
      );
      const { request } = await nextRequest(id);
      assert.deepEqual(
        request.kind === 'question' && request.questions,
        questions.map(({ question, ...rest }) => ({
          text: question,
          multiple: false,
          freeText: true,
          ...rest,
        })),
      );
      const answer = (...choices: string[][]) =>
        h.api.act({
          kind: 'answer',
          task: id,
          ask: request.id,
          answer: { kind: 'question', choices },
        });
      await assert.rejects(
        answer(['Euros', 'Dollars'], ['Tax']),
        invalidField('0', 'several-choices'),
      );
      await answer(['Euros'], ['Tax', '运费']);
      await assert.rejects(answer(['Dollars'], ['Tips']), { code: 'conflict', reason: 'answered' });
      const task = await h.reach(id, 'ready');
      assert.equal(task.conversations.filter(({ kind }) => kind === 'helper').length, 2);
      assert.equal(
        h.model.requests.filter(({ results }) => /Euros[^]*Tax[^]*运费/.test(results.join()))
          .length,
        1,
      );
    });

    it('shows a request that OpenCode dropped as expired', async () => {
      const id = await h.start(cast({ coordinator: [shell('mkdir late')] }));
      const { request } = await nextRequest(id);
      const { id: conversation = '', directory } = h.task(id).conversations[0] ?? assert.fail();
      const { adapter } = await h.local.openCode.server.connection();
      await adapter.endTurn({ id: conversation, directory });
      await until(() => openRequests(h.task(id)).length === 0);
      await assert.rejects(
        h.api.act({
          kind: 'answer',
          task: id,
          ask: request.id,
          answer: { kind: 'permission', choice: 'once' },
        }),
        { code: 'conflict', reason: 'expired' },
      );
    });
  });
}
