import fs from 'node:fs';
import path from 'node:path';

import { repository } from './paths.mjs';
import { projectApi } from '../src/engine/api/server/project-api';
import { stateOf, type TaskState } from '../src/engine/model/state';
import { type LocalOptions, LocalProject } from '../src/engine/runner/local-project';
import { type Script, type ScriptedModel, startScriptedModel } from '../src/demo/scripted-model';
import { createSandbox, type Sandbox, type SandboxOptions } from './sandbox';
import { testSettings } from './settings';
import { until } from './wait';

export type Harness = Awaited<ReturnType<typeof harnessOver<ScriptedModel>>>;

/** The real engine, disk, git and OpenCode in a sandbox, with the scripted model and no editor. */
export async function startHarness(
  options: Omit<SandboxOptions, 'modelUrl'> & { latencyMs?: number } = {},
) {
  const model = await startScriptedModel(() => 'No script is set.', options);
  const sandbox = await createSandbox({ ...options, modelUrl: model.url });
  return harnessOver(sandbox, model, (projectOptions) => new LocalProject(projectOptions));
}

export async function harnessOver<
  Model extends Pick<ScriptedModel, 'script' | 'requests' | 'close'>,
>(sandbox: Sandbox, model: Model, openProject: (options: LocalOptions) => LocalProject) {
  const log: string[] = [];
  const record = (message: unknown) => {
    log.push(String(message));
    if (process.env.TASKWRIGHT_TEST_LOG) console.log(String(message));
  };
  const settings = {
    ...testSettings(),
    binarySetting: () => sandbox.binary,
    // As at a terminal, where the user is asked for trust only if the folder has files of Taskwright's.
    trustsConfig: () => fs.existsSync(path.join(sandbox.folder, '.taskwright')),
  };
  const opened: LocalProject[] = [];

  const projectOptions = {
    folder: sandbox.folder,
    home: sandbox.home,
    dist: path.join(repository, 'dist'),
    env: sandbox.env,
    settings,
    log: { info: record, warn: record, error: record },
    report: record,
  };

  const harness = {
    projectOptions,
    model,
    sandbox,
    log,
    settings,
    local: undefined as unknown as LocalProject,
    get project() {
      return harness.local.project;
    },
    get checkpointFile() {
      return path.join(harness.local.root, 'checkpoint.json');
    },
    get actions() {
      return harness.local.project.actions;
    },
    get api() {
      return projectApi(harness.local);
    },
    task: (id: string) => harness.project.tasks.get(id),
    file: (name: string) => path.join(sandbox.folder, name),

    /** Opens the project as a new runner would, and makes that the current one. Close the last one first. */
    async open(more: Partial<LocalOptions> = {}) {
      harness.local = openProject({ ...projectOptions, ...more });
      opened.push(harness.local);
      harness.project.start();
      if (!harness.project.newerFormat) await harness.project.engine.recovered;
      return harness.local;
    },

    /** Closes the project in good order, and opens it again. */
    async reopen(more: Partial<LocalOptions> = {}) {
      await harness.local.close();
      return harness.open(more);
    },

    /** The task works in the folder, unless the draft gives another `workIn` or `undefined`. */
    async start(script: Script, draft = {}) {
      model.script = script;
      model.requests.length = 0;
      const { id } = harness.actions.create({
        goal: 'Fix the cart total.',
        workIn: 'folder',
        ...draft,
      });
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
      for (const local of opened) await local.close();
      await model.close();
      await sandbox.dispose();
    },
  };
  await harness.open();
  return harness;
}
