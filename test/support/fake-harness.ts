import { type FakeHarness, startFakeHarness } from '../../dev/fake-harness';

/** Gives each test of a `describe` its own repository and store, with the fake OpenCode. */
export function useFakeHarness(receive: (harness: FakeHarness) => void, options = {}) {
  let harness: FakeHarness;
  beforeEach(async () => receive((harness = await startFakeHarness(options))));
  afterEach(() => harness.dispose());
}
