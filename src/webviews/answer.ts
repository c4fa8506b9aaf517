import * as vscode from 'vscode';
import * as z from 'zod';
import { Refusal } from '../engine/api/errors';
import type { Ask, TaskView } from '../engine/api/views';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { follow } from './navigation';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

const params = z.object({ task: z.string(), ask: z.string() });
export type AnswerParams = z.infer<typeof params>;

export interface AnswerModel {
  title: string;
  taskTitle: string;
  ask: Ask;
  why: Html;
}

const call = callsWith<PageContext<AnswerParams>>();

export type AnswerCalls = ReturnType<typeof answerCalls>;

export function answerPage(workspace: Workspace): Page<AnswerParams, AnswerModel, AnswerCalls> {
  return {
    name: 'answer',
    params,
    key: ({ task, ask }) => `${task} ${ask}`,
    async model(shown) {
      const task = await workspace.task(shown.task);
      const { title, directory } = task;
      const ask = askIn(task, shown.ask);
      return {
        title: `Answer: ${title}`,
        taskTitle: title,
        ask,
        why: toHtml(ask.why, directory, 3),
      };
    },
    watch: ({ task }, refresh) => workspace.watch(task, refresh),
    calls: answerCalls(workspace),
  };
}

function answerCalls(workspace: Workspace) {
  return {
    permit: call(z.enum(['once', 'always', 'reject']), (choice, { params: shown }) =>
      workspace.act({ kind: 'answer', ...shown, answer: { kind: 'permission', choice } }),
    ),
    answer: call(z.array(z.array(z.string())), (choices, { params: shown }) =>
      workspace.act({ kind: 'answer', ...shown, answer: { kind: 'question', choices } }),
    ),
    decide: call(
      z.object({ option: z.string(), note: z.string().optional() }),
      (choice, { params: shown }) => workspace.act({ kind: 'decide', ...shown, ...choice }),
    ),
    correct: call(
      z.object({ command: z.string(), folder: z.string() }),
      async (from, { params: { task } }) => {
        const to = await vscode.window.showInputBox({
          title: 'Correct the check',
          prompt: 'Taskwright runs it on your machine, and the task goes on.',
          value: from.folder ? `cd ${from.folder} && ${from.command}` : from.command,
          ignoreFocusOut: true,
        });
        if (to !== undefined) await workspace.act({ kind: 'correct-check', task, from, to });
      },
    ),
    openConversation: call(z.undefined(), async (_, { params: shown }) => {
      const { conversation } = askIn(await workspace.task(shown.task), shown.ask);
      await vscode.commands.executeCommand('taskwright.openConversation', {
        task: shown.task,
        conversation,
      });
    }),
    openFile: call(z.string(), (file, { params: { task } }) => follow(workspace, task, file)),
  };
}

function askIn({ asks }: TaskView, ask: string): Ask {
  const found = asks.find(({ id }) => id === ask);
  if (!found) throw new Refusal('not-found', 'This task has no such question.');
  return found;
}
