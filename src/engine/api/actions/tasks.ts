import * as z from 'zod';
import { withPlaybook } from '../../playbooks';
import { overviewOf, runsOf } from '../../reports/overview';
import { begunConversation, readDocument, readOutput, readTranscript } from '../server/documents';
import { answerRequest } from '../../tasks/rules/answers';
import * as controls from '../../tasks/rules/controls';
import { skipStep } from '../../tasks/rules/steering';
import { summarize } from '../../tasks/rules/summaries';
import type { Rule } from '../../tasks/rules/transaction';
import { taskRowOf, taskViewOf } from '../server/views';
import { type ActionRow, chosenId, everyone, onProject, onTask, query, text } from './declare';

/** An action that is one rule with no input. */
const byRule = (rule: Rule): ActionRow<{ task: string }, Promise<void>> =>
  onTask({ input: {}, run: ({ project }, { task }) => project.actions.act(task, rule) });

export const taskActions = {
  /** Returns the task's id. */
  'create-task': onProject({
    input: {
      draft: z.unknown(),
      id: chosenId,
      follows: z.object({ task: text, title: text, worktree: text.optional() }).optional(),
    },
    run: ({ project, catalogIfRunning: catalog }, { draft, id, follows }) => {
      const origin = follows && ({ kind: 'follow-up', ...follows } as const);
      return project.actions.create(draft, { id, origin, catalog }).id;
    },
  }),
  /** The draft's goal is a list, and each item becomes a task in a worktree. All are made, or none. */
  'create-tasks': onProject({
    input: { draft: z.unknown(), id: chosenId },
    run: ({ project, catalogIfRunning: catalog }, { draft, id }) =>
      project.actions.createFromList(draft, { id, catalog }).map((task) => task.id),
  }),
  /**
   * Another agent's goal. It has no field for a command, a file or a place, so the task gets the
   * folder's checks and its result waits for review. It keeps the runner's environment, since MCP
   * clients pass on only a few variables.
   */
  'hand-over': onProject({
    input: {
      id: chosenId,
      goal: text,
      title: text.optional(),
      notes: text.optional(),
      playbook: text.optional(),
      start: z.boolean().optional(),
      client: text.optional(),
    },
    openTo: ['mcp'],
    run: ({ project, catalogIfRunning: catalog }, { id, start, client, ...draft }) =>
      project.actions.handOver(draft, { id, start, client, catalog }),
  }),
  /** `agent` replaces the agents that `previewStart` warns of. */
  start: onTask({
    input: { agent: text.optional() },
    beginsWork: true,
    run: ({ project }, { task, agent }) => project.actions.start(task, { agent }),
  }),
  resume: onTask({
    beginsWork: true,
    run: ({ project }, { task }) => project.actions.resume(task),
  }),
  pause: byRule(controls.pause),
  stop: byRule(controls.stop),
  'retry-halt': byRule(controls.retryHalt),
  'request-update': byRule(controls.requestUpdate),
  'check-status': onTask({ run: ({ project }, { task }) => project.actions.checkStatus(task) }),
  resend: onTask({ run: ({ project }, { task }) => project.actions.refreshAndResend(task) }),
  /** Without `step`, the message goes to the coordinator. `attachments` are paths. */
  message: onTask({
    input: { text, step: text.optional(), attachments: z.array(text).optional() },
    run: ({ project }, { task, text, ...to }) => project.actions.sendMessage(task, text, to),
  }),
  'retry-step': onTask({
    input: { step: text, note: text.optional() },
    run: ({ project }, { task, step, note }) => project.actions.retryStep(task, step, note),
  }),
  'skip-step': onTask({
    input: { step: text },
    run: ({ project }, { task, step }) => project.actions.act(task, (tx) => skipStep(tx, step)),
  }),
  edit: onTask({
    input: { draft: z.unknown(), revision: z.number() },
    run: ({ project }, { task, draft, revision }) => project.actions.edit(task, draft, revision),
  }),
  /** Answers a permission request or a question of OpenCode's. */
  answer: onTask({
    input: {
      ask: text,
      answer: z.union([
        z.object({ kind: z.literal('permission'), choice: z.enum(['once', 'always', 'reject']) }),
        z.object({ kind: z.literal('question'), choices: z.array(z.array(text)) }),
      ]),
    },
    run: ({ project }, { task, ask, answer }) =>
      project.actions.act(task, (tx) => answerRequest(tx, ask, answer)),
  }),
  decide: onTask({
    input: { ask: text, option: text, note: text.optional() },
    run: ({ project }, { task, ask, option, note }) =>
      project.actions.decide(task, ask, option, note),
  }),
  'correct-check': onTask({
    input: { from: z.object({ command: text, folder: text }), to: text },
    run: ({ project }, { task, from, to }) => project.actions.correctCheck(task, from, to),
  }),
  /** Returns what became of the workers' conversations. */
  delete: onTask({
    input: { withConversations: z.boolean() },
    run: ({ project }, { task, withConversations }) =>
      project.actions.cleaner.delete(task, withConversations),
  }),
  'clean-up': onTask({
    run: ({ project: { tasks, actions } }, { task }) =>
      // A deleted task is listed only until its clean-up is done.
      tasks.get(task).deleted ? actions.cleaner.delete(task, true) : actions.cleaner.cleanUp(task),
  }),
  /** OpenCode is kept running until `close-terminal`. */
  'open-terminal': onTask({
    input: { conversation: text },
    run: (host, { task: id, conversation }) => {
      const { tasks, ports } = host.project;
      const task = tasks.get(id);
      const { address } = begunConversation(task, conversation);
      return host.openTerminal(address.id, [address.directory, task.directory, ports.directory]);
    },
  }),
};

export const taskQueries = {
  task: query({
    args: z.tuple([text]),
    openTo: everyone,
    run: ({ project: { tasks, ports } }, id) => {
      const task = tasks.get(id);
      const row = taskRowOf(tasks.shown(summarize(task)));
      return taskViewOf(task, { ...row, folder: ports.directory });
    },
  }),
  /** With a step's key, the overview has that step's details too. */
  overview: query({
    args: z.tuple([text, text.optional()]),
    openTo: everyone,
    run: ({ project }, task, step?) => overviewOf(withPlaybook(project.tasks.get(task)), step),
  }),
  /** The task's report, or the transcript of a conversation, for which OpenCode is started. */
  document: query({
    args: z.tuple([text, text.optional()]),
    openTo: everyone,
    run: ({ project }, task, conversation?) => readDocument(project, task, conversation),
  }),
  /** A conversation as a page shows it. A number limits it to that many of its last messages. */
  transcript: query({
    args: z.tuple([text, text, z.int().positive().optional()]),
    openTo: everyone,
    run: ({ project }, task, conversation, latest?) =>
      readTranscript(project, task, conversation, latest),
  }),
  runs: query({
    args: z.tuple([text]),
    openTo: everyone,
    run: ({ project }, task) => runsOf(project.tasks.get(task)),
  }),
  /** The output of one of a task's commands, by the number in a link of its report. */
  output: query({
    args: z.tuple([text, z.int()]),
    openTo: everyone,
    run: ({ project }, task, run) => readOutput(project.tasks.get(task), run),
  }),
  /** Starts OpenCode, and warns if the task's workers cannot edit or its models cannot see its images. */
  previewStart: query({
    args: z.tuple([text]),
    beginsWork: true,
    run: ({ project }, task) => project.actions.previewStart(task),
  }),
};
