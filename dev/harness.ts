import path from 'node:path';

import { repository } from '../scripts/paths.mjs';
import { stateOf, type TaskState } from '../src/engine/model/state';
import { LocalProject } from '../src/engine/runner/local-project';
import { type Script, startScriptedModel } from './model/scripted-model';
import { createSandbox, type SandboxOptions } from './sandbox';
import { testSettings } from './settings';
import { until } from './wait';

export type Harness = Awaited<ReturnType<typeof startHarness>>;

/** The real engine, disk, git and OpenCode in a sandbox, with the scripted model and no editor. */
export async function startHarness(
  options: Omit<SandboxOptions, 'modelUrl'> & { latencyMs?: number } = {},
) {
  const model = await startScriptedModel(() => 'No script is set.', options);
  const sandbox = await createSandbox({ ...options, modelUrl: model.url });
  const log: string[] = [];
  const record = (message: unknown) => {
    log.push(String(message));
    if (process.env.TASKWRIGHT_TEST_LOG) console.log(String(message));
  };
  const settings = {
    ...testSettings(),
    binarySetting: () => sandbox.binary,
    graceMs: () => 60_000,
  };
  const windows: LocalProject[] = [];
  const memento = { value: undefined as unknown };

  const projectOptions = {
    folder: sandbox.folder,
    storage: path.join(sandbox.root, 'storage'),
    dist: path.join(repository, 'dist'),
    env: sandbox.env,
    settings,
    checkpoint: {
      get: () => memento.value,
      set: (value: unknown) => (memento.value = JSON.parse(JSON.stringify(value))),
    },
    log: { info: record, warn: record, error: record },
    report: record,
  };

  const harness = {
    projectOptions,
    model,
    sandbox,
    log,
    settings,
    memento,
    local: undefined as unknown as LocalProject,
    get project() {
      return harness.local.project;
    },
    get actions() {
      return harness.local.project.actions;
    },
    task: (id: string) => harness.project.tasks.get(id),
    file: (name: string) => path.join(sandbox.folder, name),

    /** Opens the project as one more window would, and makes that the current one. */
    async openWindow(more = {}) {
      harness.local = new LocalProject({ ...projectOptions, ...more });
      windows.push(harness.local);
      await harness.local.opened;
      return harness.local;
    },

    async start(script: Script, draft = {}) {
      model.script = script;
      model.requests.length = 0;
      const { id } = harness.actions.create({ goal: 'Fix the cart total.', ...draft });
      await harness.actions.start(id);
      return id;
    },

    /** Runs a task until it rests. */
    async run(script: Script, draft = {}) {
      return harness.reach(await harness.start(script, draft), 'ready', 'needs-decision');
    },

    async reach(id: string, ...states: TaskState[]) {
      const quiet = () => harness.task(id).conversations.every(({ inTurn }) => !inTurn);
      await until(
        () => states.includes(stateOf(harness.task(id))) && quiet(),
        () =>
          `${states.join(' or ')}; the task is ${JSON.stringify(harness.project.tasks.summary(id))}\n${log.slice(-5).join('\n')}`,
      );
      return harness.task(id);
    },

    /** What the tools answered in the latest request of a role. */
    results: (role: string) =>
      model.requests.findLast((each) => each.role === role || each.step === role)?.results ?? [],

    async dispose() {
      for (const window of windows) await window.close();
      const last = await harness.openWindow();
      if (await last.openCode.attach()) await last.openCode.server.stop();
      await last.close();
      await model.close();
      await sandbox.dispose();
    },
  };
  await harness.openWindow();
  return harness;
}
