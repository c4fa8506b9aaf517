import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cast, finish, plan, report, shell, step } from '../dev/model/moves';
import { until } from '../dev/wait';
import { storeFolder } from '../src/engine/api/client';
import { type Figure, type Options, repeat, spread } from './figure';
import { startStage, taskwright } from './stage';
import { storeTasks } from './stored-tasks';

export async function list({ runs, generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation);
  await storeTasks(storeFolder(stage.sandbox.home, stage.sandbox.folder), 1000);
  const { project } = stage.attach();
  try {
    const listing = [...taskwright, 'list'];
    await project.list();
    assert.equal((await stage.command(listing)).match(/with a long title/g)?.length, 1000);
    const ms = (command: string[]) => msOf(() => stage.command(command));
    const pairs = await repeat(4 * runs, async () => ({
      ours: await ms(listing),
      node: await ms([process.execPath, '-e', '0']),
    }));
    return [
      {
        measure: 'taskwright list of 1,000 tasks, against node -e 0',
        unit: 'ms',
        value: spread(...pairs.map(({ ours }) => ours)),
        against: spread(...pairs.map(({ node }) => node)),
        atMost: 3,
      },
    ];
  } finally {
    await project.close();
    await stage.dispose();
  }
}

/** `list` has a warm runner, which is its best case. The other folders have none. */
export async function listAll({ runs, generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation);
  const { home, folder, root } = stage.sandbox;
  const others = Array.from({ length: 19 }, (_, index) => path.join(root, `project-${index}`));
  for (const each of [folder, ...others]) {
    fs.mkdirSync(each, { recursive: true });
    await storeTasks(storeFolder(home, each), 50);
    for (const verb of ['start', 'stop'])
      await stage.command([...taskwright, '-C', each, 'runner', verb]);
  }
  const { project } = stage.attach();
  try {
    const [one, all] = [
      [...taskwright, 'list'],
      [...taskwright, 'list', '--all'],
    ];
    await project.list();
    assert.equal((await stage.command(all)).match(/with a long title/g)?.length, 1000);
    const figure = async (measure: string): Promise<Figure> => {
      const pairs = await repeat(4 * runs, async () => ({
        all: await msOf(() => stage.command(all)),
        one: await msOf(() => stage.command(one)),
      }));
      const [value, against] = [pairs.map((pair) => pair.all), pairs.map((pair) => pair.one)];
      return {
        measure,
        unit: 'ms',
        value: spread(...value),
        against: spread(...against),
        atMost: 2,
      };
    };
    const quiet = await figure('list --all with 20 folders of 50 tasks, against list in one');
    const pauses = [shell('sleep 2'), shell('sleep 600')];
    stage.model.script = cast({ coordinator: [plan(step('work'))], worker: pauses });
    await stage.command([...taskwright, 'run', 'Work.', '--detach']);
    await until(() =>
      stage.model.requests.some(({ role, replies }) => role === 'worker' && replies),
    );
    return [quiet, await figure('The same while a task is at work')];
  } finally {
    await project.close();
    await stage.dispose();
  }
}

async function msOf(work: () => Promise<unknown>) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** One real runner, and tasks of one step each. */
export async function memory({ generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation, { latencyMs: 0 });
  const client = stage.attach();
  stage.model.script = cast({
    coordinator: [plan(step('work')), finish()],
    worker: [shell('echo work'), report()],
  });
  try {
    const afterMore = async (tasks: number) => {
      await repeat(tasks, () => client.runToReady({ goal: 'Work.', checks: ['node -e 0'] }));
      stage.model.requests.length = 0;
      await sleep(2000);
      return spread((await client.status())!.memoryBytes / 1e6);
    };
    const against = await afterMore(20);
    const value = await afterMore(180);
    const measure = "The runner's memory after 200 tasks, against 20";
    return [{ measure, unit: 'MB', value, against, atMost: 1.2 }];
  } finally {
    await client.project.close();
    await stage.dispose();
  }
}
