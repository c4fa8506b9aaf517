import assert from 'node:assert/strict';
import { decodeNames, encodeNames } from '../../../src/engine/adapters/file-names';

describe("A file's name", () => {
  it('stays as it is when it is UTF-8', () => {
    assert.equal(encodeNames(decodeNames(Buffer.from('café/购物车 🛒'))), 'café/购物车 🛒');
  });

  for (const [what, bytes] of Object.entries({
    'Latin-1': Buffer.from('café.txt', 'latin1'),
    'Latin-1 in a folder that is UTF-8': Buffer.concat([Buffer.from('购物/'), Buffer.of(0xe9)]),
    'a cut sequence': Buffer.of(0xe8, 0xb4, 0x2e),
    'half of a surrogate pair': Buffer.of(0xed, 0xa0, 0x80),
  }))
    it(`leads back to its bytes through a journal when it is ${what}`, () => {
      const stored = Buffer.from(JSON.stringify(decodeNames(bytes))).toString();
      assert.deepEqual(encodeNames(JSON.parse(stored)), bytes);
    });
});
