import assert from 'node:assert/strict';
import { isCode } from '../../../src/engine/evidence/proof/changed-code';

describe('a changed file', () => {
  const code =
    'a.js src/specs/parse.ts src/snapshots/store.ts src/openapi-spec.ts src/test-runner.ts Contest.java api.spec.json';
  const others =
    'README.md src/a.spec.ts src/a-test.js spec/lib/helper.rb src/test/java/A.java App.Tests/Slug.cs src/SlugTest.kt src/a.cy.ts src/testUtils.ts src/setupTests.ts lib/test_a.py src/__snapshots__/a.snap test-slug.js';
  it('needs proof if it is code, whatever its name suggests', () =>
    assert.deepEqual(
      code.split(' ').filter((file) => !isCode(file)),
      [],
    ));
  it('needs none if it is prose, a test or what only tests use', () =>
    assert.deepEqual(others.split(' ').filter(isCode), []));
});
