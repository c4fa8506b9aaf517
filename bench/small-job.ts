import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, check, finishTested, fixCart, read, report, shell, write } from '../dev/model/moves';
import { endRunners } from '../dev/runners';
import { git, resetSample } from '../dev/sandbox';
import type { ModelRequest, Move } from '../src/demo/scripted-model';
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
const suite = shell('npm test');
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

  const play = async (command: string[], parts: Record<string, Move[]>): Promise<Outcome> => {
    resetSample(sandbox);
    fs.writeFileSync(tally, '');
    const run = await stage.timed(cast(parts), () => stage.command(command));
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
      play([...taskwright, 'run', goal, '--check', 'npm test'], {
        coordinator: [reading, ...work],
      }),
    inDebug: (parts: Record<string, Move[]>) =>
      play([...taskwright, 'run', goal, '--check', 'npm test', '--playbook', 'debug'], parts),
    theirs: (...work: Move[]) =>
      play([sandbox.binary, 'run', ...options, goal], {
        other: [reading, ...work, 'The total now counts quantities.'],
      }),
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
    theirs: await job.theirs(fixWithTest, suite),
    theirsOneByOne: await job.theirs(...fixWithTest, suite),
  });
  try {
    await round();
    const rounds = await repeat(runs, round);
    const together = rounds.map((each) => ({ ours: each.together, theirs: each.theirs }));
    const apart = rounds.map((each) => ({ ours: each.oneByOne, theirs: each.theirsOneByOne }));
    const firstOf = ({ requests }: Run) => tokensIn(requests.slice(0, 1));
    return [
      {
        measure: 'Input that Taskwright adds to a request',
        unit: 'tokens',
        value: spread(...together.map(({ ours, theirs }) => firstOf(ours) - firstOf(theirs))),
        atMost: 1500,
      },
      ...figuresOf('Small job, calls together', together, {
        suiteSeconds: 2,
        time: 1.1,
        tokens: 0.85,
      }),
      ...figuresOf('Small job, one call to a reply', apart, {
        suiteSeconds: 2,
        time: 1.15,
        tokens: 1.25,
      }),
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
      return { ours, theirs: await job.theirs(fixWithTest, suite) };
    });
    return figuresOf('First task, with a slow suite', pairs, {
      suiteSeconds,
      time: 1.1,
      tokens: 0.85,
    });
  } finally {
    await job.dispose();
  }
}

/** The Debug playbook on the same bug, with each role sending together the calls that its prompt allows. */
export async function debugJob({ runs, generation }: Options): Promise<Figure[]> {
  const job = await startJob(generation, 2);
  const reproduction = `node -e "import('./src/cart.js').then(({ total }) => process.exit(total([{ price: 2, quantity: 3 }]) - 6))"`;
  const absent = { notConfigured: 'The manifest has no such script.' };
  const cause = 'total() in src/cart.js never reads the quantity.';
  const review = [report({ artifact: { findings: [] } })];
  const validation = {
    typeCheck: absent,
    lint: absent,
    tests: { command: 'npm test' },
    build: absent,
  };
  const parts = {
    diagnose: [
      reading,
      shell(reproduction),
      report({ artifact: { reproduction, cause, rejected: [] } }),
    ],
    implement: [[...fixWithTest, check, shell(reproduction), report({ artifact: {} })]],
    standards: review,
    request: review,
    validate: [report({ artifact: validation })],
    coordinator: [close],
  };
  try {
    const pairs = await repeat(runs, async () => ({
      ours: await job.inDebug(parts),
      theirs: await job.theirs([...fixWithTest, suite]),
    }));
    const of = (side: keyof Pair, pick: (run: Run) => number) =>
      spread(...pairs.map((each) => pick(each[side])));
    const [requests, tokens] = [
      (run: Run) => run.requests.length,
      (run: Run) => tokensIn(run.requests),
    ];
    return [
      {
        measure: 'Debug on a small bug: model requests',
        unit: 'requests',
        value: of('ours', requests),
        atMost: 9,
      },
      {
        measure: '  input',
        unit: 'tokens',
        value: of('ours', tokens),
        against: of('theirs', tokens),
        atMost: 3,
      },
    ];
  } finally {
    await job.dispose();
  }
}

function tokensIn(requests: ModelRequest[]): number {
  return requests.reduce((sum, { body }) => sum + body.length / 4, 0);
}

function figuresOf(
  name: string,
  pairs: Pair[],
  { suiteSeconds, time, tokens }: { suiteSeconds: number; time: number; tokens: number },
): Figure[] {
  const compare = (pick: (run: Outcome) => number) => ({
    value: spread(...pairs.map(({ ours }) => pick(ours))),
    against: spread(...pairs.map(({ theirs }) => pick(theirs))),
  });
  const requests = (run: Run) => run.requests.length;
  return [
    {
      measure: `${name}: wall time`,
      unit: 's',
      ...compare((run) => run.seconds),
      limit: (requests(pairs[0].ours) * latencyMs) / 1000 + suiteSeconds,
      atMost: time,
    },
    {
      measure: '  input',
      unit: 'tokens',
      ...compare((run) => tokensIn(run.requests)),
      atMost: tokens,
    },
    { measure: '  model requests', unit: 'requests', ...compare(requests) },
    { measure: '  whole suite', unit: 'runs', ...compare((run) => run.suiteRuns), atMost: 1 },
  ];
}
