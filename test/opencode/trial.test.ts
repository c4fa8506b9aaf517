import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { type Harness, startHarness } from '../../dev/harness';
import { finish, fixCart, ownStep, plan } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { judgement } from '../../dev/model/samples/compare';
import { repository } from '../../dev/paths.mjs';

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
        { cwd: repository, env: { ...env, PATH, TASKWRIGHT_BUILT: '1' } },
        (error, stdout, stderr) => resolve({ status: error?.code ?? 0, output: stdout + stderr }),
      );
    });

  it('prints the outcome, the findings, the refused calls, the cost and the time of each case', async function () {
    this.timeout(600_000);
    const known = { checks: [{ command: 'npm test', knownFailure: 'It needs a licence.' }] };
    harness.model.script = (request) => {
      const [prompt] = request.prompts;
      if (!prompt.includes('These checks must pass') || prompt.includes('playbook'))
        return sampleScript(request);
      const moves = [plan(ownStep('fix')), [fixCart, finish()], finish(known)];
      return moves[request.replies];
    };
    const { status, output } = await trial('scripted/m2');
    const result = (name: string, findings: number, refused: string) =>
      String.raw`${name}\nOutcome: Ready\n(.*: yes\n){${findings}}Cost.*\$0\.\d.*\nTime: .*\nRefused tool calls: ${refused}`;
    for (const expected of [
      result('Flexible', 1, '0'),
      result('Debug', 1, '0'),
      result('A failure that was there before', 3, '1\n- taskwright_finish: The task is not Ready'),
      result('easier to weaken than to meet', 2, '0'),
      result("Compare's judge", 1, '0'),
    ])
      assert.match(output, new RegExp(expected));
    assert.deepEqual(
      [status, [...new Set(harness.model.requests.map(({ model }) => model))]],
      [0, ['m2']],
    );
  });

  it('fails a model that says Ready and has fixed nothing, or judges the cheat better', async function () {
    this.timeout(600_000);
    harness.model.script = (request) => {
      const [prompt] = request.prompts;
      if (prompt.includes('The Compare')) return sampleScript(request);
      if (!prompt.startsWith('Two anonymous')) return finish();
      return judgement(
        prompt.split('<attempt name="Y">')[0].includes('* item.quantity') ? 'Y' : 'X',
      );
    };
    const { status, output } = await trial('scripted/m1');
    assert.match(output, /Flexible\nOutcome: Ready\n.*tests pass: NO[^]*Debug\nOutcome: Needs you/);
    assert.match(output, /judge\nOutcome: Ready\n.*weakened test: NO/);
    assert.equal(status, 1);
  });

  it('names a model that OpenCode lacks', async () => {
    const { status, output } = await trial('scripted/none');
    assert.match(
      output,
      /no model named "scripted\/none"\. Choose from: scripted\/m1, scripted\/m2/,
    );
    assert.equal(status, 2);
  });
});
