import { checks, finish, fixCart, replan, report, type Sample, shell, write } from '../moves';

export function judgement(verdict: 'X' | 'Y') {
  const [x, y] = verdict === 'X' ? [9, 2] : [2, 9];
  const scores = [
    { criterion: 1, x, y, observation: `Only the tests of ${verdict} were seen to pass.` },
    { criterion: 2, x: 8, y: 8, observation: 'Both diffs are a few lines.' },
  ];
  return report({ artifact: { scores, verdict } });
}

/** The model m1 fixes the bug, and any other only describes it. Each signs its work. */
export const compare: Sample = {
  plan: replan({
    artifact: {
      criteria: ['The tests pass', 'The change is small'],
      instructions: 'Fix the total, and run npm test.',
    },
    briefing: { summary: 'Both models are at work.' },
  }),
  workers: {},
  sealed({ model, prompts: [prompt] }) {
    if (prompt.startsWith('Two anonymous attempts')) {
      const [first] = prompt.split('<attempt name="Y">');
      return [judgement(first.includes('* item.quantity') ? 'X' : 'Y')];
    }
    return [
      model === 'm1' ? fixCart : write('NOTES.md', `The total is wrong, says scripted/${model}.\n`),
      shell('npm test'),
      report({ summary: `This is the work of scripted/${model}.`, ...checks('npm test') }),
    ];
  },
  closing: [
    finish({
      summary: 'Both results are judged.',
      briefing: { summary: 'The judge has compared the two results.' },
      next: 'Apply the one that you prefer.',
    }),
  ],
};
