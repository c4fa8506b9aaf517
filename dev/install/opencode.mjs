import fs from 'node:fs';
import path from 'node:path';
import { executable, tools } from '../paths.mjs';
import { installedVersion, installPackages } from '../run.mjs';

// The platform packages hold the binary itself, so no install script has to run.
const releases = {
  1: { prefix: 'opencode', version: '1.19.5' },
  2: { prefix: '@opencode/cli', version: '2.2.5' },
};

/** @param {1 | 2} generation */
export function installOpenCode(generation) {
  const { name, version, home, folder, binary } = release(generation);
  if (installedVersion(folder) === version && fs.existsSync(binary)) return;
  console.log(`Installing OpenCode ${version}…`);
  installPackages(home, { dependencies: { [name]: version } });
}

/** @param {1 | 2} generation */
export function openCodeBinary(generation) {
  return release(generation).binary;
}

/** @param {1 | 2} generation */
function release(generation) {
  const { prefix, version } = releases[generation];
  const name = `${prefix}-${platform()}`;
  const home = path.join(tools, `opencode-${generation}`);
  const folder = path.join(home, 'node_modules', name);
  return { name, version, home, folder, binary: path.join(folder, 'bin', executable('opencode')) };
}

function platform() {
  const system = process.platform === 'win32' ? 'windows' : process.platform;
  const musl = system === 'linux' && !process.report.getReport().header.glibcVersionRuntime;
  return `${system}-${process.arch}${musl ? '-musl' : ''}`;
}
