import path from 'node:path';
import { repository, vsix } from './paths.mjs';
import { run, runScript } from './run.mjs';

// The build also installs the dependencies, vsce among them.
runScript('build.mjs');

const vsce = path.join(repository, 'node_modules', '@vscode', 'vsce', 'vsce');
// Without a repository address vsce cannot rewrite the README's relative links, and would refuse.
const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
run(process.execPath, [vsce, 'package', ...flags, '--out', vsix], {
  cwd: repository,
  stdio: ['ignore', 'ignore', 'inherit'],
});
console.error(`Packaged ${vsix}`);
