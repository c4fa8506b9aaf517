import fs from 'node:fs';
import path from 'node:path';
import { World } from '../dev/fake/world';
import { cast, finish, plan, report, shell, step } from '../dev/model/moves';
import { decodeJournal, encodeCommit } from '../src/engine/adapters/store/journal';
import { newId } from '../src/engine/api/project';

/** Runs one task to Ready on the fake OpenCode, in four lanes. Returns what stores a copy of it. */
export async function finishedTask(steps: number) {
  const world = new World().open();
  const add = Array.from({ length: steps }, (_, index) =>
    step(`s${index}`, { writes: false, dependsOn: index < 4 ? [] : [`s${index - 4}`] }),
  );
  const id = 'originaltask';
  const original = 'The title of the original task';
  world.server.script = (request) =>
    request.prompts.at(-1)?.includes('Nothing is left to run')
      ? finish()
      : cast({ coordinator: [plan(...add)], worker: [shell('npm test'), report()] })(request);
  world.actions.create({ goal: original }, { id });
  await world.finish(world.actions.start(id));
  await world.reach(id, 'ready');
  const json = JSON.stringify(decodeJournal(world.disk.read(`tasks/${id}.journal`)).commits);

  return (root: string, title: string) => {
    const copy = newId();
    const commits = JSON.parse(json.replaceAll(id, copy).replaceAll(original, title));
    fs.mkdirSync(path.join(root, 'tasks'), { recursive: true });
    fs.writeFileSync(
      path.join(root, 'tasks', `${copy}.journal`),
      Buffer.concat(commits.map((commit, index) => encodeCommit(commit, index === 0))),
    );
  };
}

/** Titles of full length, which is the worst case for the checkpoint. */
export async function storeTasks(root: string, count: number) {
  const store = await finishedTask(20);
  for (let index = 0; index < count; index++)
    store(root, `Task ${index} with a long title`.padEnd(60, '.'));
}
