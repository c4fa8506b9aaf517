import type { ModelRequest, Move, Script } from './scripted-model';

export const shell = (command: string, more = {}) => ({
  tool: 'bash',
  args: { command, description: 'Run a command', ...more },
});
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
export const plan = (...add: object[]) => replan({ add });
export const replan = (args: object) => ({ tool: 'taskwright_plan', args });
export const check = { tool: 'taskwright_check', args: {} };
export const report = (more = {}) => ({
  tool: 'taskwright_report',
  args: { outcome: 'completed', summary: 'Done.', ...more },
});
export const finish = (more = {}) => ({
  tool: 'taskwright_finish',
  args: {
    outcome: 'ready',
    summary: 'The goal is met.',
    risk: [],
    next: 'Review the change.',
    ...more,
  },
});
export const checks = (...commands: string[]) => ({
  checks: commands.map((command) => ({ command })),
});

export const fixCart = {
  tool: 'edit',
  args: {
    filePath: 'src/cart.js',
    oldString: 'sum + item.price,',
    newString: 'sum + item.price * item.quantity,',
  },
};

export type Line = Move | Script;

/**
 * Plays a list of moves for each conversation: `coordinator`, a step's key, `worker` for any other
 * step, or `other` for subagents. A string ends the turn, and the list goes on at the next one.
 */
export function cast(parts: Record<string, Line[]>): Script {
  return (request: ModelRequest) => {
    const lines = parts[request.step ?? ''] ?? parts[request.role] ?? [];
    const line = lines[request.replies] ?? 'I have nothing to add.';
    return typeof line === 'function' ? line(request) : line;
  };
}

export const briefing = (summary: string) => ({ tool: 'taskwright_briefing', args: { summary } });
export const risk = (item: number, reason = 'It matters.') => ({ risk: [{ item, reason }] });
export const decision = (question: string, labels = ['Euros', 'Dollars']) => ({
  outcome: 'needs-decision',
  decision: { question, options: labels.map((label) => ({ label })) },
});

/** What the scripted model does with the sample project under one playbook. */
export interface Sample {
  plan: Move;
  /** The coordinator's answer to a prompt, where that calls for more of a plan. */
  replan?(prompt: string): Move | undefined;
  /** The moves of one turn, by the step's key. */
  workers: Record<string, Move[]>;
  /** The same, for a worker that is not told its key. */
  sealed?(request: ModelRequest): Move[];
  closing: Move[];
}
