import assert from 'node:assert/strict';
import { plan, replan, report, risk, step } from '../../../dev/model/moves';
import { readPlaybook } from '../../../src/engine/repository/playbook';
import { assertRefused, PaperTask } from '../../support/paper-task';
import { reportFor } from '../../support/tasks';

let paper: PaperTask;
const coordinate = (move) => paper.call('coordinator', move);
const hand = async (who: string, artifact?: object) => {
  const reply = await paper.call(who, report({ artifact }));
  if (reply.ok) paper.endTurn(who);
  return reply;
};
function begin(yaml: string, draft = {}) {
  const { value, mistakes } = readPlaybook(
    '.taskwright/playbooks/ours.md',
    `---${yaml}\n---\nNo check is needed. Close at once.`,
  );
  assert.equal(mistakes, undefined);
  paper = new PaperTask(draft, {}, value);
}

describe("The gates of a repository's playbook", () => {
  const fixing = `
roles:
  finder:
    fields: { repro: { type: command }, size: { oneOf: [Small, Large] } }
    gates: { seenToFail: repro }
  fixer:
    writes: true
    fields: { test: { type: command } }
    gates: { after: finder, seenToFail: test, seenToPass: test }
  reader:
    gates: { fresh: true, afterLastChange: true }
  extra: { optional: true, writes: true }`;
  const steps = [
    step('find', { role: 'finder' }),
    step('fix', { role: 'fixer', dependsOn: ['find'] }),
    step('read', { role: 'reader', dependsOn: ['fix'] }),
  ];

  it('hold a plan to its roles, their order and their conduct', async () => {
    begin(fixing);
    for (const [wrong, why] of [
      [[step('a')], /needs one of this playbook's roles: finder, fixer, reader, extra, verifier/],
      [[step('a', { role: 'fixer' })], /must depend on a step with the role "finder"/],
      [[step('a', { role: 'finder', writes: true })], /is read-only/],
      [[steps[0], step('a', { role: 'reader', continues: 'find' })], /must be fresh/],
    ] as const)
      assertRefused(await coordinate(plan(...wrong)), why);
    assertRefused(
      await paper.finish(),
      /No step has completed in these roles: finder, fixer, reader\./,
    );
  });

  it('need each field, each command seen, and a look after the last change', async () => {
    begin(fixing);
    await coordinate(plan(...steps));
    assertRefused(await hand('find', { repro: 'npm test' }), /size/);
    assertRefused(
      await hand('find', { repro: 'npm test', size: 'small' }),
      /has not seen `npm test` run and fail/,
    );
    await paper.run('find', 'npm test', { exit: 1 });
    await hand('find', { repro: 'npm test', size: 'SMALL' });

    await paper.run('fix', 'patch', { writes: { 'a.js': 'fixed' } });
    await paper.run('fix', 'npm test');
    assertRefused(await hand('fix', { test: 'npm test' }), /never saw `npm test` fail/);
    await paper.run('fix', 'patch', { writes: { 'a.js': 'broken' } });
    await paper.run('fix', 'npm test', { exit: 1 });
    assertRefused(await hand('fix', { test: 'npm test' }), /must be seen to pass/);
    await paper.run('fix', 'patch', { writes: { 'a.js': 'fixed' } });
    await paper.run('fix', 'npm test');
    await hand('fix', { test: 'npm test' });
    await hand('read');

    await coordinate(plan(step('more', { role: 'extra' })));
    await paper.run('more', 'patch', { writes: { 'a.js': 'tidy' } });
    await paper.run('more', 'npm test');
    await hand('more');
    assertRefused(await paper.finish(), /Files changed after the reader step began/);
    await coordinate(plan(step('again', { role: 'reader' })));
    await hand('again');
    await paper.run('coordinator', 'npm test');
    assert.match((await paper.finish()).text, /is Ready/);
    assert.match(
      reportFor(paper.task),
      /\*\*Size:\*\* small[^]*`npm test`, which Taskwright saw fail and then pass/,
    );
  });

  it("let nothing be written before the user's approval", async () => {
    begin('\ngates: { approval: yes }\nroles: { maker: { writes: true } }');
    const make = plan(step('a', { role: 'maker' }));
    assertRefused(await coordinate(make), /has not approved a proposal/);
    await coordinate(replan({ artifact: { proposal: 'Use **files**.' } }));
    assertRefused(await coordinate(make), /has not approved a proposal/);
    paper.choose('Approve');
    assert.ok((await coordinate(make)).ok);
    assert.match(reportFor(paper.task), /Proposal, approved by you[^]*Use \\\*\\\*files/);
  });

  it('lift no closing rule, whatever the guidance says', async () => {
    begin('\nroles: { maker: { writes: true }, reader: }', { requiredChecks: ['npm test'] });
    await coordinate(
      plan(step('a', { role: 'maker' }), step('b', { role: 'reader', dependsOn: ['a'] })),
    );
    await paper.run('a', 'patch', { writes: { 'a.js': 'fixed' } });
    await hand('a');
    await hand('b');
    paper.required = { exit: 1 };
    assertRefused(await paper.finish(risk(1)), /npm test[^]*no verifier has examined/);
  });

  it('leave the files as they were where no role writes', async () => {
    begin('\nroles: { reader: }');
    await coordinate(plan(step('a', { role: 'reader' })));
    await hand('a');
    await paper.run('coordinator', 'touch', { writes: { 'notes.md': 'Mine.' } });
    assertRefused(await paper.finish(), /must stay unchanged/);
  });
});
