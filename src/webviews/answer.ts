import * as vscode from 'vscode';
import * as z from 'zod';
import { Refusal } from '../engine/api/errors';
import type { Ask, TaskView } from '../engine/api/views';
import { invoke } from '../providers/messages';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { follow } from './navigation';
import type { Page } from './panels';
import { callsWith } from './protocol';

const params = z.object({ task: z.string(), ask: z.string() });
export type AnswerParams = z.infer<typeof params>;

export type ShownAsk = Ask & { reason: Html };

export interface AnswerModel {
  title: string;
  taskTitle: string;
  ask: ShownAsk;
}

const call = callsWith<{ params: { task: string } }>();

export type AnswerCalls = ReturnType<typeof answerCalls>;

export function answerPage(workspace: Workspace): Page<AnswerParams, AnswerModel, AnswerCalls> {
  return {
    name: 'answer',
    params,
    key: ({ task, ask }) => `${task} ${ask}`,
    async model(shown) {
      const task = await workspace.task(shown.task);
      const { title, directory } = task;
      return {
        title: `Answer: ${title}`,
        taskTitle: title,
        ask: shownAsk(askIn(task, shown.ask), directory),
      };
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: answerCalls(workspace),
  };
}

export function shownAsk(ask: Ask, directory: string): ShownAsk {
  return { ...ask, reason: toHtml(ask.why, directory, 3) };
}

/** The overview answers in place, with the same calls. */
export function answerCalls(workspace: Workspace) {
  const about = z.object({ ask: z.string() });
  return {
    permit: call(
      about.extend({ choice: z.enum(['once', 'always', 'reject']) }),
      ({ ask, choice }, { params: { task } }) =>
        workspace.act({ kind: 'answer', task, ask, answer: { kind: 'permission', choice } }),
    ),
    answer: call(
      about.extend({ choices: z.array(z.array(z.string())) }),
      ({ ask, choices }, { params: { task } }) =>
        workspace.act({ kind: 'answer', task, ask, answer: { kind: 'question', choices } }),
    ),
    decide: call(
      about.extend({ option: z.string(), note: z.string().optional() }),
      (choice, { params: { task } }) => workspace.act({ kind: 'decide', task, ...choice }),
    ),
    correct: call(
      z.object({ command: z.string(), folder: z.string() }),
      async (from, { params: { task } }) => {
        const to = await vscode.window.showInputBox({
          title: 'Correct the check',
          prompt: 'Taskwright runs the command on your machine, and the task continues.',
          value: from.folder ? `cd ${from.folder} && ${from.command}` : from.command,
          ignoreFocusOut: true,
        });
        if (to !== undefined) await workspace.act({ kind: 'correct-check', task, from, to });
      },
    ),
    openAsker: call(z.string(), async (ask, { params: shown }) => {
      const { conversation } = askIn(await workspace.task(shown.task), ask);
      await invoke('openConversation', { task: shown.task, conversation });
    }),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

function askIn({ asks }: TaskView, ask: string): Ask {
  const found = asks.find(({ id }) => id === ask);
  if (!found) throw new Refusal('not-found', 'This task has no such question.');
  return found;
}
