import { generations as supported } from '../../src/engine/runtime/generations';

/** The major versions of OpenCode that the engine supports. The same tests run on each. */
export const generations = supported.map(({ major }) => major as 1 | 2);
