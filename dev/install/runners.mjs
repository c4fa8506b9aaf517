import os from 'node:os';
import path from 'node:path';
import { repository, tools } from '../paths.mjs';
import { installedVersion, installPackages } from '../run.mjs';
import { installFromConda } from './conda.mjs';

const fromNpm = { jest: '30.5.2', vitest: '4.1.12' };

/** The test runners that a control run can narrow. Returns the variables with which a sandbox finds them. */
export function installTestRunners() {
  const home = path.join(tools, 'runners');
  const isThere = ([name, version]) =>
    installedVersion(path.join(home, 'node_modules', name)) === version;
  if (!Object.entries(fromNpm).every(isThere)) {
    console.log('Installing Jest and Vitest…');
    installPackages(home, { dependencies: fromNpm });
  }
  const programs = [
    installFromConda('pytest', 'pytest', { unlessOnPath: false }),
    installFromConda('go-nocgo', 'go'),
    installFromConda('rust', 'cargo'),
  ];
  const packageBins = [home, repository].map((each) => path.join(each, 'node_modules', '.bin'));
  return {
    folders: [...packageBins, ...programs.map((program) => path.dirname(program))],
    env: {
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup'),
      // Without one cache for all tests, each would compile Go's own library again.
      GOCACHE: path.join(tools, 'go-cache'),
      CGO_ENABLED: '0',
    },
  };
}
