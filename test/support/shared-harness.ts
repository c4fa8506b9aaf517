import { isUnderway } from '../../src/engine/tasks/queries';
import { type Harness, startHarness, until } from './harness';
import { resetSample } from './sandbox';

/** One harness for a whole `describe`. Each test finds no task running, and the sample as committed. */
export function shareHarness(
  options: Parameters<typeof startHarness>[0],
  receive: (harness: Harness) => void,
) {
  let harness: Harness;
  before(async () => {
    harness = await startHarness(options);
    receive(harness);
  });
  afterEach(async () => {
    const { tasks } = harness.project;
    for (const { id } of tasks.live().filter(isUnderway)) await harness.actions.stop(id);
    await until(() => tasks.live().length === 0);
    resetSample(harness.sandbox);
  });
  after(() => harness.dispose());
}
