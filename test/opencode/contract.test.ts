import assert from 'node:assert/strict';
import { FakeFolders } from '../../dev/fake/folders';
import { FakeRuntime } from '../../dev/fake/runtime';
import { FakeServer } from '../../dev/fake/server';
import { startHarness } from '../../dev/harness';
import { cast, type Line, report, shell, subagent } from '../../dev/model/moves';
import type { Script } from '../../src/demo/scripted-model';
import { until } from '../../dev/wait';
import { systemClock } from '../../src/engine/adapters/system-clock';
import { newId } from '../../src/engine/api/project';
import { sleep } from '../../src/engine/base/clock';
import type {
  Address,
  ConversationSpec,
  Notice,
  Runtime,
  RuntimeHost,
  ToolCall,
} from '../../src/engine/model/runtime';
import { generations } from '../support/opencode';

interface Subject {
  runtime: Runtime;
  directory: string;
  model: { script: unknown };
  dispose(): Promise<void> | void;
}

contract('the fake', () => {
  const server = new FakeServer(systemClock, new FakeFolders((ms) => sleep(systemClock, ms)));
  const runtime = new FakeRuntime(server, systemClock);
  return { runtime, directory: '/project', model: server, dispose: () => server.kill() };
});

for (const generation of generations) {
  contract(`OpenCode ${generation}`, async () => {
    const config = { permission: { bash: { 'touch *': 'ask' } } };
    const harness = await startHarness({ generation, config });
    const { local, sandbox, model } = harness;
    await local.project.close(async () => {});
    return {
      runtime: local.openCode,
      directory: sandbox.folder,
      model,
      dispose: () => harness.dispose(),
    };
  });
}

