import assert from 'node:assert/strict';
import { SubagentWatch } from '../../../../src/engine/tasks/loop/subagent-watch';

describe('The watch on subagents', () => {
  it('looks again at one that it could not read, and reports its failure once', async () => {
    const setback = { kind: 'outage', provider: 'scripted', cause: 'It is down.' };
    const failed = { kind: 'seen', ending: { kind: 'failed' }, setback };
    const looks: any[] = [undefined, failed, failed];
    const watch = new SubagentWatch(() => Promise.resolve(looks.shift()));
    const ask = (conversation: any) => watch.failureBefore('task', conversation);
    const caller = { ref: 'caller', kind: 'worker' };

    await ask({ ref: 'helper', kind: 'helper', parent: 'caller' });
    assert.deepEqual(
      [await ask(caller), await ask(caller), await ask(caller)],
      [undefined, { asker: 'helper', setback }, undefined],
    );
  });
});
