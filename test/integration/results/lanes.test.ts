import assert from 'node:assert/strict';
import fs from 'node:fs';
import {
  cast,
  check,
  finish,
  plan,
  replan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import type { ModelRequest } from '../../../src/demo/scripted-model';
import { gatedCommand } from '../../support/opencode';
import { useResults } from '../../support/results';

describe('Steps that write', () => {
  const t = useResults();
  const usual = { workIn: undefined, checks: ['true'] };
  const status = () => t.sh('git status --short');
  const after = (key: string, ...dependsOn: string[]) => step(key, { dependsOn });
  const foldersOf = (id: string) => {
    const { steps, conversations } = t.h.task(id);
    return steps.map(
      (each) => conversations.find(({ ref }) => ref === each.conversation)?.directory,
    );
  };
  /** A command that ends once the task's own worktree has a file. */
  const untilMerged = (file: string) =>
    shell(`until [ -e '${t.h.project.tasks.live()[0].directory}/${file}' ]; do sleep 0.05; done`);

  it('run side by side, each on the results that it depends on, and are checked together', async () => {
    const gate = gatedCommand(t.h);
    const id = await t.h.start(
      cast({
        coordinator: [
          plan(step('a'), step('b'), after('a2', 'a'), after('join', 'a2', 'b')),
          finish(),
        ],
        a: [write('a.txt', 'a\n'), shell(gate.command), report()],
        b: [write('b.txt', 'b\n'), shell(gate.command), report()],
        a2: [shell('cat a.txt a.txt > a2.txt'), report()],
        join: [shell('cat a2.txt b.txt > all.js'), report()],
      }),
      { ...usual, checks: ['test ! -e a.txt || test -s all.js'] },
    );
    await gate.begun(2);
    gate.open();
    const { directory } = await t.isReady(id);
    assert.equal(t.read('all.js'), 'a\na\nb\n');
    const [a, b, a2, join] = foldersOf(id);
    assert.deepEqual([new Set([a, b, directory]).size, a2, join], [3, a, directory]);
    assert.deepEqual(
      [a, b].filter((each) => fs.existsSync(each!)),
      [],
    );
    assert.equal(t.h.model.requests.filter(({ role }) => role === 'coordinator').length, 2);
    assert.deepEqual(await t.paths(id), ['a.txt', 'a2.txt', 'all.js', 'b.txt']);
  });

  it('share one worktree when they form a chain', async () => {
    const { id } = await t.run(
      cast({
        coordinator: [plan(step('a'), after('b', 'a'), after('c', 'b')), finish()],
        worker: [shell('echo 1 >> count.js'), report()],
      }),
      usual,
    );
    assert.deepEqual([t.h.task(id).worktrees.length, t.read('count.js')], [1, '1\n1\n1\n']);
  });

  it('bring a lane up to date for a step that needs the results of two', async () => {
    await t.run(
      cast({
        coordinator: [
          plan(step('a'), step('b'), after('x', 'a', 'b'), after('y', 'a', 'b')),
          finish(),
        ],
        a: [write('a.js', 'a\n'), report()],
        b: [write('b.js', 'b\n'), report()],
        worker: [({ step: key }) => shell(`cat a.js b.js > ${key}.js`), report()],
      }),
      usual,
    );
    assert.equal(t.read('x.js') + t.read('y.js'), 'a\nb\na\nb\n');
  });

  it('merge edits to different lines of one file', async () => {
    t.sh('seq 20 > list.js; git add .; git commit -qm List');
    await t.run(
      cast({
        coordinator: [plan(step('a'), step('b')), finish()],
        a: [shell('sed -i s/^2$/two/ list.js'), report()],
        b: [shell('sed -i s/^19$/nineteen/ list.js'), report()],
      }),
      usual,
    );
    assert.equal(t.sh('grep "[a-z]" list.js'), 'two\nnineteen\n');
  });

  it('hand a conflict to the later step with both versions, until it is settled', async () => {
    const task = await t.run(
      cast({
        coordinator: [plan(step('a'), step('b')), finish()],
        a: [() => shell('sleep 0.3'), write('name.js', 'from a\n'), write('a.js', '1\n'), report()],
        b: [
          write('name.js', 'from b\n'),
          () => untilMerged('a.js'),
          report(),
          report(),
          shell('cat name.js a.js'),
          write('name.js', 'from both\n'),
          report(),
        ],
      }),
      usual,
    );
    const [, , refused, again, seen] = t.h.results('b');
    assert.match(refused, /not recorded[^]*name\.js: has conflict markers/);
    assert.equal(again, refused);
    assert.match(seen, /<<<<<<< Other steps\nfrom a\n=======\nfrom b\n>>>>>>> Your step\n1/);
    assert.deepEqual([task.state, t.read('name.js')], ['ready', 'from both\n']);
  });

  it('give the later step both versions of a binary file', async () => {
    await t.run(
      cast({
        coordinator: [plan(step('a'), step('b')), finish()],
        a: [shell('sleep 0.3; printf "\\0a" > logo.bin'), report()],
        b: [
          shell('printf "\\0b" > logo.bin'),
          () => untilMerged('logo.bin'),
          report(),
          shell('cat logo.bin.your-step >> logo.bin; rm logo.bin.your-step'),
          report(),
        ],
      }),
      usual,
    );
    assert.deepEqual([t.read('logo.bin'), status()], ['\0a\0b', '?? logo.bin\n']);
  });

  it('are not Ready when each passes alone and the merged files fail', async () => {
    const task = await t.run(
      cast({
        coordinator: [plan(step('a'), step('b')), finish(), finish(), finish()],
        worker: [({ step: key }: ModelRequest) => write(`${key}.js`, '1\n'), check, report()],
      }),
      { ...usual, checks: ['test ! -e a.js || test ! -e b.js'] },
    );
    assert.deepEqual([task.state, status()], ['needs-decision', '']);
  });

  it('answer for a check that one of them left failing', async () => {
    await t.run(
      cast({
        coordinator: [plan(step('a'), step('b')), finish()],
        a: [write('a.js', '1\n'), shell('node --test'), report()],
        b: [write('b.js', '1\n'), report()],
      }),
      usual,
    );
    assert.match(t.h.results('coordinator').join(), /not Ready[^]*node --test/);
  });

  it('pass on what they install, which never reaches the folder', async () => {
    t.sh('echo node_modules/ >> .gitignore; git add .; git commit -qm Ignore');
    const task = await t.run(
      cast({
        coordinator: [
          plan(step('a'), step('b'), after('x', 'a', 'b'), after('y', 'a', 'b')),
          finish(),
        ],
        a: [
          shell(
            'mkdir -p node_modules/dep; echo dep > node_modules/dep/index.js; echo dep > deps.lock',
          ),
          report(),
        ],
        b: [write('b.js', '1\n'), report()],
        worker: [({ step: key }) => shell(`cat node_modules/dep/* > ${key}.js`), report()],
      }),
      { ...usual, checks: ['test ! -e deps.lock || test -e node_modules/dep'] },
    );
    assert.deepEqual([task.state, t.read('x.js') + t.read('y.js')], ['ready', 'dep\ndep\n']);
    assert.equal(fs.existsSync(t.h.file('node_modules')), false);
  });

  it('edit an ignored source file that an earlier step wrote, in a new lane', async () => {
    t.sh('echo gen.js >> .gitignore; git add .; git commit -qm Ignore');
    const task = await t.run(
      cast({
        coordinator: [
          plan(
            step('a'),
            step('b'),
            after('x', 'a', 'b'),
            after('y', 'a', 'b'),
            after('z', 'a', 'b'),
          ),
          finish(),
        ],
        a: [write('gen.js', 'x\n-\n-\ny\n-\n-\nz\n'), report()],
        b: [write('b.js', '1\n'), report()],
        worker: [({ step: key }) => shell(`sed -i s/${key}/done/ gen.js`), report()],
      }),
      usual,
    );
    assert.deepEqual([task.state, t.read('gen.js')], ['ready', 'done\n-\n-\ndone\n-\n-\ndone\n']);
  });

  it("pass on only their own changes to ignored files, so that none undoes another's", async () => {
    t.sh(`echo deps/ >> .gitignore; git add .; git commit -qm Ignore
      mkdir deps; echo 1 > deps/x; echo 1 > deps/old`);
    const task = await t.run(
      cast({
        coordinator: [
          plan(step('first'), after('a', 'first'), after('b', 'first'), after('last', 'a', 'b')),
          finish(),
        ],
        first: [shell('echo 2 > deps/x'), report()],
        a: [shell('sleep 0.5; echo 3 > deps/x; rm deps/old; touch a.js'), report()],
        b: [() => untilMerged('a.js'), shell('cp deps/x deps/from-b'), report()],
        last: [shell('grep . deps/* > seen.js'), report()],
      }),
      usual,
    );
    assert.deepEqual([task.state, t.read('seen.js')], ['ready', 'deps/from-b:2\ndeps/x:3\n']);
  });

  it('keep their unfinished edits through a pause, and go on where they were', async () => {
    const gate = gatedCommand(t.h);
    const own =
      (suffix: string) =>
      ({ step: key }: ModelRequest) =>
        write(`${key}${suffix}.js`, '1\n');
    const task = await t.h.start(
      cast({
        coordinator: [
          plan(step('a'), step('b')),
          replan({ retry: [{ key: 'a' }, { key: 'b' }] }),
          finish(),
        ],
        worker: [own(''), shell(gate.command), own('2'), report()],
      }),
      usual,
    );
    await gate.begun(2);
    await t.act({ kind: 'pause', task });
    assert.deepEqual(await t.paths(task), ['a.js', 'b.js']);
    await t.act({ kind: 'resume', task });
    await t.isReady(task);
    assert.equal(status(), '?? a.js\n?? a2.js\n?? b.js\n?? b2.js\n');
  });

  it("keep a stopped step's latest version of a conflict beside the other, in the result", async () => {
    const gate = gatedCommand(t.h);
    const task = await t.h.start(
      cast({
        coordinator: [plan(step('a'), step('b'))],
        a: [shell('sleep 0.3'), write('name.js', 'from a\n'), report()],
        b: [
          write('name.js', 'from b\n'),
          write('b.js', '1\n'),
          () => untilMerged('name.js'),
          report(),
          shell('echo half settled >> name.js'),
          shell(gate.command),
        ],
      }),
      usual,
    );
    await gate.begun();
    await t.act({ kind: 'pause', task });
    await until(async () => /edits of step `b` conflict/.test(await t.report(task)));
    await t.act({ kind: 'stop', task });
    await t.act({ kind: 'apply', task, worktree: task });
    const [, setAside = ''] =
      /step's version in `(name\.js\..+?)`/.exec(await t.report(task)) ?? [];
    assert.deepEqual([t.read('name.js'), t.read('b.js')], ['from a\n', '1\n']);
    assert.equal(t.read(setAside), 'from b\nhalf settled\n');
  });

  it('have a merge finished that a killed runner left half done', async () => {
    const { trees } = t.h.project.ports;
    const gate = gatedCommand(t.h);
    let isKilled = false;
    trees.write = () => {
      t.h.crash();
      isKilled = true;
      return new Promise(() => {});
    };
    const script = cast({
      coordinator: [plan(step('a'), step('b'))],
      a: [write('a.js', '1\n'), report()],
      b: [shell(gate.command)],
    });
    const task = await t.h.start(script, usual);
    await until(() => isKilled);
    await t.h.open();
    await t.act({ kind: 'apply', task, worktree: task });
    assert.equal(status(), '?? a.js\n');
  });
});
