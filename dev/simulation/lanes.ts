// What must hold when steps write side by side, and when tasks wait for room.

import assert from 'node:assert/strict';
import { difference } from 'lodash-es';
import { ancestors } from '../../src/engine/model/graph';
import { conversationOf, stepOf } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { hasConflictMarkers, laneLabels } from '../../src/engine/model/trees';
import { laneAt, lanesOf } from '../../src/engine/results/state/lanes';
import { editsIn, testFileName } from '../fake/folders';
import type { Invariant, Sim } from './parts';

const linesAt = ({ world }: Sim, directory: string) =>
  [...world.folders.textsIn(directory).values()].flatMap((text) => editsIn(text));

/** The lines that a step's edits added to the files that never conflict as a whole, where one side must give way. */
function linesBy({ world }: Sim, { edits }: Task, key: string) {
  return edits
    .filter(({ step }) => step === key)
    .flatMap(({ changes }) =>
      changes.filter(({ path }) => path !== 'new.js' && path !== testFileName),
    )
    .flatMap(({ from, to }) =>
      difference(editsIn(world.objects.textOf(to)), editsIn(world.objects.textOf(from))),
    );
}

export const laneInvariants: Invariant[] = [
  {
    name: "A step that completes in a lane has its work in the task's worktree, with no markers",
    watch: (sim) => ({
      onEvent(event, task) {
        if (event.type === 'worktree-changed') {
          const { tenant } = event.worktree;
          if (lanesOf(task).filter((lane) => lane.tenant).length > 1)
            sim.seen.add('a lane beside another');
          if (tenant?.conflicts) sim.seen.add('a lane with a conflict');
          if (tenant?.isBehind) sim.seen.add('a lane brought up to date');
          if (tenant?.isParked) sim.seen.add('a lane parked');
        }
        if (
          event.type !== 'step-settled' ||
          event.result.outcome !== 'completed' ||
          event.result.late
        )
          return;
        const { conversation } = stepOf(task, event.key);
        if (!conversation || !laneAt(task, conversationOf(task, conversation).directory)) return;
        if (task.rounds.length === 0)
          assert.deepEqual(
            difference(linesBy(sim, task, event.key), linesAt(sim, task.directory)),
            [],
          );
        for (const text of sim.world.folders.textsIn(task.directory).values())
          assert.ok(!hasConflictMarkers(text, laneLabels), text);
      },
    }),
  },
  {
    name: 'A step begins on the results of the steps that it depends on',
    watch: (sim) => ({
      onCall({ name, id = '' }) {
        const task = name === 'send' ? sim.world.project.tasks.owning(id) : undefined;
        const message = task?.messages.find((each) => each.id === id);
        if (!task || !message?.ofStep || task.rounds.length > 0 || lanesOf(task).length === 0)
          return;
        const { step = '', directory } = conversationOf(task, message.conversation);
        const needed = [...ancestors(task.steps, step)].flatMap((key) => linesBy(sim, task, key));
        assert.deepEqual(difference(needed, linesAt(sim, directory)), [], step);
      },
    }),
  },
  {
    name: 'No conversation is opened for a queued task',
    watch: (sim) => ({
      onEvent(event) {
        if (event.type === 'queue-changed') sim.seen.add('a queued task');
      },
      onCall({ name, id = '' }) {
        if (name === 'open') assert.ok(!sim.world.project.tasks.owning(id)?.queued, id);
      },
    }),
  },
];
