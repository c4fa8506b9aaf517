import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { Instances } from '../../../../src/engine/adapters/opencode/instances';

describe("OpenCode's instances", () => {
  function atMostTwo({ busy = [] as string[], ending = Promise.resolve() } = {}) {
    const ended: string[] = [];
    const instances = new Instances({
      most: () => 2,
      isBusy: (directory) => busy.includes(directory),
      end: (directory) => (ended.push(directory), ending),
    });
    const use = async (...directories: string[]) => {
      for (const directory of directories) await instances.use(directory);
    };
    return { instances, ended, use };
  }

  it('end in the order of their last use', async () => {
    const { ended, use } = atMostTwo();
    await use('a', 'b', 'a', 'c', 'd');
    assert.deepEqual(ended, ['b', 'a']);
  });

  it('stay while they are busy', async () => {
    const { ended, use } = atMostTwo({ busy: ['a', 'b'] });
    await use('a', 'b', 'c', 'd');
    assert.deepEqual(ended, ['c']);
  });

  it('are not asked to end when they are not there', async () => {
    const { instances, ended, use } = atMostTwo();
    await use('a');
    instances.serverEnded();
    await instances.release('a');
    assert.deepEqual(ended, []);
  });

  it('take no request while they are ending', async () => {
    let finish = () => {};
    const { instances, use } = atMostTwo({ ending: new Promise((resolve) => (finish = resolve)) });
    await use('a');
    void instances.release('a');
    const using = use('a').then(() => 'used');
    assert.equal(await Promise.race([using, setImmediate('waiting')]), 'waiting');
    finish();
    assert.equal(await using, 'used');
  });
});
