import assert from 'node:assert/strict';
import { testSettings } from '../../../dev/settings';
import { profileFor } from '../../../src/engine/model/queries';
import type { Task } from '../../../src/engine/model/task';
import { playbookNamed } from '../../../src/engine/playbooks';
import { resolveDraft } from '../../../src/engine/tasks/rules/drafts';

describe("A role's agent and model", () => {
  const [t, p, g] = ['task', 'playbook', 'global'].map((layer) => ({ model: `from/${layer}` }));
  // prettier-ignore
  const cases: [behaviour: string, role: string, task: object, playbook: object, global: object, expected: object][] = [
    ["is OpenCode's default when nothing is chosen", 'coordinator', {}, {}, {}, {}],
    ['comes from the global defaults', 'coordinator', {}, {}, { coordinator: g }, g],
    ["comes from the playbook's before those", 'coordinator', {}, { coordinator: p }, { coordinator: g }, p],
    ['comes from the task before both', 'coordinator', { coordinator: t }, { coordinator: p }, { coordinator: g }, t],
    ["is OpenCode's default where a playbook makes that exception", 'worker', {}, { worker: {} }, { worker: g }, {}],
    ["is OpenCode's default where the task asks for it", 'worker', { worker: { model: '' } }, { worker: p }, {}, { model: undefined }],
    ['is never mixed from two layers', 'worker', {}, { worker: p }, { worker: { ...g, agent: 'plan' } }, p],
    ["is the worker's for a role without an entry", 'verifier', {}, {}, { worker: g }, g],
    ["is the task's worker's before a saved entry", 'verifier', { worker: t }, {}, { verifier: g }, t],
    ["is the worker's for a role that the coordinator makes up", 'scout', {}, { worker: p }, {}, p],
    ['is its own for such a role, when there is an entry', 'scout', {}, {}, { worker: p, scout: g }, g],
    ["is never the worker's for the coordinator", 'coordinator', { worker: t }, {}, {}, {}],
  ];
  for (const [behaviour, role, profiles, flexible, global, expected] of cases) {
    it(behaviour, () => {
      const playbookProfiles = { flexible, debug: { [role]: { model: 'another/playbook' } } };
      const defaults = { ...testSettings().defaults(), profiles: global, playbookProfiles };
      const frozen = resolveDraft(
        { goal: 'Go.', profiles },
        { defaults: defaults as never, findPlaybook: playbookNamed },
      );
      assert.deepEqual(profileFor(frozen as Task, role), expected);
    });
  }
});
