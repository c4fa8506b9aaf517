// Models for the playbooks with roles and gates, and what must hold of those tasks.

import assert from 'node:assert/strict';
import type { ModelRequest, Move } from '../../src/demo/scripted-model';
import type { CommandOutcome } from '../../src/engine/model/evidence';
import { findStep, hasWorkLeftToRun, isDone, openDecisions } from '../../src/engine/model/queries';
import type { Step, Task } from '../../src/engine/model/task';
import { approvedAt } from '../../src/engine/playbooks/approval';
import { diagnostician } from '../../src/engine/playbooks/debug/fixing';
import { openFindings } from '../../src/engine/playbooks/debug/reviewing';
import { artifactsOf } from '../../src/engine/playbooks/gates';
import {
  badKey,
  check,
  finish,
  isGoalVerifier,
  plan,
  read,
  replan,
  report,
  shell,
  step,
  write,
} from '../model/moves';
import { suiteCommand } from './checks';
import type { Invariant, Sim } from './parts';

/** A repository's own playbook. */
export const playbookFiles = {
  '.taskwright/playbooks/careful.md': `---
gates: { approval: true }
roles:
  fixer:
    writes: true
    fields: { test: { type: command } }
    gates: { seenToFail: test, seenToPass: test }
  reader:
    gates: { after: fixer, fresh: true, afterLastChange: true, verifies: true }
---
Keep the fix to one step.`,
};

/** The role of the step that a task cannot be Ready without. */
const lastRoles: Record<string, string> = {
  explore: 'mapper',
  debug: 'validator',
  deliver: 'qa',
  careful: 'reader',
};
export const playbooks = Object.keys(lastRoles);

/** What the user approves before anything is written. */
const proposals: Record<string, object> = {
  deliver: { problem: 'It is wrong.', approach: 'Fix it.', criteria: ['It is right.'] },
  careful: { proposal: 'Fix it.' },
};

/** `reproduce N` fails until the files are past that version. Any other command passes. */
export function runCommand(command: string, files: number): CommandOutcome {
  const broken = Number(/^reproduce (\d+)$/.exec(command)?.[1]);
  return { exit: files <= broken ? 1 : 0, output: '' };
}

export function followPlaybook(sim: Sim, task: Task, request: ModelRequest): Move {
  if (request.repliesThisTurn > 3) return 'That is all for now.';
  if (!sim.calm && sim.chance(0.2)) return sim.pick<Move>([read('code.js'), 'Soon.', badKey]);
  if (request.role !== 'worker') return coordinate(sim, task, request);
  if (isGoalVerifier(request.step)) return report();
  if (!sim.calm && sim.chance(0.1)) return report({ outcome: sim.pick(['failed', 'blocked']) });
  return work(sim, task, request.step);
}

function work(sim: Sim, task: Task, key?: string): Move {
  const handIn = (artifact: object) => report({ artifact });
  const edit = write('code.js', '');
  const reproduction = `reproduce ${sim.world.folders.versionOf(task.directory)}`;
  const reproductions = artifactsOf(task, diagnostician).map(({ value }) => value.reproduction);
  const reproduce = reproductions.slice(-1).map((command) => shell(command));
  switch (findStep(task, key)?.role) {
    case 'mapper':
      return handIn({ settled: [], open: [], vague: [], outOfScope: [] });
    case 'diagnostician':
      return task.commands.some(({ command }) => command === reproduction)
        ? handIn({ reproduction, cause: 'A typo.', rejected: [] })
        : shell(reproduction);
    case 'implementer':
      return [edit, ...reproduce, handIn({ noTestBecause: 'It is a typo.' })];
    case 'standards-reviewer':
    case 'request-reviewer': {
      const finding = { severity: sim.pick(['high', 'low']), file: 'code.js', problem: 'Ugly.' };
      return handIn({ findings: sim.chance(0.3) ? [finding] : [] });
    }
    case 'resolver': {
      const resolutions = openFindings(task).map(({ number }) => ({
        finding: number,
        action: sim.pick(['addressed', 'deferred']),
        reason: 'It matters little.',
      }));
      return [...(sim.chance(0.5) ? [edit, ...reproduce] : []), handIn({ resolutions })];
    }
    case 'validator': {
      const none = { notConfigured: 'Not in package.json.' };
      return handIn({ typeCheck: none, lint: none, tests: none, build: none });
    }
    case 'fixer': {
      const test = task.commands.findLast((each) => each.step === key && each.exit === 1)?.command;
      return test?.startsWith('reproduce')
        ? [edit, shell(test), handIn({ test })]
        : shell(reproduction);
    }
    case 'reader':
      return report();
    case 'qa':
      return handIn({
        verdict: 'pass',
        criteria: [{ criterion: 1, met: true, evidence: 'Seen.' }],
      });
    default:
      return [edit, ...reproduce, report()];
  }
}

