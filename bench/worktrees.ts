import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cast, check, finishTested, read } from '../dev/model/moves';
import { git } from '../dev/sandbox';
import { TreeStore } from '../src/engine/adapters/git/tree-store';
import { GitWorktrees } from '../src/engine/adapters/git/worktrees';
import { type Figure, type Options, repeat, spread, timed } from './figure';
import { fixWithTest } from './small-job';
import { type Stage, startStage } from './stage';

const [packages, filesInEach] = [2500, 20];
const lastFile = `node_modules/package-${packages - 1}/lib/file-${filesInEach - 1}.js`;

/** The small job on a warm runner, in a project with 50,000 ignored files. */
export async function worktrees({ runs, generation }: Options): Promise<Figure[]> {
  const stage = await startStage(generation);
  const client = stage.attach();
  const job = async (workIn?: 'folder') => {
    git(stage.sandbox, 'reset', '--hard');
    git(stage.sandbox, 'clean', '-f', 'test');
    await settle();
    const moves = [
      [read('src/cart.js'), read('test/cart.test.js')],
      [...fixWithTest, check, finishTested()],
    ];
    const script = cast({ coordinator: moves });
    const began = performance.now();
    let firstRequest: number | undefined;
    const { seconds } = await stage.timed(
      (request) => ((firstRequest ??= (performance.now() - began) / 1000), script(request)),
      () =>
        client.runToReady({
          goal: 'Fix it.',
          workIn,
          checks: [`test -f ${lastFile} && npm test && sleep 2`],
        }),
    );
    assert.match(git(stage.sandbox, 'diff'), /price \* item/);
    return { seconds, firstRequest: firstRequest! };
  };
  const round = async () => {
    const folder = await job('folder');
    await settle();
    await client.project.act({ kind: 'clean-up-storage' });
    return { folder, cold: await job(), warm: await job() };
  };

  try {
    install(stage);
    // This starts OpenCode.
    await round();
    const rounds = await repeat(runs, round);
    const of = (pick: (each: (typeof rounds)[number]) => number) => spread(...rounds.map(pick));
    const copies = await repeat(runs, () => copyBothWays(stage));
    return [
      {
        measure: 'Start to the first request, in the folder',
        unit: 's',
        value: of(({ folder }) => folder.firstRequest),
      },
      {
        measure: '  more in a warm worktree',
        unit: 's',
        value: of(({ warm, folder }) => warm.firstRequest - folder.firstRequest),
        atMost: 0.5,
      },
      {
        measure: '  in a cold worktree, against a warm one',
        unit: 's',
        value: of(({ cold }) => cold.firstRequest),
        against: of(({ warm }) => warm.firstRequest),
        atMost: 1,
      },
      {
        measure: 'Copying 50,000 ignored files, against cp -a',
        unit: 'ms',
        value: spread(...copies.map(({ ours }) => ours)),
        against: spread(...copies.map(({ cp }) => cp)),
        atMost: 1.2,
      },
      ...(['warm', 'cold'] as const).map((kind) => ({
        measure: `Small job in a ${kind} worktree, against the folder`,
        unit: 's',
        value: of((each) => each[kind].seconds),
        against: of(({ folder }) => folder.seconds),
        atMost: kind === 'warm' ? 1 : undefined,
      })),
    ];
  } finally {
    await client.project.close();
    await stage.dispose();
  }
}

function install({ sandbox }: Stage) {
  fs.writeFileSync(path.join(sandbox.folder, '.git', 'info', 'exclude'), 'node_modules/\n');
  for (let index = 0; index < packages; index++) {
    const folder = path.join(sandbox.folder, 'node_modules', `package-${index}`, 'lib');
    fs.mkdirSync(folder, { recursive: true });
    for (let file = 0; file < filesInEach; file++)
      fs.writeFileSync(
        path.join(folder, `file-${file}.js`),
        `export const n = ${index};\n`.repeat(10 * (file + 1)),
      );
  }
}

/** Both copies stay until the end, because a file system is slow to reuse what was just deleted. */
async function copyBothWays({ sandbox }: Stage) {
  const store = fs.mkdtempSync(path.join(sandbox.root, 'store-'));
  const made = new GitWorktrees(sandbox.folder, store, new TreeStore(path.join(store, 'trees')));
  await made.create('task', { files: await made.snapshotOriginal() });
  const request = { always: [], keepsSetUp: false, signal: new AbortController().signal };
  await settle();
  const ours = await timed(() => made.copyIgnored('task', request));
  assert.ok(fs.existsSync(path.join(made.folderOf('task'), lastFile)));
  await settle();
  const source = path.join(sandbox.folder, 'node_modules');
  return { ours, cp: await timed(() => execFileSync('cp', ['-a', source, store])) };
}

/** Lets the last task's worktree be cleaned, and its files reach the disk. */
async function settle() {
  await sleep(2000);
  execFileSync('sync');
}
