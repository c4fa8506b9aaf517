import type { TaskWithPlaybook } from '../../model/playbook';
import { conversationOf, covers, isOver, isUnderway } from '../../model/queries';
import type { Worktree } from '../../model/task';
import { worktreeInUpdate } from '../../results/state/rounds';
import { isUnmeasured, worktreesToMake, worktreesToTidy } from '../../results/state/worktrees';
import { awaitsChecks } from './dispatch';

/** Work that the journal asks for and that has not been seen to happen. */
export type Effect =
  | {
      kind: 'send' | 'answer' | 'halt' | 'verify' | 'baseline' | 'check' | 'sweep' | 'measure';
      id: string;
    }
  | { kind: 'make' | 'tidy' | 'carry'; id: string; worktree: Worktree };

/** The same list drives ordinary running and recovery after a crash. */
export function reconcile(subject: TaskWithPlaybook): Effect[] {
  const { task } = subject;
  const halts = task.halts.filter(({ delivery }) => delivery === 'pending');
  const effects: Effect[] = halts.map(({ id }) => ({ kind: 'halt', id }));
  if (isOver(task) && task.processes) effects.push({ kind: 'sweep', id: `sweep ${task.id}` });
  const unmade = worktreesToMake(task);
  for (const worktree of unmade)
    effects.push({ kind: 'make', id: `make ${worktree.id}`, worktree });
  for (const worktree of worktreesToTidy(task))
    effects.push({ kind: 'tidy', id: `tidy ${worktree.id}`, worktree });
  if (isUnmeasured(task)) effects.push({ kind: 'measure', id: `measure ${task.id}` });
  if (!isUnderway(task)) return effects;

  const updating = worktreeInUpdate(task);
  if (updating?.carrying?.laid && task.baseline !== 'wanted')
    effects.push({ kind: 'carry', id: `carry ${updating.id}`, worktree: updating });

  // A conversation gets its messages in order, so only the first that it lacks can go.
  const waiting = new Set<string>();
  for (const { id, conversation, delivery } of task.messages) {
    if (delivery === 'accepted' || delivery === 'cancelled' || waiting.has(conversation)) continue;
    waiting.add(conversation);
    const to = conversationOf(task, conversation);
    const held =
      updating !== undefined ||
      halts.some((halt) => covers(task, halt, to)) ||
      unmade.some(({ directory }) => directory === to.directory);
    if (delivery === 'pending' && !held) effects.push({ kind: 'send', id });
  }
  for (const { request, status } of task.requests) {
    if (status.kind === 'answered' && status.delivery === 'pending') {
      effects.push({ kind: 'answer', id: request.id });
    }
  }
  const folderIsThere = task.worktrees.every(
    ({ step, made, carrying }) => step !== undefined || (carrying ? carrying.laid : made),
  );
  if (task.baseline === 'wanted' && folderIsThere)
    effects.push({ kind: 'baseline', id: `baseline ${task.id}` });
  if (awaitsChecks(subject)) effects.push({ kind: 'check', id: `check ${task.id}` });
  if (task.phase.kind === 'checking') effects.push({ kind: 'verify', id: task.phase.call });
  return effects;
}
