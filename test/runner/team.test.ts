import assert from 'node:assert/strict';
import fs from 'node:fs';
import { cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { shellIn } from '../support/results';
import { useMachine } from '../support/terminal';

describe("A team's files at the terminal", () => {
  const m = useMachine();
  const sh = (script: string) => shellIn(m.sandbox)(script);
  const commit = (subject: string) => sh(`git add -A; git commit -qm '${subject}'`);
  const play = (parts: Parameters<typeof cast>[0]) => (m.model.script = cast(parts));

  it('are written by init, and read only once the folder is trusted', async () => {
    sh(`sed -i 's/sum + item.price/sum + item.price * item.quantity/' src/cart.js`);
    for (const version of [1, 2]) {
      sh(
        `mkdir -p vendor/cents-${version}; cd vendor/cents-${version}; echo '{"name": "cents", "version": "${version}.0.0"}' > package.json`,
      );
    }
    sh('echo node_modules > .gitignore; npm install --offline --no-audit ./vendor/cents-1');
    assert.equal((await m.json(['init', '--examples'])).length, 5);
    commit('Share our ways of working');
    assert.match((await m.run(['run', '--brief', 'review'])).stderr, /read only once you trust it/);
    assert.match(
      (await m.run(['--trust', 'doctor'])).stdout,
      /Playbooks: review, upgrade\n +Briefs: review, upgrade[^]*npm test/,
    );
  });

  it('have each mistake named by doctor, with its line', async () => {
    fs.writeFileSync(
      m.file('.taskwright/briefs/bad.md'),
      '---\ntitle: Bad\nworkin: folder\n---\nDo it.',
    );
    const mistake = /briefs\/bad\.md, line 3: "workin" is not known here. Did you mean "workIn"\?/;
    const { status, stdout } = await m.run(['doctor']);
    assert.equal(status, 1);
    assert.match(stdout, mistake);
    assert.match((await m.run(['run', '--brief', 'bad'])).stderr, mistake);
    fs.rmSync(m.file('.taskwright/briefs/bad.md'));
  });

  it('ask for the inputs of a brief', async () => {
    const missing = await m.run(['run', '--brief', 'upgrade']);
    assert.deepEqual(
      [missing.status, missing.stderr.trim()],
      [2, 'error: The brief needs --input package=… (Its name in the manifest)'],
    );
    assert.match(
      (await m.run(['run', '--brief', 'upgrade', '--input', 'pakage=a'])).stderr,
      /Did you mean "package"\?/,
    );
    assert.deepEqual(await m.json(['list']), []);
  });

  it("lend a schedule a brief in an edit, which keeps the schedule's own checks", async () => {
    const { id } = await m.json([
      'schedule',
      'create',
      'Look.',
      '--every',
      '1h',
      '--require',
      'true',
    ]);
    await m.json(['schedule', 'edit', id, '--brief', 'review', '--input', 'branch=main']);
    const { title, setup } = await m.client().project.schedule(id);
    assert.deepEqual(
      [title, setup.playbook, setup.requiredChecks],
      ['Review main', 'review', ['true']],
    );
    const shownAfter = async (...options: string[]) => {
      await m.json(['schedule', 'edit', id, ...options]);
      return (await m.run(['schedule', 'show', id])).stdout;
    };
    assert.match(
      await shownAfter('--plan-first', '--model', 'scripted/m2', '--max-cost', '3'),
      /review · plan first[^]*coordinator=scripted\/m2[^]*Budget +\$3\.00/,
    );
    assert.doesNotMatch(await shownAfter('--no-plan-first'), /plan first/);
    await m.json(['schedule', 'delete', id]);
  });

  it('upgrade a dependency by the example playbook, once the user has approved', async () => {
    const artifact = { upgrade: 'cents, from 1.0.0 to 2.0.0', changes: [] };
    play({
      coordinator: [
        plan(step('survey', { role: 'surveyor' })),
        replan({ artifact }),
        plan(
          step('up', { role: 'upgrader', dependsOn: ['survey'] }),
          step('audit', { role: 'auditor', dependsOn: ['up'] }),
        ),
        finish(),
      ],
      survey: [report({ artifact: { from: '1.0.0', to: '2.0.0', breakingChanges: [] } })],
      up: [
        shell('npm install --offline --no-audit cents@file:vendor/cents-2'),
        shell('npm test'),
        report({ artifact: { proof: 'npm test' } }),
      ],
      audit: [report({ artifact: { examined: ['Only cents has moved.'] } })],
    });
    const { id, title, asks } = await m.json(
      ['run', '--brief', 'Upgrade', '--input', 'package=cents'],
      3,
    );
    assert.deepEqual([title, asks.length], ['Upgrade cents', 1]);
    const done = await m.json(['answer', id, 'approve', '--wait']);
    assert.match(
      done.report,
      /approved by you[^]*`npm test`, which Taskwright saw pass[^]*Only cents has moved/,
    );
    assert.match((await m.run(['diff', id])).stdout, /^\+ +"cents": "file:vendor\/cents-2"/m);
    assert.equal(sh('git status --short'), '');
  });

  it('review a branch by the other, and change nothing', async () => {
    sh('git switch -qc tax; echo "export const tax = 0.2;" > src/tax.js');
    commit('Add a tax');
    sh('git switch -q main');
    const read = [
      shell('git diff main...HEAD'),
      report({ artifact: { findings: ['src/tax.js:1 has no test.'] } }),
    ];
    play({
      coordinator: [
        plan(
          step('a', { role: 'correctness' }),
          step('b', { role: 'coverage' }),
          step('c', { role: 'editor', dependsOn: ['a', 'b'] }),
        ),
        finish(),
      ],
      a: read,
      b: read,
      c: [
        report({
          artifact: { verdict: 'request-changes', mustFix: ['Test the tax.'], couldImprove: [] },
        }),
      ],
    });
    const done = await m.json(['run', '--brief', 'review', '--input', 'branch=tax']);
    assert.match(done.report, /\*\*Verdict:\*\* request-changes[^]*Test the tax\./);
    assert.match(
      m.model.requests.findLast(({ step: key }) => key === 'a')!.results[0],
      /\+export const tax/,
    );
    assert.deepEqual([done.state, done.unapplied, sh('git status --short')], ['ready', false, '']);
  });

  it('have their cost in the usage, whose limit holds new work until it is lifted', async () => {
    const { total, by } = await m.json(['usage']);
    assert.deepEqual(
      [total.requests, by.task.length, by.model.length],
      [m.model.requests.length, 2, 1],
    );
    assert.match(
      (await m.run(['usage'], { tty: true })).stdout,
      /Cost \(estimate\): \$[^]*█{24}[^]*Upgrade cents/,
    );
    assert.equal((await m.run(['usage', '--all', '--csv'])).stdout.split('\r\n').length, 4);

    await m.json(['config', 'monthlyLimit', '0.01']);
    play({ coordinator: [finish()] });
    const refused = await m.run(['run', 'Look.']);
    assert.equal(refused.status, 1);
    assert.match(refused.stderr, /limit of \$0\.01[^]*usage --lift/);
    assert.equal((await m.json(['usage', '--lift'])).limit.state, 'lifted');
    await m.json(['run', 'Look.']);
  });
});
