import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { repository, tools } from '../paths.mjs';
import { installedVersion, installPackages, run } from '../run.mjs';
import { installFromConda } from './conda.mjs';

const fromNpm = { jest: '30.5.2', vitest: '4.1.12' };
// Without one cache for all tests, each would compile Go's own library again.
const goEnv = { GOCACHE: path.join(tools, 'go-cache'), CGO_ENABLED: '0' };
const installGo = () => installFromConda('go-nocgo', 'go');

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
    installGo(),
    installFromConda('rust', 'cargo'),
  ];
  const packageBins = [home, repository].map((each) => path.join(each, 'node_modules', '.bin'));
  return {
    folders: [...packageBins, ...programs.map((program) => path.dirname(program))],
    env: {
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup'),
      ...goEnv,
    },
  };
}

/** The first `go test` compiles Go's own library, which on a busy machine takes longer than a test waits for a task. */
export function fillGoCache() {
  const module = path.join(tools, 'go-module');
  fs.mkdirSync(module, { recursive: true });
  fs.writeFileSync(path.join(module, 'go.mod'), 'module empty\n');
  fs.writeFileSync(path.join(module, 'empty_test.go'), 'package empty\n\nimport _ "testing"\n');
  const env = { ...process.env, ...goEnv };
  run(installGo(), ['test'], { cwd: module, env, stdio: ['ignore', 'ignore', 'inherit'] });
}
