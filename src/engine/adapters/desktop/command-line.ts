import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { Refusal } from '../../base/errors';
import { replaceFile } from '../renaming';
import { readFile } from '../system';
import { batchFile } from './batch-file';

const signature = 'Written by Taskwright: Install Command Line.';

const windows = process.platform === 'win32';

/** Where a launcher may be, in the user's own folders. */
function placesFor(env: NodeJS.ProcessEnv): [usual: string, other: string] {
  const user = env.HOME || os.homedir();
  const name = windows ? 'taskwright.cmd' : 'taskwright';
  const usual = windows ? 'AppData/Local/Microsoft/WindowsApps' : '.local/bin';
  return [path.join(user, usual, name), path.join(user, 'bin', name)];
}

/** The launchers that Taskwright has written, and whose text matches. */
export function launchersMatching(pattern: RegExp, env: NodeJS.ProcessEnv): string[] {
  return placesFor(env).filter((file) => {
    const text = readFile(path.dirname(file), path.basename(file)) ?? '';
    return text.includes(signature) && pattern.test(text);
  });
}

/** Writes a `taskwright` that runs `script`, in a folder of the user's that is on PATH if there is one. */
export async function writeLauncher(
  node: string,
  script: string,
  env: NodeJS.ProcessEnv,
): Promise<{ file: string; onPath: boolean }> {
  const places = placesFor(env);
  const searched = (env.PATH ?? env.Path ?? '')
    .split(path.delimiter)
    .map((each) => path.resolve(each));
  const found = places.find((file) => searched.includes(path.dirname(file)));
  const file = found ?? places[0];
  if (fs.existsSync(file) && !fs.readFileSync(file, 'utf8').includes(signature))
    throw new Refusal(
      'conflict',
      `${file} already exists, and was not written by this command. Remove it first, or keep using it.`,
    );
  await writeLauncherAt(file, node, script, env);
  return { file, onPath: found !== undefined };
}

export async function writeLauncherAt(
  file: string,
  node: string,
  script: string,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const quoted = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const content = windows
    ? batchFile(
        {
          comment: signature,
          words: [node, script],
          variables: { ELECTRON_RUN_AS_NODE: '1' },
          tail: '%*',
        },
        env,
      )
    : // An editor's own Node goes with its next update.
      `#!/bin/sh\n# ${signature}\nnode=${quoted(node)}\n[ -x "$node" ] || node=node\nELECTRON_RUN_AS_NODE=1 exec "$node" ${quoted(script)} "$@"\n`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  await replaceFile(file, content, { mode: 0o755 });
}
