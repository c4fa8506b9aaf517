import { finish as finishTested, replan, report } from '../../src/demo/moves';
import type { ModelRequest, Move, Script } from '../../src/demo/scripted-model';

export * from '../../src/demo/moves';

export { finishTested };

/** For a test whose subject is not proof. If no test shows its change, the engine starts a verifier, which `cast` plays. */
export const finish = (more = {}) => finishTested({ untested: 'No test can show it.', ...more });

export const isGoalVerifier = (key = '') => key.startsWith('try-goal');

export const read = (filePath: string) => ({ tool: 'read', args: { filePath } });
export const write = (filePath: string, content: string) => ({
  tool: 'write',
  args: { filePath, content },
});
export const subagent = (prompt: string, agent = 'general') => ({
  tool: 'task',
  args: { description: 'Help out', prompt, subagent_type: agent },
});
export const step = (key: string, more = {}) => ({
  key,
  title: `Step ${key}`,
  instructions: `Do ${key}.`,
  ...more,
});
export const ownStep = (key: string, more = {}) => step(key, { continues: 'coordinator', ...more });
export const plan = (...add: object[]) => replan({ add });

export type Line = Move | Script;

/**
 * Plays a list of moves for each conversation: `coordinator`, a step's key, `worker` for any other
 * step, or `other` for subagents. A string ends the turn, and the list goes on at the next one.
 */
export function cast(parts: Record<string, Line[]>): Script {
  return (request: ModelRequest) => {
    const passes = isGoalVerifier(request.step) ? [report({ summary: 'I tried it.' })] : undefined;
    const lines = parts[request.step ?? ''] ?? passes ?? parts[request.role] ?? [];
    const line = lines[request.replies] ?? 'I have nothing to add.';
    return typeof line === 'function' ? line(request) : line;
  };
}

export const risk = (item: number, reason = 'It matters.') => ({ risk: [{ item, reason }] });
export const decision = (question: string, labels = ['Euros', 'Dollars']) => ({
  outcome: 'needs-decision',
  decision: { question, options: labels.map((label) => ({ label })) },
});

export const badKey = { status: 401, message: 'Bad key' };
