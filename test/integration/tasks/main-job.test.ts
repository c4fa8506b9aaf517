import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { FakeHarness } from '../../../dev/fake-harness';
import {
  briefing,
  cast,
  checks,
  finish,
  fixCart,
  plan,
  replan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { evidenceOf } from '../../../src/engine/evidence/evidence';
import { stateOf, stepStates } from '../../../src/engine/model/state';
import { useFakeHarness } from '../../support/fake-harness';
import { gatedCommand } from '../../support/opencode';

describe('The main job', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  const states = (id: string) => Object.fromEntries(stepStates(h.task(id)));
  const asked = (who: string) =>
    h.model.requests.filter((each) => (each.step ?? each.role) === who);

  it('replans after a refused plan and a failed step', async () => {
    const task = await h.run(
      cast({
        coordinator: [
          plan(step('a', { dependsOn: ['a'] })),
          plan(step('a'), step('b', { dependsOn: ['a'] })),
          replan({ add: [step('c')], retire: [{ key: 'a', replacedBy: 'c' }] }),
          finish(),
        ],
        a: [report({ outcome: 'failed', summary: 'Wrong file.' })],
        worker: [report()],
      }),
    );
    assert.match(h.results('coordinator')[0] ?? '', /a → a/);
    assert.match(asked('coordinator').at(-1)?.prompts[1] ?? '', /"a": failed\.\nWrong file/);
    assert.deepEqual(
      [stateOf(task), states(task.id)],
      ['ready', { a: 'retired', b: 'completed', c: 'completed' }],
    );
  });

  it('runs one writer at a time across tasks, and readers beside it', async () => {
    const gate = gatedCommand(h);
    const script = cast({
      coordinator: [
        ({ prompts }) =>
          prompts[0]?.includes('Second goal')
            ? plan(step('b'), step('c', { writes: false }))
            : plan(step('a')),
        finish(),
      ],
      a: [shell(gate.command), report()],
      worker: [report()],
    });
    const first = await h.start(script);
    await gate.begun();
    const second = await h.start(script, { goal: 'Second goal.' });
    await until(() => states(second).c === 'completed');
    assert.equal(states(second).b, 'queued');
    gate.open();
    for (const id of [first, second]) await h.reach(id, 'ready');
  });

  it('answers Request Update with a briefing, and passes a message on', async () => {
    const gate = gatedCommand(h);
    const id = await h.start(
      cast({
        coordinator: [plan(step('a')), briefing('Halfway.'), 'Briefed.', 'Understood.', finish()],
        a: [shell(gate.command), report()],
      }),
    );
    const idle = () => until(() => h.task(id).conversations[0]?.inTurn === false);
    await Promise.all([gate.begun(), idle()]);
    await h.api.act({ kind: 'request-update', task: id });
    await idle();
    assert.deepEqual(
      [h.task(id).briefing?.summary, h.task(id).updateRequested],
      ['Halfway.', false],
    );
    await h.actions.sendMessage(id, 'Keep the $& cents.');
    await idle();
    gate.open();
    await h.reach(id, 'ready');
    const prompts = asked('coordinator').at(-1)?.prompts ?? [];
    assert.equal(prompts.length, 4);
    assert.match(prompts[1] ?? '', /asks for an update/);
    assert.match(prompts[2] ?? '', /Keep the \$& cents\./);
  });

  it('prepares a follow-up once, and does not start it', async () => {
    const prepare = { tool: 'taskwright_prepare', args: { goal: 'Add discounts.' } };
    const { id, title } = await h.run(cast({ coordinator: [prepare, prepare, finish()] }));
    const followUps = h.project.tasks
      .summaries()
      .map((each) => h.task(each.id))
      .filter(({ origin }) => origin);
    assert.deepEqual(
      followUps.map((task) => [task.goal, stateOf(task), task.origin, task.conversations]),
      [['Add discounts.', 'prepared', { kind: 'follow-up', task: id, title, byModel: true }, []]],
    );
  });

  it("does not list the user's edits, and lets a check that they spoiled run again", async () => {
    const check = 'npm test';
    const close = finish(checks(check));
    const userEdits = () => {
      fs.writeFileSync(h.file('mine.js'), '');
      return close;
    };
    const task = await h.run(
      cast({
        coordinator: [plan(step('a')), shell(check), userEdits, shell(check), close],
        a: [fixCart, write('src/new.js', ''), report()],
      }),
    );
    assert.match(
      h.results('coordinator')[2] ?? '',
      /mine\.js changed[^]*does not count against you/,
    );
    assert.deepEqual(
      [stateOf(task), task.retryCounts.refusals, task.retryCounts.corrections],
      ['ready', 0, []],
    );
    assert.deepEqual(
      evidenceOf(task).changes.map(({ path }) => path),
      ['src/cart.js', 'src/new.js'],
    );
  });
});
