import fc from 'fast-check';
import { targets } from '../../dev/fuzz/targets';

describe('A parser, given damaged input', () => {
  for (const [name, property] of Object.entries(targets))
    it(`keeps its promises: ${name}`, () => {
      fc.assert(property() as fc.IProperty<unknown[]>, { seed: 1, numRuns: 300 });
    });
});
