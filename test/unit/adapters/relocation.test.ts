import assert from 'node:assert/strict';
import { relocator } from '../../../src/engine/adapters/relocation';

describe('The path of a checkout', () => {
  const relocate = relocator({ from: '/app', to: '/copy' });

  for (const text of ['/app', 'A=/app/bin:/app', 'file:///app/src', 'sqlite:////app/dev.db'])
    it(`is rewritten in ${text}`, () =>
      assert.equal(relocate(text), text.replaceAll('app', 'copy')));

  for (const text of ['postgres://app:pw@db/app', 'http://app:3000', '/apple', '/srv/app'])
    it(`is not in ${text}`, () => assert.equal(relocate(text), text));
});
