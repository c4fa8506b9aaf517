// What the user does with a result, and what must hold of it.

import assert from 'node:assert/strict';
import type { ResultActions } from '../../src/engine/results/effects/actions';
import type { Task } from '../../src/engine/model/task';
import { allowedActions, type TaskAction } from '../../src/engine/tasks/rules/allowed';
import { type Action, type Invariant, isClicking, type Sim } from './parts';

type Press = (results: ResultActions, task: Task, worktree: string | undefined) => unknown;

export const resultMoves: Action[] = [
  button('revise', 3, (results, { id, messages }, worktree) =>
    results.revise(id, `Mind rule ${messages.length}.`, worktree),
  ),
  button('revise', 1, commentAndSend, 'comment'),
  button('apply', 2, (results, { id }, worktree = '') =>
    results.useAlone(id, ({ applier }) => applier.apply(id, worktree)),
  ),
  button('discard', 1, (results, { id }, worktree = '') => results.discard(id, worktree)),
  button('update', 1, (results, { id }, worktree) => results.update(id, worktree)),
  button('mark-reviewed', 1, (results, { id }) => results.markReviewed(id)),
  ...(['undo', 'redo'] as const).map((way) =>
    button(way, 1, (results, { id }) => results.useAlone(id, ({ undo }) => undo.undo(id, way))),
  ),
];

export const resultInvariants: Invariant[] = [
  {
    name: "Only the user applies or discards a worktree's work, and it is kept until then",
    watch(sim) {
      const fates = new Map<string, string | undefined>();
      return {
        onEvent(event, task) {
          if (event.type === 'undone' && event.changes) sim.seen.add('a result undone');
          if (event.type !== 'worktree-changed') return;
          const { id, fate, removed } = event.worktree;
          const was = fates.get(id);
          fates.set(id, fate?.kind);
          if (fate?.kind === 'kept') assert.ok(!removed, id);
          if (was !== 'kept' || (fate?.kind !== 'applied' && fate?.kind !== 'discarded')) return;
          sim.seen.add(`a result ${fate.kind}`);
          const allowing = fate.kind === 'applied' ? ['apply'] : ['discard', 'delete'];
          assert.ok(isClicking(sim, task.id, ...allowing), id);
        },
      };
    },
  },
  {
    name: 'Of several results, one at most is applied',
    watch: () => ({
      onEvent(event, { worktrees }) {
        if (event.type !== 'worktree-changed') return;
        assert.ok(worktrees.filter(({ fate }) => fate?.kind === 'applied').length <= 1);
      },
    }),
  },
];

async function commentAndSend(results: ResultActions, { id }: Task, worktree?: string) {
  await results.comment(id, { path: 'code.js', lines: [1, 1], text: 'Why so?', worktree });
  await results.revise(id, '', worktree);
}

/** Pressed where it is offered, and otherwise anywhere, as from a menu that is out of date. */
function button(action: TaskAction, weight: number, press: Press, name: string = action): Action {
  return {
    name,
    weight,
    run(sim: Sim) {
      const offered = sim.tasks().filter((each) => allowedActions(each).includes(action));
      const task = sim.pick(offered) ?? sim.pick(sim.tasks());
      if (!task) return;
      const worktree = sim.pick(task.worktrees)?.id;
      sim.click(action, task.id, () => press(sim.world.project.results, task, worktree));
    },
  };
}
