import { type Flow, startFlow } from './flow';
import { resetSample } from './sandbox';
import type { Script } from './scripted-model';

/** Runs a flow of its own for the tests of one `describe`. */
export function useFlow(...args: Parameters<typeof startFlow>) {
  const flow = photographed();
  before(async () => Object.assign(flow, await startFlow(...args)));
  after(() => flow.dispose?.());
  return flow;
}

const configs = {
  1: {
    subagent_depth: 3,
    permission: { bash: { 'touch *': 'ask' } },
    agent: { general: { permission: { question: 'allow', task: 'allow' } } },
  },
  2: {},
};
const shared = new Map<1 | 2, Flow>();
after(async () => {
  for (const flow of shared.values()) await flow.dispose();
});

/** An editor is slow to start. A `describe` finds this one with no tabs, but with earlier tasks. */
export function useSharedFlow(generation: 1 | 2, script: Script = () => 'No script is set.') {
  const flow = photographed();
  before(async () => {
    const options = { generation, config: configs[generation] };
    shared.set(generation, shared.get(generation) ?? (await startFlow(script, options)));
    Object.assign(flow, shared.get(generation));
    flow.model.script = script;
    flow.model.requests.length = 0;
  });
  after(async () => {
    await flow.window.command('View: Close All Editors');
    await flow.window.command('Notifications: Clear All Notifications');
    resetSample(flow.sandbox);
  });
  return flow;
}

/** Keeps a picture of each window when a test fails. */
function photographed() {
  const flow = {} as Flow;
  afterEach(async function () {
    if (this.currentTest?.state !== 'failed') return;
    const title = this.currentTest.title.replace(/\W+/g, ' ');
    for (const [index, window] of flow.editor.windows.entries())
      await window.screenshot(`failed ${title} ${index + 1}`);
  });
  return flow;
}
