import fs from 'node:fs';
import path from 'node:path';
import { cast, finishTested, plan, report, step, write } from '../dev/model/moves';
import { git } from '../dev/sandbox';
import { until } from '../dev/wait';
import { type Figure, type Options, repeat, spread, timed } from './figure';
import { type Stage, startStage } from './stage';

const results = 20;

/** Twenty tasks each add a module with its test. In the second case, one also breaks the first one's test. */
export async function landing({ runs, generation }: Options): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, atMost, hasBad] of [
    ['that agree', 1, false],
    ['with one bad one', 7, true],
  ] as const) {
    // Each run has the bad result in another place.
    const samples = await repeat(runs, (run) =>
      landOnce(generation, hasBad ? 1 + ((run * 7 + 3) % (results - 1)) : undefined),
    );
    const all = (key: keyof (typeof samples)[number]) =>
      spread(...samples.map((each) => each[key]));
    figures.push(
      {
        measure: `Landing ${results} results ${name}: runs of the suite`,
        unit: 'runs',
        value: all('suites'),
        atMost,
      },
      {
        measure: '  its time, against one run of the merged suite',
        unit: 'ms',
        value: all('ms'),
        against: all('suiteMs'),
      },
    );
  }
  return figures;
}

async function landOnce(generation: 1 | 2, bad: number | undefined) {
  const stage = await startStage(generation, { latencyMs: 0 });
  try {
    const { sandbox } = stage;
    const counter = path.join(sandbox.root, 'runs', 'count');
    fs.mkdirSync(path.dirname(counter));
    fs.writeFileSync(path.join(sandbox.folder, 'src/rate.js'), 'export const rate = 1;\n');
    git(sandbox, 'rm', 'test/cart.test.js');
    git(sandbox, 'add', '.');
    git(sandbox, 'commit', '-m', 'Add the rate');
    const runner = stage.attach({ 'sandbox.allowWrite': [path.dirname(counter)] });
    const checks = [`echo >> '${counter}' && node --test`];
    const tasks: string[] = [];
    for (let index = 0; index < results; index++) {
      stage.model.script = scriptFor(index, index === bad);
      tasks.push(
        await runner.runToReady({ goal: `Add part ${index}`, workIn: 'worktree', checks }),
      );
    }
    await untilQuiet(runner, counter);
    const before = fs.statSync(counter).size;
    let leftOut: string[] = [];
    const ms = await timed(async () => {
      const outcome = await runner.project.act({ kind: 'land', tasks });
      leftOut = outcome.flatMap(({ task, isLanded, clashesWith }) =>
        isLanded ? [] : [task, ...clashesWith],
      );
    });
    if (leftOut.join() !== (bad === undefined ? '' : `${tasks[bad]},${tasks[0]}`))
      throw new Error(`The landing left out the wrong results: ${leftOut.join()}`);
    const suites = fs.statSync(counter).size - before;
    return { ms, suites, suiteMs: await timed(() => stage.command(['node', '--test'])) };
  } finally {
    await stage.dispose();
  }
}

/** The search for unneeded parts runs tests after Ready, and must not be counted. */
async function untilQuiet({ project }: ReturnType<Stage['attach']>, counter: string) {
  await until(async () => (await project.list()).tasks.every(({ isFinishing }) => !isFinishing));
  await until(() => Date.now() - fs.statSync(counter).mtimeMs > 3000);
}

function scriptFor(index: number, isBad: boolean) {
  const claim = index === 0 ? 'part * rate === 1' : 'part';
  const test = `import assert from 'node:assert';
import { test } from 'node:test';
import { part } from '../src/part-${index}.js';
import { rate } from '../src/rate.js';
test('part ${index} works', () => assert.ok(${claim}));
`;
  const moves = [
    write(`src/part-${index}.js`, 'export const part = 1;\n'),
    write(`test/part-${index}.test.js`, test),
    ...(isBad ? [write('src/rate.js', 'export const rate = 2;\n')] : []),
  ];
  return cast({ coordinator: [plan(step('a')), finishTested()], a: [...moves, report()] });
}
