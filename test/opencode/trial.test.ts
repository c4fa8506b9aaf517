import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { finish } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { repository } from '../../scripts/paths.mjs';

describe('npm run trial', () => {
  let harness: Harness;
  before(async () => (harness = await startHarness({ generation: 2 })));
  after(() => harness.dispose());
  const trial = (model: string) =>
    new Promise<{ status: unknown; output: string }>((resolve) => {
      const { env, binary } = harness.sandbox;
      const PATH = [path.dirname(binary), env.PATH].join(path.delimiter);
      execFile(
        process.execPath,
        ['scripts/trial.mjs', model],
        { cwd: repository, env: { ...env, PATH } },
        (error, stdout, stderr) => resolve({ status: error?.code ?? 0, output: stdout + stderr }),
      );
    });

  it('prints the outcome, the refused calls, the cost and the time of both playbooks', async () => {
    harness.model.script = (request) =>
      request.replies === 0 && request.prompts[0].includes('The Debug playbook')
        ? finish()
        : sampleScript(request);
    const { status, output } = await trial('scripted/m2');
    const result = String.raw`Outcome: Ready\n.*tests: pass\nCost.*\$0\.\d.*\nTime: .*\nRefused tool calls:`;
    assert.match(
      output,
      new RegExp(
        `Flexible\\n${result} 0[^]*Debug\\n${result} 1\\n- taskwright_finish: .*No step has completed`,
      ),
    );
    assert.deepEqual(
      [status, [...new Set(harness.model.requests.map(({ model }) => model))]],
      [0, ['m2']],
    );
  });

  it('fails when a model says Ready and has fixed nothing', async () => {
    harness.model.script = () => finish();
    const { status, output } = await trial('scripted/m1');
    assert.match(output, /Flexible\nOutcome: Ready\n.*tests: fail[^]*Debug\nOutcome: Needs you/);
    assert.equal(status, 1);
  });

  it('names a model that OpenCode lacks', async () => {
    const { status, output } = await trial('scripted/none');
    assert.match(output, /no model named "scripted\/none"/);
    assert.equal(status, 2);
  });
});
