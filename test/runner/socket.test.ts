import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { until } from '../../dev/wait';
import { ListingCopy } from '../../src/engine/api/client';
import { buildIn } from '../../src/engine/runner/builds';
import { protocolVersion } from '../../src/engine/runner/protocol';
import { assertShows } from '../support/cli';
import { isAlive } from '../support/opencode';
import { dist, useMachine } from '../support/terminal';

describe("A runner's socket", () => {
  const m = useMachine({}, true);
  const record = () => JSON.parse(fs.readFileSync(path.join(m.root, 'runner.json'), 'utf8'));
  const create = (goal: string) => ({ kind: 'create-task', draft: { goal } }) as const;
  const frame = (body: string) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

  /** A client with no library behind it. */
  async function raw() {
    const socket = net.connect(record().socket).on('error', () => {});
    let heard = '';
    let id = 0;
    socket.setEncoding('utf8').on('data', (text: string) => (heard += text));
    const closed = new Promise((resolve) => socket.once('close', resolve));
    await once(socket, 'connect');
    const send = (method: string, params: unknown) =>
      socket.write(frame(JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })));
    async function ask(method: string, params: unknown) {
      send(method, params);
      const [answer] = await until(() =>
        new RegExp(`\\{"jsonrpc":"2.0","id":${id},.*\\}`).exec(heard),
      );
      return JSON.parse(answer.split('Content-Length')[0]);
    }
    const hello = (more = {}) =>
      ask('hello', {
        token: record().token,
        protocol: protocolVersion,
        build: buildIn(dist),
        kind: 'terminal',
        env: {},
        preferences: {},
        ...more,
      });
    return { socket, closed, send, ask, hello, heard: () => heard };
  }

  it('gives twenty clients that start at once one runner, and each what the others do', async () => {
    const clients = Array.from({ length: 20 }, () => ({
      client: m.client(),
      copy: new ListingCopy(),
    }));
    for (const { client, copy } of clients)
      client.project.subscribe((change) => copy.follow(change));
    await Promise.all(
      clients.map(({ client }, index) => client.project.act(create(`Task ${index}`))),
    );
    await until(() => clients.every(({ copy }) => copy.tasks.size === 20));
    assert.equal((await m.client().status())?.terminals, 20);
    assert.equal(
      fs.readFileSync(path.join(m.root, 'runner.log'), 'utf8').match(/started, as process/g)
        ?.length,
      1,
    );
  });

  it("is the user's alone, and serves nobody who lacks its token", async () => {
    await m.client().connect();
    const modeOf = (file: string) => fs.statSync(file).mode & 0o777;
    assert.deepEqual(
      [modeOf(path.dirname(record().socket)), modeOf(path.join(m.root, 'runner.json'))],
      [0o700, 0o600],
    );
    const stranger = await raw();
    const answers = [
      await stranger.hello({ token: 'guess' }),
      await stranger.ask('call', { name: 'list', args: [] }),
      await stranger.ask('subscribe', {}),
      await stranger.ask('stop', { token: '' }),
    ];
    assert.deepEqual(
      answers.map(({ error }) => error.data.code),
      Array(4).fill('not-allowed'),
    );
  });

  it('works in a home whose path is too long for a socket', async () => {
    const home = path.join(m.sandbox.root, 'a long name '.repeat(10));
    const client = m.client({ home });
    await client.project.act(create('Far away'));
    assert.equal(await client.stop(), true);
  });

  it('refuses calls that make no sense, and changes nothing', async () => {
    const { project } = m.client();
    const task = await project.act(create('Stay'));
    const client = await raw();
    await client.hello();
    for (const call of [
      { name: 'constructor', args: [] },
      { name: 'close', args: [] },
      { name: 'task', args: [7] },
      { name: 'act', args: [{ kind: 'answer', task, ask: 'a', answer: 'yes' }] },
      { name: 'act', args: [{ ...create('Out'), id: '../../escape' }] },
      'list',
    ])
      assert.equal(
        (await client.ask('call', call)).error.data.code,
        'invalid',
        JSON.stringify(call),
      );
    assert.deepEqual(
      (await project.list()).tasks.map(({ id }) => id),
      [task],
    );
  });

  for (const [what, bytes, reason] of [
    ['broken JSON', frame('{"jsonrpc":'), /JSON-RPC/],
    ['JSON that is no message', frame('42'), /JSON-RPC/],
    ['no length', 'GET / HTTP/1.1\r\nHost: x\r\n\r\n', /JSON-RPC/],
    ['more than 4 MB', frame(`"${'x'.repeat(20e6)}"`), /4 MB/],
  ] as const) {
    it(`hangs up on a message with ${what}, says why, and goes on serving`, async () => {
      const { project } = m.client();
      await project.list();
      const [{ pid }, client] = [record(), await raw()];
      client.socket.write(bytes);
      await client.closed;
      assert.match(client.heard(), /"code":-32600/);
      assert.match(client.heard(), reason);
      await project.act(create('Still here'));
      assert.equal(record().pid, pid);
    });
  }

  it('has its own client refuse an oversized call by naming the limit', async () => {
    await assert.rejects(m.client().project.act(create('x'.repeat(5e6))), {
      code: 'invalid',
      message: /4 MB/,
    });
  });

  it('holds little for a client that stops reading, serves the others, and catches it up', async () => {
    const { project } = m.client();
    const task = await project.act(create('x'.repeat(50_000)));
    const stalled = await raw();
    await stalled.hello();
    await stalled.ask('subscribe', {});
    stalled.socket.pause();
    // Each answer is 50 KB, so these ask for 500 MB.
    for (let count = 0; count < 10_000; count++)
      stalled.send('call', { name: 'task', args: [task] });
    for (let revision = 1; revision <= 200; revision++)
      await project.act({
        kind: 'edit',
        task,
        draft: { goal: 'x'.repeat(50_000), title: `Edit ${revision}` },
        revision,
      });
    assert.ok((await m.client().status())!.memoryBytes < 300e6);

    let listed = false;
    stalled.socket
      .removeAllListeners('data')
      .on('data', (text: string) => (listed ||= text.includes('"kind":"listing"')));
    stalled.socket.resume();
    await until(() => listed);
    stalled.socket.destroy();
  });

  it('tells a client that is too old so', async () => {
    await m.client().connect();
    const { error } = await (
      await raw()
    ).hello({ protocol: 0, build: { version: '0.0.1', builtAt: 0 } });
    assert.equal(error.data.code, 'incompatible');
    assertShows(error.message, '0.0.1', buildIn(dist).version);
  });

  it('shuts out a runner whose socket was deleted, once another has the folder', async () => {
    const first = m.client();
    await first.project.act(create('Before'));
    const { pid, socket } = record();
    fs.rmSync(socket);
    const second = m.client();
    await second.project.act(create('After'));
    // The old runner refuses this, unless it has already noticed and ended. The new one then takes it.
    // A task that the old runner saved would be missing from the new one's list.
    const raced = await first.project.act(create('Raced')).then(
      () => ['Raced'],
      (error) => (assert.equal(error.code, 'runner-lost'), []),
    );
    await until(() => !isAlive(pid));
    await first.project.act(create('Moved on'));
    assert.deepEqual((await second.project.list()).tasks.map(({ title }) => title).sort(), [
      'After',
      'Before',
      'Moved on',
      ...raced,
    ]);
  });

  it('names the process of a runner that hangs, instead of hanging too', async () => {
    await m.client().connect();
    const { pid } = record();
    process.kill(pid, 'SIGSTOP');
    const results = await Promise.all([
      m.run(['runner', 'status']),
      m.run(['runner', 'stop']),
      m.run(['doctor']),
    ]).finally(() => process.kill(pid, 'SIGCONT'));
    for (const { status, stdout, stderr } of results)
      assert.deepEqual([status, (stdout + stderr).includes(String(pid))], [1, true]);
  });

  it("keeps a client's word against another that only looks", async () => {
    const restricted = m.client({ kind: 'window' }, { trust: 'untrusted' });
    await restricted.connect();
    await m.json(['list', '--trust']);
    await restricted.project.list();
    assert.equal(restricted.keptPreferences().trust, 'trusted');
    await restricted.project.act(create('Mine'));
    assert.equal(restricted.keptPreferences().trust, 'untrusted');
  });

  it("spares the process that has a dead runner's id", async () => {
    await m.client().connect();
    const dead = record();
    await m.closeClients();
    process.kill(dead.pid, 'SIGKILL');
    await until(() => !isAlive(dead.pid));
    fs.writeFileSync(
      path.join(m.root, 'runner.json'),
      JSON.stringify({ ...dead, pid: process.pid }),
    );
    assert.deepEqual(await m.json(['runner', 'stop']), { stopped: false });
    await m.client().connect();
    assert.notEqual(record().pid, process.pid);
  });
});
