import fs from 'node:fs';
import path from 'node:path';
import { merge, pick } from 'lodash-es';
import { type Harness, startHarness } from '../../dev/harness';
import { type Config, resetSample } from '../../dev/sandbox';
import { testSettings } from '../../dev/settings';
import { until } from '../../dev/wait';
import { generations as supported } from '../../src/engine/adapters/opencode/generations';
import { isUnderway } from '../../src/engine/model/queries';

/** For a test in which a check or an agent stands in for the user, and so writes into the checkout. */
export function turnSandboxOff({ settings }: Pick<Harness, 'settings'>) {
  settings.sandbox = () => ({ mode: 'off', allowWrite: [] });
}

/** A shell command that says when it has begun, and runs until the test lets it end. */
export function gatedCommand(harness: Pick<Harness, 'sandbox'>, name = 'gate') {
  const file = (suffix: string) => path.join(harness.sandbox.root, `${name}.${suffix}`);
  // The command also ends with its sandbox, in case a test has killed whatever would have ended it.
  const script = `echo $$ >> '${file('pids')}'\nwhile [ -e '${file('sh')}' ] && [ ! -e '${file('open')}' ]; do sleep 0.05; done\n`;
  fs.writeFileSync(file('sh'), script);
  for (const suffix of ['pids', 'open']) fs.rmSync(file(suffix), { force: true });
  const pids = () =>
    fs.existsSync(file('pids'))
      ? fs.readFileSync(file('pids'), 'utf8').split('\n').filter(Boolean).map(Number)
      : [];
  return {
    command: `sh '${file('sh')}'`,
    pids,
    begun: (times = 1) => until(() => pids().length >= times, `the command ${name} to begin`),
    open: () => fs.writeFileSync(file('open'), ''),
  };
}

export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container nothing may be there to reap an orphan that has ended.
    return (
      process.platform !== 'linux' || !/\) Z/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
    );
  } catch {
    return false;
  }
}

/** One OpenCode for a whole `describe`, which may change its environment or leave it broken. */
export function useOpenCode(
  options: Parameters<typeof startHarness>[0],
  receive: (harness: Harness) => void,
) {
  let harness: Harness;
  before(async () => receive((harness = await startHarness(options))));
  afterEach(() => tidy(harness));
  after(() => harness.dispose());
}

const shared: Record<1 | 2, { config: Config; harness?: Harness }> = {
  1: { config: {} },
  2: { config: {} },
};

/**
 * OpenCode is slow to start, so the `describe`s that call this use one server of each version between them.
 * That server has the `config` of them all, so ask only for what cannot disturb another topic.
 */
export function useSharedOpenCode(
  { generation, config }: { generation: 1 | 2; config?: Config },
  receive: (harness: Harness) => void,
) {
  const server = shared[generation];
  merge(server.config, config);
  before(async () => {
    server.harness ??= await startHarness({ generation, config: server.config });
    receive(server.harness);
  });
  afterEach(() => tidy(server.harness!));
}

after(async () => {
  for (const { harness } of Object.values(shared)) await harness?.dispose();
});

/** The next test finds no task running, no baseline kept, and the sample as it was committed. */
async function tidy(harness: Harness) {
  const { tasks } = harness.project;
  for (const { id } of tasks.live().filter(isUnderway))
    await harness.api.act({ kind: 'stop', task: id });
  await until(() => tasks.live().length === 0);
  for (const kept of ['results', 'checks.json'])
    fs.rmSync(path.join(harness.local.root, kept), { recursive: true, force: true });
  resetSample(harness.sandbox);
  Object.assign(harness.settings, pick(testSettings(), 'sandbox'));
}

/** The major versions of OpenCode that the engine supports. */
export const generations = supported.map(({ major }) => major);

/** For a topic that another suite covers on the other version. `--thorough` runs it on all. */
export function mainlyOn(generation: 1 | 2) {
  return process.env.TASKWRIGHT_THOROUGH ? generations : [generation];
}
