import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Harness } from '../../dev/harness';
import { badKey, cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { until } from '../../dev/wait';
import type { Move, Script } from '../../src/demo/scripted-model';
import { savedModelsFile } from '../../src/engine/adapters/opencode/v1/model-list';
import { stateOf } from '../../src/engine/model/state';
import { nobodyIsHere } from '../../src/engine/prompts/unattended';
import { gatedCommand, generations, useOpenCode } from '../support/opencode';

const readOnly = step('a', { writes: false });
const unavailable = { status: 503, message: 'Service Unavailable' };

for (const generation of generations) {
  describe(`A task left alone, on OpenCode ${generation}`, () => {
    let h: Harness;
    const config = { permission: { bash: { '*': 'allow', 'touch *': 'ask' } } };
    useOpenCode({ generation, config }, (harness) => (h = harness));
    afterEach(() => (h.settings.providerSilenceMs = () => 300_000));
    const statusOf = async (id: string) => (await h.api.task(id)).status;

    /** The worker's first requests get `faults`, and the script goes on from where the conversation is. */
    const withFaults = (faults: Move[], moves: Move[] = [report()]): Script => {
      const script = cast({ coordinator: [plan(readOnly), finish()], a: moves });
      return (request) => (request.role === 'worker' && faults.shift()) || script(request);
    };
    const workersRequests = () => h.model.requests.filter(({ role }) => role === 'worker');

    it('is denied each permission at once, has its question answered, and may go on once the user allows it', async () => {
      const [one, two] = ['one', 'two'].map((name) => path.join(h.sandbox.folder, `${name}.md`));
      const options = ['Euros', 'Dollars'].map((label) => ({ label, description: label }));
      const question = { question: 'Which currency?', header: 'Currency', options };
      const both = [shell('touch one.md'), shell('touch two.md')];
      const { id } = await h.run(
        cast({
          coordinator: [plan(step('a')), finish(), plan(step('b')), finish()],
          a: [
            both,
            { tool: 'question', args: { questions: [question] } },
            report({ summary: 'Assumed: euros.' }),
          ],
          b: [both[0], both[1], report()],
        }),
        { unattended: true },
      );
      const results = h.results('a');
      assert.match(results.slice(0, 2).join(), /runs unattended/);
      assert.ok(results[2].includes(nobodyIsHere), results[2]);
      const { state, denials, asks } = await h.api.task(id);
      assert.deepEqual(
        [state, asks, fs.existsSync(one), fs.existsSync(two)],
        ['ready', [], false, false],
      );
      assert.match(
        (await h.api.document(id)).markdown,
        /1\. `\w+: touch \w+\.md`[^]*“Which currency\?” The model says: euros\./,
      );

      const allowed = denials.find(({ text }) => text.endsWith('touch one.md'))!;
      await h.api.act({ kind: 'allow', task: id, denials: [allowed.id] });
      assert.equal(stateOf(await h.reach(id, 'ready', 'needs-decision')), 'ready');
      assert.deepEqual([one, two].map(fs.existsSync), [true, false]);
    });

    it('goes on after OpenCode has asked whether a call may be repeated', async () => {
      const same = shell('echo again');
      const task = await h.run(withFaults([[same, same, same]], [report(), report()]), {
        unattended: true,
      });
      assert.deepEqual([stateOf(task), task.steps[0].results.length], ['ready', 1]);
    });

    it('waits out a 503, says so in its row, and shows the model nothing of it', async () => {
      const id = await h.start(withFaults([unavailable, unavailable, unavailable]));
      await until(async () =>
        /^Waiting for scripted to come back, next try at \d\d:/.test(await statusOf(id)),
      );
      const task = await h.reach(id, 'ready', 'needs-decision');
      assert.deepEqual([stateOf(task), task.steps[0].results.length], ['ready', 1]);
      assert.deepEqual(
        workersRequests().map(({ prompts }) => prompts.length),
        [1, 1, 1, 1],
      );
      assert.equal(Object.keys(task.conversations[1].replies).length, 1);
    });

    for (const [where, error] of Object.entries({
      'in its message': { message: 'You exceeded your quota. It resets in 8 seconds.' },
      'in a header': { message: 'You exceeded your quota.', headers: { 'Retry-After': '7200' } },
    }))
      it(`waits for a quota that names its reset ${where}`, async () => {
        const began = Date.now();
        const id = await h.start(
          withFaults([{ status: 429, code: 'insufficient_quota', ...error }]),
        );
        await until(async () =>
          /^Waiting until .+ for the limit at scripted to reset/.test(await statusOf(id)),
        );
        const { until: resetAt } = h.task(id).conversations[1].wait!;
        const delay = 'headers' in error ? 7_200_000 : 8000;
        assert.ok(resetAt >= began + delay && resetAt <= Date.now() + delay);
        if ('headers' in error) return;
        await until(() => workersRequests().length === 2);
        assert.ok(Date.now() >= resetAt);
        assert.equal(stateOf(await h.reach(id, 'ready', 'needs-decision')), 'ready');
      });

    for (const stream of ['keep-alives', 'reset'] as const)
      it(`runs a tool call once when its reply ends in ${stream}`, async () => {
        h.settings.providerSilenceMs = () => 4000;
        const log = path.join(h.sandbox.root, `${stream}.log`);
        const append = shell(`node -e "fs.appendFileSync('${log}', 'x')"`);
        const faults: Move[] = [{ stream, after: append }];
        // Like a real model, this one calls again unless it sees that the call has run.
        const hasRun = (results: string[]) => results.some((each) => !each.includes('"error"'));
        const coordinate = cast({ coordinator: [plan(readOnly), finish()] });
        const task = await h.run((request) =>
          request.role === 'worker'
            ? (faults.shift() ?? (hasRun(request.results) ? report() : append))
            : coordinate(request),
        );
        assert.deepEqual([stateOf(task), task.steps[0].results.length], ['ready', 1]);
        assert.equal(fs.readFileSync(log, 'utf8'), 'x');
      });

    it('cuts a stream that falls silent, and does not end the next request in the words of the model', async () => {
      h.settings.providerSilenceMs = () => 4000;
      const task = await h.run(
        withFaults([{ stream: 'silent', after: 'I will now' }], [report(), report()]),
      );
      assert.equal(stateOf(task), 'ready');
      assert.match(workersRequests()[1].prompts.at(-1)!, /reply broke off/);
    });

    it('goes on when replies fall silent after the calls that end their turns', async () => {
      h.settings.providerSilenceMs = () => 4000;
      // OpenCode 2 runs no call of such a reply, and asks again.
      const sent = new Set<string>();
      const id = await h.start(({ role, results }) => {
        const hasPlanned = results.join().includes('plan is accepted');
        const after = role === 'worker' ? report() : hasPlanned ? finish() : plan(readOnly);
        return sent.has(after.tool)
          ? after
          : (sent.add(after.tool), { stream: 'keep-alives', after });
      });
      for (const count of [2, 3]) await until(() => sent.size >= count);
      assert.equal(stateOf(await h.reach(id, 'ready', 'needs-decision')), 'ready');
      await until(() => h.project.tasks.live().length === 0);
    });

    it('keeps a message that the user sent while the stream was silent', async () => {
      h.settings.providerSilenceMs = () => 4000;
      const task = await h.start(withFaults([{ stream: 'keep-alives' }], [report(), report()]));
      await until(() => workersRequests().length === 1);
      await h.api.act({ kind: 'message', task, step: 'a', text: 'Leave the database.' });
      await until(() => workersRequests().length > 1);
      assert.match(workersRequests()[1].prompts.join(), /Leave the database/);
    });

    /** The worker's subagent runs one command, and its next requests get `faults`. */
    const delegate = (faults: Move[]) => {
      const args = {
        prompt: 'Help.',
        description: 'help',
        subagent_type: 'general',
        agent: 'general',
      };
      const script = cast({
        coordinator: [plan(readOnly), finish()],
        a: [{ tool: generation === 1 ? 'task' : 'subagent', args }, report()],
      });
      const helper: Script = ({ results }) =>
        results.length === 0 ? shell('node -p 1') : (faults.shift() ?? 'I have helped.');
      return h.start(
        (request) => (request.prompts[0].includes('Help.') ? helper : script)(request),
        { delegation: 'independent' },
      );
    };

    for (const [what, fault] of Object.entries<Move>({
      'fell silent': { stream: 'keep-alives' },
      'met a quota': {
        status: 429,
        code: 'insufficient_quota',
        message: 'You exceeded your quota. It resets in 1 second.',
        headers: { 'Retry-After': '1' },
      },
    }))
      it(`tells a worker what its subagent had done when that ${what}`, async () => {
        h.settings.providerSilenceMs = () => 4000;
        const task = await h.reach(
          await delegate(Array(20).fill(fault)),
          'ready',
          'needs-decision',
        );
        assert.deepEqual([stateOf(task), workersRequests().length], ['ready', 2]);
        assert.match(
          workersRequests()[1].prompts.at(-1)!,
          /do not have it repeated:\n- Ran node -p 1/,
        );
      });

    it('lets a subagent go on by itself after a short outage, and says meanwhile what it waits for', async () => {
      const id = await delegate([unavailable, unavailable]);
      await until(async () => /^Waiting for the provider, next try/.test(await statusOf(id)));
      assert.equal(stateOf(await h.reach(id, 'ready', 'needs-decision')), 'ready');
      assert.match(h.results('a')[0], /I have helped/);
    });

    it('allows no other command that shares a part with an allowed one', async () => {
      const [shown, unseen] = ['src', 'test'].map((folder) => shell(`cd ${folder} && touch a.md`));
      const { id } = await h.run(
        cast({
          coordinator: [plan(step('a')), finish(), plan(step('b')), finish()],
          a: [shown, report()],
          b: [unseen, report()],
        }),
        { unattended: true },
      );
      await h.api.act({ kind: 'allow', task: id });
      const { denials } = await h.reach(id, 'ready', 'needs-decision');
      assert.deepEqual([denials.length, fs.existsSync(h.file('test/a.md'))], [2, false]);
    });

    it('asks at once about a bad key', async () => {
      const task = await h.run(() => badKey, { unattended: true });
      assert.deepEqual([stateOf(task), h.model.requests.length], ['needs-decision', 1]);
    });

    it('resumes wherever an early Pause landed, while another task works', async () => {
      // With its whole list of models, OpenCode 1 takes long enough over a folder for a Pause to land there.
      fs.rmSync(savedModelsFile(h.sandbox.env), { force: true });
      await h.local.openCode.server.stop();
      const gate = gatedCommand(h);
      const script = cast({ coordinator: [plan(readOnly), finish()], a: [report()] });
      const other = cast({ coordinator: [plan(step('busy'))], busy: [shell(gate.command)] });
      const play: Script = (request) => {
        if (request.body.includes('Keep busy.')) return other(request);
        const isCut = request.prompts.at(-1)?.includes('part-way') && request.repliesThisTurn === 0;
        return isCut
          ? replan({ retry: [{ key: 'a' }] })
          : request.role === 'worker'
            ? script(request)
            : finish();
      };
      await h.start(play, { goal: 'Keep busy.' });
      await gate.begun();
      for (const delayMs of [0, 40, 160, 500]) {
        // The model answers only after the Pause, so that the task cannot be over by then.
        let resumed = () => {};
        const held = new Promise<void>((resolve) => (resumed = resolve));
        const task = await h.start((request) => held.then(() => play(request)), {
          workIn: 'worktree',
        });
        await until(() => h.task(task).messages[0].delivery === 'accepted');
        await sleep(delayMs);
        await h.api.act({ kind: 'pause', task });
        await h.reach(task, 'paused');
        resumed();
        await h.api.act({ kind: 'resume', task });
        const ended = await h.reach(task, 'ready', 'needs-decision', 'interrupted');
        assert.deepEqual([stateOf(ended), ended.decisions], ['ready', []], `after ${delayMs} ms`);
      }
    });
  });
}
