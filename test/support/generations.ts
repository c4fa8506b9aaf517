import { generations as supported } from '../../src/engine/runtime/generations';

/** The major versions of OpenCode that the engine supports. */
export const generations = supported.map(({ major }) => major as 1 | 2);

/** For a topic that the editor suite covers on the other version. `--thorough` runs it on all. */
export function mainlyOn(generation: 1 | 2) {
  return process.env.TASKWRIGHT_THOROUGH ? generations : [generation];
}
