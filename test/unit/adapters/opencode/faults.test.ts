import assert from 'node:assert/strict';
import { describeFault } from '../../../../src/engine/adapters/opencode/faults';

describe("a provider's fault", () => {
  for (const [status, message, cause] of [
    [429, 'You exceeded your current quota. Please retry in 20.5s.', /rate limit/],
    [429, 'Quota for requests per minute reached. Try again after 2 minutes', /rate limit/],
    [429, 'You exceeded your current quota. Check your billing details.', /quota is exhausted/],
    [429, 'Slow down', /rate limit/],
    [403, 'This project has no access to the model m2', /Choose another model/],
    [403, 'The API key has expired', /rejected the key/],
    [403, 'Your credit is used up', /quota is exhausted/],
    [401, 'Unauthorized', /rejected the key/],
  ] as const) {
    it(`is named for ${status}, "${message}"`, () => {
      assert.match(
        describeFault({ status, message, type: status < 429 ? 'provider.auth' : '' }),
        cause,
      );
    });
  }
});
