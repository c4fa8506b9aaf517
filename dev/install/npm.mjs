import path from 'node:path';
import { tools } from '../paths.mjs';
import { installedVersion, installPackages } from '../run.mjs';

const version = '12.2.3';

/** npm 12 allows an install least, so the documented commands are tried on it. Returns the folder of its `npm`. */
export function installNewestNpm() {
  const home = path.join(tools, 'npm');
  if (installedVersion(path.join(home, 'node_modules', 'npm')) !== version) {
    console.log(`Installing npm ${version}…`);
    installPackages(home, { dependencies: { npm: version } });
  }
  return path.join(home, 'node_modules', '.bin');
}
