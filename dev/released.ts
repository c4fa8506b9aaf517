// The release that had no runner, built from this repository's history.

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { repository, tools } from './paths.mjs';
import type { Sandbox } from './sandbox';
import { testSettings } from './settings';

const commit = '3c277d1';
const folder = path.join(tools, `released-${commit}`);
const dist = path.join(folder, 'dist');

/** With today's node_modules, which hold all that it used. */
function build() {
  if (fs.existsSync(path.join(dist, 'engine.js'))) return;
  fs.mkdirSync(folder, { recursive: true });
  const input = execFileSync('git', ['archive', commit], { cwd: repository, maxBuffer: Infinity });
  execFileSync('tar', ['-x'], { cwd: folder, input });
  const common = { absWorkingDir: folder, outdir: dist, bundle: true, minify: true };
  const node = {
    ...common,
    platform: 'node' as const,
    mainFields: ['module', 'main'],
    external: ['vscode'],
  };
  buildSync({
    ...common,
    entryPoints: { pages: 'src/webviews/pages/main.tsx' },
    loader: { '.ttf': 'dataurl' },
  });
  buildSync({
    ...node,
    entryPoints: { 'plugin/index': 'src/engine/runtime/plugin/index.ts' },
    format: 'esm',
  });
  buildSync({
    ...node,
    entryPoints: {
      extension: 'src/extension.ts',
      supervisor: 'src/engine/runtime/supervisor/main.ts',
    },
  });
  buildSync({ ...node, entryPoints: { engine: 'src/engine/project/local-project.ts' } });
}

export function releasedVsix() {
  build();
  const vsix = path.join(folder, 'taskwright.vsix');
  const vsce = path.join(repository, 'node_modules', '@vscode', 'vsce', 'vsce');
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  execFileSync(process.execPath, [vsce, 'package', ...flags, '--out', vsix], {
    cwd: folder,
    stdio: 'pipe',
  });
  return vsix;
}

/** All of that release that one of its windows ran, but for the views. `storage` is its global storage. */
export async function openReleasedWindow(
  { folder: project, env, binary }: Sandbox,
  storage: string,
) {
  build();
  const { LocalProject } = createRequire(__filename)(path.join(dist, 'engine.js'));
  const ignore = () => {};
  const window = new LocalProject({
    folder: project,
    storage,
    dist,
    env,
    settings: { ...testSettings(), binarySetting: () => binary, graceMs: () => 120_000 },
    checkpoint: { get: ignore, set: ignore },
    log: { info: ignore, warn: ignore, error: ignore },
    report: ignore,
  });
  await window.opened;
  return window;
}
