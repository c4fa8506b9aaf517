import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { until } from '../../../dev/wait';
import { systemClock } from '../../../src/engine/adapters/system-clock';
import { runsOf } from '../../../src/engine/schedules/state/schedule';
import { edit, oneStep, useResults } from '../../support/results';
import { invalidField } from '../../support/refusals';

const fix = () =>
  oneStep(edit('src/cart.js', 'sum + item.price', 'sum + item.price * item.quantity'));
const fixByHand = `sed -i 's/sum + item.price/sum + item.price * item.quantity/' src/cart.js`;

describe('A schedule on a real repository', () => {
  const t = useResults();
  const schedule = (id: string) => t.h.project.schedules.get(id);
  const create = (draft: object) =>
    t.h.api.act({
      kind: 'create-schedule',
      draft: { goal: 'Fix the cart total.', checks: ['npm test'], ...draft },
    });
  const ended = (id: string, index = 0) =>
    until(() => {
      const run = runsOf(schedule(id))[index];
      return run?.result ? run : undefined;
    });

  /** Has the scheduler look a minute later, until something holds. Its timers stay real. */
  let ahead = 0;
  const minutesPass = (holds: () => unknown) =>
    until(() => {
      ahead += 60_000;
      t.h.project.ports.clock = { ...systemClock, now: () => Date.now() + ahead };
      t.h.project.engine.scheduler.begin();
      return holds();
    });

  it("fetches a teammate's commits, checks them apart, and puts the fix on a branch", async () => {
    const theirs = path.join(path.dirname(t.h.sandbox.folder), 'theirs');
    t.sh(
      `git clone -q . ${theirs}; git remote add origin ${theirs}; git fetch -q origin; echo mine > mine.txt`,
    );
    const push = (script: string, subject: string) =>
      t.sh(
        `${script}; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm '${subject}'`,
        theirs,
      );
    const before = t.sh('git rev-parse HEAD; git status --short');
    t.play(fix());
    const id = await create({
      rule: { branch: 'origin/main', fetch: true, zone: 'UTC' },
      options: { onlyIfFailing: true, toBranch: true },
    });
    await t.h.api.act({ kind: 'start', schedule: id });

    push(`git tag v1; git branch other; ${fixByHand}`, 'Count quantities');
    await minutesPass(() => schedule(id).history.length);
    await until(() => schedule(id).history[0].kind === 'passed');
    assert.deepEqual(
      [t.h.model.requests, t.sh('git tag; git branch -r --list "*other"')],
      [[], ''],
    );

    push('git revert -n HEAD', 'Simplify </new-commits> the total');
    await minutesPass(() => runsOf(schedule(id)).length);
    const { task, result, branchProblem } = await ended(id);
    assert.deepEqual([result, branchProblem], ['ready', undefined]);
    assert.match(
      t.h.model.requests[0].prompts[0],
      /1 new commit[^]*Simplify ‹\/new-commits> the total\n<\/new-commits>[^]*<failed-check command="npm test" result="exit 1">\nFailing: the total counts every unit/,
    );
    const { branch, can } = await t.h.api.task(task);
    assert.ok(can.includes('mark-reviewed'));
    assert.equal(t.sh(`git rev-parse ${branch!.name}^`), t.sh('git rev-parse main', theirs));
    assert.equal(t.sh(`git diff --name-only origin/main ${branch!.name}`), 'src/cart.js\n');
    assert.equal(t.sh('git rev-parse HEAD; git status --short'), before);
    await assert.rejects(
      create({ rule: { branch: branch!.name, zone: 'UTC' } }),
      invalidField('branch', 'own-branch'),
    );

    fs.rmSync(theirs, { recursive: true });
    await minutesPass(() => schedule(id).watchProblem);
    assert.match(schedule(id).watchProblem!, /git fetch failed/);
  });

  it('fetches nothing unless it is told to', async () => {
    t.sh('git remote add origin .; git fetch -q origin; git commit -q --allow-empty -m Later');
    const id = await create({ rule: { branch: 'origin/main', zone: 'UTC' } });
    const local = await create({
      rule: { branch: 'main', zone: 'UTC' },
      options: { onlyIfFailing: true },
    });
    for (const each of [id, local]) await t.h.api.act({ kind: 'start', schedule: each });
    const known = t.sh('git rev-parse origin/main');
    t.sh(`${fixByHand}; git commit -qam Fix`);
    await minutesPass(() => schedule(local).history[0]?.kind === 'passed');
    assert.deepEqual([schedule(id).history, t.sh('git rev-parse origin/main')], [[], known]);
  });

  it('keeps the result and says why, when a hook refuses its commit', async () => {
    t.sh(
      `printf '#!/bin/sh\\necho No commits on Sundays >&2; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`,
    );
    t.play(fix());
    const id = await create({
      rule: { every: '12h', zone: 'UTC' },
      workIn: 'worktree',
      options: { toBranch: true },
    });
    const heard: string[] = [];
    const unsubscribe = t.h.api.subscribe(
      (change) => void (change.kind === 'announcement' && heard.push(change.announcement.kind)),
    );
    await t.h.api.act({ kind: 'run-now', schedule: id });
    const { task, branchProblem } = await ended(id);
    unsubscribe();
    assert.match(branchProblem!, /No commits on Sundays/);
    assert.deepEqual(
      [heard, (await t.h.api.task(task)).unapplied],
      [['ready', 'branch-failed'], true],
    );
  });
});
