import assert from 'node:assert/strict';
import { checks, decision, plan, replan, report, step } from '../../../dev/model/moves';
import { minute } from '../../../src/engine/base/clock';
import { openDecisions, stepOf } from '../../../src/engine/model/queries';
import { asksOf } from '../../../src/engine/reports/asks';
import { sendMessage } from '../../../src/engine/tasks/rules/controls';
import { observe } from '../../../src/engine/tasks/rules/observations';
import { assertRefused, PaperTask } from '../../support/paper-task';

let paper: PaperTask;
const hand = (who: string, artifact?: object) => paper.call(who, report({ artifact }));
const coordinate = (move) => paper.call('coordinator', move);

describe("Explore's gates", () => {
  const map = { settled: [], open: ['Which store?'], vague: [], outOfScope: [] };
  const option = (label: string) => ({ label, consequences: 'Some.', reversibility: 'easy' });
  const choice = { question: 'Which store?', options: [option('Files'), option('SQLite')] };
  const ask = async () => {
    await coordinate(plan(step('decide', { role: 'decider' })));
    await hand('decide', choice);
    paper.endTurn('decide');
  };
  beforeEach(async () => {
    paper = new PaperTask({ playbook: 'explore' });
    await paper.settle();
    await hand('map', map);
    paper.endTurn('map');
  });

  it('refuse a step that would write in the folder', async () => {
    assertRefused(
      await coordinate(plan(step('x', { role: 'researcher', writes: true }))),
      /is read-only/,
    );
  });

  it('refuse Ready while the map has an open choice that nobody was asked', async () => {
    assertRefused(await paper.finish(), /No step has completed in these roles: decider/);
  });

  it('refuse options without their reversibility', async () => {
    await coordinate(plan(step('decide', { role: 'decider' })));
    const options = choice.options.map(({ label, consequences }) => ({ label, consequences }));
    assertRefused(await hand('decide', { ...choice, options }), /reversibility/);
  });

  it('let no claim, message, retry or retirement stand for the answer', async () => {
    await ask();
    paper.commit((tx) => sendMessage(tx, 'Files, please.'));
    assertRefused(
      await coordinate(replan({ retry: [{ key: 'decide' }] })),
      /waits for the user's decision/,
    );
    assertRefused(await coordinate(replan({ retire: [{ key: 'decide' }] })), /cannot be retired/);
    assertRefused(await paper.finish({ summary: 'The user chose Files.' }), /decide/);
    paper.choose('SQLite');
    assert.equal(stepOf(paper.task, 'decide').status, 'completed');
    await paper.finish();
    assert.equal(paper.state, 'ready');
  });

  it('list the files that were changed with any decision', async () => {
    await paper.run('coordinator', 'touch', { writes: { 'notes.md': 'Mine.' } });
    await ask();
    assert.match(asksOf(paper.task)[0].why, /although it should not have:\*\* `notes.md`/);
  });

  it("list them with OpenCode's own questions too", async () => {
    await paper.run('coordinator', 'touch', { writes: { 'notes.md': 'Mine.' } });
    const requests = [{ kind: 'question' as const, id: 'q1', questions: [] }];
    const nothing = { received: [], read: [], replies: [], actions: [], helpers: [] };
    const { ref } = paper.place('coordinator');
    paper.commit((tx) => observe(tx, ref, { kind: 'seen', ...nothing, requests }, false));
    const [{ warning, why }] = asksOf(paper.task);
    for (const text of [warning, why]) assert.match(text, /should not have:\*\* `notes.md`/);
  });

  it("refuse Ready when the user's files have changed", async () => {
    await ask();
    paper.choose('Files');
    await paper.run('coordinator', 'touch', { writes: { 'notes.md': 'Mine.' } });
    assertRefused(await paper.finish(), /must stay unchanged, and the task has changed notes\.md/);
  });
});

