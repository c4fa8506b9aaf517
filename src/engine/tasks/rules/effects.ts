import type { TaskWithPlaybook } from '../../model/playbook';
import { conversationOf, covers, isOver, isUnderway } from '../../model/queries';
import { reconcileResult, type ResultEffect } from '../../results/rules/effects';
import { worktreeInUpdate } from '../../results/state/rounds';
import type { Worktree } from '../../results/state/worktree';
import { awaitsChecks } from './dispatch';

/** Work that the journal asks for and that has not been seen to happen. */
export type Effect =
  { kind: 'send' | 'answer' | 'halt' | 'verify' | 'check' | 'sweep'; id: string } | ResultEffect;

/** Lists a task's pending effects. This list drives both ordinary running and recovery after a crash. */
export function reconcile(subject: TaskWithPlaybook): Effect[] {
  const { task } = subject;
  const halts = task.halts.filter(({ delivery }) => delivery === 'pending');
  const effects: Effect[] = halts.map(({ id }) => ({ kind: 'halt', id }));
  if (isOver(task) && task.processes) effects.push({ kind: 'sweep', id: `sweep ${task.id}` });
  effects.push(...reconcileResult(task));
  if (!isUnderway(task) || task.queued) return effects;

  const updating = worktreeInUpdate(task);
  // A conversation gets its messages in order, so only the first that it lacks can go.
  const waiting = new Set<string>();
  for (const { id, conversation, delivery } of task.messages) {
    if (delivery === 'accepted' || delivery === 'cancelled' || waiting.has(conversation)) continue;
    waiting.add(conversation);
    const to = conversationOf(task, conversation);
    const held =
      updating !== undefined ||
      to.wait?.stage === 'held' ||
      halts.some((halt) => covers(task, halt, to)) ||
      task.worktrees.some((each) => each.directory === to.directory && lacksFiles(each));
    if (delivery === 'pending' && !held) effects.push({ kind: 'send', id });
  }
  for (const { request, status } of task.requests) {
    if (status.kind === 'answered' && status.delivery === 'pending') {
      effects.push({ kind: 'answer', id: request.id });
    }
  }
  if (awaitsChecks(subject)) effects.push({ kind: 'check', id: `check ${task.id}` });
  if (task.phase.kind === 'checking') effects.push({ kind: 'verify', id: task.phase.call });
  return effects;
}

function lacksFiles({ state, tenant, incoming, purpose }: Worktree): boolean {
  const isUnmade = state.kind === 'planned' || state.kind === 'outdated';
  return isUnmade || (purpose.kind === 'lane' && (tenant?.isBehind ?? incoming !== undefined));
}
