import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';
import { messageOf, Unavailable } from '../../base/errors';
import { bullets, shorten } from '../../base/prose';
import { runProgram } from '../programs';
import { readJson, realPath, writeJson } from '../system';
import type { Generation } from './adapter';
import { generations } from './generations';

export interface Binary {
  path: string;
  version: string;
  generation: Generation;
}

/** OpenCode's own program is far larger. A smaller file is a script, which may start any version. */
const smallestProgram = 20 * 2 ** 20;

/** With `store`, the version is remembered there, since OpenCode takes half a second to print it. */
export async function findBinary(
  setting: string,
  env: NodeJS.ProcessEnv,
  store?: string,
): Promise<Binary> {
  const file = await locate(setting, env);
  const printed = await (store ? rememberedVersion(file, env, store) : printVersion(file, env));
  const [version, major, minor] = /(\d+)\.(\d+)\.\d+\S*/.exec(printed) ?? [];
  const generation = generations.find(
    (each) => each.major === Number(major) && Number(minor) >= each.oldestMinor,
  );
  if (version && generation) return { path: file, version, generation };
  const supported = generations
    .map((each) => `${each.major}.${each.oldestMinor} or a later ${each.major}.x`)
    .join(', and ');
  throw new Unavailable(
    'unsupported-version',
    `${file} is ${version ? `OpenCode ${version}` : `not OpenCode (it printed "${shorten(printed, 80)}")`}. Taskwright supports OpenCode ${supported}.`,
  );
}

async function locate(setting: string, env: NodeJS.ProcessEnv): Promise<string> {
  const home = env.HOME ?? os.homedir();
  // Paths are often pasted with their quotes, or typed as in a shell.
  const named = setting
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^~(?=[/\\])/, () => home);
  const folders = usualFolders(home, env);
  const searchPath = [env.PATH ?? env.Path, ...folders].join(path.delimiter);
  const found = await which(named || 'opencode', { path: searchPath, nothrow: true });
  if (found) return found;
  throw new Unavailable(
    'not-installed',
    named
      ? `There is no program at ${named}, the path given for OpenCode (taskwright.opencode.path).`
      : `OpenCode is not installed. Taskwright looked on PATH and in:\n${bullets(folders)}`,
  );
}

/** An editor started from the dock or the Start menu has a short PATH. */
function usualFolders(home: string, env: NodeJS.ProcessEnv): string[] {
  const inHome = (...folders: string[]): string[] =>
    folders.map((folder) => path.join(home, folder));
  const everywhere = inHome('.opencode/bin', '.local/bin', '.bun/bin');
  if (process.platform !== 'win32') {
    return [
      ...everywhere,
      ...inHome('bin', '.npm-global/bin', '.volta/bin'),
      '/opt/homebrew/bin',
      '/usr/local/bin',
      '/home/linuxbrew/.linuxbrew/bin',
    ];
  }
  return [
    ...everywhere,
    ...inHome('AppData/Roaming/npm', 'scoop/shims'),
    path.join(env.ProgramData ?? 'C:\\ProgramData', 'chocolatey', 'bin'),
  ];
}

async function rememberedVersion(
  file: string,
  env: NodeJS.ProcessEnv,
  store: string,
): Promise<string> {
  const program = realPath(file);
  const { size, ino, mtimeMs, ctimeMs } = fs.statSync(program);
  // A version manager's shim may be a link to the manager's own large program.
  if (size < smallestProgram || !path.basename(program).includes('opencode'))
    return printVersion(file, env);
  const record = path.join(store, 'opencode-version.json');
  const identity = [program, size, ino, mtimeMs, ctimeMs].join();
  const known = readJson<{ identity: string; printed: string }>(record);
  if (known?.identity === identity) return known.printed;
  const printed = await printVersion(file, env);
  writeJson(record, { identity, printed }, { fsync: false });
  return printed;
}

async function printVersion(file: string, env: NodeJS.ProcessEnv): Promise<string> {
  try {
    const ran = await runProgram(file, ['--version'], { env, timeoutMs: 30_000 });
    if (ran.status === 0) return ran.stdout.toString();
    throw new Error(shorten(ran.stderr, 400) || 'The program exited without a message.');
  } catch (error) {
    throw new Unavailable('failed-to-start', `${file} could not be run. ${messageOf(error)}`);
  }
}
