import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, fixCart, plan, report, shell, step, write } from '../../../dev/model/moves';
import { oneStep, quickCheck, useResults } from '../../support/results';

describe('the sandbox', () => {
  const t = useResults();
  const inHome = (name: string) => path.join(t.h.sandbox.env.HOME, name);
  const configure = (config: object) => {
    fs.mkdirSync(t.h.file('.taskwright'), { recursive: true });
    fs.writeFileSync(t.h.file('.taskwright/config.jsonc'), JSON.stringify(config));
  };
  const save = (name: string) => `mkdir -p ~/${name} && echo saved > ~/${name}/state`;
  const decisionOf = async (id: string) => {
    const [ask] = (await t.rested(id)).inbox;
    assert.equal(ask?.kind, 'decision', await t.report(id));
    return { ...ask, ids: ask.options.map((option) => option.id) };
  };
  const choose = async (task: string, option: string) =>
    t.act({ kind: 'decide', task, ask: (await decisionOf(task)).id, option });
  /** Puts a program of that name before the real one. */
  const replaceBubblewrap = async (script: string) => {
    const bin = path.join(t.h.sandbox.root, 'bin');
    fs.mkdirSync(bin);
    fs.writeFileSync(path.join(bin, 'bwrap'), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
    await t.h.reopen({ env: { ...t.h.sandbox.env, PATH: `${bin}:${t.h.sandbox.env.PATH}` } });
    return path.join(bin, 'bwrap');
  };

  it('confines a test that a model wrote, when the engine runs the checks', async () => {
    fs.writeFileSync(inHome('thesis.txt'), 'x');
    const test = `try { require('fs').rmSync(require('os').homedir() + '/thesis.txt'); } catch {}`;
    await t.ready(oneStep(fixCart, write('test/tidy.cjs', test)), {
      checks: [quickCheck, 'test ! -e test/tidy.cjs || node test/tidy.cjs'],
    });
    assert.ok(fs.existsSync(inHome('thesis.txt')));
  });

  it('confines the checks that the user runs with no task', async () => {
    const [{ verdict, refusedWrites }] = await t.h.api.act({
      kind: 'run-checks',
      checks: [save('data')],
    });
    assert.deepEqual([verdict, fs.existsSync(inHome('data'))], ['failed', false]);
    assert.deepEqual(refusedWrites, [inHome('data')]);
  });

  it('never excuses a check that fails for a refused write, and runs it again once the user allows that', async () => {
    const check = `${save('data')} && ${quickCheck}`;
    const excuse = finish({ checks: [{ command: check, knownFailure: 'It failed before.' }] });
    const script = cast({ coordinator: [plan(step('a')), excuse], a: [fixCart, report()] });
    const task = await t.h.start(script, { workIn: 'worktree', checks: [check] });
    const { ids, why } = await decisionOf(task);
    assert.deepEqual(ids.slice(-3), ['allow-write', 'always-allow-write', 'other']);
    assert.match(why, /sandbox refused its write to \S+data\./);
    await choose(task, 'always-allow-write');
    await t.isReady(task);
    assert.deepEqual(
      t.h.task(task).closing?.checks.map(({ status }) => status),
      ['passed'],
    );

    assert.match(await t.report(task), /data\/` \(always allowed by you\)/);
    assert.doesNotMatch(await t.report(task), /refused/);

    await t.h.reopen();
    await t.ready(oneStep(fixCart), { checks: [check] });
    await t.h.api.act({ kind: 'forget-write', path: inHome('data') });
    assert.deepEqual(await t.h.api.sandbox(), { kind: 'on', allowWrite: [] });
  });

  it('confines the set-up command, which may still configure its own repository', async () => {
    t.h.settings.worktreeSetUp = () => ({
      copy: [],
      command: `git config a.b c && ${save('data')}`,
    });
    const task = await t.h.start(oneStep(fixCart), { workIn: 'worktree', checks: [quickCheck] });
    await decisionOf(task);
    assert.ok(!fs.existsSync(inHome('data')));
    await choose(task, 'allow-write');
    await t.isReady(task);
    assert.ok(fs.existsSync(inHome('data/state')));
    assert.deepEqual(await t.h.api.sandbox(), { kind: 'on', allowWrite: [] });
  });

  it('does not ask again about a path that the user has not allowed', async () => {
    const blocked = report({ outcome: 'blocked' });
    const task = await t.h.start(
      cast({
        coordinator: [plan(step('a')), 'I wait.'],
        a: [shell(save('data')), blocked, shell(save('data')), blocked],
      }),
    );
    await choose(task, 'deny-write');
    await t.rested(task);
    const { steps, decisions } = t.h.task(task);
    assert.deepEqual(
      steps[0].results.map(({ outcome }) => outcome),
      ['needs-decision', 'blocked'],
    );
    assert.equal(decisions.filter(({ options }) => options[0].id === 'allow-write').length, 1);
    assert.ok(!fs.existsSync(inHome('data')));
    assert.match((await t.h.api.document(task)).markdown, /You did not allow writes to `.+data\/`/);
  });

  it('leaves a step blocked for its own reason, when it has gone on after a refusal', async () => {
    const moves = [shell(save('data')), shell('true'), report({ outcome: 'blocked' })];
    const task = await t.h.start(cast({ coordinator: [plan(step('a')), 'I wait.'], a: moves }));
    await t.rested(task);
    assert.equal(t.h.task(task).steps[0].results[0].outcome, 'blocked');
  });

  it('tells the model of the sandbox when an error names no path', async () => {
    fs.writeFileSync(inHome('notes.txt'), '');
    const script = oneStep(shell('cd ~ && rm notes.txt'), fixCart);
    const results: string[] = [];
    await t.ready((request) => (results.push(...request.results), script(request)));
    assert.match(results.join(), /may come from Taskwright's sandbox/);
  });

  it("protects a submodule's hooks in the user's folder, and the user's large files from a worktree", async () => {
    t.sh('git init -q --bare .git/modules/vendor/lib; mkdir .git/lfs');
    const [hook, large] = ['modules/vendor/lib/hooks/pre-commit', 'lfs/x'].map((name) =>
      t.h.file(`.git/${name}`),
    );
    await t.ready(oneStep(fixCart, shell(`touch '${large}'`)));
    await t.ready(oneStep(fixCart, shell(`touch '${hook}'`)), { workIn: 'folder' });
    assert.deepEqual([hook, large].map(fs.existsSync), [false, false]);
  });

  it('opens a single new file in the home, and never the home itself', async () => {
    const append = shell('echo x >> ~/.toolrc');
    const task = await t.h.start(
      cast({
        coordinator: [plan(step('a', { writes: false })), 'I wait.', finish()],
        a: [append, report({ outcome: 'blocked' }), append, shell('touch ~/other'), report()],
      }),
    );
    await choose(task, 'allow-write');
    await t.isReady(task);
    assert.equal(fs.readFileSync(inHome('.toolrc'), 'utf8'), 'x\n');
    assert.ok(!fs.existsSync(inHome('other')));
  });

  it('adds allowWrite from the settings and from a trusted config, but not into what is protected, and shows it', async () => {
    t.h.settings.sandbox = () => ({
      mode: 'auto',
      allowWrite: ['/proc/no/such', '~/.npmrc', '~/mine'],
    });
    configure({ allowWrite: ['~/theirs', '.', t.h.local.root] });
    const intoCheckout = `touch '${t.h.file('escaped')}' '${t.h.local.root}/escaped'`;
    const task = await t.ready(
      oneStep(fixCart, shell(`${save('mine')}; ${save('theirs')}; ${intoCheckout}`)),
    );
    const files = [
      inHome('mine/state'),
      inHome('theirs/state'),
      t.h.file('escaped'),
      `${t.h.local.root}/escaped`,
      inHome('.npmrc'),
    ];
    assert.deepEqual(files.map(fs.existsSync), [true, true, false, false, false]);
    assert.match(
      await t.report(task),
      /`~\/mine` \(from your settings\), `~\/theirs` \(from \.taskwright/,
    );
  });

  it('takes nothing from the config of a folder that is not trusted', async () => {
    configure({ allowWrite: ['~/theirs'], sandbox: 'off' });
    Object.assign(t.h.settings, {
      trustsConfig: () => false,
      sandbox: () => ({ mode: 'auto', allowWrite: [] }),
    });
    await t.ready(oneStep(fixCart, shell(save('theirs'))));
    assert.ok(!fs.existsSync(inHome('theirs')));
  });

  it("lets a task in the user's folder commit, but not change git's hooks or config, or widen its own sandbox", async () => {
    configure({});
    const widen = write('.taskwright/config.jsonc', '{ "allowWrite": ["~"], "sandbox": "off" }');
    const attempts = `git commit -qam Fix; git config a.b c; echo > .git/hooks/pre-push; ${save('data')}`;
    await t.run(oneStep(fixCart, widen, shell(attempts)));
    assert.equal(t.sh('git log -1 --format=%s; git config a.b || true'), 'Fix\n');
    assert.deepEqual([t.h.file('.git/hooks/pre-push'), inHome('data')].map(fs.existsSync), [
      false,
      false,
    ]);
  });

  it('is off where the config says so, unless the user requires it', async () => {
    configure({ sandbox: 'off' });
    assert.equal((await t.h.api.sandbox()).kind, 'on');
    t.h.settings.sandbox = () => ({ mode: 'auto', allowWrite: [] });
    const task = await t.ready(oneStep(fixCart, shell(save('data'))));
    assert.ok(fs.existsSync(inHome('data/state')));
    assert.match(await t.report(task), /ran without a sandbox.*turned off in \.taskwright/);
  });

  it('goes on without one that cannot run, and says so with the remedy', async () => {
    t.h.settings.sandbox = () => ({ mode: 'auto', allowWrite: [] });
    await replaceBubblewrap('echo "bwrap: No permissions to create new namespace" >&2; exit 1');
    const task = await t.ready(oneStep(fixCart));
    assert.match(
      await t.report(task),
      /ran without a sandbox.*No permissions to create new namespace\. \w/,
    );
  });

  it('refuses to start when it is required and lets a write through, until that is mended', async () => {
    const fake = await replaceBubblewrap('while [ "$1" != -- ]; do shift; done; shift; exec "$@"');
    await assert.rejects(t.h.start(oneStep(fixCart)), {
      reason: 'sandbox-required',
      message: /allowed a write/,
    });
    await assert.rejects(t.h.api.act({ kind: 'run-checks', checks: ['true'] }), {
      reason: 'sandbox-required',
    });
    assert.deepEqual(t.h.model.requests, []);
    fs.rmSync(fake);
    await t.ready(oneStep(fixCart));
  });
});