function coordinate(sim: Sim, task: Task, { prompts, repliesThisTurn }: ModelRequest): Move {
  const { playbook } = task.setup;
  if (openDecisions(task).length) return 'I wait for the user.';
  const artifact = proposals[playbook];
  if (artifact && approvedAt(task) === undefined) {
    return replan({ artifact, retire: task.steps.filter((each) => !isDone(each)).map(keyOf) });
  }
  const stuck = task.steps.filter(({ status }) => status === 'failed' || status === 'blocked');
  // A read-only step during which a file was changed can never complete.
  if (stuck.some(({ results }) => results.length > 4))
    return replan({ retire: task.steps.filter((each) => !isDone(each)).map(keyOf) });
  if (stuck.length) return replan({ retry: stuck.map(keyOf) });
  if (hasWorkLeftToRun(task)) return 'The steps are under way.';

  const last = task.steps.findLast(({ status }) => status === 'completed');
  const fix = task.steps.find(({ role, status }) => role === 'fixer' && status === 'completed');
  const [key, next] = [`s${task.steps.length}`, `s${task.steps.length + 1}`];
  const verify = (name: string, after?: string) =>
    step(name, { role: lastRoles[playbook], dependsOn: after ? [after] : [] });
  if (prompts.at(-1)?.includes('asks for changes') && repliesThisTurn === 0)
    return plan(step(key, { role: 'reviser' }), verify(next, key));
  if (playbook === 'explore') return last ? finish() : plan(verify(key));
  if (playbook === 'careful' && !fix) return plan(step(key, { role: 'fixer' }), verify(next, key));
  // By its third reply the close has been refused, most often because the files have moved on.
  if (repliesThisTurn === 2) return plan(verify(key, (fix ?? last)?.key));
  if (repliesThisTurn === 1) return task.setup.checks ? check : shell(suiteCommand);
  return finish({
    checks: [{ command: suiteCommand, knownFailure: sim.pick([undefined, 'Old.']) }],
  });
}

function keyOf({ key }: Step) {
  return { key };
}

export const playbookInvariants: Invariant[] = [
  {
    name: "A playbook's task is Ready only after its last role, in a conversation of its own",
    watch: (sim) => ({
      onEvent(event, { setup, steps }) {
        const role = lastRoles[setup.playbook];
        if (!role || event.type !== 'phase-changed' || event.phase.kind !== 'ready') return;
        if (event.phase.accepted.length > 0) return;
        sim.seen.add(`Ready under ${setup.playbook}`);
        const last = steps.findLast((each) => each.role === role && each.status === 'completed');
        assert.ok(last, `no ${role} has completed`);
        if (role === 'mapper') return;
        const sharing = steps.filter(({ conversation }) => conversation === last.conversation);
        assert.deepEqual(sharing, [last]);
      },
    }),
  },
  {
    name: 'Nothing is written for a proposal that the user has not approved',
    watch: () => ({
      onEvent(event, { setup, decisions }) {
        if (event.type !== 'files-edited' || !proposals[setup.playbook]) return;
        assert.ok(
          decisions.some(({ status }) => status.kind === 'settled' && status.option === 'approve'),
        );
      },
    }),
  },
  {
    name: 'No key is given to two steps',
    watch: () => ({
      onEvent(event, { steps }) {
        if (event.type !== 'steps-added') return;
        const keys = steps.map(({ key }) => key);
        assert.deepEqual(keys, [...new Set(keys)]);
      },
    }),
  },
];
