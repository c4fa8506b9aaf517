import assert from 'node:assert/strict';
import { nameHider } from '../../../src/engine/results/views/private-names';

describe('Hiding private names', () => {
  const hide = nameHider(['docs/', 'SALARIES', 'notes', '1', 'a.txt']);

  it('takes out a folder with the path below it, and a name that is no word', () => {
    assert.equal(
      hide('See ./docs/plan.md, SALARIES, `notes` and a.txt.'),
      'See ./[a local file], [a local file], `[a local file]` and [a local file].',
    );
  });

  it('leaves words, numbers, addresses and other folders of the same name', () => {
    const text = 'Fixes #1, as the notes in web/docs/a.md and https://example.com/docs/x say.';
    assert.equal(hide(text), text);
  });
});
