import { finish, fixCart, replan, report, type Sample, shell, step } from '../moves';

export const explore: Sample = {
  plan: replan({
    add: [
      step('research', {
        title: 'Find who reads the total',
        role: 'researcher',
        dependsOn: ['map'],
      }),
      step('prototype', { title: 'Try multiplying', role: 'prototyper', dependsOn: ['map'] }),
      step('decide', {
        title: 'Choose where to multiply',
        role: 'decider',
        dependsOn: ['research', 'prototype'],
      }),
    ],
    briefing: { summary: 'One choice will come to you, after some research and a prototype.' },
  }),
  workers: {
    map: [
      report({
        artifact: {
          settled: [{ point: 'Prices are whole cents', by: 'src/cart.js' }],
          open: ['Where quantities are multiplied'],
          vague: ['Discounts on quantities'],
          outOfScope: ['Other currencies'],
        },
      }),
    ],
    research: [
      report({
        artifact: {
          facts: [{ fact: 'Only the receipt reads the total', source: 'src/receipt.js:5' }],
        },
      }),
    ],
    prototype: [
      fixCart,
      shell('npm test'),
      report({
        artifact: { tried: 'Multiplying inside total()', learned: ['All tests then pass'] },
      }),
    ],
    decide: [
      report({
        artifact: {
          question: 'Where should quantities be multiplied?',
          options: [
            { label: 'In the total', consequences: 'One line changes.', reversibility: 'easy' },
            {
              label: 'In each item',
              consequences: 'Stored carts gain a field.',
              reversibility: 'costly',
            },
          ],
          recommendation: 'In the total, since the prototype passed.',
        },
      }),
    ],
  },
  closing: [
    finish({
      summary: 'The route is mapped, and nothing was built.',
      briefing: { summary: 'Your choice settles the route.' },
      next: 'Start a task that builds it.',
    }),
  ],
};
