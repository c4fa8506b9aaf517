// Several folders, seen from a directory that is none of them.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installShell } from '../../dev/install/conda.mjs';
import { cast, decision, finish, plan, report, shell, step, write } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { sample } from '../../dev/sandbox';
import { until } from '../../dev/wait';
import { quoted } from '../../src/cli/context';
import { commitCopy } from '../../src/demo/scratch';
import { assertShows } from '../support/cli';
import { dist, useMachine } from '../support/terminal';

describe('Tasks in several folders', () => {
  const m = useMachine({ config: { permission: { bash: { 'touch *': 'ask' } } } });
  const away = (more = {}) => ({ cwd: m.sandbox.root, ...more });
  const inShop = () => ({ cwd: shop });
  let shop: string;
  let [applied, kept, asking] = ['', '', ''];

  before(async () => {
    shop = path.join(m.sandbox.root, 'shop');
    await commitCopy(sample, shop, m.sandbox.env);
    m.play(sampleScript);
    const fix = ['run', 'Fix the cart total', '--check', 'npm test'];
    kept = (await m.json([...fix, '--worktree'])).id;
    m.model.script = cast({ coordinator: [finish(decision('Which currency?'))] });
    asking = (await m.json(['run', 'Price $(touch pwned): it'], 3, inShop())).id;
    m.model.script = sampleScript;
    applied = (await m.json(fix, 0, inShop())).id;
    for (const call of [{}, inShop()]) await m.json(['runner', 'stop'], 0, call);
    await until(() => m.runners().length === 0);
  });

  it('are listed with those that need the user first, and no runner is started', async () => {
    const rows = await m.json(['list', '--all'], 0, away());
    assert.deepEqual(
      rows.map(({ id, folder, needsYou }) => [id, folder, needsYou]),
      [
        [asking, shop, true],
        [applied, shop, false],
        [kept, m.sandbox.folder, false],
      ],
    );
    const piped = (await m.run(['list', '--all'], away())).stdout.split('\n')[0].split('\t');
    assert.deepEqual([piped[0], piped[1], piped[5]], [asking, 'needs-decision', shop]);
    const { stdout } = await m.run(['list', '--all'], away({ tty: true }));
    assertShows(stdout, shop, asking, 'Needs your decision', applied, m.sandbox.folder, kept);
    assert.deepEqual(m.runners(), []);
  });

  it('are summed up for a user who was away, with proof, questions and cost', async () => {
    const summary = await m.json(['away'], 0, away());
    const ids = (section: string) => summary[section].map(({ id }) => id);
    assert.deepEqual(['needsYou', 'ready', 'landed'].map(ids), [[asking], [kept], [applied]]);
    assertShows(summary.needsYou[0].detail, 'Which currency?');
    assertShows(summary.landed[0].detail, 'Applied to your folder', 'fails without this change');
    assert.equal(summary.ready[0].proof, 'tested');
    assert.deepEqual(m.runners(), []);

    const again = await m.run(['away'], away());
    assertShows(again.stdout, `taskwright answer ${asking}`, 'Landed', `taskwright land ${kept}`);
    const totals = await Promise.all([{}, inShop()].map((call) => m.json(['usage'], 0, call)));
    assert.equal(summary.usage.requests, totals[0].total.requests + totals[1].total.requests);

    // What waits is always shown, and what has happened only once it is new.
    const lately = await m.json(['away', '--since', '0m'], 0, away());
    assert.deepEqual(
      [lately.needsYou.length, lately.ready.length, lately.landed, lately.usage.requests],
      [1, 1, [], 0],
    );
  });

  describe('are completed', () => {
    const env = () => {
      const bin = path.join(m.sandbox.root, 'bin');
      fs.mkdirSync(bin, { recursive: true });
      const command = [process.execPath, path.join(dist, 'cli.js')].map(quoted).join(' ');
      fs.writeFileSync(path.join(bin, 'taskwright'), `#!/bin/sh\nexec ${command} "$@"\n`, {
        mode: 0o755,
      });
      return { PATH: `${bin}${path.delimiter}${m.env.PATH}` };
    };
    afterEach(() => assert.ok(!fs.existsSync(path.join(shop, 'pwned'))));

    const shells = {
      bash: () => [['bash', '--norc'], 'eval "$(taskwright completion bash)"'] as const,
      zsh: () =>
        [
          [installShell('zsh'), '-f'],
          'autoload compinit; compinit -D -u; eval "$(taskwright completion zsh)"',
        ] as const,
    };
    for (const [name, setUp] of Object.entries(shells))
      it(`by Tab in ${name}`, async () => {
        const [program, line] = setUp();
        const typing = m.begin([], { ...inShop(), program: [...program], tty: true, env: env() });
        typing.type(
          `${line}; taskwright() { [ $1 = __complete ] && command taskwright "$@" || echo "<$*>"; }\r`,
        );
        const lines = [
          [`sho\t${asking.slice(0, 4)}\t--js\t`, `<show ${asking} --json>`],
          [`land ${kept.slice(0, 4)}\t`, `<land ${kept}>`],
          ['run --when-ready pu\t--attach package.j\t', 'pull-request --attach package.json>'],
          ['schedule prev\t', '<schedule preview>'],
        ];
        for (const [keys, expected] of lines) {
          typing.type(`taskwright ${keys}\r`);
          await typing.shows(expected);
        }
        typing.type('exit\r');
        await typing.ended;
      });

    it("in fish, with the folder's own ids and their titles", async () => {
      const script = "taskwright completion fish | source; complete -C 'taskwright stop '";
      const program = [installShell('fish'), '--no-config', '-c', script];
      const { stdout } = await m.run([], { ...inShop(), program, env: env() });
      assert.deepEqual(stdout.match(/^\w+/gm), [asking, applied]);
      assertShows(stdout, 'Price $(touch pwned): it');
    });
  });

  it('are reached by their id alone, and never mixed in one command', async () => {
    assert.equal((await m.json(['show', kept.slice(0, 5)], 0, inShop())).folder, m.sandbox.folder);
    assert.equal((await m.json(['land', kept, applied], 2, away())).error.code, 'invalid');
    assert.equal((await m.json(['show', kept.slice(0, 2)], 1, away())).error.code, 'not-found');
    await m.json(['-C', shop, '--trust', 'show', kept], 2, away());
    assert.deepEqual((await m.json(['land', kept], 0, away())).landed, [kept]);
    assert.match(fs.readFileSync(m.file('src/cart.js'), 'utf8'), /item\.price \* item\.quantity/);
    await m.json(['undo', kept, '--yes'], 0, away());
    assert.doesNotMatch(fs.readFileSync(m.file('src/cart.js'), 'utf8'), /\* item\.quantity/);
    assert.equal(fs.readdirSync(path.join(m.sandbox.home, 'projects')).length, 2);
  });

  it("are those of the repository's folder in its subfolders, unless -C names one", async () => {
    const inSource = { cwd: path.join(shop, 'src') };
    const { stdout, stderr } = await m.run(['list'], inSource);
    assertShows(stdout, applied, asking);
    assertShows(stderr, `In ${shop}`);
    assert.deepEqual(await m.json(['-C', '.', 'list'], 0, inSource), []);
    assert.deepEqual(await m.json(['list'], 0, { ...inSource, env: { HOME: shop } }), []);
    const inner = path.join(shop, 'src', 'vendored');
    fs.mkdirSync(path.join(inner, '.git'), { recursive: true });
    assert.deepEqual(await m.json(['list'], 0, { cwd: inner }), []);
    fs.rmSync(inner, { recursive: true });
  });

  it('are not those of the repository in a package of its own, whose checks run there', async () => {
    const cwd = path.join(shop, 'web');
    fs.mkdirSync(cwd);
    fs.writeFileSync(path.join(cwd, 'package.json'), '{"scripts":{"test":"exit 1"}}');
    assert.deepEqual(await m.json(['list'], 0, { cwd }), []);
    const { stdout, stderr } = await m.run(['check', '--check', 'npm test'], { cwd });
    assertShows(stdout + stderr, '> exit 1');
    fs.rmSync(cwd, { recursive: true });
  });

  it('count as landed when another result has brought the same change', async () => {
    m.model.script = cast({
      coordinator: [plan(step('a')), finish()],
      a: [write('SAME.md', 'Same.'), report()],
    });
    const ids: string[] = [];
    for (const goal of ['Write it', 'Write it too'])
      ids.push((await m.json(['run', goal, '--worktree'])).id);
    await m.json(['land', ...ids]);
    const { landed } = await m.json(['away', '--since', '1h']);
    assert.equal(landed.filter(({ id }) => ids.includes(id)).length, 2);
  });

  it("have a step's log followed to the end of its report", async () => {
    m.model.script = cast({
      coordinator: [plan(step('a')), finish()],
      a: [shell('sleep 2'), report()],
    });
    const { id } = await m.json(['run', 'Rest a little', '--detach']);
    const { stdout } = await m.run(['log', id, '1', '--follow']);
    await m.json(['wait', id]);
    assert.doesNotMatch(stdout, /still running/);
    assertShows(stdout, 'sleep 2', 'Report');
  });

  it('count as landed, and no longer as waiting, once they are on a branch', async () => {
    m.model.script = sampleScript;
    const { id } = await m.json(['run', 'Fix it again', '--when-ready', 'branch']);
    const { landed, ready } = await m.json(['away', '--since', '1h']);
    assertShows(landed.find((task) => task.id === id).detail, 'Committed to');
    assert.ok(!ready.some((task) => task.id === id));
  });

  it("are hidden from a task's shell", async () => {
    const inTask = away({ env: { TASKWRIGHT_STORE: 'some' } });
    const codeOf = async (...words: string[]) => (await m.json(words, 1, inTask)).error.code;
    assert.deepEqual(
      [await codeOf('list', '--all'), await codeOf('away'), await codeOf('show', kept)],
      ['not-allowed', 'not-allowed', 'not-found'],
    );
  });

  it('show a permission as needing the user, and a killed runner as an interruption', async () => {
    m.model.script = cast({
      coordinator: [plan(step('a')), finish()],
      a: [shell('echo first words'), shell('touch a'), write('a.md', 'A'), report()],
    });
    const { id } = await m.json(['run', 'Touch it', '--detach']);
    const followed = await m.run(['log', id, '1', '--follow'], away());
    assertShows(followed.stdout, 'echo first');
    assert.equal((await m.run(['log', id, '--follow'], away())).status, 3);
    assert.equal(followed.status, 3, followed.stderr);
    assertShows(followed.stderr, `taskwright answer ${id} `);
    assertShows((await m.run(['log', id, '1'])).stdout, 'echo first', '    first words', 'touch a');

    const rowOf = async () => (await m.json(['list', '--all'])).find((row) => row.id === id);
    const { state, needsYou } = await rowOf();
    assert.deepEqual([state, needsYou], ['working', true]);
    assert.match((await m.run(['list'])).stdout, new RegExp(`^${id}\tneeds-you\t`));

    const { pid } = await m.json(['runner', 'status']);
    process.kill(pid, 'SIGKILL');
    await until(() => !m.runners().includes(pid));
    const cut = await rowOf();
    assert.deepEqual([cut.state, cut.needsYou], ['interrupted', true]);
  });

  describe('whose folder has gone, or whose journal is damaged', () => {
    it('do not keep the others from being listed', async () => {
      for (const call of [{}, inShop()]) await m.json(['runner', 'stop'], 0, call);
      fs.renameSync(shop, `${shop}-moved`);
      fs.appendFileSync(path.join(m.root, 'tasks', `${kept}.journal`), 'damage\n');
      const { stdout, stderr, status } = await m.run(['list', '--all'], away());
      assert.deepEqual([status, stdout.includes(asking), stdout.includes(kept)], [0, true, false]);
      assertShows(stderr, m.sandbox.folder, '1 task cannot be read');
      assert.equal((await m.json(['show', asking], 1, away())).error.reason, 'folder-missing');
      const rows = await m.json(['list', '--all'], 0, away());
      assert.equal(rows.find(({ id }) => id === asking).needsYou, false);
      assert.ok(!JSON.stringify(await m.json(['away'], 0, away())).includes(asking));
    });
  });
});
