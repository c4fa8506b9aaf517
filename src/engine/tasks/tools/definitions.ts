import type * as z from 'zod';
import { roleOf } from '../../playbooks';
import { findStep } from '../queries';
import type { Conversation, Task } from '../task';
import { jsonSchemaOf } from './json-schema';
import { type ToolName, toolSchemas } from './schemas';

export interface ToolDefinition {
  name: string;
  description: string;
  schema: z.core.JSONSchema.JSONSchema;
}

const descriptions: Record<ToolName, string> = {
  taskwright_plan:
    'Create or change the plan: add, retire, rewire or retry steps. The whole call is applied or ' +
    'none of it. Each step starts by itself once its dependencies have completed.',
  taskwright_report:
    'End your step by reporting its outcome. Call it once, on its own, after all your work and ' +
    'checks have finished. It is your last action.',
  taskwright_finish:
    'Close the task as "ready", or ask the user one concrete question with "needs-decision". ' +
    'Ready is granted only on checks that were seen to pass on the final files.',
  taskwright_inspect: 'Read the plan with the state of every step, or one step in full.',
  taskwright_briefing: 'Tell the user where the task stands. It asks nothing and stops nothing.',
  taskwright_interrupt: 'Stop the worker of a step that you have retired, if it is still running.',
  taskwright_prepare:
    'Write down follow-up work outside this goal as a separate task. Only the user can start it.',
};

const toolNames = Object.keys(toolSchemas) as ToolName[];

export function toolDefinitions(): ToolDefinition[] {
  return toolNames.map((name) => ({
    name,
    description: descriptions[name],
    schema: jsonSchemaOf(toolSchemas[name]),
  }));
}

export function toolsFor(task: Task, { kind, step }: Conversation): ToolName[] {
  if (kind === 'helper') return [];
  if (roleOf(task, findStep(task, step))?.sealed) return ['taskwright_report'];
  if (kind === 'worker') return ['taskwright_report', 'taskwright_inspect'];
  // A run would prepare the same follow-up every day.
  const withheld = ['taskwright_report', task.origin?.kind === 'run' && 'taskwright_prepare'];
  return toolNames.filter((name) => !withheld.includes(name));
}