function contract(name: string, create: () => Subject | Promise<Subject>) {
  describe(`The Runtime contract, on ${name}`, () => {
    let subject: Subject;
    let runtime: Runtime;
    let notices: Notice[];
    let calls: ToolCall[];
    let hooks: string[];
    let mayAsk: boolean;

    const host: RuntimeHost = {
      callTool(call) {
        calls.push(call);
        return Promise.resolve({ ok: false, text: 'Not like that.' });
      },
      mayAskModel: () => Promise.resolve(mayAsk),
      launcherFor: () => Promise.resolve(undefined),
      actionStarted: (_at, { kind }) => Promise.resolve(void hooks.push(`${kind} started`)),
      actionEnded: (_at, action) =>
        Promise.resolve(void hooks.push(`ended with ${'exit' in action && action.exit}`)),
    };

    before(async () => {
      subject = await create();
      ({ runtime } = subject);
      runtime.serve(host);
      runtime.notices.on((notice) => notices.push(notice));
    });
    beforeEach(() => ([notices, calls, hooks, mayAsk] = [[], [], [], true]));
    after(() => subject.dispose());

    async function open(more: Partial<ConversationSpec> = {}): Promise<Address> {
      const { directory } = subject;
      const spec = { ref: newId(), title: 'A step', readOnly: false, directory };
      return {
        id: await runtime.open({ ...spec, tools: ['taskwright_report'], ...more }),
        directory,
      };
    }

    async function send(at: Address, text = 'Go.', profile = {}) {
      const id = newId();
      await runtime.send(at, { id, text, profile });
      return id;
    }

    async function begin(worker: Line[], other: Line[] = []) {
      subject.model.script = cast({ worker, other }) satisfies Script;
      const at = await open();
      return { at, message: await send(at) };
    }

    async function look(at: Address) {
      const observation = await runtime.look(at);
      assert.ok(observation.kind === 'seen');
      return observation;
    }

    async function ended(at: Address) {
      await until(async () => ((await look(at)).ending?.kind ?? 'cut') !== 'cut');
      return look(at);
    }

    const asked = (at: Address) => until(async () => (await look(at)).requests.at(0));

    it('starts no server to say whether one runs, and starts one for any other call', async () => {
      assert.equal(runtime.isRunning(), false);
      assert.ok((await runtime.catalog()).models.some(({ id }) => id === 'scripted/m1'));
      assert.equal(runtime.isRunning(), true);
    });

    it('finds a conversation by its ref, and describes its family', async () => {
      const { directory } = subject;
      const parent = await open({ ref: 'parent' });
      const child = await open({ ref: 'child', parent: parent.id });
      assert.equal(await runtime.find('child', directory), child.id);
      assert.equal(await runtime.find('other', directory), undefined);
      assert.deepEqual(await runtime.describe(parent), {
        title: 'A step',
        directory,
        parent: undefined,
        ref: 'parent',
        children: [child.id],
      });
      assert.equal((await runtime.describe(child))?.parent, parent.id);
      assert.deepEqual((await look(parent)).helpers, []);
    });

    it('shows a message as received, with its answer and its cost, and gives notice', async () => {
      const { at, message } = await begin(['Hello.']);
      const { ending, received, replies } = await ended(at);
      assert.deepEqual([ending, received], [{ kind: 'answered', text: 'Hello.' }, [message]]);
      assert.deepEqual(
        replies.map(({ cost, tokens }) => cost > 0 && tokens > 0),
        [true],
      );
      const [first] = await runtime.transcript(at);
      assert.equal(first.kind === 'user' && first.text, 'Go.');
      for (const kind of ['replied', 'changed']) {
        await until(() =>
          notices.some((each) => each.kind === kind && 'at' in each && each.at.id === at.id),
        );
      }
    });

    it('passes a tool call on with its caller, and the refusal back to the model', async () => {
      const { at } = await begin([report(), ({ results }) => results[0]]);
      assert.match(JSON.stringify((await ended(at)).ending), /Not like that/);
      assert.deepEqual(
        calls.map(({ caller, tool, args }) => ({ caller, tool, args })),
        [{ caller: at, ...report() }],
      );
    });

    it('announces a command before and after, and keeps it for reading back', async () => {
      const { actions } = await ended((await begin([shell('exit 3')])).at);
      assert.deepEqual(hooks, ['command started', 'ended with 3']);
      assert.deepEqual(
        actions.map((each) => each.kind === 'command' && [each.command, each.exit]),
        [['exit 3', 3]],
      );
    });

    it('ends the turn at no cost when the host denies a model request', async () => {
      mayAsk = false;
      const { ending, replies } = await ended((await begin(['Hello.'])).at);
      assert.deepEqual([ending, replies], [{ kind: 'aborted' }, []]);
    });

    it('lists a busy conversation until it is interrupted, and then takes messages again', async () => {
      const { at } = await begin([shell('sleep 600')]);
      await until(() => hooks.length);
      assert.deepEqual(await runtime.active(at.directory), [at.id]);
      assert.equal((await look(at)).ending, undefined);
      await runtime.interrupt(at);
      assert.deepEqual((await ended(at)).ending, { kind: 'aborted' });
      assert.deepEqual(await runtime.active(at.directory), []);
      await send(at);
      await until(async () => (await look(at)).ending?.kind === 'answered');
    });

    it('answers a message that arrives in the middle of a turn', async () => {
      const { at } = await begin([shell('touch a'), ({ prompts }) => prompts.join(' ')]);
      const { id } = await asked(at);
      await send(at, 'And this.');
      await until(async () => (await look(at)).received.length === 2);
      await runtime.answer(at, id, { kind: 'permission', choice: 'once' });
      assert.deepEqual((await ended(at)).ending, { kind: 'answered', text: 'Go. And this.' });
    });

    it('holds a command for its permission, and takes only one answer', async () => {
      const { at } = await begin([shell('touch b'), 'Refused.']);
      const { id } = await asked(at);
      const reject = () => runtime.answer(at, id, { kind: 'permission', choice: 'reject' });
      await reject();
      assert.deepEqual((await ended(at)).ending, { kind: 'answered', text: 'Refused.' });
      assert.ok(!hooks.includes('ended with 0'));
      await assert.rejects(reject, { name: 'Rejected' });
    });

    it('drops the requests of an interrupted turn', async () => {
      const { at } = await begin([shell('touch c')]);
      await asked(at);
      await runtime.interrupt(at);
      assert.deepEqual((await ended(at)).requests, []);
    });

    it('shows a subagent as a helper without a ref', async () => {
      const { at } = await begin([subagent('Help.')], ['Helped.']);
      const { helpers } = await ended(at);
      const info = await runtime.describe({ ...at, id: helpers[0] });
      assert.deepEqual([helpers.length, info?.parent, info?.ref], [1, at.id, undefined]);
    });

    it("ends a turn as failed, with the cause, on a provider's error", async () => {
      const { ending } = await ended((await begin([{ status: 401, message: 'No.' }])).at);
      assert.match(ending?.kind === 'failed' ? ending.cause : '', /rejected the key/);
    });

    it('rejects an unknown model or agent, and stores nothing', async () => {
      const at = await open();
      for (const profile of [{ model: 'scripted/none' }, { agent: 'none' }]) {
        await assert.rejects(send(at, 'Go.', profile), { name: 'Rejected', code: 'invalid' });
      }
      assert.deepEqual((await look(at)).received, []);
    });

    it('treats a removed conversation as gone', async () => {
      const at = await open();
      await runtime.remove(at);
      await runtime.remove(at);
      assert.deepEqual(await runtime.look(at), { kind: 'gone' });
      assert.equal(await runtime.describe(at), undefined);
      await assert.rejects(send(at), { name: 'Rejected', code: 'gone' });
    });
  });
}
