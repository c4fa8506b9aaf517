import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { World } from '../../../../../dev/fake/world';
import { cast, finish, plan, replan, report, shell, step } from '../../../../../dev/model/moves';
import { second } from '../../../../../src/engine/base/clock';
import { limits } from '../../../../../src/engine/base/limits';

const tooLong = fc
  .integer({ min: 1, max: 5000 })
  .map((more) => 'x'.repeat(limits.textLength + more));
const notText = fc.oneof(
  fc.constantFrom(null, undefined, '', ' \n', true),
  fc.array(fc.jsonValue()),
  fc.object(),
);
const badText = fc.oneof(notText, tooLong);
const unknownWord = fc.string().map((text) => `no-such-${text}`);
const call = (tool: string, args: unknown) => ({ tool: `taskwright_${tool}`, args });

describe('A bad tool call', () => {
  const world = new World();
  const callers = { coordinator: '', worker: '', stranger: 'ses_unknown' };

  before(async () => {
    const wait = shell('sleep 86400');
    await world.open().start(cast({ coordinator: [[plan(step('a')), wait]], a: [wait] }));
    await world.until(() => world.server.busy().filter(({ turn }) => turn?.command).length === 2);
    // Lets the notices that are on their way be recorded.
    await world.clock.pass(10 * second);
    [callers.coordinator, callers.worker] = world.server.busy().map(({ id }) => id);
  });

  const cases: [
    what: string,
    caller: keyof typeof callers,
    why: RegExp,
    calls: fc.Arbitrary<{ tool: string; args: unknown }>,
  ][] = [
    [
      'arguments that are not an object',
      'coordinator',
      /did not fit/,
      fc
        .tuple(
          fc.constantFrom('plan', 'finish', 'briefing', 'interrupt', 'prepare'),
          fc.oneof(fc.integer(), fc.boolean(), fc.array(fc.jsonValue())),
        )
        .map(([tool, args]) => call(tool, args)),
    ],
    [
      'a missing, mistyped or oversized text',
      'coordinator',
      /did not fit/,
      badText.chain((text) =>
        fc.constantFrom(
          plan(step('fine'), step('b', { instructions: text })),
          plan(step('b', { title: text })),
          plan(step('b', { key: text })),
          finish({ summary: text }),
          call('briefing', { summary: text }),
          call('prepare', { goal: text }),
        ),
      ),
    ],
    [
      'a malformed report',
      'worker',
      /did not fit/,
      fc.oneof(
        badText.map((summary) => report({ summary })),
        unknownWord.map((outcome) => report({ outcome })),
        fc.integer({ min: 7 }).map((item) => report({ risk: [{ item, reason: 'Why.' }] })),
      ),
    ],
    [
      'too many steps',
      'coordinator',
      /at most 1000 steps/,
      fc
        .nat(3)
        .map((more) =>
          plan(...Array.from({ length: limits.steps + more }, (_, index) => step(`s${index}`))),
        ),
    ],
    [
      'a cycle',
      'coordinator',
      /wait for each other/,
      fc
        .integer({ min: 1, max: 20 })
        .map((length) =>
          plan(
            ...Array.from({ length }, (_, index) =>
              step(`s${index}`, { dependsOn: [`s${(index + 1) % length}`] }),
            ),
          ),
        ),
    ],
    [
      'a step that does not exist',
      'coordinator',
      /There is no step/,
      fc
        .oneof(fc.constantFrom('__proto__', 'constructor'), fc.stringMatching(/^b\w{0,20}$/))
        .chain((key) =>
          fc.constantFrom(
            plan(step('c', { dependsOn: [key] })),
            replan({ retire: [{ key }] }),
            replan({ retry: [{ key }] }),
            call('interrupt', { key }),
          ),
        ),
    ],
    [
      "another role's tool, or an unknown one",
      'worker',
      /not yours to call/,
      fc.oneof(
        fc.constantFrom(plan(step('b')), finish(), call('prepare', { goal: 'More.' })),
        fc.tuple(unknownWord, fc.jsonValue()).map(([tool, args]) => call(tool, args)),
      ),
    ],
    [
      'a caller outside any task',
      'stranger',
      /not part of a Taskwright task/,
      fc.constantFrom(report(), finish(), plan(step('b'))),
    ],
  ];

  for (const [what, caller, why, calls] of cases) {
    it(`is refused, and changes nothing, for ${what}`, () =>
      fc.assert(
        fc.asyncProperty(calls, async (bad) => {
          const before = new Map(world.disk.files);
          const at = { id: callers[caller], directory: '/project' };
          const reply = await world.finish(
            world.server.listener!.host.callTool({ ...bad, id: randomUUID(), caller: at }),
          );
          assert.equal(reply.ok, false);
          assert.match(reply.text, why);
          assert.deepEqual(world.disk.files, before);
        }),
        { numRuns: 60 },
      ));
  }
});
