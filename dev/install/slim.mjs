import path from 'node:path';
import { tools } from '../paths.mjs';
import { installedVersion, installPackages } from '../run.mjs';

const name = 'oh-my-opencode-slim';
const version = '2.2.24';
const home = path.join(tools, 'slim');

/** An orchestrating plugin for OpenCode, which the benchmark races against. */
export const slimPackage = path.join(home, 'node_modules', name);

export function installSlim() {
  if (installedVersion(slimPackage) === version) return;
  console.log(`Installing ${name} ${version}…`);
  installPackages(home, { dependencies: { [name]: version } });
}
