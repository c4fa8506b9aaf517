import { checks, finish, fixCart, replan, report, type Sample, shell } from './moves';
import type { Move } from './scripted-model';

const diamond = replan({
  add: [
    {
      key: 'reproduce',
      title: 'Reproduce the wrong total',
      instructions: 'Run `npm test` and say which test fails and why.',
      writes: false,
    },
    {
      key: 'fix',
      title: 'Count quantities in the total',
      instructions:
        'In src/cart.js, multiply each price by its quantity. Run the tests afterwards.',
      dependsOn: ['reproduce'],
    },
    {
      key: 'callers',
      title: 'Look for other uses of price',
      instructions: 'Search the project for other code that reads a price without its quantity.',
      dependsOn: ['reproduce'],
      writes: false,
    },
    {
      key: 'review',
      title: 'Review the change',
      instructions: 'Read the diff, and confirm that it changes only the total.',
      dependsOn: ['fix', 'callers'],
      writes: false,
    },
  ],
  briefing: {
    summary:
      'The plan reproduces the wrong total, fixes it while looking for similar code, and reviews the change.',
  },
});

const closing: Move[] = [
  shell('npm test'),
  finish({
    summary:
      'The cart total now counts quantities: `src/cart.js` added each price once, however many were ordered.\n\nThis run came from the scripted model, which fixes this one bug whatever the goal says.',
    ...checks('npm test'),
    next: 'Review the change and commit it.',
    briefing: {
      summary: 'The total is fixed and the tests pass.',
      achieved: ['Reproduced, fixed and reviewed the bug'],
    },
  }),
];

const workers: Record<string, Move[]> = {
  reproduce: [
    shell('npm test'),
    report({
      summary: 'The quantity test covers the total in `src/cart.js`.',
      ...checks('npm test'),
    }),
  ],
  fix: [
    fixCart,
    shell('npm test'),
    report({
      summary: '`src/cart.js` now multiplies each price by its quantity.',
      ...checks('npm test'),
    }),
  ],
  callers: [
    shell('git grep -n price -- src'),
    report({ summary: 'Only the total adds prices up.' }),
  ],
  review: [shell('git diff'), report({ summary: 'The diff changes one line, in the total.' })],
};

export const flexible: Sample = { plan: diamond, workers, closing };
