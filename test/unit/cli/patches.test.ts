import assert from 'node:assert/strict';
import { patchForReading } from '../../../src/cli/patches';

const colors = new Proxy({}, { get: () => (text: string) => text }) as never;
const fileOf = (name: string) =>
  `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1,4 +1,4 @@\n-a\n+b\n c\n-d\n+e\n f\n`;

describe('a patch for reading', () => {
  it('marks the first line of a part that no test needs, and no other', () => {
    const part = { path: 'b.js', version: null, lines: [3, 3] as [number, number] };
    assert.equal(
      patchForReading(fileOf('a.js') + fileOf('b.js'), [part], colors),
      fileOf('a.js') + fileOf('b.js').replace('-d', '-d  ← no test needs this part'),
    );
  });
});
