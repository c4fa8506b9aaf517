// A runner runs from a copy of the program in the home, since an update removes the extension's folder.

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import which from 'which';
import { runProgramNow, startProgram } from '../adapters/programs';
import { renameNow, replaceFileNow } from '../adapters/renaming';
import { namesIn, readFile, readJson, realPath } from '../adapters/system';
import { runnerFile } from '../api/client';
import type { Installation } from '../api/runner';
import { Refusal } from '../base/errors';
import type { Launch } from './protocol';
import type { Build, RunnerRecord } from './store-files';

const mostBuilds = 4;

export function buildIn(dist: string): Build {
  return JSON.parse(fs.readFileSync(path.join(dist, 'build.json'), 'utf8')) as Build;
}

export function isNewer(one: Build, other: Build): boolean {
  const byVersion = one.version.localeCompare(other.version, 'en', { numeric: true });
  return (byVersion || one.builtAt - other.builtAt) > 0;
}

export function folderOfBuild(home: string, { version, builtAt }: Build): string {
  return path.join(home, 'builds', `${version}-${builtAt}`);
}

/** The command line of the newest build. Launchers and the login service name this. */
export function commandLineIn(home: string): string {
  return path.join(home, 'taskwright.cjs');
}

/** Copies the program into the home unless it is there, and notes where it is installed. */
export function keepBuild({ dist, home }: Installation, build: Build): void {
  const copy = folderOfBuild(home, build);
  if (realPath(path.dirname(dist)) === realPath(path.dirname(copy))) return;
  const note = path.join(home, 'installations', createHash('sha256').update(dist).digest('hex'));
  if (!fs.existsSync(note)) {
    fs.mkdirSync(path.dirname(note), { recursive: true, mode: 0o700 });
    replaceFileNow(note, dist);
  }
  if (!fs.existsSync(copy) && fs.existsSync(dist)) copyBuild(dist, copy, home);
  pointAtNewest(home);
}

function copyBuild(dist: string, copy: string, home: string): void {
  const arriving = path.join(home, `arriving-${process.pid}`);
  fs.cpSync(dist, arriving, { recursive: true, filter: (file) => !file.endsWith('.map') });
  fs.mkdirSync(path.dirname(copy), { recursive: true });
  try {
    renameNow(arriving, copy);
  } catch (error) {
    fs.rmSync(arriving, { recursive: true });
    // Another client was quicker.
    if (!fs.existsSync(copy)) throw error;
  }
  removeOldBuilds(home);
}

function pointAtNewest(home: string): void {
  const [newest] = pathsIn(home, 'builds')
    .flatMap((folder) => readJson<Build>(path.join(folder, 'build.json')) ?? [])
    .sort((one, other) => (isNewer(one, other) ? -1 : 1));
  if (!newest) return;
  const entry = `require(${JSON.stringify(path.join(folderOfBuild(home, newest), 'cli.js'))});\n`;
  const file = commandLineIn(home);
  if (readFile(home, path.basename(file)) !== entry) replaceFileNow(file, entry);
}

function removeOldBuilds(home: string): void {
  const inUse = pathsIn(home, 'projects')
    .flatMap((root) => readJson<RunnerRecord>(path.join(root, runnerFile)) ?? [])
    .map(({ build }) => folderOfBuild(home, build));
  const copiedAt = (folder: string): number =>
    fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const latestFirst = pathsIn(home, 'builds').sort((a, b) => copiedAt(b) - copiedAt(a));
  for (const folder of latestFirst.slice(mostBuilds).filter((each) => !inUse.includes(each)))
    fs.rmSync(folder, { recursive: true, force: true });
}

/** Whether any editor or package that has used this home still has Taskwright. */
export function isInstalled(home: string): boolean {
  return pathsIn(home, 'installations').some((note) => {
    const dist = fs.readFileSync(note, 'utf8');
    const { dir: extensions, base } = path.parse(path.dirname(dist));
    const isOurs = (name: string): boolean => name.startsWith('taskwright.taskwright-');
    if (!isOurs(base)) return fs.existsSync(dist);
    // An update goes beside the old version. VS Code lists what it has yet to delete.
    const obsolete = readJson<Record<string, boolean>>(path.join(extensions, '.obsolete'));
    return namesIn(extensions).some((name) => isOurs(name) && !obsolete?.[name]);
  });
}

export function pathsIn(home: string, folder: string): string[] {
  return namesIn(path.join(home, folder)).map((name) => path.join(home, folder, name));
}

/** An editor's own program can run Node's code, but on Windows it cannot update itself meanwhile. */
export function nodeProgram(): string {
  const node = process.versions.electron && which.sync('node', { nothrow: true });
  try {
    const version = node && runProgramNow(node, ['--version'], { timeout: 5000 });
    if (version && parseInt(version.slice(1)) >= 20) return node;
  } catch {
    // Such as a version manager's shim with no version chosen.
  }
  return process.execPath;
}

/** Resolves once a runner has the folder, which may be one that another client started. */
export async function launchRunner(build: Build, launch: Launch): Promise<void> {
  const script = path.join(folderOfBuild(launch.home, build), 'runner.js');
  const child = startProgram(nodeProgram(), ['--max-semi-space-size=2', script, launch.directory], {
    cwd: launch.home,
    detached: true,
    env: { ...launch.env, ELECTRON_RUN_AS_NODE: '1', NODE_OPTIONS: '', NODE_USE_ENV_PROXY: '' },
  }) as ChildProcessWithoutNullStreams;
  child.stdin.end(JSON.stringify(launch));
  const said = text(child.stderr).catch(() => '');
  await Promise.race([once(child.stdout, 'data'), once(child, 'close')]);
  if (child.exitCode || child.signalCode)
    throw new Refusal('runner-lost', `Taskwright's runner did not start. ${await said}`.trim());
  child.stdout.destroy();
  child.stderr.destroy();
  child.unref();
}
