import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { TreeStore } from '../src/engine/adapters/git/tree-store';
import { GitTrees } from '../src/engine/adapters/git/trees';
import { type Figure, type Options, repeat, spread, timed } from './figure';

export async function snapshots({ runs }: Options): Promise<Figure[]> {
  return [...(await measureAt(10_000, runs)), ...(await measureAt(100_000, runs))];
}

async function measureAt(files: number, runs: number): Promise<Figure[]> {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-')));
  const folder = path.join(root, 'project');
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, stdio: 'ignore' });
  try {
    for (let index = 0; index < files; index++) {
      const place = path.join(folder, `package-${index % 40}`, `part-${index % (files / 20)}`);
      fs.mkdirSync(place, { recursive: true });
      fs.writeFileSync(
        path.join(place, `file-${index}.js`),
        `export const n = ${index};\n`.repeat(40),
      );
    }
    // Git distrusts the times of files that are as new as its index.
    await sleep(1100);
    git('init');
    git('add', '.');
    git(
      '-c',
      'user.name=Bench',
      '-c',
      'user.email=bench@example.invalid',
      '-c',
      'gc.auto=0',
      'commit',
      '-m',
      'Files',
    );
    git('gc');

    const samples = await repeat(runs, async (run) => {
      const store = path.join(root, `store-${run}`);
      const taker = new GitTrees(folder, new TreeStore(store));
      const status = await timed(() => git('status'));
      const first = await timed(() => taker.take(folder));
      const later = await timed(() => taker.take(folder));
      const [since, edited] = [
        await taker.take(folder),
        path.join(folder, 'package-0/part-0/file-0.js'),
      ];
      const original = fs.readFileSync(edited);
      fs.appendFileSync(edited, '// Edited.\n');
      const afterEdit = await timed(() => taker.take(folder, [edited], since));
      fs.writeFileSync(edited, original);
      const size = parseInt(execFileSync('du', ['-sk', store]).toString()) / 1000;
      return { status, first, later, afterEdit, size };
    });
    const of = (name: keyof (typeof samples)[0]) => spread(...samples.map((each) => each[name]));
    // In a smaller project, starting git's processes is most of the time.
    const hasTargets = files === 100_000;
    const at = `${files.toLocaleString('en')} files`;
    return [
      {
        measure: `First snapshot of ${at}, against git status`,
        unit: 'ms',
        value: of('first'),
        against: of('status'),
        atMost: hasTargets ? 3 : undefined,
      },
      {
        measure: `Snapshot of ${at} after an edit, against git status`,
        unit: 'ms',
        value: of('afterEdit'),
        against: of('status'),
        atMost: hasTargets ? 0.25 : undefined,
      },
      {
        measure: `Snapshot of ${at} after a command, against git status`,
        unit: 'ms',
        value: of('later'),
        against: of('status'),
      },
      { measure: `Store for ${at}, on disk`, unit: 'MB', value: of('size'), atMost: 50 },
    ];
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}
