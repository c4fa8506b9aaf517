import path from 'node:path';
import { parseArgs } from 'node:util';
import { repository, vsix } from '../dev/paths.mjs';
import { run } from '../dev/run.mjs';
import { runScript } from './run-script.mjs';

const { values } = parseArgs({
  options: { repository: { type: 'string' }, branch: { type: 'string', default: 'main' } },
});
const address = values.repository?.replace(/(\.git)?\/*$/, '');
if (address !== undefined && !/^https:\/\/[^/]+\/\S+$/.test(address)) {
  console.error('Usage: npm run package -- [--repository https://host/owner/name] [--branch main]');
  process.exit(2);
}

// The build also installs the dependencies, vsce among them.
runScript('build.mjs');

const vsce = path.join(repository, 'node_modules', '@vscode', 'vsce', 'vsce');
// A Marketplace page needs whole addresses for the README's links. GitHub and GitLab both serve these.
const links = address
  ? [
      '--baseContentUrl',
      `${address}/blob/${values.branch}`,
      '--baseImagesUrl',
      `${address}/raw/${values.branch}`,
    ]
  : ['--no-rewrite-relative-links'];
const flags = ['--no-dependencies', '--allow-missing-repository', ...links];
run(process.execPath, [vsce, 'package', ...flags, '--out', vsix], {
  cwd: repository,
  stdio: ['ignore', 'ignore', 'inherit'],
});
console.error(`Packaged ${vsix}`);
