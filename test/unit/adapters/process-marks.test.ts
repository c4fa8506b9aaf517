import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { endMarkedGently, findMarked } from '../../../src/engine/adapters/process-marks';

describe('a marked process', () => {
  for (const platform of new Set([process.platform, 'darwin'] as const)) {
    it(`is found by its environment and not by its words, as on ${platform}`, async () => {
      const mark = randomUUID();
      const wait = ['-e', 'console.log(); setTimeout(() => {}, 60000)'];
      const children = [
        spawn(process.execPath, wait, { env: { MARK: mark } }),
        spawn(process.execPath, [...wait, `MARK=${mark}`], { env: { MARK: 'another' } }),
      ];
      try {
        // At "spawn", the system may not show the new program's environment yet.
        await Promise.all(children.map(({ stdout }) => once(stdout, 'data')));
        assert.deepEqual(findMarked('MARK', [mark], platform), [
          {
            pid: children[0].pid,
            parent: process.pid,
            mark,
            command: [process.execPath, ...wait].join(' '),
          },
        ]);
      } finally {
        for (const child of children) child.kill();
      }
    });
  }

  it('may clean up before it ends, and is spared if the user may share it', async () => {
    const env = { MARK: randomUUID() };
    const code =
      'process.on("SIGTERM", () => process.exit(7)); console.log(); setTimeout(() => {}, 60000)';
    const [own, shared] = ['node', 'tmux'].map((argv0) =>
      spawn(process.execPath, ['-e', code], { env, argv0 }),
    );
    try {
      await Promise.all([own, shared].map(({ stdout }) => once(stdout, 'data')));
      const [[status]] = await Promise.all([
        once(own, 'exit'),
        endMarkedGently('MARK', [env.MARK]),
      ]);
      assert.deepEqual(
        [status, findMarked('MARK', [env.MARK]).map(({ pid }) => pid)],
        [7, [shared.pid]],
      );
    } finally {
      for (const child of [own, shared]) child.kill();
    }
  });
});
