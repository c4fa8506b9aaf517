import assert from 'node:assert/strict';
import { cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { shellIn } from '../support/results';
import { useMachine } from '../support/terminal';

describe("A team's files at the terminal", () => {
  const m = useMachine({ generation: 2 });
  const sh = (script: string) => shellIn(m.sandbox)(script);
  beforeEach(() => m.client().connect());
  const commit = (subject: string) => sh(`git add -A; git commit -qm '${subject}'`);
  const play = (parts: Parameters<typeof cast>[0]) => (m.model.script = cast(parts));

  it('are written by init, and found by doctor', async () => {
    sh(`sed -i 's/sum + item.price/sum + item.price * item.quantity/' src/cart.js`);
    for (const version of [1, 2]) {
      sh(
        `mkdir -p vendor/cents-${version}; cd vendor/cents-${version}; echo '{"name": "cents", "version": "${version}.0.0"}' > package.json`,
      );
    }
    sh('echo node_modules > .gitignore; npm install --offline --no-audit ./vendor/cents-1');
    assert.equal((await m.json(['init', '--examples'])).length, 5);
    commit('Share our ways of working');
    assert.match(
      (await m.run(['--trust', 'doctor'])).stdout,
      /Playbooks: review, upgrade\n +Briefs: review, upgrade[^]*npm test/,
    );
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

  it('have their requests in the usage, whose limit holds new work', async () => {
    const { total, by } = await m.json(['usage']);
    assert.deepEqual(
      [total.requests, by.task.length, by.model.length],
      [m.model.requests.length, 2, 1],
    );
    await m.json(['config', 'monthlyLimit', '0.01']);
    assert.equal((await m.json(['run', 'Look.'], 1)).error.code, 'limit-reached');
  });
});
