// The sandbox around an agent's commands and edits.

import { uniq } from 'lodash-es';
import { kindOf } from '../../evidence/commands';
import type { Ports } from '../../model/ports';
import type { Action, EndedAction } from '../../model/runtime';
import type { Fence, RefusedWrite } from '../../model/sandbox';
import type { Task } from '../../model/task';
import { writeMayBeRefused, writesRefused } from '../../prompts/sandbox';
import { fenceFor } from './confinement';
import { withRefusedWrites } from './user-command';

/** `callers` are the tasks that a command may be from. Where that is in doubt, none's own allowances count. */
export function agentFence(
  ports: Ports,
  directory: string,
  callers: Task[],
): Promise<Fence | undefined> {
  const [task, other] = uniq(callers);
  const { sandbox } = task?.setup ?? {};
  const terms = other ? { ...sandbox, granted: [] } : sandbox;
  const apart = other ? undefined : task?.startingFiles?.directory;
  return fenceFor(ports, terms, { workFolders: apart ? [directory, apart] : [directory] });
}

/** OpenCode's edit tools write from its own process, which is not confined, so the engine refuses for the sandbox. */
export function refusalsOfEdit(fence: Fence | undefined, action: Action): RefusedWrite[] {
  const files = action.kind === 'edit' ? (action.paths ?? []) : [];
  return files.flatMap((file) => fence?.refusalOf(file) ?? []);
}

export function withRefusals(fence: Fence | undefined, action: EndedAction): EndedAction {
  return mayWrite(action) ? withRefusedWrites(action, fence, action.folder) : action;
}

/** What the model is told beside the action's result. */
export function noteOnRefusals(fence: Fence | undefined, action: EndedAction): string {
  if (action.refusedWrites) return writesRefused(action.refusedWrites).join(' ');
  return mayWrite(action) && fence?.mayExplain(action.output) ? writeMayBeRefused : '';
}

/** A command that only shows a file may print any error that the file holds. */
function mayWrite(action: EndedAction): action is EndedAction & { kind: 'command' } {
  return (
    action.kind === 'command' && (kindOf(action.command) !== 'look' || action.command.includes('>'))
  );
}
