// What `assert.rejects` and `assert.throws` expect of a refusal, with none of its wording.

import assert from 'node:assert/strict';
import { failureOf } from '../../src/engine/base/errors';

export const notAllowed = (reason: string) => ({ code: 'not-allowed', reason });

/** `naming` is a value that the message must show, such as what the user mistyped. */
export function invalidField(field: string, reason?: string, naming = '') {
  return (error: unknown) => {
    const failure = failureOf(error);
    assert.deepEqual(
      [failure.code, Object.keys(failure.fields), failure.reason],
      ['invalid', [field], reason],
    );
    assert.ok(failure.fields[field].includes(naming), `"${failure.message}" should name ${naming}`);
    return true;
  };
}
