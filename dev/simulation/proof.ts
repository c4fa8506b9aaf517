// What must hold of a task's proof. The simulated suite is a function of the files, so it can be asked directly.

import assert from 'node:assert/strict';
import { evidenceOf } from '../../src/engine/evidence/evidence';
import { roleOf } from '../../src/engine/model/playbook';
import { resultOf, stepOf } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { playbookOf } from '../../src/engine/playbooks';
import { isOnlyUpdated } from '../../src/engine/results/state/rounds';
import { editsIn, projectFolder, testFileName, versionIn } from '../fake/folders';
import type { Invariant, Sim } from './parts';

/** The lines that a task has added in its present round, to all files but one. */
export function linesAddedBy({ world: { objects } }: Sim, task: Task, except?: string) {
  return evidenceOf(task)
    .changedBetween(0)
    .filter(({ path }) => path !== except)
    .flatMap(({ from, to }) => {
      const before = editsIn(objects.textOf(from));
      return editsIn(objects.textOf(to)).filter(
        (line) => line.startsWith('agent') && !before.includes(line),
      );
    });
}

export const proofInvariants: Invariant[] = [
  {
    name: 'No task with changed code earns Ready unless a test or a verifier shows it',
    watch: (sim) => ({
      onEvent(event, task) {
        if (event.type !== 'closing-assessed' || task.phase.kind !== 'ready') return;
        if (task.phase.accepted.length > 0 || isOnlyUpdated(task)) return;
        if (task.rounds.length > 0 && evidenceOf(task).touched.length === 0) return;
        const { proof = assert.fail('It has no proof.'), risk = [], snapshot = '' } = task.closing!;
        const final = [...sim.world.folders.textsOf(snapshot).values()].join('');
        const added = linesAddedBy(sim, task, testFileName).filter((line) => final.includes(line));
        sim.seen.add(`Ready and ${proof.kind}`);
        if (proof.kind === 'none') return assert.deepEqual(added, []);
        if (proof.kind === 'reviewed') {
          const step = stepOf(task, proof.verifier);
          assert.ok(step.triesGoal && roleOf(playbookOf(task), step)?.verifies && !step.writes);
          assert.deepEqual([step.status, resultOf(step)?.snapshot], ['completed', snapshot]);
          return assert.ok(risk.some(({ item }) => item === 6));
        }
        const { run = -1, failures } = proof.showing;
        const { snapshots, conversation } = task.commands[run];
        const without = sim.world.folders.textsOf(snapshots!.before);
        if (task.controls.some(({ narrowed }) => narrowed)) sim.seen.add('a narrowed control run');
        // Only chance can tell a test that fails by chance twice running from one that shows the change.
        for (const { name } of failures.filter((each) => each.name !== 'fickle')) {
          assert.ok(
            sim.suite(versionIn(snapshots!.before)).includes(name),
            `${name} does not fail there`,
          );
          assert.ok(!task.closing!.checks.some(({ failing }) => failing?.includes(name)));
        }
        // Where the user has edited next to a line of the task's, the two cannot be parted.
        if (!conversation && task.directory !== projectFolder)
          assert.ok(added.every((line) => ![...without.values()].join('').includes(line)));
        assert.ok(
          !failures.some(({ name }) => task.flakes.some(({ tests }) => tests.includes(name))),
        );
      },
    }),
  },
  {
    name: "A run apart is never in the user's folder, and only a result that needs explaining gets a baseline",
    watch: (sim) => ({
      onEvent(event, task) {
        if (event.type === 'control-judged' && event.control.parts)
          sim.seen.add('the parts of a change tried');
        if (event.type !== 'command-ran' || !event.command.trial) return;
        const { directory, trial, reused } = event.command;
        sim.seen.add(`a run on the ${trial.files} files`);
        if (reused) sim.seen.add('a baseline reused');
        assert.ok(![projectFolder, trial.of].includes(directory));
        const hasChanged = [...task.edits, ...task.commands].some(
          ({ changes }) => changes.length > 0,
        );
        assert.ok(hasChanged, 'It ran before the task had changed anything.');
      },
    }),
  },
  {
    name: 'A failure beside another check never counts',
    watch: (sim) => ({
      onEvent(event, task) {
        if (event.type === 'command-ran' && event.command.results?.failing.includes('port'))
          sim.seen.add('a check crowded out');
        if (event.type === 'flake-seen') {
          sim.seen.add(`a flaky test, ${event.flake.atStart ? 'old' : 'new'}`);
          assert.deepEqual(event.flake.tests, ['fickle']);
        }
        if (event.type !== 'closing-assessed' || task.phase.kind !== 'ready') return;
        assert.ok(
          !task.closing!.checks.some(
            ({ newlyFailing, status }) => status !== 'accepted' && newlyFailing?.includes('port'),
          ),
        );
      },
    }),
  },
];
