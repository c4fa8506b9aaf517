import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { installDependencies } from '../dev/install/dependencies.mjs';
import { thirdPartyNotices } from './notices.mjs';
import { repository } from '../dev/paths.mjs';

// jsonc-parser's `main` is a UMD file whose requires a bundler cannot follow.
const node = {
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // cron-parser requires it, which would bring in a second copy.
  alias: { luxon: './node_modules/luxon/build/es6/luxon.mjs' },
};

const runtime = [
  {
    ...node,
    entryPoints: {
      runner: 'src/engine/runner/main.ts',
      client: 'src/engine/runner/client.ts',
      machine: 'src/engine/runner/machine.ts',
      'all-projects': 'src/engine/runner/all-projects.ts',
      'stored-project': 'src/engine/runner/stored-project.ts',
      'snap-homes': 'src/engine/runner/snap-homes.ts',
      commands: 'src/cli/commands/index.ts',
      mcp: 'src/cli/mcp/server.ts',
    },
    format: 'cjs',
  },
  {
    ...node,
    entryPoints: { cli: 'src/cli/main.ts' },
    format: 'cjs',
    banner: { js: '#!/usr/bin/env node' },
  },
  {
    ...node,
    entryPoints: { 'plugin/index': 'src/engine/adapters/opencode/plugin/index.ts' },
    format: 'esm',
  },
  {
    ...node,
    // clipboardy looks for its helper programs in ../fallbacks, so this bundle is one folder down.
    entryPoints: { 'desktop/index': 'src/engine/adapters/desktop/browser-and-clipboard.ts' },
    format: 'cjs',
    define: { 'import.meta.url': 'bundleUrl' },
    banner: {
      js: "'use strict';const bundleUrl=require('node:url').pathToFileURL(__filename).href;",
    },
  },
];

const editor = [
  {
    ...node,
    entryPoints: { extension: 'src/extension.ts', features: 'src/features.ts' },
    format: 'cjs',
    external: ['vscode'],
  },
  {
    entryPoints: { pages: 'src/webviews/pages/main.tsx' },
    format: 'iife',
    target: 'es2022',
    // The API's files also lead to code for Node, which no page uses and which is shaken out.
    external: ['node:path'],
    loader: { '.ttf': 'dataurl' },
  },
];

const { values } = parseArgs({ options: { runtime: { type: 'boolean' } } });
const dist = path.join(repository, 'dist');

installDependencies();
if (values.runtime) {
  await bundle(runtime);
} else {
  // Whatever is in dist gets packaged, so nothing may remain from an earlier build.
  fs.rmSync(dist, { recursive: true, force: true });
  const inputs = await bundle([...runtime, ...editor]);
  fs.writeFileSync(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), thirdPartyNotices(inputs));
}
fs.cpSync(path.join(repository, 'examples', 'shopping-cart'), path.join(dist, 'sample'), {
  recursive: true,
});
fs.cpSync(path.join(repository, 'examples', 'team'), path.join(dist, 'team'), { recursive: true });
// Of two builds of one version, the later replaces the other's runner.
const { version } = JSON.parse(fs.readFileSync(path.join(repository, 'package.json'), 'utf8'));
fs.writeFileSync(path.join(dist, 'build.json'), JSON.stringify({ version, builtAt: Date.now() }));
// A copy of this folder is run from the user's home, where another package.json may be above it.
fs.writeFileSync(path.join(dist, 'package.json'), JSON.stringify({ type: 'commonjs' }));

/** Returns the files that went into the bundles. */
async function bundle(targets) {
  const { build } = await import('esbuild');
  const common = {
    absWorkingDir: repository,
    outdir: dist,
    bundle: true,
    minify: true,
    sourcemap: true,
    metafile: true,
  };
  const results = await Promise.all(targets.map((target) => build({ ...common, ...target })));
  return results
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
}
