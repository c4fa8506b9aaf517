// What must hold of the user's files, branches and remote, whatever is done with a result.

import assert from 'node:assert/strict';
import { difference, isEqual } from 'lodash-es';
import { isArriving } from '../../src/engine/model/queries';
import { stateOf } from '../../src/engine/model/state';
import type { Task } from '../../src/engine/model/task';
import type { Version } from '../../src/engine/model/trees';
import type { FileOperation, Operation } from '../../src/engine/results/state/operation';
import { arrivesAt } from '../../src/engine/results/state/following';
import { findWorktree, worktreeInMerge } from '../../src/engine/results/state/worktrees';
import { editsIn } from '../fake/folders';
import { followingInvariants } from './following';
import { type Invariant, isClicking, type Sim } from './parts';
import { operationMoves } from './results';

const linesIn = ({ world }: Sim, version: Version) => editsIn(world.objects.textOf(version));
const linesInFolder = ({ world }: Sim) =>
  [...world.folders.textsIn().values()].flatMap((text) => editsIn(text));

export const resultInvariants: Invariant[] = [
  ...followingInvariants,
  {
    name: "No line of the user's is ever lost",
    watch(sim) {
      /** What the user agreed to drop, and what a task that shares their folder took for its own. */
      const excused = new Set<string>();
      return {
        onEvent(event, task) {
          const activity =
            event.type === 'files-edited'
              ? event.edit
              : event.type === 'command-ran' && event.command;
          if (activity && activity.directory === '/project')
            for (const { from, to } of activity.changes)
              for (const line of difference(linesIn(sim, to), linesIn(sim, from)))
                excused.add(line);
          if (
            event.type !== 'operation-begun' ||
            !['cancel-merge', 'take-side'].includes(event.operation.kind)
          )
            return;
          // Both say that they drop what was written in a file with a conflict since the merge began.
          for (const { path, ours } of worktreeInMerge(task)!.state.merge.conflicts)
            for (const line of difference(
              editsIn(sim.world.folders.textsIn().get(path)),
              linesIn(sim, ours),
            ))
              excused.add(line);
        },
        afterStep() {
          const kept = new Set([...linesInFolder(sim), ...excused]);
          assert.deepEqual(
            [...sim.typed].filter(([line]) => !kept.has(line)),
            [],
          );
        },
      };
    },
  },
  {
    name: 'An operation on files changes all of them or none, and the task knows which',
    watch(sim) {
      const begun = new Map<string, Operation>();
      return {
        onOpen() {
          for (const { id, operation } of sim.tasks()) if (operation) begun.set(id, operation);
        },
        onEvent(event, task) {
          if (event.type === 'operation-begun') begun.set(task.id, event.operation);
          if (event.type !== 'operation-ended') return;
          const operation = begun.get(task.id)!;
          const { outcome = 'not interrupted', left } = event.recovery ?? {};
          sim.seen.add(`${operation.kind} ${outcome}`);
          if (!('changes' in operation) || operation.kind === 'take-side' || left?.length) return;
          const isDone = isRecorded(task, operation);
          for (const { path, from, to } of operation.changes) {
            const now = editsIn(sim.world.folders.textsIn().get(path));
            const [wanted, other] = (isDone ? [to, from] : [from, to]).map((each) =>
              linesIn(sim, each),
            );
            assert.deepEqual(difference(wanted, other, now), [], `${path} lacks lines`);
            assert.deepEqual(
              difference(other, wanted).filter((line) => now.includes(line)),
              [],
              `${path} has lines`,
            );
          }
        },
      };
    },
  },
  {
    name: 'A task has its branch, or there is none, and only its tip is pushed',
    watch(sim) {
      const { refs, pushed } = sim.world.repository;
      const tips = new Set<string>();
      return {
        afterStep() {
          for (const { id, branch, operation } of sim.tasks()) {
            if (branch) tips.add(branch.tip);
            if (operation?.kind !== 'commit')
              assert.equal(refs[`refs/heads/${branch?.name ?? `fix-${id}`}`], branch?.tip);
          }
          for (const tip of pushed.values()) assert.ok(tips.has(tip), tip);
        },
      };
    },
  },
  {
    name: "A worktree's work is applied or discarded only as the user has said",
    watch(sim) {
      const states = new Map<string, string>();
      const intents = new Set<string>();
      return {
        onOpen() {
          for (const { id, operation, worktrees } of sim.tasks()) {
            if (operation) intents.add(id);
            for (const worktree of worktrees) states.set(worktree.id, worktree.state.kind);
          }
        },
        onEvent(event, task) {
          if (event.type === 'operation-begun') {
            const asked = {
              apply: ['apply'],
              branch: ['commit'],
              'pull-request': ['commit', 'push'],
              keep: [],
            };
            const isArrival =
              isArriving(task) &&
              (asked[arrivesAt(task)] as string[]).includes(event.operation.kind);
            if (isArrival) sim.seen.add(`an arrival by ${event.operation.kind}`);
            else if (event.operation.kind === 'land') assert.ok(task.landing);
            else assert.ok(isClicking(sim, task.id, ...operationMoves.map(({ name }) => name)));
            intents.add(task.id);
          }
          if (event.type === 'operation-ended') intents.delete(task.id);
          if (event.type !== 'worktree-changed') return;
          const { id, state } = event.worktree;
          const was = states.get(id);
          states.set(id, state.kind);
          if (
            !(was === 'waiting' || was === 'merging') ||
            !['applied', 'discarded'].includes(state.kind)
          )
            return;
          sim.seen.add(`a result ${state.kind}${was === 'merging' ? ' by hand' : ''}`);
          if (state.kind === 'discarded')
            assert.ok(isClicking(sim, task.id, 'discard', 'delete'), id);
          else if (task.landingStatus?.kind === 'landed' && !intents.has(task.id))
            sim.seen.add('a result landed');
          else assert.ok(intents.has(task.id) || isClicking(sim, task.id, 'finish-merge'), id);
        },
      };
    },
  },
  {
    name: 'A result that is to be applied is in the folder when its task is first shown as Ready',
    watch(sim) {
      return {
        onEvent(event, task) {
          if (
            event.type === 'decision-raised' &&
            event.decision.asker.kind === 'engine' &&
            event.decision.asker.hindrance
          )
            sim.seen.add(`an arrival held up by ${event.decision.asker.hindrance}`);
          if (event.type === 'round-begun' && task.arrival?.kind === 'due')
            sim.seen.add('an arrival with a recheck');
          const isUsers = [...sim.clicks].some((click) => click.task === task.id);
          if (arrivesAt(task) !== 'apply' || stateOf(task) !== 'ready' || isUsers) return;
          if (event.type === 'phase-changed') assert.equal(task.arrival?.kind, 'kept');
          if (event.type === 'arrival-changed' && event.arrival.kind === 'over')
            assert.deepEqual(
              task.worktrees.filter(({ state }) => state.kind === 'waiting' && state.files),
              [],
            );
        },
      };
    },
  },
  {
    name: 'No operation begins on a file that has unsaved text',
    watch: ({ world }) => ({
      onEvent(event) {
        if (event.type !== 'operation-begun' || !('changes' in event.operation)) return;
        for (const { path } of event.operation.changes)
          assert.ok(!world.folders.unsaved.has(`/project/${path}`), path);
      },
    }),
  },
  {
    name: 'Of several results, one at most is applied',
    watch: () => ({
      onEvent(event, { worktrees }) {
        if (event.type !== 'worktree-changed') return;
        assert.ok(worktrees.filter(({ state }) => state.kind === 'applied').length <= 1);
      },
    }),
  },
];

function isRecorded(task: Task, operation: FileOperation) {
  switch (operation.kind) {
    case 'apply': {
      const { state, appliedRounds } = findWorktree(task, operation.worktree)!;
      return state.kind === 'applied' || isEqual(appliedRounds.at(-1)?.applied, operation.changes);
    }
    case 'land':
      return task.landing?.fates !== undefined;
    case 'merge-by-hand':
      return worktreeInMerge(task) !== undefined;
    case 'undo':
      return task.undone !== undefined;
    case 'redo':
      return task.undone === undefined;
    default:
      return worktreeInMerge(task) === undefined;
  }
}
