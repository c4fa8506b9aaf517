import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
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

  describe('that fetches from a remote', () => {
    let theirs: string;
    let id: string;
    const commit = (subject: string) =>
      t.sh(`git commit -q --allow-empty -m ${subject}; git rev-parse HEAD`, theirs).trim();
    const watched = () => t.sh('git rev-parse origin/main').trim();
    const usersOwn = () =>
      t.sh(`git for-each-ref | grep -v 'origin/main$'; git status --short --branch --no-ahead-behind
        git diff; git diff --cached; git stash list; cat .git/FETCH_HEAD .git/config mine.txt`);

    beforeEach(async () => {
      theirs = path.join(path.dirname(t.h.sandbox.folder), 'theirs');
      t.sh(`${fixByHand}; git commit -qam Fix; git clone -q . ${theirs}; git -C ${theirs} branch old
        git remote add origin ${theirs}; git fetch -q origin; git branch -q -u origin/main
        git commit -q --allow-empty -m Unpushed; git tag mine; git branch draft
        echo stashed >> README.md; git stash -q; echo staged >> README.md; git add README.md
        echo edited >> README.md; echo mine > mine.txt`);
      id = await create({
        rule: { branch: 'origin/main', fetch: true, zone: 'UTC' },
        options: { onlyIfFailing: true },
      });
    });
    const start = () => t.h.api.act({ kind: 'start', schedule: id });

    it("follows new and rewritten commits, and moves nothing else of the user's", async () => {
      t.sh(`git config --add remote.origin.fetch '+refs/heads/main:refs/heads/draft'`);
      const before = usersOwn();
      await start();
      t.sh('git branch -qD old; git branch new; git tag theirs', theirs);
      const first = commit('First');
      await minutesPass(() => schedule(id).tip === first);
      t.sh('git reset -q HEAD^', theirs);
      const rewritten = commit('Rewritten');
      await minutesPass(() => schedule(id).tip === rewritten);
      assert.deepEqual([watched(), usersOwn()], [rewritten, before]);
    });

    for (const [what, away, back] of [
      ['the remote', 'mv .git away', 'mv away .git'],
      ['its branch', 'git branch -m main away', 'git branch -m away main'],
    ])
      it(`says so while ${what} is gone, and goes on once it is back`, async () => {
        const [before, known] = [usersOwn(), watched()];
        t.sh(away, theirs);
        await start();
        await minutesPass(() => schedule(id).watchProblem);
        assert.deepEqual([watched(), usersOwn(), schedule(id).history], [known, before, []]);
        t.sh(back, theirs);
        const tip = commit('Later');
        await minutesPass(() => schedule(id).tip === tip && !schedule(id).watchProblem);
      });

    describe('that wants a password', () => {
      const password = 'correct-horse-battery';
      let server: http.Server;
      const address = () => `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;

      // Git can fetch from a server that only hands out a repository's files.
      beforeEach(async () => {
        server = http.createServer(({ url = '', headers }, response) => {
          const file = path.join(theirs, '.git', url.split('?')[0]);
          if (headers.authorization !== `Basic ${btoa(`me:${password}`)}`)
            response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
          else if (fs.existsSync(file)) response.end(fs.readFileSync(file));
          else response.writeHead(404).end();
        });
        await once(server.listen(0, '127.0.0.1'), 'listening');
        t.sh(`git remote set-url origin ${address()}`);
      });
      afterEach(() => server.close().closeAllConnections());

      it("says so at once, and fetches once the user's git has the password", async () => {
        const tip = commit('Later');
        t.sh('git update-server-info', theirs);
        await start();
        await minutesPass(() => schedule(id).watchProblem);
        assert.match(schedule(id).watchProblem!, /terminal prompts disabled/);
        t.sh(`git config credential.helper '!echo username=me; echo password=${password}; :'`);
        await minutesPass(() => schedule(id).tip === tip && !schedule(id).watchProblem);
      });

      it('opens no dialog for it', async () => {
        const asked = path.join(theirs, 'asked');
        t.sh(`printf '#!/bin/sh\\ntouch ${asked}' > ${theirs}/ask; chmod +x ${theirs}/ask
          git config core.askPass ${theirs}/ask`);
        await start();
        await minutesPass(() => schedule(id).watchProblem);
        assert.equal(fs.existsSync(asked), false);
      });
    });

    it("keeps the user's tags although their git prunes tags", async () => {
      t.sh('git config fetch.prune true; git config fetch.pruneTags true');
      const before = usersOwn();
      t.sh('git tag theirs', theirs);
      const tip = commit('Later');
      await start();
      await minutesPass(() => schedule(id).tip === tip);
      assert.equal(usersOwn(), before);
    });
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
