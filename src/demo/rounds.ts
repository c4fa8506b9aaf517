// What the scripted model does when a task is opened again. Whatever a comment says, it adds a remark.

import { finish, replan, report, type Sample, shell } from './moves';
import type { ModelRequest, Move } from './scripted-model';

const file = 'src/cart.js';
const heading = 'export function total(items) {';

/** Nothing, unless the prompt opens a round. */
export function planRound({ verifier }: Sample, { prompts }: ModelRequest): Move | undefined {
  const prompt = prompts.at(-1) ?? '';
  const round = prompts.length;
  const looksAgain = (after: string[]): object[] =>
    verifier
      ? [
          {
            key: `${verifier.like}-${round}`,
            title: 'Look at it again',
            role: verifier.role,
            instructions: 'Check the final files.',
            dependsOn: after,
          },
        ]
      : [];
  if (verifier && prompt.includes(`after the ${verifier.role} step began`))
    return replan({ add: looksAgain([]) });
  if (!prompt.includes('asks for changes, so the task is open again')) return undefined;
  const revise = {
    key: `revise-${round}`,
    title: 'Meet the review',
    instructions: `Explain the total in a remark in ${file}.`,
    role: verifier ? 'reviser' : 'worker',
  };
  return replan({ add: [revise, ...looksAgain([revise.key])] });
}

/** Nothing, for a turn of the first round. */
export function workInRound({ step = '', prompts, results }: ModelRequest): Move[] | undefined {
  const prompt = prompts.at(-1) ?? '';
  const again = /(?<=It must still pass: ).*/.exec(prompt)?.map((command) => shell(command)) ?? [];
  if (prompt.includes('Settle these conflicts'))
    return settle(results.at(-1) ?? '').toSpliced(-1, 0, ...again);
  if (!step.startsWith('revise-') && !prompt.includes('Make these changes in your folder'))
    return undefined;
  const remark = '  // Each line counts its quantity.';
  return [
    {
      tool: 'edit',
      args: { filePath: file, oldString: heading, newString: `${heading}\n${remark}` },
    },
    ...again,
    report({ summary: `\`${file}\` now explains the total.` }),
  ];
}

/** Keeps the user's side of each conflict, with the quantity put into their sum. */
function settle(marked: string): Move[] {
  const content = marked.replace(
    /<{7} .*\n([^]*?)={7}\n([^]*?)>{7} .*\n/g,
    (_, ours: string, theirs: string) =>
      (theirs.match(/^ *\/\/.*\n/gm) ?? []).join('') +
      (ours.includes('quantity')
        ? ours
        : ours.replace(/(sum \+ .*), 0\)/, '$1 * item.quantity, 0)')),
  );
  return [
    shell(`cat ${file}`),
    { tool: 'write', args: { filePath: file, content } },
    report({ summary: 'The total has both changes.' }),
  ];
}

/** The same request for Ready, with a reply to each comment of the latest review. */
export function withReplies(move: Move | undefined, { prompts }: ModelRequest): Move | undefined {
  const review = prompts.findLast((prompt) => prompt.includes('<comment number=')) ?? '';
  const numbers = [...review.matchAll(/<comment number="(\d+)">/g)].map(([, number]) =>
    Number(number),
  );
  if (
    typeof move !== 'object' ||
    !('tool' in move) ||
    move.tool !== finish().tool ||
    numbers.length === 0
  )
    return move;
  const reply = 'The scripted model meets any comment with a remark on the total.';
  return {
    ...move,
    args: {
      ...move.args,
      comments: numbers.map((comment) => ({ comment, outcome: 'done', reply })),
    },
  };
}
