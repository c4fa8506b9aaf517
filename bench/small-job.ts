import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  cast,
  check,
  finishTested,
  fixCart,
  ownStep,
  plan,
  read,
  shell,
  write,
} from '../dev/model/moves';
import { endRunners } from '../dev/runners';
import { git, resetSample } from '../dev/sandbox';
import type { Move } from '../src/demo/scripted-model';
import { type Figure, type Options, repeat, spread } from './figure';
import { latencyMs, type Run, startStage, taskwright } from './stage';

const goal = 'The cart total ignores quantities. Fix it.';
const reading = [read('src/cart.js'), read('test/receipt.test.js')];
const testOf = (name: string, body: string) =>
  `import assert from 'node:assert/strict';\nimport fs from 'node:fs';\nimport { test } from 'node:test';\nimport { total } from '../src/cart.js';\ntest('${name}', async () => {\n  ${body}\n});\n`;
export const fixWithTest = [
  fixCart,
  write(
    'test/total.test.js',
    testOf('counts units', 'assert.equal(total([{ price: 2, quantity: 3 }]), 6);'),
  ),
];
const close = finishTested();

type Outcome = Run & { suiteRuns: number };
type Pair = { ours: Outcome; theirs: Outcome };

/** A green project with a bug, and a fix that comes with its test. Both sides start with nothing running. */
async function startJob(generation: 1 | 2, suiteSeconds: number) {
  const stage = await startStage(generation);
  const { sandbox } = stage;
  const tally = path.join(sandbox.root, 'suite-runs');
  const slow = `fs.appendFileSync(${JSON.stringify(tally)}, 'x'); await new Promise((done) => setTimeout(done, ${suiteSeconds * 1000}));`;
  fs.writeFileSync(path.join(sandbox.folder, 'test/cart.test.js'), testOf('is slow', slow));
  git(sandbox, 'commit', '--all', '--amend', '--no-edit');

  const play = async (command: string[], moves: Move[]): Promise<Outcome> => {
    resetSample(sandbox);
    fs.writeFileSync(tally, '');
    const run = await stage.timed(cast({ coordinator: moves, other: moves }), () =>
      stage.command(command),
    );
    await endRunners(sandbox.home);
    assert.match(
      fs.readFileSync(path.join(sandbox.folder, 'src/cart.js'), 'utf8'),
      /price \* item/,
    );
    return { ...run, suiteRuns: fs.statSync(tally).size };
  };
  // A title saves it the request for one. Without --standalone, OpenCode 2 leaves a service running.
  const options = ['--title', 'Fix', ...(generation === 2 ? ['--standalone'] : [])];
  return {
    ours: (...work: Move[]) =>
      play(
        [...taskwright, 'run', goal, '--check', 'npm test'],
        [reading, plan(ownStep('fix')), ...work],
      ),
    theirs: () =>
      play(
        [sandbox.binary, 'run', ...options, goal],
        [reading, fixWithTest, shell('npm test'), 'The total now counts quantities.'],
      ),
    forgetTasks: () => fs.rmSync(path.join(sandbox.home, 'projects'), { recursive: true }),
    dispose: () => stage.dispose(),
  };
}

/** `taskwright run` beside `opencode run`, with a suite of 2 seconds. */
export async function smallJob({ runs, generation }: Options): Promise<Figure[]> {
  const job = await startJob(generation, 2);
  const round = async () => ({
    together: await job.ours([...fixWithTest, check, close]),
    oneByOne: await job.ours(...fixWithTest, check, close),
    theirs: await job.theirs(),
  });
  try {
    await round();
    const rounds = await repeat(runs, round);
    const pairs = (side: 'together' | 'oneByOne') =>
      rounds.map((each) => ({ ours: each[side], theirs: each.theirs }));
    return [
      ...figuresOf('Small job', pairs('together'), { suiteSeconds: 2, atMost: 1.3 }),
      // The prompt asks for the first way. This is what it costs when a model does not listen.
      ...figuresOf('Small job, a call to a reply', pairs('oneByOne'), { suiteSeconds: 2 }).map(
        (figure) => ({ ...figure, atMost: undefined }),
      ),
    ];
  } finally {
    await job.dispose();
  }
}

/** The same with a suite of 40 seconds, as the folder's first task. */
export async function slowSuite({ runs, generation }: Options): Promise<Figure[]> {
  const suiteSeconds = 40;
  const job = await startJob(generation, suiteSeconds);
  try {
    const pairs = await repeat(runs, async () => {
      const ours = await job.ours([...fixWithTest, check, close]);
      job.forgetTasks();
      return { ours, theirs: await job.theirs() };
    });
    return figuresOf('First task, with a slow suite', pairs, { suiteSeconds, atMost: 1.2 });
  } finally {
    await job.dispose();
  }
}

function figuresOf(
  name: string,
  pairs: Pair[],
  { suiteSeconds, atMost }: { suiteSeconds: number; atMost?: number },
): Figure[] {
  const compare = (pick: (run: Outcome) => number) => ({
    value: spread(...pairs.map(({ ours }) => pick(ours))),
    against: spread(...pairs.map(({ theirs }) => pick(theirs))),
  });
  const requests = (run: Run) => run.requests.length;
  const tokens = (run: Run) => run.requests.reduce((sum, { body }) => sum + body.length / 4, 0);
  return [
    {
      measure: `${name}: wall time`,
      unit: 's',
      ...compare((run) => run.seconds),
      limit: (requests(pairs[0].ours) * latencyMs) / 1000 + suiteSeconds,
      atMost,
    },
    { measure: '  input', unit: 'tokens', ...compare(tokens), atMost: 1.5 },
    { measure: '  model requests', unit: 'requests', ...compare(requests) },
    {
      measure: '  more than OpenCode alone',
      unit: 'requests',
      value: spread(...pairs.map(({ ours, theirs }) => requests(ours) - requests(theirs))),
      atMost: 2,
    },
    { measure: '  whole suite', unit: 'runs', ...compare((run) => run.suiteRuns), atMost: 1 },
  ];
}
