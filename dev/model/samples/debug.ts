import { checks, finish, fixCart, report, type Sample, shell, write } from '../moves';

const reproduction = 'node test/cart.test.js';
const regressionTest = 'node test/quantity.test.js';
const test = `import assert from 'node:assert/strict';
import { total } from '../src/cart.js';

assert.equal(total([{ price: 450, quantity: 2 }]), 900);
`;
const absent = { notConfigured: 'package.json has no such script' };

export const debug: Sample = {
  verifier: { role: 'validator', like: 'validate' },
  workers: {
    diagnose: [
      shell(reproduction),
      report({
        summary: 'The total adds each price once.',
        artifact: {
          reproduction,
          cause: 'total() in src/cart.js:16 never reads the quantity.',
          rejected: [{ hypothesis: 'addItem loses the quantity', reason: 'its own test passes' }],
        },
      }),
    ],
    implement: [
      write('test/quantity.test.js', test),
      shell(regressionTest),
      fixCart,
      shell(regressionTest),
      shell(reproduction),
      report({ summary: 'The total counts quantities.', artifact: { regressionTest } }),
    ],
    standards: [
      report({
        artifact: {
          findings: [
            {
              severity: 'low',
              file: 'test/quantity.test.js',
              line: 4,
              problem: 'The other tests have names.',
            },
          ],
        },
      }),
    ],
    request: [report({ artifact: { findings: [] } })],
    resolve: [
      report({
        artifact: {
          resolutions: [{ finding: 1, action: 'deferred', reason: 'The file names its one case.' }],
        },
      }),
    ],
    validate: [
      shell('npm test'),
      report({
        artifact: {
          typeCheck: absent,
          lint: absent,
          tests: { command: 'npm test' },
          build: absent,
        },
      }),
    ],
  },
  closing: [
    shell('npm test'),
    finish({
      summary: 'The total counts quantities, and a new test guards it.',
      briefing: { summary: 'The total is fixed, reviewed and validated.' },
      ...checks('npm test'),
    }),
  ],
};