describe("Deliver's gates", () => {
  const artifact = {
    problem: 'Slow.',
    approach: 'Cache.',
    criteria: ['It is fast', 'It is right'],
  };
  const build = plan(step('build', { role: 'developer' }));
  const met = (criterion: number) => ({ criterion, met: true, evidence: 'Seen.', command: 'test' });
  const built = async () => {
    paper.choose('Approve', { note: 'In one step, please.' });
    await coordinate(build);
    await (
      await paper.beginEdit('build', 'a.js')
    )('cached');
    await hand('build');
    paper.endTurn('build');
    await paper.run('coordinator', 'test');
  };
  beforeEach(async () => {
    paper = new PaperTask({ playbook: 'deliver' });
    await coordinate(replan({ artifact }));
  });

  it('refuse a writing step until the user approves, whatever else was said', async () => {
    paper.commit((tx) => sendMessage(tx, 'Approved, go ahead.'));
    assertRefused(await coordinate(build), /has not approved a change request/);
    paper.choose('Ask for changes', { note: 'Use cents.' });
    assertRefused(await coordinate(build), /has not approved a change request/);
    assertRefused(await paper.finish(), /the user spoke/);
    assertRefused(await paper.finish(), /has not approved a change request/);
  });

  it("take no approval from a question of the model's own", async () => {
    paper.choose('Ask for changes', { note: 'Use cents.' });
    await paper.finish({
      ...decision('Approve this change request?', ['Approve', 'No']),
      briefing: { summary: 'Asked.' },
    });
    paper.choose('Approve');
    assertRefused(await coordinate(build), /has not approved a change request/);
  });

  it('ask again for a request that has changed, but not for one that is repeated', async () => {
    paper.choose('Approve', { note: 'Go on.' });
    await coordinate(replan({ artifact }));
    assert.equal(openDecisions(paper.task).length, 0);
    await coordinate(replan({ artifact: { ...artifact, criteria: ['It runs'] } }));
    assert.equal(openDecisions(paper.task).length, 1);
    assertRefused(await coordinate(build), /has not approved a change request/);
  });

  it('take no request for changes without words, which would cost a round for nothing', () => {
    assert.throws(() => paper.choose('Ask for changes'), {
      fields: { note: 'Say what you want instead.' },
    });
    assert.equal(openDecisions(paper.task).length, 1);
  });

  it('ask again for the same request after it was turned down', async () => {
    paper.choose('Ask for changes', { note: 'Use cents.' });
    await coordinate(replan({ artifact }));
    paper.choose('Approve');
    assert.ok((await coordinate(build)).ok);
  });

  it('need no plan for the first approval, and tell the coordinator only when it is next woken', () => {
    const heard = paper.heard('coordinator');
    paper.now += 60 * minute;
    paper.choose('Approve');
    assert.deepEqual(
      paper.task.steps.map(({ role, status }) => [role, status]),
      [
        ['developer', 'running'],
        ['qa', 'pending'],
      ],
    );
    assert.match(paper.heard('develop')[0], /Cache\.[^]*It is fast/);
    assert.deepEqual(paper.heard('coordinator'), heard);
    paper.commit((tx) => sendMessage(tx, 'How far is it?'));
    assert.match(paper.heard('coordinator').at(-1)!, /said yes to[^]*develop[^]*How far is it/);
  });

  it('leave the plan to the coordinator when the approval has a note', () => {
    paper.choose('Approve', { note: 'But keep the old name.' });
    assert.deepEqual(paper.task.steps, []);
    assert.match(paper.heard('coordinator').at(-1)!, /Approve[^]*But keep the old name/);
  });

  it('refuse Ready without QA', async () => {
    await built();
    assertRefused(await paper.finish(checks('test')), /No qa step has given its verdict/);
  });

  it('refuse QA that skips a criterion, passes an unmet one or names a command not seen to pass', async () => {
    await built();
    await coordinate(plan(step('qa', { role: 'qa' })));
    const assess = (second?: object) =>
      hand('qa', { verdict: 'pass', criteria: [met(1), second].filter(Boolean) });
    assertRefused(await assess(), /exactly one entry for each criterion/);
    assertRefused(await assess({ ...met(2), met: false }), /every criterion met/);
    assertRefused(await assess({ ...met(2), command: 'bench' }), /must be seen to pass.*bench/);
    await paper.run('qa', 'test');
    await assess(met(2));
    paper.endTurn('qa');
    await paper.finish(checks('test'));
    assert.equal(paper.state, 'ready');
  });
});
