import path from 'node:path';
import { installFromConda } from './conda.mjs';

/** The oldest git that Taskwright supports, and one that can default to SHA-256 and to reftables. */
export const gitVersions = { oldest: '2.34.1', recent: '2.56.0' };

/** Returns the folder that holds the program. */
export function installGit(/** @type {string} */ version) {
  return path.dirname(installFromConda(`git=${version}`, 'git', { unlessOnPath: false }));
}
