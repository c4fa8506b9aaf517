import assert from 'node:assert/strict';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { code, fence, plain, quoted } from '../../../src/engine/reports/markdown';
import { findFile, toHtml } from '../../../src/webviews/html';

const trusting = new MarkdownIt({ html: true });
trusting.validateLink = () => true;

const pieces = [
  '<script>',
  '<img src=x>',
  '![a](http://x/y.png)',
  '[a](command:x)',
  '[a](javascript:x)',
  '<command:x>',
  '[a]',
  '[a]: command:x',
  '```',
  '`',
  '~~~',
  '\n',
  '\n\n',
  '\r',
  '    ',
  '\\',
  '# ',
  '> ',
  '<!--',
  'text',
  '!',
  '&lt;',
];
const nasty = fc
  .array(fc.constantFrom(...pieces), { maxLength: 12 })
  .map((parts) => parts.join(''));

describe('text from users and models', () => {
  for (const [name, embed] of Object.entries({ plain, code, fence, quoted })) {
    it(`stays inert through ${name}, even in a viewer that allows everything`, () => {
      fc.assert(
        fc.property(nasty, (text) => {
          const html = trusting.render(`${embed(`x${text}`)}\n\n## Checks`);
          assert.doesNotMatch(html, /<(script|img|!--)|href="(command|javascript)/);
          assert.match(html, /<h2>Checks<\/h2>\n$/);
        }),
        { numRuns: 1000 },
      );
    });
  }

  it('keeps harmless Markdown as it was written', () => {
    assert.equal(
      quoted('**Done**: `a<b>`\n\n- [docs](https://example.com)'),
      '> **Done**: `a<b>`\n>\n> - [docs](https://example.com)',
    );
  });

  it('reaches a page without scripts, images or commands', () => {
    fc.assert(
      fc.property(nasty, (text) =>
        assert.doesNotMatch(toHtml(text, '/x').html, /<(script|img)|href="(?!#|https?:)/),
      ),
      { numRuns: 1000 },
    );
  });

  it('links only files inside the folder', () => {
    const lineOf = (reference: string) => findFile(__dirname, reference)?.line;
    assert.deepEqual(
      [
        'markup.test.ts',
        'markup.test.ts:12',
        'markup.test.ts#L7',
        'missing.ts',
        '../../../package.json',
        '.',
      ].map(lineOf),
      [1, 12, 7, undefined, undefined, undefined],
    );
  });
});
