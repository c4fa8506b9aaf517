import assert from 'node:assert/strict';
import { withOwnLines } from '../../../src/engine/results/rules/own-lines';

const text = (words: string) =>
  words
    .split(' ')
    .map(
      (word) =>
        ({ '<': '<<<<<<< Your folder', '=': '=======', '>': '>>>>>>> The task' })[word] ?? word,
    )
    .join('\n') + '\n';

describe("The user's own lines in a file that they merged by hand", () => {
  const marked = text('a b < mine = tasks > c d added e');
  const sides = ['a b base c d e', 'a b mine c d e', 'a b tasks c d added e'].map(text);

  for (const [what, settled, own] of [
    [
      'are none when only the conflict was settled',
      'a b both c d added e',
      'a b < mine = tasks > c d added e',
    ],
    [
      'include a line added elsewhere',
      'new a b tasks c d added e',
      'new a b < mine = tasks > c d added e',
    ],
    [
      'include a line rewritten elsewhere',
      'A b mine c d added e',
      'A b < mine = tasks > c d added e',
    ],
    [
      'leave out a return to the original text',
      'a b base c d e',
      'a b < mine = tasks > c d added e',
    ],
  ])
    it(what, () => assert.equal(withOwnLines(marked, text(settled), sides), text(own)));

  it('are found in a file that was saved with other line endings', () => {
    const crlf = (words: string) => text(words).replaceAll('\n', '\r\n');
    assert.equal(
      withOwnLines(marked, crlf('new a b tasks c d added e'), sides),
      crlf('new a b < mine = tasks > c d added e'),
    );
  });

  it('are the whole file when it has changed too much to compare', () => {
    const settled = text('a b tasks c d added e') + 'new\n'.repeat(3000);
    assert.equal(withOwnLines(marked, settled, sides), settled);
  });
});
