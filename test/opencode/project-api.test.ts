import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { type Harness, startHarness } from '../../dev/harness';
import {
  cast,
  checks,
  decision,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import { until } from '../../dev/wait';
import { repository } from '../../dev/paths.mjs';
import { actions } from '../../src/engine/api/actions';
import { ListingCopy, openRunner } from '../../src/engine/api/client';
import {
  type Announcement,
  newId,
  type ProjectApi,
  type ProjectChange,
} from '../../src/engine/api/project';
import type { TaskView } from '../../src/engine/api/views';
import { overJson } from '../support/json-client';
import { gatedCommand } from '../support/opencode';
import { nextRound, shellIn } from '../support/results';
import { invalidField, notAllowed } from '../support/refusals';

describe('ProjectApi, with every call and change sent through the socket of a runner', () => {
  let harness: Harness;
  let engine: ProjectApi;
  let api: ProjectApi;
  let used: ReturnType<typeof overJson>['used'];
  const heard: ProjectChange[] = [];
  const daily = { goal: 'Read the log.', rule: { time: '9:00', zone: 'UTC' } };

  before(async () => {
    harness = await startHarness({ config: { permission: { bash: { 'touch *': 'ask' } } } });
    await harness.local.close();
    const settings = { 'opencode.path': harness.sandbox.binary };
    const preferences = () => ({ settings, trust: 'trusted' as const });
    engine = openRunner({ ...harness.projectOptions, kind: 'window', preferences }).project;
    ({ api, used } = overJson(engine));
    api.subscribe((change) => heard.push(change));
  });
  after(async () => {
    await engine.close();
    await harness.dispose();
  });

  async function begin(parts: Record<string, Line[]>, draft = {}) {
    harness.model.script = cast(parts);
    const task = await api.act({
      kind: 'create-task',
      draft: { goal: 'Fix the total.', ...draft },
    });
    await api.act({ kind: 'start', task });
    return task;
  }
  const once = (id: string, holds: (task: TaskView) => unknown) =>
    until(async () => {
      const task = await api.task(id);
      return holds(task) ? task : undefined;
    }, String(holds));
  const announced = (kind: Announcement['kind']) =>
    until(() =>
      heard
        .flatMap((change) => (change.kind === 'announcement' ? change.announcement : []))
        .findLast((each) => each.kind === kind),
    );

  it('begins with the whole listing, and says what each task allows', async () => {
    await api.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
    const { tasks } = await api.list();
    assert.deepEqual(
      [heard[0].kind, tasks[0].can],
      ['listing', ['view', 'brief', 'start', 'edit', 'delete']],
    );
  });

  it('gives each refusal a code, and the field at fault', async () => {
    await assert.rejects(
      api.act({ kind: 'create-task', draft: { goal: ' ' } }),
      invalidField('goal'),
    );
    await assert.rejects(engine.act({ kind: 'fly' } as never), { code: 'invalid' });
    await assert.rejects(api.task('nothing'), { code: 'not-found' });
    await assert.rejects(api.file('--help'), { code: 'invalid' });
    await assert.rejects(api.file(`100644:${'1'.repeat(40)}`), { code: 'not-found' });

    const task = await api.act({ kind: 'create-task', draft: { goal: 'One.' } });
    await api.act({ kind: 'edit', task, draft: { goal: 'Two.' }, revision: 1 });
    await assert.rejects(api.act({ kind: 'edit', task, draft: { goal: 'Three.' }, revision: 1 }), {
      code: 'conflict',
    });
    const { goal, refusals } = await api.task(task);
    assert.equal(goal, 'Two.');
    for (const kind of ['pause', 'resend', 'retry-halt'] as const) {
      assert.ok(refusals[kind]);
      await assert.rejects(api.act({ kind, task }), {
        code: 'not-allowed',
        ...refusals[kind],
      });
    }
  });

  it('takes a task through a permission and a decision to Ready, and shows what it did', async () => {
    const task = await begin({
      coordinator: [
        plan(step('a')),
        finish(decision('Which currency?')),
        shell('npm test'),
        finish(checks('npm test')),
      ],
      a: [shell('touch NOTES.md'), fixCart, report()],
    });
    const [permission] = (await once(task, ({ inbox }) => inbox[0]?.kind === 'permission')).inbox;
    await api.act({
      kind: 'answer',
      task,
      ask: permission.id,
      answer: { kind: 'permission', choice: 'once' },
    });
    const [{ id: ask }] = (
      await once(task, ({ state, atRest }) => state === 'needs-decision' && atRest)
    ).inbox;
    await assert.rejects(api.act({ kind: 'decide', task, ask, option: 'Dollars' }), {
      code: 'invalid',
    });
    await api.act({ kind: 'decide', task, ask, option: '2' });
    assert.deepEqual(await announced('ready'), {
      kind: 'ready',
      task,
      title: 'Fix the total',
      inWorktree: false,
    });

    const { asks, coordinator = '' } = await api.task(task);
    assert.deepEqual(
      asks.map(({ given }) => given),
      ['Allow once', 'Dollars'],
    );
    assert.match((await api.overview(task, 'a')).selected?.result ?? '', /src\/cart\.js/);
    assert.match((await api.document(task)).markdown, /\*\*passed\*\* `npm test`/);
    assert.match((await api.document(task, coordinator)).markdown, /taskwright_plan/);
    const changes = await api.changes(task);
    assert.deepEqual(
      changes.map((change) => change.path),
      ['NOTES.md', 'src/cart.js'],
    );
    assert.deepEqual(
      Buffer.from(await api.file(changes[1].to!), 'base64'),
      fs.readFileSync(harness.file('src/cart.js')),
    );
    assert.match(atob((await api.patch(task)).base64), /^\+.*item\.quantity/m);

    const terminal = await api.act({ kind: 'open-terminal', task, conversation: coordinator });
    assert.deepEqual([terminal.env.ELECTRON_RUN_AS_NODE, terminal.env.PATH], [null, undefined]);
    assert.equal(await api.act({ kind: 'refresh-opencode' }), false);
    await api.act({ kind: 'close-terminal', id: terminal.id });
    await until(() => api.act({ kind: 'refresh-opencode' }));

    assert.deepEqual(
      (await api.act({ kind: 'clean-up', task })).map(({ outcome }) => outcome),
      ['removed'],
    );
    await api.act({ kind: 'delete', task, withConversations: false });
    await assert.rejects(api.task(task), { code: 'not-found' });
  });

  it('steers, pauses, resumes and stops a task', async () => {
    const task = await begin({ coordinator: Array(5).fill(shell('sleep 60')) });
    await api.act({ kind: 'message', task, text: 'Mind the rounding.' });
    await api.act({ kind: 'request-update', task });
    await api.act({ kind: 'note-save', file: harness.file('README.md') });
    await api.act({ kind: 'check-status', task });
    assert.equal((await api.overview(task)).updateRequested, true);
    for (const [kind, state] of [
      ['pause', 'paused'],
      ['resume', 'working'],
      ['stop', 'stopped'],
    ] as const) {
      await api.act({ kind, task });
      assert.equal((await api.task(task)).state, state);
    }
  });

  it('gives the usage by model, and has no limit to lift', async () => {
    const { lines, limit } = await api.usage();
    assert.ok(
      lines.length > 0 && lines.every(({ model, cost }) => model.includes('/') && cost > 0),
    );
    assert.equal(limit, undefined);
    await assert.rejects(api.act({ kind: 'lift-limit' }), notAllowed('no-limit'));
  });

  it('tells of the sandbox, and refuses to allow or forget what was never asked', async () => {
    assert.deepEqual(await api.sandbox(), { kind: 'on', allowWrite: [] });
    await assert.rejects(api.act({ kind: 'forget-write', path: '/x' }), { code: 'not-found' });
    const task = await api.act({ kind: 'create-task', draft: { goal: 'Wait.', unattended: true } });
    await assert.rejects(api.act({ kind: 'allow', task }), notAllowed('no-denial'));
    await api.act({ kind: 'delete', task, withConversations: false });
  });

  it('applies worktrees and discards another, which does not count as accepting blockers', async () => {
    assert.equal(await api.canUseWorktrees(), true);
    for (const kind of ['apply', 'recheck-and-apply', 'discard'] as const) {
      const name = `${kind}.md`;
      const task = await begin(
        {
          coordinator: [plan(step('a')), finish()],
          a: [write(name, 'New.'), report()],
        },
        { workIn: 'worktree' },
      );
      const [{ id: worktree }] = (await once(task, ({ can }) => can.includes('apply'))).worktrees;
      assert.deepEqual(
        (await api.changes(task, { worktree })).map((change) => change.path),
        [name],
      );
      assert.deepEqual((await api.previewApply(task, worktree)).paths, [name]);
      // With no recheck under way, there is nothing to cancel and no effect on a later one.
      await api.act({ kind: 'cancel-recheck', task });
      await api.act({ kind, task, worktree });
      assert.equal(fs.existsSync(harness.file(name)), kind !== 'discard');
      assert.equal((await api.task(task)).acceptedWithBlockers, false);
      for (const way of kind === 'apply' ? (['undo', 'redo'] as const) : []) {
        assert.equal((await api.previewUndo(task)).changes.length, 1);
        await api.act({ kind: way, task });
        assert.equal(fs.existsSync(harness.file(name)), way === 'redo');
      }
    }
  });

  it('takes a result through a review, a merge by hand and an update to a pushed branch', async () => {
    const sh = shellIn(harness.sandbox);
    sh('git stash -uq; git clone -q --bare . ../bare.git; git remote add origin ../bare.git');
    const task = await begin(
      { coordinator: [plan(step('a')), finish()], a: [write('a.md', 'One.\n'), report()] },
      { workIn: 'worktree', checks: ['test -d src'] },
    );
    const isReady = () => once(task, ({ state, atRest }) => state === 'ready' && atRest);
    await isReady();
    await api.act({ kind: 'mark-reviewed', task });
    const comment = await api.act({
      kind: 'comment',
      task,
      comment: { path: 'a.md', lines: [1, 1], text: 'No.' },
    });
    await api.act({ kind: 'delete-comment', task, comment });
    harness.model.script = nextRound(write('a.md', 'Two.\n'));
    await api.act({ kind: 'revise', task, note: 'Two.' });
    await isReady();
    await api.act({ kind: 'update', task });
    await isReady();

    const { name, message } = await api.previewCommit(task);
    await api.act({ kind: 'commit', task, name, message });
    await api.act({ kind: 'check-branch', task });
    const { tip, title } = await api.previewPullRequest(task);
    await assert.rejects(api.act({ kind: 'pull-request', task, tip: 'older', title }), {
      code: 'conflict',
    });
    assert.equal((await api.act({ kind: 'pull-request', task, tip, title })).kind, 'pushed');
    await assert.rejects(api.act({ kind: 'sync', task }), { reason: 'no-pull-request' });
    await assert.rejects(api.act({ kind: 'follow', task, follows: true }), {
      reason: 'no-pull-request',
    });
    await assert.rejects(api.act({ kind: 'cancel-landing', task }), { reason: 'not-landing' });
    await assert.rejects(
      api.act({ kind: 'land', tasks: [task], branch: name }),
      invalidField('branch'),
    );
    assert.equal(sh(`git -C ../bare.git show ${name}:a.md; echo Mine. > a.md`), 'Two.\n');
    for (const kind of ['cancel-merge', 'finish-merge'] as const) {
      await api.act({ kind: 'merge-by-hand', task, worktree: task });
      await api.act({ kind: 'take-side', task, path: 'a.md', side: 'theirs' });
      await api.act({ kind, task });
      assert.equal(sh('cat a.md'), kind === 'cancel-merge' ? 'Mine.\n' : 'Two.\n');
    }
  });

  it("offers the project's checks, and runs those that are in use with no model", async () => {
    const { checks, confirmed } = await api.checkChoices();
    assert.deepEqual([checks, confirmed], [[{ command: 'npm test', ticked: true }], false]);
    assert.deepEqual(
      (await api.act({ kind: 'run-checks' })).map(({ command }) => command),
      ['npm test'],
    );

    const gate = gatedCommand(harness);
    const failing = 'printf "not ok 1 - it counts\\n1..1\\n"';
    await api.act({ kind: 'remember-checks', checks: [failing, gate.command, 'npm run lint'] });
    const running = api.act({ kind: 'run-checks' });
    await gate.begun();
    await api.act({ kind: 'cancel-checks' });
    assert.deepEqual(
      (await running).map(({ verdict, failing }) => [verdict, failing]),
      [
        ['failed', ['it counts']],
        ['cut', []],
      ],
    );
    await api.act({ kind: 'remember-checks', checks: [] });
  });

  it('corrects a check, and gives its output', async () => {
    const gate = gatedCommand(harness);
    const task = await begin(
      { coordinator: [plan(step('a')), finish()], a: [write('NOTES.md', ''), report()] },
      { checks: [gate.command] },
    );
    await gate.begun();
    const from = { command: gate.command, folder: '' };
    await api.act({ kind: 'correct-check', task, from, to: 'node test/receipt.test.js' });
    await once(task, ({ state }) => state === 'ready');
    const { linked = '' } = await api.document(task);
    const [, run] = /\[output\]\(#output-(\d+)\)/.exec(linked) ?? assert.fail(linked);
    assert.match((await api.output(task, Number(run))).markdown, /a receipt lists the items/);
    assert.equal((await api.runs(task))[Number(run)].isLatestOfCheck, true);
  });

  it("keeps another agent's goal for the user to start", async () => {
    const id = newId();
    await api.act({ kind: 'hand-over', id, goal: 'Wait for me.' });
    const { state, needsYou } = await api.task(id);
    assert.deepEqual([state, needsYou], ['prepared', true]);
  });

  it('opens a round for the changed parts that no test needs', async () => {
    const remark = write('src/later.js', 'export const later = 1;');
    const test =
      "import assert from 'node:assert';\nimport { now } from '../src/now.js';\nimport { test } from 'node:test';\ntest('is now', () => assert.ok(now));";
    const work = [
      write('src/now.js', 'export const now = 1;'),
      write('test/now.test.js', test),
      remark,
    ];
    const task = await begin(
      { coordinator: [plan(step('a')), finish()], a: [work, report()] },
      { checks: ['node --test test/now*.js'], whenReady: 'keep' },
    );
    await once(task, ({ can }) => can.includes('add-tests'));
    harness.model.script = nextRound(shell('rm src/later.js'));
    await api.act({ kind: 'add-tests', task });
    await once(task, ({ state, steps }) => state === 'ready' && steps.length === 2);
    assert.match(harness.model.requests.at(-1)!.body, /src\/later\.js/);
  });

  it("works a schedule's controls, and deletes a run only with it", async () => {
    harness.model.script = () => shell('sleep 60');
    const schedule = await api.act({ kind: 'create-schedule', draft: daily });
    await api.act({ kind: 'edit', schedule, draft: { ...daily, title: 'Log' }, revision: 1 });
    await api.act({ kind: 'run-now', schedule });
    await api.act({ kind: 'check-run', schedule });
    const { title, pending: task = '', can } = await api.schedule(schedule);
    assert.deepEqual(
      [title, can],
      ['Log', ['start', 'pause', 'stop', 'check-run', 'end-run', 'edit', 'delete']],
    );
    await api.act({ kind: 'end-run', schedule });
    await assert.rejects(
      api.act({ kind: 'delete', task, withConversations: false }),
      notAllowed('scheduled-run'),
    );
    for (const [kind, phase] of [
      ['start', 'active'],
      ['pause', 'paused'],
      ['stop', 'stopped'],
    ] as const) {
      await api.act({ kind, schedule });
      assert.equal((await api.schedule(schedule)).phase, phase);
    }
    await api.act({ kind: 'delete', schedule });
    await assert.rejects(api.task(task), { code: 'not-found' });
  });

  it('makes tasks from a list, finds them by their goals, and steers their steps', async () => {
    const gate = gatedCommand(harness);
    harness.model.script = cast({
      coordinator: [plan(step('a')), shell(gate.command)],
      a: [report({ outcome: 'failed' }), shell(gate.command)],
    });
    const [task, other] = await api.act({
      kind: 'create-tasks',
      draft: { goal: '- Zebras\n- Yaks' },
    });
    assert.deepEqual(await api.goalsWith('yak'), [other]);
    await api.act({ kind: 'start', task });
    await once(task, ({ steps }) => steps[0]?.can.includes('retry'));
    await api.act({ kind: 'retry-step', task, step: 'a', note: 'Again.' });
    await until(() =>
      heard.some((change) => change.kind === 'live' && change.activities[0]?.since),
    );
    await api.act({ kind: 'skip-step', task, step: 'a' });
    const { steps, coordinator = '' } = await api.task(task);
    assert.equal(steps[0].shownState, 'skipped');
    assert.equal((await api.transcript(task, coordinator)).lines[0].kind, 'prompt');
    await api.act({ kind: 'stop', task });
  });

  it('previews a start, and cleans up storage', async () => {
    const task = await api.act({ kind: 'create-task', draft: { goal: 'Wait.' } });
    assert.deepEqual((await api.previewStart(task)).agents, ['build']);
    for (const { id } of (await api.list()).tasks) await once(id, ({ atRest }) => atRest);
    await api.act({ kind: 'clean-up-storage' });
    assert.equal((await api.storage()).unneeded, 0);
  });

  it('says what OpenCode has, and sets its depth', async () => {
    assert.ok((await api.openCode('catalog')).models.some(({ id }) => id === 'scripted/m1'));
    assert.deepEqual(await api.openCode('followable'), []);
    await api.act({ kind: 'save-depth', typed: '2' });
    assert.equal((await api.openCode('depth')).saved, '2');
    assert.ok((await api.act({ kind: 'sign-in' })).args.includes('login'));
  });

  it('has sent changes from which a client can keep the whole listing', async () => {
    const copy = new ListingCopy();
    heard.forEach((change) => copy.follow(change));
    const { status, tasks, schedules } = await api.list();
    assert.deepEqual(
      [copy.status, [...copy.tasks.values()], [...copy.schedules.values()]],
      [status, tasks, schedules],
    );
  });

  it('has been tried in every call, action and change that is declared', async () => {
    await api.close();
    const kindsOf = declaredKinds();
    assert.deepEqual(used.calls, new Set(Object.keys(engine)));
    assert.deepEqual(
      used.actions,
      new Set(actions.map(([kind, { subject }]) => `${subject} ${kind}`)),
    );
    assert.deepEqual(used.changes, new Set(kindsOf('ProjectChange')));
  });
});

/** Asks the compiler for the values of `kind` in a union of api/changes.ts. */
function declaredKinds() {
  const file = path.join(repository, 'src/engine/api/changes.ts');
  const program = ts.createProgram([file], { strict: true, types: [] });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(
    checker.getSymbolAtLocation(program.getSourceFile(file)!)!,
  );
  return (name: string) => {
    const union = checker.getDeclaredTypeOfSymbol(exported.find((each) => each.name === name)!);
    const kind = checker.getTypeOfSymbol(union.getProperty('kind')!) as ts.UnionType;
    return kind.types.map((each) => (each as ts.StringLiteralType).value);
  };
}
