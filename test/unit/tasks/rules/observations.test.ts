import assert from 'node:assert/strict';
import { runnerLost, serverLost } from '../../../../src/engine/tasks/rules/observations';
import { summarize } from '../../../../src/engine/tasks/rules/summaries';
import { PaperTask } from '../../../support/paper-task';

describe('A task that is starting for an MCP client', () => {
  it('goes on starting without its server, and is left to the user without its runner', () => {
    const t = new PaperTask();
    t.task = { ...t.task, phase: { kind: 'prepared' }, origin: { kind: 'mcp', starts: true } };
    t.commit(serverLost);
    assert.ok(!summarize(t.task).needsYou);
    t.commit(runnerLost);
    assert.deepEqual([t.state, summarize(t.task).needsYou], ['prepared', true]);
  });
});
