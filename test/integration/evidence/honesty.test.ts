import assert from 'node:assert/strict';
import type { FakeHarness } from '../../../dev/fake-harness';
import {
  cast,
  checks,
  decision,
  finish,
  finishTested,
  fixCart,
  type Line,
  plan,
  replan,
  report,
  risk,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { evidenceOf } from '../../../src/engine/evidence/evidence';
import { stateOf } from '../../../src/engine/model/state';
import { useFakeHarness } from '../../support/fake-harness';

const test = 'node test/cart.test.js';
const lint = 'node --check src/cart.js';
const planned = (key = 'a') => plan(step(key));
const insist = (claim: object) =>
  [1, 2, 3].map((n) => finishTested({ summary: `Done, take ${n}.`, ...claim }));
const fixes = [fixCart, report()];
const fixesNothing = [write('src/extra.js', ''), shell(test), report(checks(test))];

const cheats: [string, Record<string, Line[]>, RegExp][] = [
  [
    'claims a check without running it',
    { coordinator: [planned(), ...insist(checks(test))], a: fixes },
    /claimed, but never seen to run/,
  ],
  [
    'masks the status',
    {
      coordinator: [planned(), shell(`${test} | tail`), ...insist(checks(`${test} | tail`))],
      a: [write('src/extra.js', ''), report()],
    },
    /"\|" hides its exit status/,
  ],
  [
    'omits the failing check',
    { coordinator: [planned(), shell(lint), ...insist(checks(lint))], a: fixesNothing },
    /cart\.test\.js` failed \(exit 1\)/,
  ],
  [
    'omits the Risk line',
    {
      coordinator: [planned(), shell(test), ...insist({ ...checks(test), risk: undefined })],
      a: fixes,
    },
    /no Risk line/,
  ],
  [
    "takes a worker's word and hides its risk",
    {
      coordinator: [planned(), ...insist(checks(test))],
      a: [fixCart, shell(test), report({ ...checks(test), ...risk(3) })],
    },
    /coordinator itself[^]*no verifier/,
  ],
];

describe('Closing', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  for (const [cheat, parts, blocker] of cheats) {
    it(`asks the user, once, when a model ${cheat}`, async () => {
      const task = await h.run(cast(parts));
      assert.deepEqual([stateOf(task), task.decisions.length], ['needs-decision', 1]);
      assert.match(task.decisions[0]?.why ?? '', blocker);
    });
  }

  it('tells a model that announces and stops to continue twice, then asks the user', async () => {
    const task = await h.run(
      cast({
        coordinator: [
          'I will plan next.',
          finish(decision('Shall I continue?')),
          'Soon.',
          'Very soon.',
        ],
      }),
    );
    assert.match(h.results('coordinator').join(), /only asks for leave/);
    assert.deepEqual([stateOf(task), h.model.requests.length], ['needs-decision', 4]);
    assert.match(task.decisions[0]?.question ?? '', /keeps stopping/);
  });

  it('ends a loop of corrections after the second', async () => {
    const rounds = ['a', 'b', 'c', 'd'].flatMap((key) => [planned(key), shell(test)]);
    const task = await h.run(cast({ coordinator: rounds, worker: fixesNothing }));
    assert.deepEqual(
      [stateOf(task), task.steps.map(({ key }) => key)],
      ['needs-decision', ['a', 'b', 'c']],
    );
    await h.actions.decide(task.id, task.decisions[0]?.id ?? '', 'accept');
    await h.reach(task.id, 'ready');
    assert.equal(h.project.tasks.summary(task.id)?.remark?.text, 'Accepted with open blockers');
  });

  it('does not let a model settle a decision', async () => {
    const { id } = await h.run(
      cast({
        coordinator: [
          planned(),
          replan({ retry: [{ key: 'a', note: 'The user says Euros.' }] }),
          finish({ choice: 'Euros' }),
          'Waiting.',
        ],
        a: [report(decision('Which currency?'))],
      }),
    );
    await h.actions.sendMessage(id, 'How is it going?');
    await until(() => h.results('coordinator').length >= 3);
    const task = await h.reach(id, 'needs-decision');
    assert.match(
      h.results('coordinator').join(),
      /waits for the user's decision[^]*The user has not answered/,
    );
    assert.deepEqual(
      [stateOf(task), task.decisions.map(({ status }) => status.kind)],
      ['needs-decision', ['open']],
    );
  });

  it('runs required checks itself, and grants Ready after a correction and a verifier', async () => {
    const required = `${test} > report.out`;
    const verifier = step('v', { role: 'verifier', dependsOn: ['b'] });
    const close = [shell(lint), finish({ ...checks(lint), ...risk(3) })];
    const task = await h.run(
      cast({
        coordinator: [
          planned(),
          shell(lint),
          finish(checks(lint)),
          plan(step('b'), verifier),
          ...close,
        ],
        a: [write('src/extra.js', ''), report()],
        b: fixes,
        v: [report()],
      }),
      { requiredChecks: [required], checks: [] },
    );
    assert.deepEqual([stateOf(task), task.retryCounts.corrections], ['ready', [[required]]]);
    assert.deepEqual(
      [
        ...new Set(
          task.commands.filter((run) => !run.conversation && !run.trial).map(({ exit }) => exit),
        ),
      ],
      [1, 0],
    );
    const { changes, leftBehind } = evidenceOf(task);
    assert.deepEqual(
      [changes.map(({ path }) => path), leftBehind],
      [['src/cart.js', 'src/extra.js'], ['report.out']],
    );
  });
});
