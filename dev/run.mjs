// Only Node's own modules: this runs before node_modules exists.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Runs a program to its end, and throws unless it exits 0. */
export function run(command, args, options = {}) {
  const { error, status, signal } = spawnSync(command, args, { stdio: 'inherit', ...options });
  if (error) throw error;
  if (status !== 0)
    throw new Error(`${[command, ...args].join(' ')} ended with ${status ?? signal}.`);
}

/** No package's own scripts are run. */
export function npm(args, cwd) {
  // While npm installs this package globally, its settings are in the environment.
  const flags = [
    '--global=false',
    '--prefix=.',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  ];
  // On Windows npm is a .cmd shim, which only a shell can start.
  run('npm', [...args, ...flags], { cwd, shell: process.platform === 'win32' });
}

/** Installs a manifest's packages into a folder of their own, running none of their scripts. */
export function installPackages(folder, manifest) {
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
  npm(['install'], folder);
}

/** The version of the package in a folder, or undefined when there is none. */
export function installedVersion(folder) {
  const manifest = path.join(folder, 'package.json');
  return fs.existsSync(manifest)
    ? JSON.parse(fs.readFileSync(manifest, 'utf8')).version
    : undefined;
}
