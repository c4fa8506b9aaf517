// What the calling agent's model reads.

import * as z from 'zod';

/** MCP clients commonly give up on a call after 60 seconds. */
export const longestWaitSeconds = 45;

export const instructions =
  "Taskwright carries out a coding goal in this folder with its own agents, in a separate git worktree, and proves the result with the project's tests. Call create_task with start: true, and then wait_for_task until it returns done: true. The result waits for the user's review. Only the user can answer a task's questions or apply its result.";

const id = z.string().describe("The task's id, as create_task or list_tasks gave it.");
const reads = { readOnlyHint: true, openWorldHint: false };

export const tools = {
  create_task: {
    title: 'Create a task',
    description:
      "Hands a coding goal to Taskwright's agents. They work on a copy of this folder as it is now, and the user's files do not change. Taskwright runs the folder's own checks; you cannot name commands. With start: true the work begins at once and spends the user's model budget; follow it with wait_for_task. Without it, the task waits for the user to start it.",
    inputSchema: z.strictObject({
      goal: z
        .string()
        .describe(
          'What should be true afterwards. The agents see none of your conversation, so make it complete.',
        ),
      title: z.string().optional().describe("Up to 60 characters. By default the goal's start."),
      notes: z.string().optional().describe('Background, such as files or what you have found.'),
      playbook: z
        .string()
        .optional()
        .describe(
          'Leave it out, unless the user names one, such as "debug" or "explore". Only the user can start "compare".',
        ),
      start: z.boolean().optional().describe('Whether to start now. The default is false.'),
    }),
    annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false },
  },

  list_tasks: {
    title: 'List tasks',
    description: "Lists this folder's tasks: those that wait for the user, and then the latest.",
    inputSchema: z.object({
      limit: z.int().min(1).max(200).optional().describe('How many at most. The default is 20.'),
    }),
    annotations: reads,
  },

  get_task: {
    title: 'Get a task',
    description:
      "Returns a task's state, its steps, and any question that it has for the user. needsYou means that it waits for the user, and unapplied that it has a result which is not in the user's files.",
    inputSchema: z.object({ id }),
    annotations: reads,
  },

  get_report: {
    title: "Get a task's report",
    description:
      "Returns a task's report in Markdown: what changed, which checks passed, and what is and is not proven.",
    inputSchema: z.object({ id }),
    annotations: reads,
  },

  wait_for_task: {
    title: 'Wait for a task',
    description: `Waits until a task is over or needs the user, for up to ${longestWaitSeconds} seconds. Tasks often take many minutes, so call it again while done is false. Once done is true, follow the advice in next. A task that is over comes with its report.`,
    inputSchema: z.object({
      id,
      timeout_seconds: z.number().min(0).optional().describe('To return sooner.'),
    }),
    annotations: reads,
  },
};

export type InputOf<Name extends keyof typeof tools> = z.output<
  (typeof tools)[Name]['inputSchema']
>;
