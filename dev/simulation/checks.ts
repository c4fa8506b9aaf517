// The simulated project's test suite, and what must hold of it whenever a task is Ready.

import assert from 'node:assert/strict';
import { evidenceOf } from '../../src/engine/evidence/evidence';
import { ResultReader } from '../../src/engine/evidence/results/reader';
import type { CommandOutcome } from '../../src/engine/model/evidence';
import type { Task } from '../../src/engine/model/task';
import { editsIn, versionIn } from '../fake/folders';
import type { Invariant, Sim } from './parts';
import { linesAddedBy } from './proof';

export const suiteCommand = 'node --test';
/** `port` fails beside another check, and `fickle` by chance from some version on. Neither says anything about the files. */
const tests = ['sound', 'old', 'brittle', 'port', 'fickle'];

export const suites: Sim['suite'][] = [
  () => [],
  () => ['old'],
  (files) => (files % 3 === 1 ? ['brittle'] : []),
  (files) => (files % 2 ? ['old', 'brittle'] : ['old']),
  (files) => (files < 2 ? ['old'] : []),
];

export function runSuite(
  sim: Sim,
  files: number,
  { usesPort = false, fickleFrom = Infinity, isCrowded = false },
): CommandOutcome {
  const failing = [
    ...sim.suite(files),
    ...(usesPort && isCrowded ? ['port'] : []),
    ...(files >= fickleFrom && sim.chance(0.3) ? ['fickle'] : []),
  ];
  const lines = tests.map(
    (name, index) => `${failing.includes(name) ? 'not ok' : 'ok'} ${index + 1} - ${name}\n`,
  );
  const output = `${lines.join('')}1..${tests.length}\n`;
  const reader = new ResultReader();
  reader.write(output);
  return { exit: failing.length ? 1 : 0, output, ...reader.end() };
}

export const checkInvariants: Invariant[] = [
  {
    name: 'No task is Ready while its project check fails unaccounted for',
    watch(sim) {
      /** By task: the versions that the folder went through, from its start to its first change. */
      const early = new Map<string, Set<number>>();
      const hasChanged = ({ edits, commands }: Task) =>
        [...edits, ...commands].some(
          ({ conversation, changes }) => conversation && changes.length > 0,
        );

      const failedBefore = (task: Task, failing: string[]) => {
        const { id, worktrees, closing } = task;
        // What the user has edited since is not the task's doing either.
        const own = linesAddedBy(sim, task);
        const lines = [...sim.world.folders.textsOf(closing!.snapshot!).values()].flatMap((text) =>
          editsIn(text),
        );
        const others = lines.filter((line) => !own.includes(line)).length;
        // An update puts the work on other files.
        const bases = worktrees.flatMap(({ state: { base } }) =>
          base ? versionIn(base.prepared) : [],
        );
        return [others, ...bases, ...(early.get(id) ?? [])].some((files) =>
          failing.every((name) => sim.suite(files).includes(name)),
        );
      };
      const look = (task: Task) => {
        if (task.phase.kind === 'prepared' || !early.has(task.id)) early.set(task.id, new Set());
        if (!hasChanged(task)) early.get(task.id)?.add(sim.world.folders.versionOf());
      };

      return {
        afterStep: () => sim.world.project.tasks.live().forEach(look),
        onEvent(event, task) {
          look(task);
          if (event.type !== 'phase-changed' || event.phase.kind !== 'ready') return;
          if (event.phase.accepted.length > 0 || !task.setup.checks?.length) return;
          if (evidenceOf(task).touched.length === 0) return;

          const { checks, snapshot } = task.closing!;
          const { status } = checks.find(({ command }) => command === suiteCommand) ?? {};
          const failing = sim.suite(versionIn(snapshot));
          sim.seen.add(`Ready with its tests ${status}`);
          if (failing.length === 0)
            return assert.ok(['passed', 'known', 'accepted'].includes(status ?? ''));
          if (status === 'known') return assert.ok(failedBefore(task, failing));
          const accepted = task.decisions
            .filter(({ status }) => status.kind === 'settled' && status.option === 'waive')
            .flatMap((decision) => decision.checks?.flatMap((check) => check.failing ?? []) ?? []);
          assert.equal(status, 'accepted');
          assert.deepEqual(
            failing.filter((name) => !accepted.includes(name)),
            [],
          );
        },
      };
    },
  },
];
