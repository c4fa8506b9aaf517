import assert from 'node:assert/strict';
import { checks, plan, replan, report, step } from '../../../dev/model/moves';
import { stepOf } from '../../../src/engine/model/queries';
import { remarkOn } from '../../../src/engine/reports/status';
import { assertRefused, PaperTask } from '../../support/paper-task';
import { reportFor } from '../../support/tasks';

const diagnosis = { reproduction: 'repro', cause: 'A typo.', rejected: [] };
const finding = { severity: 'high', file: 'a.js', problem: 'It leaks.' };
const none = { notConfigured: 'Not in package.json.' };
const validation = { typeCheck: none, lint: none, tests: { command: 'test' }, build: none };

describe("Debug's gates", () => {
  let paper: PaperTask;
  const hand = (who: string, artifact?: object) => paper.call(who, report({ artifact }));
  const complete = async (who: string, artifact: object) => {
    const reply = await hand(who, artifact);
    assert.ok(reply.ok, reply.text);
    paper.endTurn(who);
  };
  const edit = async (who: string, file = 'a.js') => (await paper.beginEdit(who, file))(who);
  const stages = {
    async diagnosed() {
      await paper.run('diagnose', 'repro', { exit: 1 });
      await complete('diagnose', diagnosis);
    },
    async fixed() {
      await stages.diagnosed();
      await edit('implement', 'a.test.js');
      await paper.run('implement', 'test', { exit: 1 });
      await edit('implement');
      for (const command of ['test', 'repro']) await paper.run('implement', command);
      await complete('implement', { regressionTest: 'test' });
    },
    async reviewed(...findings: object[]) {
      await stages.fixed();
      await complete('standards', { findings });
      await complete('request', { findings: [] });
    },
  };
  const close = async () => {
    for (const command of ['repro', 'test']) await paper.run('coordinator', command);
    return paper.finish(checks('test'));
  };
  beforeEach(async () => {
    paper = new PaperTask({ playbook: 'debug' });
    await paper.settle();
  });

  const badPlans: [string, object[], RegExp][] = [
    ['a role of its own', [step('x')], /needs one of this playbook's roles/],
    [
      'a fix without a diagnosis',
      [step('x', { role: 'implementer' })],
      /must depend on a step with the role "diagnostician"/,
    ],
    [
      'a diagnostician that writes',
      [step('x', { role: 'diagnostician', writes: true })],
      /is read-only/,
    ],
    [
      'a reviewer that is not fresh',
      [step('x', { role: 'request-reviewer', continues: 'implement' })],
      /must be fresh/,
    ],
    [
      'one review after the other',
      [step('x', { role: 'request-reviewer', dependsOn: ['standards'] })],
      /reviews run in parallel/,
    ],
    [
      'a resolver in another conversation',
      [step('x', { role: 'resolver', continues: 'request' })],
      /implementer's conversation/,
    ],
    [
      'a validator before the resolver',
      [step('x', { role: 'validator', dependsOn: ['implement'] })],
      /role "resolver"/,
    ],
  ];
  for (const [what, steps, why] of badPlans) {
    it(`refuse a plan with ${what}`, async () =>
      assertRefused(await paper.call('coordinator', plan(...steps)), why));
  }

  it('refuse a diagnosis without an artifact, or whose command was not seen to fail', async () => {
    assertRefused(await hand('diagnose'), /artifact/);
    assertRefused(await hand('diagnose', diagnosis), /has not seen `repro` run and fail/);
    for (const exit of [0, 127, 'timed-out'] as const) {
      await paper.run('diagnose', 'repro', { exit });
      assertRefused(await hand('diagnose', diagnosis), /has not seen `repro` run and fail/);
    }
  });

  it('refuse a diagnostician that has changed files, until it puts them back', async () => {
    await paper.run('diagnose', 'sed', { writes: { 'a.js': 'fixed' } });
    await paper.run('diagnose', 'repro', { exit: 1 });
    assertRefused(await hand('diagnose', diagnosis), /read-only, and it has changed a\.js/);
    await paper.run('diagnose', 'git checkout', { writes: { 'a.js': 'broken' } });
    await complete('diagnose', diagnosis);
  });

  it('refuse a fix while the reproduction fails, or whose test was never red', async () => {
    await stages.diagnosed();
    await edit('implement');
    assertRefused(await hand('implement', {}), /No test has been seen to fail/);
    assertRefused(
      await hand('implement', { noTestBecause: 'It is a colour.' }),
      /must be seen to pass.*repro/,
    );
    for (const command of ['test', 'repro']) await paper.run('implement', command);
    assertRefused(
      await hand('implement', { regressionTest: 'test' }),
      /never saw `test` fail before the fix/,
    );
    await complete('implement', { noTestBecause: 'It is a colour.' });
  });

  it("take neither a missing script nor the diagnostician's run for a red test", async () => {
    await stages.diagnosed();
    await paper.run('implement', './new.sh', { exit: 127 });
    await edit('implement');
    for (const regressionTest of ['repro', './new.sh']) {
      await paper.run('implement', regressionTest);
      assertRefused(
        await hand('implement', { regressionTest }),
        /never saw .* fail before the fix/,
      );
    }
  });

  it('have the resolver continue the implementer that replaced a failed one', async () => {
    await stages.diagnosed();
    await paper.call('implement', report({ outcome: 'failed' }));
    const add = [step('again', { role: 'implementer', dependsOn: ['diagnose'] })];
    await paper.call(
      'coordinator',
      replan({ add, retire: [{ key: 'implement', replacedBy: 'again' }] }),
    );
    assert.equal(stepOf(paper.task, 'resolve').continues, 'again');
  });

  it('refuse Ready for a second fix that nobody reviewed', async () => {
    await stages.reviewed();
    await paper.call(
      'coordinator',
      plan(step('again', { role: 'implementer', dependsOn: ['diagnose'] })),
    );
    await edit('again');
    await paper.run('again', 'repro');
    await complete('again', { noTestBecause: 'It has one.' });
    assertRefused(await close(), /latest fix has not had both reviews/);
  });

  it('refuse a resolver that leaves a finding out, or gives no reason', async () => {
    await stages.reviewed(finding, { ...finding, problem: 'It is slow.' });
    assert.match(paper.heard('resolve').at(-1)!, /Finding 2 \(high, a\.js\): It is slow/);
    const first = { finding: 1, action: 'deferred', reason: 'Later.' };
    assertRefused(
      await hand('resolve', { resolutions: [first] }),
      /exactly one entry for each finding/,
    );
    assertRefused(
      await hand('resolve', { resolutions: [first, { finding: 2, action: 'addressed' }] }),
      /reason/,
    );
  });

  it('skip the resolver without findings, and refuse a validator that ran nothing itself', async () => {
    await stages.reviewed();
    assert.equal(paper.heard('implement').length, 1);
    assert.equal(stepOf(paper.task, 'validate').status, 'running');
    assertRefused(
      await hand('validate', { ...validation, lint: {} }),
      /Give command, or notConfigured/,
    );
    assertRefused(await hand('validate', validation), /You have not run `test` yourself/);
    await paper.run('validate', 'test', { exit: 1 });
    assertRefused(await hand('validate', validation), /has not run on the starting files/);
    await paper.run('validate', 'test');
    await complete('validate', validation);
    await close();
    assert.equal(paper.state, 'ready');
  });

  it('lead the report with a high finding that was deferred, and list every review', async () => {
    await stages.reviewed({ ...finding, problem: 'It leaks in `open()`.' });
    await complete('resolve', {
      resolutions: [{ finding: 1, action: 'deferred', reason: 'Later.' }],
    });
    await paper.run('validate', 'test');
    await complete('validate', validation);
    await close();
    assert.deepEqual(remarkOn(paper.task), {
      text: 'Ready, with a serious finding left',
      warning: true,
      isExplained: true,
    });
    const text = reportFor(paper.task);
    assert.match(
      text.split('##')[0],
      /A high finding was deferred, in `a.js`: It leaks in `open\(\)`\. /,
    );
    assert.match(text, /\(standards-reviewer\)\n\n- \*\*high[^]*\(request-reviewer\): no findings/);
  });

  it('keep the reviser for a result that has been Ready', async () => {
    assertRefused(
      await paper.call('coordinator', plan(step('x', { role: 'reviser' }))),
      /needs one of this playbook's roles/,
    );
  });

  it('let the validator complete when a linter is not installed', async () => {
    await stages.reviewed();
    await paper.run('validate', 'test');
    await paper.run('validate', 'npm run lint', { exit: 127 });
    await complete('validate', { ...validation, lint: { command: 'npm run lint' } });
    await close();
    assert.equal(paper.state, 'ready');
  });

  it('refuse Ready when steps were retired instead of run', async () => {
    await stages.fixed();
    const retire = ['standards', 'request', 'resolve', 'validate'].map((key) => ({ key }));
    await paper.call('coordinator', replan({ retire }));
    for (const key of ['standards', 'request']) paper.endTurn(key);
    assertRefused(await close(), /No step has completed in these roles: standards-reviewer/);
  });

  it('refuse Ready when files changed after the validation', async () => {
    await stages.reviewed();
    await paper.run('validate', 'test');
    await complete('validate', validation);
    await paper.run('coordinator', 'sed', { writes: { 'a.js': 'tweaked' } });
    assertRefused(await close(), /Files changed after the validator step began/);
  });
});
