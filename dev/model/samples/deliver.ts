import { checks, finish, fixCart, plan, replan, report, type Sample, shell, step } from '../moves';

const request = {
  problem: 'The total ignores quantities.',
  approach: 'Multiply each price by its quantity in total().',
  criteria: ['Three teas and a mug cost $25.50', 'A receipt reads as before'],
};

/** It quotes what the user asked for, which is all that a script can do with it. */
function secondRequest(prompt: string) {
  const [, words] = /They add:\n(.*)/.exec(prompt) ?? [];
  const approach = `${request.approach} You asked: ${words?.slice(0, 500) ?? 'for changes, and did not say which.'}`;
  return prompt.includes('turned down')
    ? replan({ artifact: { ...request, approach } })
    : undefined;
}

export const deliver: Sample = {
  plan: replan({
    artifact: request,
    briefing: { summary: 'The change request waits for your approval.' },
  }),
  replan: (prompt) =>
    prompt.includes('Their choice: Approve')
      ? plan(
          step('develop', { title: 'Count quantities', role: 'developer' }),
          step('assure', { title: 'Test each criterion', role: 'qa', dependsOn: ['develop'] }),
        )
      : secondRequest(prompt),
  verifier: { role: 'qa', like: 'assure' },
  workers: {
    develop: [fixCart, report()],
    assure: [
      shell('node test/cart.test.js'),
      shell('node test/receipt.test.js'),
      report({
        artifact: {
          verdict: 'pass',
          criteria: [
            {
              criterion: 1,
              met: true,
              evidence: 'The total is 2550 cents.',
              command: 'node test/cart.test.js',
            },
            {
              criterion: 2,
              met: true,
              evidence: 'Its lines are unchanged.',
              command: 'node test/receipt.test.js',
            },
          ],
        },
      }),
    ],
  },
  closing: [
    shell('npm test'),
    finish({
      summary: 'The approved change is built.',
      briefing: { summary: 'The change is built, and meets each criterion.' },
      ...checks('npm test'),
    }),
  ],
};
