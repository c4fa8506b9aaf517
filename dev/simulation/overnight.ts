// The faults of a night, and what must hold through them.

import assert from 'node:assert/strict';
import type { Move } from '../../src/demo/scripted-model';
import { hour, minute, second } from '../../src/engine/base/clock';
import { isOver } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import type { FakeServer } from '../fake/server';
import type { Action, Invariant, Sim } from './parts';

/** The fake sandbox refuses the file that this command's output names. */
export const writeOutside = 'save /home/tool/state';

const lateSilence = { stream: 'silent' } as const;
const providerFaults: Record<string, Move> = {
  'an outage': { status: 503, message: 'Service Unavailable' },
  'a quota': { status: 429, message: 'Your quota is used up. It resets in 20 seconds.' },
  'a silent stream': { stream: 'keep-alives' },
  'a stream that falls silent after its calls': lateSilence,
};

const faultsInForce = new WeakMap<Sim, { move: Move; until: number }>();

/** The provider stands between OpenCode and the model. */
export function behindProvider(sim: Sim, model: FakeServer['script']): FakeServer['script'] {
  return async (request, conversation) => {
    const fault = faultsInForce.get(sim);
    const isDown = fault && !sim.calm && sim.world.clock.now() < fault.until;
    if (isDown && fault.move !== lateSilence) return fault.move;
    const move = await model(request, conversation);
    const hasCalls = typeof move === 'object' && !('status' in move);
    return isDown && hasCalls ? { ...lateSilence, after: move } : move;
  };
}

export const nightFaults: Action[] = [
  ...Object.entries(providerFaults).map(([name, move]) => ({
    name: `let the provider have ${name}`,
    weight: 1,
    run(sim: Sim) {
      const until = sim.world.clock.now() + sim.pick([200, 2 * second, 20 * second]);
      faultsInForce.set(sim, { move, until });
    },
  })),
  {
    name: 'freeze the machine',
    weight: 2,
    run: (sim) => sim.world.clock.sleep(sim.pick([20 * second, 3 * minute, hour]), 'overdue'),
  },
];

export const nightInvariants: Invariant[] = [
  {
    name: 'Nothing fails, and nobody is asked, for a provider that is down for minutes',
    watch: ({ seen }) => ({
      onEvent(event) {
        if (event.type === 'wait-changed' && event.wait.stage === 'held')
          seen.add(`a wait for a provider: ${event.wait.kind}`);
        const said =
          (event.type === 'step-settled' && event.result.summary) ||
          (event.type === 'decision-raised' && event.decision.why);
        assert.doesNotMatch(said || '', /Service Unavailable|quota is used up|sent nothing/);
      },
    }),
  },
  {
    name: 'Time asleep, and time in which every conversation is held, is no working time',
    watch({ seen }) {
      const before = new Map<string, Task>();
      return {
        onOpen: () => before.clear(),
        onEvent(event, task) {
          const last = before.get(task.id);
          before.set(task.id, task);
          if (event.type === 'slept') seen.add('sleep during work');
          // The commit that the runner died in may have reached the disk unseen.
          if (!last || task.phase.kind === 'interrupted') return;
          const atWork = last.conversations.filter(({ inTurn }) => inTurn);
          if (event.type === 'slept' || atWork.every(({ wait }) => wait?.stage === 'held'))
            assert.ok(task.workedMs <= last.workedMs, task.id);
        },
      };
    },
  },
  {
    name: 'No check is on record as having failed for sleep',
    watch: () => ({
      onEvent(event) {
        if (event.type === 'command-ran')
          assert.doesNotMatch(event.command.output, /A test timed out/);
      },
    }),
  },
  {
    name: 'An unattended task waits for no permission, and runs only what the user has allowed',
    watch: ({ seen }) => ({
      onEvent(event, task) {
        if (event.type === 'writes-allowed') seen.add('a write allowed');
        if (!task.setup.unattended) return;
        assert.ok(task.requests.every(({ status }) => status.kind !== 'open'));
        if (event.type === 'permission-denied') seen.add('a permission denied');
        if (event.type === 'question-declined') seen.add('a question declined');
        if (event.type === 'denials-allowed' && !isOver(task)) seen.add('a denial allowed');
        if (event.type === 'command-ran' && event.command.command.startsWith('touch'))
          assert.ok(
            task.denials.some(({ isAllowed }) => isAllowed),
            task.id,
          );
      },
    }),
  },
];
