import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cast, finish, replan, report, shell, step } from '../dev/model/moves';
import { diskAt } from '../src/engine/adapters/store/disk';
import { journalsOn } from '../src/engine/adapters/store/journal';
import { storeFolder } from '../src/engine/api/client';
import { replay } from '../src/engine/model/apply';
import { type Figure, type Options, repeat, spread } from './figure';
import { chain, criticalPath, lanes, type Node } from './graphs';
import { type Opponent, startPlain, startSlim } from './opponents';
import { latencyMs, type Run, startStage } from './stage';

/** A project check, so that running it is part of the time. */
export const draft = { goal: 'Carry out the graph.', checks: ['node -e 0'] };

export function scriptFor(graph: Node[]) {
  const add = graph.map(({ key, dependsOn, writes }) => step(key, { dependsOn, writes }));
  return cast({
    coordinator: [replan({ add, briefing: { summary: 'Planned.' } }), finish()],
    ...Object.fromEntries(graph.map(({ key, command }) => [key, [shell(command), report()]])),
  });
}

/** They take turns, each on a server that one short run has warmed up. */
export async function races({ runs, generation }: Options): Promise<Figure[]> {
  const sides: Opponent[] = [];
  try {
    for (const start of [startTaskwright, startPlain, startSlim])
      sides.push(await start(generation));
    const race = async (graph: Node[], times = runs) => {
      const rounds = await repeat(times, () => repeat(3, (side) => sides[side].run(graph)));
      const [ours, plain, slim] = sides.map((_, side) => rounds.map((round) => round[side]));
      return { graph, ours, plain, slim };
    };
    await race(chain(2), 1);
    const [long, wide] = [await race(chain(20)), await race(lanes())];
    const writing = await race(lanes({ writes: true }));

    const seconds = (results: Run[]) => spread(...results.map((run) => run.seconds));
    const requests = (results: Run[]) => spread(...results.map((run) => run.requests.length));
    const coordinating = (run: Run) => run.requests.filter(({ role }) => role === 'coordinator');
    const figures = (name: string, { graph, ours, plain, slim }: typeof long, atMost: number) => [
      {
        measure: `${name}: wall time`,
        unit: 's',
        value: seconds(ours),
        against: seconds(plain),
        atMost,
      },
      {
        measure: '  against its limit',
        unit: 's',
        value: seconds(ours),
        // Two requests a step, one to plan and one to close.
        against: spread(criticalPath(graph, (2 * latencyMs) / 1000) + (2 * latencyMs) / 1000),
        atMost: graph === writing.graph ? undefined : 1.15,
      },
      { measure: '  against slim', unit: 's', value: seconds(ours), against: seconds(slim) },
      {
        measure: '  model requests',
        unit: 'requests',
        value: requests(ours),
        against: requests(plain),
        atMost: graph === long.graph ? 0.8 : undefined,
      },
      {
        measure: '  against slim',
        unit: 'requests',
        value: requests(ours),
        against: requests(slim),
      },
    ];
    return [
      ...figures('Chain of 20', long, 0.73),
      ...figures('4 lanes of 4', wide, 0.43),
      ...figures('4 lanes of 4 that write', writing, 0.5),
      {
        measure: 'Coordinator, 20 steps',
        unit: 'requests',
        value: spread(...long.ours.map((run) => coordinating(run).length)),
        atMost: 6,
      },
    ];
  } finally {
    for (const side of sides) await side.stop();
  }
}

/** Without the model's latency, since only the requests are counted. */
export async function longPlan({ generation }: Options): Promise<Figure[]> {
  const ours = await startTaskwright(generation, { latencyMs: 0 });
  try {
    const { requests } = await ours.run(chain(200));
    const value = spread(requests.filter(({ role }) => role === 'coordinator').length);
    return [{ measure: 'Coordinator, 200 steps', unit: 'requests', value, atMost: 6 }];
  } finally {
    await ours.stop();
  }
}

async function startTaskwright(...options: Parameters<typeof startStage>): Promise<Opponent> {
  const stage = await startStage(...options);
  const client = stage.attach();
  const journals = journalsOn(
    diskAt(storeFolder(stage.sandbox.home, stage.sandbox.folder), () => {}),
  );
  return {
    async run(graph) {
      let id = '';
      const run = await stage.timed(scriptFor(graph), async () => {
        id = await client.runToReady(draft);
      });
      const { commands } = replay(journals.tasks.read(id).commits);
      assert.deepEqual(
        commands.filter(({ step }) => step).map(({ exit }) => exit),
        graph.map(() => 0),
      );
      const files = graph.flatMap(({ command }) => /> (\S+)$/.exec(command)?.[1] ?? []);
      // This fails for a file that has not reached the folder.
      for (const file of files) fs.rmSync(path.join(stage.sandbox.folder, file));
      return run;
    },
    async stop() {
      await client.project.close();
      await stage.dispose();
    },
  };
}
