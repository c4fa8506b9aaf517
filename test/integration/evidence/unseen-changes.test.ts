import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { FakeHarness } from '../../../dev/fake-harness';
import {
  cast,
  check,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { openDecisions } from '../../../src/engine/model/queries';
import { stateOf } from '../../../src/engine/model/state';
import { useFakeHarness } from '../../support/fake-harness';
import { reportFor } from '../../support/tasks';

const insist = [1, 2, 3].map((n) => finish({ summary: `Take ${n}.` }));

describe('A change that is hard to see', () => {
  let h: FakeHarness;
  useFakeHarness((fresh) => (h = fresh));

  const sh = (command: string) =>
    execSync(command, { cwd: h.sandbox.folder, env: h.sandbox.env, stdio: 'pipe' });
  const run = (worker: Line[], draft = {}, closing: Line[] = insist) =>
    h.run(cast({ coordinator: [plan(step('a')), ...closing], a: [...worker, report()] }), draft);

  it('lists a file that git ignores, and runs the checks again for it', async () => {
    sh('mkdir lib; echo lib > .gitignore; echo 1 > lib/rate.js');
    const task = await run([fixCart, check, write('lib/rate.js', 'broken(')], {
      checks: ['node --check lib/rate.js'],
    });
    assert.equal(stateOf(task), 'needs-decision');
    assert.ok(reportFor(task).includes('- `lib/rate.js`\n'));
  });

  it('has no proof of what was done while no snapshot could be stored', async () => {
    const objects = path.join(h.local.root, 'snapshots', 'objects');
    const moving =
      (from: string, to: string, move: Line): Line =>
      (request) => {
        fs.renameSync(from, to);
        return typeof move === 'function' ? move(request) : move;
      };
    const task = await run([
      moving(objects, `${objects}.away`, shell('echo "broken(" > src/cart.js')),
      moving(`${objects}.away`, objects, shell('ls')),
    ]);
    assert.match(openDecisions(task)[0].why, /No snapshot could be taken/);
    assert.match(reportFor(task), /## Files changed\n\nNot known\./);
  });

  for (const [how, away] of [
    ['stashes the fix', 'git stash'],
    ['switches branch', 'git switch -c fix && git commit -am Fix && git switch main'],
  ]) {
    it(`is not Ready when the user ${how} before it closes`, async () => {
      const task = await run([fixCart], { checks: ['node --check src/cart.js'] }, [
        () => (sh(away), finish()),
      ]);
      assert.equal(stateOf(task), 'needs-decision');
      assert.match(reportFor(task), /No longer in your folder: `src\/cart\.js`/);
    });
  }

  it("is Ready when the user has only added to the task's file", async () => {
    const task = await run([fixCart], { checks: ['npm test'] }, [
      () => (sh('echo "// Mine" >> src/cart.js'), finish()),
    ]);
    assert.equal(stateOf(task), 'ready');
  });
});
