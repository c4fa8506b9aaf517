import type { ModelRequest, Move } from '../../src/demo/scripted-model';
import {
  awaitsPlanApproval,
  hasWorkLeftToRun,
  isDone,
  openDecisions,
  ownStepOf,
} from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { fileNames, testFileName } from '../fake/folders';
import type { FakeServer } from '../fake/server';
import {
  badKey,
  check,
  checks,
  finish,
  plan,
  replan,
  report,
  shell,
  step,
  subagent,
  write,
} from '../model/moves';
import { suiteCommand } from './checks';
import { compare } from './compare';
import { writeOutside } from './overnight';
import type { Sim } from './parts';
import { followPlaybook } from './playbooks';

const decision = { question: 'Which currency?', options: [{ label: 'Euro' }, { label: 'Yen' }] };

/** Models that make random plans, and blunder until the simulation is calm. */
export function randomModel(sim: Sim): FakeServer['script'] {
  return (request, { ref = '' }) => {
    if (request.role === 'other') {
      if (request.replies > 0 || sim.calm) return 'I have helped.';
      return sim.pick([shell('sleep 5'), shell('touch file'), subagent('Go deeper.')]);
    }
    const task = sim.world.project.tasks.owning(ref);
    if (task?.setup.playbook === 'compare') return compare(sim, task, request);
    if (task && task.setup.playbook !== 'flexible') return followPlaybook(sim, task, request);
    if (request.role === 'worker') return work(sim, request);
    const own = task && ownStepOf(task);
    if (own && request.tools.includes('taskwright_report') && sim.chance(0.85)) {
      const move = work(sim, { ...request, step: own.key });
      return sim.chance(0.3)
        ? [write('code.js', ''), check, finish()].slice(
            own.writes && task.setup.workIn === 'folder' ? 0 : 1,
          )
        : move;
    }
    return task ? coordinate(sim, task, request) : 'My task is gone.';
  };
}

function work(sim: Sim, { step: key, repliesThisTurn, results }: ModelRequest): Move {
  const summary = `By ${key}.`;
  const edit = [...fileNames, testFileName]
    .filter((_, index) => index === 0 || sim.chance(0.5))
    .map((name) => write(name, ''));
  if (results.at(-1)?.includes('Settle these conflicts') && (sim.calm || sim.chance(0.7)))
    return [...fileNames, testFileName].map((name) => write(name, ''));
  if (repliesThisTurn === 0 && sim.chance(0.3)) return edit;
  if (sim.calm) return repliesThisTurn % 4 === 3 ? 'I am done.' : report({ summary });
  return sim.pick<Move>([
    ...Array(5).fill(report({ summary })),
    report({ summary, outcome: sim.pick(['failed', 'blocked']) }),
    report({ summary, outcome: 'needs-decision', decision }),
    edit,
    edit,
    check,
    shell('sleep 2'),
    shell('sleep 20'),
    shell('touch file'),
    [shell(writeOutside), report({ summary, outcome: 'blocked' })],
    subagent('Help.'),
    sim.pick(['I forgot to report.', badKey, finish()]),
  ]);
}

function coordinate(sim: Sim, task: Task, { prompts, repliesThisTurn }: ModelRequest): Move {
  if (repliesThisTurn > 5) return 'That is all for now.';
  if (task.steps.length === 0 && !repliesThisTurn && sim.chance(0.2)) return write('code.js', '');
  if (task.steps.length === 0 || (prompts.at(-1)?.includes('asks for changes') && !repliesThisTurn))
    return plan(...newSteps(sim, task));
  const open = task.steps.filter((each) => !isDone(each));
  if (!sim.calm && sim.chance(0.25)) {
    const { key } = sim.pick(open.length ? open : task.steps);
    const [added] = newSteps(sim, task);
    const retired = task.steps.findLast(({ status }) => status === 'retired');
    return sim.pick<Move>([
      plan({ ...added, continues: key, writes: undefined }),
      replan({ add: [{ ...added, dependsOn: [] }], retire: [{ key, replacedBy: added.key }] }),
      replan({ retire: open.map((each) => ({ key: each.key })) }),
      replan({ rewire: [{ key, dependsOn: [sim.pick(task.steps).key] }] }),
      replan({ message: [{ key, text: 'Mind the coordinator.' }] }),
      { tool: 'taskwright_interrupt', args: { key: retired?.key ?? key } },
      finish({ outcome: 'needs-decision', decision }),
      finish({ outcome: 'needs-decision', decision, ...checks(suiteCommand) }),
      finish(checks(suiteCommand)),
      shell('sleep 3'),
      write('code.js', ''),
      sim.pick(['I will do it soon.', badKey]),
    ]);
  }
  if (openDecisions(task).length) return 'I wait for the user.';
  if (awaitsPlanApproval(task) && open.some(({ writes }) => writes))
    return plan(...newSteps(sim, task));
  const stuck = open.filter(({ status }) => status === 'failed' || status === 'blocked');
  // A read-only step that has changed a file can never complete, since this worker undoes nothing.
  if (stuck.some(({ results }) => results.length > 4))
    return replan({ retire: open.map(({ key }) => ({ key })) });
  if (stuck.length) return replan({ retry: stuck.map(({ key }) => ({ key })) });
  if (hasWorkLeftToRun(task)) return 'The steps are under way.';
  // It calls any failure a known one, as often as not.
  const knownFailure = sim.pick([undefined, 'It is old.']);
  const comments = [{ comment: 1, outcome: sim.pick(['done', 'answered']), reply: 'Yes.' }];
  const untested = sim.pick([undefined, 'No test can show it.']);
  const close = finish({ checks: [{ command: suiteCommand, knownFailure }], comments, untested });
  return task.setup.checks && sim.chance(0.7) ? close : [shell(suiteCommand), close];
}

function newSteps(sim: Sim, task: Task) {
  const keys = task.steps.filter(({ status }) => status !== 'retired').map(({ key }) => key);
  return Array.from({ length: sim.pick([1, 2, 3, 5]) }, (_, index) => {
    const key = `s${task.steps.length + index}`;
    const dependsOn = keys.filter(() => sim.chance(0.35));
    keys.push(key);
    const continues = sim.chance(0.25) ? 'coordinator' : undefined;
    return step(key, {
      dependsOn,
      continues,
      writes: sim.chance(0.5),
      checkpoint: sim.chance(0.2),
    });
  });
}
