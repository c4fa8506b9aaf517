import * as vscode from 'vscode';
import * as z from 'zod';
import { Refusal } from '../engine/base/errors';
import { type Ask, asksOf } from '../engine/reports/asks';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import { openFile } from './navigation';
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
    model(shown) {
      const { title, directory } = workspace.task(shown.task);
      const ask = findAsk(workspace, shown);
      return {
        title: `Answer: ${title}`,
        taskTitle: title,
        ask,
        why: toHtml(ask.why, directory, 3),
      };
    },
    watch: ({ task }, refresh) => workspace.watchTask(task, refresh),
    calls: answerCalls(workspace),
  };
}

function answerCalls(workspace: Workspace) {
  return {
    permit: call(
      z.enum(['once', 'always', 'reject']),
      async (choice, { params: { task, ask } }) => {
        await (await workspace.actionsFor(task)).answer(task, ask, { kind: 'permission', choice });
      },
    ),
    answer: call(z.array(z.array(z.string())), async (choices, { params: { task, ask } }) => {
      await (await workspace.actionsFor(task)).answer(task, ask, { kind: 'question', choices });
    }),
    decide: call(z.string(), async (option, { params: { task, ask } }) => {
      await (await workspace.actionsFor(task)).decide(task, ask, option);
    }),
    openConversation: call(z.undefined(), async (_, { params: shown }) => {
      const { conversation } = findAsk(workspace, shown);
      await vscode.commands.executeCommand('taskwright.openConversation', {
        task: shown.task,
        conversation,
      });
    }),
    openFile: call(z.string(), (file, { params: { task } }) =>
      openFile(workspace.task(task).directory, file),
    ),
  };
}

function findAsk(workspace: Workspace, { task, ask }: AnswerParams): Ask {
  const found = asksOf(workspace.task(task)).find(({ id }) => id === ask);
  if (!found) throw new Refusal('not-found', 'This task has no such question.');
  return found;
}
