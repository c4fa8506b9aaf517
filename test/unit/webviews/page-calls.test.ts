import assert from 'node:assert/strict';
import fc from 'fast-check';
import * as z from 'zod';
import { World } from '../../../dev/fake/world';
import { callsWith, replyTo } from '../../../src/webviews/protocol';

describe("a page's messages", () => {
  const { project, disk } = new World().open();
  const { id } = project.actions.create({ goal: 'Stay as you are.' });
  const call = callsWith<undefined>();
  const calls = {
    create: call(z.object({ draft: z.unknown() }), ({ draft }) => project.actions.create(draft)),
    save: call(z.object({ wording: z.unknown(), revision: z.number() }), ({ wording, revision }) =>
      project.actions.edit(id, wording, revision),
    ),
    decide: call(z.string(), (choice) => project.actions.decide(id, choice, choice)),
  };
  const badDraft = fc.oneof(
    fc.anything(),
    fc.record({ goal: fc.constantFrom('', ' \n', 'x'.repeat(50_001), 7, null) }),
    fc.record({ goal: fc.constant('Fine.'), title: fc.constantFrom('x'.repeat(61), 7, {}) }),
    fc.record({ goal: fc.constant('Fine.'), notes: fc.constantFrom('x'.repeat(2_000_000), [], 0) }),
  );
  const message = fc.oneof(
    fc.anything(),
    fc.record({
      id: fc.nat(),
      name: fc.constantFrom('create', 'save', 'decide', 'constructor', '__proto__', 'other'),
      args: fc.oneof(
        fc.anything(),
        fc.record({ draft: badDraft, wording: badDraft, revision: fc.constant(1) }),
      ),
    }),
  );

  it('are refused when malformed or oversized, and change nothing', async () => {
    const before = new Map(disk.files);
    await fc.assert(
      fc.asyncProperty(message, async (sent) => {
        const reply = await replyTo(calls, sent, undefined);
        assert.ok(reply === undefined || (reply.kind === 'reply' && reply.failure?.message));
      }),
      { numRuns: 500 },
    );
    assert.deepEqual(disk.files, before);
  });

  it('are carried out when well formed', async () => {
    await replyTo(
      calls,
      { id: 1, name: 'save', args: { wording: { goal: 'Change.' }, revision: 1 } },
      undefined,
    );
    assert.equal(project.tasks.get(id).goal, 'Change.');
  });
});
