// The tool calls that the scripted model makes on the sample project.

import type { ModelRequest, Move, ToolUse } from './scripted-model';

type Args = Record<string, unknown>;

export const shell = (command: string, more: Args = {}): ToolUse => ({
  tool: 'bash',
  args: { command, description: 'Run a command', ...more },
});
export const replan = (args: Args): ToolUse => ({ tool: 'taskwright_plan', args });
export const check: ToolUse = { tool: 'taskwright_check', args: {} };
export const report = (more: Args = {}): ToolUse => ({
  tool: 'taskwright_report',
  args: { outcome: 'completed', summary: 'Done.', ...more },
});
export const finish = (more: Args = {}): ToolUse => ({
  tool: 'taskwright_finish',
  args: {
    outcome: 'ready',
    summary: 'The goal is met.',
    risk: [],
    next: 'Review the change.',
    ...more,
  },
});
export const checks = (...commands: string[]): Args => ({
  checks: commands.map((command) => ({ command })),
});
export const briefing = (summary: string): ToolUse => ({
  tool: 'taskwright_briefing',
  args: { summary },
});

export const fixCart = {
  tool: 'edit',
  args: {
    filePath: 'src/cart.js',
    oldString: 'sum + item.price,',
    newString: 'sum + item.price * item.quantity,',
  },
};

/** What the scripted model does with the sample project under one playbook. */
export interface Sample {
  /** A playbook that lays out all its steps needs none. */
  plan?: Move;
  /** The coordinator's answer to a prompt, where that calls for more of a plan. */
  replan?(prompt: string): Move | undefined;
  /** The moves of one turn, by the step's key. */
  workers: Record<string, Move[]>;
  /** The same, for a worker that is not told its key. */
  sealed?(request: ModelRequest): Move[];
  closing: Move[];
  /** After the step that a later round needs: the role that must look again, and the step whose moves it repeats. */
  verifier?: { role: string; like: string };
}
