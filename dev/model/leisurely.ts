import type { Move, Script } from '../../src/demo/scripted-model';
import { shell } from './moves';

const todos = (done: number) => ({
  tool: 'todowrite',
  args: {
    todos: ['Look through the project', 'Run the tests', 'Say what fails'].map(
      (content, index) => ({
        content,
        priority: 'medium',
        status: index < done ? 'completed' : index === done ? 'in_progress' : 'pending',
      }),
    ),
  },
});

const lookAround = shell('for file in $(git ls-files); do wc -l "$file"; sleep 2; done');

/** Has the sample's first worker keep a to-do list and take its time, so that there is something to watch. */
export function leisurely(script: Script): Script {
  const first: Move[] = [todos(0), lookAround, todos(1)];
  return (request) => {
    const { step, prompts, replies, repliesThisTurn, tools } = request;
    if (step !== 'reproduce' || prompts.length > 1 || !tools.includes('todowrite'))
      return script(request);
    return (
      first[replies] ?? script({ ...request, repliesThisTurn: repliesThisTurn - first.length })
    );
  };
}
