import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { report } from '../../../../dev/model/moves';
import { Bridge } from '../../../../src/engine/adapters/opencode/bridge';
import type { BridgeAddress } from '../../../../src/engine/adapters/opencode/plugin/bridge-client';
import { limits } from '../../../../src/engine/base/limits';

describe('The bridge', () => {
  const good = {
    kind: 'tool',
    id: randomUUID(),
    at: { id: 'ses_1', directory: '/project' },
    ...report(),
  };
  let folder: string;
  let bridge: Bridge;
  let address: BridgeAddress;
  let handled: unknown[];

  before(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-'));
    const file = path.join(folder, 'bridge.json');
    bridge = await Bridge.open(file, (message) => {
      handled.push(message);
      return Promise.resolve({ ok: true, text: '' });
    });
    address = JSON.parse(fs.readFileSync(file, 'utf8'));
  });
  beforeEach(() => (handled = []));
  after(() => {
    bridge.close();
    fs.rmSync(folder, { recursive: true });
  });

  const post = (
    body: string,
    headers: Record<string, string> = { Authorization: `Bearer ${address.token}` },
  ) => fetch(address.url, { method: 'POST', body, headers });

  it('passes on a call that has the token', async () => {
    assert.deepEqual(await (await post(JSON.stringify(good))).json(), { ok: true, text: '' });
    assert.deepEqual(handled, [good]);
  });

  it('refuses a call without the token', () => {
    const { token } = address;
    const nearMisses = fc.constantFrom(
      token,
      `Basic ${token}`,
      `Bearer ${token}0`,
      `Bearer ${token.slice(0, -1)}`,
    );
    const headers = fc.record(
      {
        Authorization: fc.oneof(
          nearMisses,
          fc.string(),
          fc.uuid().map((other) => `Bearer ${other}`),
        ),
      },
      { requiredKeys: [] },
    );
    return fc.assert(
      fc.asyncProperty(headers, async (sent) => {
        const response = await post(JSON.stringify(good), { ...sent });
        assert.deepEqual([response.status, await response.text(), handled], [401, '', []]);
      }),
    );
  });

  it('refuses a malformed call', () => {
    const broken = fc.tuple(
      fc.constantFrom('kind', 'id', 'at', 'tool'),
      fc.constantFrom(null, 7, [], {}),
    );
    const bodies = fc.oneof(
      fc.string(),
      fc.json(),
      broken.map(([field, value]) => JSON.stringify({ ...good, [field]: value })),
    );
    return fc.assert(
      fc.asyncProperty(bodies, async (body) => {
        const reply = await (await post(body)).json();
        assert.deepEqual(
          [reply, handled],
          [{ ok: false, text: 'The call was malformed, and nothing was done.' }, []],
        );
      }),
    );
  });

  it('refuses a call of more than 1 MB, and names the limit', async () => {
    const response = await post(
      JSON.stringify({ ...good, args: 'x'.repeat(limits.toolCallBytes) }),
    );
    assert.match((await response.json()).text, /at most 1 MB/);
    assert.deepEqual(handled, []);
  });
});
