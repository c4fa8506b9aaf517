// Models for a comparison, and what must hold of it.

import assert from 'node:assert/strict';
import type { ModelRequest, Move } from '../../src/demo/scripted-model';
import {
  hasWorkLeftToRun,
  isDone,
  isStuck,
  openDecisions,
  stepOf,
} from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { rounds, sides } from '../../src/engine/playbooks/compare/contest';
import { hasFailed } from '../../src/engine/playbooks/compare/verdict';
import { badKey, check, finish, plan, replan, report, shell, step } from '../model/moves';
import type { Invariant, Sim } from './parts';

export const comparison = {
  playbook: 'compare',
  profiles: { 'model-a': { model: 'scripted/m1' }, 'model-b': { model: 'scripted/m2' } },
};

export function compare(sim: Sim, task: Task, request: ModelRequest): Move {
  if (request.repliesThisTurn > 3) return 'That is all for now.';
  if (request.role !== 'worker') return coordinate(sim, task);
  if (!sim.calm && sim.chance(0.3))
    return sim.pick<Move>([
      shell('sleep 2'),
      check,
      'Soon.',
      badKey,
      report({ outcome: 'failed' }),
    ]);
  if (!request.prompts[0].includes('<attempt '))
    return report({ summary: 'This is the work of scripted/m1, or else of scripted/m2.' });
  const scores = [{ criterion: 1, x: 9, y: 2, observation: 'It is plain.' }];
  return report({ artifact: { scores, verdict: sim.pick(['X', 'X', 'Y', 'inconclusive']) } });
}

function coordinate(sim: Sim, task: Task): Move {
  if (openDecisions(task).length) return 'I wait for the user.';
  const terms = replan({ artifact: { criteria: ['It works.'], instructions: 'Fix it.' } });
  if (!task.charter) return terms;
  const open = task.steps.filter((each) => !isDone(each)).map(({ key }) => ({ key }));
  if (!sim.calm && sim.chance(0.2))
    return sim.pick<Move>([terms, plan(step('mine')), replan({ retire: open }), finish(), badKey]);
  if (sides.some(({ key }) => hasFailed(task, key))) {
    const lost = open.filter(({ key }) => isJudge(key) || hasFailed(task, key));
    if (lost.length) return replan({ retire: lost });
  }
  // A judge that is blamed for an edit of the user's can only fail.
  const hopeless = task.steps.filter((each) => isStuck(each) && each.results.length > 4);
  if (hopeless.length) return replan({ retire: hopeless.map(({ key }) => ({ key })) });
  const stuck = task.steps.filter(isStuck).map(({ key }) => ({ key }));
  if (stuck.length) return replan({ retry: stuck });
  return hasWorkLeftToRun(task) ? 'The steps are under way.' : finish();
}

function isJudge(key?: string) {
  return rounds.some((round) => round.key === key);
}

export const compareInvariants: Invariant[] = [
  {
    name: 'A judge has a conversation of its own, and is never told whose work it sees',
    watch: (sim) => ({
      onEvent(event, task) {
        if (task.setup.playbook !== 'compare') return;
        if (event.type === 'phase-changed' && event.phase.kind === 'ready')
          sim.seen.add('Ready under compare');
        if (event.type !== 'step-settled' || !isJudge(event.key)) return;
        const judge = stepOf(task, event.key);
        if (judge.status !== 'completed') return;
        sim.seen.add('a comparison judged');
        const sharing = task.steps.filter(
          ({ conversation }) => conversation === judge.conversation,
        );
        assert.deepEqual(sharing, [judge]);
        for (const { conversation, text } of task.messages)
          if (conversation === judge.conversation) assert.doesNotMatch(text, /scripted|\bm[12]\b/);
      },
    }),
  },
];
