import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, check, finish, fixCart, ownStep, plan, read, shell } from '../dev/model/moves';
import { endRunners } from '../dev/runners';
import { resetSample } from '../dev/sandbox';
import type { Move } from '../src/demo/scripted-model';
import { type Figure, type Options, repeat, spread } from './figure';
import { latencyMs, type Run, startStage, taskwright } from './stage';

const goal = 'The cart total ignores quantities. Fix it.';
const suiteSeconds = 2;
const reading = [read('src/cart.js'), read('test/cart.test.js')];

/** `taskwright run` beside `opencode run`. Both start with nothing running. */
export async function smallJob({ runs, generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation);
  const { sandbox } = stage;
  const tally = path.join(sandbox.root, 'suite-runs');
  const suite = `sh ${path.join(sandbox.root, 'suite.sh')}`;
  fs.writeFileSync(path.join(sandbox.root, 'suite.sh'), `echo >> ${tally}; sleep ${suiteSeconds}`);

  const play = async (command: string[], moves: Move[]) => {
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
  const ours = (...work: Move[]) =>
    play([...taskwright, 'run', goal, '--check', suite], [reading, plan(ownStep('fix')), ...work]);
  // A title saves it the request for one. Without --standalone, OpenCode 2 leaves a service running.
  const options = ['--title', 'Fix', ...(generation === 2 ? ['--standalone'] : [])];
  const round = async () => ({
    together: await ours([fixCart, check, finish()]),
    oneByOne: await ours(fixCart, check, finish()),
    theirs: await play(
      [sandbox.binary, 'run', ...options, goal],
      [reading, fixCart, shell(suite), 'The total now counts quantities.'],
    ),
  });

  try {
    // This takes the baseline, which later tasks on the same files use again.
    await round();
    const rounds = await repeat(runs, round);
    for (const each of rounds.flatMap(Object.values)) assert.equal(each.suiteRuns, 1);
    const compare = (side: 'together' | 'oneByOne', pick: (run: Run) => number) => ({
      value: spread(...rounds.map((each) => pick(each[side]))),
      against: spread(...rounds.map(({ theirs }) => pick(theirs))),
    });
    const requests = (run: Run) => run.requests.length;
    const tokens = (run: Run) => run.requests.reduce((sum, { body }) => sum + body.length / 4, 0);
    const figures = (name: string, side: 'together' | 'oneByOne') => [
      {
        measure: `${name}: wall time`,
        unit: 's',
        ...compare(side, (run) => run.seconds),
        limit: (requests(rounds[0][side]) * latencyMs) / 1000 + suiteSeconds,
        atMost: 1.3,
      },
      { measure: '  input', unit: 'tokens', ...compare(side, tokens), atMost: 1.5 },
      { measure: '  model requests', unit: 'requests', ...compare(side, requests) },
      {
        measure: '  more than OpenCode alone',
        unit: 'requests',
        value: spread(...rounds.map((each) => requests(each[side]) - requests(each.theirs))),
        atMost: 2,
      },
    ];
    return [
      ...figures('Small job', 'together'),
      // The prompt asks for the first way. This is what it costs when a model does not listen.
      ...figures('Small job, a call to a reply', 'oneByOne').map((figure) => ({
        ...figure,
        atMost: undefined,
      })),
    ];
  } finally {
    await stage.dispose();
  }
}
