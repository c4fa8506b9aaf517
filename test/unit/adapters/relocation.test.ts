import assert from 'node:assert/strict';
import { relocator } from '../../../src/engine/adapters/relocation';

describe('The path of a checkout', () => {
  const relocate = relocator({ from: '/app', to: '/copy' });

  for (const text of ['/app', 'A=/app/bin:/app', 'file:///app/src', 'sqlite:////app/dev.db'])
    it(`is rewritten in ${text}`, () =>
      assert.equal(relocate(text), text.replaceAll('app', 'copy')));

  for (const text of ['postgres://app:pw@db/app', 'http://app:3000', '/apple', '/srv/app'])
    it(`is not in ${text}`, () => assert.equal(relocate(text), text));

  it('is rewritten once where one checkout lies inside the other', () => {
    const text = '/app/a /app/copy/b';
    assert.equal(relocator({ from: '/app', to: '/app/copy' })(text), '/app/copy/a /app/copy/b');
    assert.equal(relocator({ from: '/app/copy', to: '/app' })(text), '/app/a /app/b');
  });

  for (const [text, moved] of [
    ['c:\\my app\\.venv\\Scripts;C:\\My Apple', 'D:\\Copy\\.venv\\Scripts;C:\\My Apple'],
    ['"C:\\\\My App\\\\src"', '"D:\\\\Copy\\\\src"'],
    ['C:/My App/src', 'D:/Copy/src'],
    ['/c/My App/.venv', '/d/Copy/.venv'],
    ['file:///c:/My%20App/src', 'file:///D:/Copy/src'],
  ])
    it(`is rewritten on Windows in ${text}`, () =>
      assert.equal(relocator({ from: 'C:\\My App', to: 'D:\\Copy' })(text), moved));
});
