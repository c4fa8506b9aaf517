import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cast, finish, plan, report, shell, step } from '../dev/model/moves';
import { git } from '../dev/sandbox';
import { until } from '../dev/wait';
import { type Figure, type Options, repeat, spread, timed } from './figure';
import { type Stage, startStage } from './stage';

const operations = {
  apply: ['Apply', 'git apply'],
  undo: ['Undo', 'git apply --reverse'],
  commit: ['Commit', 'git commit --all'],
} as const;

type Times = Record<keyof typeof operations, number>;

/** A task changes one line in every file of a repository. Git and a warm runner each take that change. */
export async function results({ runs, generation }: Options): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const files of [200, 2000]) {
    const stage = await startStage(generation, { latencyMs: 0 });
    try {
      commitFiles(stage, files);
      const runner = stage.attach();
      const samples = await repeat(runs, async (run) => ({
        ours: await withTaskwright(stage, runner, run),
        git: await withGit(stage, run),
      }));
      for (const [key, [name, opponent]] of Object.entries(operations))
        figures.push({
          measure: `${name} of ${files.toLocaleString('en')} files, against ${opponent}`,
          unit: 'ms',
          value: spread(...samples.map(({ ours }) => ours[key as keyof Times])),
          against: spread(...samples.map((each) => each.git[key as keyof Times])),
          atMost: 3,
        });
    } finally {
      await stage.dispose();
    }
  }
  return figures;
}

function commitFiles({ sandbox }: Stage, files: number) {
  for (let index = 0; index < files; index++) {
    const folder = path.join(sandbox.folder, 'parts', `part-${index % (files / 20)}`);
    const lines = Array.from({ length: 40 }, (_, line) => `export const n${line} = ${index};\n`);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, `file-${index}.js`), lines.join(''));
  }
  fs.writeFileSync(path.join(sandbox.folder, '.gitattributes'), '* text=auto\n');
  git(sandbox, 'config', 'user.name', 'Bench');
  git(sandbox, 'config', 'user.email', 'bench@example.invalid');
  git(sandbox, 'config', 'gc.auto', '0');
  git(sandbox, 'add', '.');
  git(sandbox, 'commit', '-m', 'Add the parts');
}

/** Each run of each side writes other contents, so that none finds its objects stored already. */
const rewrite = (name: string) => `find parts -type f -exec perl -pi -e 's/n20/${name}/' {} +`;

async function withTaskwright(
  stage: Stage,
  runner: ReturnType<Stage['attach']>,
  run: number,
): Promise<Times> {
  const { project } = runner;
  stage.model.script = cast({
    coordinator: [plan(step('a')), finish()],
    a: [shell(rewrite(`ours${run}`)), report()],
  });
  const task = await runner.runToReady({
    goal: 'Rename a constant in every part.',
    workIn: 'worktree',
    checks: ['node --version'],
  });
  const worktree = (await project.task(task)).worktrees[0].id;
  const afterRest = async (work: () => Promise<unknown>) => {
    await until(
      async () => (await project.task(task)).atRest,
      () => 'the task to rest',
    );
    return timedOnceSettled(work);
  };
  const [name, message] = [`rename-${run}`, 'Rename a constant'];
  return {
    commit: await afterRest(() => project.act({ kind: 'commit', task, name, message })),
    apply: await afterRest(() => project.act({ kind: 'apply', task, worktree })),
    undo: await afterRest(() => project.act({ kind: 'undo', task })),
  };
}

async function withGit(stage: Stage, run: number): Promise<Times> {
  const { sandbox } = stage;
  const patch = path.join(sandbox.root, 'change.patch');
  await stage.command(['sh', '-c', rewrite(`git${run}`)]);
  git(sandbox, 'diff', `--output=${patch}`);
  const timedGit = (...args: string[]) => timedOnceSettled(() => git(sandbox, ...args));
  const commit = await timedGit('commit', '--quiet', '--all', '-m', 'Rename');
  git(sandbox, 'reset', '--hard', 'HEAD^');
  const apply = await timedGit('apply', patch);
  const undo = await timedGit('apply', '--reverse', patch);
  git(sandbox, 'reset', '--hard');
  return { apply, undo, commit };
}

/**
 * A user's files are not brand new. Git distrusts the times of files that are as new as its index,
 * and a file that has not reached the disk yet is several times cheaper to replace.
 */
async function timedOnceSettled(work: () => unknown): Promise<number> {
  execFileSync('sync');
  await sleep(1100);
  return timed(work);
}
