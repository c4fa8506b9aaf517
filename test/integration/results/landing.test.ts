import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finishTested, plan, report, shell, step, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import type { Ports } from '../../../src/engine/model/ports';
import { invalidField } from '../../support/refusals';
import { edit, nextRound, oneStep, useResults } from '../../support/results';

const never = new Promise<never>(() => {});

describe('Landing', () => {
  const t = useResults();
  let suites: string[] = [];
  const check = 'node --test';
  const testOf = (name: string, imports: string, claim: string) =>
    write(
      `test/${name}.test.js`,
      `import assert from 'node:assert';\nimport { test } from 'node:test';\n${imports}\ntest('${name} works', () => assert.ok(${claim}));\n`,
    );
  /** A module with its test, which needs the shared rate to stay as it is if `needsRate` says so. */
  const feature = (name: string, { needsRate = false } = {}) => [
    write(`src/${name}.js`, `export const ${name} = 1;\n`),
    testOf(
      name,
      `import { ${name} } from '../src/${name}.js';\nimport { rate } from '../src/rate.js';`,
      needsRate ? `${name} * rate === 1` : name,
    ),
  ];
  const setRate = (rate: number) => [
    write('src/rate.js', `export const rate = ${rate};\n`),
    testOf(`rate${rate}`, `import { rate } from '../src/rate.js';`, `rate === ${rate}`),
  ];
  const result = (title: string, moves: object[], draft = {}) =>
    t.ready(
      cast({ coordinator: [plan(step('a')), finishTested()], a: [...moves, report()] as never }),
      { goal: title, checks: [check], ...draft },
    );
  const land = (tasks: string[], branch?: string) => (
    (suites = []),
    t.h.api.act({ kind: 'land', tasks, branch })
  );
  const status = () => t.sh('git status --short');
  const counting = (ports: Ports): Ports => ({
    ...ports,
    runUserCommand(command, run) {
      if (command === check && run.directory.includes('/check')) suites.push(command);
      return ports.runUserCommand(command, run);
    },
  });
  beforeEach(async () => {
    t.sh(
      `git rm -q test/cart.test.js; echo 'export const rate = 1;' > src/rate.js; git add .; git commit -qm Rate`,
    );
    await t.h.reopen({ adaptPorts: counting });
  });

  it('runs the check that proved a result which has none of the user', async () => {
    const proved = (title: string, [code, test]: object[]) =>
      t.ready(
        cast({
          coordinator: [
            plan(step('a')),
            shell(check),
            finishTested({ checks: [{ command: check }] }),
          ],
          a: [test, shell(check), code, shell(check), report()] as never,
        }),
        { goal: title, checks: [] },
      );
    const tasks = [
      await proved('A', feature('a', { needsRate: true })),
      await proved('B', setRate(2)),
    ];
    assert.deepEqual(
      (await land(tasks)).map(({ cause }) => cause),
      [undefined, 'check'],
    );
  });

  it("excuses a later result's own check if the folder fails it alike", async () => {
    const tasks = [
      await result('A', feature('a')),
      await result('B', feature('b'), { checks: [check, 'test ! -e src/broken.js'] }),
    ];
    t.sh('touch src/broken.js');
    assert.deepEqual(
      (await land(tasks)).map(({ isLanded }) => isLanded),
      [true, true],
    );
  });

  it('runs the checks once for results that agree, shows its progress, and lets each be undone alone', async () => {
    const tasks = [
      await result('A', feature('a')),
      await result('B', feature('b')),
      await result('C', feature('c')),
    ];
    const stages = new Set();
    t.h.api.subscribe((change) => change.kind === 'task' && stages.add(change.row?.progress));
    const outcome = await land([...tasks, tasks[0]]);
    assert.deepEqual(
      [outcome.map(({ isLanded }) => isLanded), suites.length],
      [[true, true, true], 1],
    );
    assert.ok(stages.has('Running node --test with 3 results'));
    assert.equal(status().match(/\?\?/g)?.length, 6);
    assert.match(await t.report(tasks[1]), /landed in your folder, with 2 other results/);
    assert.equal((await t.rested(tasks[1])).can.includes('mark-reviewed'), false);

    await t.act({ kind: 'undo', task: tasks[1] });
    assert.equal(status(), '?? src/a.js\n?? src/c.js\n?? test/a.test.js\n?? test/c.test.js\n');
    assert.deepEqual([(await land([tasks[0]]))[0].isLanded, suites.length], [true, 0]);
  });

  it("leaves out a result that breaks another's test, and one update has it fix itself", async () => {
    const a = await result('A', feature('a', { needsRate: true }));
    const tasks = [
      a,
      await result('B', feature('b')),
      await result('Double the rate', setRate(2)),
      await result('C', feature('c')),
    ];
    const outcome = await land(tasks);
    assert.deepEqual(
      outcome.map(({ isLanded }) => isLanded),
      [true, true, false, true],
    );
    assert.deepEqual([outcome[2].clashesWith, outcome[2].cause], [[a], 'check']);
    assert.equal(
      outcome[2].text,
      'This result does not work with “A”: together, `node --test` fails, in `a works`.',
    );
    assert.match(outcome[2].excerpt!, /test\/a\.test\.js/);
    assert.doesNotMatch(outcome[2].excerpt!, /file:\/\/|worktrees/);
    assert.doesNotMatch(status(), /rate/);
    const { warning, can } = await t.rested(tasks[2]);
    assert.deepEqual([warning, can.includes('mark-reviewed')], [true, true]);

    t.play((request) =>
      request.role === 'worker'
        ? cast({ worker: [edit('src/a.js', '= 1', '= 0.5'), report()] })(request)
        : request.prompts.at(-1)?.includes('not Ready')
          ? plan(step('again'))
          : finishTested(),
    );
    await t.act({ kind: 'update', task: tasks[2] });
    assert.equal((await t.isReady(tasks[2])).landing, undefined);
    assert.equal((await land([tasks[2]]))[0].isLanded, true);
    t.sh(check);
  });

  it("finds the result that breaks a later one's own test, with runs of that test alone", async () => {
    const rate = await result('Double the rate', setRate(2));
    const tasks = [
      await result('B', feature('b')),
      rate,
      await result('C', feature('c')),
      await result('A', feature('a', { needsRate: true })),
    ];
    assert.deepEqual([(await land(tasks))[3].clashesWith, suites.length], [[rate], 3]);
  });

  it('shows a conflict and the result that it is with, and gives another try to one that met only a bad result', async () => {
    const a = await result('A', feature('a', { needsRate: true }));
    const note = (text: string) => write('NOTES.md', `${text}\n`);
    const [bad, next, last] = [
      await result('Bad', [...setRate(2), note('Bad')]),
      await result('Next', [note('Next')]),
      await result('Last', [note('Last')]),
    ];
    const outcome = await land([a, bad, next, last]);
    assert.deepEqual(
      outcome.map(({ clashesWith }) => clashesWith),
      [[], [a], [], [next]],
    );
    assert.match(
      outcome[3].excerpt!,
      /^NOTES.md:\n<{7} Without this result\nNext\n={7}\nLast\n>{7} This result$/,
    );
    assert.equal(t.read('NOTES.md'), 'Next\n');
  });

  it('does not call a result landed that has left the folder, and still adds to its branch', async () => {
    const [a, b] = [await result('A', feature('a')), await result('B', feature('b'))];
    await land([a], 'both');
    await land([a]);
    assert.equal((await land([a]))[0].isLanded, true);
    t.sh('git stash -uq');
    assert.match((await land([a]))[0].text, /no longer has all of it/);
    await land([b], 'both');
    assert.equal(t.sh('git log --format=%s HEAD..both'), 'B\nA\n');
  });

  const note = (name: string, ...more: Parameters<typeof oneStep>) =>
    t.ready(oneStep(write(name, 'One.\n'), ...more), { goal: name, checks: [check] });
  const revise = async (task: string, ...moves: Parameters<typeof nextRound>) => {
    t.play(nextRound(...moves));
    await t.act({ kind: 'revise', task, note: 'More.' });
    await t.isReady(task);
  };

  it('does not call a result landed whose file is gone, but does after later work on its lines', async () => {
    t.sh('echo Draft. > DRAFT.md');
    const [draft, other] = [await note('DRAFT.md'), await note('A.md')];
    await land([draft, other]);
    t.sh('rm DRAFT.md; echo One. And two. > A.md');
    assert.deepEqual(
      (await land([draft, other])).map(({ isLanded }) => isLanded),
      [false, true],
    );
  });

  it('lands no later round without the earlier one that it builds on', async () => {
    const task = await note('A.md');
    await land([task]);
    await revise(task, write('B.md', 'Two.\n'));
    t.sh('git stash -uq');
    assert.match((await land([task]))[0].text, /no longer has in A.md/);
    t.sh('git stash pop -q');
    assert.equal((await land([task]))[0].isLanded, true);
  });

  it("has a later round take the place of the earlier one on a landing's branch", async () => {
    const task = await note('A.md', write('DEBUG.md', 'Debug.\n'));
    await land([task], 'all');
    await revise(task, shell('rm DEBUG.md; echo Two. > A.md'));
    assert.equal((await land([task], 'all'))[0].isLanded, true);
    assert.equal(t.sh('git diff --name-only main all; git show all:A.md'), 'A.md\nTwo.\n');
  });

  it('keeps an earlier round on the branch that an update has since made part of the starting files', async () => {
    const task = await note('A.md');
    await land([task], 'all');
    await revise(task, write('B.md', 'Two.\n'));
    t.sh('git merge -q all; git mv A.md MOVED.md; git commit -qm Move');
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    await land([task], 'all');
    assert.equal(t.sh('git diff --name-status main~1 all'), 'A\tB.md\n');
  });

  it('changes nothing when it is repeated for results of which one rewrites the other', async () => {
    const first = await note('A.md');
    await land([first]);
    const tasks = [first, await note('B.md', shell('rm A.md'))];
    for (const branch of [undefined, 'all']) {
      await land(tasks, branch);
      const before = t.sh('git status --short; git branch -v');
      assert.deepEqual(
        (await land(tasks, branch)).map(({ isLanded }) => isLanded),
        [true, true],
      );
      assert.equal(t.sh('git status --short; git branch -v'), before);
    }
  });

  it("lands again what was taken off the branch, and adds to no branch of the user's by that name", async () => {
    const tasks = [await note('A.md'), await note('B.md')];
    await land(tasks, 'all');
    t.sh('git branch -f all all~1');
    await land(tasks, 'all');
    assert.equal(t.sh('git log --format=%s main..all'), 'B.md\nA.md\n');
    t.sh('git branch -qD all; git branch all');
    await assert.rejects(land(tasks, 'all'), invalidField('branch'));
  });

  it('says so if a result for a branch rests on uncommitted work', async () => {
    t.sh(`echo 'export const rate = 5;' > src/rate.js`);
    const [{ text, canFix }] = await land([await result('Rate', setRate(6))], 'rates');
    assert.match(text, /depends on your uncommitted work in src\/rate.js/);
    assert.equal(canFix, false);
  });

  it("leaves out a result that switches off another's tests", async () => {
    const a = await result('A', feature('a'), { checks: ['npm test'] });
    const narrow = await t.ready(
      oneStep(edit('package.json', 'node --test', 'node --test test/receipt.test.js')),
      { checks: ['npm test'] },
    );
    const [, { isLanded, clashesWith, text }] = await land([a, narrow]);
    assert.deepEqual([isLanded, clashesWith], [false, [a]]);
    assert.match(text, /no longer runs `a works`/);
    assert.match((await land([narrow]))[0].text, /no longer runs `a works`/);
  });

  it("does not blame a result for a failure of the folder's own, and names the folder where they clash", async () => {
    const tasks = [
      await result('B', feature('b')),
      await result('A', feature('a', { needsRate: true })),
    ];
    t.sh(`sed -i 's/Total/Sum/' src/receipt.js; sed -i s/1/3/ src/rate.js`);
    const [b, a] = await land(tasks);
    assert.deepEqual(
      [b.isLanded, b.checks.map(({ outcome }) => outcome), a.isLanded],
      [true, ['as-before'], false],
    );
    assert.match(
      a.text,
      /does not work with what you have changed or landed since it began: .* in `a works`/,
    );
  });

  it('checks again if the folder changes meanwhile', async () => {
    const tasks = [
      await result('B', feature('b')),
      await result('A', feature('a', { needsRate: true })),
    ];
    const landing = land(tasks);
    await until(() => suites.length > 0);
    t.sh('sed -i s/1/3/ src/rate.js');
    assert.deepEqual(
      (await landing).map(({ isLanded }) => isLanded),
      [true, false],
    );
  });

  it('makes one branch with a commit for each task, and adds one that has fixed itself', async () => {
    const applied = await result('Add A', feature('a', { needsRate: true }), {
      whenReady: 'apply',
    });
    t.sh('git stash -qu');
    const tasks = [
      applied,
      await result('Double the rate', setRate(2)),
      await result('Add B', feature('b')),
    ];
    t.sh('echo mine > mine.js; git branch taken');
    await assert.rejects(land(tasks, 'taken'), invalidField('branch'));
    assert.deepEqual(
      (await land(tasks, 'all')).map(({ isLanded }) => isLanded),
      [true, false, true],
    );
    assert.equal(
      t.sh('git log --format=%s --name-only main..all | grep .'),
      'Add B\nsrc/b.js\ntest/b.test.js\nAdd A\nsrc/a.js\ntest/a.test.js\n',
    );
    assert.equal(status(), '?? mine.js\n');
    const { status: row, worktrees } = await t.rested(tasks[2]);
    assert.deepEqual(
      [row, fs.existsSync(worktrees[0].directory)],
      ['Ready · on all · tested', false],
    );

    t.play((request) =>
      request.role === 'worker'
        ? cast({ worker: [edit('src/a.js', '= 1', '= 0.5'), report()] })(request)
        : request.prompts.at(-1)?.includes('not Ready')
          ? plan(step('again'))
          : finishTested(),
    );
    await t.act({ kind: 'update', task: tasks[1] });
    await t.isReady(tasks[1]);
    assert.deepEqual(
      (await land(tasks, 'all')).map(({ isLanded }) => isLanded),
      [true, true, true],
    );
    assert.equal(t.sh('git log --format=%s main..all'), 'Double the rate\nAdd B\nAdd A\n');
  });

  it('says why a task cannot take part, lands the others, and refuses more than the limit', async () => {
    const [a, discarded] = [await result('A', feature('a')), await result('B', feature('b'))];
    await t.act({ kind: 'discard', task: discarded, worktree: discarded });
    const { id: prepared } = t.h.actions.create({ goal: 'Later' });
    assert.deepEqual(
      (await land([prepared, discarded, a])).map(({ cause }) => cause),
      ['refused', 'refused', undefined],
    );
    await assert.rejects(
      land(Array.from({ length: 51 }, (_, index) => `id${index}`)),
      invalidField('tasks'),
    );
  });

  it('changes nothing while a file has unsaved text, or when a hook refuses the branch', async () => {
    const tasks = [await result('A', feature('a')), await result('Rate', setRate(2))];
    await t.h.reopen({ unsavedFiles: () => Promise.resolve([t.h.file('src/rate.js')]) });
    assert.match((await land(tasks))[0].text, /Nothing was landed.*unsaved text in src\/rate.js/);
    t.sh(
      `mkdir -p .git/hooks; printf '#!/bin/sh\\n! git diff --cached --name-only | grep rate.js\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
    );
    assert.deepEqual(
      (await land(tasks, 'all')).map(({ isLanded }) => isLanded),
      [false, false],
    );
    assert.equal(status() + t.sh('git branch --list all'), '');
  });

  it('holds its tasks while it runs, and can be cancelled', async () => {
    const gate = path.join(t.h.sandbox.root, 'slow');
    const slow = `while [ -e '${gate}' ]; do sleep 0.1; done; ${check}`;
    const tasks = [
      await result('A', feature('a'), { checks: [check, slow] }),
      await result('B', feature('b')),
    ];
    fs.writeFileSync(gate, '');
    const landing = land(tasks);
    await until(() => suites.length > 0);
    await assert.rejects(t.act({ kind: 'discard', task: tasks[1], worktree: tasks[1] }), {
      reason: 'landing',
    });
    await t.act({ kind: 'cancel-landing', task: tasks[1] });
    assert.deepEqual(
      [(await landing).map(({ cause }) => cause), status()],
      [['cancelled', 'cancelled'], ''],
    );
    await t.act({ kind: 'apply', task: tasks[1], worktree: tasks[1] });
  });

  const kills: Record<string, (ports: Ports, kill: () => Promise<never>) => void> = {
    'during the checks': (ports, kill) => (ports.runUserCommand = kill),
    'between two files'(ports, kill) {
      const original = ports.trees.write.bind(ports.trees);
      ports.trees.write = (directory, changes) =>
        original(directory, changes.slice(0, 1)).then(kill);
    },
    'after the last file'(ports, kill) {
      const original = ports.trees.write.bind(ports.trees);
      ports.trees.write = (directory, changes) => original(directory, changes).then(kill);
    },
  };
  for (const [moment, arm] of Object.entries(kills)) {
    it(`goes on after a kill ${moment}`, async () => {
      const tasks = [await result('A', feature('a')), await result('B', feature('b'))];
      let isKilled = false;
      await t.h.reopen({
        adaptPorts: (ports) => (arm(ports, () => (t.h.crash(), (isKilled = true), never)), ports),
      });
      void land(tasks);
      await until(() => isKilled);
      await t.h.open();
      for (const task of tasks) assert.equal((await t.rested(task)).landing?.isLanded, true);
      await t.act({ kind: 'undo', task: tasks[0] });
      assert.equal(status(), '?? src/b.js\n?? test/b.test.js\n');
    });
  }

  it('makes its branch once after a kill between two commits', async () => {
    const tasks = [await result('A', feature('a')), await result('B', feature('b'))];
    let isKilled = false;
    await t.h.reopen({
      adaptPorts(ports) {
        const original = ports.branches.toCommitIn.bind(ports.branches);
        ports.branches.toCommitIn = (commit, work) =>
          original(commit, (scratch) => {
            const commitAll = scratch.commit.bind(scratch);
            scratch.commit = (branch, commits, signal) =>
              commitAll(branch, commits.slice(0, 1), signal).then(
                () => (t.h.crash(), (isKilled = true), never),
              );
            return work(scratch);
          });
        return ports;
      },
    });
    void land(tasks, 'all');
    await until(() => isKilled);
    await t.h.open();
    await t.rested(tasks[1]);
    assert.equal(t.sh('git log --format=%s main..all'), 'B\nA\n');
  });
});
