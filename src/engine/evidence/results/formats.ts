// What each runner prints, line by line and without colour. test/fixtures/runners has samples.
// A model's runs are read too, and those cannot be asked for another kind of report.

import { cargo, go, nextest } from './compiled';
import { ava, bun, jest, mocha, nodeSpec, playwright, uvu, vitest } from './javascript';
import type { LineFormat } from './line-format';
import { pytest, unittest } from './python';
import { tap } from './tap';

export const lineFormats: (() => LineFormat)[] = [
  tap,
  nodeSpec,
  jest,
  vitest,
  mocha,
  ava,
  bun,
  uvu,
  playwright,
  pytest,
  unittest,
  go,
  cargo,
  nextest,
];

/** For a name that `checkerIn` gives. If such a runner reports no tests, it has run none. */
export function isReadRunner(checker: string): boolean {
  return /^(node --test|jest|vitest|mocha|ava|uvu|tape?|py\.?test|unittest|(bun|playwright|go|cargo) test|cargo nextest)$/.test(
    checker,
  );
}
