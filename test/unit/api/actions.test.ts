import assert from 'node:assert/strict';
import { actions, queries } from '../../../src/engine/api/actions';
import type { Row } from '../../../src/engine/api/actions/declare';
import { parseCall } from '../../../src/engine/runner/calls';

describe('The table of actions and queries', () => {
  const actionsWhere = (test: (row: Row) => unknown) =>
    actions.filter(([, row]) => test(row)).map(([kind, { subject }]) => `${subject} ${kind}`);
  const act = (action: unknown) => parseCall({ name: 'act', args: [action] }).args;

  it('declares no action twice', () => {
    const all = actionsWhere(() => true);
    assert.deepEqual(all, [...new Set(all)]);
  });

  it("opens no action to a task's shell", () => {
    assert.deepEqual(
      actionsWhere(({ openTo }) => openTo?.includes('agent')),
      [],
    );
  });

  it('lets an MCP client hand over a goal, and do nothing else', () => {
    assert.deepEqual(
      actionsWhere(({ openTo }) => openTo?.includes('mcp')),
      ['project hand-over'],
    );
  });

  it("keeps for the user the queries that prepare work or ask for OpenCode's setup", () => {
    for (const name of ['previewStart', 'previewCommit', 'openCode'] as const)
      assert.equal(queries[name].openTo, undefined, name);
  });

  it('drops the fields that an action does not declare', () => {
    const pause = { kind: 'pause', schedule: 'a' };
    assert.deepEqual(act({ ...pause, extra: 1 }), [pause]);
  });

  it('refuses an unknown kind, a kind of another subject and a missing field', () => {
    const wrong = [
      { kind: 'constructor' },
      { kind: 'run-now', task: 'a' },
      { kind: 'pause' },
      { kind: 'skip-step', task: 'a' },
      { task: 'a' },
      null,
    ];
    for (const action of wrong) assert.throws(() => act(action), { code: 'invalid' });
  });
});
