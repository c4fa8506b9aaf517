import assert from 'node:assert/strict';
import { runSeed } from '../../dev/simulation/simulation';

describe('The engine under random plans, actions and faults', () => {
  for (let first = 1; first <= 500; first += 250) {
    it(`keeps its invariants and settles, for seeds ${first} to ${first + 249}`, async () => {
      const seen = new Set<string>();
      for (let seed = first; seed < first + 250; seed++) {
        const failure = await runSeed(seed, { seen });
        assert.ok(!failure, `${failure}\nSee it with: npm run simulate -- --seed ${seed}`);
      }
      assert.deepEqual([...seen].sort(), [
        'Ready under careful',
        'Ready under compare',
        'Ready under debug',
        'Ready under deliver',
        'Ready under explore',
        'Ready with its tests accepted',
        'Ready with its tests known',
        'Ready with its tests passed',
        'a baseline over',
        'a baseline reused',
        'a baseline skipped',
        'a baseline wanted',
        'a comparison judged',
        'a result applied',
        'a result discarded',
        'a result undone',
      ]);
    });
  }
});
