import { scriptOf } from '../../src/demo/script';
import { compare } from './samples/compare';
import { debug } from './samples/debug';
import { deliver } from './samples/deliver';
import { explore } from './samples/explore';

/** Deals with the sample project's one bug, as the task's playbook has it. */
export const sampleScript = scriptOf({
  Debug: debug,
  Explore: explore,
  Deliver: deliver,
  Compare: compare,
});
