// What the commands that take a result further have in common.

import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../engine/api/errors';
import { dotted, listed } from '../engine/api/text';
import type { WorktreeView } from '../engine/api/views';
import type { Context } from './context';
import { Exit } from './exit';
import { safe } from './safe-text';
import { taskJson } from './task-json';

export const fromOption = [
  '--from <worktree>',
  'which result, if the task has several: its step or id',
] as const;
export const yesOption = ['-y, --yes', 'do not ask for confirmation'] as const;

/** Returns undefined if no worktree is offered. */
export function chooseWorktree(offered: WorktreeView[], typed?: string): WorktreeView | undefined {
  const meant = offered.filter(
    ({ id, step }) => typed === undefined || step === typed || id === typed,
  );
  if (meant.length === 1 || offered.length === 0) return meant[0];
  const all = listed(
    offered.map(
      ({ id, step, name, standing }) => `${step ?? id} (${dotted(name, standing?.verdict)})`,
    ),
  );
  throw new Exit('wrongCall', `Choose a worktree with --from: ${all}.`);
}

export async function confirm(context: Context, question: string): Promise<void> {
  if (!context.terminal.canAsk)
    throw new Exit('needsUser', 'Nothing was done. Add --yes to go ahead.');
  if (!(await context.prompts.confirm(safe(question))))
    throw new Refusal('not-allowed', 'Nothing was done.');
}

export async function done(context: Context, task: string, message: string): Promise<void> {
  context.result(taskJson(await context.project.task(task)));
  context.terminal.sayDone(safe(message));
}

/** A file that the user typed, as the engine names it. It may be typed from the top of the project, or from the shell's folder inside it. */
export function pathIn({ directory, host }: Context, file: string): string {
  const near = path.resolve(fs.realpathSync.native(host.cwd), file);
  const isNear = near.startsWith(directory + path.sep) && fs.existsSync(near);
  const fromTop = path.resolve(directory, file);
  if (isNear && near !== fromTop && fs.existsSync(fromTop))
    throw new Exit('wrongCall', `"${file}" could be ${near} or ${fromTop}. Give one of those.`);
  return path.relative(directory, isNear ? near : fromTop).replaceAll(path.sep, '/');
}
