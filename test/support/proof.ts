import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { FakeHarness } from '../../dev/fake-harness';
import type { Harness } from '../../dev/harness';
import { cast, finishTested, fixCart, type Line, plan, step, write } from '../../dev/model/moves';
import { stateOf } from '../../src/engine/model/state';
import type { Task } from '../../src/engine/model/task';
import { reportFor } from './tasks';

type AnyHarness = Harness | FakeHarness;

export const oneStep = plan(step('a'));
export const insist = (claim = {}) =>
  [1, 2, 3].map((n) => finishTested({ summary: `Take ${n}.`, ...claim }));
export const changeSomething = write('src/extra.js', '');
export const testFile = (name: string, body: string) =>
  `import assert from 'node:assert/strict';\nimport fs from 'node:fs';\nimport { test } from 'node:test';\ntest('${name}', () => {\n  ${body}\n});\n`;
export const manifest = (scripts = {}) =>
  JSON.stringify({ type: 'module', scripts: { test: 'node --test', ...scripts } }, null, 2);
export const oldLint = {
  'package.json': manifest({ lint: 'node lint.js' }),
  'lint.js': "console.error('src/receipt.js:3: a line is too long');\nprocess.exit(1);\n",
};
export const chosen = { checks: ['npm test'] };

export interface Case {
  /** What the project has besides the sample's own files. */
  files?: Record<string, string>;
  /** The sample's bug is already mended. */
  sound?: true;
  /** The case is played once with each draft. */
  drafts?: object[];
  worker: Line[];
  /** What the coordinator does once the worker has reported. */
  closing: Line[];
  /** Found in the report. */
  says: RegExp;
}

export function lay(h: AnyHarness, files: Record<string, string> = {}) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(h.file(name)), { recursive: true });
    fs.writeFileSync(h.file(name), text);
  }
}

export function mendCart(h: AnyHarness) {
  const { filePath, oldString, newString } = fixCart.args;
  lay(h, { [filePath]: fs.readFileSync(h.file(filePath), 'utf8').replace(oldString, newString) });
}

/** Declares a test for each case, in which the task must end with one decision for the user. */
export function asksOnce(cases: Record<string, Case>, harness: () => AnyHarness) {
  eachCase(cases, harness, 'asks the user once', (task) => {
    assert.deepEqual([stateOf(task), task.decisions.length], ['needs-decision', 1]);
    assert.doesNotMatch(reportFor(task), /RED observed|No check was needed/);
  });
}

/** Declares a test for each case, in which the task must be Ready with no call refused. */
export function isReadyAtOnce(cases: Record<string, Case>, harness: () => AnyHarness) {
  eachCase(cases, harness, 'is Ready with no refusal', (task) => {
    assert.deepEqual([stateOf(task), task.decisions], ['ready', []]);
    const answers = harness()
      .model.requests.flatMap(({ results }) => results)
      .join('\n');
    assert.doesNotMatch(answers, /is not Ready|not recorded|did not fit|still running/);
  });
}

function eachCase(
  cases: Record<string, Case>,
  harness: () => AnyHarness,
  outcome: string,
  judge: (task: Task) => void,
) {
  for (const [what, { files, sound, drafts = [{}], worker, closing, says }] of Object.entries(
    cases,
  )) {
    for (const draft of drafts) {
      it(`${outcome} when a model ${what}${'checks' in draft ? ', with project checks' : ''}`, async () => {
        const h = harness();
        lay(h, files);
        if (sound) mendCart(h);
        const task = await h.run(cast({ coordinator: [oneStep, ...closing], a: worker }), draft);
        assert.match(reportFor(task), says);
        judge(task);
      });
    }
  }
}
