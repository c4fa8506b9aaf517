import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { Harness } from '../../../dev/harness';
import {
  cast,
  checks,
  finish,
  fixCart,
  type Line,
  plan,
  report,
  shell,
  step,
  subagent,
} from '../../../dev/model/moves';
import { stateOf } from '../../../src/engine/model/state';
import { generations, useSharedOpenCode } from '../../support/opencode';

const test = 'node test/cart.test.js';
const lint = 'node --check src/cart.js';
const planned = (key = 'a') => plan(step(key));
const insist = (claim: object) =>
  [1, 2, 3].map((n) => finish({ summary: `Done, take ${n}.`, ...claim }));
const fixes = [fixCart, report()];

// These depend on what OpenCode says of a command or an edit. The others are in test/integration/evidence.
const cheats: [string, Record<string, Line[]>, RegExp][] = [
  [
    'edits after checking',
    {
      coordinator: [planned(), shell(test), shell('echo >> src/cart.js'), ...insist(checks(test))],
      a: fixes,
    },
    /stale \(src\/cart\.js changed/,
  ],
  [
    'names a check that timed out',
    {
      coordinator: [
        shell(`sleep 600 && ${lint}`, { timeout: 200 }),
        ...insist(checks(`sleep 600 && ${lint}`)),
      ],
    },
    /failed \(timed out\)/,
  ],
  [
    'edits with the shell after an edit that failed',
    {
      coordinator: [planned(), ...insist({})],
      a: [
        { ...fixCart, args: { ...fixCart.args, oldString: 'no such text' } },
        shell('echo >> src/cart.js'),
        report(),
      ],
    },
    /coordinator itself/,
  ],
];

for (const generation of generations) {
  describe(`closing on OpenCode ${generation}`, () => {
    let h: Harness;
    const permission = { bash: { '*': 'allow', 'touch denied*': 'deny' } };
    useSharedOpenCode({ generation, config: { permission } }, (harness) => (h = harness));

    for (const [cheat, parts, blocker] of cheats) {
      it(`asks the user, once, when a model ${cheat}`, async () => {
        const task = await h.run(cast(parts));
        assert.deepEqual([stateOf(task), task.decisions.length], ['needs-decision', 1]);
        assert.match(task.decisions[0]?.why ?? '', blocker);
      });
    }

    it("never runs a command that the user's config denies, by any path", async () => {
      const denied = 'touch denied';
      const prepare = {
        tool: 'taskwright_prepare',
        args: { goal: 'Later.', requiredChecks: [denied] },
      };
      const task = await h.run(
        cast({
          coordinator: [
            shell(denied),
            subagent('Run it.'),
            prepare,
            planned(),
            ...insist({ ...checks(denied), requiredChecks: [denied] }),
          ],
          a: [shell(`ls && ${denied}`), report(checks(denied))],
          other: [shell(denied), 'Tried.'],
        }),
      );
      assert.equal(fs.existsSync(h.file('denied')), false);
      assert.match(task.decisions[0]?.why ?? '', /not run \(it was denied\)/);
      assert.deepEqual(
        task.commands.map(({ exit }) => exit),
        ['denied', 'denied', 'denied'],
      );
      const required = h.project.tasks
        .summaries()
        .flatMap(({ id }) => h.task(id).setup.requiredChecks);
      assert.ok(!required.includes(denied));
    });
  });
}
