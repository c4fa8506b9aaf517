import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import type { FakeHarness } from '../../dev/fake-harness';
import type { Harness } from '../../dev/harness';
import { cast, finish, type Line, plan, report, step } from '../../dev/model/moves';
import type { Sandbox } from '../../dev/sandbox';
import { until } from '../../dev/wait';
import type { Script } from '../../src/demo/scripted-model';
import type { OnTask } from '../../src/engine/api/project';
import { useFakeHarness } from './fake-harness';
import { useSharedOpenCode } from './opencode';

export const edit = (filePath: string, oldString: string, newString: string) => ({
  tool: 'edit',
  args: { filePath, oldString, newString },
});

export const shellIn =
  ({ folder, env }: Sandbox) =>
  (script: string, cwd = folder) =>
    execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** The user's own edit to the line that the sample's fix changes. */
export const roundPrices = `sed -i 's/sum + item.price/sum + Math.round(item.price)/' src/cart.js`;

/** One writing step, and the request for Ready. */
export const oneStep = (...moves: Line[]) =>
  cast({ coordinator: [plan(step('a')), finish()], a: [...moves, report()] });

/** A coordinator that has a step do `moves` in a later round, and calls its first comment done. */
export const nextRound = (...moves: Line[]): Script => {
  const closing = finish({ comments: [{ comment: 1, outcome: 'done', reply: 'It is changed.' }] });
  return (request) => {
    if (request.role === 'worker') return cast({ worker: [...moves, report()] })(request);
    const opens = request.prompts.at(-1)?.includes('asks for changes');
    return opens ? plan(step(`again-${request.prompts.length}`)) : closing;
  };
};

/** The sample's tests, without the start-up time of npm and of a process for each file. */
export const quickCheck = 'node test/cart.test.js';

/** What tests of results need, with a new repository and the fake OpenCode for each test. */
export function useResults(options = {}) {
  const tools = resultTools<FakeHarness>();
  useFakeHarness((harness) => (tools.h = harness), options);
  return tools;
}

/** The same on one real OpenCode for a whole `describe`. Each test finds the repository as it first was. */
export function useResultsOn(generation: 1 | 2) {
  const tools = resultTools<Harness>();
  let first = '';
  useSharedOpenCode({ generation }, (harness) => {
    tools.h = harness;
    first = tools.sh('git rev-parse HEAD').trim();
  });
  afterEach(() => {
    tools.h.settings.worktreeSetUp = () => ({ copy: [], command: '' });
    tools.sh(
      `git checkout -qf -B main ${first}; rm -f .git/hooks/*; git for-each-ref --format='delete %(refname)' | grep -v heads/main | git update-ref --stdin`,
    );
  });
  return tools;
}

function resultTools<H extends Harness | FakeHarness>() {
  const tools = {
    h: undefined as unknown as H,
    sh: (script: string, cwd?: string) => shellIn(tools.h.sandbox)(script, cwd),
    read: (name: string) => fs.readFileSync(tools.h.file(name), 'utf8'),
    act: <A extends OnTask>(action: A) => tools.h.api.act(action),
    report: async (id: string) => (await tools.h.api.document(id)).markdown,
    /** Gives the task once nothing more happens to it. */
    rested: (id: string) =>
      until(
        async () => {
          const task = await tools.h.api.task(id);
          return task.atRest ? task : undefined;
        },
        () =>
          JSON.stringify([
            tools.h.project.tasks.summary(id),
            tools.h.model.requests.at(-1)?.results,
            tools.h.log.slice(-3),
          ]),
      ),
    ready: async (script: Script, draft = {}) => {
      const id = await tools.h.start(script, {
        checks: [quickCheck],
        workIn: 'worktree',
        ...draft,
      });
      await tools.isReady(id);
      return id;
    },
    isReady: async (id: string) => {
      const task = await tools.rested(id);
      if (task.state !== 'ready')
        throw new Error(
          `${await tools.report(id)}\n${tools.h.model.requests.at(-1)?.results.join('\n')}`,
        );
      return task;
    },
    /** Runs a task until it rests, whether or not it is then Ready. */
    run: async (script: Script, draft = {}) => tools.rested(await tools.h.start(script, draft)),
    play(script: Script) {
      tools.h.model.script = script;
      tools.h.model.requests.length = 0;
    },
    paths: async (id: string, scope = {}) =>
      (await tools.h.api.changes(id, scope)).map(({ path }) => path),
  };
  return tools;
}
